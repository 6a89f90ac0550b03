/* How far the mean of healthy residuals wanders over 1, 2, 4, ... steps, and the CUSUM that stays clear of it.
 *
 * A CUSUM trips when the sum over some recent window passes threshold + allowance * length. So it is quiet if that line
 * lies above what the noise reaches at every length, which needs no model of the noise's correlation. */
#pragma once

#include "models/detectors/cusum.h"

enum { NOISE_OCTAVES = 16 };

typedef struct {
    double count, squares, worst; /* of the means of whole windows */
    double half;                  /* the first half of the next window up, if `has_half` */
    bool has_half;
} NoiseOctave;

/* Ready when zeroed. */
typedef struct {
    NoiseOctave octaves[NOISE_OCTAVES];
} SlowNoise;

/* Residuals come at even steps, and are centred on zero. */
void slow_noise_add(SlowNoise *noise, double residual);

/* Multiplies the weight of all that it has seen. */
void slow_noise_fade(SlowNoise *noise, double factor);

typedef struct {
    Duration step;
    double per_month;       /* tolerated false trips in 30 days */
    double margin;          /* multiplies what the noise reaches */
    double least_allowance; /* positive */
    Duration shortest;      /* nothing briefer than this, or than a few steps, trips it */
} Sensitivity;

/* Few steps give wide limits. */
CusumLimits slow_noise_limits(const SlowNoise *noise, Sensitivity wanted);

/* With the least allowance, even if that lies within the reach of every length seen. The threshold then takes longer
 * means to average out as those of independent windows do. */
CusumLimits slow_noise_patient_limits(const SlowNoise *noise, Sensitivity wanted, double least_threshold);

/* Of the longest means that are known, up to `longest`; infinite with too few steps. */
double slow_noise_deviation(const SlowNoise *noise, Duration step, Duration longest);

json_t *slow_noise_to_json(const SlowNoise *noise);
SlowNoise slow_noise_from_json(const json_t *json);
