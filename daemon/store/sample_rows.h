/* Batches of samples held in memory, in the order given. Empty when zeroed. */
#pragma once

#include "daemon/store/bytes.h"
#include "drivers/sample.h"

typedef struct {
    Time time;
    Duration spacing;
    size_t start, end; /* in `samples` */
} SampleRow;

typedef struct {
    ARRAY(SampleRow) rows;
    ARRAY(Sample) samples;
    ARRAY(uint32_t) text_places; /* for a sample with a text, 1 + its place in `letters`; may end early */
    Bytes letters;
    ARRAY(const char *) batch_texts;
} SampleRows;

void sample_rows_clear(SampleRows *rows);
void sample_rows_free(SampleRows *rows);
#define AUTO_ROWS __attribute__((cleanup(sample_rows_free))) SampleRows

void sample_rows_add(SampleRows *rows, const SampleBatch *batch);

/* Adds to the last row if that has this time and spacing. `text` may be NULL. */
void sample_rows_add_one(SampleRows *rows, Time time, Duration spacing, Sample sample, const char *text);

void sample_rows_set_text(SampleRows *rows, size_t sample, const char *text);

static inline const char *sample_rows_text(const SampleRows *rows, size_t sample) {
    const uint32_t place = sample < rows->text_places.count ? rows->text_places.items[sample] : 0;
    return place ? (const char *)rows->letters.items + place - 1 : NULL;
}

/* Valid until the next call. */
SampleBatch sample_rows_batch(SampleRows *rows, size_t row);

/* The memory in use. */
size_t sample_rows_bytes(const SampleRows *rows);
