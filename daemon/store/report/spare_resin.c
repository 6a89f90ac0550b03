#include <math.h>

#include "daemon/engine/predictions.h"
#include "daemon/store/report/tally.h"
#include "models/statistics.h"

enum { SLOPE_PLACES = 30 };

/* The step in the dose by which the slope is taken, as a share. */
static const double STEP = 0.02;

/* What the models say of one product. */
typedef struct {
    double slope; /* of the property, for all of the dose; NaN if they know nothing of it */
    double room;  /* the share by which the lowest doses that they know are under the usual one */
} Response;

static Response response_of(const ModelSet *set, Predictor *predictor, size_t input, const char *product) {
    const TrainingRows *rows = set->rows;
    const size_t width = layout_width(&rows->layout);
    AUTO_FREE double *features = NEW(double, width), *doses = NEW(double, rows->count);
    double slopes[SLOPE_PLACES];
    size_t places = 0, count = 0;
    for (size_t row = rows->count; row-- > 0;) {
        ModelQuery query = row_query(rows, row);
        if (query.product != product_named(product))
            continue;
        doses[count++] = query.features[input];
        if (places == SLOPE_PLACES)
            continue;
        query.features = memcpy(features, query.features, width * sizeof *features);
        const double before = predictor_predict(predictor, &query, DEVIATION_NONE).value;
        for (size_t i = input; i < width; i += rows->layout.inputs)
            features[i] *= 1 - STEP;
        slopes[places++] = (before - predictor_predict(predictor, &query, DEVIATION_NONE).value) / STEP;
    }
    return (Response){mean_of(slopes, places), 1 - quantile_of(doses, count, 0.05) / median_of(doses, count)};
}

static size_t dose_input(const LineTally *tally, const MonitorConfig *monitor) {
    for (size_t i = 0; i < monitor->inputs.count; i++)
        if (monitor->inputs.items[i].tag == tally->line->resin.dose)
            return i;
    return NONE;
}

/* A property that less resin may harm, and whose margin or response is not known, leaves the share unknown. */
static Status limit_by_property(const LineTally *tally, size_t property, double *shares, size_t *binding,
                                Error *error) {
    const size_t index = tally->properties.items[property];
    const MonitorConfig *monitor = &tally->config->monitors.items[index];
    const size_t input = dose_input(tally, monitor);
    AUTO(ModelSet) stored = NULL;
    if (input == NONE)
        return OK;
    TRY(tally->source->models(tally->source->context, index, &stored, error));
    AUTO(ModelSet) set = model_set_for_monitor(stored, monitor);
    AUTO(Predictor) predictor = NULL;
    for (size_t i = 0; i < tally->products.count; i++) {
        const ProductTally *product = &tally->products.items[i];
        const PropertyTally *tests = &product->properties[property];
        if (isnan(shares[i]) || !range_is_bounded(config_limits(monitor, product->name)))
            continue;
        if (set && !predictor)
            predictor = predictor_create(set->ensemble, set->rows);
        const Response response = set ? response_of(set, predictor, input, product->name) : (Response){NAN, NAN};
        const double spare = response.slope > 0 ? tests->spare.low : tests->spare.high;
        if (response.slope == 0 || (isinf(spare) && !isnan(response.slope)))
            continue;
        const double by_limit = spare / fabs(response.slope), share = fmax(fmin(by_limit, response.room), 0);
        if (isnan(by_limit) || share < shares[i])
            binding[i] = by_limit > response.room ? NONE : property;
        shares[i] = isnan(by_limit) ? (double)NAN : fmin(shares[i], share);
    }
    return OK;
}

Status tally_spare_resin(const LineTally *tally, double *shares, size_t *binding, Error *error) {
    for (size_t i = 0; i < tally->products.count; i++) {
        shares[i] = INFINITY;
        binding[i] = NONE;
    }
    for (size_t property = 0; tally->line->resin.dose != NONE && property < tally->properties.count; property++)
        TRY(limit_by_property(tally, property, shares, binding, error));
    /* No limit was seen to depend on the dose, which says more about the models than about the board. */
    for (size_t i = 0; i < tally->products.count; i++)
        shares[i] = isinf(shares[i]) ? (double)NAN : shares[i];
    return OK;
}
