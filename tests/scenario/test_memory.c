/* A simulated year, in which the engine's memory must level off. */
#include <malloc.h>

#include "tests/support/simulated.h"
#include "tests/support/testing.h"

#define PERIOD (5 * MINUTE)

static double heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* Only the lab's record may grow: about 2 kB a result, the playback's own copy included. */
TEST(a_year_of_a_press_and_a_belt_runs_in_flat_memory) {
    enum { RESULTS_IN_HALF_A_YEAR = 1100, BYTES_A_RESULT = 2500 };
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* a sanitizer's heap is not the one that mallinfo2() describes */
#endif
    AUTO(Config) line = press_example(PERIOD);
    AUTO(Config) belt = conveyor_example(PERIOD);
    AUTO(Press) press = press_create((PressSettings){.seed = 1, .start = SIMULATED_START});
    AUTO(Conveyor) conveyor = conveyor_create((ConveyorSettings){.seed = 1, .start = SIMULATED_START});
    AUTO(Playback) of_line = NULL;
    AUTO(Playback) of_belt = NULL;
    line->monitors.items[0].retrain.max_rows = 200;
    assert_ok(playback_create(line, &(PlaybackOptions){.remember = 20 * DAY}, &of_line, &error));
    assert_ok(playback_create(belt, &(PlaybackOptions){.remember = 20 * DAY}, &of_belt, &error));
    double peak[2] = {0};
    for (Time now = SIMULATED_START; now < SIMULATED_START + 364 * DAY; now += PERIOD) {
        feed_press(of_line, line, press, now);
        feed_conveyor(of_belt, belt, conveyor, now);
        double *half = &peak[now >= SIMULATED_START + 182 * DAY];
        if (now % DAY == 0)
            *half = fmax(*half, heap_bytes());
    }
    print_message("peak heap: %.1f MB in the first half, %.1f MB in the second\n", peak[0] / 1e6, peak[1] / 1e6);
    assert_true(engine_estimate(playback_engine(of_line), 0)->model > 5);
    assert_true(engine_estimate(playback_engine(of_belt), 0)->model > 0);
    assert_between(peak[1], 0, peak[0] + RESULTS_IN_HALF_A_YEAR * BYTES_A_RESULT);
}

RUN_TESTS(CASE(a_year_of_a_press_and_a_belt_runs_in_flat_memory))
