#include "daemon/store/import.h"
#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/import_log.h"
#include "daemon/cli/lab_import.h"
#include "daemon/cli/table_options.h"
#include "daemon/service/control.h"
#include "daemon/store/definitions/definitions.h"
#include "drivers/table/history_files.h"

enum { SHOWN_TAGS = 20, SHOWN_HELD = 5 };

/* The service takes up this many new results as it does typed ones. For more, it is quicker to start afresh. */
enum { MOST_ONE_BY_ONE = 200 };

/* Another system's clock may be this far ahead of ours. */
#define CLOCK_DIFFERENCE (2 * MINUTE)

typedef struct {
    const Invocation *invocation;
    Config *config;
    TableOptions table;
    Store *store; /* NULL in a dry run */
    int64_t id;
    Time now;
    StoreImport *writer;
    size_t future_rows;
    HistoryFiles *history;
    LabResults results;
    LabSheetCounts sheet_counts;
    LabAdmission admission;
    json_t *report;
} Import;

static void import_release(Import *import) {
    history_files_destroy(import->history);
    store_import_destroy(import->writer);
    store_close(import->store);
    config_destroy(import->config);
    free(import->results.items);
    admission_release(&import->admission);
    json_decref(import->report);
}

/* The report's section of that name, made on first use. */
static json_t *section(const Import *import, const char *name) {
    if (!json_object_get(import->report, name))
        json_object_set_new(import->report, name, json_object());
    return json_object_get(import->report, name);
}

static void add_count(json_t *counts, const char *key, size_t count) {
    json_object_set_new(counts, key, json_integer(json_get_integer(counts, key, 0) + (json_int_t)count));
}

static void report_sheets(Import *import) {
    const LabSheetCounts *counts = &import->sheet_counts;
    const size_t repeated = import->admission.counts.repeated;
    json_t *rows = section(import, "lab_rows");
    add_count(rows, "read", counts->read);
    add_count(rows, "used", counts->used - repeated);
    add_count(rows, "filtered", counts->filtered);
    add_count(rows, "without_time", counts->without_time);
    add_count(rows, "without_value", counts->without_value);
    add_count(rows, "without_report", counts->without_report);
    add_count(rows, "reported_before_sampling", counts->reported_early);
    add_count(rows, "repeated", repeated);
}

static Status open_history(Import *import, Error *error) {
    const Invocation *invocation = import->invocation;
    TRY(history_files_open(invocation->operands.items, invocation->operands.count, &import->table, &import->history,
                           error));
    if (history_files_bind(import->history, import->config) == 0) {
        AUTO_FREE char *columns = history_files_unmatched(import->history);
        return refuse(error,
                      "no column has the name of a tag, or its `history:` name; the columns are %.700s (--tag-column "
                      "reads a file with a row for each tag)",
                      columns ? text_make_plain(columns) : "only times");
    }
    if (history_files_last(import->history) > import->now + CLOCK_DIFFERENCE)
        return refuse(
            error,
            "the history runs into the future, to %s, and it is now %s. Check --timezone and this PC's clock; "
            "if both are right, take the later rows out",
            time_local(history_files_last(import->history)).text, time_local(import->now).text);
    return OK;
}

static void report_series(Import *import) {
    json_t *unmatched = json_array(), *cells = section(import, "cells");
    for (size_t i = 0; i < history_files_series_count(import->history); i++) {
        const HistorySeries *series = history_files_series(import->history, i);
        if (series->tag == NONE)
            json_array_append_new(unmatched, json_from_text(series->name));
        else if (series->good == 0)
            table_note(&import->table, "'%.80s' has no usable value", series->name);
        add_count(cells, "good", series->good);
        add_count(cells, "empty", series->empty);
        add_count(cells, "not_numbers", series->not_numbers);
        add_count(cells, "missing_codes", series->missing_codes);
        add_count(cells, "bad_quality", series->bad_quality);
    }
    json_object_set_new(import->report, "unmatched_columns", unmatched);
}

static void report_tags_without_column(Import *import) {
    AUTO_FREE bool *bound = NEW(bool, import->config->tags.count);
    history_files_mark_bound(import->history, bound);
    json_t *names = json_array();
    for (size_t i = 0; i < import->config->tags.count; i++) {
        const TagConfig *tag = &import->config->tags.items[i];
        if (!tag_is_derived(tag) && !bound[i])
            json_array_append_new(names, json_from_text(tag->name));
    }
    json_object_set_new(import->report, "tags_without_column", names);
}

static void report_history(Import *import) {
    const HistoryCounts counts = history_files_counts(import->history);
    json_object_set_new(import->report, "from", json_from_time(history_files_first(import->history)));
    json_object_set_new(import->report, "to", json_from_time(history_files_last(import->history)));
    json_t *rows = section(import, "rows");
    add_count(rows, "read", counts.read);
    add_count(rows, "used", counts.used);
    add_count(rows, "without_time", counts.without_time);
    add_count(rows, "cut_short", counts.cut_short);
    add_count(rows, "repeated", counts.repeated);
    add_count(rows, "unmatched", counts.unmatched);
    report_series(import);
    report_tags_without_column(import);
}

static void take_batch(void *context, const SampleBatch *batch) {
    Import *import = context;
    if (batch->time > import->now)
        import->future_rows++;
    else if (import->writer)
        store_import_batch(import->writer, batch);
}

static Status store_history(Import *import, Error *error) {
    import->writer = import->store ? store_import_create(import->store, import->config, import->id) : NULL;
    TRY(history_files_stream(import->history, take_batch, import, error));
    report_history(import);
    if (import->future_rows)
        add_count(section(import, "rows"), "in_the_future", import->future_rows);
    if (!import->writer)
        return OK;
    ImportCounts counts;
    TRY(store_import_finish(import->writer, &counts, error));
    json_t *samples = section(import, "samples");
    add_count(samples, "added", counts.added);
    add_count(samples, "changed", counts.changed);
    add_count(samples, "known", counts.repeated);
    add_count(samples, "recorded_by_the_service", counts.recorded);
    add_count(samples, "damaged_blocks_replaced", counts.repaired);
    return OK;
}

static size_t tell_held(const Import *import) {
    const LabResults *entries = &import->admission.entries;
    size_t held = 0;
    for (const LabResult *entry = entries->items; entry < entries->items + entries->count; entry++)
        if (entry->standing == LAB_HELD && held++ < SHOWN_HELD)
            table_note(&import->table, "result %jd, of %s cut at %s, is held: %s", (intmax_t)entry->id,
                       import->config->monitors.items[entry->monitor].name, time_local(entry->sampled).text,
                       entry->doubt);
    if (held)
        table_note(&import->table, "likely typing errors are held for review: see 'millwatch lab list --held'");
    return held;
}

static Status store_results(Import *import, Error *error) {
    const OfferKind kind = option_given(import->invocation, "resaved") ? OFFER_RESAVED : OFFER_SHEET;
    const AdmissionCounts *counts = &import->admission.counts;
    TRY(lab_import(import->store, import->config, &import->results, kind, import->id, import->now, &import->admission,
                   error));
    json_t *results = section(import, "lab_results");
    add_count(results, "added", counts->added);
    add_count(results, "corrected", counts->corrected);
    add_count(results, "moved_with_their_sample", counts->moved);
    add_count(results, "held", tell_held(import));
    add_count(results, "known", counts->known);
    add_count(results, "corrected_or_withdrawn_since", counts->superseded);
    add_count(results, "in_the_future", counts->in_future);
    return OK;
}

static void print_counts(const json_t *report, const char *key, const char *title) {
    const char *name;
    json_t *counts = json_object_get(report, key), *count;
    size_t printed = 0;
    json_object_foreach (counts, name, count) {
        if (printed && json_integer_value(count) == 0)
            continue;
        if (printed++ == 0)
            printf("%-13s", title);
        printf("%s%lld ", printed > 1 ? ", " : "", json_integer_value(count));
        for (const char *letter = name; *letter; letter++)
            putchar(*letter == '_' ? ' ' : *letter);
    }
    if (printed)
        putchar('\n');
}

static void print_tags_without_column(const json_t *names) {
    const size_t count = json_array_size(names);
    if (count == 0)
        return;
    printf("%-13s", "No column");
    for (size_t i = 0; i < MIN(count, SHOWN_TAGS); i++)
        printf("%s%s", i ? ", " : "for ", json_string_value(json_array_get(names, i)));
    if (count > SHOWN_TAGS)
        printf(" and %zu more", count - SHOWN_TAGS);
    putchar('\n');
}

static void print_report(const Import *import) {
    if (import->history)
        printf("%-13s%s to %s\n", "History", time_local(history_files_first(import->history)).text,
               time_local(history_files_last(import->history)).text);
    print_counts(import->report, "rows", "Rows");
    print_counts(import->report, "cells", "Cells");
    print_counts(import->report, "samples", "Samples");
    AUTO_FREE char *unmatched = import->history ? history_files_unmatched(import->history) : NULL;
    if (unmatched)
        printf("%-13s%s\n", "Unmatched", text_make_plain(unmatched));
    print_tags_without_column(json_object_get(import->report, "tags_without_column"));
    print_counts(import->report, "lab_rows", "Lab rows");
    print_counts(import->report, "lab_results", "Lab results");
    if (import->id)
        printf("%-13s%jd; 'millwatch import --undo %jd' takes it back\n", "Import", (intmax_t)import->id,
               (intmax_t)import->id);
    if (!import->store)
        puts("This was a dry run: nothing was stored.");
    else if (json_get_flag(import->report, "service_told"))
        puts("The service has loaded it.");
    else
        puts("The service will load it when it starts.");
}

/* Every file is read before anything is stored, so that a refusal leaves the store as it was. */
static Status read_files(Import *import, Error *error) {
    const Invocation *invocation = import->invocation;
    if (invocation->operands.count == 0 && !option_given(invocation, "lab"))
        return refuse(error, "import needs a history file or --lab: see 'millwatch import --help'");
    TRY(invocation_table_options(invocation, &import->table, error));
    TRY(invocation_config(invocation, &import->config, error));
    if (option_given(invocation, "watched"))
        import->table.notes = NULL;
    TRY(lab_read_sheets(invocation, import->config, &import->table, &import->results, &import->sheet_counts, error));
    return invocation->operands.count ? open_history(import, error) : OK;
}

static char *file_names(const Invocation *invocation) {
    char *names = NULL;
    const char *sheet;
    for (size_t i = 0; i < invocation->operands.count; i++)
        text_append(&names, " ", invocation->operands.items[i]);
    for (size_t i = 0; (sheet = option_repeat(invocation, "lab", i)); i++) {
        text_append(&names, " ", "--lab");
        text_append(&names, " ", sheet);
    }
    return names;
}

/* The files' numbers are taken to be in the config's units, so the store must know that config first. */
static Status open_store(Import *import, Error *error) {
    AUTO_EFFECTS foreseen = {0};
    AUTO_EFFECTS effects = {0};
    AUTO_FREE char *files = file_names(import->invocation);
    TRY(store_open(import->config->state_dir, STORE_WRITE, &import->store, error));
    TRY(store_follow_config(import->store, import->config, FOLLOW_PREVIEW, import->now, &foreseen, error));
    if (foreseen.redefines && control_service_runs(import->config->state_dir))
        return refuse(error,
                      "the config was edited, and the service runs the old one: run 'millwatch reload' first (%.600s)",
                      foreseen.sentences.items[0]);
    TRY(store_follow_config(import->store, import->config, FOLLOW_PART, import->now, &effects, error));
    for (size_t i = 0; foreseen.redefines && i < effects.sentences.count; i++)
        table_note(&import->table, "%s", effects.sentences.items[i]);
    return store_import_open(import->store, import->now, command_author(), files, &import->id, error);
}

/* A few lab results need neither a restart of the engine nor a second reading of the history. */
static Status tell_service_of(const Import *import, bool *runs, Error *error) {
    const LabResults *entries = &import->admission.entries;
    if (import->history || entries->count > MOST_ONE_BY_ONE)
        return refresh_service(import->config, runs, error);
    *runs = control_service_runs(import->config->state_dir);
    if (!*runs || !entries->count)
        return OK;
    AUTO(json_t) request = json_pack("{ss sI}", "command", "lab_refresh", "id", (json_int_t)entries->items[0].id);
    AUTO(json_t) result = NULL;
    if (control_call(import->config->state_dir, request, CONTROL_PATIENCE, &result, error) == OK)
        return OK;
    return refresh_service(import->config, runs, error);
}

static Status finish(Import *import, Error *error) {
    bool runs;
    TRY(store_import_close(import->store, &import->id, error));
    json_object_set_new(import->report, "import", import->id ? json_integer(import->id) : json_null());
    TRY(tell_service_of(import, &runs, error));
    json_object_set_new(import->report, "service_told", json_boolean(runs));
    return OK;
}

/* Nobody reads the report on a watched sheet, so a row that is lost must be a failure. */
static Status check_nothing_lost(const Import *import, Error *error) {
    if (import->sheet_counts.loss)
        return refuse(error, "row %zu was left out, as it has %s", import->sheet_counts.loss_line,
                      import->sheet_counts.loss);
    for (const LabResult *row = import->results.items; row < import->results.items + import->results.count; row++)
        if (row->sampled > import->now)
            return refuse(error, "a row was left out, as its time, %s, is still to come",
                          time_local(row->sampled).text);
    return OK;
}

static Status run_import(const Invocation *invocation, Error *error) {
    if (option_given(invocation, "list") || option_given(invocation, "undo"))
        return import_log_run(invocation, error);
    __attribute__((cleanup(import_release)))
    Import import = {.invocation = invocation, .now = wall_clock_now(), .report = json_object()};
    TRY(read_files(&import, error));
    if (!option_given(invocation, "dry-run"))
        TRY(open_store(&import, error));
    if (import.history)
        TRY(store_history(&import, error));
    if (import.store && option_given(invocation, "lab"))
        TRY(store_results(&import, error));
    if (import.store)
        TRY(finish(&import, error));
    if (option_given(invocation, "lab"))
        report_sheets(&import);
    if (invocation->json)
        json_print(import.report, stdout);
    else
        print_report(&import);
    return option_given(invocation, "watched") ? check_nothing_lost(&import, error) : OK;
}

const Command command_import = {
    .name = "import",
    .summary = "Load history and lab results from files into the store",
    .usage = "[HISTORY...] [--lab [MONITOR=]FILE]...\n--list\n--undo ID",
    .description = "Loads process history and lab sheets into the store, so that models can be trained at once. A\n"
                   "column goes to the tag that has its name, or that has it as `history:`, and must hold\n"
                   "engineering units. Importing a file twice changes nothing. A changed lab row is a correction.\n"
                   "One sheet may hold all the properties of a line: write --lab FILE, or --lab LINE=FILE if there\n"
                   "are several lines.",
    .options = (const Option[]){{"lab", "[MONITOR=]FILE", "a lab sheet, read by the monitor's `lab:`; may repeat"},
                                {"dry-run", NULL, "read the files and report on them, but store nothing"},
                                {"resaved", NULL, "the sheet is the lab's latest, so a row may undo a correction"},
                                {"watched", NULL, "read the sheet as the service does one in a watched folder"},
                                {"list", NULL, "list the imports so far"},
                                {"undo", "ID", "take back what an import added or changed"},
                                {0}},
    .shared_options = table_option_list,
    .max_operands = SIZE_MAX,
    .run = run_import,
};
