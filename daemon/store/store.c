#include "daemon/store/store.h"

#include <errno.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "daemon/store/connection.h"
#include "daemon/store/schema.h"
#include "daemon/store/sql.h"
#include "daemon/store/state_dir.h"

enum { LOCK_PATIENCE_MS = 30000 };

Status connection_open(const char *path, StoreAccess access, Store **store, Error *error) {
    AUTO(Store) opened = NEW(Store, 1);
    opened->path = text_copy(path);
    const int mode = access == STORE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    if (sqlite3_open_v2(path, &opened->database, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return sql_failure(opened, error);
    sqlite3_busy_timeout(opened->database, LOCK_PATIENCE_MS);
    /* Closing a store that was refused must not move its log into it. */
    sqlite3_db_config(opened->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    *store = TAKE(opened);
    return OK;
}

static Status prepare_to_write(Store *store, Error *error) {
    static const char *const checked[] = {"tags", "monitors", "marks", "lab", "rounds", "records"};
    /* Readers that may not write to the directory need the log's files to be there. */
    int persist = 1;
    sqlite3_file_control(store->database, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
    /* Debian turns secure_delete on, which would write each expired page once more. */
    TRY(sql_script(store,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                   "PRAGMA journal_size_limit = 16000000",
                   error));
    for (size_t i = 0; i < COUNT_OF(checked); i++)
        TRY(schema_check_pages(store, checked[i], error));
    TRY(schema_migrate(store, error));
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return OK;
}

static Status check_access(const char *path, StoreAccess wanted, Error *error) {
    if (eaccess(path, wanted == STORE_READ ? R_OK : R_OK | W_OK) == 0)
        return OK;
    if (errno == ENOENT)
        return fail(error, "there is no store at %s: start the service or import history first", path);
    return fail(error, "cannot open %s: %m%s", path, errno == EACCES ? " (it takes a member of group millwatch)" : "");
}

Status store_open(const char *state_dir, StoreAccess access, Store **store, Error *error) {
    AUTO_FREE char *path = state_dir_store_path(state_dir);
    if (access == STORE_WRITE && !store_exists(state_dir)) {
        TRY(state_dir_make(state_dir, error));
        TRY(state_dir_make_file(state_dir, path, error));
    }
    TRY(check_access(path, access, error));
    AUTO(Store) opened = NULL;
    TRY(connection_open(path, access, &opened, error));
    opened->live = true;
    TRY(schema_check(opened, error));
    /* The kernel caches the file anyway. */
    TRY(sql_script(opened, "PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY", error));
    TRY(access == STORE_WRITE ? prepare_to_write(opened, error) : schema_require_current(opened, error));
    TRY(store_follow_clock(opened, error));
    *store = TAKE(opened);
    return OK;
}

void store_close(Store *store) {
    if (!store)
        return;
    sqlite3_close(store->database);
    free(store->path);
    free(store);
}

/* One that may not be looked at counts, so that opening it names the cause. */
bool store_exists(const char *state_dir) {
    AUTO_FREE char *path = state_dir_store_path(state_dir);
    return access(path, F_OK) == 0 || errno == EACCES;
}

Status store_last_time(Store *store, Time *time, Error *error) {
    Time last = NO_TIME;
    TRY(SELECT_INTEGER(store, &last, error,
                       "SELECT max(time) FROM (SELECT max(id) AS time FROM raw UNION ALL SELECT max(time) FROM alerts"
                       " UNION ALL SELECT max(time) FROM events UNION ALL SELECT max(time) FROM starts"
                       " UNION ALL SELECT max(time) FROM rounds UNION ALL SELECT max(since) FROM clock_steps)"));
    *time = last;
    return OK;
}

Status store_follow_clock(Store *store, Error *error) {
    AUTO(Query) query = QUERY(store, "SELECT since, wall_offset FROM clock_steps ORDER BY since");
    while (query_next(query))
        wall_clock_add_step(query_integer(query, 0), query_integer(query, 1));
    return query_status(query, error);
}
