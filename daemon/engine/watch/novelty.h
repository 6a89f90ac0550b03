/* The `novelty` alert: the inputs have been outside the models' experience for a while. */
#pragma once

#include "daemon/engine/monitor.h"
#include "models/detectors/experience.h"

typedef struct {
    Alert *alert;
    Duration outside; /* time spent outside, less what has been worked off inside */
    Time since;
    bool lasting; /* `outside` has passed the hold and is not yet worked off */
} NoveltyWatch;

typedef struct {
    const Experience *experience;
    const double *row; /* the monitor's inputs; any further columns tell products apart */
    Familiarity familiarity;
    Time unexplained_since; /* from when a measured target has been off while not familiar, or 0 */
    bool urgent;            /* shortens the hold, though not to less than a product change upsets the inputs */
    const double *suspects; /* `row` with NaN for the inputs that are not to be named, or NULL */
    bool nameless;          /* only such inputs are outside */
} NoveltySight;

NoveltyWatch novelty_watch_start(const Monitor *monitor, const json_t *saved);
json_t *novelty_watch_save(const NoveltyWatch *watch);

/* `sight` is NULL at a tick that cannot be judged. */
void novelty_watch_tick(NoveltyWatch *watch, const Monitor *monitor, const Estimate *estimate,
                        const NoveltySight *sight);

/* After a person has had the conditions learnt, the time outside need not be worked off. */
void novelty_watch_relent(NoveltyWatch *watch);
