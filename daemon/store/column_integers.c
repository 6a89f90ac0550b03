/* Integers as fixed-width offsets from the smallest value or from the smallest step, or as runs of equal values.
 * Differences wrap around, so any 64-bit values will do. */
#include "daemon/store/columns.h"

typedef enum { LAYOUT_OFFSETS, LAYOUT_STEPS, LAYOUT_RUNS, LAYOUT_COUNT } Layout;

/* One 8-byte load holds up to 56 bits at any bit position. Wider values take 64. */
enum { WIDEST_PACKED = 56, LAYOUT_BITS = 2 };

static int64_t difference(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static unsigned width_of(int64_t least, int64_t most) {
    const uint64_t range = (uint64_t)difference(most, least);
    const unsigned width = range ? 64 - (unsigned)__builtin_clzll(range) : 0;
    return width > WIDEST_PACKED ? 64 : width;
}

/* With `previous`, it packs each value's step from that one. */
static void put_bits(Bytes *out, const int64_t *values, const int64_t *previous, size_t count, int64_t base,
                     unsigned width) {
    put_signed(out, base);
    const size_t size = (count * width + 7) / 8;
    RESERVE(*out, size + 8);
    uint8_t *at = out->items + out->count;
    uint64_t pending = 0;
    unsigned bits = 0;
    for (size_t i = 0; width && i < count; i++) {
        pending |= (uint64_t)difference(difference(values[i], previous ? previous[i] : 0), base) << bits;
        memcpy(at, &pending, sizeof pending);
        bits += width;
        at += bits / 8;
        pending = bits == 64 ? 0 : pending >> (bits & ~7U);
        bits %= 8;
    }
    out->count += size;
}

static void take_bits(Reader *in, int64_t *values, size_t count, size_t width) {
    const uint64_t base = (uint64_t)take_signed(in);
    if ((width > WIDEST_PACKED && width != 64) || (count * width + 7) / 8 > (size_t)(in->end - in->at)) {
        *in->damaged = true;
        width = 0;
    }
    const uint64_t mask = width == 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
    const uint8_t *bytes = in->at;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t word;
        memcpy(&word, bytes + bit / 8, sizeof word);
        values[i] = (int64_t)(base + ((word >> (bit % 8)) & mask));
    }
    in->at += (count * width + 7) / 8;
}

static void pack_runs(Bytes *out, const int64_t *values, size_t count) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && values[end] == values[start])
            end++;
        put_unsigned(out, end - start);
        put_signed(out, difference(values[start], start ? values[start - 1] : 0));
    }
}

static void unpack_runs(Reader *in, int64_t *values, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count;) {
        const size_t length = take_count(in, count - i);
        value += (uint64_t)take_signed(in);
        *in->damaged |= length == 0;
        for (const size_t end = length ? i + length : count; i < end; i++)
            values[i] = (int64_t)value;
    }
}

void pack_integers(Bytes *out, const int64_t *values, size_t count) {
    if (count == 0)
        return;
    int64_t least = values[0], most = values[0], least_step = INT64_MAX, most_step = INT64_MIN;
    size_t runs = 1;
    for (size_t i = 1; i < count; i++) {
        const int64_t step = difference(values[i], values[i - 1]);
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
        least_step = MIN(least_step, step);
        most_step = MAX(most_step, step);
        runs += step != 0;
    }
    const unsigned width = width_of(least, most), step_width = width_of(least_step, most_step);
    const size_t offsets_bits = count * width, steps_bits = count * step_width + 8, runs_bits = runs * (width + 20);
    if (runs_bits < MIN(offsets_bits, steps_bits)) {
        put_unsigned(out, LAYOUT_RUNS);
        pack_runs(out, values, count);
    } else if (steps_bits < offsets_bits) {
        put_unsigned(out, LAYOUT_STEPS | step_width << LAYOUT_BITS);
        put_signed(out, values[0]);
        put_bits(out, values + 1, values, count - 1, least_step, step_width);
    } else {
        put_unsigned(out, LAYOUT_OFFSETS | width << LAYOUT_BITS);
        put_bits(out, values, NULL, count, least, width);
    }
}

void unpack_integers(Reader *in, int64_t *values, size_t count) {
    if (count == 0)
        return;
    const uint64_t header = take_unsigned(in), layout = header % (1 << LAYOUT_BITS), width = header >> LAYOUT_BITS;
    *in->damaged |= layout >= LAYOUT_COUNT;
    if (layout == LAYOUT_RUNS) {
        unpack_runs(in, values, count);
    } else if (layout == LAYOUT_STEPS) {
        values[0] = take_signed(in);
        take_bits(in, values + 1, count - 1, width);
        for (size_t i = 1; i < count; i++)
            values[i] = (int64_t)((uint64_t)values[i] + (uint64_t)values[i - 1]);
    } else {
        take_bits(in, values, count, width);
    }
}
