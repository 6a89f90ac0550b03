/* The `limit` alert: on the risk of an estimate, or on a measured target itself. */
#pragma once

#include "daemon/engine/attribution.h"
#include "daemon/engine/monitor.h"

typedef struct {
    Alert *alert;
    char product[PRODUCT_SIZE];
    Range earlier;   /* the limits of the product before */
    Time past_since; /* a measurement has been past a limit from then on, or NEVER */
    double level;    /* what is judged, smoothed */
    double wander;   /* its usual distance from that level */

    Attribution *attribution; /* names an estimate's causes; borrowed, and may be NULL */
    const Shift *shift;       /* says which of them have lasted; borrowed with it */
    char *blame;              /* those causes in words; NULL if they must be found again */
    Time blamed;              /* when they were found */
    double blamed_value;      /* and for which estimate */
} LimitWatch;

LimitWatch limit_watch_start(const Monitor *monitor, const json_t *saved);
void limit_watch_release(LimitWatch *watch);
json_t *limit_watch_save(const LimitWatch *watch);
void limit_watch_tick(LimitWatch *watch, const Monitor *monitor, const Frame *frame, const Estimate *estimate);
