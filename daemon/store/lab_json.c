#include "daemon/store/lab_json.h"

#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/lab/ledger.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/store/samples.h"

json_t *lab_entry_to_json(const LabResult *result, const char *monitor) {
    return json_pack(
        "{sI so so so so so ss so so so so so so}", "id", (json_int_t)result->id, "monitor", json_from_text(monitor),
        "value", json_from_number(result->value), "specimens",
        json_from_numbers(result->specimens, result->specimen_count), "sampled", json_from_time(result->sampled),
        "reported", json_from_time(result->reported), "standing", lab_standing_name(result->standing), "product",
        json_from_filled_text(result->product), "sample_id", json_from_filled_text(result->sample_id), "author",
        json_from_filled_text(result->author), "note", json_from_filled_text(result->note), "replaces",
        result->replaces ? json_integer(result->replaces) : json_null(), "doubt", json_from_filled_text(result->doubt));
}

static Status add_entry(Store *store, const LabResult *result, const char *monitor, json_t *entries, Error *error) {
    LabChanges changes = {0};
    const Status status = store_lab_changes(store, result->id, &changes, error);
    json_t *entry = lab_entry_to_json(result, monitor), *history = json_array();
    for (const LabChange *made = changes.items; made < changes.items + changes.count; made++)
        json_array_append_new(history, json_pack("{so ss so so}", "time", json_from_time(made->time), "standing",
                                                 lab_standing_name(made->after), "author", json_from_text(made->author),
                                                 "note", json_from_filled_text(made->note)));
    const bool withdrawn = result->standing == LAB_WITHDRAWN && changes.count;
    json_object_set_new(entry, "changes", history);
    json_object_set_new(entry, "withdrawn_by",
                        json_from_text(withdrawn ? changes.items[changes.count - 1].author : NULL));
    json_array_append_new(entries, entry);
    free(changes.items);
    return status;
}

Status store_lab_json(Store *store, const Config *config, LabQuery query, json_t *entries, Error *error) {
    AUTO_RESULTS results = {0};
    TRY(store_lab_list(store, config, query, &results, error));
    for (size_t i = 0; i < results.count; i++)
        TRY(add_entry(store, &results.items[i], query.monitor, entries, error));
    return OK;
}

/* `made` is the result with the product that its limits go by. */
static Status add_to_sample(Store *store, const Config *config, const LabResult *result, const LabResult *made,
                            json_t *sample, Error *error) {
    const MonitorConfig *monitor = &config->monitors.items[result->monitor];
    const Range limits = config_limits(monitor, made->product);
    const bool judged = result->standing == LAB_ACCEPTED && range_is_bounded(limits);
    json_t *results = json_object_get(sample, "results");
    TRY(add_entry(store, result, monitor->name, results, error));
    json_t *entry = json_array_get(results, json_array_size(results) - 1);
    json_object_set_new(entry, "property", json_from_text(monitor->short_name));
    json_object_set_new(entry, "passes", judged ? json_boolean(lab_passes(result->value, limits)) : json_null());
    if (result->sample_id[0])
        json_object_set_new(sample, "sample_id", json_from_text(result->sample_id));
    if (made->product[0])
        json_object_set_new(sample, "product", json_from_text(made->product));
    return OK;
}

static int compare_cuts(const void *left, const void *right, void *results) {
    const LabResult *a = (const LabResult *)results + *(const size_t *)left;
    const LabResult *b = (const LabResult *)results + *(const size_t *)right;
    return a->sampled != b->sampled ? (a->sampled > b->sampled) - (a->sampled < b->sampled) : (a > b) - (a < b);
}

static Status group_samples(Store *store, const Config *config, const LabResults *results, const LabResult *made,
                            json_t *samples, Error *error) {
    __attribute__((cleanup(ledger_release))) Ledger ledger = {.config = config};
    AUTO_FREE size_t *order = NEW(size_t, results->count), *sample_of = NEW(size_t, results->count);
    for (size_t i = 0; i < results->count; i++)
        order[i] = i;
    qsort_r(order, results->count, sizeof *order, compare_cuts, results->items);
    for (size_t i = 0; i < results->count; i++) {
        const LabResult *result = &results->items[order[i]];
        const IndexList *earlier = ledger_sample(&ledger, result);
        const size_t line = config->monitors.items[result->monitor].line;
        sample_of[i] = earlier->count ? sample_of[earlier->items[0]] : json_array_size(samples);
        if (!earlier->count)
            json_array_append_new(
                samples, json_pack("{so sn so sn s[]}", "line",
                                   json_from_text(line == NONE ? NULL : config->lines.items[line].name), "sample_id",
                                   "sampled", json_from_time(result->sampled), "product", "results"));
        ledger_add(&ledger, result);
        TRY(add_to_sample(store, config, result, &made[order[i]], json_array_get(samples, sample_of[i]), error));
    }
    return OK;
}

Status store_samples_json(Store *store, const Config *config, size_t line, LabQuery query, json_t **samples,
                          Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    AUTO_RESULTS results = {0};
    AUTO_RESULTS made = {0};
    for (size_t i = 0; i < config->monitors.count; i++) {
        const MonitorConfig *monitor = &config->monitors.items[i];
        AUTO_RESULTS own = {0};
        const size_t first = results.count;
        query.monitor = monitor->name;
        if (monitor->kind == MONITOR_LAB && (line == NONE || monitor->line == line))
            TRY(store_lab_list(store, config, query, &own, error));
        for (size_t k = 0; k < own.count; k++)
            if (own.items[k].standing <= LAB_HELD || own.items[k].standing == LAB_WITHDRAWN) {
                PUSH(results, own.items[k]);
                PUSH(made, own.items[k]);
            }
        if (made.count > first)
            TRY(lab_fill_products(config, &archive, made.items + first, made.count - first, error));
    }
    AUTO(json_t) grouped = json_array();
    if (results.count)
        TRY(group_samples(store, config, &results, made.items, grouped, error));
    *samples = TAKE(grouped);
    return OK;
}
