/* A stopped PLC may go on serving its last values. Only a tag that its program keeps changing shows that it runs. */
#pragma once

#include <math.h>

#include "base/timestamp.h"

typedef enum {
    PULSE_AWAITED, /* no change yet, but it is too early to complain */
    PULSE_BEATING,
    PULSE_STOPPED,
} Pulse;

typedef struct {
    double value; /* NaN after a failed read, so a change across an outage does not count */
    Time since;   /* the last change, or the first reading */
    bool has_beaten;
} Heartbeat;

static inline Heartbeat heartbeat_start(void) {
    return (Heartbeat){.value = NAN, .since = NO_TIME};
}

static inline void heartbeat_read(Heartbeat *heartbeat, double value, Time now) {
    if (isfinite(value) && isfinite(heartbeat->value) && value != heartbeat->value) {
        heartbeat->since = now;
        heartbeat->has_beaten = true;
    } else if (heartbeat->since == NO_TIME) {
        heartbeat->since = now;
    }
    heartbeat->value = value;
}

static inline Pulse heartbeat_pulse(const Heartbeat *heartbeat, Duration timeout, Time now) {
    if (heartbeat->since != NO_TIME && now - heartbeat->since > timeout)
        return PULSE_STOPPED;
    return heartbeat->has_beaten ? PULSE_BEATING : PULSE_AWAITED;
}
