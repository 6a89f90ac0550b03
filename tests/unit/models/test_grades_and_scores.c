#include "models/grey_relation.h"
#include "tests/support/regression.h"

#include "tests/support/testing.h"

static char *input_names[] = {"same", "other"}, *output_names[] = {"target"};
static const bool both[] = {true, true};

/* By the mean: the target is 0.5, 1, 1.5 and the inputs 0.5, 1, 1.5 and 1.5, 1, 0.5. The second's distances are 1, 0,
 * 1, so its coefficients are 1/3, 1, 1/3. */
TEST(the_papers_grades_match_a_worked_example) {
    const Dataset rows = {3, 2, 1, input_names, output_names, (double[]){10, 6, 20, 4, 30, 2}, (double[]){1, 2, 3}};
    double grades[2];
    assert_ok(grey_relational_grades(&rows, 0, both, GREY_MEAN, grades, &error));
    assert_near(grades[0], 1, 1e-12);
    assert_near(grades[1], 5.0 / 9, 1e-12);
}

/* By min and max: the target is 0, 0.5, 1. The first input falls, and upside down it is the same. The second is
 * 0, 1, 0.75: distances 0, 0.5, 0.25 and coefficients 1, 1/3, 1/2. */
TEST(an_inverse_input_gets_its_due_grade) {
    const Dataset rows = {3, 2, 1, input_names, output_names, (double[]){1, 0, 0, 4, -1, 3}, (double[]){1, 2, 3}};
    double grades[2];
    assert_ok(grey_relational_grades(&rows, 0, both, GREY_MIN_MAX, grades, &error));
    assert_near(grades[0], 1, 1e-12);
    assert_near(grades[1], 11.0 / 18, 1e-12);
    assert_error(grey_relational_grades(&rows, 0, both, GREY_MEAN, grades, &error), REFUSED,
                 "'same' has a mean of zero");
}

TEST(one_input_can_explain_the_target_along_a_curve) {
    AUTO(Dataset) rows = friedman_rows(300, 2, 0, 1);
    for (size_t row = 0; row < rows->rows; row++)
        rows->y[row] = cos(6.28 * rows->x[2 * row]);
    assert_between(share_explained(rows, 0, 0), 0.99, 1);
    assert_between(share_explained(rows, 1, 0), 0, 0.2);
}

TEST(an_input_that_seldom_changes_does_not_explain_a_slow_target) {
    AUTO(Dataset) rows = dataset_create(400, 1, NULL, 1, NULL);
    for (size_t row = 0; row < rows->rows; row++) {
        rows->x[row] = row >= 200;
        rows->y[row] = sin((double)row / 15);
    }
    assert_between(share_explained(rows, 0, 0), 0, 0.2);
}

TEST(scores_match_a_worked_example) {
    const Scores scores = scores_of((double[]){1, 2, -2, 4}, (double[]){2, 2, -4, 4}, 4, 1);
    assert_near(scores.mae, 0.75, 1e-12);
    assert_near(scores.mre, 0.5, 1e-12);
    assert_near(scores.mape, 50, 1e-12);
    assert_near(scores.mse, 1.25, 1e-12);
    assert_near(scores.rmse, sqrt(1.25), 1e-12);
    assert_near(scores.tic, sqrt(5) / (5 + sqrt(40)), 1e-12);
    assert_near(scores.r2, 1 - 5 / 18.75, 1e-12);
}

TEST(relative_errors_are_unknown_when_a_target_is_zero) {
    const Scores scores = scores_of((double[]){0, 2}, (double[]){1, 2}, 2, 1);
    assert_true(isnan(scores.mre) && isnan(scores.mape));
    assert_int_equal(scores.zero_targets, 1);
    assert_near(scores.mae, 0.5, 1e-12);
}

RUN_TESTS(CASE(the_papers_grades_match_a_worked_example), CASE(an_inverse_input_gets_its_due_grade),
          CASE(one_input_can_explain_the_target_along_a_curve),
          CASE(an_input_that_seldom_changes_does_not_explain_a_slow_target), CASE(scores_match_a_worked_example),
          CASE(relative_errors_are_unknown_when_a_target_is_zero))
