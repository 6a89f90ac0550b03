/* Causes of a known formula, from made-up rows. */
#include "models/causes/causes.h"

#include <math.h>

#include "base/random.h"
#include "tests/support/testing.h"

enum { RESIN, MOISTURE, IDLE, FIRST_FORCE, FORCES = 30, INPUTS = FIRST_FORCE + FORCES };
enum { THIN = 1, TOUGH, RARE, UNSEEN };

static double bond(const void *context, const double *x) {
    (void)context;
    double value = 0.45 + 0.02 * (x[RESIN] - 40) - 0.03 * (x[MOISTURE] - 7) + 0.0005 * x[IDLE];
    for (size_t i = FIRST_FORCE; i < INPUTS; i++)
        value += 0.03 / FORCES * (i % 2 ? x[i] : -x[i]);
    return value;
}

/* The products differ in resin. The last sixth of the rows are wet and low in resin. */
static TrainingRows *made_up(uint64_t seed) {
    Random random = random_seeded(seed, 0);
    TrainingRows *rows = training_rows_create(&(FeatureLayout){.inputs = INPUTS, .windows = 1}, NULL, 240);
    for (int row = 0; row < 240; row++) {
        const ProductId product = row == 100 ? RARE : row / 3 % 3 == 1 ? TOUGH : THIN;
        const double density = random_normal(&random), bad = row >= 200;
        double x[INPUTS] = {(double)(28 + 12 * product) + random_normal(&random) - 4 * bad,
                            7 + random_normal(&random) + 4 * bad, random_normal(&random)};
        for (size_t i = FIRST_FORCE; i < INPUTS; i++)
            x[i] = (i % 2 ? density : -density) + 0.3 * random_normal(&random);
        const Observation observation = observation_of(row, bond(NULL, x), row * 4 * HOUR, row * 4 * HOUR, product);
        training_rows_add(rows, x, INPUTS, &observation);
    }
    return rows;
}

TEST(each_product_has_its_own_usual_levels) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        AUTO(TrainingRows) rows = made_up(seed);
        AUTO(Usual) usual = usual_create(rows);
        double levels[INPUTS];
        for (ProductId product = THIN; product <= RARE; product++) {
            usual_levels(usual, product, levels);
            assert_near(levels[RESIN], (double)(28 + 12 * product), product == RARE ? 3 : 0.7);
            assert_near(levels[MOISTURE], 7, 0.8);
        }
        usual_levels(usual, UNSEEN, levels);
        assert_true(isnan(levels[RESIN]));
        assert_near(levels[MOISTURE], 7, 0.8);
    }
}

TEST(inputs_that_move_together_are_one_cause_and_the_idle_and_missing_are_none) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        AUTO(TrainingRows) rows = made_up(seed);
        AUTO(Usual) usual = usual_create(rows);
        const Response response = {usual, bond, NULL};
        double reference[INPUTS] = {40, 7}, x[INPUTS] = {39, 8, -100}, shares[INPUTS];
        for (size_t i = FIRST_FORCE; i < INPUTS; i++)
            x[i] = i % 2 ? -2 : 2;
        x[FIRST_FORCE + 5] = 3;
        Cause causes[INPUTS];
        find_shares(&response, x, reference, shares);
        assert_int_equal(rank_causes(usual, shares, causes), 3);
        assert_true(causes[0].input == FIRST_FORCE + 5 && causes[1].input == MOISTURE && causes[2].input == RESIN);
        assert_near(causes[0].effect, -0.061, 1e-9);
        assert_near(causes[1].effect, -0.03, 1e-9);
        reference[MOISTURE] = NAN;
        find_shares(&response, x, reference, shares);
        assert_int_equal(rank_causes(usual, shares, causes), 2);
    }
}

static double by_force(const void *context, const double *x) {
    (void)context;
    return 0.5 - 0.01 * x[0] + 0.05 * x[1];
}

TEST(a_cause_is_credited_with_what_it_does_to_other_inputs) {
    Random random = random_seeded(1, 0);
    AUTO(TrainingRows) rows = training_rows_create(&(FeatureLayout){.inputs = 2, .windows = 1}, NULL, 360);
    for (int row = 0; row < 360; row++) {
        const double moisture = random_normal(&random), x[] = {moisture, random_normal(&random) - 0.5 * moisture};
        training_rows_add(rows, x, 2, &(Observation){.value = by_force(NULL, x)});
    }
    AUTO(Usual) usual = usual_create(rows);
    double shares[2];
    find_shares(&(Response){usual, by_force, NULL}, (double[]){3, -1.5}, (double[]){0, 0}, shares);
    assert_between(shares[0], -0.1051, -0.085);
    assert_near(shares[0] + shares[1], -0.105, 1e-9);
    find_shares(&(Response){usual, by_force, NULL}, (double[]){0, -3}, (double[]){0, 0}, shares);
    assert_true(shares[0] == 0 && fabs(shares[1] + 0.15) < 1e-9);
}

RUN_TESTS(CASE(a_cause_is_credited_with_what_it_does_to_other_inputs), CASE(each_product_has_its_own_usual_levels),
          CASE(inputs_that_move_together_are_one_cause_and_the_idle_and_missing_are_none))
