#include "daemon/engine/baseline/reference.h"

#include <math.h>
#include <xxhash.h>

#include "daemon/engine/monitor_core.h"
#include "models/statistics.h"

/* Running is trusted after one to two of these with no episode. */
static const Duration PROBATION = 3 * DAY;

/* The most that the centre follows the level, in allowances and in units of the scatter. A creep, however slow, raises
 * drift past it. */
static const double FOLLOWED_ALLOWANCES = 1.5, MOST_FOLLOWED = 2;

/* Of the tolerated false alerts; the rest is for `novelty` and the sudden sum. */
static const double BUDGET_SHARE = 0.5;

/* Of that, for the sudden sum: the tails of brief means are the heaviest. */
static const double SUDDEN_SHARE = 0.25;

/* The level is itself an estimate, and its error never averages out. It is larger before a whole week was seen. */
static const double MARGIN = 1.08, MARGIN_IF_SHORT = 1.15;

/* Allowances, in units of the scatter. A shift under the first is worth no alert, however sure it is. No machine's
 * weeks are alike, so up to the second an allowance also stays above the wander of its days. Up to the third it does so
 * while it is under that share of the target's own spread. */
static const double LEAST_ALLOWANCE = 0.6, LEAST_IF_WANDERING = 1.1, MOST_FOR_WANDER = 2, SPREAD_SHARE = 0.35;
static const double WANDER_DEVIATIONS = 4;
static const Duration WANDER = 36 * HOUR;

/* A shift that only the slow sum can find must outlast the probation, as it may be a slope that is not learnt yet. */
static const double LEAST_SLOW = 0.5;
static const Duration PATIENCE = 5 * DAY;

/* The sudden sum's least allowance, in units of the scatter and of the slow sum's. */
static const double LEAST_SUDDEN = 1.5, SUDDEN_RATIO = 2;

/* Plain model files do not say how slow their noise is, so all of it is taken for slow. */
static const double PROVISIONAL_ALLOWANCE = 3, PROVISIONAL_TICKS = 10;

/* Of normal running, which ends an episode. */
static const Duration HOLD = 2 * DAY;

static const Duration USUAL_BASELINE = 14 * DAY, SHORTEST_DRIFT = 30 * MINUTE;

/* Each is an earlier state of the next. */
typedef enum { TRUSTED, WAITING, NEWEST, STAGES } Stage;
static const char *const RECORDS[STAGES] = {"trusted", "waiting", "newest"};

struct Reference {
    const Monitor *monitor;
    const Baseline *baseline;
    Calibration *stages[STAGES]; /* all NULL until there has been a calibrated baseline */
    bool changed[STAGES];
    char *key; /* of the period and inputs that they belong to */
    Measurements usual;
    char *period_key;  /* of the period alone */
    double accepted;   /* shifts that were closed as benign */
    Time since;        /* when the stages left the baseline's own calibration */
    Duration learnt;   /* by the trusted one */
    Duration gathered; /* by the newest one since the last promotion */
    Duration waiting;  /* by the waiting one beyond the trusted */
    LagMeans *lags;

    /* The block in progress. A sample is taken every step of the baseline. Both go by the clock, so a gap shifts no
     * later one. */
    size_t samples;
    double residuals[MOST_BLOCK_SAMPLES];
    double *mean_case, *latest_case;
    JumpWatch *jumps; /* NULL with the stages */
    int jumps_model;  /* that predicted its last block */

    /* From the trusted one. */
    CusumLimits limits[DRIFT_SUMS];
    double level, low, high;
};

static bool is_calibrated(const Reference *reference) {
    return baseline_is_calibrated(reference->baseline);
}

static const FixedPeriod *period_of(const Reference *reference) {
    return &reference->baseline->set->period;
}

static size_t case_size(const Reference *reference) {
    return reference->stages[TRUSTED] ? correction_case_size(reference->stages[TRUSTED]->correction) : 0;
}

static void set_stage(Reference *reference, Stage stage, const Calibration *from) {
    Calibration *copy = calibration_copy(from);
    calibration_destroy(reference->stages[stage]);
    reference->stages[stage] = copy;
    reference->changed[stage] = true;
}

static void start_blocks(Reference *reference, const json_t *jumps) {
    const Calibration *trusted = reference->stages[TRUSTED];
    free(reference->jumps);
    reference->jumps = trusted ? jump_watch_create(trusted->correction, jumps) : NULL;
    reference->samples = 0;
    free(reference->mean_case);
    reference->mean_case = NEW(double, case_size(reference));
    RESIZE(reference->latest_case, case_size(reference) + 1);
}

static void recall_stages(Reference *reference, const EnginePast *past) {
    bool whole = true;
    for (Stage stage = 0; stage < STAGES; stage++) {
        AUTO(json_t) json = state_recall(past, reference->monitor->config->name, RECORDS[stage]);
        const Calibration *read = reference->stages[stage] = calibration_from_json(json);
        whole &= read && correction_inputs(read->correction) == reference->monitor->config->inputs.count;
    }
    for (Stage stage = 0; !whole && stage < STAGES; stage++)
        calibration_destroy(TAKE(reference->stages[stage]));
}

Reference *reference_create(const Monitor *monitor, const json_t *saved, const EnginePast *past) {
    Reference *reference = NEW(Reference, 1);
    const double accepted = json_get_number(saved, "accepted");
    *reference = (Reference){.monitor = monitor,
                             .key = text_copy(json_get_text(saved, "key")),
                             .usual = {.mean = json_get_number(saved, "usual")},
                             .period_key = text_copy(json_get_text(saved, "period")),
                             .accepted = isnan(accepted) ? 0 : accepted,
                             .since = json_get_integer(saved, "since", monitor->now),
                             .learnt = json_get_integer(saved, "learnt", 0),
                             .gathered = json_get_integer(saved, "gathered", 0),
                             .waiting = json_get_integer(saved, "waiting", 0),
                             .lags = lag_means_create(monitor->config->inputs.count, json_object_get(saved, "lags")),
                             .jumps_model = (int)json_get_integer(saved, "jumps_model", 0)};
    if (reference->key)
        recall_stages(reference, past);
    start_blocks(reference, json_object_get(saved, "jumps"));
    const json_t *residuals = json_object_get(saved, "residuals");
    const size_t samples = json_array_size(residuals);
    if (samples < MOST_BLOCK_SAMPLES && json_to_numbers(residuals, reference->residuals, samples) &&
        json_to_numbers(json_object_get(saved, "case"), reference->mean_case, case_size(reference)))
        reference->samples = samples;
    return reference;
}

void reference_destroy(Reference *reference) {
    for (Stage stage = 0; stage < STAGES; stage++)
        calibration_destroy(reference->stages[stage]);
    free(reference->key);
    free(reference->period_key);
    free(reference->lags);
    free(reference->mean_case);
    free(reference->latest_case);
    free(reference->jumps);
    free(reference);
}

json_t *reference_save(Reference *reference) {
    const Monitor *monitor = reference->monitor;
    for (Stage stage = 0; stage < STAGES; stage++) {
        if (reference->changed[stage])
            state_keep(monitor->outputs, monitor->config->name, RECORDS[stage],
                       calibration_to_json(reference->stages[stage]), &(uint64_t){0});
        reference->changed[stage] = false;
    }
    return json_pack(
        "{ss? so ss? sf sI sI sI sI so so so so* si}", "key", reference->key, "usual",
        json_from_number(reference->usual.mean), "period", reference->period_key, "accepted", reference->accepted,
        "since", (json_int_t)reference->since, "learnt", (json_int_t)reference->learnt, "gathered",
        (json_int_t)reference->gathered, "waiting", (json_int_t)reference->waiting, "lags",
        lag_means_save(reference->lags), "residuals", json_from_numbers(reference->residuals, reference->samples),
        "case", json_from_numbers(reference->mean_case, case_size(reference)), "jumps",
        reference->jumps ? jump_watch_save(reference->jumps) : NULL, "jumps_model", reference->jumps_model);
}

Duration reference_scaled(const Reference *reference, Duration usual) {
    const double share = is_calibrated(reference) ? (double)period_of(reference)->running / (double)USUAL_BASELINE : 1;
    return MAX((Duration)((double)usual * fmin(share, 1)), 1);
}

/* A baseline of less than a day knows nothing of days, and its episodes clear as other alerts do. Where a shift takes
 * many days to show, so does its end. */
Duration reference_hold(const Reference *reference) {
    const CusumLimits *limits = &reference->limits[SUM_SLOW];
    if (is_calibrated(reference) && period_of(reference)->running < DAY)
        return 1;
    return MAX(reference_scaled(reference, HOLD), (Duration)(limits->threshold / limits->allowance / 2 * SECOND));
}

Duration reference_briefest(const Reference *reference) {
    return is_calibrated(reference) ? MIN(period_of(reference)->running / BRIEFEST_PARTS, SHORTEST_DRIFT)
                                    : SHORTEST_DRIFT;
}

static void set_limits(Reference *reference) {
    const MonitorConfig *config = reference->monitor->config;
    CusumLimits *limits = reference->limits;
    if (!is_calibrated(reference)) {
        const bool has_error = reference->baseline && !isnan(reference->baseline->set->ensemble->scatter.at_from);
        const double threshold = PROVISIONAL_ALLOWANCE * PROVISIONAL_TICKS * duration_seconds(config->period);
        limits[SUM_LASTING] = limits[SUM_SLOW] = limits[SUM_SUDDEN] =
            has_error ? (CusumLimits){PROVISIONAL_ALLOWANCE, threshold, 2 * PROVISIONAL_ALLOWANCE} : (CusumLimits){0};
        return;
    }
    const FixedPeriod *period = period_of(reference);
    const SlowNoise *noise = &reference->stages[TRUSTED]->noise;
    const bool knows_week = period->running + reference->learnt >= 7 * DAY;
    Sensitivity wanted = {.step = MAX(period->step, config->period),
                          .per_month = BUDGET_SHARE * config->alerts.false_per_month,
                          .margin = knows_week ? MARGIN : MARGIN_IF_SHORT,
                          .shortest = reference_briefest(reference)};
    const double wander = fmax(WANDER_DEVIATIONS * slow_noise_deviation(noise, wanted.step, WANDER), LEAST_ALLOWANCE);
    const double matters =
        CLAMP(SPREAD_SHARE * reference->usual.spread / reference->usual.scatter, LEAST_SLOW, MOST_FOR_WANDER);
    wanted.least_allowance = fmin(wander, fmax(matters, LEAST_IF_WANDERING));
    limits[SUM_SLOW] = limits[SUM_LASTING] =
        knows_week ? slow_noise_patient_limits(noise, wanted, 0) : slow_noise_limits(noise, wanted);
    if (knows_week && matters < wanted.least_allowance) {
        Sensitivity slow = wanted;
        slow.least_allowance = matters;
        slow.margin = 1;
        limits[SUM_SLOW] =
            slow_noise_patient_limits(noise, slow, (wanted.least_allowance - matters) * duration_seconds(PATIENCE));
    }
    wanted.least_allowance = fmax(SUDDEN_RATIO * limits[SUM_SLOW].allowance, LEAST_SUDDEN);
    wanted.per_month *= SUDDEN_SHARE;
    limits[SUM_SUDDEN] = period->running >= DAY ? slow_noise_limits(noise, wanted) : limits[SUM_LASTING];
}

static void take_up_trusted(Reference *reference) {
    set_limits(reference);
    if (!is_calibrated(reference))
        return;
    const Calibration *trusted = reference->stages[TRUSTED];
    const Ensemble *ensemble = reference->baseline->set->ensemble;
    const double most =
        fmin(FOLLOWED_ALLOWANCES * reference->limits[SUM_LASTING].allowance, MOST_FOLLOWED) * reference->usual.scatter;
    reference->level = CLAMP(correction_level(trusted->correction), -most, most);
    const double low = calibration_quantile(trusted, 0.05), high = calibration_quantile(trusted, 0.95);
    reference->low = isnan(low) ? ensemble->low : low;
    reference->high = isnan(high) ? ensemble->high : high;
}

void reference_discard(Reference *reference) {
    if (!reference->stages[TRUSTED])
        return;
    set_stage(reference, WAITING, reference->stages[TRUSTED]);
    set_stage(reference, NEWEST, reference->stages[TRUSTED]);
    reference->gathered = reference->waiting = 0;
    start_blocks(reference, NULL);
}

void reference_forget(Reference *reference) {
    if (!is_calibrated(reference))
        return;
    set_stage(reference, TRUSTED, period_of(reference)->calibration);
    reference->since = reference->monitor->now;
    reference->learnt = 0;
    reference_discard(reference);
    take_up_trusted(reference);
}

static void promote(Reference *reference) {
    calibration_solve(reference->stages[NEWEST]);
    set_stage(reference, TRUSTED, reference->stages[WAITING]);
    set_stage(reference, WAITING, reference->stages[NEWEST]);
    reference->learnt += reference->waiting;
    reference->waiting = reference->gathered;
    reference->gathered = 0;
    take_up_trusted(reference);
}

void reference_trust(Reference *reference) {
    for (Stage stage = TRUSTED; is_calibrated(reference) && stage < NEWEST; stage++)
        promote(reference);
}

void reference_accept(Reference *reference, double shift) {
    reference_discard(reference);
    reference->accepted += shift;
}

static bool replace_key(char **key, char *text) {
    const bool differs = !text_equal(*key, text);
    free(*key);
    *key = text;
    return differs;
}

static Measurements measurements_of(const ModelSet *set) {
    AUTO_FREE double *values = training_rows_values(set->rows);
    const size_t count = model_set_is_trained(set) ? set->period.rows : set->rows->count;
    const double mean = mean_of(values, count);
    return (Measurements){mean, deviation_of(values, count), scatter_at(&set->ensemble->scatter, mean)};
}

bool reference_use(Reference *reference, const Baseline *baseline) {
    reference->baseline = baseline;
    const double before = reference->usual.mean;
    if (baseline)
        reference->usual = measurements_of(baseline->set);
    if (!is_calibrated(reference)) {
        take_up_trusted(reference);
        return false;
    }
    const FixedPeriod *period = period_of(reference);
    const char *definition = reference->monitor->definition;
    const bool new_period = replace_key(&reference->period_key, text_format("%jd", (intmax_t)period->from));
    const bool new_rows =
        replace_key(&reference->key, text_format("%jd %jx", (intmax_t)period->running,
                                                 (uintmax_t)XXH3_64bits(definition, strlen(definition))));
    const bool converted = !new_period && fabs(reference->usual.mean - before) > reference->usual.scatter;
    if (new_period || converted)
        reference->accepted = 0;
    if (new_period || new_rows || converted || !reference->stages[TRUSTED])
        reference_forget(reference);
    take_up_trusted(reference);
    return converted;
}

/* Settling counts as standing, as it does between the baseline's rows. */
void reference_follow(Reference *reference, const Frame *frame) {
    if (frame->line == LINE_RUNNING)
        lag_means_run(reference->lags, frame->features, reference->monitor->config->period);
    else
        lag_means_stand(reference->lags, reference->monitor->config->period);
}

Normal reference_normal(Reference *reference, const Frame *frame, const Prediction *prediction) {
    Normal normal = {prediction->value,     prediction->value + reference->accepted,
                     prediction->low,       prediction->high,
                     prediction->deviation, prediction->guessed};
    if (!is_calibrated(reference) || isnan(normal.value))
        return normal;
    const Correction *correction = reference->stages[TRUSTED]->correction;
    correction_terms(correction, frame->features, prediction->value, reference->lags, reference->latest_case);
    normal.value += correction_value(correction, reference->latest_case);
    normal.centre = normal.value + reference->level + reference->accepted;
    const double widening = NORMAL_95TH_PERCENTILE * normal.guessed;
    normal.low = fmin(normal.centre - hypot(fmin(reference->low, 0) * normal.scatter, widening), normal.value);
    normal.high = fmax(normal.centre + hypot(fmax(reference->high, 0) * normal.scatter, widening), normal.value);

    /* The predictor keeps a target that was never negative from being so. */
    if (prediction->low == 0) {
        normal.low = fmax(normal.low, 0);
        normal.value = fmax(normal.value, 0);
        normal.high = fmax(normal.high, 0);
    }
    return normal;
}

double reference_offset(const Reference *reference, const double *inputs, double expected, bool as_worn) {
    if (!is_calibrated(reference))
        return 0;
    const Correction *correction = reference->stages[TRUSTED]->correction;
    AUTO_FREE double *terms = NEW(double, case_size(reference));
    correction_terms(correction, inputs, expected, NULL, terms);
    return correction_value(correction, terms) +
           (as_worn ? correction_present_level(reference->stages[NEWEST]->correction) + reference->accepted : 0);
}

static void learn(Reference *reference, const Block *block, bool in_episode) {
    calibration_learn(reference->stages[NEWEST], block, reference->jumps, reference->residuals, reference->samples);
    reference->changed[NEWEST] = true;
    reference->gathered += block->length;
    if (reference->gathered >= PROBATION && !in_episode)
        promote(reference);
}

Jump reference_observe(Reference *reference, const Prediction *prediction, const Normal *normal, double measured,
                       Learning learning) {
    if (!is_calibrated(reference))
        return (Jump){0};
    const Time now = reference->monitor->now;
    const Duration period = reference->monitor->config->period, step = MAX(period_of(reference)->step, period);
    if (now % step >= period)
        return (Jump){0};
    const size_t size = case_size(reference);
    const double residual = CLAMP((measured - normal->centre) / normal->scatter, -LARGEST_RESIDUAL, LARGEST_RESIDUAL);
    reference->latest_case[size - 1] =
        normal->centre + residual * normal->scatter - reference->accepted - prediction->value;
    reference->residuals[reference->samples++] = residual;
    for (size_t i = 0; i < size; i++)
        reference->mean_case[i] += (reference->latest_case[i] - reference->mean_case[i]) / (double)reference->samples;
    const size_t whole = samples_in_a_block(step);
    if ((size_t)(now / step) % whole != 0 && reference->samples < MOST_BLOCK_SAMPLES)
        return (Jump){0};
    const Calibration *trusted = reference->stages[TRUSTED];

    /* A refit moves the residuals. */
    const bool comparable = reference->samples == whole && reference->jumps_model == reference->monitor->model;
    reference->jumps_model = reference->monitor->model;
    const Block block = {reference->mean_case, normal->scatter, comparable ? now : NO_TIME,
                         (Duration)reference->samples * step};
    const Jump jump = jump_watch_add(reference->jumps, trusted->jumps, trusted->correction, &block);
    if (learning != LEARN_NOTHING)
        learn(reference, &block, learning == LEARN_IF_CLEARED);
    reference->samples = 0;
    return jump;
}

Measurements reference_usual(const Reference *reference) {
    return reference->usual;
}

double reference_accepted(const Reference *reference) {
    return reference->accepted;
}

Duration reference_learnt(const Reference *reference) {
    return reference->learnt;
}

Time reference_since(const Reference *reference) {
    return reference->since;
}

const CusumLimits *reference_limits(const Reference *reference) {
    return reference->limits;
}
