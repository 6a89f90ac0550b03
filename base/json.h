/* Jansson, with this project's conventions: what is unknown (NaN, NULL, NO_TIME) is null. */
#pragma once

#include <jansson.h>

#include "base/memory.h"
#include "base/timestamp.h"

DEFINE_AUTO(json_t, json_decref)

json_t *json_from_number(double number);
json_t *json_from_numbers(const double *numbers, size_t count);

/* Bytes that are not UTF-8 become '?'. */
json_t *json_from_text(const char *text);

/* For a field in which an empty text stands for "none": that is null too. */
json_t *json_from_filled_text(const char *text);

/* ISO 8601, for output. Stored state keeps Time as a plain integer instead. */
json_t *json_from_time(Time time);

/* An object's member: NaN, NULL, false or `fallback` where it is missing or of another type. */
double json_get_number(const json_t *object, const char *key);
const char *json_get_text(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key, int64_t fallback);

/* One that json_from_time() wrote, or else NO_TIME. */
Time json_get_time(const json_t *object, const char *key);

/* False unless `array` holds exactly `count` numbers or nulls. */
bool json_to_numbers(const json_t *array, double *numbers, size_t count);

/* The texts of an array with `separator` between them; free it. */
char *json_join(const json_t *texts, const char *separator);

/* One line for people and scripts, without the last digits' binary noise. */
void json_print(const json_t *value, FILE *stream);

/* Compact text that reads back exactly; free it. */
char *json_exact_text(const json_t *value);
