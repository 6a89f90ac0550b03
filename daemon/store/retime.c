#include "daemon/store/retime.h"

#include "base/search.h"
#include "daemon/store/raw.h"
#include "daemon/store/saved_state.h"
#include "daemon/store/sql.h"

/* A shelf ends at most this long after it was made. */
#define FURTHEST_PLAN (366 * DAY)

typedef struct {
    Store *store;
    const TimeShifts *shifts;
    Time *ceilings; /* for each shift, the last time before any later stretch lands; the first is for none */
    Time from;      /* the first time that changes */
    Time latest;    /* that the engine's state can name */
    bool set_aside;
    RetimeScope scope;
    Renumbering renumbering;
} Retiming;

static size_t shifts_until(const Retiming *retiming, Time time) {
    return COUNT_UP_TO(*retiming->shifts, from, time);
}

static Duration shift_after(const Retiming *retiming, size_t count) {
    return count ? retiming->shifts->items[count - 1].by : 0;
}

/* False if another stretch takes that place. */
static bool land(const Retiming *retiming, Time *time) {
    const size_t count = shifts_until(retiming, *time);
    const TimeShift *own = count ? &retiming->shifts->items[count - 1] : NULL;
    const Time moved = *time + shift_after(retiming, count);
    const Time floor = own && own->yields ? own->from + shift_after(retiming, count - 1) : moved;
    *time = MIN(MAX(moved, floor), retiming->ceilings[count]);
    return *time == moved;
}

static void retime_in_sql(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    Time time = sqlite3_value_int64(values[0]);
    land(sqlite3_user_data(context), &time);
    sqlite3_result_int64(context, time);
}

/* Lab results may share a time, so they need not make way. Those that the clock is set back over move with it. */
static void retime_lab_in_sql(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const Retiming *retiming = sqlite3_user_data(context);
    const Time time = sqlite3_value_int64(values[0]);
    const bool overtaken = retiming->scope == RETIME_OWN && time >= retiming->from;
    sqlite3_result_int64(context, time + shift_after(retiming, overtaken ? 1 : shifts_until(retiming, time)));
}

static uint32_t renumbered(const IdMap *map, uint32_t id) {
    return id < map->count && map->items[id] ? map->items[id] : id;
}

/* One block's contents after the move: what stays, and what is set aside. */
typedef struct {
    TimeRange range;
    SampleRows samples;
    Bytes estimates;
} Part;

enum { KEPT, ASIDE, PARTS };

static void parts_free(Part (*parts)[PARTS]) {
    for (size_t i = 0; i < PARTS; i++) {
        sample_rows_free(&(*parts)[i].samples);
        free((*parts)[i].estimates.items);
    }
}

static size_t place_in(const Retiming *retiming, Part *parts, Time *time) {
    Time moved = *time;
    const size_t part = land(retiming, &moved) ? KEPT : ASIDE;
    *time = part == KEPT ? moved : *time;
    range_include(&parts[part].range, *time);
    return part;
}

static void split_samples(const Retiming *retiming, const void *bytes, size_t size, Part *parts) {
    AUTO_ROWS rows = {0};
    sample_block_unpack(bytes, size, NULL, &rows);
    for (size_t row = 0; row < rows.rows.count; row++) {
        const SampleRow *stored = &rows.rows.items[row];
        for (size_t i = stored->start; stored->time >= retiming->renumbering.from && i < stored->end; i++)
            rows.samples.items[i].tag = renumbered(&retiming->renumbering.tags, rows.samples.items[i].tag);
        SampleBatch batch = sample_rows_batch(&rows, row);
        const size_t part = place_in(retiming, parts, &batch.time);
        sample_rows_add(&parts[part].samples, &batch);
    }
}

/* Summaries that stay are a block of their own; all else is packed as the raw table's estimates are. Returns the
 * monitor that they now belong to. */
static int64_t split_estimates(const Retiming *retiming, int64_t monitor, Reader in, bool summaries, Part *parts) {
    AUTO_ESTIMATES rows = {0};
    EstimateRows split[PARTS] = {0};
    estimate_rows_unpack(&in, &rows, summaries);
    if (rows.rows.count && rows.rows.items[0].time >= retiming->renumbering.from)
        monitor = renumbered(&retiming->renumbering.monitors, (uint32_t)monitor);
    for (size_t i = 0; i < rows.rows.count; i++) {
        const size_t part = place_in(retiming, parts, &rows.rows.items[i].time);
        estimate_rows_add(&split[part], rows.rows.items[i]);
    }
    for (size_t part = 0; part < PARTS; part++) {
        if (split[part].rows.count && summaries && part == KEPT)
            estimate_rows_pack(&parts[part].estimates, &split[part], true);
        else
            raw_put_estimates(&parts[part].estimates, monitor, &split[part]);
        estimate_rows_free(&split[part]);
    }
    return monitor;
}

typedef enum { TABLE_RAW, TABLE_MEANS, TABLE_IMPORTED, TABLE_SUMMARIES } BlockTable;

static const struct {
    const char *name, *last, *columns; /* samples, estimates and monitor */
} tables[] = {{"raw", "id", "samples, estimates, 0"},
              {"means", "id", "samples, NULL, 0"},
              {"imported", "id", "samples, NULL, 0"},
              {"summaries", "last", "NULL, estimates, monitor"}};

static Status write_part(Retiming *retiming, BlockTable table, int64_t monitor, Part *part, bool aside, Error *error) {
    if (part->range.first == NEVER)
        return OK;
    AUTO_BYTES samples = sample_block_pack(&part->samples, 0, part->samples.rows.count, NULL);
    put_checksum(&part->estimates);
    const SqlValue first = INTEGER(part->range.first), last = INTEGER(part->range.last);
    retiming->set_aside |= aside;
    if (aside)
        return EXECUTE(retiming->store, error, "INSERT INTO set_aside VALUES(?, ?, ?, ?)", first, last,
                       BLOB(part->estimates), BLOB(samples));
    if (table == TABLE_RAW)
        return raw_insert(retiming->store, part->range, &part->estimates, &samples, error);
    if (table == TABLE_SUMMARIES)
        return EXECUTE(retiming->store, error, "INSERT INTO summaries VALUES(?, ?, ?, ?)", INTEGER(monitor), last,
                       first, BLOB(part->estimates));
    AUTO_FREE char *insert = text_format("INSERT INTO %s VALUES(?, ?, ?)", tables[table].name);
    return EXECUTE(retiming->store, error, insert, last, first, BLOB(samples));
}

/* Damaged samples or estimates are dropped, each without the other. */
static Status move_block(Retiming *retiming, BlockTable table, const Query *block, Time raw_from, Error *error) {
    __attribute__((cleanup(parts_free))) Part parts[PARTS] = {{.range = {NEVER, NO_TIME}}, {.range = {NEVER, NO_TIME}}};
    bool damaged = false;
    size_t size;
    const void *bytes = query_blob(block, 0, &size);
    if (size)
        split_samples(retiming, bytes, size, parts);
    bytes = query_blob(block, 1, &size);
    Reader in = read_block(bytes, size, &damaged);
    int64_t monitor = query_integer(block, 2);
    if (table == TABLE_SUMMARIES)
        monitor = split_estimates(retiming, monitor, in, true, parts);
    while (table == TABLE_RAW && has_more(&in)) {
        const int64_t id = take_signed(&in);
        split_estimates(retiming, id, take_section(&in), false, parts);
    }
    TRY(write_part(retiming, table, monitor, &parts[KEPT], false, error));
    /* Summaries of what the raw table still has are only a copy. */
    if (table == TABLE_SUMMARIES && parts[ASIDE].range.first >= raw_from)
        return OK;
    return write_part(retiming, table, monitor, &parts[ASIDE], true, error);
}

static Status move_staged(Retiming *retiming, BlockTable table, Error *error) {
    Time raw_from;
    TRY(mark_get(retiming->store, MARK_RAW, &raw_from, error));
    AUTO(Query) blocks = QUERY(retiming->store, "SELECT * FROM moving ORDER BY rowid");
    while (query_next(blocks))
        TRY(move_block(retiming, table, blocks, raw_from, error));
    return query_status(blocks, error);
}

/* A block's key is its time, so all that move leave their table first. */
static Status move_blocks(Retiming *retiming, BlockTable table, Error *error) {
    AUTO_FREE char *rows =
        text_format("FROM %s WHERE %s >= %lld", tables[table].name, tables[table].last, (long long)retiming->from);
    AUTO_FREE char *stage = text_format("CREATE TABLE moving AS SELECT %s %s ORDER BY %s; DELETE %s",
                                        tables[table].columns, rows, tables[table].last, rows);
    TRY(sql_script(retiming->store, stage, error));
    TRY(move_staged(retiming, table, error));
    return sql_script(retiming->store, "DROP TABLE moving", error);
}

/* Models know their lab results by their times, so those that learnt from a result that moves are trained again. */
#define REVISE_MONITORS(moved)                                                                                         \
    "UPDATE monitors SET revision = revision + 1 WHERE (SELECT min(reported) FROM lab" moved " AND monitor = name)"    \
    " <= (SELECT max(time) FROM rounds WHERE monitor = name AND model > 0 AND row_count > 0);"

#define OWN_ENTRIES " WHERE relab(reported) <> reported AND (author <> 'import' OR reported % 1000000 <> 0)"

/* A time that was typed or read from a sheet is in whole seconds, and true, unless it would come after its entry. One
 * with a fraction came from the clock, as "now" and "-3h" do, unless a correction took it over from an entry that
 * stays. */
static const char own_lab[] = REVISE_MONITORS(
    OWN_ENTRIES) "UPDATE lab SET sampled = sampled + relab(reported) - reported" OWN_ENTRIES
                 " AND (sampled > relab(reported) OR sampled % 1000000 <> 0 AND NOT EXISTS"
                 " (SELECT 1 FROM lab AS old WHERE old.sampled = lab.sampled AND relab(old.reported) = old.reported));"
                 "UPDATE lab SET reported = relab(reported)" OWN_ENTRIES;

static const char all_lab[] =
    REVISE_MONITORS(" WHERE relab(reported) <> reported") "UPDATE lab SET reported = max(relab(reported), "
                                                          "relab(sampled)), sampled = relab(sampled)";

static const char *const time_columns[][2] = {{"lab_changes", "time"}, {"alerts", "time"},   {"alerts", "since"},
                                              {"rounds", "time"},      {"events", "time"},   {"starts", "time"},
                                              {"marks", "time"},       {"notes", "entered"}, {"imports", "time"},
                                              {"tags", "since"},       {"monitors", "since"}};

static void move_in_state(void *context, json_t *value) {
    const Retiming *retiming = context;
    Time time = json_integer_value(value);
    if (time < retiming->from || time > retiming->latest)
        return;
    land(retiming, &time);
    json_integer_set(value, time);
}

static Status move_all(Retiming *retiming, RetimeScope scope, Error *error) {
    Store *store = retiming->store;
    TRY(EXECUTE(store, error, "DELETE FROM pauses WHERE until >= ?", INTEGER(retiming->from)));
    for (BlockTable table = TABLE_RAW; table <= TABLE_SUMMARIES; table++)
        if (table != TABLE_IMPORTED || scope == RETIME_ALL)
            TRY(move_blocks(retiming, table, error));
    TRY(sql_script(store, scope == RETIME_ALL ? all_lab : own_lab, error));
    TRY(sql_script(store,
                   "UPDATE notes SET time = retime(time) WHERE time % 1000000 <> 0;"
                   "UPDATE tags SET first = retime(first) WHERE retime(first) < first",
                   error));
    for (size_t i = 0; i < COUNT_OF(time_columns); i++) {
        const char *column = time_columns[i][1];
        AUTO_FREE char *update =
            text_format("UPDATE %s SET %s = retime(%s) WHERE %s >= ?", time_columns[i][0], column, column, column);
        TRY(EXECUTE(store, error, update, INTEGER(retiming->from)));
    }
    return saved_state_edit(store, NULL, move_in_state, retiming, error);
}

Status store_retime(Store *store, const TimeShifts *shifts, RetimeScope scope, bool *set_aside, Error *error) {
    AUTO_FREE Time *ceilings = NEW(Time, shifts->count + 1);
    ceilings[shifts->count] = NEVER;
    for (size_t i = shifts->count; i-- > 0;)
        ceilings[i] =
            MIN(ceilings[i + 1], shifts->items[i].yields ? NEVER : shifts->items[i].from + shifts->items[i].by - 1);
    Retiming retiming = {store,   shifts, ceilings, MIN(shifts->items[0].from, ceilings[0] + 1),
                         NO_TIME, false,  scope,    {.from = NEVER}};
    TRY(store_last_time(store, &retiming.latest, error));
    retiming.latest += FURTHEST_PLAN;
    sqlite3_create_function(store->database, "retime", 1, SQLITE_UTF8, &retiming, retime_in_sql, NULL, NULL);
    sqlite3_create_function(store->database, "relab", 1, SQLITE_UTF8, &retiming, retime_lab_in_sql, NULL, NULL);
    const Status status = move_all(&retiming, scope, error);
    sqlite3_create_function(store->database, "relab", 1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    sqlite3_create_function(store->database, "retime", 1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    if (set_aside)
        *set_aside = retiming.set_aside;
    return status;
}

Status store_renumber(Store *store, const Renumbering *renumbering, Error *error) {
    Retiming retiming = {store, &(TimeShifts){0}, (Time[]){NEVER}, renumbering->from, .renumbering = *renumbering};
    for (BlockTable table = TABLE_RAW; table <= TABLE_SUMMARIES; table++)
        TRY(move_blocks(&retiming, table, error));
    return OK;
}

Status store_latest_gap(Store *store, Duration least, RecordGap *gap, Error *error) {
    AUTO(Query)
    starts = QUERY(store,
                   "SELECT time, max(ifnull((SELECT max(id) FROM raw WHERE id < start.time), ?1),"
                   " ifnull((SELECT max(id) FROM means WHERE id < start.time), ?1),"
                   " ifnull((SELECT min(id, start.time) FROM imported WHERE first < start.time ORDER BY id DESC), ?1),"
                   " ifnull((SELECT time FROM starts WHERE rowid < start.rowid ORDER BY rowid DESC), ?1))"
                   " FROM starts AS start ORDER BY rowid DESC",
                   INTEGER(NO_TIME));
    *gap = (RecordGap){NO_TIME, 0};
    while (gap->start == NO_TIME && query_next(starts)) {
        const Time start = query_integer(starts, 0), end = query_integer(starts, 1);
        if (start - end >= least)
            *gap = (RecordGap){start, end == NO_TIME ? NEVER : start - end};
    }
    return query_status(starts, error);
}
