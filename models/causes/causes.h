/* Splits the difference between two predictions among the inputs. Those that move together are one cause. */
#pragma once

#include "models/causes/usual.h"

/* A model, at one time and for one product. The features have the layout of the usual's rows. */
typedef struct {
    const Usual *usual;
    double (*value)(const void *context, const double *features);
    const void *context;
} Response;

/* Whether moving the input's group, as far as it has been seen to move, changes the value at `features` by more than a
 * model learns by chance. */
bool input_has_weight(const Response *response, const double *features, size_t input);

/* Features that have stood at these levels, one for each input. Free them. */
double *steady_features(const FeatureLayout *layout, const double *levels);

/* A share for each input. A group's shares sum to the value less what it would be with that group as in `reference`.
 * Some of it may then go to a cause that drives the group. An input that has no weight, or is missing from either, has
 * a share of 0. */
void find_shares(const Response *response, const double *features, const double *reference, double *shares);

typedef struct {
    size_t input;  /* of its group, the one with the largest share */
    double effect; /* of the whole group */
} Cause;

/* The largest effect first. `causes` has room for one for each input. Returns their number. */
size_t rank_causes(const Usual *usual, const double *shares, Cause *causes);
