/* Transactions. One that writes takes its turn on the witness's lock, and is counted there once it is on disk. */
#include <errno.h>
#include <sys/file.h>

#include "daemon/store/sql.h"
#include "daemon/store/witness.h"

static Status begin(Store *store, const char *outermost, Error *error) {
    /* After some failures SQLite rolls back by itself; a savepoint would then commit on its own. */
    if (store->depth && sqlite3_get_autocommit(store->database))
        return fail(error, "%s: an earlier failure ended the transaction", store->path);
    TRY(sql_script(store, store->depth ? "SAVEPOINT nested" : outermost, error));
    store->depth++;
    return OK;
}

void sql_take_turn(Store *store) {
    while (store->witness >= 0 && flock(store->witness, LOCK_EX) != 0 && errno == EINTR)
        continue;
    store->writing = store->witness >= 0;
}

static void end_turn(Store *store) {
    if (store->writing)
        flock(store->witness, LOCK_UN);
    store->writing = false;
}

Status store_begin(Store *store, Error *error) {
    if (store->depth == 0)
        sql_take_turn(store);
    const Status status = begin(store, "BEGIN IMMEDIATE", error);
    if (store->depth == 0)
        end_turn(store);
    return status;
}

Status sql_begin_reading(Store *store, Error *error) {
    return begin(store, "BEGIN", error);
}

static Status commit(Store *store, Error *error) {
    Witness witness = {0};
    if (store->writing) {
        TRY(SELECT_INTEGER(store, &witness.commits, error, "UPDATE commits SET count = count + 1 RETURNING count"));
        TRY(SELECT_INTEGER(store, &witness.last_result, error, "SELECT max(id) FROM lab"));
    }
    TRY(sql_script(store, "COMMIT", error));
    /* If this fails the witness lags behind the store, which claims nothing false. */
    if (store->writing)
        witness_write(store->witness, witness);
    return OK;
}

Status store_end(Store *store, Status status, Error *error) {
    store->depth--;
    if (status == OK)
        status = store->depth ? sql_script(store, "RELEASE nested", error) : commit(store, error);
    if (status != OK)
        sqlite3_exec(store->database, store->depth ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK", NULL, NULL,
                     NULL);
    if (store->depth == 0)
        end_turn(store);
    return status;
}
