#include "daemon/engine/baseline/learning.h"

#include <math.h>

#include "models/detectors/frozen.h"

/* The most frames that are read of one period: 14 days at a minute. */
enum { MOST_FRAMES = 20160, EXCLUSION_PROBES = 2000 };

/* A window of new conditions is learnt only after this many `retrain.every` have shown no fault. */
enum { PROBATION_REVIEWS = 3 };

static const Duration RETRY_READING = MINUTE, RETRY_TRAINING = HOUR, LONGEST_WINDOW = 30 * DAY;

typedef enum { FETCH_LEARN, FETCH_REINFORCE, FETCH_EXTEND, FETCH_BEFORE, FETCH_KINDS } Purpose;

double comparison_percent(Comparison comparison) {
    return comparison.expected == 0 ? (double)NAN
                                    : 100 * (comparison.measured - comparison.expected) / fabs(comparison.expected);
}

static Duration step_for(const BaselineLearner *learner, Duration length) {
    const Duration tick = learner->monitor->config->period;
    return tick * MAX((length + MOST_FRAMES * tick - 1) / (MOST_FRAMES * tick), 1);
}

static Duration learning_step(const BaselineLearner *learner) {
    const TimeRange period = learner->period;
    return step_for(learner, period.to == NEVER ? learner->monitor->config->baseline.learn : period.to - period.from);
}

static size_t rows_wanted(const BaselineLearner *learner) {
    return (size_t)MAX(learner->monitor->config->baseline.learn / learning_step(learner), FEWEST_FIXED_ROWS);
}

static TrainingRows *no_rows(const BaselineLearner *learner) {
    return monitor_rows_create(learner->monitor->config, &learner->monitor->lags, 0);
}

static void drop_rows(BaselineLearner *learner) {
    training_rows_destroy(learner->rows);
    learner->rows = no_rows(learner);
}

static void read_afresh(BaselineLearner *learner) {
    drop_rows(learner);
    learner->generation++;
    learner->job = JOB_NONE;
    learner->cursor = learner->period.from;
    learner->first_frame = NEVER;
    learner->not_before = NO_TIME;
    learner->wait = 0;
    learner->obstacle = NULL;
}

static void start_gathering(BaselineLearner *learner) {
    learner->gathering_since = learner->monitor->now;
    learner->gathered = 0;
}

static void learn_from(BaselineLearner *learner, TimeRange period, BaselineEvent event) {
    learner->period = period;
    learner->phase = baseline_next(learner->phase, event);
    learner->probation = (TimeRange){0};
    start_gathering(learner);
    read_afresh(learner);
}

static json_t *range_to_json(TimeRange period) {
    return json_pack("{sI sI}", "from", (json_int_t)period.from, "to", (json_int_t)period.to);
}

static TimeRange range_from_json(const json_t *json, TimeRange fallback) {
    return (TimeRange){json_get_integer(json, "from", fallback.from), json_get_integer(json, "to", fallback.to)};
}

json_t *learner_save(const BaselineLearner *learner) {
    const double sums[] = {learner->before.measured, learner->before.expected, learner->after.measured,
                           learner->after.expected};
    return json_pack("{so so sb sb si sI so sI sI so}", "declared", range_to_json(learner->declared), "span",
                     range_to_json(learner->period), "learning", learner->phase != BASELINE_LEARNT, "chosen",
                     learner->phase == BASELINE_REPLACING, "awaiting", learner->awaiting, "exclusions",
                     (json_int_t)learner->exclusions, "sums", json_from_numbers(sums, COUNT_OF(sums)),
                     "gathering_since", (json_int_t)learner->gathering_since, "gathered", (json_int_t)learner->gathered,
                     "probation", range_to_json(learner->probation));
}

static BaselinePhase phase_from_json(const json_t *saved) {
    if (saved && !json_get_flag(saved, "learning"))
        return BASELINE_LEARNT;
    return json_get_flag(saved, "chosen") ? BASELINE_REPLACING : BASELINE_LEARNING;
}

void learner_start(BaselineLearner *learner, Monitor *monitor, const Reference *reference, const LongTrend *trend,
                   const json_t *saved) {
    double sums[4] = {0};
    json_to_numbers(json_object_get(saved, "sums"), sums, COUNT_OF(sums));
    const BaselineConfig *config = &monitor->config->baseline;
    *learner = (BaselineLearner){.monitor = monitor,
                                 .reference = reference,
                                 .trend = trend,
                                 .declared = {config->from, config->to},
                                 .period = range_from_json(json_object_get(saved, "span"), (TimeRange){NO_TIME, NEVER}),
                                 .phase = phase_from_json(saved),
                                 .awaiting = (int)json_get_integer(saved, "awaiting", -1),
                                 .exclusions = json_get_integer(saved, "exclusions", 0),
                                 .before = {sums[0], sums[1]},
                                 .after = {sums[2], sums[3]},
                                 .gathering_since = json_get_integer(saved, "gathering_since", monitor->now),
                                 .gathered = json_get_integer(saved, "gathered", 0),
                                 .probation = range_from_json(json_object_get(saved, "probation"), (TimeRange){0})};
    read_afresh(learner);
    const TimeRange known = range_from_json(json_object_get(saved, "declared"), (TimeRange){NO_TIME, NO_TIME});
    if ((config->from == NO_TIME && config->to == NO_TIME) || (config->from == known.from && config->to == known.to))
        return;
    learner->before = learner->after = (Comparison){0};
    learn_from(learner,
               (TimeRange){config->from == NO_TIME ? config->to - config->learn : config->from,
                           config->to == NO_TIME ? NEVER : config->to},
               BASELINE_ON_PERIOD_CHOSEN);
}

void learner_stop(BaselineLearner *learner) {
    training_rows_destroy(learner->rows);
    baseline_destroy(learner->baseline);
}

bool learner_is_current(const BaselineLearner *learner) {
    return learner->baseline && learner->phase != BASELINE_REPLACING && learner->awaiting != learner->monitor->model;
}

double learner_progress(const BaselineLearner *learner) {
    const TimeRange period = learner->period;
    if (period.to < NEVER)
        return CLAMP((double)(learner->monitor->now - period.from) / (double)(period.to - period.from + 1), 0, 1);
    const double whole = (double)((Duration)rows_wanted(learner) * learning_step(learner));
    return learner->cursor == period.from ? 0 : CLAMP(1 - (double)learner->wait / whole, 0, 1);
}

void learner_relearn(BaselineLearner *learner) {
    learn_from(learner, learner->period, BASELINE_ON_RELEARN);
}

/* A baseline that came from a file or by a rollback brings its own period. */
static void adopt(BaselineLearner *learner, const FixedPeriod *learnt) {
    if (learner->phase != BASELINE_LEARNT) {
        learner->phase = baseline_next(learner->phase, BASELINE_ON_FINISHED);
        read_afresh(learner);
    }
    if (learner->period.to == NEVER || learnt->from < learner->period.from || learnt->to > learner->period.to)
        learner->period = (TimeRange){learnt->from, learnt->to};
}

void learner_activated(BaselineLearner *learner) {
    const Monitor *monitor = learner->monitor;
    baseline_destroy(learner->baseline);
    learner->baseline = baseline_create(monitor->models, monitor->config);
    if (learner->awaiting == monitor->model)
        return;
    const bool wants_any = learner->phase != BASELINE_REPLACING && learner->period.to == NEVER;
    if (baseline_is_calibrated(learner->baseline) && (learner->phase == BASELINE_LEARNT || wants_any))
        adopt(learner, &learner->baseline->set->period);
    else if (learner->phase == BASELINE_LEARNT && !learner->baseline)
        learner_relearn(learner);
    else if (learner->phase == BASELINE_LEARNT)
        learn_from(learner, (TimeRange){monitor->now, NEVER},
                   BASELINE_ON_RELEARN); /* plain files have taken the baseline's place */
}

/* Changes when an exclusion comes to touch, or no longer touches, the baseline's period. */
static int64_t fingerprint_exclusions(const BaselineLearner *learner) {
    const TimeRange period = learner->period;
    int64_t fingerprint = 0;
    for (int64_t probe = 0; probe <= EXCLUSION_PROBES && period.to < NEVER; probe++)
        fingerprint += (1 + probe) * monitor_excludes(learner->monitor, period.from + (period.to - period.from) /
                                                                                          EXCLUSION_PROBES * probe);
    return fingerprint;
}

static bool row_is_excluded(const BaselineLearner *learner, size_t row) {
    return monitor_excludes(learner->monitor, learner->baseline->set->rows->observations[row].time);
}

void learner_history_changed(BaselineLearner *learner) {
    if (learner->phase != BASELINE_LEARNT) {
        read_afresh(learner);
        return;
    }
    bool touched = fingerprint_exclusions(learner) != learner->exclusions;
    for (size_t r = 0; baseline_is_calibrated(learner->baseline) && r < learner->baseline->set->rows->count; r++)
        touched |= row_is_excluded(learner, r);
    if (touched)
        learner_relearn(learner);
}

static void fetch(BaselineLearner *learner, Purpose purpose, TimeRange period, Duration step, size_t most) {
    FrameJob *job = frame_job_create(learner->monitor->index, &learner->monitor->lags, 0);
    job->purpose = learner->generation * FETCH_KINDS + (int)purpose;
    job->every = step;
    job->from = period.from;
    job->to = period.to;
    job->most = most;
    learner->job = purpose == FETCH_BEFORE ? learner->job : JOB_FRAMES;
    monitor_fetch(learner->monitor, job);
}

static void fetch_range(BaselineLearner *learner, Purpose purpose, TimeRange period) {
    fetch(learner, purpose, period, step_for(learner, period.to - period.from), MOST_FRAMES + 1);
}

static void fetch_to_learn(BaselineLearner *learner) {
    const size_t most = learner->period.to < NEVER ? MOST_FRAMES + 1 : rows_wanted(learner) - learner->rows->count;
    fetch(learner, FETCH_LEARN, (TimeRange){learner->cursor, learner->period.to}, learning_step(learner), most);
}

void learner_extend(BaselineLearner *learner, TimeRange period) {
    fetch_range(learner, FETCH_EXTEND, period);
}

void learner_begin(BaselineLearner *learner, TimeRange period, Comparison recent) {
    const Time now = learner->monitor->now;
    if (learner_is_current(learner))
        learner->before = recent;
    learner->after = (Comparison){0};
    learn_from(learner, period, BASELINE_ON_PERIOD_CHOSEN);
    if (learner->baseline && period.from < now)
        fetch_range(
            learner, FETCH_BEFORE,
            (TimeRange){period.from - MIN(learner->monitor->config->baseline.learn / 14, DAY), period.from - 1});
}

static void consider_learning(BaselineLearner *learner, LearnerTick tick) {
    const Time now = learner->monitor->now;
    learner->wait -= tick.usable ? learner->monitor->config->period : 0;
    const bool due = learner->period.to < NEVER ? now >= learner->period.to && !learner->obstacle : learner->wait <= 0;
    if (learner->period.to == NEVER && learner->phase != BASELINE_REPLACING)
        learner->obstacle = tick.drifting ? "a drift alert stands; after the repair, use `baseline start`" : NULL;
    if (due && !learner->obstacle && now >= learner->not_before && now >= learner->period.from &&
        learner->job == JOB_NONE && !learner->monitor->training)
        fetch_to_learn(learner);
}

static void consider_reinforcing(BaselineLearner *learner, LearnerTick tick) {
    const Monitor *monitor = learner->monitor;
    const Duration every = monitor->config->retrain.every;
    if (!tick.healthy || every == 0) {
        learner->probation = (TimeRange){0};
        start_gathering(learner);
        return;
    }
    if (tick.unfamiliar && learner->gathered == 0)
        learner->gathering_since = monitor->now;
    learner->gathered += tick.unfamiliar ? monitor->config->period : 0;
    if (!learner->probation.to && learner->gathered >= every / 2 && learner->gathered > 0) {
        learner->probation = (TimeRange){MAX(learner->gathering_since, monitor->now - LONGEST_WINDOW), monitor->now};
        start_gathering(learner);
    }
    if (!learner->probation.to || monitor->now < learner->probation.to + PROBATION_REVIEWS * every ||
        learner->job != JOB_NONE || monitor->training)
        return;
    if (!monitor->pinned)
        fetch_range(learner, FETCH_REINFORCE, learner->probation);
    learner->probation = (TimeRange){0};
}

void learner_tick(BaselineLearner *learner, LearnerTick tick) {
    if (learner->phase != BASELINE_LEARNT)
        consider_learning(learner, tick);
    else if (baseline_is_calibrated(learner->baseline) && learner_is_current(learner))
        consider_reinforcing(learner, tick);
}

/* History holds what a frozen sensor said, too. `column` is an input, or the count of them for the target. */
static void mark_frozen_frames(const FrameJob *job, size_t inputs, size_t column, bool *frozen) {
    AUTO_FREE double *values = NEW(double, job->count);
    for (size_t i = 0; i < job->count; i++)
        values[i] = column < inputs ? job->frames[i].features[column] : job->frames[i].measured;
    mark_frozen(values, job->count, frozen);
}

/* `lacking` flags the inputs that the rows go without. */
static void gather_rows(const Monitor *monitor, const FrameJob *job, const bool *lacking, TrainingRows *rows) {
    const size_t inputs = monitor->config->inputs.count, line = monitor->config->line;
    const bool has_products = line != NONE && monitor->site->lines.items[line].product != NONE;
    AUTO_FREE bool *frozen = NEW(bool, job->count);
    for (size_t column = 0; column <= inputs; column++) {
        const size_t tag = column < inputs ? monitor->config->inputs.items[column].tag : monitor->config->target;
        if (tag != NONE && (column == inputs || !lacking[column]) && !monitor->site->tags.items[tag].steady)
            mark_frozen_frames(job, inputs, column, frozen);
    }
    for (const Frame *frame = job->frames; frame < job->frames + job->count; frame++) {
        const Time time = job->times[frame - job->frames];
        bool usable = frame->line == LINE_RUNNING && isfinite(frame->measured) && (!has_products || *frame->product);
        for (size_t i = 0; i < inputs; i++)
            usable &= lacking[i] || isfinite(frame->features[i]);
        if (!usable || frozen[frame - job->frames] || monitor_excludes(monitor, time))
            continue;
        const Observation observation =
            observation_of(0, frame->measured, time, NO_TIME, product_named(frame->product));
        training_rows_add(rows, frame->features, layout_width(&rows->layout), &observation);
        for (size_t i = 0; i < inputs; i++)
            if (lacking[i])
                row_features(rows, rows->count - 1)[i] = NAN;
    }
}

static void gather_like_baseline(const BaselineLearner *learner, const FrameJob *job, TrainingRows *rows) {
    AUTO_FREE bool *lacking = NEW(bool, rows->layout.inputs);
    for (size_t i = 0; i < rows->layout.inputs; i++)
        lacking[i] = baseline_lacks_input(learner->baseline, i);
    gather_rows(learner->monitor, job, lacking, rows);
}

/* A period that is learnt again goes without an input that was fitted after most of it. Waiting for that input's
 * history would make the machine's present wear its baseline. */
static void gather_period(BaselineLearner *learner, const FrameJob *job) {
    const size_t inputs = learner->rows->layout.inputs;
    const bool again = learner->phase == BASELINE_LEARNING && learner->period.to < NEVER;
    AUTO_FREE bool *lacking = NEW(bool, inputs);
    size_t count = 0;
    for (size_t i = 0; again && i < inputs; i++) {
        size_t known = 0;
        for (size_t frame = 0; frame < job->count; frame++)
            known += isfinite(job->frames[frame].features[i]) ? 1 : 0;
        lacking[i] = known < job->count / 2;
        count += lacking[i];
    }
    if (count == 0 || count < inputs)
        gather_rows(learner->monitor, job, lacking, learner->rows);
}

/* Adds the baseline's rows from `first` on. */
static void add_baseline_rows(BaselineLearner *learner, size_t first, bool heed_exclusions) {
    const TrainingRows *kept = learner->baseline ? learner->baseline->set->rows : NULL;
    for (size_t row = first; kept && row < kept->count; row++)
        if (!heed_exclusions || !row_is_excluded(learner, row))
            training_rows_add(learner->rows, row_features(kept, row), layout_width(&kept->layout),
                              &kept->observations[row]);
}

static void train(BaselineLearner *learner, TrainingTask task, size_t first_rows, Duration step) {
    const TrainingJob job = {
        .task = task, .rows = learner->rows, .lags = learner->monitor->lags, .first_rows = first_rows, .step = step};
    learner->rows = no_rows(learner);
    learner->job = task == TASK_LEARN_BASELINE ? JOB_BASELINE : task == TASK_EXTEND ? JOB_EXTENSION : JOB_REINFORCEMENT;
    monitor_train(learner->monitor, job);
}

/* From a sample of the rows, those in conditions that the baseline knows. */
static Comparison compare_rows(const Baseline *baseline, const TrainingRows *rows) {
    const size_t stride = 1 + rows->count / 1000;
    Comparison sums = {0};
    for (size_t row = 0; baseline && row < rows->count; row += stride) {
        const ModelQuery query = row_query(rows, row);
        const double expected = predictor_predict(baseline->predictor, &query, DEVIATION_NONE).value;
        if (isfinite(expected) && baseline_familiarity(baseline, &query) < NOVEL) {
            sums.measured += (double)stride * rows->observations[row].value;
            sums.expected += (double)stride * expected;
        }
    }
    return sums;
}

/* What was added to the old baseline, or what preloaded models were trained on, still holds unless a person has
 * started anew. */
static void train_baseline(BaselineLearner *learner) {
    const size_t count = learner->rows->count;
    if (learner->phase != BASELINE_REPLACING)
        add_baseline_rows(learner, baseline_is_calibrated(learner->baseline) ? learner->baseline->set->period.rows : 0,
                          true);
    const Duration step = learning_step(learner);
    if (learner->period.to == NEVER)
        learner->period = (TimeRange){learner->first_frame, learner->rows->observations[count - 1].time};
    train(learner, TASK_LEARN_BASELINE, count, step);
}

static void lack_history(BaselineLearner *learner) {
    drop_rows(learner);
    if (learner->phase == BASELINE_REPLACING) {
        learner->obstacle = "the period declared healthy has too little running with every input measured";
        return;
    }
    if (baseline_is_calibrated(learner->baseline)) {
        learner->phase = baseline_next(learner->phase, BASELINE_ON_FINISHED);
        monitor_review(learner->monitor,
                       round_without_training(VERDICT_REFUSED, "too little is left of the history of the "
                                                               "baseline's period; `baseline start` learns a new one"));
    } else {
        learner->obstacle =
            "its period has too little history of these inputs; import that, restore the inputs, or use "
            "`baseline start` when the machine is healthy";
    }
}

static void take_frames_to_learn(BaselineLearner *learner, const FrameJob *job) {
    gather_period(learner, job);
    if (job->count > 0)
        learner->first_frame = MIN(learner->first_frame, job->times[0]);
    if (learner->phase == BASELINE_REPLACING)
        learner->after = compare_rows(learner->baseline, learner->rows);
    const size_t gathered = learner->rows->count,
                 wanted = learner->period.to < NEVER ? FEWEST_FIXED_ROWS : rows_wanted(learner);
    const bool more_is_there = job->count >= job->most;
    learner->cursor = (more_is_there ? job->times[job->count - 1] : job->to) + 1;
    if (gathered >= wanted)
        train_baseline(learner);
    else if (learner->period.to < NEVER)
        lack_history(learner);
    else if (more_is_there)
        fetch_to_learn(learner);
    else
        learner->wait = (Duration)(wanted - gathered) * job->every;
}

/* The rows are brought to the baseline's level, so that wear since then is not learnt with the new conditions. */
static void take_frames_to_add(BaselineLearner *learner, const FrameJob *job, TrainingTask task) {
    add_baseline_rows(learner, 0, false);
    const size_t count = learner->rows->count;
    AUTO(TrainingRows) rows = no_rows(learner);
    gather_like_baseline(learner, job, rows);
    for (size_t row = 0; row < rows->count; row++) {
        Observation *observation = &rows->observations[row];
        observation->value -= reference_offset(learner->reference, row_features(rows, row), observation->value, true);
        if (!long_trend_was_faulty(learner->trend, observation->time))
            training_rows_add(learner->rows, row_features(rows, row), layout_width(&rows->layout), observation);
    }
    train(learner, task, count, job->every);
}

static void take_frames_before(BaselineLearner *learner, const FrameJob *job) {
    AUTO(TrainingRows) rows = no_rows(learner);
    gather_like_baseline(learner, job, rows);
    learner->before = compare_rows(learner->baseline, rows);
}

void learner_frames(BaselineLearner *learner, const FrameJob *job) {
    const Purpose purpose = (Purpose)(job->purpose % FETCH_KINDS);
    if (job->purpose / FETCH_KINDS != learner->generation)
        return;
    learner->job = purpose == FETCH_BEFORE ? learner->job : JOB_NONE;
    if (job->status != OK)
        learner->not_before = learner->monitor->now + RETRY_READING;
    else if (purpose == FETCH_BEFORE)
        take_frames_before(learner, job);
    else if (purpose == FETCH_LEARN && learner->phase != BASELINE_LEARNT)
        take_frames_to_learn(learner, job);
    else if (purpose != FETCH_LEARN && baseline_is_calibrated(learner->baseline))
        take_frames_to_add(learner, job, purpose == FETCH_EXTEND ? TASK_EXTEND : TASK_REINFORCE);
}

void learner_reviewed(BaselineLearner *learner, const Round *round) {
    const bool was_baseline = learner->job == JOB_BASELINE;
    learner->job = learner->job == JOB_FRAMES ? JOB_FRAMES : JOB_NONE;
    if (!was_baseline)
        return;
    if (round->verdict == VERDICT_FAILED) {
        read_afresh(learner);
        learner->not_before = learner->monitor->now + MIN(RETRY_TRAINING, learner->monitor->config->baseline.learn);
        return;
    }
    const bool held_back =
        round->verdict != VERDICT_INSTALLED && (learner->phase == BASELINE_REPLACING || !learner->baseline);
    learner->awaiting = held_back ? learner->monitor->model : -1;
    learner->phase = baseline_next(learner->phase, BASELINE_ON_FINISHED);
    learner->exclusions = fingerprint_exclusions(learner);
    start_gathering(learner);
}
