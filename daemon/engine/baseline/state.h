/* What the files of a measured target's policy share. */
#pragma once

#include "daemon/engine/baseline/learning.h"
#include "daemon/engine/watch/limit.h"
#include "daemon/engine/watch/novelty.h"
#include "models/detectors/departure_size.h"
#include "models/detectors/episode.h"

typedef struct BaselineWatch {
    Monitor *monitor;
    BaselineLearner learner;
    Reference *reference;
    LongTrend *trend;
    LimitWatch limit;
    NoveltyWatch novelty;
    Alert *drift;
    Cusum inside[DRIFT_SUMS]; /* in conditions that the baseline knows: these decide drift */
    Cusum outside;            /* in all others */
    DepartureSize sizes[2];   /* down and up, each since its side of `inside` left zero or its episode began */
    Episode episode;
    PastEpisode announced; /* the episode as it was last told */
    EpisodeChange news;    /* since the fleet last looked */
    Comparison recent;     /* fading */
    double departure;      /* a fading mean of the latest residuals, in units of their scatter */
    Time judged, ticked;   /* last */
    Estimate latest;       /* that was judged */
    bool guessing;         /* an input that matters was missing then */
    Duration unjudged;     /* running in novel conditions, less half of that in others */
    size_t main_input;
    int64_t excluded; /* hours of the recalibration's time, as last counted */
} BaselineWatch;

/* drift.c: the detector. */
void drift_restore(BaselineWatch *watch, const json_t *saved);
void drift_save(const BaselineWatch *watch, json_t *saved);

/* Adds to `sight` what it finds in conditions that the baseline does not know. */
void drift_judge(BaselineWatch *watch, const Estimate *estimate, const Normal *normal, NoveltySight *sight);

/* Gives the sums a head start. */
void drift_jumped(BaselineWatch *watch, Jump jump, const Normal *normal, Familiarity familiarity);

/* Ends any episode, and starts the detector afresh. */
void drift_close(BaselineWatch *watch, Closing closing);

/* For an expected value: the least shift that matters, and a sum's limits as that raises them. */
double drift_least_shift(const BaselineWatch *watch, double expected);
CusumLimits drift_limits(const BaselineWatch *watch, DriftSum sum, double expected, double scatter);

/* The largest of the sums that matter, as a fraction of the threshold. */
double drift_evidence(const BaselineWatch *watch);

/* The size of a departure that is well on its way to an episode, in units of the scatter; or 0. */
double drift_suspicion(const BaselineWatch *watch);

/* The episode's; there must be one. */
const DepartureSize *drift_size(const BaselineWatch *watch);

/* "power 9% (4.1 kW) above normal", and with `whole` the rest of what is known of the episode. Free it. */
char *drift_text(const BaselineWatch *watch, bool whole);

/* "9% (4.1 kW)", without a sign. Free it. */
char *size_text(const Monitor *monitor, double amount, double percent);

/* policy.c: forgets what was found against the old baseline. */
void baseline_watch_reset(BaselineWatch *watch);

/* requests.c */
Status baseline_request(BaselineWatch *watch, const json_t *request, json_t *reply, Error *error);

/* summary.c: the object "baseline" of `status` and of the replies, and the same in words. */
json_t *baseline_summary(const BaselineWatch *watch);
char *baseline_report(const BaselineWatch *watch);
char *baseline_brief(const BaselineWatch *watch); /* in one line */

/* ". Against the previous baseline: before, ...", or "". Free it. */
char *baseline_before_and_after(const BaselineLearner *learner);

/* Why there is no baseline to judge by. */
void baseline_explain_wait(const BaselineWatch *watch, char *reason, size_t size);
