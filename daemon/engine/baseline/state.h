/* What policy.c and requests.c share. */
#pragma once

#include "daemon/engine/baseline/learning.h"
#include "daemon/engine/watch/limit.h"
#include "daemon/engine/watch/novelty.h"

typedef struct {
    Monitor *monitor;
    BaselineLearner learner;
    LimitWatch limit;
    NoveltyWatch novelty;
    Alert *drift;
    CusumLimits limits; /* on residuals in units of their scatter; all zero if there is nothing to go by */
    Cusum inside;       /* in familiar conditions: this one decides drift */
    Cusum outside;      /* in all others */
    Comparison recent;  /* fading */
    size_t main_input;
} BaselineWatch;

/* Forgets what was found against the old baseline. */
void baseline_watch_reset(BaselineWatch *watch);

Status baseline_request(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error);

/* The object "baseline" of `status` and of the replies. */
json_t *baseline_summary(const BaselineWatch *watch);

/* Why there is no baseline to judge by. */
void baseline_explain_wait(const BaselineWatch *watch, char *reason, size_t size);
