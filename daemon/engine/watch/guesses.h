/* An input that is missing, now or in the models' history, is guessed. A guess may raise an alert, but never clears
 * one. */
#pragma once

#include <math.h>

#include "daemon/engine/monitor.h"

/* For what was judged on these current values of the monitor's inputs. */
static inline Condition condition_on_inputs(const Monitor *monitor, const double *inputs, bool present) {
    for (size_t i = 0; !present && i < monitor->config->inputs.count; i++)
        if (isnan(inputs[i]) || monitor->unlearnt)
            return CONDITION_UNKNOWN;
    return present ? CONDITION_PRESENT : CONDITION_ABSENT;
}
