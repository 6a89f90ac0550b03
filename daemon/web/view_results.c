/* Lab results beside what had been estimated of their boards. */
#include <math.h>

#include "daemon/engine/frame.h"
#include "daemon/store/estimates.h"
#include "daemon/store/lab.h"
#include "daemon/store/samples.h"
#include "daemon/web/views.h"

enum { LISTED_RESULTS = 300 };

static Status add_result(const ViewQuery *query, const LabResult *result, Time board, json_t *list, Error *error) {
    Estimate said = {.time = NO_TIME};
    if (board != NO_TIME)
        TRY(store_estimate_at(query->store, monitor_of(query)->name, MIN(board, result->reported - 1),
                              monitor_of(query)->period + MINUTE, &said, error));
    if (said.time == NO_TIME)
        said = (Estimate){.value = NAN, .low = NAN, .high = NAN};
    json_array_append_new(list, json_pack("{sI so sf ss so so so so so so}", "id", (json_int_t)result->id, "sampled",
                                          milliseconds(result->sampled), "value", result->value, "standing",
                                          lab_standing_name(result->standing), "product",
                                          json_from_text(result->product[0] ? result->product : said.product), "author",
                                          json_from_text(result->author), "note", json_from_text(result->note),
                                          "estimate", json_from_number(said.value), "low", json_from_number(said.low),
                                          "high", json_from_number(said.high)));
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
