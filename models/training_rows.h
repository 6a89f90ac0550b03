/* What an ensemble learns from: rows of features, each with a measurement of the target. */
#pragma once

#include "base/json.h"
#include "models/changes.h"
#include "models/ensemble/member_list.h"

enum { MAX_WINDOWS = 17 };

/* Features are each input's current value, then each input's mean over the window before that, and so on back. */
typedef struct {
    size_t inputs, windows;
    double widths[MAX_WINDOWS]; /* in steps of the lags */
} FeatureLayout;

static inline size_t layout_width(const FeatureLayout *layout) {
    return layout->inputs * layout->windows;
}

typedef int64_t ProductId;
enum { NO_PRODUCT = 0 };

/* From the number that stands for a product; NO_PRODUCT if that is not finite. */
ProductId product_id(double code);

/* One piece of material, or one moment of a machine. */
typedef struct {
    const double *features; /* NaN where missing */
    Time time;              /* NO_TIME for the rows of a table that has none */
    ProductId product;
} ModelQuery;

/* Identifies a row by its content, so that it is recognised in models from another site. */
typedef int64_t RowKey;
typedef ARRAY(RowKey) RowKeys;

/* 53 bits of a hash of the numbers. */
RowKey row_key(const double *facts, size_t count);

/* Where a row stands with the gate. Stored by number. */
typedef enum {
    ROW_ADMITTED,
    ROW_ON_PROBATION, /* learnt, but tested again with the next new rows */
    ROW_NEW,          /* the models in use were not trained on it */
} Admission;

/* What an ensemble predicted of a row from the results known when its material was made. NaN where it did not. */
typedef struct {
    double value, deviation;
    double drift; /* the part of `value` that time explains, and the inputs alone do not */
    double members[MEMBER_KIND_COUNT];
} Hindcast;

Hindcast hindcast_none(void);

typedef struct {
    RowKey key;
    Time time, reported; /* when the material was made, and when its value became known; either may be NO_TIME */
    ProductId product;
    double value;
    double extra_noise; /* beyond the usual, as a share of the target's variance; training sets it for outliers */
    Admission admission;
    Hindcast hindcast;
    double limit;     /* of its product's specification, which hints at the product's level; 0 if there is none */
    double specimens; /* of which the value is the mean; 0 if that is not known */
} Observation;

/* Admitted, and with no hindcast. */
Observation observation_of(RowKey key, double value, Time time, Time reported, ProductId product);

/* Rows are in the order in which they were reported. A struct from training_rows_slice() is not destroyed. */
typedef struct {
    FeatureLayout layout;
    char **names; /* of the features */
    size_t count, capacity;
    double *features; /* row-major */
    Observation *observations;
    Changes changes;
} TrainingRows;

/* Empty, with copies of the names. If they are NULL they are x1, x2... */
TrainingRows *training_rows_create(const FeatureLayout *layout, const char *const *names, size_t capacity);
void training_rows_destroy(TrainingRows *rows);
DEFINE_AUTO(TrainingRows, training_rows_destroy)

/* Only the first `known` features are read; the rest are missing. */
void training_rows_add(TrainingRows *rows, const double *features, size_t known, const Observation *observation);

/* A copy of the rows whose flag is set, or of all if `kept` is NULL. */
TrainingRows *training_rows_copy(const TrainingRows *rows, const bool *kept);

/* Consecutive rows that borrow from `rows`. */
TrainingRows training_rows_slice(const TrainingRows *rows, size_t first, size_t count);

static inline double *row_features(const TrainingRows *rows, size_t row) {
    return rows->features + row * layout_width(&rows->layout);
}

static inline ModelQuery row_query(const TrainingRows *rows, size_t row) {
    return (ModelQuery){row_features(rows, row), rows->observations[row].time, rows->observations[row].product};
}

/* The changes that came after the oldest row was made. */
Changes changes_since_rows(const Changes *changes, const TrainingRows *rows);

/* The measured values; free them. */
double *training_rows_values(const TrainingRows *rows);

/* Exact: all numbers read back bit for bit. */
json_t *training_rows_to_json(const TrainingRows *rows);
Status training_rows_from_json(const json_t *json, TrainingRows **rows, Error *error);

json_t *row_keys_to_json(const RowKeys *keys);
bool row_keys_from_json(const json_t *json, RowKeys *keys);

/* The first input that has too few values for anything to be learnt from it, or NONE. */
size_t training_rows_unlearnt_input(const TrainingRows *rows);
