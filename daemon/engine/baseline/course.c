#include "daemon/engine/baseline/course.h"

#include <math.h>

#include "daemon/engine/retrain_keys.h"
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

static Duration step_for(const Course *course, Duration length) {
    const Duration period = course->monitor->config->period;
    return period * MAX((length + MOST_FRAMES * period - 1) / (MOST_FRAMES * period), 1);
}

static Duration learning_step(const Course *course) {
    const Span span = course->span;
    return step_for(course, span.to == NEVER ? course->monitor->config->baseline.learn : span.to - span.from);
}

static size_t rows_wanted(const Course *course) {
    return (size_t)MAX(course->monitor->config->baseline.learn / learning_step(course), BASELINE_FEWEST_ROWS);
}

static size_t row_width(const Course *course) {
    return course->monitor->config->inputs.count + ROW_OUTPUTS;
}

static size_t rows_gathered(const Course *course) {
    return course->rows.count / row_width(course);
}

static void drop_rows(Course *course) {
    free(course->rows.items);
    course->rows = (NumberList){0};
}

static void read_afresh(Course *course) {
    drop_rows(course);
    course->generation++;
    course->fetching = false;
    course->cursor = course->span.from;
    course->first_frame = NEVER;
    course->not_before = NO_TIME;
    course->wait = 0;
    course->obstacle = NULL;
}

static void start_gathering(Course *course) {
    course->gathering_since = course->monitor->now;
    course->gathered = 0;
}

static void learn_from(Course *course, Span span, bool chosen) {
    course->span = span;
    course->learning = true;
    course->chosen = chosen;
    course->probation = (Span){0};
    start_gathering(course);
    read_afresh(course);
}

static json_t *span_to_json(Span span) {
    return json_pack("{sI sI}", "from", (json_int_t)span.from, "to", (json_int_t)span.to);
}

static Span span_from_json(const json_t *json, Span fallback) {
    return (Span){json_get_integer(json, "from", fallback.from), json_get_integer(json, "to", fallback.to)};
}

json_t *course_save(const Course *course) {
    const double sums[] = {course->before.measured, course->before.expected, course->after.measured,
                           course->after.expected};
    return json_pack("{so so sb sb si sI so sI sI so}", "declared", span_to_json(course->declared), "span",
                     span_to_json(course->span), "learning", course->learning, "chosen", course->chosen, "awaiting",
                     course->awaiting, "exclusions", (json_int_t)course->exclusions, "sums",
                     json_from_numbers(sums, COUNT_OF(sums)), "gathering_since", (json_int_t)course->gathering_since,
                     "gathered", (json_int_t)course->gathered, "probation", span_to_json(course->probation));
}

void course_start(Course *course, Monitor *monitor, const json_t *saved) {
    double sums[4] = {0};
    json_to_numbers(json_object_get(saved, "sums"), sums, COUNT_OF(sums));
    const BaselineConfig *config = &monitor->config->baseline;
    *course = (Course){.monitor = monitor,
                       .declared = {config->from, config->to},
                       .span = span_from_json(json_object_get(saved, "span"), (Span){NO_TIME, NEVER}),
                       .learning = !saved || json_get_flag(saved, "learning"),
                       .chosen = json_get_flag(saved, "chosen"),
                       .awaiting = (int)json_get_integer(saved, "awaiting", -1),
                       .exclusions = json_get_integer(saved, "exclusions", 0),
                       .before = {sums[0], sums[1]},
                       .after = {sums[2], sums[3]},
                       .gathering_since = json_get_integer(saved, "gathering_since", monitor->now),
                       .gathered = json_get_integer(saved, "gathered", 0),
                       .probation = span_from_json(json_object_get(saved, "probation"), (Span){0}),
                       .training_generation = -1};
    read_afresh(course);
    const Span known = span_from_json(json_object_get(saved, "declared"), (Span){NO_TIME, NO_TIME});
    if ((config->from == NO_TIME && config->to == NO_TIME) || (config->from == known.from && config->to == known.to))
        return;
    course->before = course->after = (Comparison){0};
    learn_from(course,
               (Span){config->from == NO_TIME ? config->to - config->learn : config->from,
                      config->to == NO_TIME ? NEVER : config->to},
               true);
}

void course_stop(Course *course) {
    drop_rows(course);
    baseline_destroy(course->baseline);
}

static bool is_calibrated(const Course *course) {
    return course->baseline && course->baseline->calibrated;
}

bool course_is_current(const Course *course) {
    return course->baseline && !(course->learning && course->chosen) && course->awaiting != course->monitor->model;
}

double course_progress(const Course *course) {
    const Span span = course->span;
    if (span.to < NEVER)
        return CLAMP((double)(course->monitor->now - span.from) / (double)(span.to - span.from + 1), 0, 1);
    const double whole = (double)((Duration)rows_wanted(course) * learning_step(course));
    return course->cursor == span.from ? 0 : CLAMP(1 - (double)course->wait / whole, 0, 1);
}

void course_relearn(Course *course) {
    learn_from(course, course->span, course->learning && course->chosen);
}

/* A baseline that came from a file or by a rollback brings its own period. */
static void adopt(Course *course, const BaselineNotes *notes) {
    if (course->learning) {
        course->learning = false;
        read_afresh(course);
    }
    if (course->span.to == NEVER || notes->from < course->span.from || notes->to > course->span.to)
        course->span = (Span){notes->from, notes->to};
}

void course_activated(Course *course) {
    const Monitor *monitor = course->monitor;
    AUTO(Dataset) columns = baseline_rows_create(monitor->config, 0);
    baseline_destroy(course->baseline);
    course->baseline = monitor->models ? baseline_create(monitor->models, columns) : NULL;
    if (course->awaiting == monitor->model)
        return;
    const bool wants_any = !course->chosen && course->span.to == NEVER;
    if (is_calibrated(course) && (!course->learning || wants_any))
        adopt(course, &course->baseline->notes);
    else if (!course->learning && !course->baseline)
        course_relearn(course);
    else if (!course->learning)
        learn_from(course, (Span){monitor->now, NEVER}, false); /* plain files have taken the baseline's place */
}

/* Changes when an exclusion comes to touch, or no longer touches, the baseline's period. */
static int64_t fingerprint_exclusions(const Course *course) {
    const Span span = course->span;
    int64_t fingerprint = 0;
    for (int64_t probe = 0; probe <= EXCLUSION_PROBES && span.to < NEVER; probe++)
        fingerprint += (1 + probe) *
                       monitor_excludes(course->monitor, span.from + (span.to - span.from) / EXCLUSION_PROBES * probe);
    return fingerprint;
}

static bool row_is_excluded(const Course *course, size_t row) {
    return monitor_excludes(course->monitor, (Time)course->baseline->rows->y[row * ROW_OUTPUTS + ROW_TIME]);
}

void course_history_changed(Course *course) {
    if (course->learning) {
        read_afresh(course);
        return;
    }
    bool touched = fingerprint_exclusions(course) != course->exclusions;
    for (size_t r = 0; is_calibrated(course) && r < course->baseline->rows->rows; r++)
        touched |= row_is_excluded(course, r);
    if (touched)
        course_relearn(course);
}

static void fetch(Course *course, Purpose purpose, Span span, Duration step, size_t most) {
    FrameJob *job = frame_job_create(course->monitor->index, &course->monitor->lags, 0);
    job->purpose = course->generation * FETCH_KINDS + (int)purpose;
    job->every = step;
    job->from = span.from;
    job->to = span.to;
    job->most = most;
    course->fetching |= purpose != FETCH_BEFORE;
    monitor_fetch(course->monitor, job);
}

static void fetch_span(Course *course, Purpose purpose, Span span) {
    fetch(course, purpose, span, step_for(course, span.to - span.from), MOST_FRAMES + 1);
}

static void fetch_to_learn(Course *course) {
    const size_t most = course->span.to < NEVER ? MOST_FRAMES + 1 : rows_wanted(course) - rows_gathered(course);
    fetch(course, FETCH_LEARN, (Span){course->cursor, course->span.to}, learning_step(course), most);
}

void course_extend(Course *course, Span span) {
    fetch_span(course, FETCH_EXTEND, span);
}

void course_begin(Course *course, Span span, Comparison recent) {
    const Time now = course->monitor->now;
    if (course_is_current(course))
        course->before = recent;
    course->after = (Comparison){0};
    learn_from(course, span, true);
    if (course->baseline && span.from < now)
        fetch_span(course, FETCH_BEFORE,
                   (Span){span.from - MIN(course->monitor->config->baseline.learn / 14, DAY), span.from - 1});
}

static void consider_learning(Course *course, CourseTick tick) {
    const Time now = course->monitor->now;
    course->wait -= tick.usable ? course->monitor->config->period : 0;
    const bool due = course->span.to < NEVER ? now >= course->span.to && !course->obstacle : course->wait <= 0;
    if (course->span.to == NEVER && !course->chosen)
        course->obstacle = tick.drifting ? "a drift alert stands; after the repair, use `baseline start`" : NULL;
    if (due && !course->obstacle && now >= course->not_before && now >= course->span.from && !course->fetching &&
        !course->monitor->training)
        fetch_to_learn(course);
}

static void consider_reinforcing(Course *course, CourseTick tick) {
    const Monitor *monitor = course->monitor;
    const Duration every = monitor->config->retrain.every;
    if (!tick.healthy || every == 0) {
        course->probation = (Span){0};
        start_gathering(course);
        return;
    }
    if (tick.unfamiliar && course->gathered == 0)
        course->gathering_since = monitor->now;
    course->gathered += tick.unfamiliar ? monitor->config->period : 0;
    if (!course->probation.to && course->gathered >= every / 2 && course->gathered > 0) {
        course->probation = (Span){MAX(course->gathering_since, monitor->now - LONGEST_WINDOW), monitor->now};
        start_gathering(course);
    }
    if (!course->probation.to || monitor->now < course->probation.to + PROBATION_REVIEWS * every || course->fetching ||
        monitor->training)
        return;
    if (!monitor->pinned)
        fetch_span(course, FETCH_REINFORCE, course->probation);
    course->probation = (Span){0};
}

void course_tick(Course *course, CourseTick tick) {
    if (course->learning)
        consider_learning(course, tick);
    else if (is_calibrated(course) && course_is_current(course))
        consider_reinforcing(course, tick);
}

/* History holds what a frozen sensor said, too. `column` is an input, or the count of them for the target. */
static void mark_frozen_frames(const FrameJob *job, size_t inputs, size_t column, bool *frozen) {
    AUTO_FREE double *values = NEW(double, job->count);
    for (size_t i = 0; i < job->count; i++)
        values[i] = column < inputs ? job->frames[i].features[column] : job->frames[i].measured;
    mark_frozen(values, job->count, frozen);
}

static void gather_rows(Course *course, const FrameJob *job) {
    const Monitor *monitor = course->monitor;
    const size_t inputs = monitor->config->inputs.count, line = monitor->config->line;
    const bool has_products = line != NONE && monitor->site->lines.items[line].product != NONE;
    AUTO_FREE bool *frozen = NEW(bool, job->count);
    for (size_t column = 0; column <= inputs; column++) {
        const size_t tag = column < inputs ? monitor->config->inputs.items[column].tag : monitor->config->target;
        if (tag != NONE && !monitor->site->tags.items[tag].steady)
            mark_frozen_frames(job, inputs, column, frozen);
    }
    for (const Frame *frame = job->frames; frame < job->frames + job->count; frame++) {
        const Time time = job->times[frame - job->frames];
        bool usable = frame->line == LINE_RUNNING && isfinite(frame->measured) && (!has_products || *frame->product);
        for (size_t i = 0; i < inputs; i++)
            usable &= isfinite(frame->features[i]);
        if (!usable || frozen[frame - job->frames] || monitor_excludes(monitor, time))
            continue;
        for (size_t i = 0; i < inputs; i++)
            PUSH(course->rows, frame->features[i]);
        PUSH(course->rows, frame->measured);
        PUSH(course->rows, (double)time);
        PUSH(course->rows, baseline_product_code(frame));
    }
}

static void append_row(Dataset *rows, const double *inputs, const double *outputs) {
    for (size_t i = 0; i < rows->inputs; i++)
        rows->x[rows->rows * rows->inputs + i] = inputs[i];
    memcpy(rows->y + rows->rows++ * ROW_OUTPUTS, outputs, ROW_OUTPUTS * sizeof *outputs);
}

static void append_gathered(Dataset *rows, const Course *course) {
    for (size_t at = 0; at < course->rows.count; at += row_width(course))
        append_row(rows, course->rows.items + at, course->rows.items + at + rows->inputs);
}

static void append_kept(Dataset *rows, const Course *course, size_t first, bool heed_exclusions) {
    const Dataset *kept = course->baseline ? course->baseline->rows : NULL;
    for (size_t r = first; kept && r < kept->rows; r++)
        if (!heed_exclusions || !row_is_excluded(course, r))
            append_row(rows, kept->x + r * kept->inputs, kept->y + r * ROW_OUTPUTS);
}

static Dataset *room_for_rows(const Course *course) {
    const size_t kept = course->baseline && course->baseline->rows ? course->baseline->rows->rows : 0;
    Dataset *rows = baseline_rows_create(course->monitor->config, rows_gathered(course) + kept);
    rows->rows = 0;
    return rows;
}

static void train(Course *course, const char *task, Dataset *rows, size_t core, Duration step) {
    const MonitorConfig *config = course->monitor->config;
    json_t *pinned = json_array();
    for (size_t i = 0; i < config->inputs.count; i++)
        json_array_append_new(pinned, json_boolean(config->inputs.items[i].pinned));
    drop_rows(course);
    monitor_train(course->monitor, rows,
                  json_pack("{ss sI sI so so}", "task", task, "core", (json_int_t)core, "step", (json_int_t)step,
                            "retrain", retrain_keys_to_json(&config->retrain), "pinned", pinned));
}

static Comparison compare_gathered(const Course *course, size_t first) {
    const size_t inputs = course->monitor->config->inputs.count, width = row_width(course);
    const size_t stride = 1 + (rows_gathered(course) - first) / 1000;
    Comparison sums = {0};
    for (size_t r = first; r < rows_gathered(course) && course->baseline; r += stride) {
        const double *row = course->rows.items + r * width;
        const double expected = baseline_expect(course->baseline, row, row[inputs + ROW_PRODUCT]);
        if (isfinite(expected) && baseline_familiarity(course->baseline) < NOVEL) {
            sums.measured += (double)stride * row[inputs + ROW_TARGET];
            sums.expected += (double)stride * expected;
        }
    }
    return sums;
}

/* What was added to the old baseline, or what preloaded models were trained on, still holds unless a person has
 * started anew. */
static void train_baseline(Course *course) {
    const size_t core = rows_gathered(course);
    Dataset *rows = room_for_rows(course);
    append_gathered(rows, course);
    if (!course->chosen)
        append_kept(rows, course, is_calibrated(course) ? course->baseline->notes.core_rows : 0, true);
    const Duration step = learning_step(course);
    if (course->span.to == NEVER)
        course->span = (Span){course->first_frame, (Time)rows->y[(core - 1) * ROW_OUTPUTS + ROW_TIME]};
    course->training_generation = course->generation;
    train(course, "learn", rows, core, step);
}

static void lack_history(Course *course) {
    drop_rows(course);
    if (course->chosen) {
        course->obstacle = "the period declared healthy has too little running with every input measured";
        return;
    }
    if (is_calibrated(course)) {
        course->learning = false;
        monitor_review(course->monitor,
                       round_without_training(VERDICT_REFUSED, "too little is left of the history of the "
                                                               "baseline's period; `baseline start` learns a new one"));
    } else {
        learn_from(course, (Span){course->span.to + 1, NEVER}, false);
    }
}

static void take_frames_to_learn(Course *course, const FrameJob *job) {
    gather_rows(course, job);
    if (job->count > 0)
        course->first_frame = MIN(course->first_frame, job->times[0]);
    if (course->chosen)
        course->after = compare_gathered(course, 0);
    const size_t gathered = rows_gathered(course),
                 wanted = course->span.to < NEVER ? BASELINE_FEWEST_ROWS : rows_wanted(course);
    const bool more_is_there = job->count >= job->most;
    course->cursor = (more_is_there ? job->times[job->count - 1] : job->to) + 1;
    if (gathered >= wanted)
        train_baseline(course);
    else if (course->span.to < NEVER)
        lack_history(course);
    else if (more_is_there)
        fetch_to_learn(course);
    else
        course->wait = (Duration)(wanted - gathered) * job->every;
}

static void take_frames_to_add(Course *course, const FrameJob *job, const char *task) {
    gather_rows(course, job);
    Dataset *rows = room_for_rows(course);
    append_kept(rows, course, 0, false);
    const size_t core = rows->rows;
    append_gathered(rows, course);
    train(course, task, rows, core, job->every);
}

static void take_frames_before(Course *course, const FrameJob *job) {
    const size_t first = rows_gathered(course);
    gather_rows(course, job);
    course->before = compare_gathered(course, first);
    course->rows.count = first * row_width(course);
}

void course_frames(Course *course, const FrameJob *job) {
    const Purpose purpose = (Purpose)(job->purpose % FETCH_KINDS);
    if (job->purpose / FETCH_KINDS != course->generation)
        return;
    course->fetching &= purpose == FETCH_BEFORE;
    if (job->status != OK)
        course->not_before = course->monitor->now + RETRY_READING;
    else if (purpose == FETCH_BEFORE)
        take_frames_before(course, job);
    else if (purpose == FETCH_LEARN && course->learning)
        take_frames_to_learn(course, job);
    else if (purpose != FETCH_LEARN && is_calibrated(course))
        take_frames_to_add(course, job, purpose == FETCH_EXTEND ? "extend" : "reinforce");
}

void course_reviewed(Course *course, const Round *round) {
    const bool was_baseline = course->training_generation == course->generation;
    course->training_generation = -1;
    if (!was_baseline)
        return;
    if (round->verdict == VERDICT_FAILED) {
        read_afresh(course);
        course->not_before = course->monitor->now + MIN(RETRY_TRAINING, course->monitor->config->baseline.learn);
        return;
    }
    const bool held_back = round->verdict != VERDICT_INSTALLED && (course->chosen || !course->baseline);
    course->awaiting = held_back ? course->monitor->model : -1;
    course->learning = course->chosen = false;
    course->exclusions = fingerprint_exclusions(course);
    start_gathering(course);
}
