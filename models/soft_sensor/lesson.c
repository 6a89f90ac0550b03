#include "models/soft_sensor/lesson.h"

#include "base/text.h"
#include "models/soft_sensor/filler.h"
#include "models/soft_sensor/gate.h"
#include "models/soft_sensor/process.h"
#include "models/soft_sensor/soft_sensor.h"
#include "models/soft_sensor/thinning.h"

/* Retune once the results since the last time are this share of those that it had. */
#define RETUNE_SHARE 0.3

/* With no record of how the models do, this share of the rows is held out to make one. */
#define REHEARSED_SHARE 0.3

enum { MOST_REHEARSED = 150, MOST_ON_TRIAL = 40, ROWS_TO_TRUST = 100 };

/* Tuning goes on from where it stopped, so a long record, where each evaluation is dear, gets few at a time. */
enum { ROW_EVALUATIONS = 12000, FEWEST_EVALUATIONS = 12, MOST_EVALUATIONS = 40 };

static void replace_rows(Lesson *lesson, Dataset *rows) {
    dataset_destroy(lesson->rows);
    lesson->rows = rows;
    lesson->row_count = rows->rows;
}

static void drop_set_aside(Lesson *lesson) {
    AUTO_FREE bool *kept = NEW(bool, lesson->rows->rows);
    for (size_t row = 0; row < lesson->rows->rows; row++) {
        kept[row] = true;
        for (size_t i = 0; i < lesson->recipe->set_aside.count; i++)
            kept[row] &= evidence_results(lesson->rows)[row].key != lesson->recipe->set_aside.items[i];
    }
    replace_rows(lesson, evidence_keep(lesson->rows, kept));
}

static size_t count_fresh(const Dataset *rows) {
    size_t fresh = 0;
    for (size_t row = 0; row < rows->rows; row++)
        fresh += evidence_results(rows)[row].fresh > ON_PROBATION;
    return fresh;
}

static Dataset *complete_rows(const Dataset *rows) {
    AUTO(Filler) filler = filler_create(rows);
    return filler_complete(filler, rows);
}

static void tune_kernel(const Layout *layout, View view, const Dataset *complete, bool warm, KernelTuning *tuning) {
    const double rows = (double)complete->rows, gap = evidence_gap(complete);
    const size_t evaluations = CLAMP(ROW_EVALUATIONS / complete->rows, FEWEST_EVALUATIONS, MOST_EVALUATIONS);
    tuning->gap = gap > 0 ? gap : 1;
    /* The most probable kernel overfits few rows, where the mean of the probable ones would stay near the prior. */
    tuning->spread = sqrt(rows / (rows + ROWS_TO_TRUST));
    kernel_tune(layout, view, complete, warm ? evaluations : 2 * evaluations, tuning);
}

static void tune_kernels(Recipe *recipe, const Dataset *complete) {
    for (View view = 0; view < VIEW_COUNT; view++)
        tune_kernel(&recipe->layout, view, complete, recipe->tuned_rows > 0, &recipe->kernels[view]);
    recipe->tuned_rows = complete->rows;
    recipe->rows_since_tuning = 0;
}

/* Models from a file bring rows but no kernel to try fresh results with. */
static void tune_on_older(Recipe *recipe, const Dataset *complete) {
    AUTO_FREE bool *older = NEW(bool, complete->rows);
    for (size_t row = 0; row < complete->rows; row++)
        older[row] = !evidence_is_fresh(complete, row);
    AUTO(Dataset) rows = evidence_keep(complete, older);
    if (rows->rows >= FEWEST_RESULTS)
        tune_kernel(&recipe->layout, VIEW_SMOOTH, rows, false, &recipe->kernels[VIEW_SMOOTH]);
}

/* Or else a run of wrong entries could come in a few at a time, each lot vouching for the next. */
static void note_probation(Lesson *lesson, FreshVerdict verdict, const bool *contradicts) {
    for (size_t row = 0; row < lesson->row_count; row++)
        evidence_results(lesson->rows)[row].fresh = verdict == FRESH_SUSPECT && contradicts[row] ? ON_PROBATION : 0;
}

static bool admit_fresh(Lesson *lesson) {
    Recipe *recipe = lesson->recipe;
    AUTO(Dataset) complete = complete_rows(lesson->rows);
    if (!recipe->tuned_rows)
        tune_on_older(recipe, complete);
    AUTO_FREE bool *contradicts = NEW(bool, complete->rows);
    const FreshTrial trial = gate_try_fresh(&recipe->layout, &recipe->kernels[VIEW_SMOOTH], complete, contradicts);
    static const char *const findings[] = {
        [FRESH_HARMFUL] = "contradict the older ones, and learning them would do harm: check them",
        [FRESH_RECOVERED] = "that contradict both older and later ones are left out",
        [FRESH_LASTING] = "contradict the older ones, which is taken for a lasting change"};
    note_probation(lesson, trial.verdict, contradicts);
    if (findings[trial.verdict])
        snprintf(lesson->reason, sizeof lesson->reason, "%zu new results %s", trial.contradicting,
                 findings[trial.verdict]);
    if (trial.verdict == FRESH_HARMFUL) {
        lesson->error_before = trial.older.before;
        lesson->error_after = trial.older.after;
    }
    if (trial.verdict == FRESH_RECOVERED) {
        for (size_t row = 0; row < complete->rows; row++)
            if (contradicts[row])
                PUSH(recipe->set_aside, evidence_results(complete)[row].key);
        drop_set_aside(lesson);
    }
    return trial.verdict != FRESH_HARMFUL;
}

/* What the members are to learn: each result less its product's offset and the part that moves with time. Also notes
 * in `rows` how far to distrust each. */
static double *member_targets(const Recipe *recipe, const Dataset *complete, Dataset *rows) {
    AUTO_FREE Kernel *kernel = kernel_create(&recipe->layout, &recipe->kernels[VIEW_SMOOTH]);
    AUTO(Process) process = process_create(&recipe->layout, VIEW_SMOOTH, kernel, complete);
    double *targets = evidence_values(complete);
    for (size_t row = 0; row < complete->rows; row++) {
        const Material material = evidence_material(complete, row);
        const Forecast all = process_forecast(process, &material, NONE);
        targets[row] -= all.offset + all.moving;
        evidence_results(rows)[row].distrust = process_distrust(process, row);
    }
    return targets;
}

/* Replaces the lesson's members by ones fitted to its first `count` rows. */
static void fit(Lesson *lesson, const LessonPlan *plan, size_t count, bool retune, const Members *tuned) {
    Recipe *recipe = lesson->recipe;
    Dataset rows = dataset_slice(lesson->rows, 0, count);
    for (size_t row = 0; row < count; row++)
        evidence_results(&rows)[row].distrust = 0;
    AUTO(Dataset) complete = complete_rows(&rows);
    if (retune)
        tune_kernels(recipe, complete);
    AUTO_FREE double *targets = member_targets(recipe, complete, &rows);
    const Members members = members_fit(&plan->train, recipe, complete, targets, retune ? NULL : tuned);
    members_clear(&lesson->members);
    lesson->members = members;
}

/* What was said by other voices than the lesson's tells nothing of how to weigh these. */
static void settle_voices(Lesson *lesson, const LessonPlan *plan) {
    Recipe *recipe = lesson->recipe;
    unsigned methods = 0;
    for (size_t i = 0; i < lesson->members.count; i++)
        methods |= 1U << model_method(lesson->members.models[i]);
    const bool vote = plan->train.method == METHOD_AUTO || !methods;
    for (size_t row = 0; (methods != recipe->methods || vote != recipe->processes_vote) && row < lesson->row_count;
         row++)
        evidence_results(lesson->rows)[row].deviation = NAN;
    recipe->methods = methods;
    recipe->processes_vote = vote;
}

static size_t rehearsal_length(const Dataset *rows) {
    return MIN((size_t)(REHEARSED_SHARE * (double)rows->rows), MOST_REHEARSED);
}

static bool lacks_record(const Dataset *rows) {
    const size_t newest = rehearsal_length(rows);
    size_t recorded = 0;
    for (size_t row = rows->rows - newest; row < rows->rows; row++)
        recorded += evidence_results(rows)[row].deviation > 0;
    return 2 * recorded < newest;
}

/* Runs the trial fit over the rows from `first` as they came. Where `record` is set, what it says goes on record. */
static bool try_on_newest(Lesson *lesson, size_t first, bool record, bool may_refuse) {
    const Dataset *rows = lesson->rows, taught = dataset_slice(rows, 0, first);
    const SensorParts parts = {lesson->recipe->layout, lesson->recipe, lesson->members.models, lesson->members.count,
                               &taught};
    AUTO(SoftSensor) sensor = soft_sensor_create(&parts);
    const size_t count = rows->rows - first;
    AUTO_FREE double *before = NEW(double, count);
    AUTO_FREE double *after = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        Verified *result = &evidence_results(rows)[first + i], tried = *result;
        tried.distrust = 0;
        soft_sensor_learn(sensor, rows->x + (first + i) * rows->inputs, &tried);
        before[i] = result->estimate - result->value;
        after[i] = tried.estimate - result->value;
        if (record)
            *result = tried;
    }
    const Comparison comparison = gate_compare(before, after, count);
    lesson->error_before = comparison.before;
    lesson->error_after = comparison.count ? comparison.after : gate_compare(after, after, count).after;
    if (!may_refuse || !comparison.clearly_worse)
        return true;
    snprintf(lesson->reason, sizeof lesson->reason, "clearly worse on the newest %zu results", comparison.count);
    return false;
}

static void describe(Lesson *lesson, size_t fresh, bool retuned) {
    AUTO_FREE char *finding = text_copy(lesson->reason);
    const char *trouble = lesson->members.trouble.message;
    snprintf(lesson->reason, sizeof lesson->reason, "%s with %zu new result%s%s%s%s%s", retuned ? "tuned" : "refitted",
             fresh, fresh == 1 ? "" : "s", *finding ? "; " : "", finding, *trouble ? "; " : "", trouble);
}

static bool train(Lesson *lesson, const LessonPlan *plan, size_t fresh) {
    Recipe *recipe = lesson->recipe;
    const size_t count = lesson->row_count;
    recipe->rows_since_tuning += fresh;
    const bool rehearse = plan->afresh || !recipe->tuned_rows || lacks_record(lesson->rows);
    const bool retune = rehearse || (double)recipe->rows_since_tuning >= RETUNE_SHARE * (double)recipe->tuned_rows;
    const size_t longest = rehearsal_length(lesson->rows);
    const size_t on_trial = rehearse ? longest : MIN(MIN(fresh / 2 + 1, MOST_ON_TRIAL), longest);
    fit(lesson, plan, count - on_trial, retune, plan->members);
    settle_voices(lesson, plan);
    if (!try_on_newest(lesson, count - on_trial, rehearse, !plan->replacing))
        return false;
    fit(lesson, plan, count, rehearse, &lesson->members);
    settle_voices(lesson, plan);
    describe(lesson, fresh, retune);
    return true;
}

Lesson *lesson_learn(const LessonPlan *plan, const Dataset *rows) {
    Lesson *lesson = NEW(Lesson, 1);
    *lesson = (Lesson){.error_before = NAN,
                       .error_after = NAN,
                       .recipe = recipe_from_json(plan->recipe, &plan->layout),
                       .rows = dataset_copy(rows)};
    if (!lesson->recipe)
        lesson->recipe = recipe_create(&plan->layout);
    recipe_read_set_aside(lesson->recipe, plan->recipe);
    drop_set_aside(lesson);
    replace_rows(lesson, thin_rows(lesson->rows, plan->layout.inputs, plan->most_rows));
    const size_t fresh = count_fresh(lesson->rows);
    if (lesson->row_count < FEWEST_RESULTS)
        snprintf(lesson->reason, sizeof lesson->reason, "only %zu results can be used, and %d are needed",
                 lesson->row_count, FEWEST_RESULTS);
    else
        lesson->accepted = admit_fresh(lesson) && train(lesson, plan, fresh);
    return lesson;
}

void lesson_destroy(Lesson *lesson) {
    if (!lesson)
        return;
    recipe_destroy(lesson->recipe);
    members_clear(&lesson->members);
    dataset_destroy(lesson->rows);
    free(lesson);
}
