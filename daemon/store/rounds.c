#include "daemon/store/rounds.h"

#include <xxhash.h>

#include "daemon/store/sql.h"

#define SELECT_ROUNDS                                                                                                  \
    "SELECT id, time, verdict, model, row_count, error_before, error_after, reason, model_set IS NOT NULL FROM rounds" \
    " WHERE monitor = ?1 "

/* A set that is activated again is stored once. */
static Status insert_round(Store *store, const char *monitor, const Round *round, const Bytes *set, Error *error) {
    const XXH128_hash_t hash = XXH3_128bits(set->items, set->count);
    const SqlValue digest = {SQLITE_BLOB, .bytes = &hash, .size = sizeof hash};
    if (set->count)
        TRY(EXECUTE(store, error, "INSERT OR IGNORE INTO model_sets VALUES(NULL, ?, ?)", digest, BLOB(*set)));
    return EXECUTE(
        store, error,
        "INSERT INTO rounds VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT id FROM model_sets WHERE digest = ?))",
        TEXT(monitor), INTEGER(round->time), INTEGER(round->verdict), INTEGER(round->model), INTEGER(round->rows),
        REAL(round->error_before), REAL(round->error_after), TEXT(round->reason), digest);
}

Status store_round_add(Store *store, const char *monitor, const Round *round, const ModelSet *set, Error *error) {
    AUTO_BYTES packed = {0};
    if (set) {
        AUTO(json_t) json = model_set_to_json(set);
        packed = json_compressed(json);
    }
    TRY(store_begin(store, error));
    return store_end(store, insert_round(store, monitor, round, &packed, error), error);
}

static StoredRound read_round(Query *query) {
    StoredRound stored = {.id = query_integer(query, 0),
                          .round = {.time = query_integer(query, 1),
                                    .verdict = (Verdict)query_choice(query, 2, VERDICT_COUNT),
                                    .model = (int)query_integer(query, 3),
                                    .rows = (size_t)query_integer(query, 4),
                                    .error_before = query_real(query, 5),
                                    .error_after = query_real(query, 6)},
                          .has_set = query_integer(query, 8)};
    QUERY_COPY_TEXT(query, 7, stored.round.reason);
    return stored;
}

Status store_rounds(Store *store, const char *monitor, Time from, Time to, StoredRounds *rounds, Error *error) {
    AUTO(Query)
    query = QUERY(store, SELECT_ROUNDS "AND time BETWEEN ?2 AND ?3 ORDER BY time, id", TEXT(monitor), INTEGER(from),
                  INTEGER(to));
    while (query_next(query))
        PUSH(*rounds, read_round(query));
    return query_status(query, error);
}

static Status find_last(Store *store, const char *monitor, const char *condition, int64_t value, StoredRound *round,
                        Error *error) {
    AUTO_FREE char *sql = text_format(SELECT_ROUNDS "AND %s ORDER BY time DESC, id DESC LIMIT 1", condition);
    AUTO(Query) query = QUERY(store, sql, TEXT(monitor), INTEGER(value));
    const StoredRound found = query_next(query) ? read_round(query) : (StoredRound){0};
    TRY(query_status(query, error));
    *round = found;
    return OK;
}

Status store_round_in_use(Store *store, const char *monitor, Time time, StoredRound *round, Error *error) {
    return find_last(store, monitor, "model > 0 AND time <= ?2", time, round, error);
}

Status store_round_of_model(Store *store, const char *monitor, int model, StoredRound *round, Error *error) {
    return find_last(store, monitor, "model > 0 AND model = ?2", model, round, error);
}

Status store_round_set(Store *store, int64_t id, ModelSet **set, Error *error) {
    AUTO(Query)
    query =
        QUERY(store, "SELECT json FROM model_sets WHERE id = (SELECT model_set FROM rounds WHERE id = ?)", INTEGER(id));
    AUTO(json_t) json = query_next(query) ? query_json(query, 0) : NULL;
    TRY(query_status(query, error));
    if (json)
        return error_context(model_set_from_json(json, set, error), error, "the models in %s", store->path);
    *set = NULL;
    return OK;
}
