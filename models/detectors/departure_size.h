/* The present size of a departure: a fading mean, which starts afresh when the departure jumps. */
#pragma once

#include "base/json.h"

/* Each is summed over seconds. */
typedef struct {
    double seconds, amount, expected, scatter;
} SizeSums;

/* Ready when zeroed. */
typedef struct {
    SizeSums all, jump; /* the second is of the latest values, while they all lie far to one side */
} DepartureSize;

/* `amount` is the measurement less what was expected. A jump counts once it has lasted for `brief`. */
void departure_size_add(DepartureSize *size, double amount, double expected, double scatter, Duration length,
                        Duration brief, Duration memory);

/* With their sign; NaN before the first value. */
double departure_amount(const DepartureSize *size);
double departure_percent(const DepartureSize *size);
double departure_in_scatters(const DepartureSize *size);

json_t *departure_size_to_json(const DepartureSize *size);
DepartureSize departure_size_from_json(const json_t *json);
