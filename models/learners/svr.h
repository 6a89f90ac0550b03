/* What the SVR's fit and its searches share. */
#pragma once

#include "models/learners/learner.h"

/* LIBSVM's 0.001 of the target's range, and less where outliers stretch that range. It bounds the worst row, so past
 * 5,000 rows it grows with them, up to tenfold. */
double svr_tolerance(const Problem *problem);

/* A solve that takes more steps has not converged. */
size_t svr_step_limit(const Problem *problem);

Status svr_not_converged(Error *error);

Status svr_search(const Problem *problem, Choice *choice, Error *error);
