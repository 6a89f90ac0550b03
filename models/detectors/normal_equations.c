#include "models/detectors/normal_equations.h"

#include <string.h>

#include "base/memory.h"
#include "models/linear_algebra.h"

void products_add(double *products, const double *values, size_t case_size, double weight, double fading) {
    for (size_t i = 0; i < case_size; i++)
        for (size_t k = 0; k <= i; k++, products++)
            *products = fading * *products + weight * values[i] * values[k];
}

void products_solve(const double *products, size_t case_size, double ridge, double *slopes) {
    const size_t terms = case_size - 1;
    AUTO_FREE double *matrix = NEW(double, (terms * terms));
    for (size_t i = 0; i < terms; products += ++i) {
        memcpy(matrix + i * terms, products, (i + 1) * sizeof *products);
        matrix[i * terms + i] += ridge;
    }
    if (cholesky_factor(matrix, terms, terms))
        cholesky_solve(matrix, terms, terms, memcpy(slopes, products, terms * sizeof *products));
}
