/* Writing and reading the bytes of a block. */
#pragma once

#include <string.h>

#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "blocks are little-endian");

typedef ARRAY(uint8_t) Bytes;

static inline void bytes_free(Bytes *bytes) {
    free(bytes->items);
}
#define AUTO_BYTES __attribute__((cleanup(bytes_free))) Bytes

void put_bytes(Bytes *out, const void *bytes, size_t size);

static inline void put_unsigned(Bytes *out, uint64_t number) {
    RESERVE(*out, 10);
    for (; number >= 0x80; number >>= 7)
        out->items[out->count++] = (uint8_t)(number | 0x80);
    out->items[out->count++] = (uint8_t)number;
}

static inline void put_signed(Bytes *out, int64_t number) {
    put_unsigned(out, ((uint64_t)number << 1) ^ (uint64_t)(number >> 63));
}

/* Moves `section` to the end of `out` behind its length, so that a reader can skip it. */
void put_section(Bytes *out, Bytes *section);

/* Ends a block with its checksum. */
void put_checksum(Bytes *out);

/* Reading past the end gives zeros and marks the block as damaged. Eight bytes beyond `end` are always readable. */
typedef struct {
    const uint8_t *at, *end;
    bool *damaged;
} Reader;

/* Verifies the checksum. */
Reader read_block(const void *bytes, size_t size, bool *damaged);

static inline bool has_more(const Reader *in) {
    return in->at < in->end && !*in->damaged;
}

static inline uint64_t take_unsigned(Reader *in) {
    uint64_t number = 0;
    for (unsigned shift = 0; in->at < in->end && shift < 64; shift += 7) {
        const uint8_t byte = *in->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    *in->damaged = true;
    return 0;
}

static inline int64_t take_signed(Reader *in) {
    const uint64_t number = take_unsigned(in);
    return (int64_t)((number >> 1) ^ -(number & 1));
}

static inline size_t take_count(Reader *in, size_t most) {
    const uint64_t count = take_unsigned(in);
    *in->damaged |= count > most;
    return count > most ? 0 : count;
}

static inline Reader take_section(Reader *in) {
    const uint64_t size = take_unsigned(in);
    const uint8_t *start = in->at;
    if (size > (size_t)(in->end - start))
        *in->damaged = true;
    else
        in->at += size;
    return (Reader){start, in->at, in->damaged};
}

/* For documents: a zstd frame with a checksum. */
Bytes bytes_compressed(const void *bytes, size_t size);

/* Replaces what `out` holds, and adds a NUL beyond its count. False if the frame is damaged. */
bool bytes_expand(const void *frame, size_t size, Bytes *out);
