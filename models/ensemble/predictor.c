#include "models/ensemble/predictor.h"

#include "models/ensemble/blend.h"
#include "models/ensemble/conformal.h"
#include "models/ensemble/extrapolation.h"
#include "models/ensemble/level.h"
#include "models/statistics.h"

/* There is no prediction if missing inputs carry more than this share of the model's variance. */
#define MOST_LOST_SHARE 0.5

/* The deviation of a change that is carried beyond the training rows, as a share of it. */
#define TREND_DOUBT 0.25

/* In deviations: by how much more a prediction must miss with far inputs than without, for those to count as faulty. */
#define CLEAR_MISS 2.0

/* Older hindcasts have no weight left in the blend or the interval. */
enum { REMEMBERED_HINDCASTS = 500, SLOPE_PLACES = 16 };

struct Predictor {
    const Ensemble *ensemble;
    FeatureLayout layout;
    Imputer *imputer, *own_imputer;       /* NULL without rows */
    Norms *norms;                         /* the ensemble's, and those of newer products; may be NULL */
    Extrapolation *trend;                 /* NULL unless the ensemble is bounded */
    void **states;                        /* one for each member */
    size_t deviation_member, bias_member; /* the first with that role, or NONE */
    Level level;
    Blend *blend; /* of the blended members, in their order */
    Conformal conformal;
    bool never_negative;
    ARRAY(size_t) faulty_inputs; /* far out at the last result, which agreed better without them */
    ARRAY(ProductId) products;   /* of the rows and observations */

    /* Of the query in progress. */
    QueryNorm norm;
    size_t far_input;
    double *features, *filled; /* once the norms are applied; and with none missing */
    double *row;               /* of the members' table */
    double beyond;             /* what the trend adds to their answers, in the target's units */
    double *values;            /* of the blended members, in the target's units */
    MemberPrediction *predictions;
};

static const MemberType *type_of(const Predictor *predictor, size_t member) {
    return member_type(predictor->ensemble->members.items[member].kind);
}

/* Fills `features` and `filled`, and returns whether any was missing. */
static bool take_features(Predictor *predictor, const ModelQuery *query) {
    const size_t width = layout_width(&predictor->layout);
    predictor->norm = norms_apply(predictor->norms, query, width, predictor->features);
    predictor->far_input = predictor->norm.far_input;
    if (predictor->trend && predictor->far_input == NONE)
        predictor->far_input = imputer_far_input(predictor->imputer, predictor->features);
    for (size_t k = 0; k < predictor->faulty_inputs.count; k++) {
        const size_t input = predictor->faulty_inputs.items[k];
        if (imputer_is_far(predictor->imputer, input, predictor->features[input]))
            for (size_t i = input; i < width; i += predictor->layout.inputs)
                predictor->features[i] = NAN;
    }
    if (predictor->imputer)
        return imputer_fill(predictor->imputer, predictor->features, predictor->filled);
    memcpy(predictor->filled, predictor->features, width * sizeof(double));
    return false;
}

/* The blend for `filled`, in the target's units. Its `drift` is all of the bias but the product's offset. */
static MemberPrediction ask_members(Predictor *predictor, const ModelQuery *query, Time known_at,
                                    DeviationEffort effort) {
    const Ensemble *ensemble = predictor->ensemble;
    ensemble_table_row(ensemble, &predictor->layout, &(ModelQuery){predictor->filled, query->time, query->product},
                       predictor->row);
    const double beyond = predictor->trend ? extrapolation_clip(predictor->trend, predictor->row) : 0;
    const ModelQuery asked = {predictor->row, query->time, query->product};
    MemberPrediction *each = predictor->predictions;
    for (size_t i = 0; i < ensemble->members.count; i++)
        each[i] = type_of(predictor, i)
                      ->predict(predictor->states[i], &asked, known_at,
                                i == predictor->deviation_member ? effort : DEVIATION_NONE);
    const double level = predictor->level.bias;
    const MemberPrediction bias = predictor->bias_member == NONE
                                      ? (MemberPrediction){.drift = level, .update = level - ensemble->level}
                                      : each[predictor->bias_member];
    const TargetNorm norm = predictor->norm.target;
    const double unit = target_unit(norm, target_from_departure(norm, each[0].value));
    predictor->beyond = unit * beyond;
    for (size_t i = 0, count = 0; i < ensemble->members.count; i++)
        if (ensemble->members.items[i].blended)
            predictor->values[count++] =
                predictor->beyond +
                target_from_departure(norm,
                                      each[i].value + (type_of(predictor, i)->observe ? 0 : bias.drift + bias.offset));
    const double value = blend_mix(predictor->blend, predictor->values);
    const double deviation = predictor->deviation_member == NONE ? scatter_at(&ensemble->scatter, value)
                                                                 : each[predictor->deviation_member].deviation;
    return (MemberPrediction){value, unit * hypot(deviation, TREND_DOUBT * beyond), unit * bias.drift,
                              unit * bias.offset, unit * bias.update};
}

static double value_of_filled(Predictor *predictor, const ModelQuery *query) {
    return ask_members(predictor, query, NEVER, DEVIATION_NONE).value;
}

/* The query is a complete row. An ensemble with norms has a member that gives slopes. */
static void find_slopes(Predictor *predictor, const ModelQuery *query, double *slopes) {
    for (size_t i = 0; i < predictor->ensemble->members.count; i++)
        if (type_of(predictor, i)->slopes) {
            type_of(predictor, i)->slopes(predictor->states[i], query, slopes);
            return;
        }
    take_features(predictor, query);
    for (size_t i = 0; i < layout_width(&predictor->layout); i++) {
        const double step = imputer_deviation(predictor->imputer, i);
        predictor->filled[i] = query->features[i] + step / 2;
        const double above = value_of_filled(predictor, query);
        predictor->filled[i] = query->features[i] - step / 2;
        slopes[i] = step > 0 ? (above - value_of_filled(predictor, query)) / step : 0;
        predictor->filled[i] = query->features[i];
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
    predictor->trend = predictor->ensemble->bounded ? extrapolation_create(complete, slopes, SLOPE_PLACES) : NULL;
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

/* A member that the ensemble lacked at the time is taken to have said what the blend did. */
static void calibrate_by_hindcast(Predictor *predictor, const Observation *observation) {
    const Ensemble *ensemble = predictor->ensemble;
    const Hindcast *hindcast = &observation->hindcast;
    bool any = false;
    for (size_t i = 0, count = 0; i < ensemble->members.count; i++)
        if (ensemble->members.items[i].blended) {
            const double own = hindcast->members[ensemble->members.items[i].kind];
            any |= !isnan(own);
            predictor->values[count++] = isnan(own) ? hindcast->value : own;
        }
    if (any)
        calibrate(predictor, hindcast->deviation, observation->value);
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
                             .norms = norms_copy(ensemble->norms),
                             .features = NEW(double, layout_width(&complete->layout)),
                             .filled = NEW(double, layout_width(&complete->layout)),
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
    for (size_t i = 0; imputer && i < ensemble->faulty_inputs.count; i++)
        PUSH(predictor->faulty_inputs, ensemble->faulty_inputs.items[i]);
    for (size_t row = 0; row < complete->count; row++) {
        Observation observation = complete->observations[row];
        observation.value =
            target_from_departure(norms_target(predictor->norms, observation.product), observation.value);
        note_observation(predictor, &observation);
        if (row + REMEMBERED_HINDCASTS >= complete->count)
            calibrate_by_hindcast(predictor, &observation);
    }
    return predictor;
}

Predictor *predictor_create(const Ensemble *ensemble, const TrainingRows *rows) {
    AUTO(Norms) norms = norms_copy(ensemble->norms);
    AUTO(TrainingRows) complete = norms_apply_to_rows(norms, rows);
    Imputer *imputer = rows->count ? imputer_create(complete) : NULL;
    if (imputer)
        imputer_complete(imputer, complete);
    Predictor *predictor = predictor_create_with(ensemble, complete, imputer);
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
    norms_destroy(predictor->norms);
    extrapolation_destroy(predictor->trend);
    blend_destroy(predictor->blend);
    free(predictor->faulty_inputs.items);
    free(predictor->features);
    free(predictor->filled);
    free(predictor->products.items);
    free(predictor->states);
    free(predictor->row);
    free(predictor->values);
    free(predictor->predictions);
    free(predictor);
}

/* Fills `filled`, and returns the deviation that missing features add to the members' answers, or NaN if too much is
 * missing. */
static double take_query(Predictor *predictor, const ModelQuery *query) {
    if (!take_features(predictor, query))
        return 0;
    return imputer_lost_share(predictor->imputer, predictor->features) > MOST_LOST_SHARE
               ? (double)NAN
               : sqrt(imputer_added_variance(predictor->imputer, predictor->features));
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
    const double added = take_query(predictor, query);
    if (isnan(added))
        return (Prediction){NAN, NAN, NAN, NAN, NAN, NAN, predictor->far_input, false};
    const MemberPrediction blended = ask_members(predictor, query, NEVER, effort);
    const double guessed = added > 0 ? added * target_unit(predictor->norm.target, blended.value) : 0;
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
                        .far_input = predictor->far_input,
                        .new_product = is_new_product(predictor, query->product)};
}

void predictor_expect(Predictor *predictor, ProductId product, double limit) {
    norms_expect(predictor->norms, product, limit);
}

static double miss_of(Predictor *predictor, const ModelQuery *query, double measured) {
    take_features(predictor, query);
    return fabs(value_of_filled(predictor, query) - measured);
}

/* Far inputs are a failed process or failed gauges, and the result tells which: it is nearer to the prediction with
 * them, or clearly nearer to that without. */
static void find_faulty_inputs(Predictor *predictor, const ModelQuery *query, double measured) {
    predictor->faulty_inputs.count = 0;
    take_features(predictor, query);
    for (size_t input = 0; predictor->far_input != NONE && input < predictor->layout.inputs; input++)
        if (imputer_is_far(predictor->imputer, input, predictor->features[input]))
            PUSH(predictor->faulty_inputs, input);
    const size_t far = predictor->faulty_inputs.count;
    if (!far)
        return;
    const double without = miss_of(predictor, query, measured);
    const double deviation = ask_members(predictor, query, NEVER, DEVIATION_EXACT).deviation;
    predictor->faulty_inputs.count = 0;
    predictor->faulty_inputs.count = miss_of(predictor, query, measured) - without > CLEAR_MISS * deviation ? far : 0;
}

static void update_members(Predictor *predictor, const ModelQuery *query, const Observation *observation) {
    norms_adopt(predictor->norms, query->features, observation);
    if (isnan(take_query(predictor, query)) || isnan(value_of_filled(predictor, query)))
        return;
    Observation departure = *observation;
    /* The members are asked at the edge of the rows, so they learn what the result would have been there. */
    departure.value = target_to_departure(predictor->norm.target, departure.value - predictor->beyond);
    for (size_t i = 0; i < predictor->ensemble->members.count; i++)
        if (type_of(predictor, i)->observe)
            type_of(predictor, i)->observe(predictor->states[i], predictor->row, &departure);
}

static void write_hindcast(Predictor *predictor, const ModelQuery *query, Observation *observation) {
    const Ensemble *ensemble = predictor->ensemble;
    Hindcast *hindcast = &observation->hindcast;
    *hindcast = hindcast_none();
    const double added = take_query(predictor, query);
    if (isnan(added))
        return;
    const MemberPrediction blended =
        ask_members(predictor, query, query->time == NO_TIME ? NEVER : query->time, DEVIATION_EXACT);
    if (isnan(blended.value))
        return;
    hindcast->value = possible(predictor, blended.value);
    hindcast->drift = blended.drift;
    hindcast->deviation = hypot(blended.deviation, added * target_unit(predictor->norm.target, blended.value));
    for (size_t i = 0, count = 0; i < ensemble->members.count; i++)
        if (ensemble->members.items[i].blended)
            hindcast->members[ensemble->members.items[i].kind] = predictor->values[count++];
    calibrate(predictor, interval_unit(hindcast->deviation), observation->value);
}

void predictor_observe(Predictor *predictor, const double *features, Observation *observation) {
    const ModelQuery query = {features, observation->time, observation->product};
    norms_expect(predictor->norms, observation->product, observation->limit);
    write_hindcast(predictor, &query, observation);
    if (predictor->trend)
        find_faulty_inputs(predictor, &query, observation->value);
    if (isnan(observation->hindcast.value))
        return;
    note_observation(predictor, observation);
    if (predictor->bias_member == NONE)
        level_observe(&predictor->level, observation->value - observation->hindcast.value);
    else
        update_members(predictor, &query, observation);
}

void predictor_effects(Predictor *predictor, const ModelQuery *query, double *effects) {
    const size_t inputs = predictor->layout.inputs, width = layout_width(&predictor->layout);
    AUTO_FREE double *usual = NEW(double, width);
    for (size_t i = 0; i < width; i++)
        usual[i] = predictor->imputer ? imputer_mean(predictor->imputer, i) : (double)NAN;
    take_features(predictor, query);
    AUTO_FREE double *actual = COPY(predictor->filled, width);
    const double value = value_of_filled(predictor, query);
    for (size_t input = 0; input < inputs; input++) {
        for (size_t i = input; i < width; i += inputs)
            predictor->filled[i] = usual[i];
        effects[input] = predictor->imputer ? value - value_of_filled(predictor, query) : (double)NAN;
        for (size_t i = input; i < width; i += inputs)
            predictor->filled[i] = actual[i];
    }
}

size_t predictor_observations_to_calibrate(const Predictor *predictor) {
    return CONFORMAL_FEWEST - MIN(predictor->conformal.count, CONFORMAL_FEWEST);
}

json_t *predictor_members(Predictor *predictor, const ModelQuery *query) {
    const Ensemble *ensemble = predictor->ensemble;
    take_features(predictor, query);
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
