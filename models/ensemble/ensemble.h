/* A fitted ensemble: members, the weights that their blend starts from, a bias and an interval. It never changes once
 * it is shared. predictor.h puts one to work, and train_online.h and train_fixed.h make one. */
#pragma once

#include "models/detectors/experience.h"
#include "models/ensemble/member.h"
#include "models/ensemble/norms.h"

enum { MOST_PRODUCT_COLUMNS = 32 };

typedef struct {
    MemberKind kind;
    void *fit;
    bool blended;  /* otherwise it serves only its roles */
    double weight; /* at the start; the weights need not sum to one */
} Member;

/* The standard deviation of a measurement: linear in the predicted value between two ends, and level beyond them. */
typedef struct {
    double from, to, at_from, at_to;
} Scatter;

double scatter_at(const Scatter *scatter, double predicted);

typedef struct {
    ARRAY(Member) members;
    ARRAY(ProductId) products;   /* each has a 0-or-1 column in the members' table */
    double level;                /* the bias at the start, unless a member has ROLE_BIAS */
    Scatter scatter;             /* unless a member has ROLE_DEVIATION */
    double low, high;            /* a 90% interval in deviations, until observations calibrate one; or NaN */
    bool bounded;                /* wild features are clipped, and a target that was never negative stays so */
    ARRAY(size_t) faulty_inputs; /* those that had wild values in the newest row */
    Norms *norms;                /* the members learnt departures from these; may be NULL */
} Ensemble;

/* With no members, a scatter of 1 and no interval. */
Ensemble *ensemble_create(void);
void ensemble_destroy(Ensemble *ensemble);
DEFINE_AUTO(Ensemble, ensemble_destroy)

/* Model files, of equal weight. `rows` give the features' names. */
Ensemble *ensemble_of_files(Model *const *models, size_t count, const TrainingRows *rows);

/* The rows that those files carry, each once, with NaN for a feature that a file lacks. They are added to `rows`. */
void add_rows_of_files(Model *const *models, size_t count, TrainingRows *rows);

/* The first of that kind, or NULL. The ensemble may be NULL. */
const Member *ensemble_member(const Ensemble *ensemble, MemberKind kind);

/* "svr", "gp_sharp"; for a file, its method. */
const char *member_name(const Member *member);

/* Fits one more member, from the one of its kind in `earlier` if that is not NULL and has one. */
Status ensemble_fit_member(Ensemble *ensemble, MemberKind kind, MemberData data, const Ensemble *earlier, Error *error);

/* A row of the members' table: the query's features and then its product columns, which are NaN for NO_PRODUCT. */
void ensemble_table_row(const Ensemble *ensemble, const FeatureLayout *layout, const ModelQuery *query, double *row);
Dataset *ensemble_table(const Ensemble *ensemble, const TrainingRows *rows);

/* What familiarity is judged by: the inputs' current values, and then the product columns. */
size_t ensemble_condition_count(const Ensemble *ensemble, const FeatureLayout *layout);
void ensemble_conditions(const Ensemble *ensemble, const FeatureLayout *layout, const ModelQuery *query,
                         double *conditions);

/* Of those conditions. See experience_create(). */
Experience *ensemble_experience(const Ensemble *ensemble, const TrainingRows *rows, size_t reference);

/* `rows` give the features' layout and names. */
json_t *ensemble_to_json(const Ensemble *ensemble);
Status ensemble_from_json(const json_t *json, const TrainingRows *rows, Ensemble **ensemble, Error *error);
Ensemble *ensemble_copy(const Ensemble *ensemble, const TrainingRows *rows);
