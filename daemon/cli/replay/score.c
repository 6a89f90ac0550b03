#include "daemon/cli/replay/score.h"

#include <math.h>

#include "base/search.h"
#include "daemon/cli/replay/ranking.h"
#include "daemon/engine/monitor.h"
#include "daemon/engine/predictions.h"
#include "models/detectors/risk.h"

/* Of the results before the replay's start, so many serve to know each product's recent mean. */
enum { EARLIER_RESULTS = 500 };

static const KeptEstimate *said_at(const MonitorOutcome *monitor, Duration period, Time time) {
    const size_t count = COUNT_UP_TO(monitor->said, time, time);
    return count && time - monitor->said.items[count - 1].time < period ? &monitor->said.items[count - 1] : NULL;
}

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

/* The places of the monitor's accepted results, and the times at which they were cut. */
static void list_results(const Outcome *outcome, size_t index, FrameJob *job) {
    const LabResults *results = &outcome->results;
    size_t earlier = 0;
    for (size_t i = 0; i < results->count; i++)
        earlier += results->items[i].monitor == index && results->items[i].standing == LAB_ACCEPTED &&
                   results->items[i].sampled < outcome->start;
    job->count = 0;
    for (size_t i = 0; i < results->count; i++) {
        const LabResult *result = &results->items[i];
        if (result->monitor != index || result->standing != LAB_ACCEPTED ||
            (result->sampled < outcome->start && earlier-- > EARLIER_RESULTS))
            continue;
        job->keys[job->count] = (int64_t)i;
        job->times[job->count++] = result->sampled;
    }
}

/* The line's name for the product, or else the lab's. */
static size_t product_number(json_t *numbers, const Frame *frame, const LabResult *result) {
    const char *name = *frame->product ? frame->product : result->product;
    if (!json_object_get(numbers, name))
        json_object_set_new_nocheck(numbers, name, json_integer((json_int_t)json_object_size(numbers)));
    return (size_t)json_integer_value(json_object_get(numbers, name));
}

Status verify_results(const Outcome *outcome, size_t index, const Archive *archive, ScoredResults *verified,
                      Error *error) {
    const MonitorConfig *config = &outcome->config->monitors.items[index];
    const MonitorOutcome *monitor = &outcome->monitors[index];
    AUTO_FREE char *definition = monitor_definition(outcome->config, index);
    AUTO(ModelSet) earliest = NULL;
    TRY(parked_set_fetch(monitor->installed > 1 ? &monitor->first_set : &(ParkedSet){.set = monitor->last_set},
                         &earliest, error));
    const ModelSet *first = earliest && text_equal(earliest->definition, definition) ? earliest : NULL;
    const Lags lags = first ? first->lags : (Lags){0};
    AUTO(FrameJob) job = frame_job_create(index, &lags, outcome->results.count);
    job->at_sampling = true;
    list_results(outcome, index, job);
    frame_job_fill(job, outcome->config, archive);
    if (job->status != OK)
        return fail(error, "%s", job->error.message);
    AUTO_FREE double *frozen = first && job->count ? predict_frames(config, first, job) : NULL;
    AUTO_FREE JudgedResult *judged = NEW(JudgedResult, job->count);
    AUTO_FREE const KeptEstimate **said = NEW(const KeptEstimate *, job->count);
    AUTO(json_t) products = json_object();
    for (size_t i = 0; i < job->count; i++) {
        const Frame *frame = &job->frames[i];
        const LabResult *result = &outcome->results.items[job->keys[i]];
        /* A result reported at once must not be scored against a tick that already knew it. */
        if (result->sampled >= outcome->start)
            said[i] = said_at(monitor, config->period, MIN(frame->time, result->reported - 1));
        judged[i] = (JudgedResult){.made = frame->time == NO_TIME ? job->times[i] : frame->time,
                                   .reported = result->reported,
                                   .product = product_number(products, frame, result),
                                   .value = result->value,
                                   .estimate = said[i] ? said[i]->value : NAN};
    }
    verified->gain = sensor_gain(judged, job->count);
    for (size_t i = 0; i < job->count; i++) {
        const size_t place = (size_t)job->keys[i];
        if (outcome->results.items[place].sampled >= outcome->start)
            PUSH(*verified, (ScoredResult){judged[i].made, judged[i].value, said[i],
                                           last_lab_value(&outcome->results, place, judged[i].made),
                                           frozen ? frozen[i] : NAN, judged[i].product_mean});
    }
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
            const bool failed = result->said && (result->value < range.low || result->value > range.high);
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
