#include "daemon/store/roster.h"

#include "config/name_index.h"
#include "daemon/store/sql.h"

static bool is_stepwise_by_type(const TagConfig *tag) {
    const bool register_bit = (tag->source == SOURCE_HOLDING || tag->source == SOURCE_INPUT) && tag->bit >= 0;
    return register_bit || tag->type == TYPE_TEXT || tag->source == SOURCE_COIL || tag->source == SOURCE_DISCRETE;
}

/* The codes of products, orders and stacks, all that they are worked out from, and counters, which wrap. */
static void mark_stepwise_by_use(RosterTag *tags, const Config *config) {
    for (const LineConfig *line = config->lines.items; line < config->lines.items + config->lines.count; line++) {
        const size_t codes[] = {line->product, line->order.tag, line->stack.tag};
        for (size_t i = 0; i < COUNT_OF(codes); i++)
            if (codes[i] != NONE)
                tags[codes[i]].stepwise = true;
    }
    for (size_t i = config->tags.count; i-- > 0;) {
        const TagConfig *tag = &config->tags.items[i];
        if (tag->source == SOURCE_RATE)
            tags[tag->derivation->rate.counter].stepwise = true;
        for (size_t k = 0; tags[i].stepwise && k < tag->derivation->expression.tags.count; k++)
            tags[tag->derivation->expression.tags.items[k]].stepwise = true;
    }
}

Roster *roster_create(const Config *config) {
    Roster *roster = NEW(Roster, 1);
    roster->columns = NEW(TagColumn, config->tags.count + 1);
    roster->retention = config->store;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        PUSH(roster->tags, (RosterTag){(uint32_t)roster->names.count, is_stepwise_by_type(tag), tag_is_derived(tag),
                                       false, false, NEVER});
        put_bytes(&roster->names, tag->name, strlen(tag->name) + 1);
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
    for (size_t i = 0; i < roster->monitors.count; i++)
        free(roster->monitors.items[i].name);
    free(roster->tags.items);
    free(roster->names.items);
    free(roster->monitors.items);
    free(roster->columns);
    free(roster);
}

static const char *tag_name(const Roster *roster, size_t tag) {
    return (const char *)roster->names.items + roster->tags.items[tag].name;
}

static Status find_known_tags(Roster *roster, Store *store, Error *error) {
    AUTO(NameIndex) indexes = name_index_create();
    for (size_t i = 0; i < roster->tags.count; i++) {
        name_index_set(indexes, tag_name(roster, i), i);
        roster->tags.items[i].first = NEVER;
        roster->tags.items[i].polled = roster->tags.items[i].imported = false;
        roster->columns[i].id = 0;
    }
    AUTO(Query) known = QUERY(store, "SELECT name, id, ifnull(first, ?), stepwise, polled FROM tags WHERE heir IS NULL",
                              INTEGER(NEVER));
    AUTO(Query) change = QUERY(store, "UPDATE tags SET stepwise = NOT stepwise WHERE id = ?");
    while (query_next(known)) {
        const size_t i = name_index_find(indexes, query_text(known, 0));
        if (i == NONE)
            continue;
        roster->columns[i].id = (uint32_t)query_integer(known, 1);
        roster->tags.items[i].first = query_integer(known, 2);
        roster->tags.items[i].polled = query_integer(known, 4);
        if (query_integer(known, 3) != roster->tags.items[i].stepwise)
            TRY(RUN_WITH(change, error, INTEGER(roster->columns[i].id)));
    }
    return query_status(known, error);
}

static Status add_new_tags(Roster *roster, Store *store, Error *error) {
    AUTO(Query) insert = QUERY(store, "INSERT INTO tags(name, stepwise) VALUES(?, ?)");
    for (size_t i = 0; i < roster->tags.count; i++) {
        if (roster->columns[i].id || roster->tags.items[i].derived)
            continue;
        TRY(RUN_WITH(insert, error, TEXT(tag_name(roster, i)), INTEGER(roster->tags.items[i].stepwise)));
        roster->columns[i].id = (uint32_t)sqlite3_last_insert_rowid(store->database);
    }
    return OK;
}

static Status enrol_names(Roster *roster, Store *store, Error *error) {
    TRY(find_known_tags(roster, store, error));
    TRY(add_new_tags(roster, store, error));
    for (size_t i = 0; i < roster->monitors.count; i++) {
        RosterMonitor *monitor = &roster->monitors.items[i];
        TRY(SELECT_INTEGER(store, &monitor->id, error,
                           "INSERT INTO monitors(name) VALUES(?1) ON CONFLICT DO UPDATE SET name = ?1 RETURNING id",
                           TEXT(monitor->name)));
    }
    roster->enrolled = true;
    return OK;
}

Status roster_enrol(Roster *roster, Store *store, const SampleRows *rows, bool polled, Error *error) {
    if (!roster->enrolled)
        TRY(enrol_names(roster, store, error));
    AUTO(Query) update = QUERY(store, "UPDATE tags SET first = min(ifnull(first, ?1), ?1), polled = polled OR ?,"
                                      " imported = imported OR ? WHERE id = ?");
    for (size_t r = 0; r < rows->rows.count; r++) {
        const SampleRow row = rows->rows.items[r];
        for (const Sample *sample = rows->samples.items + row.start; sample < rows->samples.items + row.end; sample++) {
            RosterTag *tag = &roster->tags.items[sample->tag];
            const bool first_polled = polled && !tag->polled && sample->quality == QUALITY_GOOD;
            if (row.time >= tag->first && !first_polled && (polled || tag->imported))
                continue;
            tag->first = MIN(tag->first, row.time);
            tag->polled |= first_polled;
            tag->imported |= !polled;
            TRY(RUN_WITH(update, error, INTEGER(row.time), INTEGER(first_polled), INTEGER(!polled),
                         INTEGER(roster->columns[sample->tag].id)));
        }
    }
    return OK;
}
