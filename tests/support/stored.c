#include "tests/support/stored.h"

#include <poll.h>

#include "daemon/store/retention.h"
#include "daemon/store/sql.h"
#include "daemon/store/state_dir.h"

#include "tests/support/testing.h"

Config *small_site(const char *more) {
    return config_formatted("links: {plc: {tcp: '127.0.0.1:1502', unit_id: 1}}\n"
                            "tags:\n"
                            "  flow: {holding: 0, type: float32}\n"
                            "  level: {holding: 2, type: int16, scale: 0.1}\n"
                            "  recipe: {holding: 3, type: uint16}\n"
                            "  grade: {holding: 4, type: text, registers: 4}\n"
                            "lines: {press: {product: {tag: recipe}}}\n"
                            "monitors:\n"
                            "  bond: {line: press, target: lab, inputs: [flow]}\n"
                            "  swell: {line: press, target: lab, inputs: [level]}\n"
                            "%s",
                            more);
}

Store *opened_store(const char *state_dir, StoreAccess access) {
    Store *store = NULL;
    assert_ok(store_open(state_dir, access, &store, &error));
    return store;
}

static void note_trouble(void *context, const char *trouble) {
    Troubles *troubles = context;
    if (!troubles) {
        fail_msg("%s", trouble);
    } else if (trouble) {
        troubles->raised++;
        snprintf(troubles->last, sizeof troubles->last, "%s", trouble);
    } else {
        troubles->cleared++;
    }
}

StoreWriter *started_writer(const char *state_dir, const Config *config, Time now, Troubles *troubles) {
    StoreWriter *writer = NULL;
    assert_ok(store_writer_create(state_dir, note_trouble, troubles, &writer, &error));
    store_writer_start(writer, now, config, "the config's text");
    return writer;
}

typedef struct {
    const StoreConfig *limits;
    bool worked, answered;
} Settling;

static Status apply_retention(void *context, Store *store, Error *error) {
    Settling *settling = context;
    for (int step = 0; step < 10 && settling->worked; step++)
        TRY(retention_step(store, settling->limits, &settling->worked, error));
    return OK;
}

static void note_settled(void *context, Status status, const Error *error) {
    if (status != OK)
        fail_msg("%s", error->message);
    ((Settling *)context)->answered = true;
}

void settle_store(StoreWriter *writer, const Config *config) {
    for (Settling settling = {&config->store, true, false}; settling.worked; settling.answered = false) {
        store_writer_confirm(writer, apply_retention, note_settled, &settling);
        while (!settling.answered)
            dispatch_soon(writer);
    }
}

void dispatch_soon(StoreWriter *writer) {
    poll(&(struct pollfd){.fd = store_writer_descriptor(writer), .events = POLLIN}, 1, 100);
    store_writer_dispatch(writer);
}

static void collect(void *rows, const SampleBatch *batch) {
    sample_rows_add(rows, batch);
}

SampleRows read_back(const char *state_dir, const Config *config, const bool *wanted, Time from, Time to) {
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    SampleRows rows = {0};
    assert_ok(archive.read(archive.context, wanted, from, to, collect, &rows, &error));
    return rows;
}

const Sample *sample_in(const SampleRows *rows, size_t row, uint32_t tag) {
    for (size_t i = rows->rows.items[row].start; i < rows->rows.items[row].end; i++)
        if (rows->samples.items[i].tag == tag)
            return &rows->samples.items[i];
    return NULL;
}

void assert_same_rows(const SampleRows *found, const SampleRows *expected) {
    assert_int_equal(found->rows.count, expected->rows.count);
    assert_int_equal(found->samples.count, expected->samples.count);
    for (size_t row = 0; row < expected->rows.count; row++) {
        assert_int_equal(found->rows.items[row].time, expected->rows.items[row].time);
        assert_int_equal(found->rows.items[row].spacing, expected->rows.items[row].spacing);
        for (size_t i = expected->rows.items[row].start; i < expected->rows.items[row].end; i++) {
            const Sample *wanted = &expected->samples.items[i], *sample = sample_in(found, row, wanted->tag);
            assert_non_null(sample);
            assert_int_equal(sample->quality, wanted->quality);
            assert_memory_equal(&sample->value, &wanted->value, sizeof(double));
            assert_true(text_equal(sample_rows_text(found, (size_t)(sample - found->samples.items)),
                                   sample_rows_text(expected, i)));
        }
    }
}

int64_t select_integer(const char *state_dir, const char *sql) {
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    int64_t result = 0;
    assert_ok(SELECT_INTEGER(store, &result, &error, sql));
    return result;
}

void tamper(const char *state_dir, const char *sql) {
    AUTO_FREE char *path = state_dir_store_path(state_dir);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}
