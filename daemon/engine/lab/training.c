#include "daemon/engine/lab/training.h"

/* Lags are used once at least this many rows have them, and this share of all. */
enum { FEWEST_WITH_LAGS = 10 };
#define LEAST_SHARE_WITH_LAGS 0.25

/* A table that a model was trained on may hold results that were imported too, but without their times. */
static bool is_in_log(const ResultLog *results, const double *features, double value) {
    const double tolerance = 0.01;
    for (size_t place = 0; place < results->entries.count; place++) {
        const LabEntry *entry = &results->entries.items[place];
        bool same = entry->usable && entry->value == value;
        for (size_t i = 0; same && i < results->monitor->config->inputs.count; i++)
            same = !(fabs(entry->features[i] - features[i]) > tolerance * fabs(features[i]));
        if (same)
            return true;
    }
    return false;
}

/* Flags the set's rows that are valid and that the log cannot supply. */
static bool *find_inherited(const ResultLog *results, const LiveModel *model, size_t *count) {
    *count = 0;
    if (!model->set)
        return NULL;
    const TrainingRows *rows = model->set->rows;
    bool *inherited = COPY(model->valid, rows->count);
    for (size_t i = 0; i < results->entries.count; i++) {
        const RowPlace *found = live_model_find(model, results->entries.items[i].observation.key);
        if (found && found->row != NONE && results->entries.items[i].usable)
            inherited[found->row] = false;
    }
    for (size_t row = 0; row < rows->count; row++) {
        const Observation *result = &rows->observations[row];
        if (inherited[row] && result->time == NO_TIME)
            inherited[row] = !is_in_log(results, row_features(rows, row), result->value);
        *count += inherited[row];
    }
    return inherited;
}

size_t lab_training_rows(const ResultLog *results, const LiveModel *model) {
    size_t inherited;
    free(find_inherited(results, model, &inherited));
    return inherited + result_log_usable(results);
}

static TrainingRows *gather_rows(const ResultLog *results, const LiveModel *model, Lags *lags) {
    size_t inherited_count;
    AUTO_FREE bool *inherited = find_inherited(results, model, &inherited_count);
    const ModelSet *set = model->set;
    const bool same_lags = set && lags_equal(&set->lags, &results->lags);
    const size_t own = result_log_usable(results), total = own + inherited_count;
    *lags = results->lags;
    if (!same_lags && (own < FEWEST_WITH_LAGS || (double)own < LEAST_SHARE_WITH_LAGS * (double)total))
        lags->count = 0;
    TrainingRows *rows = monitor_rows_create(results->monitor->config, lags, total);
    for (size_t row = 0; set && row < set->rows->count; row++)
        if (inherited[row])
            training_rows_add(rows, row_features(set->rows, row),
                              same_lags ? layout_width(&rows->layout) : rows->layout.inputs,
                              &set->rows->observations[row]);
    for (const LabEntry *entry = results->entries.items; entry < results->entries.items + results->entries.count;
         entry++)
        if (entry->usable) {
            Observation observation = entry->observation;
            observation.admission = lab_entry_is_new(entry) ? ROW_NEW : observation.admission;
            training_rows_add(rows, lab_entry_features(entry), entry->feature_count, &observation);
        }
    rows->changes = changes_since_rows(&results->changes, rows);
    return rows;
}

void lab_training_start(Monitor *monitor, const ResultLog *results, const LiveModel *model, bool retune) {
    TrainingJob job = {.task = model->invalid ? TASK_REPLACE : retune ? TASK_RETUNE : TASK_REFIT};
    job.rows = gather_rows(results, model, &job.lags);
    monitor_train(monitor, job);
}
