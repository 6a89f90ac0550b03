#include "daemon/store/past.h"

#include "daemon/store/notes.h"

#include "daemon/store/definitions/definitions.h"
#include "daemon/store/lab.h"
#include "daemon/store/log.h"
#include "daemon/store/rounds.h"
#include "daemon/store/samples.h"
#include "daemon/store/sql.h"

typedef struct {
    char *owner, *key;
    void *bytes;
    size_t size;
} OwnRecord;

struct StoredPast {
    EnginePast past;
    const Config *config;
    ARRAY(OwnRecord) records;
    LabResults results;
    PastModels *models;
    size_t monitor_count;
    StoreArchive *archive;
};

static void hold_record(void *context, const Record *record) {
    StoredPast *past = context;
    /* With the NUL that the store puts behind the bytes. */
    if (!*record->owner || config_find_monitor(past->config, record->owner) != NONE)
        PUSH(past->records, (OwnRecord){text_copy(record->owner), text_copy(record->key),
                                        memory_copy(record->bytes, record->size + 1, 1), record->size});
}

static void recall(void *context, const char *owner, RecordVisitor *visit, void *visit_context) {
    const StoredPast *past = context;
    for (size_t i = 0; i < past->records.count; i++) {
        const OwnRecord *record = &past->records.items[i];
        if (text_equal(record->owner, owner))
            visit(visit_context, &(Record){record->owner, record->key, record->bytes, record->size});
    }
}

static Status load_results(Store *store, StoredPast *past, Error *error) {
    LabResults *results = &past->results;
    TRY(store_lab_list(store, past->config, (LabQuery){.current = true}, results, error));
    size_t kept = 0;
    for (size_t i = 0; i < results->count; i++)
        if (results->items[i].monitor != NONE)
            results->items[kept++] = results->items[i];
    results->count = kept;
    return OK;
}

static Status load_models(Store *store, const Config *config, size_t monitor, PastModels *models, Error *error) {
    StoredRound in_use;
    TRY(store_round_in_use(store, config->monitors.items[monitor].name, NEVER, &in_use, error));
    models->model = in_use.round.model;
    TRY(store_round_set(store, in_use.id, &models->stored, error));
    TRY(model_set_preload(config, monitor, &models->preloaded, error));
    MonitorStanding standing;
    TRY(store_monitor_standing(store, config->monitors.items[monitor].name, &standing, error));
    models->definition = standing.definition;
    models->withheld = standing.withheld;
    if (models->preloaded && models->definition) {
        free(models->preloaded->definition);
        models->preloaded->definition = text_copy(models->definition);
    }
    return OK;
}

static Status load(Store *store, StoredPast *past, Error *error) {
    TRY(store_recall(store, NULL, hold_record, past, error));
    TRY(load_results(store, past, error));
    TRY(store_changes(store, NEVER, &past->past.changes, error));
    for (size_t i = 0; i < past->monitor_count; i++)
        TRY(load_models(store, past->config, i, &past->models[i], error));
    return OK;
}

Status store_past_load(Store *store, const Config *config, StoredPast **past, Error *error) {
    AUTO(StoredPast) loaded = NEW(StoredPast, 1);
    loaded->config = config;
    loaded->monitor_count = config->monitors.count;
    loaded->models = NEW(PastModels, config->monitors.count + 1);
    loaded->archive = store_archive_create(store, config);
    loaded->past = (EnginePast){.context = loaded,
                                .recall = recall,
                                .results = &loaded->results,
                                .models = loaded->models,
                                .archive = store_archive(loaded->archive)};
    TRY(sql_begin_reading(store, error));
    TRY(store_end(store, load(store, loaded, error), error));
    *past = TAKE(loaded);
    return OK;
}

void store_past_destroy(StoredPast *past) {
    if (!past)
        return;
    for (size_t i = 0; i < past->records.count; i++) {
        free(past->records.items[i].owner);
        free(past->records.items[i].key);
        free(past->records.items[i].bytes);
    }
    for (size_t i = 0; i < past->monitor_count; i++) {
        model_set_release(past->models[i].stored);
        model_set_release(past->models[i].preloaded);
        free(past->models[i].definition);
        free(past->models[i].withheld);
    }
    store_archive_destroy(past->archive);
    free(past->records.items);
    free(past->results.items);
    free(past->models);
    free(past);
}

EnginePast *store_past(StoredPast *past) {
    return &past->past;
}

char *store_past_damage(const StoredPast *past) {
    return store_archive_damage(past->archive);
}
