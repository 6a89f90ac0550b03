/* Tells an abrupt step from slow wander. A residual that wanders far in days still moves little from one block to the
 * next, and most of that follows from how the inputs moved. A ridge regression predicts each block's change, and its
 * error, the innovation, shows a step that is smaller than the wander. */
#pragma once

#include "models/detectors/correction.h"

/* What is learnt. Free it. */
typedef struct JumpModel JumpModel;

JumpModel *jump_model_create(const Correction *correction);
JumpModel *jump_model_copy(const JumpModel *model);
json_t *jump_model_to_json(const JumpModel *model);
JumpModel *jump_model_from_json(const json_t *json, const Correction *correction); /* unlearnt if it is unsound */

/* The mean of about half an hour's cases of the correction. */
typedef struct {
    const double *mean_case;
    double scatter;
    Time end; /* NO_TIME if it cannot be compared with its neighbours */
    Duration length;
} Block;

/* Learns from a baseline's blocks, in time order. */
void jump_model_fit(JumpModel *model, const Correction *correction, const Block *blocks, size_t count);

/* The latest blocks. Free it. */
typedef struct JumpWatch JumpWatch;

/* `saved` may be NULL. */
JumpWatch *jump_watch_create(const Correction *correction, const json_t *saved);
json_t *jump_watch_save(const JumpWatch *watch);

typedef struct {
    double size;       /* in units of the scatter, with its sign; 0 if there was none */
    double deviations; /* of the innovations; not signed */
    Time time;
} Jump;

/* Returns the jump into the block before this one, unless this one took it back. Blocks with a gap between them show
 * none. */
Jump jump_watch_add(JumpWatch *watch, const JumpModel *model, const Correction *correction, const Block *block);

/* From the block that the watch was last given. It changes no prediction until jump_model_solve(). */
void jump_model_learn(JumpModel *model, const JumpWatch *watch, double fading);
void jump_model_solve(JumpModel *model);
