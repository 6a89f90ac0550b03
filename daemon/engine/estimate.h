/* What a monitor says at one tick. */
#pragma once

#include "base/timestamp.h"

enum { PRODUCT_SIZE = 64 };

/* Stored by number: add only at the end. */
typedef enum {
    STATE_OK,
    STATE_DEGRADED,
    STATE_LEARNING,
    STATE_SETTLING,
    STATE_STOPPED,
    STATE_NO_DATA,
    STATE_COUNT
} MonitorState;

/* An unknown number is NaN, an unknown text is empty. */
typedef struct {
    Time time;
    double value;
    double low, high; /* a 90% interval for the next measurement */
    double measured;  /* for a target that is a tag */
    double bias;      /* the part of `value` that corrects the models by recent lab results */
    MonitorState state;
    int model; /* 0 while there is none */
    char product[PRODUCT_SIZE];
    char reason[200];
} Estimate;

static inline const char *monitor_state_name(MonitorState state) {
    static const char *const names[STATE_COUNT] = {"ok", "degraded", "learning", "settling", "stopped", "no_data"};
    return names[state];
}
