#include "models/ensemble/predictor.h"

#include "models/ensemble/blend.h"
#include "models/ensemble/conformal.h"
#include "models/ensemble/level.h"
#include "models/statistics.h"

/* There is no prediction if missing inputs carry more than this share of the model's variance. */
#define MOST_LOST_SHARE 0.5

/* Older hindcasts have no weight left in the blend or the interval. */
enum { REMEMBERED_HINDCASTS = 500, SLOPE_PLACES = 16 };

struct Predictor {
    const Ensemble *ensemble;
    FeatureLayout layout;
    Imputer *imputer, *own_imputer;       /* NULL without rows */
    void **states;                        /* one for each member */
    size_t deviation_member, bias_member; /* the first with that role, or NONE */
    Level level;
    Blend *blend; /* of the blended members, in their order */
    Conformal conformal;
    bool never_negative;
    ARRAY(ProductId) products; /* of the rows and observations */

    /* Of the query in progress. */
    double *row;    /* of the members' table */
    double *values; /* of the blended members */
    MemberPrediction *predictions;
};

static const MemberType *type_of(const Predictor *predictor, size_t member) {
    return member_type(predictor->ensemble->members.items[member].kind);
}

/* Fills `row`, and returns whether any feature was missing. */
static bool fill_row(Predictor *predictor, const ModelQuery *query) {
    const bool missing = predictor->imputer && imputer_fill(predictor->imputer, query->features, predictor->row);
    if (predictor->imputer && predictor->ensemble->bounded)
        imputer_clip(predictor->imputer, predictor->row);
    const ModelQuery filled = {predictor->imputer ? predictor->row : query->features, query->time, query->product};
    ensemble_table_row(predictor->ensemble, &predictor->layout, &filled, predictor->row);
    return missing;
}

/* The blend for `row`. Its `drift` is all of the bias but the product's offset. */
static MemberPrediction ask_members(Predictor *predictor, const ModelQuery *query, Time known_at,
                                    DeviationEffort effort) {
    const Ensemble *ensemble = predictor->ensemble;
    const ModelQuery filled = {predictor->row, query->time, query->product};
    MemberPrediction *each = predictor->predictions;
    for (size_t i = 0; i < ensemble->members.count; i++)
        each[i] = type_of(predictor, i)
                      ->predict(predictor->states[i], &filled, known_at,
                                i == predictor->deviation_member ? effort : DEVIATION_NONE);
    const double level = predictor->level.bias;
    MemberPrediction blended = predictor->bias_member == NONE
                                   ? (MemberPrediction){.drift = level, .update = level - ensemble->level}
                                   : each[predictor->bias_member];
    for (size_t i = 0, count = 0; i < ensemble->members.count; i++)
        if (ensemble->members.items[i].blended)
            predictor->values[count++] =
                each[i].value + (type_of(predictor, i)->observe ? 0 : blended.drift + blended.offset);
    blended.value = blend_mix(predictor->blend, predictor->values);
    blended.deviation = predictor->deviation_member == NONE ? scatter_at(&ensemble->scatter, blended.value)
                                                            : each[predictor->deviation_member].deviation;
    return blended;
}

static double value_of_row(Predictor *predictor, const ModelQuery *query) {
    return ask_members(predictor, query, NEVER, DEVIATION_NONE).value;
}

static void find_slopes(Predictor *predictor, const ModelQuery *query, double *slopes) {
    for (size_t i = 0; i < predictor->ensemble->members.count; i++)
        if (type_of(predictor, i)->slopes) {
            type_of(predictor, i)->slopes(predictor->states[i], query, slopes);
            return;
        }
    fill_row(predictor, query);
    for (size_t i = 0; i < layout_width(&predictor->layout); i++) {
        const double step = imputer_deviation(predictor->imputer, i);
        predictor->row[i] = query->features[i] + step / 2;
        const double above = value_of_row(predictor, query);
        predictor->row[i] = query->features[i] - step / 2;
        slopes[i] = step > 0 ? (above - value_of_row(predictor, query)) / step : 0;
        predictor->row[i] = query->features[i];
    }
}

static void measure_slopes(Predictor *predictor, const TrainingRows *complete) {
    const size_t width = layout_width(&complete->layout);
    AUTO_FREE double *slopes = NEW(double, (SLOPE_PLACES * width));
    for (size_t i = 0; i < SLOPE_PLACES; i++) {
        const ModelQuery query = row_query(complete, complete->count * i / SLOPE_PLACES);
        find_slopes(predictor, &query, slopes + i * width);
    }
    imputer_set_slopes(predictor->imputer, slopes, SLOPE_PLACES);
}

/* Model files that do not state their error have their interval calibrated in the target's own units. */
static double interval_unit(double deviation) {
    return isnan(deviation) ? 1 : deviation;
}

/* From `values`. */
static void calibrate(Predictor *predictor, double deviation, double measured) {
    const double error = fabs(blend_mix(predictor->blend, predictor->values) - measured);
    if (!isfinite(error) || !(deviation > 0))
        return;
    conformal_add(&predictor->conformal, error / deviation);
    blend_learn(predictor->blend, predictor->values, measured);
}

static void calibrate_by_hindcast(Predictor *predictor, const Observation *observation) {
    const Ensemble *ensemble = predictor->ensemble;
    for (size_t i = 0, count = 0; i < ensemble->members.count; i++)
        if (ensemble->members.items[i].blended)
            predictor->values[count++] = observation->hindcast.members[ensemble->members.items[i].kind];
    calibrate(predictor, observation->hindcast.deviation, observation->value);
}

static bool knows_product(const Predictor *predictor, ProductId product) {
    for (size_t i = 0; i < predictor->products.count; i++)
        if (predictor->products.items[i] == product)
            return true;
    return false;
}

static void note_observation(Predictor *predictor, const Observation *observation) {
    predictor->never_negative &= observation->value >= 0;
    if (!knows_product(predictor, observation->product))
        PUSH(predictor->products, observation->product);
}

static size_t member_with_role(const Ensemble *ensemble, unsigned role) {
    for (size_t i = 0; i < ensemble->members.count; i++)
        if (member_type(ensemble->members.items[i].kind)->roles & role)
            return i;
    return NONE;
}

Predictor *predictor_create_with(const Ensemble *ensemble, const TrainingRows *complete, Imputer *imputer) {
    const size_t members = ensemble->members.count;
    Predictor *predictor = NEW(Predictor, 1);
    *predictor = (Predictor){.ensemble = ensemble,
                             .layout = complete->layout,
                             .imputer = imputer,
                             .states = NEW(void *, members),
                             .deviation_member = member_with_role(ensemble, ROLE_DEVIATION),
                             .bias_member = member_with_role(ensemble, ROLE_BIAS),
                             .level = level_start(ensemble->level, ensemble->scatter.at_from),
                             .never_negative = ensemble->bounded,
                             .row = NEW(double, layout_width(&complete->layout) + ensemble->products.count),
                             .values = NEW(double, members),
                             .predictions = NEW(MemberPrediction, members)};
    size_t blended = 0;
    for (size_t i = 0; i < members; i++) {
        const Member *member = &ensemble->members.items[i];
        const MemberType *type = member_type(member->kind);
        predictor->states[i] = type->start ? type->start(member->fit, complete) : member->fit;
        if (member->blended)
            predictor->values[blended++] = member->weight;
    }
    predictor->blend = blend_create(predictor->values, blended);
    if (imputer)
        measure_slopes(predictor, complete);
    for (size_t row = 0; row < complete->count; row++) {
        note_observation(predictor, &complete->observations[row]);
        if (row + REMEMBERED_HINDCASTS >= complete->count)
            calibrate_by_hindcast(predictor, &complete->observations[row]);
    }
    return predictor;
}

Predictor *predictor_create(const Ensemble *ensemble, const TrainingRows *rows) {
    Imputer *imputer = rows->count ? imputer_create(rows) : NULL;
    AUTO(TrainingRows) complete = imputer ? imputer_complete(imputer, rows) : NULL;
    Predictor *predictor = predictor_create_with(ensemble, complete ? complete : rows, imputer);
    predictor->own_imputer = imputer;
    return predictor;
}

void predictor_destroy(Predictor *predictor) {
    if (!predictor)
        return;
    for (size_t i = 0; i < predictor->ensemble->members.count; i++)
        if (type_of(predictor, i)->stop)
            type_of(predictor, i)->stop(predictor->states[i]);
    imputer_destroy(predictor->own_imputer);
    blend_destroy(predictor->blend);
    free(predictor->products.items);
    free(predictor->states);
    free(predictor->row);
    free(predictor->values);
    free(predictor->predictions);
    free(predictor);
}

/* Fills `row`, and returns the variance that missing features add, or NaN if too much is missing. */
static double take_query(Predictor *predictor, const ModelQuery *query) {
    if (!fill_row(predictor, query))
        return 0;
    return imputer_lost_share(predictor->imputer, query->features) > MOST_LOST_SHARE
               ? (double)NAN
               : imputer_added_variance(predictor->imputer, query->features);
}

static double possible(const Predictor *predictor, double value) {
    return predictor->never_negative && value < 0 ? 0 : value;
}

static bool is_new_product(const Predictor *predictor, ProductId product) {
    const bool has_products = predictor->products.count > knows_product(predictor, NO_PRODUCT);
    return predictor->bias_member != NONE && has_products && !knows_product(predictor, product);
}

Prediction predictor_predict(Predictor *predictor, const ModelQuery *query, DeviationEffort effort) {
    const Ensemble *ensemble = predictor->ensemble;
    const double guessed = sqrt(take_query(predictor, query));
    if (isnan(guessed))
        return (Prediction){NAN, NAN, NAN, NAN, NAN, NAN, NONE, false};
    const MemberPrediction blended = ask_members(predictor, query, NEVER, effort);
    const double value = possible(predictor, blended.value), widening = NORMAL_95TH_PERCENTILE * guessed;
    const double unit = predictor->deviation_member == NONE ? interval_unit(blended.deviation) : blended.deviation;
    const double calibrated = conformal_quantile(&predictor->conformal) * unit;
    const double below = isnan(calibrated) ? ensemble->low * blended.deviation : calibrated;
    const double above = isnan(calibrated) ? ensemble->high * blended.deviation : calibrated;
    return (Prediction){.value = value,
                        .low = possible(predictor, value - sqrt(below * below + widening * widening)),
                        .high = value + sqrt(above * above + widening * widening),
                        .deviation = blended.deviation,
                        .guessed = guessed,
                        .update = isnan(value) ? (double)NAN : blended.update,
                        .far_input = ensemble->bounded && predictor->imputer
                                         ? imputer_far_input(predictor->imputer, query->features)
                                         : NONE,
                        .new_product = is_new_product(predictor, query->product)};
}

void predictor_observe(Predictor *predictor, const double *features, Observation *observation) {
    const Ensemble *ensemble = predictor->ensemble;
    const ModelQuery query = {features, observation->time, observation->product};
    Hindcast *hindcast = &observation->hindcast;
    *hindcast = hindcast_none();
    const double added_variance = take_query(predictor, &query);
    if (isnan(added_variance))
        return;
    const MemberPrediction blended =
        ask_members(predictor, &query, query.time == NO_TIME ? NEVER : query.time, DEVIATION_EXACT);
    if (isnan(blended.value))
        return;
    hindcast->value = possible(predictor, blended.value);
    hindcast->drift = blended.drift;
    hindcast->deviation = sqrt(blended.deviation * blended.deviation + added_variance);
    for (size_t i = 0, count = 0; i < ensemble->members.count; i++)
        if (ensemble->members.items[i].blended)
            hindcast->members[ensemble->members.items[i].kind] = predictor->values[count++];
    calibrate(predictor, interval_unit(hindcast->deviation), observation->value);
    note_observation(predictor, observation);
    if (predictor->bias_member == NONE)
        level_observe(&predictor->level, observation->value - hindcast->value);
    for (size_t i = 0; i < ensemble->members.count; i++)
        if (type_of(predictor, i)->observe)
            type_of(predictor, i)->observe(predictor->states[i], predictor->row, observation);
}

void predictor_effects(Predictor *predictor, const ModelQuery *query, const double *reference, double *effects) {
    const size_t inputs = predictor->layout.inputs, width = layout_width(&predictor->layout);
    fill_row(predictor, query);
    AUTO_FREE double *actual = COPY(predictor->row, width);
    const double value = value_of_row(predictor, query);
    for (size_t input = 0; input < inputs; input++) {
        for (size_t i = input; i < width; i += inputs)
            predictor->row[i] = reference            ? reference[i]
                                : predictor->imputer ? imputer_mean(predictor->imputer, i)
                                                     : (double)NAN;
        effects[input] = reference || predictor->imputer ? value - value_of_row(predictor, query) : (double)NAN;
        for (size_t i = input; i < width; i += inputs)
            predictor->row[i] = actual[i];
    }
}

size_t predictor_observations_to_calibrate(const Predictor *predictor) {
    return CONFORMAL_FEWEST - MIN(predictor->conformal.count, CONFORMAL_FEWEST);
}

json_t *predictor_members(Predictor *predictor, const ModelQuery *query) {
    const Ensemble *ensemble = predictor->ensemble;
    fill_row(predictor, query);
    ask_members(predictor, query, NEVER, DEVIATION_EXACT);
    json_t *members = json_array();
    for (size_t i = 0, count = 0; i < ensemble->members.count; i++)
        if (ensemble->members.items[i].blended) {
            json_array_append_new(members, json_pack("{ss sf so}", "name", member_name(&ensemble->members.items[i]),
                                                     "weight", blend_weights(predictor->blend)[count], "estimate",
                                                     json_from_number(predictor->values[count])));
            count++;
        }
    return members;
}
