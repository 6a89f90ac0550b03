/* The Gaussian process and its linear algebra, beside scikit-learn and OpenBLAS, in CPU time on simulated rows. */
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/random.h"
#include "models/gp/gp.h"
#include "models/linear_algebra.h"

enum { ROWS = 1000, TESTED = 2000, INPUTS = 40 };

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void time_cholesky(size_t size) {
    AUTO_FREE double *matrix = NEW(double, (size * size)), *inverse = NEW(double, (size * size));
    double best[] = {INFINITY, INFINITY, INFINITY};
    for (int run = 0; run < 15; run++) {
        for (size_t i = 0; i < size * size; i++)
            matrix[i] = i % (size + 1) == 0 ? 2 : 1;
        const double start = seconds();
        cholesky_factor(matrix, size, size);
        const double factored = seconds();
        cholesky_solve(matrix, size, size, inverse);
        const double solved = seconds();
        cholesky_inverse(matrix, size, size, inverse);
        best[2] = fmin(best[2], seconds() - solved);
        best[1] = fmin(best[1], solved - factored);
        best[0] = fmin(best[0], factored - start);
    }
    printf("millwatch    %5zu rows: factor %.3f ms, solve %.3f, inverse %.3f\n", size, 1e3 * best[0], 1e3 * best[1],
           1e3 * best[2]);
}

/* Friedman's first function, with a noise of 1, of inputs that have a deviation of 1. */
static TrainingRows *simulated_rows(FILE *copy) {
    TrainingRows *rows = training_rows_create(&(FeatureLayout){INPUTS, 1, {1}}, NULL, ROWS + TESTED);
    Random random = random_seeded(1, 0);
    for (RowKey row = 0; row < ROWS + TESTED; row++) {
        double u[INPUTS], x[INPUTS];
        for (size_t i = 0; i < INPUTS; i++) {
            u[i] = random_uniform(&random);
            x[i] = sqrt(12) * (u[i] - 0.5);
            fprintf(copy, "%.9g,", x[i]);
        }
        const double value =
            10 * sin(M_PI * u[0] * u[1]) + 20 * pow(u[2] - 0.5, 2) + 10 * u[3] + 5 * u[4] + random_normal(&random);
        fprintf(copy, "%.9g\n", value);
        const Observation observation = observation_of(row, value, NO_TIME, NO_TIME, NO_PRODUCT);
        training_rows_add(rows, x, INPUTS, &observation);
    }
    fflush(copy);
    return rows;
}

static void time_process(const TrainingRows *rows) {
    const TrainingRows first = training_rows_slice(rows, 0, ROWS);
    const double start = seconds();
    AUTO_FREE GpParameters *parameters = gp_parameters_create(&rows->layout);
    gp_tune(GP_SMOOTH, &first, false, parameters);
    /* A monitor's first training tunes twice. */
    gp_tune(GP_SMOOTH, &first, true, parameters);
    AUTO_FREE GpCovariance *covariance = gp_covariance(parameters);
    AUTO(Gp) gp = gp_create(GP_SMOOTH, covariance, &first);
    const double fitted = seconds();
    double squares = 0;
    for (size_t row = ROWS; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        squares += pow(gp_predict(gp, &query, NEVER, DEVIATION_NONE).value - rows->observations[row].value, 2);
    }
    printf("millwatch: fit %.2f s, prediction %.1f us a row, RMSE %.3f\n", fitted - start,
           1e6 * (seconds() - fitted) / TESTED, sqrt(squares / TESTED));
}

int main(void) {
    AUTO(FILE) table = memory_check(tmpfile());
    AUTO(TrainingRows) rows = simulated_rows(table);
    printf("%d rows of %d inputs. Targets: 10 times scikit-learn's speed, and at most 1.5 times OpenBLAS's time.\n",
           ROWS, INPUTS);
    time_process(rows);
    time_cholesky(340);
    time_cholesky(ROWS);
    fflush(stdout);
    AUTO_FREE char *path = text_format("/dev/fd/%d", fileno(table)), *count = text_format("%d", ROWS);
    char *const words[] = {"/usr/bin/python3", (SOURCE_DIR "/tests/bench/tools/gp_peers.py"), path, count, NULL};
    pid_t peers;
    int ending = 1;
    if (posix_spawn(&peers, words[0], NULL, NULL, words, environ) == 0)
        waitpid(peers, &ending, 0);
    return ending != 0;
}
