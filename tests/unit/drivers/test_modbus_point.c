#include "base/random.h"
#include "drivers/modbus/point.h"
#include "tests/support/served.h"

#include "tests/support/testing.h"

#define WORDS(...) ((const uint16_t[]){__VA_ARGS__})

static Point point_with(const char *keys, Arena *memory) {
    AUTO(Config) config =
        config_formatted("links: {l: {tcp: 127.0.0.1, unit_id: 1}}\ntags: {t: {holding: 0, %s}}", keys);
    return point_from_tag(config, 0, memory);
}

static Sample decoded(const char *keys, const uint16_t *words, char *text) {
    AUTO(Arena) memory = arena_create();
    const Point point = point_with(keys, memory);
    return point_decode(&point, words, text);
}

#define assert_reads(keys, words, expected) assert_near(decoded(keys, words, NULL).value, expected, 0)
#define assert_quality(keys, words, expected) assert_int_equal(decoded(keys, words, NULL).quality, expected)

TEST(the_four_orders_at_every_width) {
    assert_reads("type: uint16", WORDS(0x0102), 0x0102);
    assert_reads("type: uint16, order: CDAB", WORDS(0x0102), 0x0102);
    assert_reads("type: uint16, order: BADC", WORDS(0x0201), 0x0102);
    assert_reads("type: uint32", WORDS(0x0102, 0x0304), 0x01020304);
    assert_reads("type: uint32, order: CDAB", WORDS(0x0304, 0x0102), 0x01020304);
    assert_reads("type: uint32, order: BADC", WORDS(0x0201, 0x0403), 0x01020304);
    assert_reads("type: uint32, order: DCBA", WORDS(0x0403, 0x0201), 0x01020304);
    assert_reads("type: uint64, order: CDAB", WORDS(0x0708, 0x0506, 0x0304, 0x0002), 0x02030405060708);
    assert_reads("type: float64, order: DCBA", WORDS(0, 0, 0, 0xF8BF), -1.5);
    assert_reads("type: float32", WORDS(0xC020, 0), -2.5);
}

TEST(signs_bits_and_bytes) {
    assert_reads("type: int16", WORDS(0x8000), -32768);
    assert_reads("type: int32", WORDS(0xFFFF, 0xFFFE), -2);
    assert_reads("type: uint32", WORDS(0xFFFF, 0xFFFE), 4294967294.0);
    assert_reads("type: int64", WORDS(0x8000, 0, 0, 0), -0x1p63);
    assert_reads("type: uint64", WORDS(0x8000, 0, 0, 0), 0x1p63);
    assert_reads("bit: 15", WORDS(0x8000), 1);
    assert_reads("bit: 14", WORDS(0xBFFF), 0);
    assert_reads("byte: 1", WORDS(0xFE01), 254);
    assert_reads("byte: 1, type: int16", WORDS(0xFE01), -2);
    assert_reads("byte: 0, scale: 2, offset: -1", WORDS(0xFE03), 5);
}

TEST(invalid_codes_match_raw_bits_after_the_order_is_undone) {
    assert_quality("type: int32, order: CDAB, scale: 0.1, invalid: [0x80000000]", WORDS(0, 0x8000), QUALITY_INVALID);
    assert_quality("type: int32, order: CDAB, invalid: [0x80000000]", WORDS(0x8000, 0), QUALITY_GOOD);
    assert_quality("byte: 1, invalid: [0xFF]", WORDS(0xFF00), QUALITY_INVALID);
    assert_quality("byte: 1, invalid: [0xFF]", WORDS(0x00FF), QUALITY_GOOD);
    assert_quality("type: int16, byte: 1, invalid: [-128]", WORDS(0x8005), QUALITY_INVALID);
    assert_quality("type: int16, byte: 0, invalid: [-1]", WORDS(0x05FF), QUALITY_INVALID);
    assert_quality("type: int16, byte: 0, invalid: [-32768]", WORDS(0x8000), QUALITY_INVALID);
    assert_quality("bit: 3, invalid: [0xFFFF]", WORDS(0xFFFF), QUALITY_INVALID);
    assert_quality("type: float32, invalid: [-9999]", WORDS(0xC61C, 0x3C00), QUALITY_INVALID);
    assert_true(isnan(decoded("type: int16, invalid: [0]", WORDS(0), NULL).value));
}

TEST(a_value_on_its_limit_is_valid) {
    assert_quality("type: uint16, scale: 0.1, valid: [0, 0.3]", WORDS(3), QUALITY_GOOD);
    assert_quality("type: uint16, scale: 0.1, valid: [0, 0.3]", WORDS(4), QUALITY_OUT_OF_RANGE);
    assert_quality("type: float32, valid: [0, 0.3]", WORDS(0x3E99, 0x999A), QUALITY_GOOD);
    assert_quality("type: uint16, scale: 0.1, offset: -0.3, valid: [-1, 0]", WORDS(3), QUALITY_GOOD);
}

TEST(text_loses_its_padding_and_nothing_else) {
    char text[9];
    const char *keys = "type: text, registers: 4";
    assert_near(decoded(keys, WORDS(0x2050, 0x2032, 0x2000, 0x4142), text).value, text_code("P 2"), 0);
    assert_string_equal(text, "P 2");
    decoded("type: text, registers: 4, order: DCBA", WORDS(0x4241, 0x4443, 0x4645, 0x4847), text);
    assert_string_equal(text, "ABCDEFGH");
    assert_near(decoded(keys, WORDS(0x3130, 0x3400, 0, 0), text).value, 104, 0);
    assert_int_equal(decoded(keys, WORDS(0x0041, 0x4243, 0, 0), text).quality, QUALITY_MISSING);
    assert_int_equal(decoded(keys, WORDS(0x2020, 0x0041, 0x4243, 0), text).quality, QUALITY_MISSING);
    assert_int_equal(decoded(keys, WORDS(0x411B, 0, 0, 0), text).quality, QUALITY_INVALID);
    assert_int_equal(decoded(keys, WORDS(0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF), text).quality, QUALITY_INVALID);
}

TEST(what_is_encoded_reads_back) {
    static const char *const types[] = {"type: uint16", "type: int16", "type: uint32",  "type: int32",   "type: uint64",
                                        "type: int64",  "byte: 1",     "type: float32", "type: float64", "bit: 9"};
    Random random = random_seeded(1, 0);
    for (size_t i = 0; i < 4 * COUNT_OF(types); i++) {
        AUTO_FREE char *keys = text_format("%s, order: %s", types[i / 4], order_name(i % 4));
        AUTO(Arena) memory = arena_create();
        const Point point = point_with(keys, memory);
        for (int round = 0; round < 200; round++) {
            uint16_t words[4], again[4];
            for (size_t k = 0; k < 4; k++)
                words[k] = again[k] = (uint16_t)random_bits(&random);
            const double value = point_number(&point, words);
            point_encode(&point, 0, NULL, again);
            point_encode(&point, value, NULL, again);
            if (isfinite(value))
                assert_near(point_number(&point, again), value, 0);
            if (point.width == 1)
                assert_int_equal(again[0], words[0]);
        }
    }
}

TEST(encoding_saturates_and_marks_the_unknown) {
    AUTO(Arena) memory = arena_create();
    const Point point = point_with("type: int16, scale: 0.1, invalid: [0x8001]", memory);
    const double values[] = {1e9, -1e9, NAN, 1.26};
    const uint16_t expected[] = {0x7FFF, 0x8000, 0x8001, 13};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        uint16_t word = 0;
        point_encode(&point, values[i], NULL, &word);
        assert_int_equal(word, expected[i]);
    }
}

RUN_TESTS(CASE(the_four_orders_at_every_width), CASE(signs_bits_and_bytes),
          CASE(invalid_codes_match_raw_bits_after_the_order_is_undone), CASE(a_value_on_its_limit_is_valid),
          CASE(text_loses_its_padding_and_nothing_else), CASE(what_is_encoded_reads_back),
          CASE(encoding_saturates_and_marks_the_unknown))
