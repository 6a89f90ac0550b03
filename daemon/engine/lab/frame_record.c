#include "daemon/engine/lab/frame_record.h"

#include <endian.h>
#include <math.h>

enum { DEFINITION, LAGS, KEY, TIME, SPACING, LINE_AND_VERSION, PRODUCT, FIRST_FEATURE = PRODUCT + 8 };
enum { VERSION = 0, WORD = sizeof(uint64_t) };
_Static_assert(PRODUCT_SIZE == (FIRST_FEATURE - PRODUCT) * WORD, "another size of name needs another version");

typedef union {
    double number;
    uint64_t bits;
} Double;

static uint64_t word_at(const void *bytes, size_t index) {
    uint64_t word;
    memcpy(&word, (const char *)bytes + index * WORD, WORD);
    return le64toh(word);
}

void *frame_record_write(const StoredFrame *frame, const double *features, size_t count, size_t *size) {
    uint64_t *words = NEW(uint64_t, FIRST_FEATURE + count);
    words[DEFINITION] = htole64(frame->definition);
    words[LAGS] = htole64(frame->lags);
    words[KEY] = htole64((Double){(double)frame->key}.bits);
    words[TIME] = htole64((uint64_t)frame->time);
    words[SPACING] = htole64((uint64_t)frame->spacing);
    words[LINE_AND_VERSION] = htole64((uint64_t)VERSION << 32 | frame->line);
    snprintf((char *)(words + PRODUCT), PRODUCT_SIZE, "%s", frame->product);
    for (size_t i = 0; i < count; i++)
        words[FIRST_FEATURE + i] = htole64((Double){features[i]}.bits);
    *size = (FIRST_FEATURE + count) * WORD;
    return words;
}

bool frame_record_read(const void *bytes, size_t size, StoredFrame *frame, double **features, size_t *count) {
    if (size < (size_t)FIRST_FEATURE * WORD || word_at(bytes, LINE_AND_VERSION) >> 32 != VERSION)
        return false;
    const double key = (Double){.bits = word_at(bytes, KEY)}.number;
    *frame = (StoredFrame){.definition = word_at(bytes, DEFINITION),
                           .lags = word_at(bytes, LAGS),
                           .key = fabs(key) <= 0x1p53 ? (RowKey)key : 0,
                           .time = (Time)word_at(bytes, TIME),
                           .spacing = (Duration)word_at(bytes, SPACING),
                           .line = (LineState)MIN(word_at(bytes, LINE_AND_VERSION), LINE_UNKNOWN)};
    memcpy(frame->product, (const char *)bytes + (size_t)PRODUCT * WORD, PRODUCT_SIZE - 1);
    *count = size / WORD - FIRST_FEATURE;
    *features = NEW(double, *count);
    for (size_t i = 0; i < *count; i++)
        (*features)[i] = (Double){.bits = word_at(bytes, FIRST_FEATURE + i)}.number;
    return true;
}
