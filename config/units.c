#include "config/units.h"

#include "base/memory.h"
#include "base/text.h"

typedef enum { PRESSURE, TEMPERATURE, POWER, ENERGY, LENGTH, SPEED, MASS, FLOW, MASS_FLOW, DENSITY, TIME } Quantity;

typedef struct {
    const char *spelling; /* as plain_spelling() gives it */
    Quantity quantity;
    Linear to_common;
} Unit;

// clang-format off
static const Unit known[] = {
    {"Pa", PRESSURE, {1e-3, 0}}, {"hPa", PRESSURE, {0.1, 0}}, {"mbar", PRESSURE, {0.1, 0}}, {"kPa", PRESSURE, {1, 0}},
    {"bar", PRESSURE, {100, 0}}, {"MPa", PRESSURE, {1000, 0}}, {"N/mm2", PRESSURE, {1000, 0}},
    {"GPa", PRESSURE, {1e6, 0}}, {"psi", PRESSURE, {6.894757, 0}}, {"kgf/cm2", PRESSURE, {98.0665, 0}},
    {"C", TEMPERATURE, {1, 0}}, {"K", TEMPERATURE, {1, -273.15}}, {"F", TEMPERATURE, {5.0 / 9, -160.0 / 9}},
    {"W", POWER, {1, 0}}, {"kW", POWER, {1e3, 0}}, {"MW", POWER, {1e6, 0}},
    {"Wh", ENERGY, {1, 0}}, {"kWh", ENERGY, {1e3, 0}}, {"MWh", ENERGY, {1e6, 0}},
    {"mm", LENGTH, {1, 0}}, {"cm", LENGTH, {10, 0}}, {"m", LENGTH, {1000, 0}}, {"in", LENGTH, {25.4, 0}},
    {"mm/s", SPEED, {60, 0}}, {"m/s", SPEED, {60000, 0}}, {"m/min", SPEED, {1000, 0}}, {"ft/min", SPEED, {304.8, 0}},
    {"g", MASS, {1, 0}}, {"kg", MASS, {1e3, 0}}, {"t", MASS, {1e6, 0}}, {"lb", MASS, {453.59237, 0}},
    {"L/h", FLOW, {1, 0}}, {"L/min", FLOW, {60, 0}}, {"L/s", FLOW, {3600, 0}}, {"m3/h", FLOW, {1000, 0}},
    {"kg/h", MASS_FLOW, {1, 0}}, {"kg/min", MASS_FLOW, {60, 0}}, {"kg/s", MASS_FLOW, {3600, 0}},
    {"t/h", MASS_FLOW, {1000, 0}},
    {"kg/m3", DENSITY, {1, 0}}, {"g/cm3", DENSITY, {1000, 0}}, {"lb/ft3", DENSITY, {16.018463, 0}},
    {"ms", TIME, {1, 0}}, {"s", TIME, {1e3, 0}}, {"min", TIME, {6e4, 0}}, {"h", TIME, {3.6e6, 0}},
};
// clang-format on

/* Without spaces and degree signs, and with powers as digits. Free it. */
static char *plain_spelling(const char *units) {
    static const char *const respelt[][2] = {{" ", ""}, {"^", ""}, {"°", ""}, {"deg", ""}, {"²", "2"}, {"³", "3"}};
    char *plain = text_copy(units), *end = plain;
    while (*units) {
        size_t i = 0;
        while (i < COUNT_OF(respelt) && strncmp(units, respelt[i][0], strlen(respelt[i][0])) != 0)
            i++;
        if (i == COUNT_OF(respelt)) {
            *end++ = *units++;
        } else {
            end = stpcpy(end, respelt[i][1]);
            units += strlen(respelt[i][0]);
        }
    }
    *end = '\0';
    return plain;
}

/* Case counts only in a leading m, which is milli or mega. */
static bool spelt_alike(const char *a, const char *b) {
    return strcasecmp(a, b) == 0 && ((*a != 'm' && *a != 'M') || *a == *b);
}

static const Unit *find_unit(const char *plain) {
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (spelt_alike(known[i].spelling, plain))
            return &known[i];
    return NULL;
}

Linear units_conversion(const char *from, const char *to) {
    if (!from || !to || !*from || !*to || text_equal(from, to))
        return LINEAR_SAME;
    AUTO_FREE char *plain_from = plain_spelling(from);
    AUTO_FREE char *plain_to = plain_spelling(to);
    if (spelt_alike(plain_from, plain_to))
        return LINEAR_SAME;
    const Unit *old = find_unit(plain_from), *new = find_unit(plain_to);
    if (!old || !new || old->quantity != new->quantity)
        return LINEAR_UNKNOWN;
    return (Linear){old->to_common.gain / new->to_common.gain,
                    (old->to_common.shift - new->to_common.shift) / new->to_common.gain};
}

bool units_are_temperature(const char *units) {
    return units && *units && linear_is_known(units_conversion(units, "C"));
}
