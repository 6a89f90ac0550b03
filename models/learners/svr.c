/* Epsilon-SVR with a Gaussian kernel. The weights are the support vectors by column and then their coefficients, each
 * column padded with zeros. */
#include "models/learners/svr.h"

#include <math.h>

#include "models/learners/smo.h"

double svr_tolerance(const Problem *problem) {
    float low = INFINITY, high = -INFINITY;
    for (size_t row = 0; row < problem->y.rows; row++) {
        low = MIN(low, problem->y.values[row]);
        high = MAX(high, problem->y.values[row]);
    }
    const double tolerance = fmax(fmin(0.001 * (high - low), 0.01 * sqrt(total_variance(&problem->y))), 1e-6);
    return tolerance * CLAMP((double)problem->y.rows / 5000, 1, 10);
}

size_t svr_step_limit(const Problem *problem) {
    return 2000000 + 2000 * problem->x.rows;
}

Status svr_not_converged(Error *error) {
    return fail(error, "the SVR's solver did not converge: try a smaller C");
}

static size_t weight_count(const Part *part) {
    return padded(part->units) * (part->inputs.count + 1);
}

static FloatColumns support_vectors(const Part *part) {
    return (FloatColumns){part->weights, part->units, part->inputs.count, padded(part->units)};
}

static void keep_support_vectors(const Problem *problem, const Smo *smo, Part *part) {
    for (size_t row = 0; row < smo->rows; row++)
        part->units += smo->coefficients[row] != 0;
    part->weights = floats_zeroed(weight_count(part));
    part->bias = smo->bias;
    const FloatColumns kept = support_vectors(part);
    for (size_t row = 0, next = 0; row < smo->rows; row++) {
        if (smo->coefficients[row] == 0)
            continue;
        for (size_t k = 0; k < kept.count; k++)
            column_at(&kept, k)[next] = column_at(&problem->x, k)[row];
        column_at(&kept, kept.count)[next++] = (float)smo->coefficients[row];
    }
}

static Status fit(const Problem *problem, Part *part, Trace *generations, Error *error) {
    (void)generations;
    const Tuning *tuning = &part->tuning;
    AUTO(KernelRows) kernel = kernel_rows_create(&problem->x, (float)tuning->gamma, KERNEL_BUDGET_BYTES);
    AUTO(Smo) smo = smo_create(problem->x.rows);
    smo_reset(smo, problem->y.values);
    smo_retune(smo, problem->y.values, tuning->c, tuning->epsilon);
    if (!smo_solve(smo, kernel, svr_tolerance(problem), 4 * svr_step_limit(problem)))
        return svr_not_converged(error);
    keep_support_vectors(problem, smo, part);
    if (part->units == 0)
        return refuse(error, "epsilon %g spans every scaled target, so the SVR would be flat: try a smaller one",
                      tuning->epsilon);
    return OK;
}

static void predict(const Part *part, const FloatColumns *inputs, const FloatColumns *outputs) {
    const FloatColumns support = support_vectors(part);
    for (size_t row = 0; row < inputs->rows; row++) {
        const float sum = kernels()->kernel_sum(&support, inputs->values + row, inputs->stride,
                                                (float)part->tuning.gamma, column_at(&support, support.count));
        outputs->values[row] += (float)(sum + part->bias);
    }
}

const Learner svr_learner = {.search = svr_search, .fit = fit, .predict = predict, .weight_count = weight_count};
