#include "base/random.h"
#include "models/linear_algebra.h"
#include "tests/support/instruction_sets.h"

#include "tests/support/testing.h"

static const size_t sizes[] = {1, 2, 7, 23, 24, 25, 48, 77};

static double *random_numbers(size_t count) {
    Random random = random_seeded(count, 0);
    double *numbers = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = random_normal(&random);
    return numbers;
}

TEST(exp_matches_the_c_library) {
    FOR_EACH_INSTRUCTION_SET {
        double values[1401];
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = 0.999 * ((double)i - 700);
        vector_exp(values, COUNT_OF(values));
        for (size_t i = 0; i < COUNT_OF(values); i++)
            assert_near(values[i] / exp(0.999 * ((double)i - 700)), 1, 1e-14);
    }
}

static void check_cholesky(size_t size) {
    const size_t rows = 230;
    AUTO_FREE double *a = random_numbers(rows * size), *matrix = NEW(double, (size * size));
    gram_matrix(a, rows, size, matrix);
    double corner = 0;
    for (size_t row = 0; row < rows; row++)
        corner += a[row * size] * a[row * size + size - 1];
    assert_near(matrix[size - 1], corner, 1e-10);

    AUTO_FREE double *factor = COPY(matrix, size * size), *inverse = NEW(double, (size * size));
    for (size_t row = 0; row < size; row++)
        for (size_t column = row + 1; column < size; column++)
            factor[row * size + column] = NAN;
    assert_true(cholesky_factor(factor, size, size));
    AUTO_FREE double *solution = COPY(a, size);
    cholesky_solve(factor, size, size, solution);
    cholesky_inverse(factor, size, size, inverse);
    for (size_t row = 0; row < size; row++) {
        assert_near(vector_dot(matrix + row * size, solution, size), a[row], 1e-10);
        for (size_t column = 0; column < size; column++)
            assert_near(vector_dot(matrix + row * size, inverse + column * size, size), row == column, 1e-10);
    }
    matrix[size * size - 1] = 0;
    assert_false(cholesky_factor(matrix, size, size));
}

TEST(cholesky_solves_inverts_and_notices_an_indefinite_matrix) {
    FOR_EACH_INSTRUCTION_SET {
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_cholesky(sizes[i]);
    }
}

RUN_TESTS(CASE(exp_matches_the_c_library), CASE(cholesky_solves_inverts_and_notices_an_indefinite_matrix))
