#include "base/json.h"

#include <math.h>

json_t *json_from_number(double number) {
    /* Large counters would lose digits in json_print. */
    if (fabs(number) >= 1e15 && fabs(number) < 0x1p63 && number == trunc(number))
        return json_integer((json_int_t)number);
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_from_numbers(const double *numbers, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_from_number(numbers[i]));
    return array;
}

json_t *json_from_text(const char *text) {
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    AUTO_FREE char *mended = text_copy(text);
    for (char *at = mended; *at;) {
        const unsigned char first = (unsigned char)*at;
        const size_t length = first < 0x80 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
        AUTO(json_t) letter = json_stringn(at, strnlen(at, length));
        if (letter)
            at += length;
        else
            *at++ = '?';
    }
    return json_string(mended);
}

json_t *json_from_filled_text(const char *text) {
    return json_from_text(text && *text ? text : NULL);
}

json_t *json_from_time(Time time) {
    return time <= NO_TIME || time >= NEVER ? json_null() : json_string(time_iso(time).text);
}

static double number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

double json_get_number(const json_t *object, const char *key) {
    return number_or_nan(json_object_get(object, key));
}

const char *json_get_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

Time json_get_time(const json_t *object, const char *key) {
    const char *text = json_get_text(object, key);
    Time time;
    Error unreadable;
    return text && time_parse(text, &time, &unreadable) == OK ? time : NO_TIME;
}

bool json_get_flag(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

int64_t json_get_integer(const json_t *object, const char *key, int64_t fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool json_to_numbers(const json_t *array, double *numbers, size_t count) {
    if (!json_is_array(array) || json_array_size(array) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_array_get(array, i);
        if (!json_is_number(value) && !json_is_null(value))
            return false;
        numbers[i] = number_or_nan(value);
    }
    return true;
}

char *json_join(const json_t *texts, const char *separator) {
    char *joined = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&joined, &size));
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        fprintf(stream, "%s%s", i ? separator : "", text ? text : "");
    }
    fclose(stream);
    return joined;
}

void json_print(const json_t *value, FILE *stream) {
    json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
}

char *json_exact_text(const json_t *value) {
    return memory_check(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT));
}
