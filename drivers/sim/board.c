#include "drivers/sim/board.h"

#include <math.h>

/* From the former. */
#define PRESS_FROM_M 50.0
#define PRESS_TO_M 92.0
#define SAW_M 120.0
#define STEP_SECONDS 60.0
enum { STEPS_IN_BIN = 6 };

/* When the odometer showed `metres`, in steps and fractions of one. */
static double moment_at(const LineHistory *history, double metres) {
    size_t step = history->count - 1;
    while (line_step(history, step)->odometer_m > metres)
        step--;
    const LineStep *found = line_step(history, step);
    return (double)step + (metres - found->odometer_m) / (found->speed_m_per_s * STEP_SECONDS);
}

/* Degree-seconds above the boiling point between two moments. */
static double heat_between(const LineHistory *history, double from, double to) {
    double heat = 0;
    for (size_t step = (size_t)from; (double)step < to; step++) {
        const double share = fmin(to, (double)step + 1) - fmax(from, (double)step);
        heat += share * STEP_SECONDS * (line_step(history, step)->temperature - 100);
    }
    return heat;
}

/* Around 1. More heat helps less and less, and damp chips take longer to heat through. */
static double cure(double heat, const PressProduct *product, double moisture) {
    const double usual_heat = (PRESS_TO_M - PRESS_FROM_M) / product->speed_m_per_s * 110;
    const double dose = heat / usual_heat / (1 + 0.04 * (moisture - 7));
    return (1 - exp(-2 * dose * dose)) / (1 - exp(-2));
}

/* Around 1. The core is where a board breaks, so the surface's glue counts for little. */
static double gluing(const LineStep *blended) {
    const double resin = (1 - exp(-blended->core_resin / 20)) / (1 - exp(-8.0 / 20));
    const double surface = 1 + 0.08 * (blended->surface_resin / 10.5 - 1);
    const double dampness = (blended->moisture - 7) / 5;
    return resin * surface * blended->resin_strength *
           exp(blended->wood - 0.2 * blended->nozzle_clog - dampness * dampness);
}

Board board_at_saw(const LineHistory *history, double fraction) {
    const LineStep *latest = line_step(history, history->count - 1);
    const double formed_m = latest->odometer_m + fraction * STEP_SECONDS * latest->speed_m_per_s - SAW_M;
    const size_t formed_in = (size_t)moment_at(history, formed_m);
    const LineStep *formed = line_step(history, formed_in), *blended = line_step(history, formed_in - STEPS_IN_BIN);
    const double entered = moment_at(history, formed_m + PRESS_FROM_M),
                 left = moment_at(history, formed_m + PRESS_TO_M);
    const LineStep *pressed = line_step(history, (size_t)left);

    const PressProduct *product = formed->product;
    const double swelling = pressed->thickness_mm / pressed->product->thickness_mm;
    const double density = formed->mat_weight / swelling;
    const double bond = product->usual_bond * gluing(blended) * density * density *
                        cure(heat_between(history, entered, left), product, blended->moisture) *
                        (1 + formed->forming - 0.15 * formed->upset);
    return (Board){product, bond, blended->core_resin};
}
