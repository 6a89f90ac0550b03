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

/* A creep leaves a steady offset, which must not widen its own limits. So this is at most twice the Allan variance,
 * which comes from the differences between neighbouring windows. */
static double variance_without_offset(const SlowNoise *noise, int octave) {
    const double variance = variance_of(&noise->octaves[octave]);
    return octave + 1 < NOISE_OCTAVES ? CLAMP(4 * (variance - variance_of(&noise->octaves[octave + 1])), 0, variance)
                                      : variance;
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

static double shortest_seconds(Sensitivity wanted) {
    return duration_seconds(MAX(FEWEST_STEPS_TO_TRIP * wanted.step, wanted.shortest));
}

static CusumLimits clipped(Sensitivity wanted, double allowance, double threshold) {
    return (CusumLimits){allowance, threshold, allowance + threshold / shortest_seconds(wanted)};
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
    const double allowance = fmax(lowest, wanted.least_allowance);
    double threshold = shortest_seconds(wanted) * allowance;

    /* Past the lowest reach, the reaches grow only because their windows are few. */
    for (int i = 0; i < known && reaches[i] > lowest; i++)
        threshold = fmax(threshold, ldexp(seconds, i) * (reaches[i] - allowance));
    return clipped(wanted, allowance, threshold);
}

/* From the mean time that a Brownian motion with a drift takes to pass a threshold on either side. */
CusumLimits slow_noise_patient_limits(const SlowNoise *noise, Sensitivity wanted, double least_threshold) {
    const double allowance = wanted.least_allowance, between_trips = 2 * duration_seconds(30 * DAY) / wanted.per_month;
    double threshold = fmax(least_threshold, slow_noise_limits(noise, wanted).threshold);
    for (int i = 0; i < NOISE_OCTAVES && noise->octaves[i].count >= FEWEST_WINDOWS; i++) {
        const double window = ldexp(duration_seconds(wanted.step), i);
        const double scale = window * pow(wanted.margin, 2) * variance_without_offset(noise, i) / (2 * allowance);
        if (scale > 0)
            threshold = fmax(threshold, scale * log1p(between_trips * allowance / scale));
    }
    return clipped(wanted, allowance, threshold);
}

double slow_noise_deviation(const SlowNoise *noise, Duration step, Duration longest) {
    double variance = INFINITY;
    for (int i = 0; i < NOISE_OCTAVES && noise->octaves[i].count >= FEWEST_WINDOWS && step << i <= longest; i++)
        variance = variance_without_offset(noise, i);
    return sqrt(variance);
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
