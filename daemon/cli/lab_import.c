#include "daemon/cli/lab_import.h"

#include "daemon/cli/table_options.h"
#include "daemon/engine/lab/ledger.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/store/import.h"
#include "daemon/store/samples.h"

/* A sample that was moved by hand is looked for this far from where the sheet has it. */
#define FURTHEST_MOVE (400 * DAY)

static Status choose_all(const Config *config, IndexList *monitors, Error *error) {
    for (size_t i = 0; i < config->monitors.count; i++)
        if (config->monitors.items[i].kind == MONITOR_LAB)
            PUSH(*monitors, i);
    if (!monitors->count)
        return refuse(error, "--lab: no monitor has `target: lab`");
    for (size_t i = 1; i < monitors->count; i++)
        if (sample_source(config, monitors->items[i]) != sample_source(config, monitors->items[0]))
            return refuse(error,
                          "--lab: %zu monitors have `target: lab`, and not on one line, so write MONITOR=FILE or "
                          "LINE=FILE",
                          monitors->count);
    return OK;
}

static Status choose_named(const Config *config, const char *name, IndexList *monitors, Error *error) {
    const size_t before = monitors->count, line = config_find_line(config, name);
    size_t found = config_find_monitor(config, name);
    for (size_t i = 0; i < config->monitors.count && found == NONE; i++) {
        const MonitorConfig *monitor = &config->monitors.items[i];
        if (monitor->kind == MONITOR_LAB &&
            (line == NONE ? text_equal(monitor->short_name, name) : monitor->line == line))
            PUSH(*monitors, i);
    }
    if (line == NONE && monitors->count > before + 1)
        return refuse(error, "--lab: several lines have the property %s, so write LINE.%s=FILE", name, name);
    if (monitors->count > before)
        return OK;
    TRY(named_monitor(config, name, &found, error));
    if (config->monitors.items[found].kind == MONITOR_MEASURED)
        return refuse(error, "--lab: the target of %s is a tag", name);
    PUSH(*monitors, found);
    return OK;
}

static Status choose_monitors(const Config *config, char *names, IndexList *monitors, Error *error) {
    if (!names)
        return choose_all(config, monitors, error);
    const char *commas = config_find_monitor(config, names) == NONE ? "," : "";
    for (const char *name; (name = strsep(&names, commas));)
        TRY(choose_named(config, name, monitors, error));
    return OK;
}

Status lab_read_sheets(const Invocation *invocation, const Config *config, const TableOptions *options,
                       LabResults *rows, LabSheetCounts *counts, Error *error) {
    const char *option;
    for (size_t i = 0; (option = option_repeat(invocation, "lab", i)); i++) {
        AUTO_FREE char *names = NULL;
        LabSheetRequest request = {lab_option_split(option, &names), config, .options = options,
                                   .watched = option_given(invocation, "watched")};
        Status status = choose_monitors(config, names, &request.monitors, error);
        if (status == OK)
            status = lab_sheet_read_all(&request, rows, counts, error);
        free(request.monitors.items);
        TRY(status);
    }
    return OK;
}

static Status store_entries(Store *store, const Config *config, LabResults *entries, int64_t import, Error *error) {
    TRY(store_lab_enter(store, config, entries, NULL, error));
    return store_import_add_results(store, import, entries->items[0].id, entries->items[entries->count - 1].id, error);
}

/* Judging takes far longer than storing, so it is done before the store is locked. */
Status lab_import(Store *store, const Config *config, const LabResults *rows, OfferKind kind, int64_t import, Time now,
                  LabAdmission *admission, Error *error) {
    AUTO_RESULTS record = {0};
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    LabResults *entries = &admission->entries;
    TRY(store_lab_around(store, config, rows, FURTHEST_MOVE, &record, error));
    TRY(lab_admit(config, &record, rows, kind, now, admission, error));
    if (!entries->count)
        return OK;
    TRY(lab_question_products(config, &archive, entries->items, entries->count, error));
    TRY(store_begin(store, error));
    return store_end(store, store_entries(store, config, entries, import, error), error);
}

Status lab_admit_afresh(const Config *config, LabResults *rows, Error *error) {
    LabAdmission admission;
    TRY(lab_admit(config, &(LabResults){0}, rows, OFFER_SHEET, NEVER, &admission, error));
    free(rows->items);
    *rows = admission.entries;
    for (size_t i = 0; i < rows->count; i++) {
        rows->items[i].id = -rows->items[i].id;
        rows->items[i].replaces = -rows->items[i].replaces;
    }
    return OK;
}
