#include "models/json_arrays.h"

#include <math.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model files hold little-endian numbers");

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static size_t encoded_length(size_t size) {
    return (size + 2) / 3 * 4;
}

static json_t *encode(const uint8_t *bytes, size_t size) {
    AUTO_FREE char *text = NEW(char, encoded_length(size) + 1);
    for (size_t first = 0; first < size; first += 3) {
        const size_t count = MIN(size - first, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[first + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            text[first / 3 * 4 + i] = i <= count ? alphabet[group >> (18 - 6 * i) & 63] : '=';
    }
    return memory_check(json_stringn_nocheck(text, encoded_length(size)));
}

static bool decode(const json_t *json, uint8_t *bytes, size_t size) {
    if (!json_holds_bytes(json, size))
        return false;
    uint8_t place[256] = {0}; /* in the alphabet, from 1 */
    for (uint8_t i = 0; i < 64; i++)
        place[(uint8_t)alphabet[i]] = (uint8_t)(i + 1);
    const uint8_t *text = (const uint8_t *)json_string_value(json);
    for (size_t first = 0; first < size; first += 3, text += 4) {
        const size_t count = MIN(size - first, 3);
        uint32_t group = 0;
        for (size_t i = 0; i <= count; i++) {
            if (!place[text[i]])
                return false;
            group |= (place[text[i]] - 1U) << (18 - 6 * i);
        }
        for (size_t i = 0; i < count; i++)
            bytes[first + i] = (uint8_t)(group >> (16 - 8 * i));
    }
    return true;
}

json_t *doubles_to_json(const double *values, size_t count) {
    return encode((const uint8_t *)values, count * sizeof *values);
}

json_t *integers_to_json(const int64_t *values, size_t count) {
    return encode((const uint8_t *)values, count * sizeof *values);
}

json_t *floats_to_json(const float *values, size_t count) {
    return encode((const uint8_t *)values, count * sizeof *values);
}

bool json_holds_bytes(const json_t *json, size_t size) {
    return json_is_string(json) && json_string_length(json) == encoded_length(size);
}

bool doubles_from_json(const json_t *json, double *values, size_t count) {
    return decode(json, (uint8_t *)values, count * sizeof *values);
}

bool integers_from_json(const json_t *json, int64_t *values, size_t count) {
    return decode(json, (uint8_t *)values, count * sizeof *values);
}

bool floats_from_json(const json_t *json, float *values, size_t count) {
    bool finite = decode(json, (uint8_t *)values, count * sizeof *values);
    for (size_t i = 0; finite && i < count; i++)
        finite = isfinite(values[i]);
    return finite;
}
