/* A method tuned on a view of the rows, with its cross-validated predictions. */
#pragma once

#include "models/learners/learner.h"

/* A search keeps the whole kernel matrix, so it takes no more rows than this. */
enum { SEARCH_MAX_ROWS = 5000 };

typedef struct {
    View view;
    bool *reads; /* the view's */
    Tuning tuning;
    double *out_of_fold; /* rows by the view's outputs, in the user's units */
    double *losses;      /* each row's squared error, as a share of the target's variance */
    double loss;         /* their mean */
    Trace errors;        /* of each setting tried, in the same measure */
} Contender;

Status contender_search(const Dataset *rows, const TrainSettings *settings, const View *view, Contender **contender,
                        Error *error);
void contender_destroy(Contender *contender);
DEFINE_AUTO(Contender, contender_destroy)

/* Whether the first losses are lower by more than so many standard errors of their differences. */
bool clearly_lower(const double *losses, const double *others, size_t rows, double standard_errors);

/* Fits a part on all rows. Clear it, also after a failure. */
Status part_fit(const Dataset *rows, const TrainSettings *settings, const View *view, const Tuning *tuning, Part *part,
                Trace *generations, Error *error);
