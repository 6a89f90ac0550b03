#include "daemon/store/roster.h"

#include "daemon/store/estimates.h"
#include "daemon/store/samples.h"
#include "daemon/store/sql.h"

static bool is_stepwise_by_type(const TagConfig *tag) {
    const bool register_bit = (tag->source == SOURCE_HOLDING || tag->source == SOURCE_INPUT) && tag->bit >= 0;
    return register_bit || tag->type == TYPE_TEXT || tag->source == SOURCE_COIL || tag->source == SOURCE_DISCRETE;
}

/* Product codes, all that they are worked out from, and counters, which wrap. */
static void mark_stepwise_by_use(RosterTag *tags, const Config *config) {
    for (size_t i = 0; i < config->lines.count; i++)
        if (config->lines.items[i].product != NONE)
            tags[config->lines.items[i].product].stepwise = true;
    for (size_t i = config->tags.count; i-- > 0;) {
        const TagConfig *tag = &config->tags.items[i];
        if (tag->source == SOURCE_RATE)
            tags[tag->rate.counter].stepwise = true;
        for (size_t k = 0; tags[i].stepwise && k < tag->expression.tags.count; k++)
            tags[tag->expression.tags.items[k]].stepwise = true;
    }
}

Roster *roster_create(const Config *config) {
    Roster *roster = NEW(Roster, 1);
    roster->columns = NEW(TagColumn, config->tags.count + 1);
    roster->retention = config->store;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        PUSH(roster->tags, (RosterTag){text_copy(tag->name), is_stepwise_by_type(tag), NEVER});
        roster->columns[i].scaling = tag->scale != 0 ? (Scaling){tag->scale, tag->offset} : UNSCALED;
    }
    mark_stepwise_by_use(roster->tags.items, config);
    for (size_t i = 0; i < config->monitors.count; i++)
        PUSH(roster->monitors, (RosterMonitor){.name = text_copy(config->monitors.items[i].name)});
    return roster;
}

void roster_destroy(Roster *roster) {
    if (!roster)
        return;
    for (size_t i = 0; i < roster->tags.count; i++)
        free(roster->tags.items[i].name);
    for (size_t i = 0; i < roster->monitors.count; i++)
        free(roster->monitors.items[i].name);
    free(roster->tags.items);
    free(roster->monitors.items);
    free(roster->columns);
    free(roster);
}

static Status enrol_tag(Store *store, RosterTag *tag, TagColumn *column, Error *error) {
    AUTO(Query)
    query = QUERY(store,
                  "INSERT INTO tags(name, stepwise) VALUES(?1, ?2) ON CONFLICT DO UPDATE SET stepwise = ?2"
                  " RETURNING id, ifnull(first, ?3)",
                  TEXT(tag->name), INTEGER(tag->stepwise), INTEGER(NEVER));
    while (query_next(query)) {
        column->id = (uint32_t)query_integer(query, 0);
        tag->first = query_integer(query, 1);
    }
    return query_status(query, error);
}

static Status enrol_names(Roster *roster, Store *store, Error *error) {
    for (size_t i = 0; i < roster->tags.count; i++)
        TRY(enrol_tag(store, &roster->tags.items[i], &roster->columns[i], error));
    for (size_t i = 0; i < roster->monitors.count; i++) {
        RosterMonitor *monitor = &roster->monitors.items[i];
        TRY(SELECT_INTEGER(store, &monitor->id, error,
                           "INSERT INTO monitors(name) VALUES(?1) ON CONFLICT DO UPDATE SET name = ?1 RETURNING id",
                           TEXT(monitor->name)));
    }
    roster->enrolled = true;
    return OK;
}

Status roster_enrol(Roster *roster, Store *store, const SampleRows *rows, Error *error) {
    if (!roster->enrolled)
        TRY(enrol_names(roster, store, error));
    for (size_t r = 0; r < rows->rows.count; r++) {
        const SampleRow row = rows->rows.items[r];
        for (size_t i = row.start; i < row.end; i++) {
            const uint32_t tag = rows->samples.items[i].tag;
            if (row.time >= roster->tags.items[tag].first)
                continue;
            roster->tags.items[tag].first = row.time;
            TRY(EXECUTE(store, error, "UPDATE tags SET first = ?1 WHERE id = ?2 AND (first IS NULL OR first > ?1)",
                        INTEGER(row.time), INTEGER(roster->columns[tag].id)));
        }
    }
    return OK;
}

static Status list_names(Store *store, const char *sql, TextList *names, Error *error) {
    AUTO(Query) query = QUERY(store, sql);
    while (query_next(query))
        PUSH(*names, text_copy(query_text(query, 0)));
    return query_status(query, error);
}

Status store_tag_names(Store *store, TextList *names, Error *error) {
    return list_names(store, "SELECT name FROM tags WHERE first IS NOT NULL ORDER BY id", names, error);
}

Status store_monitor_names(Store *store, TextList *names, Error *error) {
    return list_names(store, "SELECT name FROM monitors UNION SELECT monitor FROM lab UNION SELECT monitor FROM rounds",
                      names, error);
}
