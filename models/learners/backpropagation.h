/* Training one three-layer network: full-batch back-propagation, with L-BFGS choosing the steps. */
#pragma once

#include "base/random.h"
#include "models/learners/learner.h"

/* Some of a problem's rows, with the column of ones that the thresholds multiply. */
typedef struct {
    FloatColumns x, y;
} Batch;

Batch *network_batch_create(const Problem *problem, const size_t *rows, size_t count);
void network_batch_destroy(Batch *batch);
DEFINE_AUTO(Batch, network_batch_destroy)

/* The working memory of one thread. */
typedef struct NetworkTrainer NetworkTrainer;

NetworkTrainer *network_trainer_create(NetworkShape shape, double decay);
void network_trainer_destroy(NetworkTrainer *trainer);
DEFINE_AUTO(NetworkTrainer, network_trainer_destroy)

void network_randomize(NetworkShape shape, Random *random, float *weights);

/* The mean squared error over rows and outputs. */
double network_mean_error(NetworkTrainer *trainer, const float *weights, const Batch *batch);

/* Improves `weights` for at most `epochs` passes over the training rows, and returns how many it made. With validation
 * rows it stops once their error has not fallen for `patience` epochs, and keeps the best state. */
size_t network_train(NetworkTrainer *trainer, float *weights, const Batch *training, const Batch *validation,
                     size_t epochs, size_t patience);
