/* How a link is doing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For people; it names the likely cause. */
typedef struct {
    char text[320];
} Reason;

typedef struct {
    int unit;
    Reason reason;
} DeadUnit;

/* A link is down when it cannot be opened, when none of its units answers, or when its heartbeat stands still. Dead
 * units are listed only while it is up, so that one fault makes one alert. */
typedef struct {
    bool up;
    Reason reason; /* empty while it is up */
    const DeadUnit *dead_units;
    size_t dead_unit_count;
    uint64_t revision; /* rises when `up` or the set of dead units changes; 1 in the first cycle */
} LinkHealth;
