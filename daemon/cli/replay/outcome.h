/* What a replay gathers from the engine, and writes to its files as it goes. */
#pragma once

#include "daemon/cli/replay/parked_set.h"
#include "daemon/engine/playback/playback.h"

/* An Estimate, cut down to what scoring needs. */
typedef struct {
    Time time;
    float value, low, high, measured;
    uint16_t product; /* an index into the outcome's products */
    uint8_t state;
} KeptEstimate;

typedef struct {
    ARRAY(KeptEstimate) said;
    size_t parked; /* earlier ones than those, in the outcome's file */
    bool mapped;   /* `said` is that part of the file */
    TextList products;
    ModelSet *last_set;
    ParkedSet first_set; /* empty while that is also the last */
    size_t installed, refused;
    char last_reason[sizeof(Estimate){0}.reason]; /* why the last period had no estimate */
    size_t raised[ALERT_KIND_COUNT];
} MonitorOutcome;

/* A change in a measured target's drift or novelty alert. */
typedef struct {
    Time time;
    size_t monitor;
    AlertKind kind;
    AlertChange change; /* raised, escalated, cleared or ended */
} MachineAlert;

typedef struct {
    const Config *config;
    Time start, end;
    FILE *estimates, *alerts; /* may be NULL */
    MonitorOutcome *monitors;
    FILE *parking;                   /* where estimates wait until they are recalled, or NULL */
    size_t region;                   /* the bytes in that file for each monitor */
    int parking_error;               /* errno of a write that failed */
    size_t raised[ALERT_KIND_COUNT]; /* of any subject */
    ARRAY(MachineAlert) machine_alerts;
    LabResults results;
    const Holds *holds; /* borrowed, once the replay is over */
} Outcome;

Outcome *outcome_create(const Config *config, Time start, FILE *estimates, FILE *alerts);
void outcome_destroy(Outcome *outcome);
DEFINE_AUTO(Outcome, outcome_destroy)

/* Between these two, the estimates go to a temporary file, and `said` has only the newest. `last` bounds their times.
 */
Status outcome_park_estimates(Outcome *outcome, Time last, Error *error);
Status outcome_recall_estimates(Outcome *outcome, Error *error);

/* Gives back the memory that reading a monitor's estimates took. They can still be read. */
void outcome_page_out(const Outcome *outcome, size_t index);

/* The estimate that stood at that time, or NULL. */
const KeptEstimate *outcome_said_at(const Outcome *outcome, size_t index, Time time);

/* Options whose callbacks fill the outcome. */
PlaybackOptions outcome_listener(Outcome *outcome);
