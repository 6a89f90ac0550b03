#include "models/soft_sensor/kernel.h"

#include "models/linear_algebra.h"
#include "models/soft_sensor/columns.h"
#include "models/statistics.h"

/* The prior's centres. Times are in gaps between results. */
static const double usual_scales[SCALE_COUNT] = {
    [LINEAR] = 0.2, [CURVE] = 0.3,       [CURVE_RATE] = 0.3, [WANDER] = 0.1, [WANDER_TIME] = 2,
    [REGIME] = 0.1, [REGIME_RATE] = 0.3, [REGIME_TIME] = 30, [OFFSET] = 0.3, [NOISE] = 0.1};

/* Scales are less certain than relevances, by this factor in the logarithm. */
#define SCALE_SPREAD 2.0

/* The coordinates after the scales. */
enum { FADE = SCALE_COUNT, FIRST_RELEVANCE };

static void view_features(const Lens *lens, const double *features, double *viewed) {
    const Layout *layout = &lens->layout;
    memcpy(viewed, features, layout_features(layout) * sizeof *viewed);
    double span = layout->widths[0];
    for (size_t window = 1; lens->view == VIEW_SMOOTH && window < layout->windows; window++) {
        span += layout->widths[window];
        const double share = layout->widths[window] / span;
        double *means = viewed + window * layout->inputs;
        const double *shorter = means - layout->inputs;
        for (size_t i = 0; i < layout->inputs; i++)
            means[i] = shorter[i] + (means[i] - shorter[i]) * share;
    }
}

static double view_target(const Lens *lens, double value) {
    return lens->rooted ? copysign(sqrt(fabs(value)), value) : value;
}

static void scale_target(Lens *lens, const Dataset *rows) {
    AUTO_FREE double *values = evidence_values(rows);
    lens->rooted = lens->view == VIEW_SHARP && quantile_of(values, rows->rows, 0) >= 0;
    for (size_t row = 0; row < rows->rows; row++)
        values[row] = view_target(lens, values[row]);
    lens->target_mean = mean_of(values, rows->rows);
    lens->target_deviation = fmax(deviation_of(values, rows->rows), 1e-6 * fabs(lens->target_mean) + 1e-30);
}

Lens *lens_create(const Layout *layout, View view, const Dataset *rows) {
    const size_t width = layout_features(layout);
    Lens *lens = NEW(Lens, 1);
    *lens = (Lens){.layout = *layout, .view = view, .means = NEW(double, width), .gains = NEW(double, width)};
    AUTO_FREE double *viewed = NEW(double, rows->rows *width);
    for (size_t row = 0; row < rows->rows; row++)
        view_features(lens, rows->x + row * width, viewed + row * width);
    standardise_columns(viewed, rows->rows, width, lens->means, lens->gains);
    scale_target(lens, rows);
    return lens;
}

void lens_destroy(Lens *lens) {
    if (!lens)
        return;
    free(lens->gains);
    free(lens->means);
    free(lens);
}

void lens_features(const Lens *lens, const double *features, double *standard) {
    view_features(lens, features, standard);
    for (size_t i = 0; i < layout_features(&lens->layout); i++)
        standard[i] = (standard[i] - lens->means[i]) * lens->gains[i];
}

double lens_target(const Lens *lens, double value) {
    return (view_target(lens, value) - lens->target_mean) / lens->target_deviation;
}

size_t kernel_coordinate_count(const Layout *layout) {
    return FIRST_RELEVANCE + layout->inputs + layout->windows + layout_features(layout);
}

/* The windows' shares of the weight before any relevance: by a power of their number, at first the inverse. */
static void window_shares(const Layout *layout, const KernelTuning *tuning, double *shares) {
    double total = 0;
    for (size_t window = 0; window < layout->windows; window++)
        total += shares[window] = pow((double)(window + 1), -1 - tuning->coordinates[FADE]);
    for (size_t window = 0; window < layout->windows; window++)
        shares[window] /= total;
}

Kernel *kernel_create(const Layout *layout, const KernelTuning *tuning) {
    Kernel *kernel = memory_zeroed(1, sizeof(Kernel) + layout_features(layout) * sizeof(double));
    for (Scale scale = 0; scale < SCALE_COUNT; scale++)
        kernel->scales[scale] = usual_scales[scale] * exp(SCALE_SPREAD * tuning->spread * tuning->coordinates[scale]);
    kernel->scales[WANDER_TIME] *= tuning->gap;
    kernel->scales[REGIME_TIME] *= tuning->gap;

    double shares[MAX_WINDOWS];
    window_shares(layout, tuning, shares);
    const double *by_input = tuning->coordinates + FIRST_RELEVANCE, *by_window = by_input + layout->inputs;
    const double *by_feature = by_window + layout->windows;
    for (size_t i = 0; i < layout_features(layout); i++) {
        const size_t window = i / layout->inputs;
        const double relevance = by_input[i % layout->inputs] + by_window[window] + by_feature[i];
        kernel->weights[i] = exp(tuning->spread * relevance) * shares[window] / (double)layout->inputs;
    }
    return kernel;
}

void kernel_pull_back(const Layout *layout, const KernelTuning *tuning, const double *by_scale, const double *by_weight,
                      double *by_coordinate) {
    memset(by_coordinate, 0, kernel_coordinate_count(layout) * sizeof *by_coordinate);
    vector_add_scaled(by_coordinate, SCALE_SPREAD * tuning->spread, by_scale, SCALE_COUNT);
    double shares[MAX_WINDOWS], mean_age = 0;
    window_shares(layout, tuning, shares);
    for (size_t window = 0; window < layout->windows; window++)
        mean_age += shares[window] * log((double)(window + 1));
    double *by_input = by_coordinate + FIRST_RELEVANCE, *by_window = by_input + layout->inputs;
    double *by_feature = by_window + layout->windows;
    for (size_t i = 0; i < layout_features(layout); i++) {
        const size_t window = i / layout->inputs;
        by_feature[i] = tuning->spread * by_weight[i];
        by_input[i % layout->inputs] += by_feature[i];
        by_window[window] += by_feature[i];
        by_coordinate[FADE] += by_weight[i] * (mean_age - log((double)(window + 1)));
    }
}

EVERY_WIDTH Ages kernel_ages(const Kernel *kernel, const double *times, size_t count, double time, double *space) {
    /* Also the age of what has no time. Older would only bring slow subnormal numbers. */
    const double oldest = 50;
    const double wander_rate = 1 / kernel->scales[WANDER_TIME], regime_rate = 1 / kernel->scales[REGIME_TIME];
    const Ages ages = {space, space + count, space + 2 * count, space + 3 * count};
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double age = fabs(time - times[i]), wander = MIN(age * wander_rate, oldest);
        const double regime = MIN(age * regime_rate, oldest);
        ages.wander[i] = wander;
        ages.regime[i] = regime;
        ages.wander_fade[i] = -wander;
        ages.regime_fade[i] = -regime;
    }
    vector_exp(ages.wander_fade, 2 * count);
    return ages;
}
