/* Keeps a predictor equal to what the result log implies: one made from those of the set's rows that are still valid,
 * which has then observed the new results in reported order. Nothing of it is saved, so a correction, a rollback and a
 * restart are all one case. A new result is observed at once; any other change is worked out by a job, while the old
 * predictor stays in use. */
#pragma once

#include "daemon/engine/lab/result_log.h"

typedef struct {
    RowKey key;
    size_t row; /* NONE for a result that training was offered and left out */
} RowPlace;

/* Zero it to start. Others only read it. */
typedef struct {
    ModelSet *set;         /* bound; NULL without models */
    ARRAY(RowPlace) index; /* sorted by key */
    bool *valid;           /* for each of the set's rows: not withdrawn, corrected or excluded */
    size_t invalid;

    Predictor *predictor; /* NULL without models, or if too few of their rows are valid */
    bool *built_from;     /* the rows that it was made from; NULL until then */
    RowKeys observed;
    uint64_t revision; /* the log's, when it observed them */
    bool rebuilding;   /* a job is out */
} LiveModel;

void live_model_clear(LiveModel *model);

/* Follow it with an update. */
void live_model_use(LiveModel *model, const MonitorConfig *config, const ModelSet *models);

/* Also writes each result's hindcast into the log. True if rows of the set have become invalid. */
bool live_model_update(LiveModel *model, ResultLog *results);

/* Takes what a job with a task has made. Follow it with an update. */
void live_model_rebuilt(LiveModel *model, ResultLog *results, const FrameJob *job);

/* NULL if the set's training was not offered that result. */
const RowPlace *live_model_find(const LiveModel *model, RowKey key);
