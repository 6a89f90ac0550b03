#include "models/learners/smo.h"

#include <math.h>
#include <string.h>

/* The rise or fall of a row that cannot move that way. It is finite, so that its low bits can hold a row's number. */
#define BLOCKED 1e30F

/* Below this many rows a step is so cheap that setting some aside does not pay. */
enum { LEAST_TO_SHRINK = 96 };

/* The rows set aside are looked at again once the others have narrowed the gap so many times. */
enum { GAP_CUT_IN_A_PART = 8 };

/* Past so many rows a step waits for memory or computes two kernel rows, so all steps are taken in samples: the worst
 * two rows of each of some groups, and some of the free rows, which can take up any move. */
enum { LEAST_TO_SAMPLE = 2500, SAMPLED_GROUPS = 256, SAMPLED_FREE_ROWS = 1024, GAP_CUT_IN_A_SAMPLE = 3 };

Smo *smo_create(size_t rows) {
    const size_t size = padded(rows);
    float *arrays = floats_zeroed(3 * size);
    Smo *smo = NEW(Smo, 1);
    *smo = (Smo){.rows = rows,
                 .coefficients = NEW(double, size),
                 .arrays = {.size = size, .residual = arrays, .rise = arrays + size, .fall = arrays + 2 * size}};
    return smo;
}

void smo_destroy(Smo *smo) {
    if (!smo)
        return;
    free(smo->coefficients);
    free(smo->arrays.residual);
    free(smo);
}

void smo_reset(Smo *smo, const float *targets) {
    memset(smo->coefficients, 0, smo->rows * sizeof(double));
    memcpy(smo->arrays.residual, targets, smo->rows * sizeof(float));
    smo->c = 0;
}

/* The tube's edge that a row's residual is measured from depends on its coefficient's sign. */
static void set_margins(Smo *smo, size_t row) {
    const double coefficient = smo->coefficients[row];
    const float epsilon = (float)smo->epsilon;
    const float rises[] = {epsilon, -epsilon, -BLOCKED}, falls[] = {-epsilon, epsilon, BLOCKED};
    smo->arrays.rise[row] = rises[(coefficient >= 0) + (coefficient >= smo->c)];
    smo->arrays.fall[row] = falls[(coefficient <= 0) + (coefficient <= -smo->c)];
}

static void block_rows(Smo *smo, size_t first, size_t end) {
    for (size_t row = first; row < end; row++) {
        smo->arrays.rise[row] = -BLOCKED;
        smo->arrays.fall[row] = BLOCKED;
    }
}

static void set_all_margins(Smo *smo) {
    for (size_t row = 0; row < smo->rows; row++)
        set_margins(smo, row);
    block_rows(smo, smo->held_from, smo->held_to);
    block_rows(smo, smo->rows, smo->arrays.size);
}

void smo_retune(Smo *smo, const float *targets, double c, double epsilon) {
    /* Scaling keeps the sum at zero, and the rows that were at a bound at the new one, where most belong. */
    if (smo->c > 0 && c != smo->c) {
        const double ratio = c / smo->c;
        for (size_t row = 0; row < smo->rows; row++) {
            smo->coefficients[row] = smo->coefficients[row] / smo->c * c;
            smo->arrays.residual[row] = (float)(targets[row] - ratio * (targets[row] - smo->arrays.residual[row]));
        }
    }
    smo->c = c;
    smo->epsilon = epsilon;
    set_all_margins(smo);
}

/* At the optimum `top` is not above `bottom`, and the bias lies between them. */
typedef struct {
    float top, bottom;
    size_t top_row;
} Extremes;

static Extremes find_extremes(Smo *smo) {
    const SmoArrays *arrays = &smo->arrays;
    Extremes found = {-INFINITY, INFINITY, 0};
    for (size_t row = 0; row < smo->rows; row++) {
        const float rising = arrays->residual[row] + arrays->rise[row];
        const float falling = arrays->residual[row] + arrays->fall[row];
        if (rising > found.top) {
            found.top = rising;
            found.top_row = row;
        }
        found.bottom = MIN(found.bottom, falling);
    }
    smo->bias = ((double)found.top + found.bottom) / 2;
    return found;
}

/* The best step for a pair, as far as the next bound or zero, where the slope changes. */
static float move_pair(Smo *smo, size_t rising, size_t falling, double slope, double similarity) {
    double *up = &smo->coefficients[rising], *down = &smo->coefficients[falling];
    const double up_stop = *up < 0 ? 0 : smo->c, down_stop = *down > 0 ? 0 : -smo->c;
    const double up_room = up_stop - *up, down_room = *down - down_stop;
    const double free_step = slope / MAX(2 - 2 * similarity, 1e-9), room = MIN(up_room, down_room);
    const double step = MIN(free_step, room);
    *up = step == up_room ? up_stop : *up + step;
    *down = step == down_room ? down_stop : *down - step;
    set_margins(smo, rising);
    set_margins(smo, falling);
    return (float)step;
}

/* Returns how many of `steps` it took. */
static size_t take_steps(Smo *smo, KernelRows *kernel, size_t rising, float tolerance, size_t steps) {
    const Kernels *loops = kernels();
    const SmoArrays *arrays = &smo->arrays;
    for (size_t taken = 1; taken <= steps; taken++) {
        const float *rising_row = kernel_rows_get(kernel, rising);
        const float top = arrays->residual[rising] + arrays->rise[rising];
        float gap = 0;
        const size_t falling = loops->smo_partner(arrays, rising_row, top, &gap);
        if (gap <= tolerance)
            return taken;
        const float slope = top - (arrays->residual[falling] + arrays->fall[falling]);
        const float step = move_pair(smo, rising, falling, slope, rising_row[falling]);
        rising = loops->smo_step(arrays, rising_row, kernel_rows_get(kernel, falling), step, top - gap);
    }
    return steps;
}

static bool solve(Smo *smo, KernelRows *kernel, float tolerance, size_t *steps_left);

/* Large changes nearly cancel, so they are summed in double: floats would leave errors beyond the tolerance. */
static void adopt_coefficients(Smo *smo, KernelRows *kernel, const size_t *rows, size_t count,
                               const double *coefficients) {
    AUTO_FREE double *moved = (double *)floats_zeroed(2 * smo->arrays.size);
    double changes[2];
    const float *pair[2];
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        changes[waiting] = coefficients[i] - smo->coefficients[rows[i]];
        if (changes[waiting] == 0)
            continue;
        smo->coefficients[rows[i]] = coefficients[i];
        set_margins(smo, rows[i]);
        pair[waiting] = kernel_rows_get(kernel, rows[i]);
        if (waiting)
            kernels()->add_two_rows(moved, changes[0], pair[0], changes[1], pair[1], smo->arrays.size);
        waiting = !waiting;
    }
    if (waiting)
        kernels()->add_two_rows(moved, changes[0], pair[0], 0, pair[0], smo->arrays.size);
    for (size_t row = 0; row < smo->rows; row++)
        smo->arrays.residual[row] -= (float)moved[row];
}

/* Solves for the listed rows alone, as a smaller problem with its own kernel matrix, which stays in the cache. */
static void solve_part(Smo *smo, KernelRows *kernel, const size_t *rows, size_t count, float tolerance,
                       size_t *steps_left) {
    const FloatColumns points = float_columns_create(count, kernel->points->count);
    for (size_t k = 0; k < points.count; k++)
        for (size_t i = 0; i < count; i++)
            column_at(&points, k)[i] = column_at(kernel->points, k)[rows[i]];
    AUTO(KernelRows)
    part_kernel = kernel_rows_create(&points, kernel->gamma, kernel->budget_bytes / 4);
    AUTO(Smo) part = smo_create(count);
    for (size_t i = 0; i < count; i++) {
        part->coefficients[i] = smo->coefficients[rows[i]];
        part->arrays.residual[i] = smo->arrays.residual[rows[i]];
    }
    part->c = smo->c;
    part->epsilon = smo->epsilon;
    set_all_margins(part);
    solve(part, part_kernel, tolerance, steps_left);
    adopt_coefficients(smo, kernel, rows, count, part->coefficients);
    free(points.values);
}

/* Sets aside the rows that no pair could move now. False if those are too few to be worth it. */
static bool solve_shrunk(Smo *smo, KernelRows *kernel, Extremes extremes, float tolerance, size_t *steps_left) {
    const SmoArrays *arrays = &smo->arrays;
    AUTO_FREE size_t *movable = memory_resize(NULL, smo->rows, sizeof(size_t));
    size_t count = 0;
    for (size_t row = 0; row < smo->rows; row++) {
        movable[count] = row;
        count += (size_t)((arrays->residual[row] + arrays->rise[row] >= extremes.bottom) |
                          (arrays->residual[row] + arrays->fall[row] <= extremes.top));
    }
    if (5 * count > 3 * smo->rows)
        return false;
    solve_part(smo, kernel, movable, count, MAX(tolerance, (extremes.top - extremes.bottom) / GAP_CUT_IN_A_PART),
               steps_left);
    return true;
}

/* Marks the row of a group that gains most by rising, and the one by falling, if any pair could move them. */
static void mark_worst(const Smo *smo, Extremes extremes, size_t group, bool *marks) {
    const SmoArrays *arrays = &smo->arrays;
    float top = extremes.bottom, bottom = extremes.top;
    size_t rising = extremes.top_row, falling = extremes.top_row;
    for (size_t row = group; row < smo->rows; row += SAMPLED_GROUPS) {
        const float up = arrays->residual[row] + arrays->rise[row], down = arrays->residual[row] + arrays->fall[row];
        rising = up > top ? row : rising;
        falling = down < bottom ? row : falling;
        top = MAX(top, up);
        bottom = MIN(bottom, down);
    }
    marks[rising] = marks[falling] = true;
}

/* Neither at zero nor at a bound. */
static bool is_free(const Smo *smo, size_t row) {
    return smo->coefficients[row] != 0 && fabs(smo->coefficients[row]) < smo->c;
}

static void solve_sample(Smo *smo, KernelRows *kernel, Extremes extremes, float tolerance, size_t *steps_left) {
    AUTO_FREE bool *worst = NEW(bool, smo->rows);
    for (size_t group = 0; group < SAMPLED_GROUPS; group++)
        mark_worst(smo, extremes, group, worst);
    size_t free_rows = 0, rows[2 * SAMPLED_GROUPS + SAMPLED_FREE_ROWS], count = 0;
    for (size_t row = 0; row < smo->rows; row++)
        free_rows += is_free(smo, row);
    /* The count of steps serves to start at another free row each time. */
    for (size_t row = 0, turn = *steps_left % SAMPLED_FREE_ROWS; row < smo->rows; row++)
        if ((is_free(smo, row) && turn++ % (1 + free_rows / SAMPLED_FREE_ROWS) == 0) || worst[row])
            rows[count++] = row;
    solve_part(smo, kernel, rows, count, MAX(tolerance, (extremes.top - extremes.bottom) / GAP_CUT_IN_A_SAMPLE),
               steps_left);
}

static bool solve(Smo *smo, KernelRows *kernel, float tolerance, size_t *steps_left) {
    const size_t burst = 50 + smo->rows / 4;
    for (bool stepped = false;;) {
        const Extremes extremes = find_extremes(smo);
        if (extremes.top - extremes.bottom <= tolerance)
            return true;
        if (*steps_left == 0)
            return false;
        if (smo->rows >= LEAST_TO_SAMPLE) {
            solve_sample(smo, kernel, extremes, tolerance, steps_left);
            continue;
        }
        const bool shrunk =
            stepped && smo->rows >= LEAST_TO_SHRINK && solve_shrunk(smo, kernel, extremes, tolerance, steps_left);
        if (!shrunk)
            *steps_left -= take_steps(smo, kernel, extremes.top_row, tolerance, MIN(burst, *steps_left));
        stepped = !shrunk;
    }
}

bool smo_solve(Smo *smo, KernelRows *kernel, double tolerance, size_t steps) {
    return solve(smo, kernel, (float)tolerance, &steps);
}
