/* What a model's rows say of its inputs: each product's usual levels, and which inputs move together. */
#pragma once

#include "models/training_rows.h"

typedef struct {
    double level;           /* the median over all products */
    double deviation;       /* over all products */
    double within, between; /* variances: of one product's rows, and of the products' means */
    size_t leader, next;    /* the first input of its group, and the next one or NONE */
    bool opposed;           /* it falls when the leader rises */
} InputSummary;

typedef struct {
    const TrainingRows *rows;
    size_t products;  /* among the recent rows */
    Time recent_from; /* older rows count only for a product that has few newer ones */
    double scatter;   /* the target's standard deviation within a product */
    InputSummary inputs[];
} Usual;

/* The rows are borrowed, and may have missing features. Free the result. */
Usual *usual_create(const TrainingRows *rows);

/* One level for each input. It is NaN for an input that differs by product, if this product has no rows. */
void usual_levels(const Usual *usual, ProductId product, double *levels);

/* Whether the row is of this product. Rows that name no product are of any. */
static inline bool row_is_of(const TrainingRows *rows, size_t row, ProductId product) {
    return rows->observations[row].product == product || rows->observations[row].product == NO_PRODUCT;
}
