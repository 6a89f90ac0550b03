/* What the SVR, the network and ridge have in common. Private to models/. */
#pragma once

#include "models/learners/scaling.h"
#include "models/train.h"

/* One fitted learner. A model's prediction is the weighted sum of its parts'. */
typedef struct {
    Tuning tuning;
    double share;
    bool standardized;
    Scaling inputs, targets;
    size_t units; /* support vectors, or networks */
    float *weights;
    double bias;
} Part;

void part_clear(Part *part);

/* Which of a dataset's columns a learner gets, and how. */
typedef struct {
    Method method;
    size_t first_output, outputs;
    const bool *reads; /* for each input */
    bool straighten;   /* skewed inputs, by a logarithm */
    bool standardize;  /* whatever the settings say; a network then relies on weight decay alone, with no patience */
} View;

/* Scaled training rows. */
typedef struct {
    const TrainSettings *settings;
    Scaling inputs, targets;
    FloatColumns x, y;
    size_t folds, patience;
} Problem;

Problem *problem_create(const Dataset *rows, const TrainSettings *settings, const View *view);
void problem_destroy(Problem *problem);
DEFINE_AUTO(Problem, problem_destroy)

/* Folds are blocks of rows; each ends where the next starts. */
static inline size_t fold_start(const Problem *problem, size_t fold) {
    return fold * problem->x.rows / problem->folds;
}

/* The sum of the columns' variances. */
double total_variance(const FloatColumns *columns);

/* To two digits, so that a setting derived from the data is easy to read and to type again. */
double rounded_setting(double value);

/* The user's candidates in ascending order or, with none, `unit` times each of `defaults`. */
Candidates candidates_or(const Candidates *given, double unit, const double *defaults, size_t count);

void train_progress(const TrainSettings *settings, const char *stage, size_t done, size_t total);

typedef ARRAY(double) Trace;

/* A search's winner. */
typedef struct {
    Tuning tuning;
    FloatColumns out_of_fold; /* scaled; made by the caller */
    Trace errors;             /* the mean squared error, scaled, of each setting in the order tried */
} Choice;

typedef struct {
    bool reads_padding; /* `predict` needs columns padded to whole vectors */
    bool joint;         /* one part serves all outputs */

    /* Cross-validates the settings' candidates. */
    Status (*search)(const Problem *problem, Choice *choice, Error *error);

    /* Fills the part's units, weights and bias, for its tuning. Evolution adds each generation's best 1 - R2 to
     * `generations`. */
    Status (*fit)(const Problem *problem, Part *part, Trace *generations, Error *error);

    /* Adds to `outputs`, which start at zero or, for a row that cannot be predicted, at NaN. */
    void (*predict)(const Part *part, const FloatColumns *inputs, const FloatColumns *outputs);

    size_t (*weight_count)(const Part *part);
} Learner;

extern const Learner svr_learner, network_learner, ridge_learner;

static inline const Learner *learner_for(Method method) {
    return method == METHOD_SVR ? &svr_learner : method == METHOD_NN ? &network_learner : &ridge_learner;
}
