#include "drivers/modbus/point.h"

#include <float.h>
#include <math.h>

/* 3 * 0.1 is above 0.3, and so is the float32 nearest to it: a value on a limit must not fall outside by rounding. */
static Range valid_despite_rounding(const TagConfig *tag) {
    const double slack = tag->type == TYPE_FLOAT32 ? (double)FLT_EPSILON : 8 * DBL_EPSILON;
    return (Range){tag->valid.low - (fabs(tag->valid.low) + fabs(tag->offset)) * slack,
                   tag->valid.high + (fabs(tag->valid.high) + fabs(tag->offset)) * slack};
}

Point point_from_tag(const Config *config, size_t tag, Arena *memory) {
    const TagConfig *from = &config->tags.items[tag];
    const bool is_bit = table_holds_bits(from->source);
    return (Point){
        .scale = from->scale,
        .offset = from->offset,
        .valid = valid_despite_rounding(from),
        .invalid =
            from->invalid_count ? arena_copy(memory, from->invalid, from->invalid_count, sizeof(uint64_t)) : NULL,
        .invalid_count = from->invalid_count,
        .name = arena_text(memory, from->name),
        .period = from->period,
        .tag = (uint32_t)tag,
        .address = (uint16_t)from->address,
        .unit = (uint8_t)from->unit_id,
        .width = (uint8_t)from->width,
        .table = (uint8_t)from->source,
        .type = (uint8_t)(is_bit ? TYPE_UINT16 : from->type),
        .order = (uint8_t)(is_bit ? ORDER_ABCD : from->order),
        .bit = (int8_t)from->bit,
        .byte = (int8_t)from->byte,
    };
}

bool point_equal(const Point *a, const Point *b) {
    return text_equal(a->name, b->name) && a->unit == b->unit && a->table == b->table && a->address == b->address &&
           a->width == b->width && a->type == b->type && a->order == b->order && a->bit == b->bit &&
           a->byte == b->byte && a->scale == b->scale && a->offset == b->offset && a->valid.low == b->valid.low &&
           a->valid.high == b->valid.high && a->period == b->period && a->invalid_count == b->invalid_count &&
           (!a->invalid_count || memcmp(a->invalid, b->invalid, a->invalid_count * sizeof *a->invalid) == 0);
}

/* Its own inverse, as is word_place(). */
static uint16_t word_in_order(const Point *point, uint16_t word) {
    return point->order == ORDER_BADC || point->order == ORDER_DCBA ? __builtin_bswap16(word) : word;
}

/* Where the word stands that is `rank` places from the most significant. */
static int word_place(const Point *point, int rank) {
    return point->order == ORDER_CDAB || point->order == ORDER_DCBA ? point->width - 1 - rank : rank;
}

static inline uint64_t gather_bits(const Point *point, const uint16_t *words) {
    uint64_t raw = 0;
    for (int rank = 0; rank < point->width; rank++)
        raw = raw << 16 | word_in_order(point, words[word_place(point, rank)]);
    return raw;
}

static void scatter_bits(const Point *point, uint64_t raw, uint16_t *words) {
    for (int rank = point->width - 1; rank >= 0; rank--, raw >>= 16)
        words[word_place(point, rank)] = word_in_order(point, (uint16_t)raw);
}

/* The part of the raw bits that holds an integer. */
typedef struct {
    int shift, size;
    bool is_signed;
} Field;

static Field field_of(const Point *point) {
    const bool is_signed = point->type == TYPE_INT16 || point->type == TYPE_INT32 || point->type == TYPE_INT64;
    if (point->bit >= 0)
        return (Field){point->bit, 1, false};
    return point->byte >= 0 ? (Field){8 * point->byte, 8, is_signed} : (Field){0, 16 * point->width, is_signed};
}

typedef union {
    uint32_t narrow_bits;
    float narrow;
    uint64_t wide_bits;
    double wide;
} FloatBits;

static inline double number_from_bits(const Point *point, uint64_t raw) {
    if (point->type == TYPE_FLOAT32)
        return (FloatBits){.narrow_bits = (uint32_t)raw}.narrow;
    if (point->type == TYPE_FLOAT64)
        return (FloatBits){.wide_bits = raw}.wide;
    const Field field = field_of(point);
    const int spare = 64 - field.size;
    const uint64_t topmost = raw >> field.shift << spare;
    return field.is_signed ? (double)((int64_t)topmost >> spare) : (double)(topmost >> spare);
}

double point_number(const Point *point, const uint16_t *words) {
    return number_from_bits(point, gather_bits(point, words)) * point->scale + point->offset;
}

/* For a byte, a code that fits in one stands for that byte; any other code, for the whole register. */
static bool is_byte_code(const Point *point, uint64_t code) {
    return point->byte >= 0 && code <= UINT8_MAX;
}

static bool is_invalid(const Point *point, uint64_t raw) {
    for (size_t i = 0; i < point->invalid_count; i++) {
        const uint64_t code = point->invalid[i];
        if (code == (is_byte_code(point, code) ? raw >> 8 * point->byte & UINT8_MAX : raw))
            return true;
    }
    return false;
}

static Sample bad_sample(Quality quality) {
    return (Sample){.value = NAN, .quality = (uint8_t)quality};
}

/* A NUL ends it, and spaces on either side are padding. */
static Sample decode_text(const Point *point, const uint16_t *words, char *text) {
    size_t length = 0;
    bool printable = true;
    for (int i = 0; i < 2 * point->width; i++) {
        const uint8_t letter = (uint8_t)(word_in_order(point, words[i / 2]) >> (i % 2 ? 0 : 8));
        if (!letter)
            break;
        if (length || letter != ' ') {
            printable &= letter >= ' ' && letter != 0x7F && letter != 0xFF;
            text[length++] = (char)letter;
        }
    }
    while (length && text[length - 1] == ' ')
        length--;
    text[printable ? length : 0] = '\0';
    return text[0] ? (Sample){.value = text_code(text)} : bad_sample(printable ? QUALITY_MISSING : QUALITY_INVALID);
}

Sample point_decode(const Point *point, const uint16_t *words, char *text) {
    if (point->type == TYPE_TEXT)
        return decode_text(point, words, text);
    const uint64_t raw = gather_bits(point, words);
    const double value = number_from_bits(point, raw) * point->scale + point->offset;
    if (!isfinite(value) || is_invalid(point, raw))
        return bad_sample(QUALITY_INVALID);
    if (value < point->valid.low || value > point->valid.high)
        return bad_sample(QUALITY_OUT_OF_RANGE);
    return (Sample){.value = value};
}

static void encode_text(const Point *point, const char *text, uint16_t *words) {
    uint8_t letters[MAX_TEXT_BYTES] = {0};
    if (text)
        memcpy(letters, text, strnlen(text, sizeof letters));
    for (int i = 0; i < point->width; i++)
        words[i] = word_in_order(point, (uint16_t)(letters[2 * i] << 8 | letters[2 * i + 1]));
}

static uint64_t with_field(uint64_t raw, Field field, uint64_t bits) {
    const uint64_t mask = UINT64_MAX >> (64 - field.size) << field.shift;
    return (raw & ~mask) | (bits << field.shift & mask);
}

static uint64_t nearest_integer(double number, Field field) {
    const double end = ldexp(1, field.size - field.is_signed);
    const double whole = isnan(number) ? 0 : fmax(round(number), field.is_signed ? -end : 0);
    if (whole >= end)
        return UINT64_MAX >> (64 - field.size + field.is_signed);
    return field.is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

static uint64_t bits_from_number(const Point *point, double number, uint64_t raw) {
    const Field field = field_of(point);
    if (isnan(number) && point->invalid_count)
        return is_byte_code(point, point->invalid[0]) ? with_field(raw, field, point->invalid[0]) : point->invalid[0];
    if (point->type == TYPE_FLOAT32)
        return (FloatBits){.narrow = (float)number}.narrow_bits;
    if (point->type == TYPE_FLOAT64)
        return (FloatBits){.wide = number}.wide_bits;
    return with_field(raw, field, nearest_integer(number, field));
}

void point_encode(const Point *point, double value, const char *text, uint16_t *words) {
    if (point->type == TYPE_TEXT) {
        encode_text(point, text, words);
        return;
    }
    const double number = (value - point->offset) / point->scale;
    scatter_bits(point, bits_from_number(point, number, gather_bits(point, words)), words);
}

const char *table_name(TagSource table) {
    static const char *const names[] = {"holding", "input", "coil", "discrete"};
    return names[table];
}

const char *order_name(ByteOrder order) {
    static const char *const names[] = {"ABCD", "CDAB", "BADC", "DCBA"};
    return names[order];
}
