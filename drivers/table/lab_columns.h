/* Which columns of a lab sheet hold what. */
#pragma once

#include "config/config.h"
#include "drivers/lab_result.h"
#include "drivers/table/time_reader.h"

typedef struct {
    TimeReader sampled, reported; /* `reported.rows` is NULL where the sheet does not say */
    Duration reported_after;      /* -1 where it is not known */
    size_t values[MAX_SPECIMENS + 1], value_count;
    size_t product, id; /* may be NONE */
} LabColumns;

/* `shared` says that other properties are read from the sheet too, so that a column `value` may be any one's. */
Status lab_columns_find(Rows *rows, const MonitorConfig *monitor, bool shared, LabColumns *columns, Error *error);

/* The specimens' columns of a monitor that names none, and their number: NONE if that is in doubt. */
size_t lab_columns_usual_values(const Rows *rows, const MonitorConfig *monitor, bool shared,
                                size_t columns[MAX_SPECIMENS + 1]);
