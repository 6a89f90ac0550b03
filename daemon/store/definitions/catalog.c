#include "daemon/store/definitions/catalog.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/search.h"
#include "config/units.h"
#include "daemon/store/notes.h"
#include "daemon/store/sql.h"

const char *catalog_text(Catalog *catalog, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    return arena_text(catalog->memory, text);
}

static const char *own_text(Catalog *catalog, const Query *query, int column) {
    const char *text = query_text(query, column);
    return *text ? arena_text(catalog->memory, text) : "";
}

size_t tag_with_id(const Catalog *catalog, int64_t id) {
    const size_t place = COUNT_BELOW(catalog->tags, id, id);
    return place < catalog->tags.count && catalog->tags.items[place].id == id ? place : NONE;
}

static size_t monitor_with_id(const Catalog *catalog, int64_t id) {
    const size_t place = COUNT_BELOW(catalog->monitors, id, id);
    return place < catalog->monitors.count && catalog->monitors.items[place].id == id ? place : NONE;
}

static Status load_tags(Catalog *catalog, Store *store, Time until, Error *error) {
    AUTO(Query)
    rows =
        QUERY(store,
              "SELECT id, name, source, link, history, scale, zero, units, ifnull(first, ?), since, heir, gain, shift,"
              " import_gain, import_shift, revision, asked, polled, in_use, imported FROM tags"
              " WHERE ifnull(since, 0) <= ? ORDER BY id",
              INTEGER(NEVER), INTEGER(until));
    while (query_next(rows))
        PUSH(catalog->tags,
             (TagSeries){.id = query_integer(rows, 0),
                         .name = own_text(catalog, rows, 1),
                         .definition = {own_text(catalog, rows, 2), own_text(catalog, rows, 3),
                                        own_text(catalog, rows, 4), query_linear(rows, 5), own_text(catalog, rows, 7)},
                         .first = query_integer(rows, 8),
                         .since = query_integer(rows, 9),
                         .heir = (size_t)query_integer(rows, 10),
                         .to_heir = {query_linear(rows, 11), query_linear(rows, 13)},
                         .revision = (int)query_integer(rows, 15),
                         .asked = query_integer(rows, 16),
                         .polled = query_integer(rows, 17),
                         .in_use = query_integer(rows, 18),
                         .imported = query_integer(rows, 19)});
    for (size_t i = 0; i < catalog->tags.count; i++) {
        TagSeries *series = &catalog->tags.items[i];
        const size_t heir = tag_with_id(catalog, (int64_t)series->heir);
        series->heir = heir > i ? heir : NONE;
        series->asked &= series->heir != NONE;
        if (series->heir != NONE && linear_is_known(series->to_heir[ORIGIN_IMPORTED]))
            catalog->tags.items[heir].imported |= series->imported;
    }
    return query_status(rows, error);
}

static Status load_gauges(Catalog *catalog, Store *store, Time until, Error *error) {
    AUTO(Query)
    rows = QUERY(store,
                 "SELECT id, tag, time, gain, shift FROM notes WHERE kind = ?1 AND entered <= ?2"
                 " AND (closed IS NULL OR closed > ?2) ORDER BY time, id",
                 INTEGER(NOTE_GAUGE), INTEGER(until));
    while (query_next(rows)) {
        const size_t series = tag_with_id(catalog, query_integer(rows, 1));
        if (series != NONE)
            PUSH(catalog->gauges,
                 (GaugeChange){query_integer(rows, 0), series, query_integer(rows, 2), query_linear(rows, 3)});
    }
    return query_status(rows, error);
}

static Status load_recodings(Catalog *catalog, Store *store, Time until, Error *error) {
    AUTO(Query) rows =
        QUERY(store,
              "SELECT id, tag, time, gain, shift, text, entered FROM notes WHERE kind = ?1 AND entered <= ?2"
              " AND closed IS NULL ORDER BY time, id",
              INTEGER(NOTE_RECODING), INTEGER(until));
    while (query_next(rows)) {
        const size_t series = tag_with_id(catalog, query_integer(rows, 1));
        if (series != NONE)
            PUSH(catalog->recodings,
                 (Recoding){query_integer(rows, 0), series, query_integer(rows, 2), query_real(rows, 3),
                            query_real(rows, 4), own_text(catalog, rows, 5), query_integer(rows, 6), 0});
    }
    return query_status(rows, error);
}

static Status load_monitors(Catalog *catalog, Store *store, Error *error) {
    AUTO(Query)
    rows = QUERY(store,
                 "SELECT id, name, units, target, inputs, limits, meaning, line_rules, definition, withheld, since,"
                 " ifnull(results, 0), EXISTS (SELECT 1 FROM rounds WHERE monitor = name AND model > 0), heir, gain,"
                 " shift, revision, asked, in_use, limit_numbers, limit_units, judged_units, line, products"
                 " FROM monitors"
                 " LEFT JOIN (SELECT monitor AS owner, count(*) AS results FROM lab GROUP BY 1) ON owner = name"
                 " ORDER BY id");
    while (query_next(rows)) {
        const char *name = own_text(catalog, rows, 1);
        PUSH(catalog->monitors, (MonitorSeries){query_integer(rows, 0),
                                                name,
                                                name,
                                                own_text(catalog, rows, 2),
                                                own_text(catalog, rows, 3),
                                                own_text(catalog, rows, 4),
                                                own_text(catalog, rows, 5),
                                                own_text(catalog, rows, 6),
                                                own_text(catalog, rows, 7),
                                                own_text(catalog, rows, 8),
                                                own_text(catalog, rows, 9),
                                                query_integer(rows, 10),
                                                query_integer(rows, 11),
                                                query_integer(rows, 12),
                                                (size_t)query_integer(rows, 13),
                                                query_linear(rows, 14),
                                                (int)query_integer(rows, 16),
                                                query_integer(rows, 17),
                                                query_integer(rows, 18),
                                                own_text(catalog, rows, 19),
                                                own_text(catalog, rows, 20),
                                                own_text(catalog, rows, 21),
                                                own_text(catalog, rows, 22),
                                                own_text(catalog, rows, 23),
                                                false});
    }
    for (size_t i = 0; i < catalog->monitors.count; i++) {
        MonitorSeries *series = &catalog->monitors.items[i];
        const size_t heir = monitor_with_id(catalog, (int64_t)series->heir);
        series->heir = heir > i ? heir : NONE;
        series->asked &= series->heir != NONE;
    }
    return query_status(rows, error);
}

Status catalog_load(Store *store, Time until, Catalog **catalog, Error *error) {
    AUTO(Catalog) loaded = NEW(Catalog, 1);
    loaded->memory = arena_create();
    TRY(load_tags(loaded, store, until, error));
    TRY(load_gauges(loaded, store, until, error));
    TRY(load_recodings(loaded, store, until, error));
    *catalog = TAKE(loaded);
    return OK;
}

Status catalog_load_whole(Store *store, Catalog **catalog, Error *error) {
    AUTO(Catalog) loaded = NULL;
    TRY(catalog_load(store, NEVER, &loaded, error));
    TRY(load_monitors(loaded, store, error));
    *catalog = TAKE(loaded);
    return OK;
}

static Status save_tags(const Catalog *catalog, Store *store, Error *error) {
    AUTO(Query)
    save = QUERY(
        store,
        "INSERT INTO tags(id, stepwise, name, source, link, history, scale, zero, units, since, heir, gain, shift,"
        " import_gain, import_shift, revision, asked, polled, in_use)"
        " VALUES(?1, 0, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, nullif(?10, 0), ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)"
        " ON CONFLICT DO UPDATE SET (name, source, link, history, scale, zero, units, since, heir, gain, shift,"
        " import_gain, import_shift, revision, asked, polled, in_use) ="
        " (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, nullif(?10, 0), ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)");
    for (size_t i = 0; i < catalog->tags.count; i++) {
        const TagSeries *tag = &catalog->tags.items[i];
        const TagDefinition *as = &tag->definition;
        if (tag->changed)
            TRY(RUN_WITH(save, error, INTEGER(tag->id), TEXT(tag->name), TEXT(as->source), TEXT(as->link),
                         TEXT(as->history), LINEAR(as->scaling), TEXT(as->units), INTEGER(tag->since),
                         INTEGER(tag->heir == NONE ? 0 : catalog->tags.items[tag->heir].id),
                         LINEAR(tag->to_heir[ORIGIN_POLLED]), LINEAR(tag->to_heir[ORIGIN_IMPORTED]),
                         INTEGER(tag->revision), INTEGER(tag->asked), INTEGER(tag->polled), INTEGER(tag->in_use)));
    }
    return OK;
}

static Status save_recodings(const Catalog *catalog, Store *store, Error *error) {
    AUTO(Query) save = QUERY(store, "REPLACE INTO notes(id, time, entered, closed, kind, text, tag, gain, shift)"
                                    " VALUES(nullif(?, 0), ?, ?, nullif(?, 0), ?, ?, ?, ?, ?)");
    for (size_t i = 0; i < catalog->recodings.count; i++) {
        const Recoding *code = &catalog->recodings.items[i];
        TRY(RUN_WITH(save, error, INTEGER(code->id), INTEGER(code->time), INTEGER(code->entered), INTEGER(code->closed),
                     INTEGER(NOTE_RECODING), TEXT(code->product), INTEGER(catalog->tags.items[code->series].id),
                     REAL(code->old), REAL(code->new)));
    }
    return OK;
}

/* Lab results go with their series. Models and state stay with a name that lives on in an heir. */
static Status follow_name(const MonitorSeries *series, Store *store, Error *error) {
    const SqlValue old = TEXT(series->stored_name), new = TEXT(series->name);
    TRY(EXECUTE(store, error, "UPDATE lab SET monitor = ? WHERE monitor = ?", new, old));
    if (series->heir != NONE)
        return OK;
    TRY(EXECUTE(store, error, "UPDATE rounds SET monitor = ? WHERE monitor = ?", new, old));
    return EXECUTE(store, error, "UPDATE OR REPLACE records SET owner = ? WHERE owner = ?", new, old);
}

static Status save_monitors(const Catalog *catalog, Store *store, Error *error) {
    AUTO(Query)
    save = QUERY(store, "REPLACE INTO monitors VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?,"
                        " ?, ?, ?, ?, ?)");
    for (size_t i = 0; i < catalog->monitors.count; i++) {
        const MonitorSeries *series = &catalog->monitors.items[i];
        if (!text_equal(series->name, series->stored_name))
            TRY(follow_name(series, store, error));
        TRY(RUN_WITH(
            save, error, INTEGER(series->id), TEXT(series->name), INTEGER(series->in_use), INTEGER(series->revision),
            INTEGER(series->since), TEXT(series->units), TEXT(series->target), TEXT(series->inputs),
            TEXT(series->limits), TEXT(series->meaning), TEXT(series->line_rules), TEXT(series->definition),
            TEXT(series->withheld), INTEGER(series->heir == NONE ? 0 : catalog->monitors.items[series->heir].id),
            INTEGER(series->asked), LINEAR(series->to_heir), TEXT(series->limit_numbers), TEXT(series->limit_units),
            TEXT(series->judged_units), TEXT(series->line), TEXT(series->products)));
    }
    for (size_t i = 0; i < catalog->monitors.count; i++) {
        const MonitorSeries *series = &catalog->monitors.items[i];
        if (series->returns)
            TRY(EXECUTE(store, error, "UPDATE lab SET monitor = ? WHERE monitor = ?",
                        TEXT(catalog->monitors.items[series->heir].name), TEXT(series->name)));
    }
    return OK;
}

Status catalog_save(Catalog *catalog, Store *store, Error *error) {
    TRY(save_tags(catalog, store, error));
    TRY(save_recodings(catalog, store, error));
    return save_monitors(catalog, store, error);
}

void catalog_destroy(Catalog *catalog) {
    if (!catalog)
        return;
    arena_destroy(catalog->memory);
    free(catalog->tags.items);
    free(catalog->monitors.items);
    free(catalog->gauges.items);
    free(catalog->recodings.items);
    free(catalog);
}

size_t tag_current(const Catalog *catalog, size_t series) {
    while (catalog->tags.items[series].heir != NONE)
        series = catalog->tags.items[series].heir;
    return series;
}

Linear tag_conversion(const Catalog *catalog, size_t series, Origin origin) {
    Linear conversion = LINEAR_SAME;
    for (const TagSeries *tag = &catalog->tags.items[series]; tag->heir != NONE; tag = &catalog->tags.items[tag->heir])
        conversion = linear_then(conversion, tag->to_heir[origin]);
    return conversion;
}

bool tag_is_set_aside(const Catalog *catalog, size_t series) {
    return !linear_is_known(tag_conversion(catalog, series, ORIGIN_POLLED)) ||
           !linear_is_known(tag_conversion(catalog, series, ORIGIN_IMPORTED));
}

const char *tag_alias(Catalog *catalog, size_t series) {
    return catalog_text(catalog, "%s@%" PRId64, catalog->tags.items[series].name, catalog->tags.items[series].id);
}

bool monitor_doubts_limits(const MonitorSeries *series) {
    return !units_same(series->limit_units, series->judged_units);
}

void tag_carry_over(Catalog *catalog, size_t series, Linear conversion, Linear of_imports) {
    TagSeries *old = &catalog->tags.items[series];
    old->to_heir[ORIGIN_IMPORTED] = of_imports;
    old->to_heir[ORIGIN_POLLED] = conversion;
    old->asked = false;
    old->changed = true;
    for (size_t heir = old->heir; heir != NONE; heir = catalog->tags.items[heir].heir) {
        catalog->tags.items[heir].polled |= old->polled && linear_is_known(conversion);
        catalog->tags.items[heir].changed = true;
    }
}
