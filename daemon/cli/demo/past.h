/* Gives a made-up site the record that a service would have left. */
#pragma once

#include "config/config.h"

/* Plays the store's samples and lab results through an engine, and stores the estimates, alerts and models from `start`
 * on. No service may be running. Never for a real plant, whose record holds only what was said at the time. */
Status estimate_the_past(const char *config_path, Time start, Error *error);
