#include "drivers/lab_result.h"

const char *lab_standing_name(LabStanding standing) {
    static const char *const names[] = {"accepted", "held", "corrected", "withdrawn", "undone"};
    return names[standing];
}

static int compare_reported(const void *left, const void *right) {
    const LabResult *a = *(const LabResult *const *)left, *b = *(const LabResult *const *)right;
    return a->reported != b->reported ? (a->reported > b->reported) - (a->reported < b->reported) : (a > b) - (a < b);
}

void lab_results_sort(LabResults *results) {
    AUTO_FREE LabResult *unsorted = COPY(results->items, results->count);
    AUTO_FREE const LabResult **order = NEW(const LabResult *, results->count);
    for (size_t i = 0; i < results->count; i++)
        order[i] = &unsorted[i];
    qsort(order, results->count, sizeof *order, compare_reported);
    for (size_t i = 0; i < results->count; i++)
        results->items[i] = *order[i];
}
