#include <float.h>

#include "base/random.h"
#include "daemon/store/sample_block.h"
#include "tests/support/stored.h"

#include "tests/support/testing.h"

static const Scaling tenths = {0.1, -40};

enum { KIND_FLOAT, KIND_COUNTS, KIND_SCALED_FLOAT, KIND_DECIMAL, KIND_SETPOINT, KIND_BITS, KIND_EDGE, KIND_COUNT };

static double some_value(Random *random, size_t kind, size_t row) {
    static const double edges[] = {0.0,      -0.0,      DBL_MAX, -DBL_MAX, DBL_TRUE_MIN,
                                   INFINITY, -INFINITY, 0x1p63,  FLT_MAX,  NAN};
    const uint64_t bits = random_bits(random);
    double any;
    memcpy(&any, &bits, sizeof any);
    /* Volatile, so that no machine fuses it with the addition. */
    volatile double product =
        tenths.scale * (kind == KIND_COUNTS ? (double)(900 + bits % 16) : (float)random_normal(random));
    switch (kind) {
    case KIND_FLOAT:
        return (float)(100 + random_normal(random));
    case KIND_COUNTS:
    case KIND_SCALED_FLOAT:
        return product + tenths.offset;
    case KIND_DECIMAL:
        return (double)(bits % 1000) / 100;
    case KIND_SETPOINT:
        return 0.5 + (double)(row >> 8);
    case KIND_BITS:
        return isnan(any) ? 1 : any;
    default:
        return edges[bits % COUNT_OF(edges)];
    }
}

static SampleRows random_rows(Random *random, size_t count) {
    static const char *const texts[] = {"P2-18", "", "\xff\n", NULL};
    SampleRows rows = {0};
    Time time = (Time)random_below(random, 2) * -NEW_YEAR;
    const double absent = (double)random_below(random, 3) / 3, bad = (double)random_below(random, 3) / 2;
    for (size_t row = 0; row < count; row++) {
        time += 1 + (Duration)(random_bits(random) >> (24 + random_below(random, 40)));
        const Duration spacing = (Duration)random_below(random, 2) * MINUTE;
        for (uint32_t tag = 0; tag < KIND_COUNT; tag++) {
            Sample sample = {some_value(random, tag, row), tag, QUALITY_GOOD};
            if (random_uniform(random) < bad)
                sample = (Sample){NAN, tag, (uint8_t)(1 + random_below(random, QUALITY_COUNT - 1))};
            if (random_uniform(random) >= absent)
                sample_rows_add_one(&rows, time, spacing, sample, tag == 3 ? texts[random_below(random, 4)] : NULL);
        }
    }
    return rows;
}

static Bytes packed(const SampleRows *rows) {
    TagColumn columns[KIND_COUNT];
    for (uint32_t tag = 0; tag < KIND_COUNT; tag++)
        columns[tag] = (TagColumn){tag, tenths};
    return sample_block_pack(rows, 0, rows->rows.count, columns);
}

TEST(any_samples_come_back_bit_for_bit) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        Random random = random_seeded(seed, 0);
        AUTO_ROWS rows = random_rows(&random, seed % 10 ? seed % 40 : seed);
        AUTO_BYTES block = packed(&rows);
        AUTO_ROWS found = {0};
        assert_true(sample_block_unpack(block.items, block.count, NULL, &found));
        assert_same_rows(&found, &rows);
    }
}

TEST(integers_of_every_width_come_back) {
    Random random = random_seeded(1, 0);
    for (unsigned round = 0; round < 64 * 3; round++) {
        int64_t values[67], found[67];
        uint64_t value = random_bits(&random);
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            const uint64_t noise = random_bits(&random) >> (round / 3);
            value = round % 3 == 0 ? noise : round % 3 == 1 || i % 30 == 0 ? value + noise : value;
            values[i] = (int64_t)value;
        }
        AUTO_BYTES block = {0};
        pack_integers(&block, values, COUNT_OF(values));
        put_checksum(&block);
        bool damaged = false;
        Reader in = read_block(block.items, block.count, &damaged);
        unpack_integers(&in, found, COUNT_OF(found));
        assert_false(damaged || has_more(&in));
        assert_memory_equal(found, values, sizeof values);
    }
}

TEST(values_take_little_more_than_their_information) {
    static const double most_bytes[] = {
        [KIND_FLOAT] = 2.8, [KIND_COUNTS] = 0.6, [KIND_DECIMAL] = 1.35, [KIND_SETPOINT] = 0.1};
    Random random = random_seeded(2, 0);
    for (uint32_t kind = 0; kind < COUNT_OF(most_bytes); kind++) {
        AUTO_ROWS rows = {0};
        for (size_t row = 0; most_bytes[kind] && row < 1000; row++)
            sample_rows_add_one(&rows, (Time)row * SECOND, 0, (Sample){some_value(&random, kind, row), kind, 0}, NULL);
        AUTO_BYTES block = packed(&rows);
        if (most_bytes[kind])
            assert_between(block.count / 1000.0, 0, most_bytes[kind]);
    }
}

TEST(any_changed_byte_is_noticed) {
    Random random = random_seeded(3, 0);
    AUTO_ROWS rows = random_rows(&random, 10);
    AUTO_BYTES block = packed(&rows);
    for (size_t i = 0; i < block.count; i++) {
        assert_false(sample_block_unpack(block.items, i, NULL, &rows));
        block.items[i] ^= 4;
        assert_false(sample_block_unpack(block.items, block.count, NULL, &rows));
        block.items[i] ^= 4;
    }
}

TEST(nonsense_behind_a_right_checksum_is_refused_or_harmless) {
    size_t refused = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        Random random = random_seeded(seed, 1);
        AUTO_ROWS rows = random_rows(&random, 12);
        AUTO_BYTES block = packed(&rows);
        block.count -= sizeof(uint64_t);
        block.items[1 + random_below(&random, block.count - 1)] = (uint8_t)random_bits(&random);
        put_checksum(&block);
        refused += !sample_block_unpack(block.items, block.count, NULL, &rows);
        for (size_t i = 0; i < rows.samples.count; i++)
            assert_between(rows.samples.items[i].quality, 0, QUALITY_COUNT - 1);
    }
    assert_between(refused, 100, 2900);
}

RUN_TESTS(CASE(any_samples_come_back_bit_for_bit), CASE(integers_of_every_width_come_back),
          CASE(values_take_little_more_than_their_information), CASE(any_changed_byte_is_noticed),
          CASE(nonsense_behind_a_right_checksum_is_refused_or_harmless))
