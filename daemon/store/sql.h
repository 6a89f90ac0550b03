/* Statements on a store's connection. A query keeps its first failure, so a loop over rows checks once, at its end. */
#pragma once

#include <sqlite3.h>

#include "base/json.h"
#include "base/linear.h"
#include "daemon/store/bytes.h"
#include "daemon/store/store.h"

struct Store {
    sqlite3 *database;
    char *path;
    char *state_dir; /* NULL for a copy */
    int depth;       /* of transactions */
    int witness;     /* its descriptor, or -1 where nothing is written */
    bool writing;    /* the transaction in hand holds the witness's lock */
};

/* Texts and blobs are borrowed for as long as the query lives. */
typedef struct {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list */
    int64_t integer;
    double real;
    const void *bytes;
    size_t size;
} SqlValue;

#define INTEGER(value) ((SqlValue){.type = SQLITE_INTEGER, .integer = (int64_t)(value)})
#define REAL(value) ((SqlValue){.type = SQLITE_FLOAT, .real = (value)})
#define TEXT(value) ((SqlValue){.type = SQLITE_TEXT, .bytes = (value)})
#define LINEAR(linear) REAL((linear).gain), REAL((linear).shift)
#define BLOB(array)                                                                                                    \
    ((SqlValue){.type = SQLITE_BLOB, .bytes = (array).items, .size = (array).count * sizeof *(array).items})

typedef struct {
    Store *store;
    sqlite3_stmt *statement;
    bool done;
    Status status;
    Error error;
} Query;

Query *query_create(Store *store, const char *sql, const SqlValue *values);
void query_destroy(Query *query);
DEFINE_AUTO(Query, query_destroy)

/* Runs it to its end with these parameters. For many rows, this saves parsing the statement for each. */
Status query_run(Query *query, Error *error, const SqlValue *values);
#define RUN_WITH(query, error, ...) query_run(query, error, (const SqlValue[]){__VA_ARGS__, {0}})

/* Moves to the next row; false at the end and on failure. */
bool query_next(Query *query);
Status query_status(const Query *query, Error *error);

/* Fails the query, as its row holds nonsense. */
void query_damaged(Query *query, const char *what);

int64_t query_integer(const Query *query, int column);
double query_real(const Query *query, int column);      /* NaN for NULL */
const char *query_text(const Query *query, int column); /* empty for NULL */
const void *query_blob(const Query *query, int column, size_t *size);

/* Two columns; unknown for NULL. */
Linear query_linear(const Query *query, int column);

/* An enum's value below `count`. Any other fails the query. */
int query_choice(Query *query, int column, int count);

/* A column written from bytes_compressed(). These fail the query if it is damaged. */
bool query_document(Query *query, int column, Bytes *document);
json_t *query_json(Query *query, int column);
Bytes json_compressed(const json_t *json);

#define QUERY_COPY_TEXT(query, column, buffer) snprintf(buffer, sizeof(buffer), "%s", query_text(query, column))

Status sql_execute(Store *store, Error *error, const char *sql, const SqlValue *values);

/* The first row's first column. It leaves `result` alone if there is no row, or NULL. */
Status sql_integer(Store *store, int64_t *result, Error *error, const char *sql, const SqlValue *values);

/* Any number of statements without parameters. */
Status sql_script(Store *store, const char *sql, Error *error);

/* Describes the connection's last failure. */
Status sql_failure(const Store *store, Error *error);
Status sql_damaged(const Store *store, const char *what, Error *error);

/* Waits until no other connection writes or checkpoints. The turn lasts until a transaction or the connection ends. */
void sql_take_turn(Store *store);

/* As store_begin(), for reads that must all see one state. It holds up no writer. */
Status sql_begin_reading(Store *store, Error *error);

/* Each takes the statement and then its parameters. */
#define QUERY(store, ...) WITH_VALUES(query_create, (store), __VA_ARGS__, {0})
#define EXECUTE(store, error, ...) WITH_VALUES(sql_execute, (store, error), __VA_ARGS__, {0})
#define SELECT_INTEGER(store, result, error, ...) WITH_VALUES(sql_integer, (store, result, error), __VA_ARGS__, {0})

#define UNWRAP(...) __VA_ARGS__
#define WITH_VALUES(function, first, sql, ...) function(UNWRAP first, sql, (const SqlValue[]){__VA_ARGS__})
