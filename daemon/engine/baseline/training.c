#include "daemon/engine/baseline/training.h"

#include <math.h>

#include "daemon/engine/retrain_keys.h"
#include "models/reinforcement.h"
#include "models/statistics.h"

/* The share of `max_rows` that the baseline's own period may fill. The rest is for conditions added later. */
static const double CORE_SHARE = 0.6;

/* No measurement is taken to repeat more closely than this fraction of its size. */
static const double LEAST_SCATTER = 0.001;

/* A reinforcement is refused if, in units of the scatter, it moves what the baseline says of its own rows by more
 * than the first, or still misses the new rows by more than the second. */
static const double MOST_MOVED = 0.5, MOST_MISSED = 2.5;

enum { NETWORKS = 3 };

static double output(const Dataset *rows, size_t row, size_t which) {
    return rows->y[row * ROW_OUTPUTS + which];
}

static double *expectations(const Baseline *baseline, const Dataset *rows) {
    double *expected = NEW(double, rows->rows);
    for (size_t r = 0; r < rows->rows; r++)
        expected[r] = baseline_expect(baseline, rows->x + r * rows->inputs, output(rows, r, ROW_PRODUCT));
    return expected;
}

static double *residuals_of(const Dataset *rows, const double *expected) {
    double *residuals = NEW(double, rows->rows);
    for (size_t r = 0; r < rows->rows; r++)
        residuals[r] = output(rows, r, ROW_TARGET) - expected[r];
    return residuals;
}

static double root_mean_square(const double *values, size_t count) {
    return hypot(mean_of(values, count), fmax(deviation_of(values, count), 0));
}

static double error_on(const Baseline *baseline, const Dataset *rows) {
    AUTO_FREE double *expected = expectations(baseline, rows);
    AUTO_FREE double *residuals = residuals_of(rows, expected);
    return root_mean_square(residuals, rows->rows);
}

/* Leaves out what lies a whole range beyond nearly all the rest: a glitch would set the scale of everything. */
static void tame(double *values, size_t count) {
    const double low = quantile_of(values, count, 0.01), high = quantile_of(values, count, 0.99);
    for (size_t i = 0; i < count && high > low; i++)
        if (values[i] < 2 * low - high || values[i] > 2 * high - low)
            values[i] = NAN;
}

static void note_products(BaselineNotes *notes, const Dataset *rows) {
    for (size_t r = 0; r < rows->rows && notes->product_count < BASELINE_MOST_PRODUCTS; r++) {
        const double code = output(rows, r, ROW_PRODUCT);
        size_t known = 0;
        while (known < notes->product_count && notes->products[known] != code)
            known++;
        if (known == notes->product_count && !isnan(code))
            notes->products[notes->product_count++] = code;
    }
}

/* Keeps `most` of the entries from `first` on, evenly. */
static void thin(IndexList *list, size_t first, size_t most) {
    const size_t count = list->count - first;
    for (size_t i = 0; i < most && count > most; i++)
        list->items[first + i] = list->items[first + (2 * i + 1) * count / (2 * most)];
    list->count = first + MIN(count, most);
}

static bool is_whole(const Dataset *rows, size_t row, const BaselineNotes *notes) {
    bool whole = notes->product_count == 0 || !isnan(output(rows, row, ROW_PRODUCT));
    for (size_t i = 0; i < rows->inputs; i++)
        whole &= isfinite(rows->x[row * rows->inputs + i]);
    return whole;
}

/* Adds those of the rows from `first` on whose conditions the picked ones do not cover. */
static void pick_unfamiliar(IndexList *picked, const Dataset *rows, size_t first, const BaselineNotes *notes) {
    AUTO(Dataset) wide = baseline_widen(rows, notes);
    AUTO(Dataset) known = dataset_pick(wide, picked->items, picked->count);
    AUTO(Experience) experience =
        experience_create(known->x, known->rows, known->inputs, known->inputs, notes->core_rows);
    if (first < rows->rows)
        tame(wide->y + first, rows->rows - first);
    for (size_t r = first; r < rows->rows && experience; r++)
        if (is_whole(rows, r, notes) && !isnan(wide->y[r]) &&
            experience_judge(experience, wide->x + r * wide->inputs) != FAMILIAR)
            PUSH(*picked, r);
}

/* The core stays. Of the rest it keeps the rare conditions rather than many copies of one. */
static Dataset *take_rows(const Dataset *rows, IndexList *picked, const BaselineNotes *notes, size_t most) {
    AUTO_FREE size_t *indexes = TAKE(picked->items);
    AUTO(Dataset) all = dataset_pick(rows, indexes, picked->count);
    AUTO(Dataset) wide = baseline_widen(all, notes);
    AUTO(Experience) experience = experience_create(wide->x, wide->rows, wide->inputs, wide->inputs, notes->core_rows);
    most = MAX(most, notes->core_rows + notes->core_rows / 2);
    if (all->rows <= most || !experience)
        return TAKE(all);
    AUTO_FREE bool *marked = NEW(bool, all->rows);
    experience_spread(experience, notes->core_rows, most - notes->core_rows, marked);
    size_t count = 0;
    for (size_t r = 0; r < all->rows; r++)
        if (r < notes->core_rows || marked[r])
            indexes[count++] = r;
    return dataset_pick(all, indexes, count);
}

static Baseline *view_of(ModelSet *set, const BaselineNotes *notes) {
    json_decref(set->notes);
    set->notes = baseline_notes_to_json(notes);
    return baseline_create(set, set->rows);
}

/* Sets the level so that the set says `wanted` of these rows on average, and returns what it then says. */
static double *set_level(ModelSet *set, BaselineNotes *notes, const Dataset *rows, const double *wanted) {
    notes->level = 0;
    AUTO(Baseline) unlevelled = view_of(set, notes);
    double *said = expectations(unlevelled, rows);
    AUTO_FREE double *gaps = NEW(double, rows->rows);
    for (size_t r = 0; r < rows->rows; r++)
        gaps[r] = wanted[r] - said[r];
    tame(gaps, rows->rows);
    notes->level = mean_of(gaps, rows->rows);
    for (size_t r = 0; r < rows->rows; r++)
        said[r] += notes->level;
    return said;
}

/* The scatter in the lower and in the upper half of the expected values, so that it suits noise of a fixed size as
 * well as noise in proportion. */
static Scatter find_scatter(const double *expected, const double *residuals, size_t count) {
    AUTO_FREE double *tamed = COPY(residuals, count);
    tame(tamed, count);
    const double middle = median_of(expected, count);
    const double least = fmax(LEAST_SCATTER * fabs(middle), 1e-9), whole = fmax(root_mean_square(tamed, count), least);
    double centres[2] = {0}, squares[2] = {0}, counts[2] = {0};
    for (size_t r = 0; r < count; r++)
        if (!isnan(tamed[r])) {
            const size_t half = expected[r] > middle;
            centres[half] += expected[r];
            squares[half] += tamed[r] * tamed[r];
            counts[half]++;
        }
    const double from = centres[0] / counts[0], to = centres[1] / counts[1];
    if (!(to - from > 2 * whole))
        return (Scatter){.at_from = whole};
    const double at_from = fmax(sqrt(squares[0] / counts[0]), whole / 2),
                 at_to = fmax(sqrt(squares[1] / counts[1]), whole / 2);
    const double beyond = (at_to - at_from) / 2;
    return (Scatter){from - (to - from) / 2, to + (to - from) / 2, fmax(at_from - beyond, whole / 2),
                     fmax(at_to + beyond, whole / 2)};
}

/* Returns the error out of sample. */
static double calibrate(BaselineNotes *notes, const Dataset *series, const double *held_out) {
    AUTO_FREE double *residuals = residuals_of(series, held_out);
    const double error = root_mean_square(residuals, series->rows);
    notes->scatter = find_scatter(held_out, residuals, series->rows);
    for (size_t r = 0; r < series->rows; r++)
        if (!isnan(residuals[r]))
            residuals[r] = CLAMP(residuals[r] / scatter_at(&notes->scatter, held_out[r]), -BASELINE_LARGEST_RESIDUAL,
                                 BASELINE_LARGEST_RESIDUAL);
    const double offset = mean_of(residuals, series->rows);
    notes->low = fmin(quantile_of(residuals, series->rows, 0.05) - offset, 0);
    notes->high = fmax(quantile_of(residuals, series->rows, 0.95) - offset, 0);
    for (size_t r = 0; r < series->rows; r++)
        if (!isnan(residuals[r]))
            slow_noise_add(&notes->noise, residuals[r] - offset);
    return error;
}

static TrainingOutcome install(ModelSet *set, const BaselineNotes *notes, Round round) {
    json_decref(set->notes);
    set->notes = baseline_notes_to_json(notes);
    round.rows = set->rows->rows;
    return (TrainingOutcome){round, model_set_share(set)};
}

static Status learn(const TrainingJob *job, size_t core, const FitRules *rules, TrainingOutcome *outcome,
                    Error *error) {
    const Dataset series = dataset_slice(job->rows, 0, core);
    const Duration step = json_get_integer(job->settings, "step", 1);
    BaselineNotes notes = {.from = (Time)output(&series, 0, ROW_TIME),
                           .to = (Time)output(&series, core - 1, ROW_TIME),
                           .step = step,
                           .running = (Duration)core * step};
    note_products(&notes, job->rows);
    AUTO_FREE double *targets = column_copy(series.y, core, ROW_OUTPUTS, ROW_TARGET);
    AUTO_FREE double *tamed = COPY(targets, core);
    tame(tamed, core);
    IndexList picked = {0};
    for (size_t r = 0; r < core; r++)
        if (!isnan(tamed[r]))
            PUSH(picked, r);
    thin(&picked, 0, (size_t)(CORE_SHARE * (double)rules->most_rows));
    notes.core_rows = picked.count;
    pick_unfamiliar(&picked, job->rows, core, &notes);

    AUTO(ModelSet) set = model_set_create();
    AUTO_FREE double *held_out = NEW(double, core);
    set->rows = take_rows(job->rows, &picked, &notes, rules->most_rows);
    TRY(baseline_fit_new(set->rows, &series, rules, &notes, set, held_out, error));
    free(set_level(set, &notes, &series, targets));

    AUTO_FREE char *reason =
        text_format("baseline learnt from %s of running, %s to %s", duration_text(notes.running).text,
                    time_local(notes.from).text, time_local(notes.to).text);
    Round round = round_without_training(VERDICT_INSTALLED, reason);
    round.error_after = calibrate(&notes, &series, held_out);
    if (job->current) {
        AUTO(Baseline) current = baseline_create(job->current, job->rows);
        round.error_before = error_on(current, &series);
    }
    *outcome = install(set, &notes, round);
    return OK;
}

/* Of the gaps between `values` and `expected`, in units of the scatter. */
static double scaled_error(const Scatter *scatter, const double *values, const double *expected, size_t count) {
    AUTO_FREE double *gaps = NEW(double, count);
    for (size_t r = 0; r < count; r++)
        gaps[r] = (values[r] - expected[r]) / scatter_at(scatter, expected[r]);
    return root_mean_square(gaps, count);
}

/* Refits, holds the baseline to its old level, and says what speaks against the result, if anything does. */
static const char *verify(ModelSet *set, BaselineNotes *notes, const Baseline *current, const Dataset *added,
                          Round *round) {
    const Dataset core = dataset_slice(set->rows, 0, notes->core_rows);
    AUTO_FREE double *said_before = expectations(current, &core);
    AUTO_FREE double *said_now = set_level(set, notes, &core, said_before);
    AUTO(Baseline) extended = view_of(set, notes);
    AUTO_FREE double *targets = column_copy(added->y, added->rows, ROW_OUTPUTS, ROW_TARGET);
    AUTO_FREE double *expected = expectations(extended, added);
    round->error_after = error_on(extended, added);
    if (scaled_error(&notes->scatter, said_now, said_before, core.rows) > MOST_MOVED)
        return "the new rows contradict the baseline where it knows the conditions";
    if (scaled_error(&notes->scatter, targets, expected, added->rows) > MOST_MISSED)
        return "the inputs do not explain the new rows, so they may hold a fault";
    return NULL;
}

/* Then the new conditions are added to what is known, and the members are left alone. */
static bool meets_goal(const TrainingJob *job, const Baseline *current, const Dataset *added, Round *round) {
    const double goal = json_get_number(json_object_get(job->settings, "retrain"), "accuracy_goal");
    AUTO_FREE double *expected = expectations(current, added);
    AUTO_FREE double *targets = column_copy(added->y, added->rows, ROW_OUTPUTS, ROW_TARGET);
    const Verification found =
        reinforcement_verify((ReinforcementRule){ERROR_RMS, goal, 1}, expected, targets, added->rows);
    round->error_before = found.error;
    return found.step == STEP_GOAL_MET;
}

static Status extend(const TrainingJob *job, size_t core, const FitRules *rules, TrainingOutcome *outcome,
                     Error *error) {
    AUTO(Baseline) current = baseline_create(job->current, job->rows);
    BaselineNotes notes = current->notes;
    note_products(&notes, job->rows);
    IndexList picked = {0};
    for (size_t r = 0; r < core; r++)
        PUSH(picked, r);
    pick_unfamiliar(&picked, job->rows, core, &notes);

    /* An hour of new conditions gets as many rows as an hour of the baseline did, and so as much say. */
    const Duration new_time = (Duration)(picked.count - core) * json_get_integer(job->settings, "step", 1);
    const double deserved = ceil((double)notes.core_rows * (double)new_time / (double)notes.running);
    thin(&picked, core, (size_t)fmin(deserved, (1 - CORE_SHARE) * (double)rules->most_rows));
    AUTO(Dataset) added = dataset_pick(job->rows, picked.items + core, picked.count - core);
    AUTO(ModelSet) set = model_set_create();
    set->rows = take_rows(job->rows, &picked, &notes, rules->most_rows);
    if (added->rows == 0) {
        *outcome = (TrainingOutcome){
            round_without_training(VERDICT_REFUSED, "the baseline already covers all those conditions"), NULL};
        return OK;
    }
    AUTO_FREE char *reason = text_format("added %s of new conditions to the baseline", duration_text(new_time).text);
    Round round = round_without_training(VERDICT_INSTALLED, reason);
    if (meets_goal(job, current, added, &round)) {
        for (size_t m = 0; m < job->current->members.count; m++)
            PUSH(set->members, model_share(job->current->members.items[m]));
    } else {
        TRY(baseline_fit_again(set->rows, current, rules, &notes, set, error));
    }
    const char *objection = verify(set, &notes, current, added, &round);
    if (objection && text_equal(json_get_text(job->settings, "task"), "reinforce")) {
        round.verdict = VERDICT_REFUSED;
        round.rows = set->rows->rows;
        snprintf(round.reason, sizeof round.reason, "%s; if they are healthy, use `baseline extend`", objection);
        *outcome = (TrainingOutcome){round, NULL};
        return OK;
    }
    *outcome = install(set, &notes, round);
    return OK;
}

static Status train(const TrainingJob *job, TrainingOutcome *outcome, Error *error) {
    const json_t *keys = json_object_get(job->settings, "retrain");
    FitRules rules = {train_defaults(), (size_t)json_get_integer(keys, "max_rows", 0),
                      json_object_get(job->settings, "pinned")};
    rules.settings.search = SEARCH_FAST;
    rules.settings.screen = SCREEN_OFF;
    rules.settings.networks = NETWORKS;
    TRY(retrain_keys_apply(keys, &rules.settings, error));
    const size_t core = (size_t)json_get_integer(job->settings, "core", 0);
    const bool learns = text_equal(json_get_text(job->settings, "task"), "learn");
    if (job->rows->outputs != ROW_OUTPUTS || core > job->rows->rows || core < TRAIN_MIN_ROWS ||
        rules.most_rows < BASELINE_FEWEST_ROWS || (!learns && !job->current))
        return fail(error, "the job is not one for a baseline");
    return (learns ? learn : extend)(job, core, &rules, outcome, error);
}

TrainingOutcome baseline_train(const TrainingJob *job) {
    TrainingOutcome outcome;
    Error error;
    return train(job, &outcome, &error) == OK ? outcome : training_failure(error.message);
}
