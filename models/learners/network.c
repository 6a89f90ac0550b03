/* An average of three-layer tanh networks. The weights are those of one network after another. */
#include <math.h>

#include "models/learners/backpropagation.h"
#include "models/learners/evolution.h"
#include "models/parallel.h"

/* With fewer rows, none can be spared for validation or fitness, and weight decay alone restrains the network. */
enum { LEAST_ROWS_TO_SPLIT = 5 };

/* Settings are compared on so many networks each; the winner is then scored on the full number. */
enum { NETWORKS_IN_SEARCH = 2 };

/* An average for each fold or, with no folds, one of all rows. */
typedef struct {
    const Problem *problem;
    NetworkShape shape;
    double decay;
    size_t folds, networks;
    float *weights;
} Committees;

static float *weights_of(const Committees *committees, size_t fold, size_t network) {
    return committees->weights + (fold * committees->networks + network) * network_weight_count(committees->shape);
}

static size_t *rows_outside(const Committees *committees, size_t fold, size_t *count) {
    const Problem *problem = committees->problem;
    size_t *rows = NEW(size_t, problem->x.rows);
    *count = 0;
    const size_t first = fold_start(problem, fold), end = committees->folds ? fold_start(problem, fold + 1) : first;
    for (size_t row = 0; row < problem->x.rows; row++)
        if (row < first || row >= end)
            rows[(*count)++] = row;
    return rows;
}

static void train_one(void *context, size_t task) {
    const Committees *committees = context;
    const TrainSettings *settings = committees->problem->settings;
    const size_t fold = task / committees->networks, network = task % committees->networks;
    Random random = random_seeded(settings->seed, fold << 16 | network);
    float *weights = weights_of(committees, fold, network);
    network_randomize(committees->shape, &random, weights);

    size_t count = 0;
    AUTO_FREE size_t *rows = rows_outside(committees, fold, &count);
    const size_t watched = committees->problem->patience && count >= LEAST_ROWS_TO_SPLIT ? (count + 3) / 7 : 0;
    if (watched)
        random_shuffle(&random, rows, count);
    AUTO(Batch) validation = watched ? network_batch_create(committees->problem, rows, watched) : NULL;
    AUTO(Batch) training = network_batch_create(committees->problem, rows + watched, count - watched);
    AUTO(NetworkTrainer) trainer = network_trainer_create(committees->shape, committees->decay);
    network_train(trainer, weights, training, validation, settings->epochs, committees->problem->patience);
}

static void evolve_one(const Committees *committees, size_t fold, Trace *generations) {
    Evolution evolution = {.problem = committees->problem,
                           .shape = committees->shape,
                           .decay = committees->decay,
                           .seed = committees->problem->settings->seed + fold};
    AUTO_FREE size_t *rows = rows_outside(committees, fold, &evolution.row_count);
    AUTO_FREE char *stage = committees->folds ? text_format("evolution, fold %zu", fold + 1) : text_copy("evolution");
    evolution.rows = rows;
    evolution.stage = stage;
    evolve_networks(&evolution, committees->networks, weights_of(committees, fold, 0), generations);
}

typedef enum { QUICKLY, IN_FULL } Effort;

static bool evolves(const Problem *problem) {
    return problem->settings->evolve != EVOLVE_OFF && problem->x.rows >= 2 * LEAST_ROWS_TO_SPLIT;
}

/* Free its weights. */
static Committees train_committees(const Problem *problem, const Tuning *tuning, size_t folds, Effort effort,
                                   Trace *generations) {
    const TrainSettings *settings = problem->settings;
    const bool evolving = effort == IN_FULL && evolves(problem);
    const size_t most = effort == QUICKLY ? NETWORKS_IN_SEARCH : evolving ? settings->population : SIZE_MAX;
    Committees committees = {.problem = problem,
                             .shape = {problem->x.count, tuning->hidden, problem->y.count},
                             .decay = tuning->decay,
                             .folds = folds,
                             .networks = MIN(settings->networks, most)};
    const size_t count = MAX(folds, 1);
    committees.weights = floats_zeroed(count * committees.networks * network_weight_count(committees.shape));
    if (!evolving)
        run_in_parallel(settings->threads, count * committees.networks, train_one, &committees);
    for (size_t fold = 0; evolving && fold < count; fold++)
        evolve_one(&committees, fold, generations);
    return committees;
}

static void average(NetworkShape shape, const float *weights, size_t networks, const FloatColumns *inputs,
                    const FloatColumns *outputs) {
    for (size_t network = 0; network < networks; network++)
        kernels()->network_add(shape, weights + network * network_weight_count(shape), inputs, outputs);
    const float share = 1 / (float)networks;
    for (size_t k = 0; networks > 1 && k < outputs->count; k++)
        for (size_t row = 0; row < outputs->rows; row++)
            column_at(outputs, k)[row] *= share;
}

static double predict_fold(const Committees *committees, size_t fold, const FloatColumns *out_of_fold) {
    const Problem *problem = committees->problem;
    const size_t first = fold_start(problem, fold), count = fold_start(problem, fold + 1) - first;
    AUTO_FREE size_t *rows = NEW(size_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = first + i;
    AUTO(Batch) batch = network_batch_create(problem, rows, count);
    const FloatColumns outputs = float_columns_create(count, problem->y.count);
    average(committees->shape, weights_of(committees, fold, 0), committees->networks, &batch->x, &outputs);
    double squares = 0;
    for (size_t k = 0; k < outputs.count; k++)
        for (size_t i = 0; i < count; i++) {
            const double prediction = column_at(out_of_fold, k)[first + i] = column_at(&outputs, k)[i];
            squares += pow(prediction - column_at(&batch->y, k)[i], 2);
        }
    free(outputs.values);
    return squares;
}

static double cross_validate(const Problem *problem, const Tuning *tuning, Effort effort,
                             const FloatColumns *out_of_fold) {
    const Committees committees = train_committees(problem, tuning, problem->folds, effort, NULL);
    double squares = 0;
    for (size_t fold = 0; fold < problem->folds; fold++)
        squares += predict_fold(&committees, fold, out_of_fold);
    free(committees.weights);
    return squares / (double)(problem->y.rows * problem->y.count);
}

static Status diverged(Error *error) {
    return fail(error, "the network's training diverged");
}

static Status search(const Problem *problem, Choice *choice, Error *error) {
    static const double default_sizes[] = {4, 8, 16}, default_decays[] = {0.01, 0.05, 0.25, 1.2, 6, 30};
    const TrainSettings *settings = problem->settings;
    const double variance = total_variance(&problem->y) / (double)problem->y.count;
    const Candidates sizes = candidates_or(&settings->hidden, 1, default_sizes, COUNT_OF(default_sizes));
    const Candidates decays = candidates_or(&settings->decay, variance, default_decays, COUNT_OF(default_decays));
    const size_t count = sizes.count * decays.count;
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const Tuning tuning = {METHOD_NN, .hidden = (size_t)sizes.values[i / decays.count],
                               .decay = decays.values[i % decays.count]};
        const double found = cross_validate(problem, &tuning, count == 1 ? IN_FULL : QUICKLY, &choice->out_of_fold);
        PUSH(choice->errors, found);
        if (found < least) {
            least = found;
            choice->tuning = tuning;
        }
        train_progress(settings, "network search", i + 1, count);
    }
    if (isfinite(least) && count > 1)
        least = cross_validate(problem, &choice->tuning, IN_FULL, &choice->out_of_fold);
    return isfinite(least) ? OK : diverged(error);
}

static NetworkShape shape_of(const Part *part) {
    return (NetworkShape){part->inputs.count, part->tuning.hidden, part->targets.count};
}

static size_t weight_count(const Part *part) {
    return part->units * network_weight_count(shape_of(part));
}

static Status fit(const Problem *problem, Part *part, Trace *generations, Error *error) {
    const Committees committees = train_committees(problem, &part->tuning, 0, IN_FULL, generations);
    part->units = committees.networks;
    part->weights = committees.weights;
    for (size_t i = 0; i < weight_count(part); i++)
        if (!isfinite(part->weights[i]))
            return diverged(error);
    return OK;
}

static void predict(const Part *part, const FloatColumns *inputs, const FloatColumns *outputs) {
    average(shape_of(part), part->weights, part->units, inputs, outputs);
}

const Learner network_learner = {.reads_padding = true,
                                 .joint = true,
                                 .search = search,
                                 .fit = fit,
                                 .predict = predict,
                                 .weight_count = weight_count};
