#include "models/fish_swarm.h"

#include "tests/support/testing.h"

static const double low[] = {-5, -5, 2}, high[] = {5, 5, 2};

/* Many hollows; the deepest, 0, is at (1, -2). Unknown where x is above 4. */
static double bumpy_bowl(void *calls, const double *point) {
    ++*(size_t *)calls;
    for (size_t k = 0; k < COUNT_OF(low); k++)
        assert_between(point[k], low[k], high[k]);
    const double x = point[0] - 1, y = point[1] + 2;
    return point[0] > 4 ? NAN : x * x + y * y + 2 * (2 - cos(4 * x) - cos(4 * y));
}

TEST(it_finds_the_deepest_hollow_within_its_budget_and_its_box) {
    size_t found = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        size_t calls = 0;
        double best[3], again[3];
        const FishSwarm task = {3, low, high, bumpy_bowl, &calls, .evaluations = 400, .seed = seed};
        const double cost = fish_swarm_minimize(&task, best);
        assert_int_equal(calls, 400);
        assert_near(bumpy_bowl(&calls, best), cost, 0);
        fish_swarm_minimize(&task, again);
        assert_memory_equal(best, again, sizeof best);
        found += cost < 0.1;
    }
    assert_between(found, 45, 50);
}

TEST(it_never_ends_worse_than_its_start) {
    size_t calls = 0;
    double best[3];
    const FishSwarm task = {3, low, high, bumpy_bowl, &calls, .evaluations = 2, .start = (double[]){1, -2, 2}};
    assert_near(fish_swarm_minimize(&task, best), 0, 1e-12);
    assert_int_equal(calls, 2);
}

RUN_TESTS(CASE(it_finds_the_deepest_hollow_within_its_budget_and_its_box), CASE(it_never_ends_worse_than_its_start))
