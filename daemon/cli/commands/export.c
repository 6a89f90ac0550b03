#include <math.h>

#include "base/file.h"
#include "config/name_index.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/hold_table.h"
#include "daemon/cli/stored.h"
#include "daemon/engine/signals/walk.h"
#include "daemon/store/alerts.h"
#include "daemon/store/estimates.h"
#include "daemon/store/holds.h"
#include "daemon/store/lab.h"
#include "daemon/store/samples.h"
#include "drivers/table/writer.h"

enum { ESTIMATE_DIGITS = 8 };

typedef struct {
    const Invocation *invocation;
    Store *store;
    Time from, to;
    TextList names;  /* of the tags, monitors or subjects to write */
    Config stand_in; /* has only those names, so that what left the real config can be exported too */
    CsvWriter writer;
    size_t rows;
    Config *config;        /* the real one, if derived tags are asked for */
    ARRAY(Sample) samples; /* of the batch being put together from stored and derived ones */
    ARRAY(const char *) texts;
    size_t *places; /* of each tag in the batch being written */
} Export;

static void export_release(Export *export) {
    store_close(export->store);
    text_list_free(&export->names);
    free(export->stand_in.tags.items);
    name_index_destroy(export->stand_in.tag_index);
    name_index_destroy(export->stand_in.monitor_index);
    free(export->places);
    free(export->samples.items);
    free(export->texts.items);
    config_destroy(export->config);
}

static bool is_listed(const TextList *names, const char *name) {
    return text_find(name, (const char *const *)names->items, names->count) != NONE;
}

static NameIndex *index_of(const TextList *names) {
    NameIndex *index = name_index_create();
    for (size_t i = 0; i < names->count; i++)
        name_index_set(index, names->items[i], i);
    return index;
}

/* With `former`, also the names that they had before. */
typedef Status NameLister(Store *store, bool former, TextList *names, Error *error);

static Status list_monitors(Store *store, bool former __attribute__((unused)), TextList *names, Error *error) {
    return store_monitor_names(store, names, error);
}

/* A derived tag is not stored, so only the config knows it. */
static bool is_derived(Export *export, const char *name) {
    AUTO_FREE char *mistakes = NULL;
    if (!export->config && config_load(export->invocation->config_path, &export->config, &mistakes) != OK)
        return false;
    const size_t tag = config_find_tag(export->config, name);
    return tag != NONE && tag_is_derived(&export->config->tags.items[tag]);
}

/* Those that the user named, or else all that are stored. */
static Status choose_names(Export *export, NameLister *list, const char *kind, Error *error) {
    const Invocation *invocation = export->invocation;
    if (invocation->operands.count == 1)
        return list ? list(export->store, false, &export->names, error) : OK;
    __attribute__((cleanup(text_list_free))) TextList stored = {0};
    if (list)
        TRY(list(export->store, true, &stored, error));
    for (size_t i = 1; i < invocation->operands.count; i++) {
        const char *name = invocation->operands.items[i];
        if (list && !is_listed(&stored, name) && !(list == store_tag_names && is_derived(export, name)))
            return refuse(error, "the store has no %s called '%s'", kind, name);
        if (!is_listed(&export->names, name))
            PUSH(export->names, text_copy(name));
    }
    return OK;
}

static void end_row(Export *export) {
    writer_end_row(&export->writer);
    export->rows++;
}

static void write_sample(Export *export, const SampleBatch *batch, size_t place) {
    if (place != NONE && batch->texts && batch->texts[place])
        writer_text(&export->writer, batch->texts[place]);
    else
        writer_reading(&export->writer, place == NONE ? NAN : batch->samples[place].value);
}

static void write_wide(void *context, const SampleBatch *batch) {
    Export *export = context;
    for (size_t tag = 0; tag < export->names.count; tag++)
        export->places[tag] = NONE;
    for (size_t i = 0; i < batch->count; i++)
        export->places[batch->samples[i].tag] = i;
    writer_time(&export->writer, batch->time);
    for (size_t tag = 0; tag < export->names.count; tag++)
        write_sample(export, batch, export->places[tag]);
    end_row(export);
}

static void write_long(void *context, const SampleBatch *batch) {
    Export *export = context;
    for (size_t i = 0; i < batch->count; i++) {
        writer_time(&export->writer, batch->time);
        writer_text(&export->writer, export->names.items[batch->samples[i].tag]);
        write_sample(export, batch, i);
        writer_text(&export->writer, quality_name(batch->samples[i].quality));
        end_row(export);
    }
}

static void add_named_samples(Export *export, const SampleBatch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        Sample sample = batch->samples[i];
        const size_t place = name_index_find(export->stand_in.tag_index, export->config->tags.items[sample.tag].name);
        if (place == NONE)
            continue;
        sample.tag = (uint32_t)place;
        PUSH(export->samples, sample);
        PUSH(export->texts, batch->texts ? batch->texts[i] : NULL);
    }
}

static void write_with_derived(void *context, const Signals *signals __attribute__((unused)), const SampleBatch *batch,
                               const SampleBatch *derived) {
    Export *export = context;
    export->samples.count = export->texts.count = 0;
    add_named_samples(export, batch);
    add_named_samples(export, derived);
    const SampleBatch both = {batch->time, batch->spacing, export->samples.items, export->samples.count,
                              export->texts.items};
    if (both.count)
        (option_given(export->invocation, "long") ? write_long : write_wide)(export, &both);
}

/* By today's formulas, from the history as today's config reads it. */
static Status export_with_derived(Export *export, Error *error) {
    const Config *config = export->config;
    AUTO_FREE bool *wanted = NEW(bool, config->tags.count);
    if (option_given(export->invocation, "set-aside"))
        return refuse(error, "--set-aside is for stored tags only");
    for (size_t i = 0; i < export->names.count; i++) {
        const size_t tag = config_find_tag(config, export->names.items[i]);
        if (tag == NONE)
            return refuse(error, "'%s' is not in the config, so it cannot be written beside derived tags",
                          export->names.items[i]);
        wanted[tag] = true;
    }
    TRY(require_settled(export->store, config, error));
    AUTO(StoreArchive) stored = store_archive_create(export->store, config);
    const Archive archive = store_archive(stored);
    TRY(signals_walk(config, &archive, wanted, export->from, export->to, write_with_derived, export, error));
    AUTO_FREE char *damage = store_archive_damage(stored);
    return damage ? fail(error, "%s", damage) : OK;
}

static Status export_samples(Export *export, Error *error) {
    TRY(choose_names(export, store_tag_names, "tag", error));
    export->stand_in.tag_index = index_of(&export->names);
    for (size_t i = 0; i < export->names.count; i++)
        PUSH(export->stand_in.tags, (TagConfig){.name = export->names.items[i]});
    export->places = NEW(size_t, export->names.count);
    const bool long_form = option_given(export->invocation, "long");
    writer_text(&export->writer, "time");
    if (long_form)
        writer_row(&export->writer, (const char *[]){"tag", "value", "quality"}, 3);
    else
        writer_row(&export->writer, (const char *const *)export->names.items, export->names.count);
    if (export->config)
        return export_with_derived(export, error);
    AUTO(StoreArchive) stored =
        store_archive_by_name(export->store, &export->stand_in, option_given(export->invocation, "set-aside"));
    const Archive archive = store_archive(stored);
    return archive.read(archive.context, NULL, export->from, export->to, long_form ? write_long : write_wide, export,
                        error);
}

static void write_estimate(void *context, const char *monitor, const Estimate *estimate) {
    Export *export = context;
    writer_time(&export->writer, estimate->time);
    writer_text(&export->writer, monitor);
    const double numbers[] = {estimate->value, estimate->low, estimate->high, estimate->measured};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        writer_rounded(&export->writer, numbers[i], ESTIMATE_DIGITS);
    writer_text(&export->writer, monitor_state_name(estimate->state));
    writer_text(&export->writer, estimate->product);
    writer_number(&export->writer, estimate->model ? (double)estimate->model : NAN);
    writer_text(&export->writer, estimate->reason);
    end_row(export);
}

static Status export_estimates(Export *export, Error *error) {
    static const char *const header[] = {"time",     "monitor", "estimate", "low",   "high",
                                         "measured", "state",   "product",  "model", "reason"};
    TRY(choose_names(export, list_monitors, "monitor", error));
    writer_row(&export->writer, header, COUNT_OF(header));
    const EstimateQuery query = {export->names, export->from, export->to,
                                 option_given(export->invocation, "set-aside")};
    return store_estimates_of_each(export->store, query, write_estimate, export, error);
}

static void write_result(Export *export, const char *monitor, const LabResult *result) {
    CsvWriter *writer = &export->writer;
    char specimens[MAX_SPECIMENS * sizeof(ShortText)] = "", *end = specimens;
    for (size_t i = 0; i < result->specimen_count; i++)
        end = stpcpy(stpcpy(end, i ? " / " : ""), number_text(result->specimens[i]).text);
    writer_time(writer, result->sampled);
    writer_time(writer, result->reported);
    writer_number(writer, result->value);
    const char *texts[] = {monitor,   result->product, result->sample_id, lab_standing_name(result->standing),
                           specimens, result->author,  result->note};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        writer_text(writer, texts[i]);
    writer_number(writer, (double)result->id);
    writer_number(writer, result->replaces ? (double)result->replaces : NAN);
    end_row(export);
}

static Status export_lab(Export *export, Error *error) {
    static const char *const header[] = {"time",     "reported",  "value",  "monitor", "product", "sample_id",
                                         "standing", "specimens", "author", "note",    "entry",   "replaces"};
    TRY(choose_names(export, list_monitors, "monitor", error));
    export->stand_in.monitor_index = index_of(&export->names);
    const LabQuery query = {
        .from = export->from, .to = export->to, .current = !option_given(export->invocation, "all")};
    LabResults results = {0};
    const Status status = store_lab_list(export->store, &export->stand_in, query, &results, error);
    writer_row(&export->writer, header, COUNT_OF(header));
    for (size_t i = 0; status == OK && i < results.count; i++)
        if (results.items[i].monitor != NONE)
            write_result(export, export->names.items[results.items[i].monitor], &results.items[i]);
    free(results.items);
    return status;
}

static void write_alert(void *context, int64_t id __attribute__((unused)), const AlertEvent *event) {
    Export *export = context;
    CsvWriter *writer = &export->writer;
    if (export->names.count && !is_listed(&export->names, event->subject))
        return;
    writer_time(writer, event->time);
    const char *texts[] = {alert_kind_name(event->kind),
                           event->subject,
                           alert_change_name(event->change),
                           priority_name(event->priority),
                           event->product,
                           event->message,
                           event->author};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        writer_text(writer, texts[i]);
    writer_time(writer, event->since);
    writer_rounded(writer, event->value, ESTIMATE_DIGITS);
    writer_rounded(writer, event->limit, ESTIMATE_DIGITS);
    end_row(export);
}

static Status export_alerts(Export *export, Error *error) {
    static const char *const header[] = {"time",    "kind",   "subject", "event", "priority", "product",
                                         "message", "author", "since",   "value", "limit"};
    TRY(choose_names(export, NULL, "subject", error));
    writer_row(&export->writer, header, COUNT_OF(header));
    return store_alerts(export->store, (AlertQuery){.from = export->from, .to = export->to}, write_alert, export,
                        error);
}

static Status export_holds(Export *export, Error *error) {
    AUTO_HOLDS holds = {0};
    if (export->invocation->operands.count > 2)
        return refuse(error, "export holds takes one line, or none for all");
    const HoldQuery query = {operand_at(export->invocation, 1), export->from, export->to, false};
    TRY(check_line_of_holds(export->invocation, export->store, query.line, error));
    TRY(store_holds(export->store, query, &holds, error));
    write_holds(&export->writer, &holds);
    export->rows = holds.count;
    return OK;
}

static Status open_store(Export *export, Error *error) {
    AUTO(Config) config = NULL;
    TRY(invocation_essentials(export->invocation, &config, error));
    TRY(refuse_site_file(option_text(export->invocation, "out"), config, error));
    TRY(open_current_store(config, &export->store, error));
    return option_period(export->invocation, &export->from, &export->to, error);
}

static Status run_export(const Invocation *invocation, Error *error) {
    static const char *const kinds[] = {"samples", "estimates", "lab", "alerts", "holds"};
    static Status (*const exporters[])(Export *, Error *) = {export_samples, export_estimates, export_lab,
                                                             export_alerts, export_holds};
    const size_t kind = text_find(invocation->operands.items[0], kinds, COUNT_OF(kinds));
    const char *path = option_given(invocation, "out") ? option_text(invocation, "out") : "-";
    if (kind == NONE)
        return refuse(error, "export writes samples, estimates, lab, alerts or holds, not '%s'",
                      invocation->operands.items[0]);
    if (invocation->json && text_equal(path, "-"))
        return refuse(error, "export writes CSV; --json reports on it, and needs --out FILE");
    __attribute__((cleanup(export_release))) Export export = {.invocation = invocation};
    AUTO(OutputFile) file = NULL;
    TRY(open_store(&export, error));
    TRY(output_file_open(path, &file, error));
    export.writer.stream = file->stream;
    TRY(exporters[kind](&export, error));
    TRY(output_file_commit(file, error));
    AUTO(json_t) report = json_pack("{sI}", "rows", (json_int_t) export.rows);
    if (invocation->json)
        json_print(report, stdout);
    else if (!text_equal(path, "-"))
        fprintf(stderr, "Wrote %zu row%s to %s.\n", export.rows, export.rows == 1 ? "" : "s", path);
    return OK;
}

const Command command_export = {
    .name = "export",
    .summary = "Write samples, estimates, lab results, alerts or holds as CSV",
    .usage = "samples [TAG...]\nestimates [MONITOR...]\nlab [MONITOR...]\nalerts [SUBJECT...]\nholds [LINE]",
    .description = "Writes stored data as CSV, with times in UTC. 'samples' are the tags' readings. If you name a\n"
                   "derived tag, it is calculated from the history. The service does not need to be running.",
    .options = (const Option[]){{"from", "TIME", "the first time, such as 2027-01-04 or -8h (default: the oldest)"},
                                {"to", "TIME", "the last time (default: the newest)"},
                                {"out", "FILE", "write to this file instead of standard output"},
                                {"long", NULL, "samples: a row for each tag and time, with its quality"},
                                {"all", NULL, "lab: also the entries that were corrected or withdrawn"},
                                {"set-aside", NULL, "samples, estimates: those set aside when the clock was set back"},
                                {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_export,
};
