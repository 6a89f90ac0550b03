#include "daemon/engine/playback/record_shelf.h"

#include <search.h>

typedef struct {
    const char *owner;
    RecordVisitor *visit;
    void *context;
} Visit;

static int compare_records(const void *left, const void *right) {
    const Record *a = left, *b = right;
    const int by_owner = strcmp(a->owner, b->owner);
    return by_owner ? by_owner : strcmp(a->key, b->key);
}

/* One allocation holds the record and all that it points to. */
static Record *record_copy(const Record *record) {
    const size_t owner_size = strlen(record->owner) + 1, key_size = strlen(record->key) + 1;
    Record *copy = memory_resize(NULL, 1, sizeof *copy + record->size + owner_size + key_size);
    char *bytes = memcpy(copy + 1, record->bytes, record->size);
    char *owner = memcpy(bytes + record->size, record->owner, owner_size);
    *copy = (Record){owner, memcpy(owner + owner_size, record->key, key_size), bytes, record->size};
    return copy;
}

void record_shelf_keep(RecordShelf *shelf, const Record *record) {
    Record **found = tfind(record, &shelf->tree, compare_records);
    if (found) {
        AUTO_FREE Record *old = *found;
        tdelete(old, &shelf->tree, compare_records);
    }
    if (record->size)
        memory_check(tsearch(record_copy(record), &shelf->tree, compare_records));
}

static void visit_node(const void *node, VISIT when, void *closure) {
    const Record *record = *(const Record *const *)node;
    const Visit *visit = closure;
    if ((when == postorder || when == leaf) && text_equal(record->owner, visit->owner))
        visit->visit(visit->context, record);
}

void record_shelf_recall(const RecordShelf *shelf, const char *owner, RecordVisitor *visit, void *context) {
    twalk_r(shelf->tree, visit_node, &(Visit){owner, visit, context});
}

void record_shelf_clear(RecordShelf *shelf) {
    tdestroy(shelf->tree, free);
    shelf->tree = NULL;
}
