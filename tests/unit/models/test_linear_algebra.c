#include "base/random.h"
#include "models/linear_algebra.h"
#include "tests/support/instruction_sets.h"

#include "tests/support/testing.h"

static const size_t sizes[] = {1, 2, 7, 23, 24, 25, 48, 77};

static double *random_numbers(size_t count, double offset) {
    Random random = random_seeded(count, 0);
    double *numbers = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = offset + random_normal(&random);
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

static void check_gaussian(size_t count, size_t dimensions) {
    AUTO_FREE double *points = random_numbers(count * dimensions, 1e6);
    AUTO_FREE double *matrix = NEW(double, (count * (count + 3))), *row = NEW(double, count);
    gaussian_matrix(points, count, dimensions, 0.1, matrix, count + 3);
    for (size_t i = 0; i < count; i++) {
        gaussian_row(points, count, dimensions, points + i * dimensions, 0.1, row);
        for (size_t j = 0; j < count; j++) {
            double distance = 0;
            for (size_t k = 0; k < dimensions; k++)
                distance += pow(points[i * dimensions + k] - points[j * dimensions + k], 2);
            assert_near(row[j], exp(-0.1 * distance), 1e-13);
            assert_near(matrix[i * (count + 3) + j], row[j], 1e-13);
        }
    }
}

TEST(gaussian_kernels_match_their_definition_far_from_the_origin) {
    FOR_EACH_INSTRUCTION_SET {
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_gaussian(sizes[i], 1 + 3 * i);
    }
}

static void check_cholesky(size_t size) {
    const size_t rows = 230;
    AUTO_FREE double *a = random_numbers(rows * size, 0), *matrix = NEW(double, (size * size));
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

RUN_TESTS(CASE(exp_matches_the_c_library), CASE(gaussian_kernels_match_their_definition_far_from_the_origin),
          CASE(cholesky_solves_inverts_and_notices_an_indefinite_matrix))
