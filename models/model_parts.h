/* The inside of a Model. Private to models/. */
#pragma once

#include <stdatomic.h>

#include "models/learners/learner.h"

struct Model {
    atomic_size_t owners;
    Dataset *rows; /* always has the names; may have no rows */
    ARRAY(Part) parts;
    uint64_t seed;
    Scores *scores;   /* for each output, or NULL */
    json_t *training; /* how it was chosen, for people; or NULL */
    size_t validated_rows;
    double *measured, *out_of_fold; /* of those rows, or NULL */
};

/* Takes over `rows`. */
Model *model_create(Dataset *rows, uint64_t seed);

/* The settings that the tuning's method reads, with the method's name. */
json_t *tuning_to_json(const Tuning *tuning);

/* Sets the checksum of a model's JSON to that of its content. */
void model_json_seal(json_t *json);
