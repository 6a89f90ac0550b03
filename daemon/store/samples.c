#include "daemon/store/samples.h"

#include "daemon/store/cursor.h"
#include "daemon/store/definitions/reading.h"
#include "daemon/store/sql.h"

struct StoreArchive {
    Store *store;
    const Config *config;
    Matching matching;
    Time as_of;
    unsigned sources;
    SeriesReading *series;
    unsigned version; /* of the store, when they were loaded */
    Time damage;
};

StoreArchive *store_archive_as_of(Store *store, const Config *config, Time time) {
    StoreArchive *archive = NEW(StoreArchive, 1);
    *archive = (StoreArchive){store, config, BY_DEFINITION, time, FROM_ALL | SKIP_DAMAGED, .damage = NEVER};
    return archive;
}

StoreArchive *store_archive_create(Store *store, const Config *config) {
    return store_archive_as_of(store, config, NEVER);
}

StoreArchive *store_archive_by_name(Store *store, const Config *names, bool set_aside) {
    StoreArchive *archive = store_archive_create(store, names);
    archive->matching = BY_NAME;
    archive->sources = set_aside ? FROM_SET_ASIDE : FROM_ALL;
    return archive;
}

void store_archive_destroy(StoreArchive *archive) {
    if (archive)
        series_reading_destroy(archive->series);
    free(archive);
}

char *store_archive_damage(const StoreArchive *archive) {
    if (archive->damage == NEVER)
        return NULL;
    return text_format(
        "the stored samples from %s are damaged, and were left out. Check the disk; then import that time "
        "again, or accept the loss with `millwatch settle --loss`",
        time_local(archive->damage).text);
}

/* The writer and imports add tags. SQLite's version is up to date only once the transaction has read something. */
static Status follow_catalog(StoreArchive *archive, Error *error) {
    unsigned version = 0;
    TRY(EXECUTE(archive->store, error, "SELECT count FROM commits"));
    sqlite3_file_control(archive->store->database, "main", SQLITE_FCNTL_DATA_VERSION, &version);
    if (archive->series && version == archive->version)
        return OK;
    AUTO(Catalog) catalog = NULL;
    TRY(catalog_load(archive->store, archive->as_of, &catalog, error));
    series_reading_destroy(archive->series);
    archive->series = series_reading_create(catalog, archive->config, archive->matching);
    archive->version = version;
    return OK;
}

typedef struct {
    const bool *wanted;
    Time from, to;
    size_t most; /* batches */
    SampleSink *sink;
    void *sink_context;
} Reading;

/* A sink may read from the archive too, so each read converts into its own room. */
static Status deliver(StoreArchive *archive, Reading reading, TagMap *maps, SampleList *room, Error *error) {
    TRY(follow_catalog(archive, error));
    const Time first = series_reading_maps(archive->series, reading.wanted, maps);
    AUTO(Cursor)
    cursor = cursor_create(archive->store, archive->sources, &maps[ORIGIN_POLLED], &maps[ORIGIN_IMPORTED],
                           MAX(reading.from, first), reading.to);
    SampleBatch batch;
    for (size_t i = 0; i < reading.most && cursor_next(cursor, &batch); i++) {
        series_reading_convert(archive->series, &batch, room);
        reading.sink(reading.sink_context, &batch);
    }
    archive->damage = MIN(archive->damage, cursor_damage(cursor));
    return cursor_status(cursor, error);
}

static Status read_snapshot(StoreArchive *archive, Reading reading, Error *error) {
    TRY(sql_begin_reading(archive->store, error));
    TagMap maps[ORIGIN_COUNT] = {0};
    SampleList room = {0};
    const Status status = deliver(archive, reading, maps, &room, error);
    for (size_t i = 0; i < ORIGIN_COUNT; i++)
        free(maps[i].items);
    free(room.items);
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
    StoreArchive *archive = context;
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

Status store_tag_names(Store *store, bool former, TextList *names, Error *error) {
    AUTO(Catalog) catalog = NULL;
    TRY(catalog_load(store, NEVER, &catalog, error));
    AUTO_FREE bool *listed = NEW(bool, catalog->tags.count + 1);
    for (size_t i = 0; i < catalog->tags.count; i++) {
        const size_t current = tag_current(catalog, i);
        if (catalog->tags.items[i].first == NEVER)
            continue;
        if (!listed[current])
            PUSH(*names, text_copy(catalog->tags.items[current].name));
        listed[current] = true;
        if (former && current != i)
            PUSH(*names, text_copy(catalog->tags.items[i].name));
        if (tag_is_set_aside(catalog, i))
            PUSH(*names, text_copy(tag_alias(catalog, i)));
    }
    return OK;
}
