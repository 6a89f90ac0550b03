#include "drivers/sim/board.h"

#include <math.h>

/* From the former. */
#define PRESS_FROM_M 50.0
#define PRESS_TO_M 92.0
#define SAW_M 120.0
#define STEP_SECONDS 60.0
#define USUAL_DENSITY 650.0    /* kg/m3 */
#define USUAL_FORMALDEHYDE 6.5 /* mg/100 g */
enum { STEPS_IN_BIN = 6 };

Range product_limits(const PressProduct *product, BoardProperty property) {
    const Range limits[PROPERTY_COUNT] = {[BOND] = {product->low_limit, INFINITY},
                                          [BENDING] = {product->least_bending, INFINITY},
                                          [SWELLING] = {-INFINITY, product->most_swelling},
                                          [DENSITY] = {610, 690},
                                          [FORMALDEHYDE] = {-INFINITY, 8}};
    return limits[property];
}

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

/* Around 1. More heat helps less and less, damp chips take longer to heat through, and hardener speeds the
 * resin's setting. */
static double cure(double heat, const PressProduct *product, const LineStep *blended) {
    const double usual_heat = (PRESS_TO_M - PRESS_FROM_M) / product->speed_m_per_s * 110;
    const double dose = heat / usual_heat / (1 + 0.04 * (blended->moisture - 7));
    return (1 - exp(-2 * dose * dose * blended->hardener)) / (1 - exp(-2));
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
    const double density = formed->mat_weight / (pressed->thickness_mm / pressed->product->thickness_mm);
    const double glued = gluing(blended), cured = cure(heat_between(history, entered, left), product, blended);
    const double laid = 1 + formed->forming - 0.15 * formed->upset;
    const double resin = (CORE_SHARE * blended->core_resin + (1 - CORE_SHARE) * blended->surface_resin) /
                         (CORE_SHARE * 8 + (1 - CORE_SHARE) * 10.5);
    Board board = {.product = product, .order = formed->order, .resin_percent = blended->core_resin};
    board.properties[BOND] = product->usual_bond * glued * density * density * cured * laid;
    /* The faces carry a bending load. Pressed chips spring back in water, and glue holds them. Resin that has not set
     * gives off formaldehyde. */
    board.properties[BENDING] = product->usual_bending * density * density * (1 + 0.4 * formed->forming) *
                                cbrt(glued * cured * blended->surface_resin / 10.5);
    board.properties[SWELLING] = product->usual_swelling * density / sqrt(glued * cured);
    board.properties[DENSITY] = USUAL_DENSITY * density * (1 + 0.1 * formed->forming);
    board.properties[FORMALDEHYDE] = USUAL_FORMALDEHYDE * resin * (1 + 0.05 * (blended->moisture - 7)) / sqrt(cured);
    return board;
}
