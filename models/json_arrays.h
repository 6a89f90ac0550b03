/* Long lists of numbers inside JSON, as Base64 of their little-endian IEEE 754 bytes. They read back exactly, in a
 * fraction of the time and memory that one JSON value for each number takes. */
#pragma once

#include "base/json.h"

json_t *doubles_to_json(const double *values, size_t count);
json_t *integers_to_json(const int64_t *values, size_t count);
json_t *floats_to_json(const float *values, size_t count);

/* Whether `json` has the length of so many bytes: ask before allocating for it. */
bool json_holds_bytes(const json_t *json, size_t size);

/* False unless `json` holds exactly `count` numbers. Floats must also be finite. */
bool doubles_from_json(const json_t *json, double *values, size_t count);
bool integers_from_json(const json_t *json, int64_t *values, size_t count);
bool floats_from_json(const json_t *json, float *values, size_t count);
