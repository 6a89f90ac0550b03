/* Simulated regression problems, and LIBSVM as the oracle and peer on them. */
#pragma once

#include <libsvm/svm.h>

#include "models/train.h"

/* Friedman's first function of the first five inputs, plus normal noise (its own deviation is about 4.9); other inputs
 * are irrelevant. Every column, the target too, spans exactly [0, 1], so that range scaling leaves it as it is. */
Dataset *friedman_rows(size_t rows, size_t inputs, double noise, uint64_t seed);

/* The defaults with one method and no screening. */
TrainSettings plain_settings(Method method);

typedef struct {
    size_t inputs;
    struct svm_node *nodes; /* inputs + 1 for each row of the dataset */
    struct svm_model *model;
} Libsvm;

/* Trains on all rows but those from `held_from` up to `held_to`. */
Libsvm *libsvm_train(const Dataset *rows, const Tuning *tuning, size_t held_from, size_t held_to);
void libsvm_destroy(Libsvm *libsvm);
DEFINE_AUTO(Libsvm, libsvm_destroy)

double libsvm_predict(const Libsvm *libsvm, size_t row);

/* The RMSE over folds that are blocks of rows. */
double libsvm_cross_validate(const Dataset *rows, const Tuning *tuning, size_t folds);
