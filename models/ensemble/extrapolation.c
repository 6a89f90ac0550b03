#include "models/ensemble/extrapolation.h"

#include <math.h>

#include "models/columns.h"

/* In deviations: the edge is at the furthest row, but no nearer than this. */
#define NEAREST_EDGE 4.0

/* An input's slope counts half if one deviation of it moves the target by this share of the target's scatter, or by
 * as much as chance would give with so few rows. */
#define CLEAR_EFFECT 0.06

/* In the input's deviations beyond the edge, so that one glitch cannot move an estimate without bound. */
#define LONGEST_REACH 25.0

struct Extrapolation {
    size_t width;
    double *lows, *highs, *reaches, *slopes;
};

static void find_edges(Extrapolation *trend, const TrainingRows *rows, const double *means, const double *gains) {
    for (size_t i = 0; i < trend->width; i++) {
        const double reach = gains[i] > 0 ? NEAREST_EDGE / gains[i] : 0;
        const size_t input = i % rows->layout.inputs;
        trend->reaches[i] = gains[input] > 0 ? LONGEST_REACH / gains[input] : 0;
        trend->lows[i] = means[i] - reach;
        trend->highs[i] = means[i] + reach;
    }
    for (size_t row = 0; row < rows->count; row++) {
        const double *features = row_features(rows, row);
        for (size_t i = 0; i < trend->width; i++) {
            trend->lows[i] = MIN(trend->lows[i], features[i]);
            trend->highs[i] = MAX(trend->highs[i], features[i]);
        }
    }
}

/* From the steps between each product's results, so that neither products nor slow drift count. */
static double target_scatter(const TrainingRows *rows) {
    AUTO_FREE double *steps = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        const Observation *own = &rows->observations[row], *earlier = own;
        while (earlier > rows->observations && earlier[-1].product != own->product)
            earlier--;
        steps[row] = earlier > rows->observations ? pow(own->value - earlier[-1].value, 2) / 2 : (double)NAN;
    }
    return sqrt(mean_of(steps, rows->count));
}

Extrapolation *extrapolation_create(const TrainingRows *rows, const double *slopes, size_t places) {
    const size_t width = layout_width(&rows->layout), inputs = rows->layout.inputs;
    AUTO_FREE double *means = NEW(double, width), *gains = NEW(double, width);
    double *space = NEW(double, 4 * width);
    Extrapolation *trend = NEW(Extrapolation, 1);
    *trend = (Extrapolation){width, space, space + width, space + 2 * width, space + 3 * width};
    standardise_columns(rows->features, rows->count, width, means, gains);
    find_edges(trend, rows, means, gains);
    for (size_t i = 0; i < places * width; i++)
        trend->slopes[i % width] += slopes[i] / (double)places;
    const double clear = fmax(CLEAR_EFFECT, 1 / sqrt((double)rows->count)) * target_scatter(rows);
    for (size_t input = 0; input < inputs; input++) {
        double slope = 0;
        for (size_t i = input; i < width; i += inputs)
            slope += trend->slopes[i];
        const double clarity = pow(slope / (gains[input] * clear), 4);
        for (size_t i = input; i < width; i += inputs)
            trend->slopes[i] = isfinite(clarity) ? trend->slopes[i] * clarity / (1 + clarity) : 0;
    }
    return trend;
}

void extrapolation_destroy(Extrapolation *trend) {
    if (trend)
        free(trend->lows);
    free(trend);
}

double extrapolation_clip(const Extrapolation *trend, double *features) {
    double change = 0;
    for (size_t i = 0; i < trend->width; i++)
        if (features[i] < trend->lows[i] || features[i] > trend->highs[i]) {
            const double edge = CLAMP(features[i], trend->lows[i], trend->highs[i]);
            change += trend->slopes[i] * CLAMP(features[i] - edge, -trend->reaches[i], trend->reaches[i]);
            features[i] = edge;
        }
    return change;
}
