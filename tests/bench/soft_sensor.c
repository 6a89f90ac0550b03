/* The CPU time of a lab monitor's work at its default size: a tick, a result, taking up new models, and a training. */
#include <time.h>

#include "base/random.h"
#include "models/soft_sensor/lesson.h"
#include "models/soft_sensor/soft_sensor.h"

enum { ROWS = 1000, FRESH = 100, WINDOWS = 11 };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static Dataset *simulated_rows(const Layout *layout) {
    const size_t width = layout_features(layout), inputs = layout->inputs;
    Dataset *rows = evidence_create(ROWS + FRESH, width, NULL);
    Random random = random_seeded(1, 0);
    for (size_t row = 0; row < rows->rows; row++) {
        double *x = rows->x + row * width, value = 10 + 0.3 * random_normal(&random);
        for (size_t i = 0; i < width; i++)
            x[i] = i < inputs ? random_normal(&random) : 0.8 * x[i - inputs] + 0.6 * random_normal(&random);
        for (size_t i = 0; i < inputs; i++)
            value += tanh(x[i % 3 * inputs + i]) / (double)(i + 1);
        evidence_results(rows)[row] = verified_result(value, (double)row, (double)row, (double)row, NO_PRODUCT);
    }
    return rows;
}

static double time_ticks(SoftSensor *sensor, const Dataset *rows) {
    const double start = milliseconds();
    for (size_t row = 0; row < ROWS; row++)
        soft_sensor_read(sensor, &(Material){rows->x + row * rows->inputs, ROWS + FRESH, NO_PRODUCT}, AT_A_TICK);
    return (milliseconds() - start) / ROWS;
}

static void measure(size_t inputs) {
    LessonPlan plan = {
        .layout = {.inputs = inputs, .windows = WINDOWS}, .train = members_defaults(), .most_rows = ROWS};
    for (size_t i = 0; i < WINDOWS; i++)
        plan.layout.widths[i] = 1;
    AUTO(Dataset) rows = simulated_rows(&plan.layout);
    const Dataset taught = dataset_slice(rows, 0, ROWS);
    const double start = milliseconds();
    AUTO(Lesson) lesson = lesson_learn(&plan, &taught);
    const double trained = milliseconds();
    AUTO(SoftSensor) sensor = soft_sensor_create(
        &(SensorParts){plan.layout, lesson->recipe, lesson->members.models, lesson->members.count, lesson->rows});
    const double created = milliseconds();
    for (size_t row = ROWS; row < rows->rows; row++)
        soft_sensor_learn(sensor, rows->x + row * rows->inputs, &evidence_results(rows)[row]);
    const double result = (milliseconds() - created) / FRESH, tick = time_ticks(sensor, rows);
    for (size_t i = inputs - 1; i < rows->rows * rows->inputs; i += inputs)
        rows->x[i] = NAN;
    printf("%6zu %7.3f %9.3f %7.3f %8.0f %9.0f\n", inputs, tick, time_ticks(sensor, rows), result, created - trained,
           trained - start);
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
