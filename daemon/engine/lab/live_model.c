#include "daemon/engine/lab/live_model.h"

#include "daemon/engine/predictions.h"

/* While no new models are taken up, new results pile up. The predictor then observes from this many to twice as many.
 */
enum { NEW_RESULTS_BATCH = 200 };

/* More than this many results take too long to observe between two ticks. */
enum { MOST_OBSERVED_AT_ONCE = 4, FEWEST_VALID_ROWS = 5 };

/* All that it takes to make a predictor afresh, on any thread. */
typedef struct {
    ModelSet *set;
    bool *valid;
    TrainingRows *results; /* to observe; they get their hindcasts */
    uint64_t revision;
    Predictor *predictor;
} Rebuild;

static void rebuild_run(void *data) {
    Rebuild *rebuild = data;
    const ModelSet *set = rebuild->set;
    AUTO(TrainingRows) rows = training_rows_copy(set->rows, rebuild->valid);
    rows->changes = rebuild->results->changes;
    if (model_set_is_trained(set) && rows->count < FEWEST_VALID_ROWS)
        return;
    rebuild->predictor = predictor_create(set->ensemble, rows);
    for (size_t row = 0; row < rebuild->results->count; row++)
        predictor_observe(rebuild->predictor, row_features(rebuild->results, row),
                          &rebuild->results->observations[row]);
}

static void rebuild_destroy(void *data) {
    Rebuild *rebuild = data;
    predictor_destroy(rebuild->predictor);
    model_set_release(rebuild->set);
    training_rows_destroy(rebuild->results);
    free(rebuild->valid);
    free(rebuild);
}

void live_model_clear(LiveModel *model) {
    predictor_destroy(model->predictor);
    model_set_release(model->set);
    free(model->index.items);
    free(model->valid);
    free(model->built_from);
    free(model->observed.items);
    *model = (LiveModel){.rebuilding = model->rebuilding};
}

static int compare_places(const void *left, const void *right) {
    const RowKey a = ((const RowPlace *)left)->key, b = ((const RowPlace *)right)->key;
    return (a > b) - (a < b);
}

const RowPlace *live_model_find(const LiveModel *model, RowKey key) {
    return model->index.count ? bsearch(&(RowPlace){.key = key}, model->index.items, model->index.count,
                                        sizeof(RowPlace), compare_places)
                              : NULL;
}

static size_t row_of(const LiveModel *model, const LabEntry *entry) {
    const RowPlace *place = live_model_find(model, entry->observation.key);
    return place ? place->row : NONE;
}

void live_model_use(LiveModel *model, const MonitorConfig *config, const ModelSet *models) {
    live_model_clear(model);
    const ModelSet *set = model->set = model_set_for_monitor(models, config);
    for (size_t row = 0; set && row < set->rows->count; row++)
        PUSH(model->index, (RowPlace){set->rows->observations[row].key, row});
    for (size_t i = 0; set && i < set->lab.left_out.count; i++)
        PUSH(model->index, (RowPlace){set->lab.left_out.items[i], NONE});
    if (model->index.count)
        qsort(model->index.items, model->index.count, sizeof(RowPlace), compare_places);
}

static bool *all_rows(const ModelSet *set) {
    return memset(NEW(bool, set->rows->count), true, set->rows->count);
}

/* A row that matches no result came with the models, and is valid. One that holds an excluded value is not, and its
 * result counts as new again. Returns whether a valid row has become invalid. */
static bool review_rows(LiveModel *model, ResultLog *results) {
    const TrainingRows *rows = model->set->rows;
    AUTO_FREE bool *before = model->valid, *accepted = NEW(bool, rows->count), *clean = NEW(bool, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        AUTO_FREE double *changed = without_excluded(results, rows->observations[row].time, row_features(rows, row),
                                                     layout_width(&rows->layout));
        clean[row] = !changed;
    }
    model->valid = COPY(clean, rows->count);
    for (LabEntry *entry = results->entries.items; entry < results->entries.items + results->entries.count; entry++) {
        const RowPlace *place = live_model_find(model, entry->observation.key);
        entry->offered = place && (place->row == NONE || clean[place->row]);
        /* A correction of the note alone leaves two entries with one key. */
        if (entry->offered && place->row != NONE)
            model->valid[place->row] = accepted[place->row] |= entry->standing == LAB_ACCEPTED;
    }
    model->invalid = 0;
    for (size_t row = 0; row < rows->count; row++)
        model->invalid += !model->valid[row];
    return before && model->invalid && memcmp(before, model->valid, rows->count) != 0;
}

/* Takes the predictor and the flags. Results that are among those rows get the hindcasts that the rows have. */
static void install(LiveModel *model, ResultLog *results, Predictor *predictor, bool *built_from, uint64_t revision) {
    predictor_destroy(model->predictor);
    free(model->built_from);
    model->predictor = predictor;
    expect_products(predictor, results->monitor->config);
    model->built_from = built_from;
    model->observed.count = 0;
    model->revision = revision;
    for (LabEntry *entry = results->entries.items; entry < results->entries.items + results->entries.count; entry++) {
        const size_t row = row_of(model, entry);
        const Observation *trained = row != NONE && built_from[row] ? &model->set->rows->observations[row] : NULL;
        entry->observation.hindcast = trained ? trained->hindcast : hindcast_none();
        entry->observation.admission = trained ? trained->admission : ROW_ADMITTED;
    }
}

static void take_rebuild(LiveModel *model, ResultLog *results, Rebuild *rebuild) {
    install(model, results, TAKE(rebuild->predictor), TAKE(rebuild->valid), rebuild->revision);
    /* Both lists are in reported order, so each search starts where the last one ended. */
    for (size_t row = 0, from = 0; row < rebuild->results->count; row++) {
        const Observation *observed = &rebuild->results->observations[row];
        PUSH(model->observed, observed->key);
        for (size_t i = from; i < results->entries.count; i++)
            if (results->entries.items[i].usable && results->entries.items[i].observation.key == observed->key) {
                results->entries.items[i].observation.hindcast = observed->hindcast;
                from = i + 1;
                break;
            }
    }
}

void live_model_rebuilt(LiveModel *model, ResultLog *results, const FrameJob *job) {
    Rebuild *rebuild = job->task.data;
    model->rebuilding = false;
    if (rebuild->set == model->set)
        take_rebuild(model, results, rebuild);
}

/* With no predictor to use meanwhile, it does not wait for a job. */
static void start_rebuild(LiveModel *model, ResultLog *results, LabEntry *const *entries, size_t count) {
    const TrainingRows *rows = model->set->rows;
    Rebuild *rebuild = NEW(Rebuild, 1);
    *rebuild = (Rebuild){model_set_share(model->set), COPY(model->valid, rows->count),
                         training_rows_create(&rows->layout, (const char *const *)rows->names, count),
                         results->revision, NULL};
    rebuild->results->changes = changes_since_rows(&results->changes, rows);
    for (size_t i = 0; i < count; i++)
        training_rows_add(rebuild->results, lab_entry_features(entries[i]), entries[i]->feature_count,
                          &entries[i]->observation);
    if (!model->predictor) {
        rebuild_run(rebuild);
        take_rebuild(model, results, rebuild);
        rebuild_destroy(rebuild);
    } else {
        FrameJob *job = frame_job_create(results->monitor->index, &results->lags, 0);
        job->task = (SlowTask){rebuild_run, rebuild_destroy, rebuild};
        model->rebuilding = true;
        monitor_fetch(results->monitor, job);
    }
}

static void follow_log(LiveModel *model, ResultLog *results) {
    const bool same_rows = model->built_from && memcmp(model->built_from, model->valid, model->set->rows->count) == 0;
    /* While the log has other lags than the models, its frames are of no use to them. */
    const bool legible = !model->set->lags.count || lags_equal(&model->set->lags, &results->lags);
    if (!legible && same_rows)
        return;
    AUTO_FREE LabEntry **all = NEW(LabEntry *, results->entries.count);
    size_t count = 0;
    for (size_t i = 0; legible && i < results->entries.count; i++)
        if (lab_entry_is_new(&results->entries.items[i]))
            all[count++] = &results->entries.items[i];
    const size_t skipped = (MAX(count / NEW_RESULTS_BATCH, 1) - 1) * NEW_RESULTS_BATCH,
                 observed = model->observed.count;
    LabEntry *const *entries = all + skipped;
    count -= skipped;
    bool continues = same_rows && (!observed || model->revision == results->revision) && observed <= count &&
                     count - observed <= MOST_OBSERVED_AT_ONCE;
    for (size_t i = 0; continues && i < observed; i++)
        continues = model->observed.items[i] == entries[i]->observation.key;
    if (!continues) {
        start_rebuild(model, results, entries, count);
        return;
    }
    model->revision = results->revision;
    for (size_t i = observed; i < count; i++) {
        if (model->predictor)
            predictor_observe(model->predictor, lab_entry_features(entries[i]), &entries[i]->observation);
        PUSH(model->observed, entries[i]->observation.key);
    }
}

bool live_model_update(LiveModel *model, ResultLog *results) {
    if (!model->set) {
        for (size_t i = 0; i < results->entries.count; i++) {
            results->entries.items[i].offered = false;
            results->entries.items[i].observation.hindcast = hindcast_none();
        }
        return false;
    }
    const bool invalidated = review_rows(model, results);
    const Changes changes = changes_since_rows(&results->changes, model->set->rows);
    if (!model->built_from && model->set->predictor && changes_equal(&changes, &model->set->rows->changes))
        install(model, results, model_set_predictor(model->set), all_rows(model->set), results->revision);
    if (!model->rebuilding || !model->predictor)
        follow_log(model, results);
    return invalidated;
}
