/* The engine's records, held in memory where the service would store them. */
#pragma once

#include "daemon/engine/engine.h"

/* Empty when zeroed. */
typedef struct {
    void *tree;
} RecordShelf;

void record_shelf_keep(RecordShelf *shelf, const Record *record);
void record_shelf_recall(const RecordShelf *shelf, const char *owner, RecordVisitor *visit, void *context);
void record_shelf_clear(RecordShelf *shelf);
