#include "daemon/engine/model_set.h"

#include <xxhash.h>

#include "base/file.h"

#define SET_FORMAT "millwatch-model-set"
enum { SET_VERSION = 1, LARGEST_FILE = 256 << 20 };

ModelSet *model_set_create(void) {
    ModelSet *set = NEW(ModelSet, 1);
    atomic_init(&set->references, 1);
    return set;
}

ModelSet *model_set_share(ModelSet *set) {
    if (set)
        atomic_fetch_add(&set->references, 1);
    return set;
}

void model_set_release(ModelSet *set) {
    if (!set || atomic_fetch_sub(&set->references, 1) > 1)
        return;
    for (size_t i = 0; i < set->members.count; i++)
        model_destroy(set->members.items[i]);
    free(set->members.items);
    if (set->prepared)
        set->discard_prepared(set->prepared);
    dataset_destroy(set->rows);
    json_decref(set->notes);
    free(set->definition);
    free(set);
}

static ShortText hex_text(uint64_t number) {
    ShortText out;
    snprintf(out.text, sizeof out.text, "%016llx", (unsigned long long)number);
    return out;
}

static uint64_t checksum_of(const json_t *content) {
    AUTO_FREE char *text = json_exact_text(content);
    return XXH3_64bits(text, strlen(text));
}

json_t *model_set_to_json(const ModelSet *set) {
    json_t *members = json_array();
    for (size_t i = 0; i < set->members.count; i++)
        json_array_append_new(members, model_to_json(set->members.items[i], set->rows ? WITHOUT_ROWS : WITH_ROWS));
    json_t *content =
        json_pack("{ss? ss so so? sO?}", "definition", set->definition, "files", hex_text(set->files).text, "members",
                  members, "rows", set->rows ? dataset_to_json(set->rows) : NULL, "notes", set->notes);
    return json_pack("{ss si ss so}", "format", SET_FORMAT, "version", SET_VERSION, "checksum",
                     hex_text(checksum_of(content)).text, "set", content);
}

static Status read_content(const json_t *content, ModelSet *set, Error *error) {
    const json_t *members = json_object_get(content, "members"), *rows = json_object_get(content, "rows");
    json_t *notes = json_object_get(content, "notes");
    const char *files = json_get_text(content, "files");
    for (size_t i = 0; i < json_array_size(members); i++) {
        Model *member;
        TRY(model_from_json(json_array_get(members, i), &member, error));
        PUSH(set->members, member);
    }
    if (json_is_object(rows))
        TRY(dataset_from_json(rows, &set->rows, error));
    set->notes = json_is_null(notes) ? NULL : json_incref(notes);
    set->definition = text_copy(json_get_text(content, "definition"));
    set->files = files ? strtoull(files, NULL, 16) : 0;
    return OK;
}

Status model_set_from_json(const json_t *json, ModelSet **set, Error *error) {
    const json_t *content = json_object_get(json, "set");
    const long long version = json_get_integer(json, "version", 0);
    if (!text_equal(json_get_text(json, "format"), SET_FORMAT))
        return refuse(error, "not a set of millwatch models");
    if (version > SET_VERSION)
        return refuse(error, "its format is version %lld, and this millwatch reads up to %d", version, SET_VERSION);
    if (!json_is_object(content) || !text_equal(json_get_text(json, "checksum"), hex_text(checksum_of(content)).text))
        return refuse(error, "its checksum does not match: it was edited or damaged");
    AUTO(ModelSet) loaded = model_set_create();
    TRY(read_content(content, loaded, error));
    *set = TAKE(loaded);
    return OK;
}

Status model_set_save(const ModelSet *set, const char *path, Error *error) {
    AUTO(json_t) json = model_set_to_json(set);
    AUTO_FREE char *text = json_exact_text(json);
    return file_write(path, text, strlen(text), error);
}

Status model_set_load(const char *path, ModelSet **set, Error *error) {
    AUTO_FREE char *text = NULL;
    size_t size;
    TRY(file_read(path, LARGEST_FILE, &text, &size, error));
    AUTO(json_t) json = json_loadb(text, size, 0, NULL);
    AUTO(ModelSet) loaded = NULL;
    if (text_equal(json_get_text(json, "format"), SET_FORMAT)) {
        TRY(error_context(model_set_from_json(json, &loaded, error), error, "%s", path));
    } else {
        Model *model;
        TRY(model_load(path, &model, error));
        loaded = model_set_create();
        PUSH(loaded->members, model);
    }
    loaded->files = XXH3_64bits(text, size);
    *set = TAKE(loaded);
    return OK;
}
