#include "daemon/engine/lab/lags.h"

enum { STEPS_IN_A_GAP = 16, MOST_FEATURES = 600, PERIODS_TO_SPLIT_A_STEP = 8 };

/* However rare the results, the windows reach back no further than a line's memory could. */
#define LONGEST_STEP (2 * HOUR)

Duration lab_step(const MonitorConfig *config, Duration spacing, Duration gap) {
    const Duration finest = MAX(config->period, spacing), wanted = MIN(gap / STEPS_IN_A_GAP, LONGEST_STEP);
    return finest * MAX(1, (wanted + finest / 2) / finest);
}

bool lab_step_is_off(Duration step, Duration wanted) {
    return step >= 2 * wanted || wanted >= 2 * step;
}

Lags lab_lags(const MonitorConfig *config, Duration step) {
    static const Lags choices[] = {{.count = 10, .edges = {0, 0.25, 1, 2, 4, 6, 9, 13, 18, 24, 32}},
                                   {.count = 9, .edges = {0, 1, 2, 4, 6, 9, 13, 18, 24, 32}},
                                   {.count = 3, .edges = {0, 2, 8, 32}},
                                   {.count = 0}};
    const Lags *choice = choices + (step < PERIODS_TO_SPLIT_A_STEP * config->period);
    while (choice->count && feature_count(config, choice) > MOST_FEATURES)
        choice++;
    Lags lags = *choice;
    lags.step = step;
    return lags;
}
