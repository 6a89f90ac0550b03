/* What training chose, beside the members themselves. The next training starts from it. */
#pragma once

#include "models/soft_sensor/kernel.h"
#include "models/tuning.h"

enum { MEMBER_KINDS = METHOD_AUTO };

typedef struct {
    Layout layout;
    KernelTuning kernels[VIEW_COUNT];
    bool processes_vote; /* otherwise they give only the bias, the offsets and the interval's scale */
    unsigned methods;    /* a bit for each member's */
    size_t tuned_rows, rows_since_tuning;
    ARRAY(double) set_aside; /* the keys of results that the gate keeps out of training */
} Recipe;

/* Untuned. */
Recipe *recipe_create(const Layout *layout);
void recipe_destroy(Recipe *recipe);
DEFINE_AUTO(Recipe, recipe_destroy)

json_t *recipe_to_json(const Recipe *recipe);

/* NULL unless it is a whole recipe for this layout. */
Recipe *recipe_from_json(const json_t *json, const Layout *layout);

/* Only `set_aside`, which holds for any layout. */
void recipe_read_set_aside(Recipe *recipe, const json_t *json);
