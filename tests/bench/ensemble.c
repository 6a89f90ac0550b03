/* The CPU time of a lab monitor's work at its default size: a tick, a result, taking up new models, and a training. */
#include <time.h>

#include "base/random.h"
#include "models/ensemble/predictor.h"
#include "models/ensemble/train_online.h"

enum { ROWS = 1000, NEW_ROWS = 100, WINDOWS = 11 };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static TrainingRows *simulated_rows(size_t inputs) {
    FeatureLayout layout = {.inputs = inputs, .windows = WINDOWS};
    for (size_t i = 0; i < WINDOWS; i++)
        layout.widths[i] = 1;
    const size_t width = layout_width(&layout);
    TrainingRows *rows = training_rows_create(&layout, NULL, ROWS + NEW_ROWS);
    AUTO_FREE double *x = NEW(double, width);
    Random random = random_seeded(1, 0);
    for (int64_t row = 0; row < ROWS + NEW_ROWS; row++) {
        double value = 10 + 0.3 * random_normal(&random);
        for (size_t i = 0; i < width; i++)
            x[i] = i < inputs ? random_normal(&random) : 0.8 * x[i - inputs] + 0.6 * random_normal(&random);
        for (size_t i = 0; i < inputs; i++)
            value += tanh(x[i % 3 * inputs + i]) / (double)(i + 1);
        const Observation observation = observation_of(row, value, row * SECOND, row * SECOND, NO_PRODUCT);
        training_rows_add(rows, x, width, &observation);
    }
    return rows;
}

static double time_ticks(Predictor *predictor, const TrainingRows *rows) {
    const double start = milliseconds();
    for (size_t row = 0; row < ROWS; row++)
        predictor_predict(predictor,
                          &(ModelQuery){row_features(rows, row), (Time)(rows->count + row) * SECOND, NO_PRODUCT},
                          DEVIATION_RECENT);
    return (milliseconds() - start) / ROWS;
}

static void measure(size_t inputs) {
    AUTO(TrainingRows) rows = simulated_rows(inputs);
    const TrainingRows first = training_rows_slice(rows, 0, ROWS);
    const double start = milliseconds();
    AUTO_RESULT result = train_online(ONLINE_REFIT, &(EnsembleSettings){online_defaults(), ROWS, NAN}, &first, NULL,
                                      &(OnlineHistory){0});
    const double trained = milliseconds();
    AUTO(Predictor) predictor = predictor_create(result.ensemble, result.rows);
    const double created = milliseconds();
    for (size_t row = ROWS; row < rows->count; row++)
        predictor_observe(predictor, row_features(rows, row), &rows->observations[row]);
    const double observing = (milliseconds() - created) / NEW_ROWS, tick = time_ticks(predictor, rows);
    for (size_t i = inputs - 1; i < rows->count * layout_width(&rows->layout); i += inputs)
        rows->features[i] = NAN;
    printf("%6zu %7.3f %9.3f %7.3f %8.0f %9.0f\n", inputs, tick, time_ticks(predictor, rows), observing,
           created - trained, trained - start);
}

int main(void) {
    printf("A lab monitor with %d simulated rows, in ms of CPU. Target: a tick well under 1 ms.\n"
           "inputs    tick  degraded  result  take up  training\n",
           ROWS);
    static const size_t sizes[] = {4, 11, 21, 54};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        measure(sizes[i]);
    return 0;
}
