/* Periods of a tag or a monitor that operators took out of learning. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef struct Exclusions Exclusions;

Exclusions *exclusions_create(const Config *config, const json_t *saved);
void exclusions_destroy(Exclusions *exclusions);
json_t *exclusions_save(const Exclusions *exclusions);

/* "exclude", "include" and "exclusions". */
Status exclusions_request(Exclusions *exclusions, Time now, const json_t *request, json_t *reply, Error *error);

/* Whether the monitor's frame of that time, with lags that reach so far back, was made from anything excluded. */
bool exclusions_cover(const Exclusions *exclusions, size_t monitor, Time time, Duration lag_reach);

/* Makes missing each feature of that frame that was, and returns how many had a value. */
size_t exclusions_blank(const Exclusions *exclusions, size_t monitor, Time time, Duration lag_reach, double *features,
                        size_t width);
