#include "daemon/store/holds.h"

#include "daemon/store/log.h"

bool hold_matches(const Hold *hold, HoldQuery query) {
    return (!query.line || text_equal(hold->line, query.line)) && (!query.from || hold->to > query.from) &&
           (!query.to || hold->from <= query.to) && (!query.open || hold_is_open(hold));
}

typedef struct {
    HoldQuery query;
    Holds *holds;
    char *damaged;
} HoldSearch;

static void take_record(void *context, const Record *record) {
    HoldSearch *search = context;
    AUTO_HOLDS read = {0};
    if (!holds_load(&read, record->bytes, record->size) && !search->damaged)
        search->damaged = text_copy(record->key);
    if (read.count && hold_matches(read.items, search->query))
        PUSH(*search->holds, read.items[--read.count]);
}

Status store_holds(Store *store, HoldQuery query, Holds *holds, Error *error) {
    HoldSearch search = {query, holds, NULL};
    const Status status = store_recall_prefix(store, "", HOLD_KEY, take_record, &search, error);
    AUTO_FREE char *damaged = search.damaged;
    holds_sort(holds);
    return damaged ? fail(error, "the store's record %s is damaged", damaged) : status;
}

Status store_holds_json(Store *store, HoldQuery query, json_t **array, Error *error) {
    AUTO_HOLDS holds = {0};
    TRY(store_holds(store, query, &holds, error));
    *array = json_array();
    for (size_t i = 0; i < holds.count; i++)
        json_array_append_new(*array, hold_to_json(&holds.items[i]));
    return OK;
}
