#include "daemon/store/samples.h"

#include "daemon/store/cursor.h"
#include "daemon/store/sql.h"

struct StoreArchive {
    Store *store;
    const Config *config;
};

StoreArchive *store_archive_create(Store *store, const Config *config) {
    StoreArchive *archive = NEW(StoreArchive, 1);
    *archive = (StoreArchive){store, config};
    return archive;
}

void store_archive_destroy(StoreArchive *archive) {
    free(archive);
}

/* Looked up for each read, as the writer and imports add tags. No wanted sample is older than `first`. */
static Status map_tags(const StoreArchive *archive, const bool *wanted, TagMap *map, Time *first, Error *error) {
    AUTO(Query) query = QUERY(archive->store, "SELECT id, name, first FROM tags WHERE first IS NOT NULL ORDER BY id");
    *first = NEVER;
    while (query_next(query)) {
        const size_t index = config_find_tag(archive->config, query_text(query, 1));
        /* A tag that has become a derived one is worked out anew. */
        if (index == NONE || (wanted && !wanted[index]) || tag_is_derived(&archive->config->tags.items[index]))
            continue;
        while ((int64_t)map->count < query_integer(query, 0))
            PUSH(*map, UNWANTED);
        PUSH(*map, (uint32_t)index);
        *first = MIN(*first, time_floor(query_integer(query, 2), MINUTE));
    }
    return query_status(query, error);
}

typedef struct {
    const bool *wanted;
    Time from, to;
    size_t most; /* batches */
    SampleSink *sink;
    void *sink_context;
} Reading;

static Status deliver(const StoreArchive *archive, Reading reading, TagMap *map, Error *error) {
    Time first;
    TRY(map_tags(archive, reading.wanted, map, &first, error));
    AUTO(Cursor) cursor = cursor_create(archive->store, FROM_ALL, map, MAX(reading.from, first), reading.to);
    SampleBatch batch;
    for (size_t i = 0; i < reading.most && cursor_next(cursor, &batch); i++)
        reading.sink(reading.sink_context, &batch);
    return cursor_status(cursor, error);
}

static Status read_snapshot(const StoreArchive *archive, Reading reading, Error *error) {
    TRY(sql_begin_reading(archive->store, error));
    TagMap map = {0};
    const Status status = deliver(archive, reading, &map, error);
    free(map.items);
    return store_end(archive->store, status, error);
}

static Status read_samples(void *archive, const bool *wanted, Time from, Time to, SampleSink *sink, void *sink_context,
                           Error *error) {
    return read_snapshot(archive, (Reading){wanted, from, to, SIZE_MAX, sink, sink_context}, error);
}

static void note_time(void *time, const SampleBatch *batch) {
    *(Time *)time = batch->time;
}

static Time first_time(void *context, const bool *wanted) {
    const StoreArchive *archive = context;
    Time first = NEVER, last;
    Error error;
    /* On a failure, point to the start of the record: reading from there then reports it. */
    if (read_snapshot(archive, (Reading){wanted, NO_TIME, NEVER, 1, note_time, &first}, &error) != OK)
        store_sample_span(archive->store, &first, &last, &error);
    return first;
}

Archive store_archive(StoreArchive *archive) {
    return (Archive){archive, read_samples, first_time};
}

Status store_sample_span(Store *store, Time *first, Time *last, Error *error) {
    Time earliest = NEVER, latest = NO_TIME;
    TRY(SELECT_INTEGER(store, &earliest, error,
                       "SELECT min(first) FROM (SELECT (SELECT first FROM raw ORDER BY id) AS first"
                       " UNION ALL SELECT (SELECT first FROM means ORDER BY id)"
                       " UNION ALL SELECT (SELECT first FROM imported ORDER BY id))"));
    TRY(SELECT_INTEGER(store, &latest, error,
                       "SELECT max(last) FROM (SELECT (SELECT last FROM raw ORDER BY id DESC) AS last"
                       " UNION ALL SELECT max(id) FROM means UNION ALL SELECT max(id) FROM imported)"));
    *first = earliest;
    *last = latest;
    return OK;
}
