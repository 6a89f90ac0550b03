/* Dense arithmetic in double, on the widest vectors that this processor has. Matrices are row-major, and `stride` is
 * the distance between the starts of two rows. Nothing needs to be aligned or padded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

double vector_dot(const double *a, const double *b, size_t count);

/* sum += factor * values */
void vector_add_scaled(double *sum, double factor, const double *values, size_t count);

/* In place, to about 1e-14. Arguments are taken as from -700 to 700, and must not be NaN. */
void vector_exp(double *values, size_t count);

/* product = A'A, columns by columns and without gaps, where A is rows by columns. */
void gram_matrix(const double *a, size_t rows, size_t columns, double *product);

/* Replaces the lower triangle of a symmetric matrix by L, where L L' is the matrix. What stands above the diagonal is
 * ignored and may be overwritten. False if the matrix is not positive definite.
 * To add a row later: cholesky_forward on its first `size` entries; its diagonal is sqrt(entry - their squares). */
bool cholesky_factor(double *matrix, size_t size, size_t stride);

/* In place: vector becomes inverse(L) vector. */
void cholesky_forward(const double *factor, size_t size, size_t stride, double *vector);

/* In place: vector becomes inverse(L L') vector. */
void cholesky_solve(const double *factor, size_t size, size_t stride, double *vector);

/* All of inverse(L L'), size by size and without gaps: for leave-one-out errors and likelihood gradients. */
void cholesky_inverse(const double *factor, size_t size, size_t stride, double *inverse);
