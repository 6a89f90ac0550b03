/* The demo's config: the examples', with times divided and speeds multiplied by DEMO_SPEEDUP. */
#pragma once

#define DEMO_LINE "simulated_press"

enum { DEMO_SPEEDUP = 120, DEMO_BELTS = 4 };

/* Its first monitors are the press's, in the order of BoardProperty. Free it. */
char *demo_config_text(int plant_port, int web_port);
