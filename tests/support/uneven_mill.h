/* A simulated mill with 16 products of very uneven share, of which three come only after 30 days. Eight gauges explain
 * most of the bond. The rest is each product's own offset, a slow cause that no gauge sees, and a change of resin. */
#pragma once

#include "daemon/engine/playback/playback.h"

#define UNEVEN_PERIOD (10 * MINUTE)
#define UNEVEN_LAB_NOISE 0.045

typedef struct UnevenMill UnevenMill;

/* It has the line press1, with the monitor bond. */
Config *uneven_mill_config(void);

/* Free it. */
UnevenMill *uneven_mill_create(uint64_t seed, Time start);

typedef struct {
    double bond, limit;
    double share; /* of the volume, that its product has in the long run */
} UnevenBoard;

/* Call once a period. Gives the engine the readings, and returns the truth. */
UnevenBoard feed_uneven_mill(Playback *playback, const Config *config, UnevenMill *mill, Time now);
