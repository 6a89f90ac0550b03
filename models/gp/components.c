#include "models/gp/components.h"

#include <math.h>

#include "base/random.h"
#include "models/linear_algebra.h"

enum { ITERATIONS = 3 };

/* A direction that keeps less than this share of its squared length is taken to lie in the span of the earlier ones. */
#define DEPENDENT 1e-12

/* Modified Gram-Schmidt on the columns. */
static void orthonormalise(float *directions, size_t dimensions, size_t count) {
    AUTO_FREE double *columns = NEW(double, (count * dimensions));
    for (size_t j = 0; j < count; j++) {
        double *column = columns + j * dimensions;
        for (size_t i = 0; i < dimensions; i++)
            column[i] = directions[i * count + j];
        const double before = vector_dot(column, column, dimensions);
        for (const double *earlier = columns; earlier < column; earlier += dimensions)
            vector_add_scaled(column, -vector_dot(earlier, column, dimensions), earlier, dimensions);
        const double after = vector_dot(column, column, dimensions);
        const double gain = after > DEPENDENT * before ? 1 / sqrt(after) : 0;
        for (size_t i = 0; i < dimensions; i++)
            directions[i * count + j] = (float)(column[i] *= gain);
    }
}

float *principal_directions(const FloatColumns *points, size_t count) {
    const size_t dimensions = points->count;
    const FloatFactor by_row = {points->values, points->rows, dimensions, 1, points->stride};
    const FloatFactor by_column = {points->values, dimensions, points->rows, points->stride, 1};
    float *directions = floats_unset(dimensions * count);
    AUTO_FREE float *scores = floats_unset(points->rows * count);
    Random random = random_seeded(1, 0);
    for (size_t i = 0; i < dimensions * count; i++)
        directions[i] = (float)random_between(&random, -1, 1);
    for (size_t iteration = 0; iteration < ITERATIONS; iteration++) {
        kernels()->float_product(&by_row, directions, count, count, scores, count);
        kernels()->float_product(&by_column, scores, count, count, directions, count);
        orthonormalise(directions, dimensions, count);
    }
    return directions;
}
