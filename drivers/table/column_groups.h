/* Series that stand side by side, each with its own time column. */
#pragma once

#include "drivers/table/time_columns.h"

/* A run of columns with times of its own. */
typedef struct {
    TimeColumns time;
    size_t first, end;
} ColumnGroup;

typedef ARRAY(ColumnGroup) ColumnGroups;

/* One group for the whole table, or one for each of the series that stand side by side. */
Status column_groups_find(const Rows *rows, ColumnGroups *groups, Error *error);
