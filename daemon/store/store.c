#include "daemon/store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "daemon/store/connection.h"
#include "daemon/store/notes.h"
#include "daemon/store/schema.h"
#include "daemon/store/sql.h"
#include "daemon/store/state_dir.h"
#include "daemon/store/witness.h"

enum { LOCK_PATIENCE_MS = 30000 };

Status connection_open(const char *path, bool writable, Store **store, Error *error) {
    AUTO(Store) opened = NEW(Store, 1);
    opened->path = text_copy(path);
    opened->witness = -1;
    const int mode = writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(path, &opened->database, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return sql_failure(opened, error);
    sqlite3_busy_timeout(opened->database, LOCK_PATIENCE_MS);
    /* Closing a store that was refused must not move its log into it. */
    sqlite3_db_config(opened->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    *store = TAKE(opened);
    return OK;
}

/* The witness is written after each commit and read first here, so a writer beside us cannot look like a loss. */
Status store_find_loss(Store *store, char **loss, Error *error) {
    const Witness witness = witness_read(store->state_dir);
    int64_t commits = 0, last_result = 0;
    Time last;
    TRY(SELECT_INTEGER(store, &commits, error, "SELECT count FROM commits"));
    *loss = NULL;
    if (commits >= witness.commits)
        return OK;
    TRY(SELECT_INTEGER(store, &last_result, error, "SELECT max(id) FROM lab"));
    TRY(store_last_time(store, &last, error));
    *loss = text_format("the store has lost its last %" PRId64 " commits, with %" PRId64 " lab entries%s%s",
                        witness.commits - commits, MAX(witness.last_result - last_result, 0),
                        last == NO_TIME ? "" : ", and ends at ", last == NO_TIME ? "" : time_local(last).text);
    return OK;
}

static Status migrate_and_note_loss(Store *store, Error *error) {
    AUTO_FREE char *loss = NULL;
    TRY(schema_migrate(store, error));
    TRY(store_find_loss(store, &loss, error));
    const Time now = wall_clock_now();
    return loss ? store_note_add(store, &(Note){.time = now, .entered = now, .kind = NOTE_LOSS, .text = loss}, NULL,
                                 error)
                : OK;
}

static Status prepare_to_write(Store *store, bool has_lock, Error *error) {
    static const char *const checked[] = {"tags", "monitors", "marks", "lab", "rounds", "records", "notes"};
    AUTO_CLOSE int lock = -1;
    StoreAge age;
    TRY(schema_age(store, &age, error));
    if (age == STORE_OLDER && !has_lock)
        TRY(error_context(state_dir_lock(store->state_dir, &lock, error), error,
                          "%s has an older format, so restart the service first", store->path));
    /* Readers that may not write to the directory need the log's files to be there. */
    int persist = 1;
    sqlite3_file_control(store->database, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
    /* The change to a log would itself leave a journal if it were cut short, and no reader could roll that back. */
    int64_t logged = 0;
    TRY(SELECT_INTEGER(store, &logged, error, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"));
    if (!logged)
        TRY(sql_script(store, "PRAGMA journal_mode = MEMORY", error));
    /* Debian turns secure_delete on, which would write each expired page once more. */
    TRY(sql_script(store,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                   "PRAGMA journal_size_limit = 16000000",
                   error));
    for (size_t i = 0; i < COUNT_OF(checked); i++)
        TRY(schema_check_pages(store, checked[i], error));
    TRY(witness_open(store->state_dir, &store->witness, error));
    AUTO_FREE char *loss = NULL;
    if (age == STORE_CURRENT)
        TRY(store_find_loss(store, &loss, error));
    if (age != STORE_CURRENT || loss) {
        TRY(store_begin(store, error));
        TRY(store_end(store, migrate_and_note_loss(store, error), error));
    }
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return OK;
}

/* Before SQLite sees the file: beside an empty one it would delete the log. */
static Status check_not_emptied(const char *state_dir, const char *path, Error *error) {
    const Witness witness = witness_read(state_dir);
    struct stat file;
    if (witness.commits == RESTORING)
        return refuse(error, "a restore of %s was cut short: run `millwatch backup --restore FILE` again", path);
    if (witness.commits && (stat(path, &file) == 0 ? file.st_size == 0 : errno == ENOENT))
        return refuse(error,
                      "%s is empty or gone, but it held a record with %" PRId64
                      " lab entries. `millwatch backup --restore "
                      "FILE` puts a backup in its place; to start afresh instead, delete %s/" WITNESS_FILE,
                      path, witness.last_result, state_dir);
    return OK;
}

static Status check_access(const char *path, bool writable, Error *error) {
    if (eaccess(path, writable ? R_OK | W_OK : R_OK) == 0)
        return OK;
    if (errno == ENOENT)
        return fail(error, "there is no store at %s: start the service or import history first", path);
    return fail(error, "cannot open %s: %m%s", path, errno == EACCES ? " (it takes a member of group millwatch)" : "");
}

static Status prepare_to_read(Store **opened, bool may_migrate, Error *error) {
    Store *store = *opened;
    StoreAge age;
    AUTO(Store) migrated = NULL;
    TRY(schema_age(store, &age, error));
    if (age == STORE_EMPTY)
        return fail(error, "%s is empty: start the service or import history first", store->path);
    if (age == STORE_CURRENT)
        return OK;
    if (!may_migrate) {
        TRY(schema_rehearse(store, opened, error));
        store_close(store);
        return OK;
    }
    if (eaccess(store->path, W_OK) != 0)
        return fail(error, "%s has an older format: start the service, which migrates it", store->path);
    return store_open(store->state_dir, STORE_WRITE, &migrated, error);
}

Status store_open(const char *state_dir, StoreAccess access, Store **store, Error *error) {
    AUTO_FREE char *path = state_dir_store_path(state_dir);
    const bool writable = access >= STORE_WRITE;
    TRY(check_not_emptied(state_dir, path, error));
    if (writable && !store_exists(state_dir)) {
        TRY(state_dir_make(state_dir, error));
        TRY(state_dir_make_file(state_dir, path, error));
    }
    TRY(check_access(path, writable, error));
    AUTO(Store) opened = NULL;
    TRY(connection_open(path, writable, &opened, error));
    opened->state_dir = text_copy(state_dir);
    TRY(schema_check(opened, error));
    /* The kernel caches the file anyway. */
    TRY(sql_script(opened, "PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY", error));
    TRY(writable ? prepare_to_write(opened, access == STORE_OWN, error)
                 : prepare_to_read(&opened, access == STORE_READ, error));
    *store = TAKE(opened);
    return OK;
}

void store_close(Store *store) {
    if (!store)
        return;
    /* Closing may checkpoint. */
    sql_take_turn(store);
    sqlite3_close(store->database);
    auto_close(&store->witness);
    free(store->state_dir);
    free(store->path);
    free(store);
}

/* One that may not be looked at counts, and so does one that is gone, so that opening it names the cause. */
bool store_exists(const char *state_dir) {
    AUTO_FREE char *path = state_dir_store_path(state_dir);
    return access(path, F_OK) == 0 || errno == EACCES || witness_read(state_dir).commits;
}

Status store_last_time(Store *store, Time *time, Error *error) {
    Time last = NO_TIME;
    TRY(SELECT_INTEGER(store, &last, error,
                       "SELECT max(time) FROM (SELECT max(id) AS time FROM raw UNION ALL SELECT max(time) FROM alerts"
                       " UNION ALL SELECT max(time) FROM events UNION ALL SELECT max(time) FROM starts"
                       " UNION ALL SELECT max(time) FROM rounds UNION ALL SELECT max(time) FROM imports)"));
    *time = last;
    return OK;
}
