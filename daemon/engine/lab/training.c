#include "daemon/engine/lab/training.h"

#include "daemon/engine/retrain_keys.h"

/* Lags are used once at least this many rows have them, and this share of all. */
enum { FEWEST_WITH_LAGS = 10 };
#define LEAST_SHARE_WITH_LAGS 0.25

/* A table that a model was trained on may hold results that were imported too, but without their times. */
static bool is_in_book(const LabBook *book, const double *features, double value) {
    const double tolerance = 0.01;
    for (size_t place = 0; place < book->entries.count; place++) {
        const LabEntry *entry = &book->entries.items[place];
        bool same = entry->usable && entry->value == value;
        for (size_t i = 0; same && i < book->monitor->config->inputs.count; i++)
            same = !(fabs(entry->features[i] - features[i]) > tolerance * fabs(features[i]));
        if (same)
            return true;
    }
    return false;
}

/* Flags the set's rows that stand and that the book cannot supply. */
static bool *find_inherited(const LabBook *book, const LabFold *fold, size_t *count) {
    *count = 0;
    if (!fold->set)
        return NULL;
    const Dataset *rows = fold->set->rows;
    bool *inherited = COPY(fold->standing, rows->rows);
    for (size_t i = 0; i < book->entries.count; i++) {
        const LabSetKey *found = lab_set_find(fold->set, book->entries.items[i].verified.key);
        if (found && found->row != NONE && book->entries.items[i].usable)
            inherited[found->row] = false;
    }
    for (size_t row = 0; row < rows->rows; row++) {
        const Verified *result = &evidence_results(rows)[row];
        if (inherited[row] && isnan(result->time))
            inherited[row] = !is_in_book(book, rows->x + row * rows->inputs, result->value);
        *count += inherited[row];
    }
    return inherited;
}

size_t lab_training_rows(const LabBook *book, const LabFold *fold) {
    size_t inherited;
    free(find_inherited(book, fold, &inherited));
    return inherited + lab_book_usable(book);
}

static void put_row(Dataset *rows, size_t row, const double *features, size_t known, Verified result) {
    for (size_t i = 0; i < rows->inputs; i++)
        rows->x[row * rows->inputs + i] = i < known ? features[i] : NAN;
    evidence_results(rows)[row] = result;
}

static Dataset *gather_rows(const LabBook *book, const LabFold *fold, Lags *lags) {
    size_t inherited_count, count = 0;
    AUTO_FREE bool *inherited = find_inherited(book, fold, &inherited_count);
    const LabSet *set = fold->set;
    const bool same_lags = set && lab_lags_equal(&set->lags, &book->lags);
    const size_t own = lab_book_usable(book), total = own + inherited_count;
    *lags = book->lags;
    if (!same_lags && (own < FEWEST_WITH_LAGS || (double)own < LEAST_SHARE_WITH_LAGS * (double)total))
        lags->count = 0;
    Dataset *rows = lab_rows_create(book->monitor->config, lags, total);
    for (size_t row = 0; set && row < set->rows->rows; row++)
        if (inherited[row])
            put_row(rows, count++, set->rows->x + row * set->rows->inputs,
                    same_lags ? set->rows->inputs : set->layout.inputs, evidence_results(set->rows)[row]);
    for (size_t place = 0; place < book->entries.count; place++) {
        const LabEntry *entry = &book->entries.items[place];
        if (entry->usable) {
            Verified result = entry->verified;
            result.fresh = lab_entry_is_fresh(entry) ? 1 : result.fresh;
            put_row(rows, count++, entry->features, entry->feature_count, result);
        }
    }
    return rows;
}

void lab_training_start(Monitor *monitor, const LabBook *book, const LabFold *fold, bool afresh) {
    const MonitorConfig *config = monitor->config;
    Lags lags;
    Dataset *rows = gather_rows(book, fold, &lags);
    json_t *pinned = json_array();
    for (size_t i = 0; i < config->inputs.count; i++)
        json_array_append_new(pinned, json_boolean(config->inputs.items[i].pinned));
    json_t *keys = retrain_keys_to_json(&config->retrain);
    json_object_set_new(keys, "pinned", pinned);
    monitor_train(monitor, rows,
                  json_pack("{so sb sb so}", "lags", lab_lags_to_json(&lags), "afresh", afresh || fold->fallen,
                            "replacing", fold->fallen > 0, "keys", keys));
}

static TrainingOutcome outcome_of(Lesson *lesson, const TrainingJob *job, const Lags *lags) {
    TrainingOutcome outcome = {
        .round = round_without_training(lesson->accepted ? VERDICT_INSTALLED : VERDICT_REFUSED, lesson->reason)};
    outcome.round.rows = lesson->row_count;
    outcome.round.error_before = lesson->error_before;
    outcome.round.error_after = lesson->error_after;
    if (lesson->accepted) {
        outcome.set = lab_set_from_lesson(lesson, lags, job->rows);
        json_object_set_new(outcome.set->notes, "keys", json_deep_copy(json_object_get(job->settings, "keys")));
    }
    return outcome;
}

TrainingOutcome lab_training_run(const TrainingJob *job) {
    const Lags lags = lab_lags_from_json(json_object_get(job->settings, "lags"));
    const json_t *keys = json_object_get(job->settings, "keys"), *pins = json_object_get(keys, "pinned");
    const ModelSet *current = job->current && job->current->notes ? job->current : NULL;
    LessonPlan plan = {.layout = lab_layout(json_array_size(pins), &lags),
                       .train = members_defaults(),
                       .most_rows = (size_t)json_get_integer(keys, "max_rows", 0),
                       .afresh = json_get_flag(job->settings, "afresh"),
                       .replacing = json_get_flag(job->settings, "replacing"),
                       .recipe = lab_set_recipe(current)};
    if (!evidence_is(job->rows) || job->rows->inputs != layout_features(&plan.layout))
        return training_failure("the rows do not have the features that the job names");
    Error error;
    if (retrain_keys_apply(keys, &plan.train, &error) != OK)
        return training_failure(error.message);
    AUTO_FREE bool *pinned = NEW(bool, job->rows->inputs);
    for (size_t i = 0; i < plan.layout.inputs; i++)
        pinned[i] = json_is_true(json_array_get(pins, i));
    plan.train.pinned = pinned;

    Members members = {0};
    for (; current && members.count < MIN(current->members.count, MEMBER_KINDS); members.count++)
        members.models[members.count] = current->members.items[members.count];
    plan.members = &members;
    if (current) {
        const Lags earlier = lab_set_lags(current);
        plan.afresh |= !lab_lags_equal(&earlier, &lags) || !json_equal(keys, json_object_get(current->notes, "keys"));
    }
    AUTO(Lesson) lesson = lesson_learn(&plan, job->rows);
    return outcome_of(lesson, job, &lags);
}
