#include "drivers/lab_result.h"

#include <math.h>

bool lab_same_sample(const LabResult *a, const LabResult *b) {
    if (a->sample_id[0] && b->sample_id[0])
        return text_equal(a->sample_id, b->sample_id) && llabs(a->sampled - b->sampled) <= SAMPLE_ID_REACH;
    return a->sampled == b->sampled;
}

void lab_result_average(LabResult *result) {
    double sum = 0;
    for (size_t i = 0; i < result->specimen_count; i++)
        sum += result->specimens[i];
    result->value = result->specimen_count ? sum / (double)result->specimen_count : NAN;
}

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
