#include "models/gp/scaler.h"

#include "models/columns.h"

/* Each input's mean from now back to each window's end. */
static void running_means(const FeatureLayout *layout, const double *features, double *means) {
    const size_t inputs = layout->inputs;
    memcpy(means, features, inputs * sizeof *means);
    double length = layout->widths[0];
    for (size_t window = 1; window < layout->windows; window++) {
        length += layout->widths[window];
        const double share = layout->widths[window] / length;
        const double *nearer = means + (window - 1) * inputs, *own = features + window * inputs;
        for (size_t i = 0; i < inputs; i++)
            means[window * inputs + i] = nearer[i] + share * (own[i] - nearer[i]);
    }
}

static double transform_target(const GpScaler *scaler, double value) {
    return scaler->rooted ? copysign(sqrt(fabs(value)), value) : value;
}

static void fit_target(GpScaler *scaler, const TrainingRows *rows) {
    AUTO_FREE double *values = training_rows_values(rows);
    scaler->rooted = scaler->view == GP_SHARP && extent_of(values, rows->count).low >= 0;
    for (size_t row = 0; row < rows->count; row++)
        values[row] = transform_target(scaler, values[row]);
    scaler->target_mean = mean_of(values, rows->count);
    scaler->target_deviation = fmax(deviation_of(values, rows->count), 1e-6 * fabs(scaler->target_mean) + 1e-30);
}

GpScaler *gp_scaler_create(GpView view, const TrainingRows *rows) {
    const size_t width = layout_width(&rows->layout);
    GpScaler *scaler = NEW(GpScaler, 1);
    *scaler =
        (GpScaler){.layout = rows->layout, .view = view, .means = NEW(double, width), .gains = NEW(double, width)};
    AUTO_FREE double *smoothed = view == GP_SMOOTH ? NEW(double, (rows->count * width)) : NULL;
    for (size_t row = 0; smoothed && row < rows->count; row++)
        running_means(&rows->layout, row_features(rows, row), smoothed + row * width);
    standardise_columns(smoothed ? smoothed : rows->features, rows->count, width, scaler->means, scaler->gains);
    fit_target(scaler, rows);
    return scaler;
}

void gp_scaler_destroy(GpScaler *scaler) {
    if (!scaler)
        return;
    free(scaler->gains);
    free(scaler->means);
    free(scaler);
}

void gp_scale_features(const GpScaler *scaler, const ModelQuery *query, const size_t *features, size_t count,
                       double *standard) {
    const double *transformed = query->features;
    if (scaler->view == GP_SMOOTH) {
        running_means(&scaler->layout, query->features, standard);
        transformed = standard;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t feature = features ? features[i] : i;
        standard[i] = (transformed[feature] - scaler->means[feature]) * scaler->gains[feature];
    }
}

double gp_scale_target(const GpScaler *scaler, double value) {
    return (transform_target(scaler, value) - scaler->target_mean) / scaler->target_deviation;
}
