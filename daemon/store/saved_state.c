#include "daemon/store/saved_state.h"

#include "daemon/engine/holds/production.h"
#include "daemon/store/log.h"
#include "daemon/store/sql.h"

typedef struct {
    Store *store;
    StateEditor *edit;
    void *context;
    Status status;
    Error *error;
} Editing;

static void walk(const Editing *editing, json_t *value) {
    editing->edit(editing->context, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        walk(editing, json_array_get(value, i));
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        walk(editing, json_object_iter_value(member));
}

static void edit_record(void *context, const Record *record) {
    Editing *editing = context;
    AUTO(json_t) state = json_loadb(record->bytes, record->size, 0, NULL);
    if (!state || editing->status != OK)
        return;
    walk(editing, state);
    AUTO_FREE char *text = json_exact_text(state);
    AUTO_FREE char *owner = text_copy(record->owner);
    AUTO_FREE char *key = text_copy(record->key);
    editing->status = store_keep(editing->store, &(Record){owner, key, text, strlen(text)}, editing->error);
}

Status saved_state_edit(Store *store, const char *owner, StateEditor *edit, void *context, Error *error) {
    Editing editing = {store, edit, context, OK, error};
    TRY(store_recall(store, owner, edit_record, &editing, error));
    return editing.status;
}

static void rename_text(json_t *names, json_t *text) {
    const char *name = json_is_string(text) ? json_get_text(names, json_string_value(text)) : NULL;
    if (name)
        json_string_set(text, name);
}

static void rename_keys(json_t *names, json_t *object) {
    const char *old;
    json_t *name;
    if (!object)
        return;
    json_object_foreach (names, old, name) {
        if (!json_object_get(object, old))
            continue;
        json_object_set(object, json_string_value(name), json_object_get(object, old));
        json_object_del(object, old);
    }
}

static void rename_subjects(void *names, json_t *value) {
    rename_text(names, json_object_get(value, "subject"));
    rename_text(names, json_object_get(value, "line"));
    rename_text(names, json_array_get(value, 0));
    rename_keys(names, json_object_get(value, "tags"));
    rename_keys(names, json_object_get(value, "sampling"));
}

Status saved_state_rename(Store *store, json_t *names, Error *error) {
    AUTO(Query)
    pages = QUERY(store, "UPDATE OR REPLACE records SET key = ?3 || ?2 || substr(key, length(?3 || ?1) + 1)"
                         " WHERE owner = '' AND key > ?3 || ?1 || '/' AND key < ?3 || ?1 || '0'");
    const char *old;
    json_t *name;
    json_object_foreach (names, old, name) {
        TRY(RUN_WITH(pages, error, TEXT(old), TEXT(json_string_value(name)), TEXT(PRODUCTION_KEY)));
    }
    return json_object_size(names) ? saved_state_edit(store, "", rename_subjects, names, error) : OK;
}

typedef struct {
    const char *monitor, *old, *new;
} ProductNames;

/* A watch has a product's name as a text or as a key. */
static void rename_product_in_watch(void *context, json_t *value) {
    const ProductNames *names = context;
    if (text_equal(json_string_value(value), names->old))
        json_string_set(value, names->new);
    if (json_is_true(json_object_get(value, names->old))) {
        json_object_set_new(value, names->new, json_true());
        json_object_del(value, names->old);
    }
}

static void rename_product_in_alert(void *context, json_t *value) {
    const ProductNames *names = context;
    if (text_equal(json_get_text(value, "subject"), names->monitor))
        rename_product_in_watch(context, json_object_get(value, "product"));
}

Status saved_state_rename_product(Store *store, const char *monitor, const char *old, const char *new, Error *error) {
    ProductNames names = {monitor, old, new};
    TRY(saved_state_edit(store, monitor, rename_product_in_watch, &names, error));
    return saved_state_edit(store, "", rename_product_in_alert, &names, error);
}
