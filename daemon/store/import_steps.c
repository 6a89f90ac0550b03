/* The record of imports, and undoing one. */
#include "daemon/store/import_steps.h"

#include <inttypes.h>

#include "daemon/store/definitions/catalog.h"
#include "daemon/store/lab.h"
#include "daemon/store/raw.h"
#include "daemon/store/sql.h"

Status families_load(Store *store, Families *families, Error *error) {
    AUTO(Catalog) catalog = NULL;
    int64_t last = 0;
    TRY(SELECT_INTEGER(store, &last, error, "SELECT max(id) FROM tags"));
    if ((int64_t)families->all.count > last)
        return OK;
    TRY(catalog_load(store, NEVER, &catalog, error));
    while ((int64_t)families->all.count <= last) {
        PUSH(families->all, 0);
        PUSH(families->polled, UNWANTED);
    }
    for (size_t i = 0; i < catalog->tags.count; i++) {
        const int64_t id = catalog->tags.items[i].id;
        const uint32_t heir = (uint32_t)catalog->tags.items[tag_current(catalog, i)].id;
        families->all.items[id] = heir;
        families->polled.items[id] = linear_is_known(tag_conversion(catalog, i, ORIGIN_POLLED)) ? heir : UNWANTED;
    }
    return OK;
}

void families_free(Families *families) {
    free(families->all.items);
    free(families->polled.items);
}

Status import_step_add(Store *store, int64_t import, const SampleRows *inverse, Error *error) {
    if (inverse->rows.count == 0)
        return OK;
    const SqlValue first = INTEGER(inverse->rows.items[0].time);
    const SqlValue last = INTEGER(inverse->rows.items[inverse->rows.count - 1].time);
    AUTO_BYTES block = sample_block_pack(inverse, 0, inverse->rows.count, NULL);
    TRY(EXECUTE(store, error, "INSERT INTO import_steps VALUES(NULL, ?, ?, ?, ?)", INTEGER(import), first, last,
                BLOB(block)));
    return EXECUTE(store, error,
                   "UPDATE imports SET first = min(ifnull(first, ?1), ?1), last = max(ifnull(last, ?2), ?2),"
                   " samples = samples + ? WHERE id = ?",
                   first, last, INTEGER(inverse->samples.count), INTEGER(import));
}

Status store_import_open(Store *store, Time now, const char *author, const char *files, int64_t *id, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store,
                     SELECT_INTEGER(store, id, error,
                                    "INSERT INTO imports(time, author, files) VALUES(?, ?, ?) RETURNING id",
                                    INTEGER(now), TEXT(author), TEXT(files)),
                     error);
}

Status store_import_add_results(Store *store, int64_t id, int64_t first, int64_t last, Error *error) {
    return EXECUTE(store, error, "UPDATE imports SET first_result = ?, last_result = ? WHERE id = ?", INTEGER(first),
                   INTEGER(last), INTEGER(id));
}

static Status close_import(Store *store, int64_t *id, Error *error) {
    int64_t kept = 0;
    TRY(EXECUTE(store, error, "DELETE FROM imports WHERE id = ? AND samples = 0 AND last_result IS NULL",
                INTEGER(*id)));
    TRY(SELECT_INTEGER(store, &kept, error, "UPDATE imports SET finished = 1 WHERE id = ? RETURNING id", INTEGER(*id)));
    *id = kept;
    return OK;
}

Status store_import_close(Store *store, int64_t *id, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, close_import(store, id, error), error);
}

Status store_imports(Store *store, json_t **imports, Error *error) {
    AUTO(json_t) list = json_array();
    AUTO(Query)
    rows = QUERY(store,
                 "SELECT id, time, author, files, ifnull(first, ?1), ifnull(last, ?1), samples,"
                 " ifnull(last_result - first_result + 1, 0), finished, ifnull(undone, ?1) FROM imports ORDER BY id",
                 INTEGER(NO_TIME));
    while (query_next(rows))
        json_array_append_new(
            list,
            json_pack("{sI so so so so so sI sI sb so}", "id", (json_int_t)query_integer(rows, 0), "time",
                      json_from_time(query_integer(rows, 1)), "author", json_from_text(query_text(rows, 2)), "files",
                      json_from_text(query_text(rows, 3)), "from", json_from_time(query_integer(rows, 4)), "to",
                      json_from_time(query_integer(rows, 5)), "samples", (json_int_t)query_integer(rows, 6),
                      "lab_results", (json_int_t)query_integer(rows, 7), "finished", query_integer(rows, 8) != 0,
                      "undone", json_from_time(query_integer(rows, 9))));
    TRY(query_status(rows, error));
    *imports = TAKE(list);
    return OK;
}

static Status load_step(Store *store, size_t step, SampleRows *change, Error *error) {
    AUTO(Query) row = QUERY(store, "SELECT samples FROM import_steps WHERE id = ?", INTEGER(step));
    size_t size = 0;
    const void *bytes = query_next(row) ? query_blob(row, 0, &size) : NULL;
    if (bytes && !sample_block_unpack(bytes, size, NULL, change))
        query_damaged(row, "the record of an import fails its checksum");
    return query_status(row, error);
}

/* Applies a step, and leaves in its place the step that takes that back. */
static Status flip_step(Store *store, const Families *families, size_t step, SampleRows *change, Error *error) {
    AUTO_ROWS inverse = {0};
    TRY(load_step(store, step, change, error));
    TRY(imported_apply(store, &families->all, change, &inverse, &(ImportCounts){0}, error));
    AUTO_BYTES block = sample_block_pack(&inverse, 0, inverse.rows.count, NULL);
    return EXECUTE(store, error, "UPDATE import_steps SET samples = ? WHERE id = ?", BLOB(block), INTEGER(step));
}

/* The step, and the later ones that overlap it or one another. */
static Status find_overlapping(Store *store, int64_t step, IndexList *steps, Error *error) {
    AUTO(Query) later =
        QUERY(store, "SELECT id, first, last FROM import_steps WHERE id >= ? ORDER BY id", INTEGER(step));
    for (TimeRange range = {NEVER, NO_TIME}; query_next(later);) {
        if (steps->count && (query_integer(later, 1) > range.last || query_integer(later, 2) < range.first))
            continue;
        range_include(&range, query_integer(later, 1));
        range_include(&range, query_integer(later, 2));
        PUSH(*steps, (size_t)query_integer(later, 0));
    }
    return query_status(later, error);
}

/* Whatever was learnt from those tags is void. */
static Status revise_tags(Store *store, const Families *families, const SampleRows *change, Error *error) {
    AUTO_FREE bool *revised = NEW(bool, families->all.count);
    AUTO(Query) revise = QUERY(store, "UPDATE tags SET revision = revision + 1 WHERE id = ?");
    for (size_t i = 0; i < change->samples.count; i++) {
        const uint32_t tag = change->samples.items[i].tag;
        if (!revised[tag])
            TRY(RUN_WITH(revise, error, INTEGER(tag)));
        revised[tag] = true;
    }
    return OK;
}

/* The later steps are taken back first and made again afterwards, so the table is as if this one had never been. */
static Status undo_step(Store *store, int64_t step, IndexList *steps, size_t *samples, Error *error) {
    __attribute__((cleanup(families_free))) Families families = {0};
    AUTO_ROWS change = {0};
    TRY(families_load(store, &families, error));
    TRY(find_overlapping(store, step, steps, error));
    for (size_t i = steps->count; i-- > 0;)
        TRY(flip_step(store, &families, steps->items[i], &change, error));
    *samples += change.samples.count;
    TRY(revise_tags(store, &families, &change, error));
    for (size_t i = 1; i < steps->count; i++)
        TRY(flip_step(store, &families, steps->items[i], &change, error));
    return EXECUTE(store, error, "DELETE FROM import_steps WHERE id = ?", INTEGER(step));
}

static Status undo_results(Store *store, int64_t id, Time now, const char *author, size_t *count, Error *error) {
    int64_t first = 0, last = 0;
    TRY(SELECT_INTEGER(store, &first, error, "SELECT first_result FROM imports WHERE id = ?", INTEGER(id)));
    TRY(SELECT_INTEGER(store, &last, error, "UPDATE imports SET undone = ? WHERE id = ? RETURNING last_result",
                       INTEGER(now), INTEGER(id)));
    return store_lab_undo(store, first, last, now, author, count, error);
}

Status store_import_undo(Store *store, int64_t id, Time now, const char *author, UndoCounts *counts, Error *error) {
    int64_t stands = -1;
    TRY(SELECT_INTEGER(store, &stands, error, "SELECT undone IS NULL FROM imports WHERE id = ?", INTEGER(id)));
    if (stands <= 0)
        return refuse(error, "import %" PRId64 " %s: 'millwatch import --list' lists them", id,
                      stands ? "is not on record" : "was undone already");
    for (int64_t step = 0;; step = 0) {
        TRY(SELECT_INTEGER(store, &step, error, "SELECT max(id) FROM import_steps WHERE import = ?", INTEGER(id)));
        TRY(store_begin(store, error));
        if (!step)
            return store_end(store, undo_results(store, id, now, author, &counts->results, error), error);
        IndexList steps = {0};
        const Status status = undo_step(store, step, &steps, &counts->samples, error);
        free(steps.items);
        TRY(store_end(store, status, error));
    }
}
