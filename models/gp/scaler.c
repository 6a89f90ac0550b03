#include "models/gp/scaler.h"

#include "models/columns.h"

static inline double transform_feature(const GpScaler *scaler, const ModelQuery *query, size_t feature) {
    const FeatureLayout *layout = &scaler->layout;
    if (scaler->view == GP_SHARP || feature < layout->inputs)
        return query->features[feature];
    double sum = 0, length = 0;
    for (size_t window = 0, i = feature % layout->inputs; i <= feature; window++, i += layout->inputs) {
        sum += layout->widths[window] * query->features[i];
        length += layout->widths[window];
    }
    return sum / length;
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
        for (size_t i = 0; i < width; i++)
            transformed[row * width + i] = transform_feature(scaler, &query, i);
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

void gp_scale_features(const GpScaler *scaler, const ModelQuery *query, const size_t *features, size_t count,
                       double *standard) {
    for (size_t i = 0; i < count; i++) {
        const size_t feature = features ? features[i] : i;
        standard[i] = (transform_feature(scaler, query, feature) - scaler->means[feature]) * scaler->gains[feature];
    }
}

double gp_scale_target(const GpScaler *scaler, double value) {
    return (transform_target(scaler, value) - scaler->target_mean) / scaler->target_deviation;
}
