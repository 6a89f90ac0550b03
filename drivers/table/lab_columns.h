/* Which columns of a lab sheet hold what. */
#pragma once

#include "config/config.h"
#include "drivers/lab_result.h"
#include "drivers/table/time_reader.h"

typedef struct {
    TimeReader sampled, reported; /* `reported.rows` is NULL where the sheet does not say */
    Duration reported_after;      /* -1 where it is not known */
    size_t values[MAX_SPECIMENS], value_count;
    size_t product, id; /* may be NONE */
} LabColumns;

Status lab_columns_find(Rows *rows, const LabConfig *mapping, LabColumns *columns, Error *error);
