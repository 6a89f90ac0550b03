#include "daemon/cli/replay/implied_config.h"

#include "base/json.h"
#include "daemon/cli/table_options.h"

#define IMPLIED_LAB_MONITOR "lab"
#define IMPLIED_LINE "machine"
#define SHORTEST_PERIOD (10 * MILLISECOND)

static Status find_series(const HistoryFiles *files, const char *option, const char *name, size_t *series,
                          Error *error) {
    *series = history_files_find(files, name);
    return *series == NONE ? refuse(error, "--%s: the history has no column '%s'", option, name) : OK;
}

static Status choose_inputs(const Invocation *invocation, const TableOptions *table, const HistoryFiles *files,
                            bool *is_input, Error *error) {
    const size_t count = history_files_series_count(files);
    const char *name;
    size_t series;
    for (size_t i = 0; i < count; i++)
        is_input[i] = true;
    for (size_t i = 0; (name = option_repeat(invocation, "ignore", i)); i++) {
        TRY(find_series(files, "ignore", name, &series, error));
        is_input[series] = false;
    }
    for (size_t i = 0; i < count; i++)
        if (is_input[i] && history_files_series(files, i)->kind != COLUMN_NUMBER) {
            table_note(table, "'%s' holds no numbers, so it is not an input", history_files_series(files, i)->name);
            is_input[i] = false;
        }
    return OK;
}

static json_t *input_names(const HistoryFiles *files, const bool *is_input, size_t except) {
    json_t *names = json_array();
    for (size_t i = 0; i < history_files_series_count(files); i++)
        if (is_input[i] && i != except)
            json_array_append_new(names, json_from_text(history_files_series(files, i)->name));
    return names;
}

static Status add_monitors(const Invocation *invocation, const HistoryFiles *files, const bool *is_input,
                           json_t *period, json_t *monitors, Error *error) {
    const char *option;
    for (size_t i = 0; (option = option_repeat(invocation, "lab", i)); i++) {
        AUTO_FREE char *name = NULL;
        lab_option_split(option, &name);
        json_object_set_new(
            monitors, name ? name : IMPLIED_LAB_MONITOR,
            json_pack("{ss so sO}", "target", "lab", "inputs", input_names(files, is_input, NONE), "period", period));
    }
    for (size_t i = 0; (option = option_repeat(invocation, "target", i)); i++) {
        size_t series;
        TRY(find_series(files, "target", option, &series, error));
        const char *name = history_files_series(files, series)->name;
        if (!is_input[series])
            return refuse(error, "--target: '%s' is ignored or holds no numbers", name);
        json_object_set_new(monitors, name,
                            json_pack("{s{ss} so sO}", "target", "tag", name, "inputs",
                                      input_names(files, is_input, series), "period", period));
    }
    return OK;
}

static void add_line(json_t *document, const char *running) {
    const char *name;
    json_t *monitor;
    json_object_set_new(document, "lines", json_pack("{s{so}}", IMPLIED_LINE, "running", json_from_text(running)));
    json_object_foreach (json_object_get(document, "monitors"), name, monitor)
        json_object_set_new(monitor, "line", json_string(IMPLIED_LINE));
}

/* JSON is YAML, so the config's own reader fills in the defaults. */
static Status parse(const json_t *document, Config **config, Error *error) {
    AUTO_FREE char *text = json_exact_text(document);
    AUTO_FREE char *mistakes = NULL;
    if (config_parse("the history's columns", text, strlen(text), config, &mistakes) != OK)
        return refuse(error, "%.*s", (int)strcspn(mistakes, "\n"), mistakes);
    return OK;
}

Status implied_config(const Invocation *invocation, const TableOptions *table, HistoryFiles *files, Time start,
                      Config **config, Error *error) {
    Duration spacing = history_files_spacing(files, start);
    if (!spacing && !(spacing = history_files_spacing(files, NEVER)))
        return refuse(error, "the history has fewer than two rows");
    AUTO_FREE bool *is_input = NEW(bool, history_files_series_count(files));
    TRY(choose_inputs(invocation, table, files, is_input, error));
    AUTO(json_t) period = json_sprintf("%.3fms", (double)MAX(spacing, SHORTEST_PERIOD) / (double)MILLISECOND);
    AUTO(json_t) document = json_pack("{s{} s{}}", "tags", "monitors");
    for (size_t i = 0; i < history_files_series_count(files); i++)
        if (is_input[i])
            json_object_set_new(json_object_get(document, "tags"), history_files_series(files, i)->name,
                                json_pack("{sO}", "period", period));
    TRY(add_monitors(invocation, files, is_input, period, json_object_get(document, "monitors"), error));
    if (option_given(invocation, "running"))
        add_line(document, option_text(invocation, "running"));
    TRY(parse(document, config, error));
    for (size_t i = 0; history_files_first(files) < start && i < (*config)->monitors.count; i++) {
        (*config)->monitors.items[i].baseline.from = history_files_first(files);
        (*config)->monitors.items[i].baseline.to = start - 1;
    }
    return OK;
}
