/* Trains an ensemble that is to follow its measurements, from few and noisy ones. It bounds the rows, tests the new
 * ones against the old, fits without the newest, tests that fit on them in their order, and fits again on all. */
#pragma once

#include "models/ensemble/training.h"

enum { FEWEST_ONLINE_ROWS = 15 };

/* What one training passes on to the next. */
typedef struct {
    size_t tuned_rows, rows_since_tuning;
    RowKeys rejected; /* by the gate, for good. Free its items */
} OnlineHistory;

typedef enum {
    ONLINE_REFIT,   /* the hyper-parameters are kept until the rows have grown by a share */
    ONLINE_RETUNE,  /* they are tuned, and the newest rows' hindcasts are worked out again */
    ONLINE_REPLACE, /* the same, but the ensemble in use learnt from withdrawn rows, so it is not compared with */
} OnlineTask;

/* The settings that a monitor's `retrain:` keys start from. */
TrainSettings online_defaults(void);

/* `rows` may have missing features. `current` is the ensemble in use if this function made it, for the same layout;
 * else NULL. `history` is updated. */
TrainingResult train_online(OnlineTask task, const EnsembleSettings *settings, const TrainingRows *rows,
                            const Ensemble *current, OnlineHistory *history);
