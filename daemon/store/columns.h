/* Lossless packing of a column of values. The count is not stored: the block knows it. */
#pragma once

#include "daemon/store/bytes.h"

/* How a device's raw number became the value. The raw number often packs far smaller. */
typedef struct {
    double scale, offset;
} Scaling;

#define UNSCALED ((Scaling){1, 0})

void pack_integers(Bytes *out, const int64_t *values, size_t count);
void unpack_integers(Reader *in, int64_t *values, size_t count);

/* Both need `count` items of scratch space, and packing overwrites `values`. Every NaN comes back as the usual one. */
void pack_numbers(Bytes *out, double *values, size_t count, Scaling scaling, int64_t *scratch);
void unpack_numbers(Reader *in, double *values, size_t count, int64_t *scratch);

/* A text may be NULL. Unpacked ones point into the block. */
void pack_texts(Bytes *out, const char *const *texts, size_t count);
void unpack_texts(Reader *in, const char **texts, size_t count);

/* Working space for one column of each type. */
typedef struct {
    int64_t *integers;
    double *numbers;
    const char **texts;
} Scratch;

Scratch scratch_create(size_t count);
void scratch_free(Scratch *scratch);
#define AUTO_SCRATCH __attribute__((cleanup(scratch_free))) Scratch
