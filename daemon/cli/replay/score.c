#include "daemon/cli/replay/score.h"

#include <math.h>

#include "daemon/cli/replay/ranking.h"
#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/monitor.h"
#include "daemon/engine/predictions.h"
#include "models/detectors/risk.h"

/* Of the results before the replay's start, so many serve to know each product's recent mean. */
enum { EARLIER_RESULTS = 500 };

/* Of the results known at `time`, which all come before `place`, the last one reported. */
static double last_lab_value(const LabResults *results, size_t place, Time time) {
    for (size_t i = place; i-- > 0;) {
        const LabResult *earlier = &results->items[i];
        if (earlier->monitor == results->items[place].monitor && earlier->reported <= time &&
            earlier->standing == LAB_ACCEPTED)
            return earlier->value;
    }
    return NAN;
}

static int compare_verified(const void *left, const void *right) {
    const Time a = ((const ScoredResult *)left)->time, b = ((const ScoredResult *)right)->time;
    return (a > b) - (a < b);
}

/* A job for the monitor's accepted results that were cut before the start, or for those cut after it. Its keys are
 * their places. */
static FrameJob *list_results(const Outcome *outcome, size_t index, const Lags *lags, bool earlier) {
    const LabResults *results = &outcome->results;
    FrameJob *job = frame_job_create(index, lags, results->count);
    job->at_sampling = true;
    job->count = 0;
    for (size_t i = 0; i < results->count; i++) {
        const LabResult *result = &results->items[i];
        if (result->monitor == index && result->standing == LAB_ACCEPTED &&
            earlier == (result->sampled < outcome->start)) {
            job->keys[job->count] = (int64_t)i;
            job->times[job->count++] = result->sampled;
        }
    }
    const size_t dropped = earlier ? job->count - MIN(job->count, EARLIER_RESULTS) : 0;
    job->count -= dropped;
    memmove(job->keys, job->keys + dropped, job->count * sizeof *job->keys);
    memmove(job->times, job->times + dropped, job->count * sizeof *job->times);
    return job;
}

/* The line's name for the product, or else the lab's. */
static size_t product_number(json_t *numbers, const Frame *frame, const LabResult *result) {
    const char *name = *frame->product ? frame->product : result->product;
    if (!json_object_get(numbers, name))
        json_object_set_new_nocheck(numbers, name, json_integer((json_int_t)json_object_size(numbers)));
    return (size_t)json_integer_value(json_object_get(numbers, name));
}

/* What the first models would have said of each frame, or NULL. `filled` keeps the frames for the line's other
 * properties. */
static Status predict_unretrained(const Outcome *outcome, size_t index, const Archive *archive, FrameJob **filled,
                                  FrameJob **frames, double **values, Error *error) {
    const MonitorOutcome *monitor = &outcome->monitors[index];
    AUTO_FREE char *definition = monitor_definition(outcome->config, index);
    AUTO(ModelSet) earliest = NULL;
    TRY(parked_set_fetch(monitor->installed > 1 ? &monitor->first_set : &(ParkedSet){.set = monitor->last_set},
                         &earliest, error));
    const ModelSet *first = earliest && text_equal(earliest->definition, definition) ? earliest : NULL;
    FrameJob *job = *frames = list_results(outcome, index, first ? &first->lags : &(Lags){0}, false);
    if (!*filled || !frame_job_fill_from(job, *filled, outcome->config)) {
        frame_job_fill(job, outcome->config, archive);
        frame_job_destroy(*filled);
        *filled = frame_job_copy(job, outcome->config);
    }
    if (job->status != OK)
        return fail(error, "%s", job->error.message);
    *values = first && job->count ? predict_frames(&outcome->config->monitors.items[index], first, job) : NULL;
    return OK;
}

Status verify_results(const Outcome *outcome, size_t index, const Archive *archive, FrameJob **filled,
                      ScoredResults *verified, Error *error) {
    AUTO(FrameJob) earlier = list_results(outcome, index, &(Lags){0}, true);
    AUTO(FrameJob) replayed = NULL;
    AUTO_FREE double *unretrained = NULL;
    TRY(trace_sample_frames(earlier, outcome->config, archive, error));
    TRY(predict_unretrained(outcome, index, archive, filled, &replayed, &unretrained, error));
    const size_t count = earlier->count + replayed->count;
    AUTO_FREE JudgedResult *judged = NEW(JudgedResult, count);
    AUTO_FREE size_t *judged_at = NEW(size_t, replayed->count);
    AUTO(json_t) products = json_object();
    for (size_t before = 0, after = 0; before + after < count;) {
        const bool is_earlier =
            after == replayed->count || (before < earlier->count && earlier->keys[before] < replayed->keys[after]);
        const Frame *frame = is_earlier ? &earlier->frames[before] : &replayed->frames[after];
        const size_t place = (size_t)(is_earlier ? earlier->keys[before] : replayed->keys[after]);
        const LabResult *result = &outcome->results.items[place];
        /* A result reported at once must not be scored against a tick that already knew it. */
        const KeptEstimate *said =
            is_earlier ? NULL : outcome_said_at(outcome, index, MIN(frame->time, result->reported - 1));
        const Time made = frame->time == NO_TIME ? result->sampled : frame->time;
        judged[before + after] = (JudgedResult){.made = made,
                                                .reported = result->reported,
                                                .product = product_number(products, frame, result),
                                                .value = result->value,
                                                .estimate = said ? said->value : NAN};
        if (is_earlier) {
            before++;
            continue;
        }
        PUSH(*verified, (ScoredResult){made, result->value, said, last_lab_value(&outcome->results, place, made),
                                       unretrained ? unretrained[after] : NAN, NAN});
        judged_at[after] = before + after;
        after++;
    }
    verified->gain = sensor_gain(judged, count);
    for (size_t i = 0; i < replayed->count; i++)
        verified->items[i].product_mean = judged[judged_at[i]].product_mean;
    if (verified->count)
        qsort(verified->items, verified->count, sizeof(ScoredResult), compare_verified);
    return OK;
}

typedef struct {
    double squares, count;
} ErrorSum;

static void add_error(ErrorSum *sum, double estimate, double truth) {
    if (isnan(estimate))
        return;
    sum->squares += (estimate - truth) * (estimate - truth);
    sum->count++;
}

static json_t *rmse_of(ErrorSum sum) {
    return json_from_number(sqrt(sum.squares / sum.count));
}

typedef struct {
    size_t results, with_interval, inside;
    ErrorSum estimate, product_mean, last_lab, never_retrained;
    double bias; /* summed */
} Tally;

static void tally_add(Tally *tally, const ScoredResult *verified) {
    const KeptEstimate *said = verified->said;
    tally->results++;
    if (!said || isnan(said->value))
        return;
    add_error(&tally->estimate, said->value, verified->value);
    tally->bias += said->value - verified->value;
    add_error(&tally->product_mean, verified->product_mean, verified->value);
    add_error(&tally->last_lab, verified->last_lab, verified->value);
    add_error(&tally->never_retrained, verified->never_retrained, verified->value);
    tally->with_interval += isnan(said->low) ? 0 : 1;
    tally->inside += said->low <= verified->value && verified->value <= said->high;
}

static json_t *tally_to_json(const Tally *tally) {
    return json_pack("{sI sI so so so so so so}", "results", (json_int_t)tally->results, "estimated",
                     (json_int_t)tally->estimate.count, "rmse", rmse_of(tally->estimate), "bias",
                     json_from_number(tally->bias / tally->estimate.count), "rmse_product_mean",
                     rmse_of(tally->product_mean), "rmse_last_lab", rmse_of(tally->last_lab), "rmse_never_retrained",
                     rmse_of(tally->never_retrained), "coverage",
                     json_from_number((double)tally->inside / (double)tally->with_interval));
}

static json_t *errors_by_product(const MonitorOutcome *monitor, const ScoredResults *verified) {
    AUTO_FREE Tally *by_product = NEW(Tally, monitor->products.count);
    Tally all = {0};
    for (size_t i = 0; i < verified->count; i++) {
        tally_add(&all, &verified->items[i]);
        if (verified->items[i].said)
            tally_add(&by_product[verified->items[i].said->product], &verified->items[i]);
    }
    for (size_t i = 0; i < monitor->said.count; i++) {
        const KeptEstimate *said = &monitor->said.items[i];
        const ScoredResult measurement = {said->time, said->measured, said, NAN, NAN, NAN};
        if (!isnan(said->measured) && said->state <= STATE_DEGRADED) {
            tally_add(&all, &measurement);
            tally_add(&by_product[said->product], &measurement);
        }
    }
    json_t *errors = tally_to_json(&all), *products = json_object();
    for (size_t i = 0; i < monitor->products.count; i++)
        if (monitor->products.items[i][0] && by_product[i].results) {
            AUTO(json_t) name = json_from_text(monitor->products.items[i]);
            json_object_set_new(products, json_string_value(name), tally_to_json(&by_product[i]));
        }
    json_object_set_new(errors, "products", products);
    return errors;
}

static double weeks_of(const Outcome *outcome) {
    return (double)(outcome->end - outcome->start) / (double)(7 * DAY);
}

json_t *alerts_a_week(const Outcome *outcome, const size_t raised[ALERT_KIND_COUNT]) {
    json_t *rates = json_object();
    for (AlertKind kind = 0; kind < ALERT_KIND_COUNT; kind++)
        json_object_set_new(rates, alert_kind_name(kind), json_from_number((double)raised[kind] / weeks_of(outcome)));
    return rates;
}

static void count_raised(void *count, const AlertEvent *event) {
    *(size_t *)count += event->change == CHANGE_RAISED;
}

static Condition limit_condition(const KeptEstimate *said, Range limits, double risk) {
    if (said->state == STATE_STOPPED)
        return CONDITION_SUSPENDED;
    const double chance = limit_risk(said->value, said->low, said->high, limits.low, limits.high);
    if (isnan(chance) || said->state > STATE_DEGRADED)
        return CONDITION_UNKNOWN;
    return chance > risk ? CONDITION_PRESENT : CONDITION_ABSENT;
}

/* Runs the estimates past an alert of its own, with the monitor's delays but another risk. */
static json_t *score_risk(const Outcome *outcome, size_t index, const ScoredResults *verified, const Range *limits,
                          double risk) {
    const MonitorOutcome *monitor = &outcome->monitors[index];
    const Duration period = outcome->config->monitors.items[index].period;
    size_t raised = 0, failures = 0, caught = 0, next = 0;
    AlertBoard *board = alerts_create(outcome->config, NULL, outcome->start, count_raised, &raised);
    Alert *alert = alert_for(board, ALERT_LIMIT, SUBJECT_MONITOR, outcome->config->monitors.items[index].name);
    for (const KeptEstimate *said = monitor->said.items; said < monitor->said.items + monitor->said.count; said++) {
        const Range range = limits[said->product];
        const Condition condition = limit_condition(said, range, risk);
        if (said > monitor->said.items && said->product != said[-1].product)
            alert_end(alert, said->time, "the product changed");
        if (condition == CONDITION_PRESENT && alert_wants_details(alert, said->time))
            alert_describe(alert, said->time, &(AlertDetails){.text = ""});
        alert_report(alert, said->time, condition, said->value);
        /* An estimate stands until the next, so a delay that runs out meanwhile still catches this board. */
        const bool last = said + 1 == monitor->said.items + monitor->said.count;
        const Time stands_until = MIN(said->time + period, last ? NEVER : said[1].time) - 1;
        alerts_advance(board, MAX(said->time, stands_until));
        for (; next < verified->count && (!verified->items[next].said || verified->items[next].said <= said); next++) {
            const ScoredResult *result = &verified->items[next];
            const bool failed = result->said && !lab_passes(result->value, range);
            failures += failed;
            caught += failed && alert_is_open(alert);
        }
    }
    alerts_destroy(board);
    return json_pack("{sf so sI sI}", "risk", risk, "alerts_a_week",
                     json_from_number((double)raised / weeks_of(outcome)), "failures", (json_int_t)failures, "caught",
                     (json_int_t)caught);
}

static json_t *score_risks(const Outcome *outcome, size_t index, const ScoredResults *verified) {
    static const double risks[] = {0.05, 0.1, 0.2, 0.3, 0.5, 0.7};
    const MonitorConfig *config = &outcome->config->monitors.items[index];
    const TextList *products = &outcome->monitors[index].products;
    AUTO_FREE Range *limits = NEW(Range, products->count);
    bool has_limit = false;
    for (size_t i = 0; i < products->count; i++) {
        limits[i] = config_limits(config, products->items[i]);
        has_limit |= range_is_bounded(limits[i]);
    }
    json_t *scores = json_array();
    for (size_t i = 0; has_limit && config->kind == MONITOR_LAB && i < COUNT_OF(risks); i++)
        json_array_append_new(scores, score_risk(outcome, index, verified, limits, risks[i]));
    return scores;
}

json_t *score_monitor(const Outcome *outcome, size_t index, const ScoredResults *verified) {
    const MonitorConfig *config = &outcome->config->monitors.items[index];
    const MonitorOutcome *monitor = &outcome->monitors[index];
    json_int_t answered = 0, held = 0;
    for (size_t i = 0; i < monitor->said.count; i++)
        answered += !isnan(monitor->said.items[i].value);
    for (size_t i = 0; i < outcome->results.count; i++)
        held += outcome->results.items[i].monitor == index && outcome->results.items[i].standing == LAB_HELD;
    json_t *score =
        json_pack("{ss ss? sI sI sI sI sI so* so so}", "target", monitor_kind_name(config->kind), "units",
                  config->units, "periods", (json_int_t)monitor->said.count, "answered", answered, "held", held,
                  "models_installed", (json_int_t)monitor->installed, "models_refused", (json_int_t)monitor->refused,
                  "last_reason", monitor->last_reason[0] ? json_from_text(monitor->last_reason) : NULL, "alerts_a_week",
                  alerts_a_week(outcome, monitor->raised), "risks", score_risks(outcome, index, verified));
    json_object_update_new(score, errors_by_product(monitor, verified));
    json_object_set_new(score, "inputs", rank_inputs(config, monitor->last_set));
    if (config->kind == MONITOR_LAB)
        json_object_set_new(score, "sensors", sensor_verdict(&verified->gain));
    return score;
}
