/* What the sensor watch costs for each sample, and what a simulated year of one conveyor costs. */
#include <time.h>

#include "daemon/engine/watch/sensors.h"
#include "tests/support/alert_log.h"
#include "tests/support/simulated.h"

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void time_sensor_watch(void) {
    enum { BATCHES = 2000000 };
    AUTO_LOG log = {0};
    AUTO(Config) config = press_example(SECOND);
    AlertBoard *board = alerts_create(config, NULL, 0, alert_log_add, &log);
    SensorWatch *watch = sensor_watch_create(config, board, NULL);
    AUTO_FREE bool *frozen = NEW(bool, config->tags.count);
    Sample samples[PRESS_SIGNAL_COUNT];
    const double start = cpu_seconds();
    for (int64_t batch = 0; batch < BATCHES; batch++) {
        for (uint32_t tag = 0; tag < PRESS_SIGNAL_COUNT; tag++)
            samples[tag] = (Sample){(double)(batch % 64 + tag), tag, QUALITY_GOOD};
        sensor_watch_observe(watch,
                             &(SampleBatch){.time = batch * SECOND, .samples = samples, .count = PRESS_SIGNAL_COUNT},
                             (const bool[]){true}, frozen);
    }
    printf("sensor watch: %.1f ns a sample (target: under 10)\n",
           1e9 * (cpu_seconds() - start) / (BATCHES * PRESS_SIGNAL_COUNT));
    sensor_watch_destroy(watch);
    alerts_destroy(board);
}

static void time_conveyor_year(void) {
    AUTO_LOG log = {0};
    AUTO(Config) config = conveyor_example(MINUTE);
    AUTO(Conveyor) conveyor = conveyor_create((ConveyorSettings){.seed = 1, .start = SIMULATED_START, .seasons = true});
    AUTO(Playback) playback = alert_log_playback(&log, config);
    const double start = cpu_seconds();
    for (Time now = SIMULATED_START; now < SIMULATED_START + 365 * DAY; now += MINUTE)
        feed_conveyor(playback, config, conveyor, now);
    printf("a simulated year of one belt at 1 min, with %zu trainings: %.1f s (target: under 5)\n", log.rounds.count,
           cpu_seconds() - start);
}

int main(void) {
    time_sensor_watch();
    time_conveyor_year();
    return 0;
}
