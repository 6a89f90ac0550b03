/* The properties whose limits advice must keep: the one asked about, and then the others of its line. */
#pragma once

#include "daemon/engine/advice/what_if.h"

typedef struct {
    WhatIf *what_if;
    Range limits;
    Prospect now;
    bool moved;          /* a lever moves it by enough to tell */
    int failed;          /* while a failed board's alert stands: -1 if that was under its limit, 1 if over */
    char unchecked[320]; /* why settings cannot be tried on it, or empty */
} Property;

typedef ARRAY(Property) Properties;

/* Of `monitors`, those of the asked one's line that the lab tests against a limit. */
Properties properties_gather(const Monitor *asked, const Monitor *const *monitors, size_t count);
void properties_clear(Properties *properties);

/* Holds every input that reads what `input` does; NaN puts back what is live. */
void property_set(const Property *property, const InputConfig *input, double value);

/* Notes what the lever does to the property. If a board of it has failed, narrows the lever to what makes it no worse,
 * and returns whether that cut anything off. */
bool property_meet_lever(Property *property, const InputConfig *input, Lever *lever);

/* 0 if the risk is within `allowed`. Unlike a risk, it goes on growing far past the limit. */
double property_excess(const Property *property, const Prospect *prospect, double allowed);

static inline const MonitorConfig *property_config(const Property *property) {
    return property->what_if->monitor->config;
}
