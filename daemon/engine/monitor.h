/* A monitor is a shared part, which the engine runs, and a policy. A lab target's policy follows the lab; a measured
 * target's must not follow the measurement, or it would learn a fault as normal. */
#pragma once

#include "daemon/engine/alerts/alerts.h"
#include "daemon/engine/engine.h"
#include "daemon/engine/exclusions.h"
#include "daemon/engine/feature_pool.h"
#include "daemon/engine/watch/sensors.h"

typedef struct MonitorPolicy MonitorPolicy;
typedef struct Fleet Fleet;
typedef struct Companions Companions;

/* A policy reads all of this, and writes only `lags`. */
typedef struct Monitor {
    const Config *site;
    const MonitorConfig *config;
    size_t index;
    const struct Monitor *twin; /* the nearest earlier one whose frames it shares, or NULL */
    const EngineOutputs *outputs;
    AlertBoard *alerts;
    Fleet *fleet;
    Companions *companions;
    const SensorWatch *sensors;
    const Exclusions *exclusions;
    char *definition; /* cached rows made under another one are void */
    char *withheld;   /* why it may neither estimate nor train, or NULL */
    Time now;

    Lags lags;                 /* of the live frames; none at first */
    Frame frame;               /* the latest */
    Lags frame_lags;           /* of that frame */
    bool *held;                /* for each input: whether that frame has its last good value, in place of a bad one */
    FeaturePool *feature_pool; /* shared with the monitors that read the same frames */
    Estimate estimate;

    ModelSet *models; /* in use, or NULL */
    int model;
    const char *unlearnt; /* an input of which a lab target's models have no history, or NULL */
    bool pinned;
    bool training; /* a job is out */

    const MonitorPolicy *policy;
    void *self;
} Monitor;

/* Entries marked "optional" may be NULL. */
struct MonitorPolicy {
    /* `saved` is what save() last gave, or NULL. If there are models, activated() follows. */
    void *(*create)(Monitor *monitor, const json_t *saved, const EnginePast *past);
    void (*destroy)(void *self);
    json_t *(*save)(const void *self); /* keep it small: it is written twice a minute. Use monitor_keep() for rows */

    /* Runs at every tick. `estimate` comes with its time, product, measured value and model number, and with what the
     * frame alone says: ok, settling, stopped, degraded (the reason names the missing inputs) or no_data. */
    void (*tick)(void *self, const Frame *frame, Estimate *estimate);

    void (*frames)(void *self, const FrameJob *job);
    void (*activated)(void *self);                    /* monitor->models changed; NULL when they were void */
    void (*reviewed)(void *self, const Round *round); /* a job came back, whatever its verdict; optional */
    void (*history_changed)(void *self);              /* by an import, an exclusion or an inclusion */

    void (*lab)(void *self, const LabResult *result); /* optional */

    /* "retrain" and "baseline"; adds to `reply`. Refuses what does not apply. */
    Status (*request)(void *self, const json_t *request, json_t *reply, Error *error);

    /* Adds to the monitor's object in `status`: at least "influences", [{"input", "effect"}], the largest first. */
    void (*status)(const void *self, json_t *status);

    /* The estimate for a frame that differs from the live one, with no effect on the monitor. Its state is not ok if
     * the frame is outside what the models have seen. */
    void (*what_if)(const void *self, const Frame *frame, Estimate *estimate);

    /* The same, but the value alone, or NaN, which is much cheaper. Optional. */
    double (*value_if)(const void *self, const Frame *frame);
};

extern const MonitorPolicy lab_policy, baseline_policy;

static inline const MonitorPolicy *policy_for(MonitorKind kind) {
    return kind == MONITOR_MEASURED ? &baseline_policy : &lab_policy;
}

/* Size 0 removes the record. The key "state" is taken. */
void monitor_keep(const Monitor *monitor, const char *key, const void *bytes, size_t size);

/* The filled job comes back through frames(). */
void monitor_fetch(const Monitor *monitor, FrameJob *job);

/* Takes the job's rows, and fills in its monitor, keys and current models. Call only while no job is out. */
void monitor_train(Monitor *monitor, TrainingJob job);

/* Records a round that needed no training. */
void monitor_review(const Monitor *monitor, Round round);

/* Whether a frame of that time is to stay out of learning. */
bool monitor_excludes(const Monitor *monitor, Time time);
