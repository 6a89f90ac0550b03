/* The dual of epsilon-SVR by sequential minimal optimisation, with one signed coefficient for each row. */
#pragma once

#include "models/learners/kernel_rows.h"

/* A solution, which the next solve starts from. */
typedef struct {
    size_t rows;
    size_t held_from, held_to; /* these rows are not trained on, but their residuals are kept up to date */
    double c, epsilon, bias;
    double *coefficients;
    SmoArrays arrays; /* a row's error is its residual less the bias */
} Smo;

Smo *smo_create(size_t rows);
void smo_destroy(Smo *smo);
DEFINE_AUTO(Smo, smo_destroy)

/* All coefficients zero: the start for a new kernel. */
void smo_reset(Smo *smo, const float *targets);

/* Carries the solution over to other settings. */
void smo_retune(Smo *smo, const float *targets, double c, double epsilon);

/* Until no pair of rows is further than `tolerance` from optimal. False if that takes more than `steps`. */
bool smo_solve(Smo *smo, KernelRows *kernel, double tolerance, size_t steps);
