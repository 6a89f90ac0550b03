/* What the ensemble asks of each of its members. member_mean.c is the smallest example. */
#pragma once

#include "models/gp/gp.h"
#include "models/train.h"

typedef struct MemberType MemberType;

/* What a member is fitted to. */
typedef struct {
    const TrainingRows *rows; /* with no missing features */

    /* The same as a table: the features, a 0-or-1 column for each of the ensemble's products, and the target. The
     * columns are not standardised. The products' norms and the ensemble's bias have been taken off. NULL for a member
     * that observes, as it is fitted first. */
    const Dataset *table;
    const double *relevances; /* for each column, a factor on its standardised values; 0 leaves it out. May be NULL */
    const TrainSettings *settings; /* `pinned` has a flag for each column, or is NULL */
    const void *earlier;           /* the last fit of this kind, or NULL */
    bool retune;                   /* otherwise the hyper-parameters of `earlier` are kept */
} MemberData;

typedef struct {
    double value;
    double deviation;     /* of the next measurement; only from ROLE_DEVIATION */
    double drift, offset; /* parts of `value`, by time and by product; only from ROLE_BIAS */
    double update;        /* the part that observing has added; only from ROLE_BIAS */
} MemberPrediction;

/* Which ensembles a kind belongs to, and what it gives them beside a value. */
enum {
    ROLE_ONLINE = 1,    /* a member of those that follow their measurements */
    ROLE_FIXED = 2,     /* a member of those that do not */
    ROLE_DEVIATION = 4, /* scales the interval */
    ROLE_BIAS = 8,      /* gives the bias of the members that do not observe */
};

/* A member is a fit, which never changes and is shared between threads, and a state, which start() makes from it.
 * Without start(), the fit is its own state. */
struct MemberType {
    unsigned roles;
    double prior_weight; /* in the blend, before any evidence */
    Method method;       /* the `retrain.method` that picks it alone, or METHOD_AUTO */

    /* load() is given the layout of the features and a table with no rows, and returns NULL for what is unsound. */
    Status (*fit)(const MemberType *type, const MemberData *data, void **fit, Error *error);
    json_t *(*save)(const void *fit);
    void *(*load)(const json_t *json, const FeatureLayout *layout, const Dataset *table);
    void (*destroy)(void *fit);

    /* The query's features are a row of the table, whose width the fit must remember. The last two arguments are as for
     * gp_predict(). */
    MemberPrediction (*predict)(void *state, const ModelQuery *query, Time known_at, DeviationEffort effort);

    /* The rest may be NULL. */
    void *(*start)(const void *fit, const TrainingRows *rows);
    void (*stop)(void *state);
    void (*observe)(void *state, const double *features, const Observation *observation);
    void (*slopes)(void *state, const ModelQuery *query, double *slopes); /* along each feature */
    const Model *(*model)(const void *fit);                               /* for `millwatch models show` */
};

#define DECLARE_MEMBER(upper, lower) extern const MemberType lower##_member;
EACH_MEMBER_KIND(DECLARE_MEMBER)

const MemberType *member_type(MemberKind kind);

/* The fit of a MEMBER_SVR, MEMBER_NN, MEMBER_RIDGE or MEMBER_FILE that is this model. Its inputs are found by name. */
void *model_member_of(const Model *model, const Dataset *table);
