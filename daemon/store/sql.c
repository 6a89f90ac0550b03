#include "daemon/store/sql.h"

#include <math.h>

Status sql_damaged(const Store *store, const char *what, Error *error) {
    if (!store->state_dir)
        return refuse(error, "%s is not a usable backup (%s); nothing was changed", store->path, what);
    return refuse(error, "%s is damaged (%s); `millwatch backup --restore FILE` puts a backup in its place",
                  store->path, what);
}

Status sql_failure(const Store *store, Error *error) {
    const char *message = sqlite3_errmsg(store->database);
    const int cause = sqlite3_system_errno(store->database);
    switch (sqlite3_errcode(store->database)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return sql_damaged(store, message, error);
    case SQLITE_FULL:
        return fail(error, "cannot write %s: the disk is full", store->path);
    case SQLITE_BUSY:
        return fail(error, "%s is locked by another program", store->path);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return fail(error, "%s: %s (%s)", store->path, message, strerror(cause));
    default:
        return fail(error, "%s: %s", store->path, message);
    }
}

static int bind_value(sqlite3_stmt *statement, int place, const SqlValue *value) {
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, place, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, place, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, place, value->bytes, value->size, SQLITE_STATIC);
    }
}

static void bind_values(Query *query, const SqlValue *values) {
    for (int i = 0; query->status == OK && values[i].type; i++)
        if (bind_value(query->statement, i + 1, &values[i]) != SQLITE_OK)
            query->status = sql_failure(query->store, &query->error);
}

Query *query_create(Store *store, const char *sql, const SqlValue *values) {
    Query *query = NEW(Query, 1);
    query->store = store;
    if (sqlite3_prepare_v2(store->database, sql, -1, &query->statement, NULL) != SQLITE_OK)
        query->status = sql_failure(store, &query->error);
    bind_values(query, values);
    return query;
}

void query_destroy(Query *query) {
    if (query)
        sqlite3_finalize(query->statement);
    free(query);
}

bool query_next(Query *query) {
    if (query->done || query->status != OK)
        return false;
    const int code = sqlite3_step(query->statement);
    query->done = code != SQLITE_ROW;
    if (query->done && code != SQLITE_DONE)
        query->status = sql_failure(query->store, &query->error);
    return !query->done;
}

Status query_run(Query *query, Error *error, const SqlValue *values) {
    sqlite3_reset(query->statement);
    query->done = false;
    bind_values(query, values);
    while (query_next(query))
        continue;
    return query_status(query, error);
}

Status query_status(const Query *query, Error *error) {
    if (query->status != OK)
        *error = query->error;
    return query->status;
}

void query_damaged(Query *query, const char *what) {
    query->status = sql_damaged(query->store, what, &query->error);
}

static bool is_null(const Query *query, int column) {
    return sqlite3_column_type(query->statement, column) == SQLITE_NULL;
}

int64_t query_integer(const Query *query, int column) {
    return sqlite3_column_int64(query->statement, column);
}

double query_real(const Query *query, int column) {
    return is_null(query, column) ? (double)NAN : sqlite3_column_double(query->statement, column);
}

Linear query_linear(const Query *query, int column) {
    return (Linear){query_real(query, column), query_real(query, column + 1)};
}

const char *query_text(const Query *query, int column) {
    const char *text = (const char *)sqlite3_column_text(query->statement, column);
    return text ? text : "";
}

const void *query_blob(const Query *query, int column, size_t *size) {
    const void *bytes = sqlite3_column_blob(query->statement, column);
    *size = (size_t)sqlite3_column_bytes(query->statement, column);
    return bytes ? bytes : "";
}

int query_choice(Query *query, int column, int count) {
    const int64_t choice = query_integer(query, column);
    if (choice >= 0 && choice < count)
        return (int)choice;
    AUTO_FREE char *what = text_format("an unknown %s", sqlite3_column_name(query->statement, column));
    query_damaged(query, what);
    return 0;
}

bool query_document(Query *query, int column, Bytes *document) {
    size_t size;
    const void *frame = query_blob(query, column, &size);
    if (!bytes_expand(frame, size, document))
        query_damaged(query, "a compressed document fails its checksum");
    return query->status == OK;
}

json_t *query_json(Query *query, int column) {
    AUTO_BYTES text = {0};
    if (!query_document(query, column, &text))
        return NULL;
    json_t *json = json_loadb((const char *)text.items, text.count, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!json)
        query_damaged(query, "a document is not JSON");
    return json;
}

Bytes json_compressed(const json_t *json) {
    AUTO_FREE char *text = json_exact_text(json);
    return bytes_compressed(text, strlen(text));
}

Status sql_execute(Store *store, Error *error, const char *sql, const SqlValue *values) {
    int64_t ignored;
    return sql_integer(store, &ignored, error, sql, values);
}

Status sql_integer(Store *store, int64_t *result, Error *error, const char *sql, const SqlValue *values) {
    AUTO(Query) query = query_create(store, sql, values);
    if (query_next(query) && !is_null(query, 0))
        *result = query_integer(query, 0);
    /* A statement that writes commits, and can fail, only on reaching its end. */
    while (query_next(query))
        continue;
    return query_status(query, error);
}

Status sql_script(Store *store, const char *sql, Error *error) {
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK ? OK : sql_failure(store, error);
}
