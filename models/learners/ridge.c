/* Ridge regression, by the normal equations. The weights are the coefficients; the intercept is not penalised. */
#include <math.h>

#include "models/learners/learner.h"
#include "models/linear_algebra.h"

/* The sums of products of the inputs, a column of ones and the target, over some rows. */
static double *moments_of(const Problem *problem, size_t first, size_t end) {
    const size_t inputs = problem->x.count, width = inputs + 2;
    AUTO_FREE double *rows = NEW(double, ((end - first) * width));
    for (size_t row = first; row < end; row++) {
        double *values = rows + (row - first) * width;
        for (size_t k = 0; k < inputs; k++)
            values[k] = column_at(&problem->x, k)[row];
        values[inputs] = 1;
        values[inputs + 1] = problem->y.values[row];
    }
    double *moments = NEW(double, (width * width));
    gram_matrix(rows, end - first, width, moments);
    return moments;
}

/* The coefficients and then the intercept, or NULL. Free them. */
static double *solve(const double *moments, size_t inputs, double penalty) {
    const size_t width = inputs + 2;
    AUTO_FREE double *matrix = COPY(moments, width * width);
    for (size_t k = 0; k < inputs; k++)
        matrix[k * width + k] += penalty;
    if (!cholesky_factor(matrix, inputs + 1, width))
        return NULL;
    double *solution = COPY(moments + (inputs + 1) * width, inputs + 1);
    cholesky_solve(matrix, inputs + 1, width, solution);
    return solution;
}

static Status unsolvable(Error *error) {
    return fail(error, "ridge has no solution, as some inputs repeat others: give it a larger penalty");
}

/* Writes the fold's predictions and returns their squared error. */
static double validate(const Problem *problem, size_t fold, const double *moments, double penalty, float *predictions) {
    AUTO_FREE double *solution = solve(moments, problem->x.count, penalty);
    if (!solution)
        return INFINITY;
    double squares = 0;
    for (size_t row = fold_start(problem, fold); row < fold_start(problem, fold + 1); row++) {
        double prediction = solution[problem->x.count];
        for (size_t k = 0; k < problem->x.count; k++)
            prediction += solution[k] * column_at(&problem->x, k)[row];
        predictions[row] = (float)prediction;
        squares += pow(prediction - problem->y.values[row], 2);
    }
    return squares;
}

static Status search(const Problem *problem, Choice *choice, Error *error) {
    static const double defaults[] = {0.001, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 10000};
    const size_t rows = problem->x.rows, width = problem->x.count + 2;
    const Candidates penalties =
        candidates_or(&problem->settings->penalty, total_variance(&problem->x) / (double)problem->x.count, defaults,
                      COUNT_OF(defaults));
    AUTO_FREE double *all = moments_of(problem, 0, rows);
    AUTO_FREE float *predictions = NEW(float, (penalties.count * rows));
    double squares[MAX_CANDIDATES] = {0};
    for (size_t fold = 0; fold < problem->folds; fold++) {
        AUTO_FREE double *rest = moments_of(problem, fold_start(problem, fold), fold_start(problem, fold + 1));
        for (size_t i = 0; i < width * width; i++)
            rest[i] = all[i] - rest[i];
        for (size_t i = 0; i < penalties.count; i++)
            squares[i] += validate(problem, fold, rest, penalties.values[i], predictions + i * rows);
    }
    size_t best = 0;
    for (size_t i = 0; i < penalties.count; i++) {
        PUSH(choice->errors, squares[i] / (double)rows);
        best = squares[i] < squares[best] ? i : best;
    }
    if (!isfinite(squares[best]))
        return unsolvable(error);
    choice->tuning = (Tuning){.method = METHOD_RIDGE, .penalty = penalties.values[best]};
    memcpy(choice->out_of_fold.values, predictions + best * rows, rows * sizeof(float));
    return OK;
}

static Status fit(const Problem *problem, Part *part, Trace *generations, Error *error) {
    (void)generations;
    const size_t inputs = problem->x.count;
    AUTO_FREE double *moments = moments_of(problem, 0, problem->x.rows);
    AUTO_FREE double *solution = solve(moments, inputs, part->tuning.penalty);
    if (!solution)
        return unsolvable(error);
    part->weights = floats_zeroed(inputs);
    for (size_t k = 0; k < inputs; k++)
        part->weights[k] = (float)solution[k];
    part->bias = solution[inputs];
    return OK;
}

static void predict(const Part *part, const FloatColumns *inputs, const FloatColumns *outputs) {
    for (size_t row = 0; row < inputs->rows; row++) {
        double sum = part->bias;
        for (size_t k = 0; k < inputs->count; k++)
            sum += (double)part->weights[k] * column_at(inputs, k)[row];
        outputs->values[row] += (float)sum;
    }
}

static size_t weight_count(const Part *part) {
    return part->inputs.count;
}

const Learner ridge_learner = {.search = search, .fit = fit, .predict = predict, .weight_count = weight_count};
