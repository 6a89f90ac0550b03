#include "daemon/engine/lab/doubt.h"

#include "tests/support/testing.h"

static const double BONDS[] = {0.45, 0.52, 0.38, 0.41, 0.47, 0.55, 0.44};

static bool is_held(double value, const double *earlier, size_t count) {
    const MonitorConfig config = {.lab.valid = {-INFINITY, INFINITY}};
    AUTO_FREE char *doubt = lab_doubt(&config, &(LabResult){.value = value}, earlier, count);
    return doubt != NULL;
}

TEST(a_power_of_ten_a_stray_minus_and_a_zero_are_held) {
    static const double slips[] = {4.5, 45, 450, 450000, 0.045, 3.1, 6.2, -0.44, 0};
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        assert_true(is_held(slips[i], BONDS, COUNT_OF(BONDS)));
    assert_true(is_held(-180, (const double[]){-18, -17, -19.5}, 3));
}

TEST(one_slipped_specimen_holds_the_result) {
    const MonitorConfig config = {.lab.valid = {-INFINITY, INFINITY}};
    const LabResult result = {.value = 0.312, .specimens = {0.44, 0.047, 0.45}, .specimen_count = 3};
    AUTO_FREE char *doubt = lab_doubt(&config, &result, BONDS, COUNT_OF(BONDS));
    assert_contains(doubt, "specimen 2: 0.047");
}

TEST(wild_values_are_held_even_after_two_that_got_in) {
    const double tainted[] = {0.45, 0.52, 0.38, 1043, 0.41, 0.47, 4.6, 0.55, 0.44};
    static const double slips[] = {1043, 9.45, 4.5, 0.001, -7};
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        assert_true(is_held(slips[i], tainted, COUNT_OF(tainted)));
}

TEST(what_is_too_good_to_be_true_is_held) {
    const MonitorConfig config = {.lab.valid = {-INFINITY, INFINITY}, .limits.all = {600, INFINITY}};
    const double densities[] = {650, 660, 645, 655, 670};
    AUTO_FREE char *doubt = lab_doubt(&config, &(LabResult){.value = 1650}, densities, COUNT_OF(densities));
    assert_contains(doubt, "1650 is far from the others, near 655");
}

TEST(a_first_result_is_judged_by_its_own_specimens) {
    const MonitorConfig config = {.lab.valid = {-INFINITY, INFINITY}};
    const LabResult result = {.value = 1.8, .specimens = {0.44, 4.5, 0.46}, .specimen_count = 3};
    AUTO_FREE char *doubt = lab_doubt(&config, &result, NULL, 0);
    assert_contains(doubt, "specimen 2: 4.5");
}

TEST(bad_news_is_believed) {
    static const double results[] = {0.2, 0.11, 0.9, 1.7};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        assert_false(is_held(results[i], BONDS, COUNT_OF(BONDS)));
}

TEST(a_skewed_property_may_pass_its_highest_result) {
    const double skewed[] = {0.06, 0.04, 0.07, 0.11, 0.05, 0.25, 0.08, 0.06, 0.09, 0.03};
    assert_false(is_held(0.7, skewed, COUNT_OF(skewed)));
    assert_true(is_held(7, skewed, COUNT_OF(skewed)));
    assert_true(is_held(0.7, skewed, 5));
}

TEST(a_wide_or_short_record_holds_nothing) {
    const double spread[] = {0.1, 0.3, 0.6, 0.15, 0.45, 0.9};
    assert_false(is_held(0.03, spread, COUNT_OF(spread)));
    assert_false(is_held(4.5, BONDS, 2));
}

TEST(the_valid_range_holds_from_the_first_result) {
    const MonitorConfig config = {.lab.valid = {0.1, 1}};
    AUTO_FREE char *doubt = lab_doubt(&config, &(LabResult){.value = 1.2}, NULL, 0);
    assert_contains(doubt, "1.2 is over 1, the most that lab.valid allows");
}

RUN_TESTS(CASE(a_power_of_ten_a_stray_minus_and_a_zero_are_held), CASE(one_slipped_specimen_holds_the_result),
          CASE(wild_values_are_held_even_after_two_that_got_in), CASE(what_is_too_good_to_be_true_is_held),
          CASE(a_first_result_is_judged_by_its_own_specimens), CASE(bad_news_is_believed),
          CASE(a_skewed_property_may_pass_its_highest_result), CASE(a_wide_or_short_record_holds_nothing),
          CASE(the_valid_range_holds_from_the_first_result))
