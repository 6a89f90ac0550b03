/* The lab properties of one line meet the same causes that no sensor sees, so what surprises the lab in one foretells
 * a little of the others. How much is learnt from the results alone, and nothing of it is saved. */
#pragma once

#include "daemon/engine/watch/lab.h"

Companions *companions_create(const Config *site);
void companions_destroy(Companions *companions);

/* As for lab_watch_results(). They replace that monitor's earlier ones. */
void companions_take(Companions *companions, size_t monitor, const WatchedResult *results, size_t count);

/* What the other properties' results add to an estimate of material of that time, as a share of its size. */
double companions_share(Companions *companions, size_t monitor, Time time);
