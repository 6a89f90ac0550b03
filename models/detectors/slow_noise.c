#include "models/detectors/slow_noise.h"

#include <math.h>

#include "models/statistics.h"

/* A length with fewer windows than this says too little. */
static const double FEWEST_WINDOWS = 7.5, FEWEST_SWINGS = 2.5;

/* Windows slide, come in all lengths and have two signs, so each one's time holds about this many chances to trip. */
static const double CHANCES = 40;

/* Tails are often heavier than normal: stay this far above the worst window seen. */
static const double MARGIN_OVER_WORST = 1.25;

enum { FEWEST_STEPS_TO_TRIP = 3, OCTAVE_NUMBERS = 5 };

void slow_noise_add(SlowNoise *noise, double residual) {
    double mean = residual;
    for (NoiseOctave *octave = noise->octaves; octave < noise->octaves + NOISE_OCTAVES; octave++) {
        octave->count++;
        octave->squares += mean * mean;
        octave->worst = fmax(octave->worst, fabs(mean));
        octave->has_half = !octave->has_half;
        if (octave->has_half) {
            octave->half = mean;
            return;
        }
        mean = (octave->half + mean) / 2;
    }
}

void slow_noise_fade(SlowNoise *noise, double factor) {
    for (size_t i = 0; i < NOISE_OCTAVES; i++) {
        noise->octaves[i].count *= factor;
        noise->octaves[i].squares *= factor;
        noise->octaves[i].worst *= sqrt(factor);
    }
}

/* Student's quantile with the same tail as the normal quantile z, by Wallace's approximation. */
static double student_quantile(double z, double freedom) {
    return sqrt(freedom * expm1(z * z / (freedom - 0.5)));
}

static double variance_of(const NoiseOctave *octave) {
    return octave->squares / octave->count;
}

/* Many steps say little if they all ride on one slow swing. So the variance is split by the length at which it
 * averages out, each part counts as often as it was seen, and Satterthwaite's rule adds them up. */
static double freedom_of(const SlowNoise *noise) {
    const NoiseOctave *first = noise->octaves;
    double left = variance_of(first), doubt = 0;
    const NoiseOctave *octave = first;
    for (; octave + 1 < noise->octaves + NOISE_OCTAVES && octave[1].count >= FEWEST_SWINGS; octave++) {
        const double slower = fmin(variance_of(octave + 1), left);
        doubt += pow(left - slower, 2) / octave[1].count;
        left = slower;
    }
    doubt += left * left / octave->count;
    return doubt > 0 ? fmin(pow(variance_of(first), 2) / doubt, first->count) : first->count;
}

/* What a window's mean passes only at the tolerated rate. */
static double reach(const SlowNoise *noise, const NoiseOctave *octave, double trips_per_window, double margin) {
    const double z = -normal_quantile(CLAMP(trips_per_window / CHANCES, 1e-12, 0.05));
    const double usual =
        margin * student_quantile(z, fmin(freedom_of(noise), octave->count)) * sqrt(variance_of(octave));
    return fmax(usual, octave->worst * fmin(MARGIN_OVER_WORST, 1 / (trips_per_window * octave->count)));
}

CusumLimits slow_noise_limits(const SlowNoise *noise, Sensitivity wanted) {
    const double seconds = duration_seconds(wanted.step);
    const double per_step = wanted.per_month * (double)wanted.step / (double)(30 * DAY);
    double reaches[NOISE_OCTAVES], lowest = INFINITY;
    int known = 0;
    for (; known < NOISE_OCTAVES && noise->octaves[known].count >= FEWEST_WINDOWS; known++) {
        reaches[known] = reach(noise, &noise->octaves[known], ldexp(per_step, known), wanted.margin);
        lowest = fmin(lowest, reaches[known]);
    }
    CusumLimits limits = {.allowance = fmax(lowest, wanted.least_allowance)};
    const double shortest = fmax(FEWEST_STEPS_TO_TRIP * seconds, duration_seconds(wanted.shortest));
    limits.threshold = shortest * limits.allowance;

    /* Past the lowest reach, the reaches grow only because their windows are few. */
    for (int i = 0; i < known && reaches[i] > lowest; i++)
        limits.threshold = fmax(limits.threshold, ldexp(seconds, i) * (reaches[i] - limits.allowance));
    limits.clip = limits.allowance + limits.threshold / shortest;
    return limits;
}

double slow_noise_reach(const SlowNoise *noise, Sensitivity wanted, Duration longest) {
    const double per_step = wanted.per_month * (double)wanted.step / (double)(30 * DAY);
    double lowest = INFINITY;
    for (int i = 0; i < NOISE_OCTAVES && noise->octaves[i].count >= FEWEST_WINDOWS && wanted.step << i <= longest; i++)
        lowest = fmin(lowest, reach(noise, &noise->octaves[i], ldexp(per_step, i), wanted.margin));
    return lowest;
}

json_t *slow_noise_to_json(const SlowNoise *noise) {
    json_t *json = json_array();
    for (size_t i = 0; i < NOISE_OCTAVES && noise->octaves[i].count > 0; i++) {
        const NoiseOctave *octave = &noise->octaves[i];
        const double numbers[] = {octave->count, octave->squares, octave->worst, octave->half, octave->has_half};
        json_array_append_new(json, json_from_numbers(numbers, OCTAVE_NUMBERS));
    }
    return json;
}

SlowNoise slow_noise_from_json(const json_t *json) {
    SlowNoise noise = {0};
    double n[OCTAVE_NUMBERS];
    for (size_t i = 0; i < NOISE_OCTAVES && json_to_numbers(json_array_get(json, i), n, OCTAVE_NUMBERS); i++)
        noise.octaves[i] = (NoiseOctave){n[0], n[1], n[2], n[3], n[4] > 0};
    return noise;
}
