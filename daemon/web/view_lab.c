/* The lab's record: its boards, their statistics, and results beside what had been estimated. */
#include <math.h>

#include "daemon/engine/frame.h"
#include "daemon/store/estimates.h"
#include "daemon/store/lab_json.h"
#include "daemon/store/quality.h"
#include "daemon/store/samples.h"
#include "daemon/web/views.h"

enum { LISTED_RESULTS = 300 };

static Status add_result(const ViewQuery *query, const LabResult *result, Time board, json_t *list, Error *error) {
    Estimate said = {.value = NAN, .low = NAN, .high = NAN};
    if (board != NO_TIME)
        TRY(store_estimate_in_force(query->store, monitor_of(query), MIN(board, result->reported - 1), &said, error));
    json_array_append_new(list,
                          json_pack("{sI so so ss so so so}", "id", (json_int_t)result->id, "sampled",
                                    milliseconds(result->sampled), "value", json_from_number(result->value), "standing",
                                    lab_standing_name(result->standing), "estimate", json_from_number(said.value),
                                    "low", json_from_number(said.low), "high", json_from_number(said.high)));
    return OK;
}

static Status add_results(const ViewQuery *query, const LabResult *results, size_t count, json_t *list, Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(query->store, query->config);
    AUTO_FREE Time *boards = NEW(Time, count);
    const Archive archive = store_archive(stored);
    for (size_t i = 0; i < count; i++)
        boards[i] = results[i].sampled;
    TRY(trace_samples(query->config, query->monitor, &archive, boards, count, error));
    for (size_t i = count; i-- > 0;)
        TRY(add_result(query, &results[i], boards[i], list, error));
    return OK;
}

Status view_results(const ViewQuery *query, json_t *answer, Error *error) {
    LabResults results = {0};
    json_t *list = json_array();
    json_object_set_new(answer, "results", list);
    const LabQuery wanted = {.monitor = monitor_of(query)->name, .from = query->from, .to = query->to};
    Status status = store_lab_list(query->store, query->config, wanted, &results, error);
    const size_t count = MIN(results.count, LISTED_RESULTS);
    if (status == OK && count)
        status = add_results(query, results.items + results.count - count, count, list, error);
    free(results.items);
    return status;
}

Status view_samples(const ViewQuery *query, json_t *answer, Error *error) {
    const MonitorConfig *monitor = monitor_of(query);
    const LabQuery wanted = {.from = query->from, .to = query->to, .or_reported_from = MAX(query->from, 0)};
    AUTO(json_t) samples = NULL;
    TRY(store_samples_json(query->store, query->config, monitor->line, wanted, &samples, error));
    json_t *own = json_array(), *sample;
    size_t index;
    json_array_foreach (samples, index, sample) {
        const json_t *first = json_array_get(json_object_get(sample, "results"), 0);
        if (monitor->line != NONE || text_equal(json_get_text(first, "monitor"), monitor->name))
            json_array_append(own, sample);
    }
    json_object_set_new(answer, "samples", own);
    return OK;
}

Status view_quality(const ViewQuery *query, json_t *answer, Error *error) {
    json_t *rows = NULL;
    TRY(store_quality(query->store, query->config, (QualityQuery){.from = query->from, .to = query->to}, &rows, error));
    json_object_set_new(answer, "rows", rows);
    return OK;
}
