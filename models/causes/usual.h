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
    Time recent_from; /* older rows count only for a product that has few newer ones */
    double scatter;   /* the target's standard deviation within a product */
    size_t sampled;   /* recent rows */
    double *changes;  /* each input's from row to row, scaled to unit length */
    InputSummary inputs[];
} Usual;

/* The rows are borrowed, and may have missing features. */
Usual *usual_create(const TrainingRows *rows);
void usual_destroy(Usual *usual);
DEFINE_AUTO(Usual, usual_destroy)

/* The mean correlation of two groups' inputs within a product, each signed as its leader; 0 if chance could give it. */
double usual_correlation(const Usual *usual, size_t leader, size_t other);

/* One level for each input. It is NaN for an input that differs by product, if this product has no rows. */
void usual_levels(const Usual *usual, ProductId product, double *levels);

/* Whether the row is of this product. Rows that name no product are of any. */
static inline bool row_is_of(const TrainingRows *rows, size_t row, ProductId product) {
    return rows->observations[row].product == product || rows->observations[row].product == NO_PRODUCT;
}
