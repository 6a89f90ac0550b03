#include "models/detectors/frozen.h"

static size_t run_length(const double *values, size_t count, size_t first) {
    size_t end = first + 1;
    while (end < count && values[end] == values[first])
        end++;
    return end - first;
}

void mark_frozen(const double *values, size_t count, bool *frozen) {
    size_t changes = 0, samples = 0, pauses = 0;
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(values, count, at);
        changes += length < FROZEN_SAMPLES;
        samples += length < FROZEN_SAMPLES ? length : 0;
        pauses += length >= FROZEN_SAMPLES && values[at] != 0;
    }
    /* Many long pauses are a habit, as of a value that moves only while its machine works. */
    if (!is_lively(changes, samples) || pauses * LIVELY_CHANGES > changes)
        return;
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(values, count, at);
        for (size_t i = 1; i < length && length >= FROZEN_SAMPLES && values[at] != 0; i++)
            frozen[at + i] = true;
    }
}
