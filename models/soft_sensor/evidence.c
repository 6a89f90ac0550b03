#include "models/soft_sensor/evidence.h"

#include "models/soft_sensor/columns.h"

static const char *const column_names[] = {"value",  "key",      "time",     "reported",  "product",
                                           "fresh",  "distrust", "estimate", "deviation", "moving",
                                           "voice1", "voice2",   "voice3",   "voice4",    "voice5"};
_Static_assert(COUNT_OF(column_names) * sizeof(double) == sizeof(Verified), "a name for each column");

Verified verified_result(double value, double key, double time, double reported, double product) {
    Verified result = {.value = value, .key = key, .time = time, .reported = reported, .product = product};
    verified_forget(&result);
    return result;
}

void verified_forget(Verified *result) {
    result->estimate = result->moving = result->deviation = NAN;
    for (size_t i = 0; i < MAX_VOICES; i++)
        result->voices[i] = NAN;
}

Dataset *evidence_create(size_t rows, size_t features, const char *const *names) {
    return dataset_create(rows, features, names, COUNT_OF(column_names), column_names);
}

bool evidence_is(const Dataset *rows) {
    return rows && rows->outputs == COUNT_OF(column_names);
}

Dataset *evidence_keep(const Dataset *rows, const bool *kept) {
    AUTO_FREE size_t *list = NEW(size_t, rows->rows);
    size_t count = 0;
    for (size_t row = 0; row < rows->rows; row++)
        if (kept[row])
            list[count++] = row;
    return dataset_pick(rows, list, count);
}

double *evidence_values(const Dataset *rows) {
    return column_copy(rows->y, rows->rows, rows->outputs, 0);
}

double evidence_gap(const Dataset *rows) {
    AUTO_FREE double *times =
        column_copy(rows->y, rows->rows, rows->outputs, offsetof(Verified, time) / sizeof(double));
    return median_gap_of(times, rows->rows);
}
