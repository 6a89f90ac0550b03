/* The learners beside LIBSVM and FANN, on simulated rows: the same data and tolerance, one core each, in CPU time.
 * --long adds 5,000 rows by 12 inputs, on which LIBSVM takes many minutes, and the fit of 50,000 rows. */
#include <floatfann.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "models/learners/backpropagation.h"
#include "models/linear_algebra.h"
#include "tests/support/regression.h"

static const double grid_c[] = {0.25, 1, 4, 16, 64, 256}, grid_gamma[] = {1 / 64.0, 1 / 16.0, 0.25, 1, 4, 16};
static const double epsilon = 0.01;
enum { HIDDEN = 8, EPOCHS = 100 };

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* What the pieces of work share. Each returns how many units it did. */
typedef struct {
    const Dataset *rows;
    TrainSettings settings;
    Tuning tuning;
    double error, *predictions;
    Model *model;
    Libsvm *libsvm;
    struct fann *fann;
    struct fann_train_data *fann_rows;
} Bench;

typedef size_t Work(Bench *bench);

/* Seconds for one unit: the best of as many runs as fit in a third of a second. */
static double time_on(clockid_t clock, Work *work, Bench *bench) {
    double best = INFINITY;
    for (double spent = 0; spent < 0.3;) {
        const double start = seconds_on(clock), units = (double)work(bench), took = seconds_on(clock) - start;
        best = fmin(best, took / units);
        spent += took;
    }
    return best;
}

static double time_of(Work *work, Bench *bench) {
    return time_on(CLOCK_PROCESS_CPUTIME_ID, work, bench);
}

static void must(Status status, const Error *error) {
    if (status == OK)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static ShortText span_text(double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 1 && unit + 1 < COUNT_OF(units); unit++)
        seconds *= 1000;
    ShortText text;
    snprintf(text.text, sizeof text.text, "%.20s %s", number_rounded(seconds, 3).text, units[unit]);
    return text;
}

/* Leaves the widest instruction set in use. */
static void compare(const char *name, Work *ours, const char *peer, Work *theirs, const char *target, Bench *bench) {
    const double peer_time = time_of(theirs, bench);
    printf("  %-26s %-6s %9s", name, peer, span_text(peer_time).text);
    for (size_t set = 0; kernels_supported(set); set++) {
        kernels_use(kernels_supported(set));
        const double time = time_of(ours, bench);
        printf(" | %s %9s %5.1fx", kernels()->name, span_text(time).text, peer_time / time);
    }
    printf(" | target %s\n", target);
}

static size_t our_search(Bench *bench) {
    Error error;
    must(tune_model(bench->rows, &bench->settings, &bench->tuning, bench->predictions, &error), &error);
    return 1;
}

static size_t libsvm_search(Bench *bench) {
    bench->error = INFINITY;
    for (size_t c = 0; c < COUNT_OF(grid_c); c++)
        for (size_t gamma = 0; gamma < COUNT_OF(grid_gamma); gamma++) {
            const Tuning tuning = {METHOD_SVR, .c = grid_c[c], .gamma = grid_gamma[gamma], .epsilon = epsilon};
            bench->error = fmin(bench->error, libsvm_cross_validate(bench->rows, &tuning, bench->settings.folds));
        }
    return 1;
}

static size_t our_fit(Bench *bench) {
    Error error;
    model_destroy(bench->model);
    must(fit_model(bench->rows, &bench->settings, &bench->tuning, &bench->model, &error), &error);
    return 1;
}

static size_t libsvm_fit(Bench *bench) {
    if (bench->libsvm)
        libsvm_destroy(bench->libsvm);
    bench->libsvm = libsvm_train(bench->rows, &bench->tuning, 0, 0);
    return 1;
}

static size_t our_single_rows(Bench *bench) {
    for (size_t row = 0; row < bench->rows->rows; row++)
        model_predict(bench->model, bench->rows->x + row * bench->rows->inputs, &bench->predictions[row]);
    return bench->rows->rows;
}

static size_t libsvm_single_rows(Bench *bench) {
    for (size_t row = 0; row < bench->rows->rows; row++)
        bench->predictions[row] = libsvm_predict(bench->libsvm, row);
    return bench->rows->rows;
}

static TrainSettings grid_settings(const double *c, size_t cs, const double *gamma, size_t gammas) {
    TrainSettings settings = plain_settings(METHOD_SVR);
    Error error;
    must(train_set_list(&settings, "c", c, cs, &error), &error);
    must(train_set_list(&settings, "gamma", gamma, gammas, &error), &error);
    must(train_set_list(&settings, "epsilon", &epsilon, 1, &error), &error);
    return settings;
}

static double searched_rmse(const Bench *bench) {
    return scores_of(bench->rows->y, bench->predictions, bench->rows->rows, 1).rmse;
}

static void bench_svr(const Dataset *rows) {
    AUTO_FREE double *predictions = NEW(double, rows->rows);
    Bench bench = {rows, grid_settings(grid_c, COUNT_OF(grid_c), grid_gamma, COUNT_OF(grid_gamma)),
                   .predictions = predictions};
    compare("SVR grid, 36 x 5 folds", our_search, "LIBSVM", libsvm_search, "20x, aim 50x", &bench);
    printf("    best RMSE %.6f, LIBSVM's %.6f: %+.3f%% (target within 0.5%%)\n", searched_rmse(&bench), bench.error,
           100 * (searched_rmse(&bench) / bench.error - 1));
    const double alone = time_on(CLOCK_MONOTONIC, our_search, &bench);
    bench.settings.threads = 2;
    printf("    a second thread gains %.2fx by the clock\n", alone / time_on(CLOCK_MONOTONIC, our_search, &bench));
    bench.settings.threads = 1;
    compare("SVR fit, the best setting", our_fit, "LIBSVM", libsvm_fit, "none", &bench);
    compare("SVR prediction, one row", our_single_rows, "LIBSVM", libsvm_single_rows, "15x, aim 25x", &bench);
    model_destroy(bench.model);
    libsvm_destroy(bench.libsvm);
}

/* Each epoch includes its share of L-BFGS, as FANN's does of RPROP. */
static size_t our_epochs(Bench *bench) {
    const Dataset *rows = bench->rows;
    AUTO_FREE bool *reads = memset(NEW(bool, rows->inputs), true, rows->inputs);
    AUTO_FREE size_t *order = NEW(size_t, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        order[row] = row;
    AUTO(Problem) problem = problem_create(rows, &bench->settings, &(View){METHOD_NN, .outputs = 1, .reads = reads});
    AUTO(Batch) batch = network_batch_create(problem, order, rows->rows);
    const NetworkShape shape = {rows->inputs, HIDDEN, 1};
    AUTO(NetworkTrainer) trainer = network_trainer_create(shape, bench->tuning.decay);
    AUTO_FREE float *weights = NEW(float, network_weight_count(shape));
    Random random = random_seeded(1, 0);
    size_t epochs = 0;
    while (epochs < 50 * EPOCHS) {
        network_randomize(shape, &random, weights);
        epochs += network_train(trainer, weights, batch, NULL, EPOCHS, 0);
    }
    return epochs;
}

static size_t fann_epochs(Bench *bench) {
    fann_randomize_weights(bench->fann, -0.5F, 0.5F);
    for (size_t epoch = 0; epoch < EPOCHS; epoch++)
        fann_train_epoch(bench->fann, bench->fann_rows);
    return EPOCHS;
}

/* Ours starts from the user's doubles and ends in the user's units; FANN is handed scaled floats. */
static size_t our_bulk(Bench *bench) {
    for (size_t pass = 0; pass < 100; pass++)
        model_predict_rows(bench->model, bench->rows->x, bench->rows->rows, bench->predictions);
    return 100 * bench->rows->rows;
}

static size_t fann_bulk(Bench *bench) {
    for (size_t pass = 0; pass < 10; pass++)
        for (size_t row = 0; row < bench->rows->rows; row++)
            bench->predictions[row] = *fann_run(bench->fann, bench->fann_rows->input[row]);
    return 10 * bench->rows->rows;
}

static void bench_network(const Dataset *rows) {
    AUTO_FREE double *predictions = NEW(double, rows->rows);
    Bench bench = {
        rows, plain_settings(METHOD_NN), {METHOD_NN, .hidden = HIDDEN, .decay = 0.01}, .predictions = predictions};
    bench.settings.networks = 1;
    bench.fann = fann_create_standard(3, (unsigned)rows->inputs, HIDDEN, 1);
    fann_set_activation_function_hidden(bench.fann, FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_function_output(bench.fann, FANN_LINEAR);
    bench.fann_rows = fann_create_train((unsigned)rows->rows, (unsigned)rows->inputs, 1);
    for (size_t row = 0; row < rows->rows; row++) {
        for (size_t k = 0; k < rows->inputs; k++)
            bench.fann_rows->input[row][k] = (float)(2 * rows->x[row * rows->inputs + k] - 1);
        bench.fann_rows->output[row][0] = (float)(2 * rows->y[row] - 1);
    }
    compare("network, training epoch", our_epochs, "FANN", fann_epochs, "20x, aim 50x", &bench);
    our_fit(&bench);
    compare("network, a row in bulk", our_bulk, "FANN", fann_bulk, "20x, aim 50x", &bench);
    model_destroy(bench.model);
    fann_destroy_train(bench.fann_rows);
    fann_destroy(bench.fann);
}

static void bench_shape(size_t count, size_t inputs) {
    AUTO(Dataset) rows = friedman_rows(count, inputs, 1, 1);
    printf("%zu rows x %zu inputs\n", count, inputs);
    bench_svr(rows);
    bench_network(rows);
}

static void bench_nested_evolution(void) {
    AUTO(Dataset) rows = friedman_rows(300, 6, 1, 1);
    Bench bench = {rows, plain_settings(METHOD_NN), {METHOD_NN, .hidden = 4, .decay = 0.01}, .model = NULL};
    bench.settings.evolve = EVOLVE_BOTH;
    bench.settings.epochs = 200;
    bench.settings.stall = bench.settings.generations;
    printf("nested GA, 10 x 100 outside, 10 x 10 inside, 200 epochs, 4 neurons, 300 rows: %s (target 6 s)\n",
           span_text(time_of(our_fit, &bench)).text);
    model_destroy(bench.model);
}

/* The swarm takes 60 evaluations, so the grid over the same box gets 300. */
static void bench_fish(void) {
    enum { CS = 15, GAMMAS = 20, PROBLEMS = 10 };
    double c[CS], gamma[GAMMAS], worst = -INFINITY, mean = 0;
    for (size_t i = 0; i < CS; i++)
        c[i] = 0.25 * pow(1024, (double)i / (CS - 1));
    for (size_t i = 0; i < GAMMAS; i++)
        gamma[i] = pow(1024, (double)i / (GAMMAS - 1)) / 64;
    for (size_t seed = 1; seed <= PROBLEMS; seed++) {
        AUTO(Dataset) rows = friedman_rows(300, 4 + seed, 0.5 + (double)(seed % 3), seed);
        AUTO_FREE double *predictions = NEW(double, rows->rows);
        Bench bench = {rows, grid_settings(c, CS, gamma, GAMMAS), .predictions = predictions};
        our_search(&bench);
        const double by_grid = searched_rmse(&bench);
        bench.settings.search = SEARCH_FISH;
        bench.settings.seed = seed;
        our_search(&bench);
        worst = fmax(worst, searched_rmse(&bench) / by_grid - 1);
        mean += (searched_rmse(&bench) / by_grid - 1) / PROBLEMS;
    }
    printf("fish swarm's RMSE at 60 evaluations against a grid's at %d, on %d problems: mean %+.2f%%, worst %+.2f%% "
           "(target 1%%)\n",
           CS * GAMMAS, PROBLEMS, 100 * mean, 100 * worst);
}

static void bench_cholesky(void) {
    enum { SIZE = 1000 };
    AUTO_FREE double *matrix = NEW(double, (SIZE * SIZE));
    double best = INFINITY;
    for (int run = 0; run < 20; run++) {
        for (size_t i = 0; i < (size_t)SIZE * SIZE; i++)
            matrix[i] = i % (SIZE + 1) == 0 ? 2 : 1;
        const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        if (!cholesky_factor(matrix, SIZE, SIZE))
            exit(1);
        best = fmin(best, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start);
    }
    printf("Cholesky factor of %d rows in double: %s, %.0f GFLOP/s\n", SIZE, span_text(best).text,
           pow(SIZE, 3) / 3 / best / 1e9);
}

/* In a process of its own, so that the peak is this work's alone. */
static void bench_memory(void) {
    if (fork() == 0) {
        AUTO(Dataset) rows = friedman_rows(50000, 12, 1, 1);
        TrainSettings settings = plain_settings(METHOD_SVR);
        settings.search = SEARCH_FAST;
        Model *model = NULL;
        Error error;
        must(train_model(rows, &settings, &model, &error), &error);
        _exit(0);
    }
    struct rusage usage;
    int status = 0;
    if (wait4(-1, &status, 0, &usage) < 0 || status != 0)
        exit(1);
    printf("SVR fast search and fit, 50,000 rows x 12 inputs: %ld s, peak %ld MB (target 512 MB)\n",
           usage.ru_utime.tv_sec + usage.ru_stime.tv_sec, usage.ru_maxrss * 1024 / 1000000);
}

int main(int argc, char **argv) {
    const bool thorough = text_find("--long", (const char *const *)argv, (size_t)argc) != NONE;
    setvbuf(stdout, NULL, _IOLBF, 0);
    bench_shape(724, 6);
    bench_shape(300, 40);
    bench_nested_evolution();
    bench_fish();
    bench_cholesky();
    if (thorough) {
        bench_memory();
        bench_shape(5000, 12);
    }
    return 0;
}
