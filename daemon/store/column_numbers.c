/* Doubles as the integers that they came from: a file's decimals, a register's counts, or the bits of a float.
 * A form is used only if it gives back every value bit for bit. */
#include <float.h>
#include <math.h>

#include "daemon/store/columns.h"

/* Stored by number: add only at the end. */
typedef enum { FORM_DOUBLE, FORM_FLOAT, FORM_DECIMAL, FORM_SCALED_INTEGER, FORM_SCALED_FLOAT, FORM_COUNT } FormKind;

typedef struct {
    FormKind kind;
    size_t decimals;
    Scaling scaling;
} Form;

static const double powers_of_ten[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

static int64_t bits_of(double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static double number_of(int64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Makes the bits of negative numbers rise with their values. It is its own inverse. */
static int64_t ordered(int64_t bits, int64_t magnitude) {
    return bits ^ ((bits >> 63) & magnitude);
}

static int64_t float_code(double number) {
    const float narrow = fabs(number) <= FLT_MAX ? (float)number : 0;
    int32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return ordered(bits, INT32_MAX);
}

static double float_of(int64_t code) {
    const uint32_t bits = (uint32_t)ordered(code, INT32_MAX);
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    return narrow;
}

static int64_t nearest_integer(double number) {
    return fabs(number) < 0x1p51 ? (int64_t)(number + copysign(0.5, number)) : 0;
}

static inline int64_t encode(Form form, double value) {
    switch (form.kind) {
    case FORM_FLOAT:
        return float_code(value);
    case FORM_DECIMAL:
        return nearest_integer(value * powers_of_ten[form.decimals]);
    case FORM_SCALED_INTEGER:
        return nearest_integer((value - form.scaling.offset) / form.scaling.scale);
    case FORM_SCALED_FLOAT:
        return float_code((value - form.scaling.offset) / form.scaling.scale);
    default:
        return ordered(bits_of(value), INT64_MAX);
    }
}

static inline double decode(Form form, int64_t code) {
    switch (form.kind) {
    case FORM_FLOAT:
        return float_of(code);
    case FORM_DECIMAL:
        return (double)code / powers_of_ten[form.decimals];
    case FORM_SCALED_INTEGER:
        return (double)code * form.scaling.scale + form.scaling.offset;
    case FORM_SCALED_FLOAT:
        return float_of(code) * form.scaling.scale + form.scaling.offset;
    default:
        return number_of(ordered(code, INT64_MAX));
    }
}

static inline bool fits(Form form, const double *values, size_t count, int64_t *codes) {
    for (size_t i = 0; i < count; i++) {
        codes[i] = encode(form, values[i]);
        if (bits_of(decode(form, codes[i])) != bits_of(values[i]))
            return false;
    }
    return true;
}

/* The first form that fits, the most compact ones first. A wrong one mostly fails at the first value. */
static Form choose_form(const double *values, size_t count, Scaling scaling, int64_t *codes) {
    const bool scaled = scaling.scale != 1 || scaling.offset != 0;
    const Form whole = {.kind = FORM_DECIMAL}, single = {.kind = FORM_FLOAT}, any = {.kind = FORM_DOUBLE};
    const Form counts = {FORM_SCALED_INTEGER, 0, scaling}, scaled_single = {FORM_SCALED_FLOAT, 0, scaling};
    if (fits(whole, values, count, codes))
        return whole;
    if (scaled && fits(counts, values, count, codes))
        return counts;
    if (fits(single, values, count, codes))
        return single;
    if (scaled && fits(scaled_single, values, count, codes))
        return scaled_single;
    for (Form decimal = {.kind = FORM_DECIMAL, .decimals = 1}; decimal.decimals < COUNT_OF(powers_of_ten);
         decimal.decimals++)
        if (fits(decimal, values, count, codes))
            return decimal;
    fits(any, values, count, codes);
    return any;
}

/* Round numbers end in zero bytes, which come first this way and so take no room. */
static void put_double(Bytes *out, double number) {
    put_unsigned(out, __builtin_bswap64((uint64_t)bits_of(number)));
}

static double take_double(Reader *in) {
    return number_of((int64_t)__builtin_bswap64(take_unsigned(in)));
}

static void put_form(Bytes *out, Form form) {
    put_unsigned(out, form.kind + 8 * form.decimals);
    if (form.kind == FORM_SCALED_INTEGER || form.kind == FORM_SCALED_FLOAT) {
        put_double(out, form.scaling.scale);
        put_double(out, form.scaling.offset);
    }
}

static Form take_form(Reader *in) {
    const size_t header = take_count(in, 8 * COUNT_OF(powers_of_ten) - 1);
    Form form = {.kind = (FormKind)(header % 8), .decimals = header / 8};
    *in->damaged |= form.kind >= FORM_COUNT;
    if (form.kind == FORM_SCALED_INTEGER || form.kind == FORM_SCALED_FLOAT) {
        form.scaling.scale = take_double(in);
        form.scaling.offset = take_double(in);
    }
    return form;
}

/* The number of NaNs, their places if there are any, and then the other values. */
void pack_numbers(Bytes *out, double *values, size_t count, Scaling scaling, int64_t *scratch) {
    size_t known = 0, unknown = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            scratch[unknown++] = (int64_t)i;
        else
            values[known++] = values[i];
    }
    put_unsigned(out, unknown);
    pack_integers(out, scratch, unknown);
    put_form(out, choose_form(values, known, scaling, scratch));
    pack_integers(out, scratch, known);
}

void unpack_numbers(Reader *in, double *values, size_t count, int64_t *scratch) {
    const size_t unknown = take_count(in, count), known = count - unknown;
    const int64_t *codes = scratch + unknown;
    unpack_integers(in, scratch, unknown);
    const Form form = take_form(in);
    unpack_integers(in, scratch + unknown, known);
    for (size_t i = 0, gaps = 0; i < count; i++) {
        if (gaps < unknown && scratch[gaps] == (int64_t)i) {
            values[i] = NAN;
            gaps++;
        } else if (i - gaps < known) {
            values[i] = decode(form, codes[i - gaps]);
        } else {
            *in->damaged = true;
            values[i] = NAN;
        }
    }
}
