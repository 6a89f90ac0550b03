/* A model in words, for `train` and `models show`. */
#pragma once

#include "models/model.h"

void model_print(const Model *model, FILE *stream);

/* The same from model_describe's JSON, whose targets may have gained `holdout` scores. Warnings are left out. */
void model_description_print(const json_t *description, FILE *stream);

/* Whether a part of the described model reads this input for this target. */
bool description_uses(const json_t *description, const char *target, const char *input);
