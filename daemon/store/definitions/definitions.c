#include "daemon/store/definitions/definitions.h"

#include "daemon/store/definitions/edit.h"
#include "daemon/store/log.h"
#include "daemon/store/notes.h"
#include "daemon/store/saved_state.h"
#include "daemon/store/sql.h"

/* An edit may touch every tag of a site. */
enum { MOST_NOTES = 50 };

static Status record(const Edit *edit, Store *store, Error *error) {
    TRY(catalog_save(edit->catalog, store, error));
    TRY(saved_state_rename(store, edit->renamed, error));
    for (size_t i = 0; i < edit->renamed_products.count; i++) {
        const ProductRename *product = &edit->renamed_products.items[i];
        TRY(EXECUTE(store, error, "UPDATE lab SET product = ? WHERE monitor = ? AND product = ?", TEXT(product->new),
                    TEXT(product->monitor), TEXT(product->old)));
        TRY(saved_state_rename_product(store, product->monitor, product->old, product->new, error));
    }
    for (size_t i = 0; i < MIN(edit->notes.count, MOST_NOTES); i++) {
        const EditNote *note = &edit->notes.items[i];
        TRY(store_note_add(store,
                           &(Note){.time = edit->now,
                                   .entered = edit->now,
                                   .kind = NOTE_DEFINITION,
                                   .subject = note->subject,
                                   .text = note->text},
                           NULL, error));
    }
    return OK;
}

static void report(Edit *edit, ConfigEffects *effects) {
    effects->redefines |= edit->effects.redefines;
    effects->withholds |= edit->effects.withholds;
    effects->rereads |= edit->effects.rereads;
    for (size_t i = 0; i < MIN(edit->notes.count, MOST_NOTES); i++)
        PUSH(effects->sentences, text_format("%s %s", edit->notes.items[i].subject, edit->notes.items[i].text));
    if (edit->notes.count > MOST_NOTES)
        PUSH(effects->sentences, text_format("%zu more change too", edit->notes.count - MOST_NOTES));
    for (size_t i = 0; i < edit->effects.sentences.count; i++)
        PUSH(effects->sentences, TAKE(edit->effects.sentences.items[i]));
}

static Status note_lost_pins(Edit *edit, Store *store, Error *error) {
    for (size_t i = 0; i < edit->voided.count; i++) {
        AUTO(json_t) state = NULL;
        TRY(store_saved_state(store, edit->voided.items[i], &state, error));
        if (json_get_flag(state, "pinned"))
            PUSH(edit->notes, (EditNote){edit->voided.items[i],
                                         "is pinned, but its pinned models would now give wrong "
                                         "numbers: the first new ones take their place, and the pin passes to those"});
    }
    return OK;
}

static Status follow(Store *store, const Config *config, Following how, Time now, ConfigEffects *effects,
                     Error *error) {
    AUTO(Catalog) catalog = NULL;
    TRY(catalog_load_whole(store, &catalog, error));
    AUTO_EDIT edit = {.catalog = catalog, .config = config, .now = now};
    edit_tags(&edit);
    edit_monitors(&edit, how != FOLLOW_PART);
    TRY(note_lost_pins(&edit, store, error));
    if (how != FOLLOW_PREVIEW)
        TRY(record(&edit, store, error));
    report(&edit, effects);
    return OK;
}

Status store_follow_config(Store *store, const Config *config, Following how, Time now, ConfigEffects *effects,
                           Error *error) {
    TRY((how == FOLLOW_PREVIEW ? sql_begin_reading : store_begin)(store, error));
    return store_end(store, follow(store, config, how, now, effects, error), error);
}

static char *filled_text(const Query *query, int column) {
    return *query_text(query, column) ? text_copy(query_text(query, column)) : NULL;
}

Status store_monitor_standing(Store *store, const char *monitor, MonitorStanding *standing, Error *error) {
    AUTO(Query) query = QUERY(store, "SELECT definition, withheld FROM monitors WHERE name = ?", TEXT(monitor));
    *standing =
        query_next(query) ? (MonitorStanding){filled_text(query, 0), filled_text(query, 1)} : (MonitorStanding){0};
    return query_status(query, error);
}
