#include "models/gp/scaler.h"

#include "models/columns.h"

static void transform_features(const GpScaler *scaler, const ModelQuery *query, double *transformed) {
    const FeatureLayout *layout = &scaler->layout;
    memcpy(transformed, query->features, layout_width(layout) * sizeof *transformed);
    double length = layout->widths[0];
    for (size_t window = 1; scaler->view == GP_SMOOTH && window < layout->windows; window++) {
        length += layout->widths[window];
        const double share = layout->widths[window] / length;
        double *restrict means = transformed + window * layout->inputs;
        const double *restrict shorter = means - layout->inputs;
        for (size_t i = 0; i < layout->inputs; i++)
            means[i] = shorter[i] + (means[i] - shorter[i]) * share;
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
    AUTO_FREE double *transformed = NEW(double, (rows->count * width));
    for (size_t row = 0; row < rows->count; row++) {
        const ModelQuery query = row_query(rows, row);
        transform_features(scaler, &query, transformed + row * width);
    }
    standardise_columns(transformed, rows->count, width, scaler->means, scaler->gains);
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

void gp_scale_features(const GpScaler *scaler, const ModelQuery *query, double *standard) {
    const size_t width = layout_width(&scaler->layout);
    const double *means = scaler->means, *gains = scaler->gains;
    transform_features(scaler, query, standard);
    for (size_t i = 0; i < width; i++)
        standard[i] = (standard[i] - means[i]) * gains[i];
}

double gp_scale_target(const GpScaler *scaler, double value) {
    return (transform_target(scaler, value) - scaler->target_mean) / scaler->target_deviation;
}
