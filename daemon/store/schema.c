#include "daemon/store/schema.h"

#include <inttypes.h>

#include "daemon/store/connection.h"
#include "daemon/store/migrate_1.h"
#include "daemon/store/sql.h"

enum { APPLICATION_ID = 0x4d494c4c }; /* "MILL" */

/* The tables of blocks have no index, as their id is a time: a commit then writes fewer pages. */
static const char format_1[] =
    "CREATE TABLE tags(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, stepwise INTEGER NOT NULL, first INTEGER);"
    "CREATE TABLE monitors(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);"

    "CREATE TABLE raw(id INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL,"
    " bytes_before INTEGER NOT NULL, estimates BLOB NOT NULL, samples BLOB NOT NULL);"
    "CREATE TABLE means(id INTEGER PRIMARY KEY, first INTEGER NOT NULL, samples BLOB NOT NULL);"
    "CREATE TABLE imported(id INTEGER PRIMARY KEY, first INTEGER NOT NULL, samples BLOB NOT NULL);"
    "CREATE TABLE summaries(monitor INTEGER NOT NULL, last INTEGER NOT NULL, first INTEGER NOT NULL,"
    " estimates BLOB NOT NULL);"
    "CREATE INDEX summaries_by_time ON summaries(monitor, last);"
    "CREATE TABLE marks(name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE pauses(until INTEGER PRIMARY KEY, length INTEGER NOT NULL);"

    "CREATE TABLE lab(id INTEGER PRIMARY KEY, monitor TEXT NOT NULL, replaces INTEGER NOT NULL,"
    " sampled INTEGER NOT NULL, reported INTEGER NOT NULL, value REAL, specimens BLOB, standing INTEGER NOT NULL,"
    " product TEXT NOT NULL, sample_id TEXT NOT NULL, author TEXT NOT NULL, note TEXT NOT NULL);"
    "CREATE INDEX lab_by_time ON lab(sampled);"
    "CREATE INDEX lab_by_sample ON lab(sample_id);"
    "CREATE TABLE lab_changes(entry INTEGER NOT NULL, time INTEGER NOT NULL, old_standing INTEGER NOT NULL,"
    " new_standing INTEGER NOT NULL, author TEXT NOT NULL);"
    "CREATE INDEX lab_changes_by_entry ON lab_changes(entry);"

    "CREATE TABLE alerts(id INTEGER PRIMARY KEY, time INTEGER NOT NULL, since INTEGER NOT NULL, kind INTEGER NOT NULL,"
    " change INTEGER NOT NULL, subject_type INTEGER NOT NULL, priority INTEGER NOT NULL, shelved INTEGER NOT NULL,"
    " value REAL, limit_value REAL, model INTEGER NOT NULL, subject TEXT, product TEXT, message TEXT, author TEXT);"
    "CREATE INDEX alerts_by_time ON alerts(time);"

    "CREATE TABLE rounds(id INTEGER PRIMARY KEY, monitor TEXT NOT NULL, time INTEGER NOT NULL,"
    " verdict INTEGER NOT NULL, model INTEGER NOT NULL, row_count INTEGER NOT NULL, error_before REAL,"
    " error_after REAL, reason TEXT NOT NULL, model_set INTEGER);"
    "CREATE INDEX rounds_by_time ON rounds(monitor, time);"
    "CREATE TABLE model_sets(id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, json BLOB NOT NULL);"

    "CREATE TABLE records(owner TEXT NOT NULL, key TEXT NOT NULL, bytes BLOB NOT NULL, UNIQUE(owner, key));"
    "CREATE TABLE events(time INTEGER NOT NULL, json BLOB NOT NULL);"
    "CREATE INDEX events_by_time ON events(time);"
    "CREATE TABLE starts(time INTEGER NOT NULL, config_path TEXT, config_text BLOB NOT NULL);"
    "CREATE TABLE clock_steps(since INTEGER PRIMARY KEY, wall_offset INTEGER NOT NULL);";

static const char format_2[] =
    "ALTER TABLE tags RENAME TO old_tags;"
    "CREATE TABLE tags(id INTEGER PRIMARY KEY, name TEXT NOT NULL, stepwise INTEGER NOT NULL, first INTEGER,"
    " imported INTEGER NOT NULL DEFAULT 0,"
    " polled INTEGER NOT NULL DEFAULT 0, in_use INTEGER NOT NULL DEFAULT 1, revision INTEGER NOT NULL DEFAULT 0,"
    " since INTEGER, source TEXT, link TEXT, history TEXT, scale REAL, zero REAL, units TEXT, heir INTEGER,"
    " asked INTEGER NOT NULL DEFAULT 0, gain REAL, shift REAL, import_gain REAL, import_shift REAL);"
    "INSERT INTO tags(id, name, stepwise, first, polled, imported) SELECT *,"
    " first IS NOT NULL AND EXISTS (SELECT 1 FROM raw),"
    " first IS NOT NULL AND EXISTS (SELECT 1 FROM imported) FROM old_tags;"
    "DROP TABLE old_tags;"

    "ALTER TABLE monitors RENAME TO old_monitors;"
    "CREATE TABLE monitors(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, in_use INTEGER NOT NULL DEFAULT 1,"
    " revision INTEGER NOT NULL DEFAULT 0, since INTEGER, units TEXT, target TEXT, inputs TEXT, limits TEXT,"
    " meaning TEXT, line_rules TEXT, definition TEXT, withheld TEXT, heir INTEGER, asked INTEGER NOT NULL DEFAULT 0,"
    " gain REAL, shift REAL, limit_numbers TEXT, limit_units TEXT, judged_units TEXT,"
    " line TEXT, products TEXT);"
    "INSERT INTO monitors(id, name) SELECT * FROM old_monitors;"
    "INSERT OR IGNORE INTO monitors(name) SELECT DISTINCT monitor FROM lab;"
    "DROP TABLE old_monitors;"

    "CREATE TABLE notes(id INTEGER PRIMARY KEY, time INTEGER NOT NULL, entered INTEGER NOT NULL, closed INTEGER,"
    " kind INTEGER NOT NULL, subject TEXT, text TEXT, author TEXT, tag INTEGER, gain REAL, shift REAL);"
    "CREATE TABLE imports(id INTEGER PRIMARY KEY, time INTEGER NOT NULL, author TEXT, files TEXT, first INTEGER,"
    " last INTEGER, samples INTEGER NOT NULL DEFAULT 0, first_result INTEGER, last_result INTEGER,"
    " finished INTEGER NOT NULL DEFAULT 0, undone INTEGER);"
    "CREATE TABLE import_steps(id INTEGER PRIMARY KEY, import INTEGER NOT NULL, first INTEGER NOT NULL,"
    " last INTEGER NOT NULL, samples BLOB NOT NULL);"
    "ALTER TABLE lab ADD COLUMN unclear TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE lab ADD COLUMN doubt TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE lab_changes ADD COLUMN note TEXT NOT NULL DEFAULT '';"
    "CREATE TABLE lab_requests(request TEXT NOT NULL, entry INTEGER NOT NULL);"
    "CREATE INDEX lab_requests_by_id ON lab_requests(request);"
    "CREATE TABLE set_aside(first INTEGER NOT NULL, last INTEGER NOT NULL, estimates BLOB, samples BLOB);"
    "CREATE TABLE clock(id INTEGER PRIMARY KEY, guessed_from INTEGER, boot TEXT, boot_offset INTEGER,"
    " undone_from INTEGER, undone_by INTEGER);"
    "CREATE TABLE commits(count INTEGER NOT NULL, store INTEGER NOT NULL);"
    "INSERT INTO commits VALUES(0, random());";

/* Entry n turns format n into format n + 1. Never change a released one: add the next, and a fixture to
 * tests/unit/store. The code runs after all the tables are up to date. */
static const struct {
    const char *tables;
    Status (*contents)(Store *store, Error *error);
} migrations[] = {{format_1, NULL}, {format_2, migrate_from_format_1}};

enum { FORMAT = COUNT_OF(migrations) };

static Status read_format(Store *store, int64_t *format, Error *error) {
    return SELECT_INTEGER(store, format, error, "PRAGMA user_version");
}

Status schema_check_pages(Store *store, const char *table, Error *error) {
    int64_t present = !table;
    TRY(SELECT_INTEGER(store, &present, error, "SELECT 1 FROM sqlite_schema WHERE name = ?", TEXT(table)));
    if (!present)
        return OK;
    AUTO_FREE char *sql = text_format("PRAGMA quick_check(%s)", table ? table : "1");
    AUTO(Query) query = QUERY(store, sql);
    if (query_next(query) && !text_equal(query_text(query, 0), "ok")) {
        const char *finding = query_text(query, 0), *last_line = strrchr(finding, '\n');
        query_damaged(query, last_line ? last_line + 1 : finding);
    }
    return query_status(query, error);
}

/* Reading a large store whole would take minutes, so only the two ends of each table are visited. */
static Status check_ends(Store *store, Error *error) {
    AUTO(Query) tables = QUERY(store, "SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT wr");
    while (query_next(tables)) {
        char *sql =
            memory_check(sqlite3_mprintf("SELECT min(rowid) FROM \"%w\" UNION ALL SELECT max(rowid) FROM \"%w\"",
                                         query_text(tables, 0), query_text(tables, 0)));
        const Status status = sql_script(store, sql, error);
        sqlite3_free(sql);
        TRY(status);
    }
    return query_status(tables, error);
}

static Status check(Store *store, Error *error) {
    int64_t application = 0, format = 0, tables = 0;
    TRY(SELECT_INTEGER(store, &application, error, "PRAGMA application_id"));
    TRY(read_format(store, &format, error));
    if (application == APPLICATION_ID && format > FORMAT)
        return refuse(error, "%s has format %" PRId64 ", from a newer millwatch; this one reads formats up to %d",
                      store->path, format, FORMAT);
    TRY(SELECT_INTEGER(store, &tables, error, "SELECT count(*) FROM sqlite_schema"));
    const bool empty = !application && !format && !tables;
    if (!empty && (application != APPLICATION_ID || format < 1))
        return refuse(error, "%s is not a millwatch store", store->path);
    return check_ends(store, error);
}

Status schema_check(Store *store, Error *error) {
    TRY(sql_begin_reading(store, error));
    return store_end(store, check(store, error), error);
}

Status schema_age(Store *store, StoreAge *age, Error *error) {
    int64_t format = 0;
    TRY(read_format(store, &format, error));
    *age = format == 0 ? STORE_EMPTY : format < FORMAT ? STORE_OLDER : STORE_CURRENT;
    return OK;
}

Status schema_migrate(Store *store, Error *error) {
    int64_t format = 0;
    TRY(read_format(store, &format, error));
    for (int64_t step = format; step < FORMAT; step++)
        TRY(sql_script(store, migrations[step].tables, error));
    for (int64_t step = format; step < FORMAT; step++)
        TRY(migrations[step].contents ? migrations[step].contents(store, error) : OK);
    AUTO_FREE char *stamp = text_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, FORMAT);
    return sql_script(store, stamp, error);
}

static Status copy_rows(Store *from, Store *to, const char *table, const char *which, Error *error) {
    AUTO_FREE char *select = text_format("SELECT * FROM %s %s", table, which);
    AUTO(Query) rows = QUERY(from, select);
    TRY(query_status(rows, error));
    const int columns = sqlite3_column_count(rows->statement);
    AUTO_FREE char *sql = text_format("INSERT INTO %s VALUES(%.*s)", table, 2 * columns - 1, "?,?,?,?,?,?,?,?,?,?,?,?");
    AUTO(Query) insert = QUERY(to, sql);
    TRY(query_status(insert, error));
    while (query_next(rows)) {
        sqlite3_reset(insert->statement);
        for (int i = 0; i < columns; i++)
            sqlite3_bind_value(insert->statement, i + 1, sqlite3_column_value(rows->statement, i));
        TRY(query_run(insert, error, (const SqlValue[]){{0}}));
    }
    return query_status(rows, error);
}

static Status copy_outline(Store *old, Store *copy, Error *error) {
    static const char *const parts[][2] = {{"tags", ""},       {"monitors", ""},       {"lab", ""},
                                           {"rounds", ""},     {"starts", ""},         {"clock_steps", ""},
                                           {"raw", "LIMIT 1"}, {"imported", "LIMIT 1"}};
    TRY(sql_script(copy, format_1, error));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        TRY(copy_rows(old, copy, parts[i][0], parts[i][1], error));
    TRY(sql_script(copy, "PRAGMA user_version = 1", error));
    return schema_migrate(copy, error);
}

Status schema_rehearse(Store *old, Store **migrated, Error *error) {
    AUTO(Store) copy = NULL;
    TRY(connection_open(":memory:", true, &copy, error));
    TRY(store_begin(copy, error));
    TRY(store_end(copy, copy_outline(old, copy, error), error));
    *migrated = TAKE(copy);
    return OK;
}
