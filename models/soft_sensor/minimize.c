#include "models/soft_sensor/minimize.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "models/linear_algebra.h"

enum { MEMORY = 20 };

#define LONGEST_STEP 3.0
#define ENOUGH_DECREASE 1e-4
#define FLAT 1e-3

/* The latest steps and the changes of the gradient along them, in rings. */
typedef struct {
    size_t size, count;
    double *steps, *changes;
    double curvatures[MEMORY];
} Trail;

static void choose_direction(const Trail *trail, const double *gradient, double *direction) {
    const size_t size = trail->size, oldest = trail->count - MIN(trail->count, MEMORY);
    double shares[MEMORY];
    for (size_t i = 0; i < size; i++)
        direction[i] = -gradient[i];
    for (size_t k = trail->count; k-- > oldest;) {
        const size_t slot = k % MEMORY;
        shares[slot] = vector_dot(trail->steps + slot * size, direction, size) / trail->curvatures[slot];
        vector_add_scaled(direction, -shares[slot], trail->changes + slot * size, size);
    }
    const size_t newest = (trail->count + MEMORY - 1) % MEMORY;
    const double *change = trail->changes + newest * size;
    const double scale = trail->count ? trail->curvatures[newest] / vector_dot(change, change, size)
                                      : 0.3 / (1 + sqrt(vector_dot(gradient, gradient, size)));
    for (size_t i = 0; i < size; i++)
        direction[i] *= scale;
    for (size_t k = oldest; k < trail->count; k++) {
        const size_t slot = k % MEMORY;
        const double back = vector_dot(trail->changes + slot * size, direction, size) / trail->curvatures[slot];
        vector_add_scaled(direction, shares[slot] - back, trail->steps + slot * size, size);
    }
}

static void remember(Trail *trail, const double *from, const double *to, const double *old_gradient,
                     const double *gradient) {
    const size_t size = trail->size, slot = trail->count % MEMORY;
    double curvature = 0;
    for (size_t i = 0; i < size; i++)
        curvature += (to[i] - from[i]) * (gradient[i] - old_gradient[i]);
    if (!(curvature > 1e-12))
        return;
    for (size_t i = 0; i < size; i++) {
        trail->steps[slot * size + i] = to[i] - from[i];
        trail->changes[slot * size + i] = gradient[i] - old_gradient[i];
    }
    trail->curvatures[slot] = curvature;
    trail->count++;
}

void minimize(Objective *objective, void *context, double *point, size_t size, size_t evaluations) {
    AUTO_FREE double *space = NEW(double, (2 * MEMORY + 4) * size);
    double *gradient = space, *direction = space + size, *tried = space + 2 * size, *tried_gradient = space + 3 * size;
    Trail trail = {.size = size, .steps = space + 4 * size, .changes = space + (4 + MEMORY) * size};
    double value = objective(context, point, gradient), stride = 1;
    for (size_t used = 1; used < evaluations && isfinite(value); used++) {
        choose_direction(&trail, gradient, direction);
        const double slope = vector_dot(direction, gradient, size);
        if (!(slope < -FLAT))
            return;
        stride = fmin(stride, LONGEST_STEP / sqrt(vector_dot(direction, direction, size)));
        memcpy(tried, point, size * sizeof *tried);
        vector_add_scaled(tried, stride, direction, size);
        const double found = objective(context, tried, tried_gradient);
        if (!(found <= value + ENOUGH_DECREASE * stride * slope)) {
            /* The bottom of the parabola through what is known. */
            const double bottom = -slope * stride / (2 * (found - value - slope * stride));
            stride *= bottom > 0.1 ? fmin(bottom, 0.5) : 0.1;
            continue;
        }
        remember(&trail, point, tried, gradient, tried_gradient);
        memcpy(point, tried, size * sizeof *point);
        memcpy(gradient, tried_gradient, size * sizeof *gradient);
        value = found;
        stride = 1;
    }
}
