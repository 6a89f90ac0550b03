/* The demo's switches for the plant's faults. They are in a file, which the dashboard shows and changes. */
#pragma once

#include "daemon/cli/demo/site.h"

/* Writes the switches, all off. */
Status demo_faults_offer(const DemoSite *site, Error *error);

/* Makes the plant follow the switches. `on` has what it did so far, for each of plant_faults. Gives the first fault
 * that changed, or NULL. */
Status demo_faults_follow(const DemoSite *site, bool *on, const PlantFault **changed, Error *error);
