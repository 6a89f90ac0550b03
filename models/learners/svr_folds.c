#include "models/learners/svr_folds.h"

#include <math.h>

#include "models/learners/smo.h"
#include "models/learners/svr.h"
#include "models/parallel.h"

/* Most of a solve's steps go into its last digits, which say nothing about a setting that has lost. So every setting is
 * first solved to this share of the best RMSE so far, which bounds the worst row and leaves the typical one far closer.
 */
static const double rough_tolerance = 0.3;

/* Then all whose rough squared error is within this ratio of the best exact one are solved in full. On fewer rows the
 * rough solves' errors cancel less. */
static double rough_doubt(size_t rows) {
    return 1.01 + 1.5 / sqrt((double)rows);
}

/* Where many settings tie, the later ones gain little, so the finalists together get about this many rows. */
enum { FINALIST_ROWS = 20000 };

typedef struct {
    Tuning tuning;
    double error;
    bool settled; /* solved in full, or left out by every fold */
} Candidate;

struct SvrFolds {
    const Problem *problem;
    KernelRows *kernel;
    Smo **solutions;       /* one for each fold */
    double *least_squares; /* likewise */
    double tolerance, least_error;
    ARRAY(Candidate) candidates;
};

SvrFolds *svr_folds_create(const Problem *problem) {
    SvrFolds *folds = NEW(SvrFolds, 1);
    *folds = (SvrFolds){.problem = problem,
                        .kernel = kernel_rows_create(&problem->x, NAN, SIZE_MAX),
                        .solutions = NEW(Smo *, problem->folds),
                        .least_squares = NEW(double, problem->folds),
                        .tolerance = svr_tolerance(problem),
                        .least_error = total_variance(&problem->y)};
    for (size_t fold = 0; fold < problem->folds; fold++) {
        Smo *smo = folds->solutions[fold] = smo_create(problem->x.rows);
        smo->held_from = fold_start(problem, fold);
        smo->held_to = fold_start(problem, fold + 1);
        folds->least_squares[fold] = INFINITY;
    }
    return folds;
}

void svr_folds_destroy(SvrFolds *folds) {
    if (!folds)
        return;
    for (size_t fold = 0; fold < folds->problem->folds; fold++)
        smo_destroy(folds->solutions[fold]);
    kernel_rows_destroy(folds->kernel);
    free(folds->solutions);
    free(folds->least_squares);
    free(folds->candidates.items);
    free(folds);
}

/* Settings that each fold solves in turn. */
typedef struct {
    SvrFolds *folds;
    const Tuning *settings;
    size_t count;
    bool exact, afresh;
    double *squares; /* folds by settings */
} Path;

static double squared_errors(const Smo *smo, size_t first, size_t end) {
    double squares = 0;
    for (size_t row = first; row < end; row++)
        squares += (smo->arrays.residual[row] - smo->bias) * (smo->arrays.residual[row] - smo->bias);
    return squares;
}

static double training_error(const Smo *smo) {
    return (squared_errors(smo, 0, smo->held_from) + squared_errors(smo, smo->held_to, smo->rows)) /
           (double)(smo->rows - (smo->held_to - smo->held_from));
}

static bool is_bounded_by_c(const Smo *smo) {
    for (size_t row = 0; row < smo->rows; row++)
        if (fabs(smo->coefficients[row]) > smo->c / 2)
            return true;
    return false;
}

/* Its error rose with C to well above the fold's least, and it fits its own rows clearly closer than the best setting
 * predicts. On few rows a single one can make the error rise and fall again, so the margin is wider. */
static bool overfits(const SvrFolds *folds, size_t fold, double squares, double squares_before) {
    const Smo *smo = folds->solutions[fold];
    return squares > fmax(squares_before, 1.1 * folds->least_squares[fold]) &&
           training_error(smo) < (1 - 5 / sqrt((double)smo->rows)) * folds->least_error;
}

/* A larger C costs ever more steps, so the walk ends where it would change nothing or only overfit more. */
static void walk_path(void *context, size_t fold) {
    const Path *path = context;
    const SvrFolds *folds = path->folds;
    const float *targets = folds->problem->y.values;
    Smo *smo = folds->solutions[fold];
    if (path->afresh)
        smo_reset(smo, targets);
    const double tolerance =
        path->exact ? folds->tolerance : fmax(folds->tolerance, rough_tolerance * sqrt(folds->least_error));
    double *squares = path->squares + fold * path->count, *least = &folds->least_squares[fold];
    size_t i = 0;
    for (bool promising = true; i < path->count && promising; i++) {
        const Tuning *setting = &path->settings[i];
        if (setting->c < smo->c / 8)
            smo_reset(smo, targets);
        smo_retune(smo, targets, setting->c, setting->epsilon);
        const bool solved = smo_solve(smo, folds->kernel, tolerance, svr_step_limit(folds->problem));
        squares[i] = solved ? squared_errors(smo, smo->held_from, smo->held_to) : INFINITY;
        *least = fmin(*least, squares[i]);
        promising = is_bounded_by_c(smo) && !(i > 0 && overfits(folds, fold, squares[i], squares[i - 1]));
    }
    /* The last error stands in for the rest. It flatters them, so any that could still win will be solved in full. */
    for (; i < path->count; i++)
        squares[i] = squares[i - 1];
}

static void validate(SvrFolds *folds, const Tuning *settings, size_t count, bool exact, double *errors) {
    const Problem *problem = folds->problem;
    const bool new_gamma = (float)settings->gamma != folds->kernel->gamma;
    if (new_gamma)
        kernel_rows_fill(folds->kernel, (float)settings->gamma, problem->settings->threads);
    AUTO_FREE double *squares = NEW(double, (problem->folds * count));
    Path path = {folds, settings, count, exact, .afresh = new_gamma || exact, .squares = squares};
    run_in_parallel(problem->settings->threads, problem->folds, walk_path, &path);
    for (size_t i = 0; i < count; i++) {
        errors[i] = 0;
        for (size_t fold = 0; fold < problem->folds; fold++)
            errors[i] += squares[fold * count + i] / (double)problem->x.rows;
        folds->least_error = fmin(folds->least_error, errors[i]);
    }
}

void svr_folds_estimate(SvrFolds *folds, const Tuning *settings, size_t count, double *errors) {
    /* A setting that is far better than all before it was solved too roughly for its own error. */
    for (double before = INFINITY; folds->least_error < before / 2;) {
        before = folds->least_error;
        validate(folds, settings, count, false, errors);
    }
    for (size_t i = 0; i < count; i++)
        PUSH(folds->candidates,
             (Candidate){.tuning = settings[i], .error = errors[i], .settled = i > 0 && errors[i] == errors[i - 1]});
}

void svr_folds_nominate(SvrFolds *folds, const Tuning *setting) {
    PUSH(folds->candidates, (Candidate){.tuning = *setting});
}

static Candidate *most_promising(const SvrFolds *folds, double below) {
    Candidate *best = NULL;
    for (size_t i = 0; i < folds->candidates.count; i++) {
        Candidate *candidate = &folds->candidates.items[i];
        if (!candidate->settled && candidate->error < (best ? best->error : below))
            best = candidate;
    }
    return best;
}

static void keep_predictions(const SvrFolds *folds, float *predictions) {
    const float *targets = folds->problem->y.values;
    for (size_t fold = 0; fold < folds->problem->folds; fold++) {
        const Smo *smo = folds->solutions[fold];
        for (size_t row = smo->held_from; row < smo->held_to; row++)
            predictions[row] = (float)(targets[row] - smo->arrays.residual[row] + smo->bias);
    }
}

Status svr_folds_choose(SvrFolds *folds, Choice *choice, Error *error) {
    double least = INFINITY;
    size_t finalists = 0;
    for (Candidate *candidate; finalists * folds->problem->x.rows < FINALIST_ROWS &&
                               (candidate = most_promising(folds, least * rough_doubt(folds->problem->x.rows)));) {
        validate(folds, &candidate->tuning, 1, true, &candidate->error);
        candidate->settled = true;
        finalists += isfinite(candidate->error) != 0;
        if (candidate->error >= least)
            continue;
        least = candidate->error;
        choice->tuning = candidate->tuning;
        keep_predictions(folds, choice->out_of_fold.values);
    }
    for (size_t i = 0; i < folds->candidates.count; i++)
        PUSH(choice->errors, folds->candidates.items[i].error);
    return isfinite(least) ? OK : svr_not_converged(error);
}
