#include "models/lbfgs.h"

#include <math.h>
#include <string.h>

#include "models/kernels/kernels.h"

/* Armijo's condition: a step must gain this share of what its slope promised. */
#define SUFFICIENT_DECREASE 1e-4

typedef struct {
    float *point, *gradient;
    double value;
} Position;

struct Lbfgs {
    LbfgsRules rules;
    size_t dimensions;
    Objective *objective;
    void *context;
    float *direction; /* also the start of the one allocation that holds all vectors */
    Position here, next;
    LbfgsMemory memory;
};

Lbfgs *lbfgs_create(const LbfgsRules *rules, size_t dimensions, Objective *objective, void *context) {
    const size_t size = padded(dimensions);
    float *vectors = floats_zeroed((5 + 2 * rules->memory) * size);
    Lbfgs *search = NEW(Lbfgs, 1);
    *search = (Lbfgs){.rules = *rules,
                      .dimensions = dimensions,
                      .objective = objective,
                      .context = context,
                      .direction = vectors,
                      .here = {vectors + size, vectors + 2 * size, 0},
                      .next = {vectors + 3 * size, vectors + 4 * size, 0},
                      .memory = {.size = size,
                                 .capacity = rules->memory,
                                 .steps = vectors + 5 * size,
                                 .changes = vectors + (5 + rules->memory) * size}};
    return search;
}

void lbfgs_destroy(Lbfgs *search) {
    if (search)
        free(search->direction);
    free(search);
}

void lbfgs_start(Lbfgs *search, const float *point) {
    memcpy(search->here.point, point, search->dimensions * sizeof *point);
    search->memory.count = 0;
    search->here.value = search->objective(search->context, search->here.point, search->here.gradient);
}

static double first_length(const Lbfgs *search) {
    double squares = 0;
    for (size_t i = 0; isfinite(search->rules.longest_step) && i < search->dimensions; i++)
        squares += (double)search->direction[i] * search->direction[i];
    return fmin(1, search->rules.longest_step / sqrt(squares));
}

bool lbfgs_step(Lbfgs *search, size_t *evaluations_left) {
    Position *here = &search->here, *next = &search->next;
    const size_t size = search->memory.size;
    const double slope = kernels()->lbfgs_direction(&search->memory, here->gradient, search->direction);
    const double least = search->rules.least_gain + search->rules.least_relative_gain * fabs(here->value);
    for (double length = first_length(search); (-slope * length > least) && *evaluations_left; --*evaluations_left) {
        memcpy(next->point, here->point, size * sizeof(float));
        kernels()->add_scaled_floats(next->point, (float)length, search->direction, size);
        next->value = search->objective(search->context, next->point, next->gradient);
        const double change = next->value - here->value;
        if (change <= SUFFICIENT_DECREASE * length * slope) {
            kernels()->lbfgs_remember(&search->memory, here->point, next->point, here->gradient, next->gradient);
            const Position left = *here;
            *here = *next;
            *next = left;
            --*evaluations_left;
            return true;
        }
        const double parabola_bottom = -slope * length / (2 * (change - slope * length));
        length *= fmin(fmax(parabola_bottom, 0.1), 0.5);
    }
    return false;
}

const float *lbfgs_point(const Lbfgs *search) {
    return search->here.point;
}

double lbfgs_value(const Lbfgs *search) {
    return search->here.value;
}
