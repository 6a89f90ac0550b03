/* Three ways to choose the SVR's C, gamma and epsilon. */
#include <math.h>

#include "models/fish_swarm.h"
#include "models/learners/svr.h"
#include "models/learners/svr_folds.h"

enum { FISH_EVALUATIONS = 60, FAST_ROUNDS = 3 };

typedef enum { AXIS_C, AXIS_GAMMA, AXIS_EPSILON, AXES } Axis;

typedef struct {
    const Problem *problem;
    SvrFolds *folds;
    Candidates axes[AXES];
    size_t evaluations;
} SvrSearch;

static const char stage[] = "SVR search";

/* C and epsilon are in the target's deviations, and gamma in the inverse of the mean squared distance between rows. */
static void lay_out_axes(SvrSearch *search) {
    static const double c[] = {0.5, 2, 8, 32, 128, 512}, epsilon[] = {0.03, 0.1, 0.3};
    static const double gamma[] = {1 / 81.0, 1 / 27.0, 1 / 9.0, 1 / 3.0, 1, 3, 9};
    const Problem *problem = search->problem;
    const double deviation = sqrt(total_variance(&problem->y)), distance = 2 * total_variance(&problem->x);
    search->axes[AXIS_C] = candidates_or(&problem->settings->c, deviation, c, COUNT_OF(c));
    search->axes[AXIS_GAMMA] = candidates_or(&problem->settings->gamma, 1 / distance, gamma, COUNT_OF(gamma));
    search->axes[AXIS_EPSILON] = candidates_or(&problem->settings->epsilon, deviation, epsilon, COUNT_OF(epsilon));
}

static Tuning grid_point(const SvrSearch *search, const size_t place[AXES]) {
    return (Tuning){.method = METHOD_SVR,
                    .c = search->axes[AXIS_C].values[place[AXIS_C]],
                    .gamma = search->axes[AXIS_GAMMA].values[place[AXIS_GAMMA]],
                    .epsilon = search->axes[AXIS_EPSILON].values[place[AXIS_EPSILON]]};
}

/* From the largest gamma down: a small one needs a large C, and only a good error to compare with shows that it does
 * not overfit on the way there. */
static void search_grid(SvrSearch *search) {
    const size_t cs = search->axes[AXIS_C].count, epsilons = search->axes[AXIS_EPSILON].count;
    const size_t gammas = search->axes[AXIS_GAMMA].count;
    for (size_t line = 0; line < gammas * epsilons; line++) {
        Tuning settings[MAX_CANDIDATES];
        double errors[MAX_CANDIDATES];
        for (size_t c = 0; c < cs; c++)
            settings[c] = grid_point(search, (size_t[]){c, gammas - 1 - line / epsilons, line % epsilons});
        svr_folds_estimate(search->folds, settings, cs, errors);
        train_progress(search->problem->settings, stage, line + 1, gammas * epsilons);
    }
}

/* The candidate that spreads the kernel matrix's entries most, judged on a sample of its rows. */
static size_t most_telling_gamma(const SvrSearch *search) {
    const FloatColumns *points = &search->problem->x;
    const Candidates *gammas = &search->axes[AXIS_GAMMA];
    AUTO_FREE float *row = floats_unset(points->rows);
    size_t best = 0;
    double widest = 0;
    for (size_t i = 0; i < gammas->count; i++) {
        double spread = 0;
        for (size_t point = 0; point < points->rows; point += 1 + points->rows / 32) {
            kernels()->kernel_row(points, points->values + point, points->stride, (float)gammas->values[i], row);
            row[point] = row[(point + points->rows / 2) % points->rows]; /* the diagonal's 1 tells nothing */
            spread += total_variance(&(FloatColumns){.values = row, .rows = points->rows, .count = 1});
        }
        best = spread > widest ? i : best;
        widest = fmax(widest, spread);
    }
    return best;
}

static void likely_place(const SvrSearch *search, size_t place[AXES]) {
    place[AXIS_C] = search->axes[AXIS_C].count / 4;
    place[AXIS_GAMMA] = most_telling_gamma(search);
    place[AXIS_EPSILON] = search->axes[AXIS_EPSILON].count / 2;
}

/* `known` holds an error for each point of the grid, or 0. */
static double error_at(SvrSearch *search, double *known, const size_t place[AXES]) {
    size_t index = 0;
    for (Axis axis = 0; axis < AXES; axis++)
        index = index * search->axes[axis].count + place[axis];
    if (known[index] == 0) {
        const Tuning setting = grid_point(search, place);
        svr_folds_estimate(search->folds, &setting, 1, &known[index]);
    }
    return known[index];
}

/* Steps along an axis, up or else down, while the error falls. A smaller gamma wants a larger C, so C is tuned anew
 * before a step in gamma is judged. */
static bool descend(SvrSearch *search, double *known, size_t place[AXES], Axis axis) {
    bool moved = false;
    for (int sign = 1; sign >= -1 && !moved; sign -= 2)
        for (;;) {
            const double here = error_at(search, known, place);
            size_t next[AXES];
            memcpy(next, place, sizeof next);
            next[axis] += (size_t)sign;
            if (next[axis] >= search->axes[axis].count)
                break;
            if (axis == AXIS_GAMMA)
                descend(search, known, next, AXIS_C);
            if (error_at(search, known, next) >= here)
                break;
            memcpy(place, next, sizeof next);
            moved = true;
        }
    return moved;
}

/* After Kaneko and Funatsu: C, gamma and epsilon one at a time. */
static void search_fast(SvrSearch *search, size_t grid_size) {
    AUTO_FREE double *known = NEW(double, grid_size);
    size_t place[AXES];
    likely_place(search, place);
    bool moved = true;
    for (size_t round = 0; round < FAST_ROUNDS && moved; round++) {
        moved = false;
        for (Axis axis = 0; axis < AXES; axis++)
            moved |= descend(search, known, place, axis);
        train_progress(search->problem->settings, stage, round + 1, FAST_ROUNDS);
    }
}

/* Epsilon may be 0, so its logarithm is taken of a little more. */
static const double log_offsets[AXES] = {0, 0, 0.01};

static double cost_of_fish(void *context, const double *point) {
    SvrSearch *search = context;
    double values[AXES], error = 0;
    for (Axis axis = 0; axis < AXES; axis++) {
        const Candidates *range = &search->axes[axis];
        const double value = rounded_setting(exp(point[axis]) - log_offsets[axis]);
        values[axis] = CLAMP(value, range->values[0], range->values[range->count - 1]);
    }
    const Tuning setting = {METHOD_SVR, .c = values[AXIS_C], .gamma = values[AXIS_GAMMA],
                            .epsilon = values[AXIS_EPSILON]};
    svr_folds_estimate(search->folds, &setting, 1, &error);
    train_progress(search->problem->settings, stage, ++search->evaluations, FISH_EVALUATIONS);
    return error;
}

/* In log space, anywhere between each list's least and greatest. */
static void search_fish(SvrSearch *search) {
    double low[AXES], high[AXES], start[AXES], best[AXES];
    size_t likely[AXES];
    likely_place(search, likely);
    for (Axis axis = 0; axis < AXES; axis++) {
        const Candidates *range = &search->axes[axis];
        low[axis] = log(range->values[0] + log_offsets[axis]);
        start[axis] = log(range->values[likely[axis]] + log_offsets[axis]);
        high[axis] = log(range->values[range->count - 1] + log_offsets[axis]);
    }
    fish_swarm_minimize(&(FishSwarm){.dimensions = AXES,
                                     .low = low,
                                     .high = high,
                                     .start = start,
                                     .cost = cost_of_fish,
                                     .context = search,
                                     .evaluations = FISH_EVALUATIONS,
                                     .seed = search->problem->settings->seed},
                        best);
}

Status svr_search(const Problem *problem, Choice *choice, Error *error) {
    AUTO(SvrFolds) folds = svr_folds_create(problem);
    SvrSearch search = {.problem = problem, .folds = folds};
    lay_out_axes(&search);
    const size_t grid_size =
        search.axes[AXIS_C].count * search.axes[AXIS_GAMMA].count * search.axes[AXIS_EPSILON].count;
    const Tuning first = grid_point(&search, (size_t[AXES]){0});
    if (grid_size == 1)
        svr_folds_nominate(folds, &first);
    else if (problem->settings->search == SEARCH_GRID)
        search_grid(&search);
    else if (problem->settings->search == SEARCH_FAST)
        search_fast(&search, grid_size);
    else
        search_fish(&search);
    return svr_folds_choose(folds, choice, error);
}
