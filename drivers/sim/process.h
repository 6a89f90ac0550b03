/* What the simulated lines are made of. Each moves on a grid of whole minutes and holds in between, so one seed gives
 * the same plant however often it is read; only the sensors' noise is drawn at each reading. */
#pragma once

#include "base/random.h"
#include "config/config.h"

#define SIM_STEP MINUTE

typedef struct {
    const char *name, *units;
    int address; /* of its first holding register */
    TagType type;
    double scale;
    double noise;  /* the sensor's, as a standard deviation */
    size_t stream; /* of the noise. A new signal must not draw from an old one's, or every seed's readings change */
} Signal;

enum { NOISE_STREAMS = 2 };

/* Grows evenly from nothing at `from` to `size` at `from + ramp`, and ends at `until` unless that is 0. */
typedef struct {
    double size;
    Time from, until;
    Duration ramp;
} Fault;

double fault_level(Fault fault, Time now);

/* A sensor that keeps its last reading while `fault` has any size. */
typedef struct {
    size_t signal;
    Fault fault;
} FrozenSensor;

/* Turns true values into readings: with noise, at each register's resolution, and with a true zero left at zero. */
void read_sensors(const Signal *signals, size_t count, const double *truth, FrozenSensor frozen, Time now,
                  Random noises[NOISE_STREAMS], double *readings);

/* Slow noise: a random walk that is pulled back to zero. */
typedef struct {
    double value, kept, kick;
} Wander;

Wander wander_start(Random *random, double deviation, Duration memory);
double wander_step(Wander *wander, Random *random);

/* Whether something that comes once in `mean_gap` on average comes in this step. */
bool happens(Random *random, Duration mean_gap);

/* A whole number of steps. */
Duration duration_between(Random *random, Duration shortest, Duration longest);

/* One step of a first-order lag. */
double approach(double value, double goal, Duration lag);
