/* The sums behind a ridge regression that takes one case at a time. A case is its terms and then its target, and the
 * sums are the packed lower triangle of their products. */
#pragma once

#include <stddef.h>

static inline size_t products_count(size_t case_size) {
    return case_size * (case_size + 1) / 2;
}

/* Multiplies the sums by `fading` first. */
void products_add(double *products, const double *values, size_t case_size, double weight, double fading);

/* Writes a slope for each term. They stay as they are if the sums are unsound. */
void products_solve(const double *products, size_t case_size, double ridge, double *slopes);
