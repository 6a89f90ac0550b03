/* The simulated press line's material: where each piece was at what time, and how it comes out. */
#pragma once

#include "drivers/sim/press.h"

#define CORE_SHARE 0.62 /* of the wood */

/* One step of running. The line's own time stands still during a stop, so the steps follow each other without gaps. */
typedef struct {
    const PressProduct *product; /* being formed */
    int order;
    double odometer_m; /* at the step's start */
    double speed_m_per_s;
    double core_resin, surface_resin; /* percent of dry wood */
    double hardener;                  /* against the recipe's */
    double moisture, temperature, thickness_mm;
    double mat_weight;        /* against the recipe's */
    double forming;           /* how well this piece of mat was laid, around 0 */
    double wood, nozzle_clog; /* around 0 */
    double resin_strength;    /* around 1 */
    double upset;             /* from 1 just after a start or a change, down to 0 */
} LineStep;

enum { LINE_MEMORY = 64 };

typedef struct {
    LineStep steps[LINE_MEMORY];
    size_t count; /* of all steps so far */
} LineHistory;

static inline const LineStep *line_step(const LineHistory *history, size_t step) {
    return &history->steps[step % LINE_MEMORY];
}

typedef struct {
    const PressProduct *product;
    int order;
    double properties[PROPERTY_COUNT], resin_percent;
} Board;

/* The board that is at the saw when the latest step is `fraction` done. The history must be full. */
Board board_at_saw(const LineHistory *history, double fraction);
