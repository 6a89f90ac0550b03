/* A Gaussian process that takes in each new result at once, at the cost of one more row of its Cholesky factor. */
#pragma once

#include "models/soft_sensor/kernel.h"

typedef struct Process Process;

/* `rows` must not be empty. Neither they nor any material given later may have holes. */
Process *process_create(const Layout *layout, View view, const Kernel *kernel, const Dataset *rows);
void process_destroy(Process *process);
DEFINE_AUTO(Process, process_destroy)

/* A result far from what was expected pulls no harder than one a few deviations away. */
void process_add(Process *process, const Material *material, const Verified *result);

/* In the target's units. Only the smooth view tells the parts of `value`. */
typedef struct {
    double value;
    double moving, offset; /* the kernel's parts of those names */
    double bias;           /* what the rows added since its creation changed */
    double deviation;      /* of the next result; only the sharp view has it */
} Forecast;

/* From the first `known` rows, or from all if that is NONE. */
Forecast process_forecast(Process *process, const Material *material, size_t known);

/* For the sharp view, from all rows, and for material that comes in a stream. The deviation takes time square in the
 * rows and changes slowly, so the last one stands while the material has hardly changed. */
Forecast process_follow(Process *process, const Material *material);

/* The value alone, from all rows, which is much cheaper. */
double process_value(Process *process, const Material *material);

/* How many rows had been reported at `time`, not counting any that stand after a later one. */
size_t process_known_at(const Process *process, double time);

/* For the sharp view: the value's slope along each feature. */
void process_slopes(Process *process, const Material *material, double *slopes);

/* The noise to add to a row so that it pulls as little as process_add() would have let it. */
double process_distrust(const Process *process, size_t row);

bool process_knows_product(const Process *process, double product);
