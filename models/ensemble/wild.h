/* Finds the values in training rows that no working gauge gave: a stretch at the wrong scale, or a fault code. */
#pragma once

#include "models/training_rows.h"

typedef struct {
    size_t inputs; /* that had wild values */
    size_t worst;  /* the input that had most */
    size_t rows;   /* in which that one was wild */
    double example;
} WildValues;

/* Makes them missing. A value is wild if a wide gap parts it from the rest in its product, unless such values come
 * again and again, or went with results that were as unusual. */
WildValues blank_wild_values(TrainingRows *rows);
