/* Finds how a table begins: its delimiter, its header among title rows, and what its columns hold. */
#pragma once

#include "rows/records.h"

typedef struct {
    char delimiter;
    Row header;
    ColumnProfile *profiles;
    size_t last_line; /* of the header, or of the rows of units and descriptions below it */
} Heading;

Status heading_find(Records *records, const char *path, const TableOptions *options, Heading *heading, Error *error);
void heading_release(Heading *heading);

/* Whether the record is one of InfluxDB's rows of types and defaults. */
bool is_annotation(const Row *record);

/* Such as "kg/h". */
bool looks_like_unit(const char *text);
