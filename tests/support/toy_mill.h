/* A small simulated mill for a lab monitor's scenarios. Its strength is 0.45, plus 0.05 for each deviation of `glue` as
 * it was three periods ago, plus 0.02 for each of `heat`, plus 0.1 for each grade above the first. `twin` follows
 * `heat` closely, and `idle` has no effect. The period is ten minutes. A sample is cut each hour, and reported 20 min
 * later. */
#pragma once

#include "base/random.h"
#include "tests/support/alert_log.h"

#define MILL_PERIOD (10 * MINUTE)
#define MILL_LAB_NOISE 0.01

typedef enum { MILL_GLUE, MILL_HEAT, MILL_TWIN, MILL_IDLE, MILL_INPUTS } MillInput;

typedef struct {
    Config *config;
    Playback *playback;
    AlertLog log;
    Random process, lab;
    Time now, event; /* of the latest tick, and of the latest event */
    double inputs[MILL_INPUTS], earlier_glue[3];
    double strength;
    LabResult waiting, latest; /* cut and not yet reported; reported last */

    /* The scenario's to set. */
    bool stopped, lab_closed, lost[MILL_INPUTS];
    double grade;
    double readings[MILL_INPUTS]; /* what a failed gauge gives; 0 for a sound one */
    double shift;                 /* of the true strength */
    double lab_error;             /* added to what is entered */
    Duration lab_every;

    /* Since the last mill_run() began, against the true strength with lab noise for the interval. */
    size_t answered, inside;
    double squared_error, width;
} Mill;

/* `keys` are further keys of the monitor "strength", each followed by a comma. */
void mill_open(Mill *mill, uint64_t seed, const char *keys);
void mill_close(Mill *mill);
#define OPEN_MILL(mill, seed, keys)                                                                                    \
    __attribute__((cleanup(mill_close))) Mill mill;                                                                    \
    mill_open(&mill, seed, keys)

/* Returns the RMSE of the estimates in that time. */
double mill_run(Mill *mill, Duration duration);

/* Restarts the engine with these keys and inputs; NULL for the usual inputs. */
void mill_reload(Mill *mill, const char *keys, const char *inputs);

/* These happen a second after the latest event. */
LabResult mill_enter(Mill *mill, LabResult result);
void mill_set_standing(Mill *mill, int64_t id, LabStanding standing);
Status mill_request(Mill *mill, json_t *request, Error *error);

const Estimate *mill_estimate(const Mill *mill);

/* A new reference to the monitor's part of the status. */
json_t *mill_status(const Mill *mill);

size_t mill_rounds(const Mill *mill, Verdict verdict);
const Round *mill_last_round(const Mill *mill);
