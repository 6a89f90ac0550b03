/* The demo's past: the simulated plant's last weeks, in the store as if the service had watched them. */
#pragma once

#include "drivers/sim/plant.h"

enum { DEMO_HISTORY_DAYS = 21 };

/* Its clock starts DEMO_HISTORY_DAYS of its own ago. */
Plant *demo_plant_create(void);

/* Runs the plant up to the present, and leaves it running steadily. */
Status demo_live_the_past(Plant *plant, const Config *config, const char *config_text, Error *error);
