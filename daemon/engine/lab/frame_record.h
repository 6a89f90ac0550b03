/* The frame of a lab result, as the engine's record of it.
 *
 * All numbers are little-endian. 8 bytes each: the definition's hash, the lags' hash, the key as a double, the time and
 * the spacing. 4 bytes each: the line's state, and the record's version, which is 0. Then the product's name in 64
 * bytes, and the features as doubles. */
#pragma once

#include "daemon/engine/frame.h"

/* A frame but for its features, with what it was made under. */
typedef struct {
    uint64_t definition; /* a hash of the monitor's; 0 if there is no frame */
    uint64_t lags;       /* a hash too */
    RowKey key;          /* of the result */
    Time time;
    Duration spacing;
    LineState line;
    char product[PRODUCT_SIZE];
} StoredFrame;

/* Free the bytes. */
void *frame_record_write(const StoredFrame *frame, const double *features, size_t count, size_t *size);

/* False if it is too short or of a later version. Free the features. */
bool frame_record_read(const void *bytes, size_t size, StoredFrame *frame, double **features, size_t *count);
