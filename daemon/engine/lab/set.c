#include "daemon/engine/lab/set.h"

#include "models/json_arrays.h"

enum { FEWEST_STANDING_ROWS = 5 };
/* With fewer training rows than this, everything would be new. */
enum { FEWEST_EXPERIENCED_ROWS = 20 };

typedef struct {
    SoftSensor *sensor;
    Experience *experience;
} Prepared;

Lags lab_set_lags(const ModelSet *models) {
    return lab_lags_from_json(json_object_get(models->notes, "lags"));
}

const json_t *lab_set_recipe(const ModelSet *models) {
    return models ? json_object_get(models->notes, "recipe") : NULL;
}

static int compare_keys(const void *left, const void *right) {
    const double a = ((const LabSetKey *)left)->key, b = ((const LabSetKey *)right)->key;
    return (a > b) - (a < b);
}

static void index_rows(LabSet *set, size_t count) {
    set->keys.count = 0;
    for (size_t row = 0; row < count; row++)
        PUSH(set->keys, (LabSetKey){evidence_results(set->rows)[row].key, row});
}

static void sort_keys(LabSet *set) {
    if (set->keys.count)
        qsort(set->keys.items, set->keys.count, sizeof(LabSetKey), compare_keys);
}

const LabSetKey *lab_set_find(const LabSet *set, double key) {
    return set && set->keys.count
               ? bsearch(&(LabSetKey){.key = key}, set->keys.items, set->keys.count, sizeof(LabSetKey), compare_keys)
               : NULL;
}

/* Models trained on one table each carry it, so rows that an earlier model brought are left out. */
static size_t add_plain_rows(LabSet *set, size_t count, const Dataset *table) {
    const size_t width = set->rows->inputs;
    AUTO_FREE size_t *columns = NEW(size_t, width);
    for (size_t i = 0; i < width; i++)
        columns[i] = text_find(set->rows->input_names[i], (const char *const *)table->input_names, table->inputs);
    for (size_t row = 0; row < table->rows; row++) {
        double *features = set->rows->x + count * width;
        for (size_t i = 0; i < width; i++)
            features[i] = columns[i] == NONE ? NAN : table->x[row * table->inputs + columns[i]];
        const double facts[] = {lab_key(features, width * sizeof *features), table->y[row]};
        const double key = lab_key(facts, sizeof facts);
        if (!lab_set_find(set, key))
            evidence_results(set->rows)[count++] = verified_result(table->y[row], key, NAN, NAN, NO_PRODUCT);
    }
    index_rows(set, count);
    sort_keys(set);
    return count;
}

static void gather_plain_rows(LabSet *set, const MonitorConfig *config) {
    const ModelSet *models = set->models;
    size_t most = 0, count = 0;
    for (size_t i = 0; i < models->members.count; i++)
        most += model_rows(models->members.items[i]) ? model_rows(models->members.items[i])->rows : 0;
    set->rows = lab_rows_create(config, &set->lags, most);
    for (size_t i = 0; i < models->members.count; i++)
        if (model_rows(models->members.items[i]))
            count = add_plain_rows(set, count, model_rows(models->members.items[i]));
    set->rows->rows = count;
}

static bool has_sound_rows(const LabSet *set) {
    const Dataset *rows = set->models->rows;
    bool sound = evidence_is(rows) && rows->inputs == layout_features(&set->layout);
    for (size_t row = 0; sound && row < rows->rows; row++) {
        const Verified *result = &evidence_results(rows)[row];
        sound = isfinite(result->value + result->key + result->distrust) && !isnan(result->product) &&
                !(fabs(result->time) > duration_seconds(NEVER));
    }
    for (size_t i = 0; i < set->models->members.count; i++)
        sound &= model_output_count(set->models->members.items[i]) == 1;
    return sound;
}

static bool open_lesson(LabSet *set) {
    const ModelSet *models = set->models;
    set->recipe = recipe_from_json(lab_set_recipe(models), &set->layout);
    if (!set->recipe || !has_sound_rows(set) || models->members.count > MEMBER_KINDS ||
        !(models->members.count || set->recipe->processes_vote))
        return false;
    set->rows = models->rows;
    index_rows(set, set->rows->rows);
    const json_t *packed = json_object_get(models->notes, "passed_over");
    const size_t count = (size_t)json_get_integer(models->notes, "passed_over_count", 0);
    if (count > DATASET_MAX_ROWS || !json_holds_bytes(packed, count * sizeof(double)))
        return false;
    AUTO_FREE double *keys = NEW(double, count);
    if (!doubles_from_json(packed, keys, count))
        return false;
    for (size_t i = 0; i < count; i++)
        PUSH(set->keys, (LabSetKey){keys[i], NONE});
    sort_keys(set);
    return true;
}

LabSet *lab_set_open(const MonitorConfig *config, const ModelSet *models) {
    if (!models || !(models->notes || models->members.count))
        return NULL;
    AUTO(LabSet) set = NEW(LabSet, 1);
    set->models = model_set_share((ModelSet *)models);
    set->lags = lab_set_lags(models);
    set->layout = lab_layout(config->inputs.count, &set->lags);
    if (!models->notes)
        gather_plain_rows(set, config);
    else if (!open_lesson(set))
        return NULL;
    return TAKE(set);
}

void lab_set_destroy(LabSet *set) {
    if (!set)
        return;
    if (!set->models->notes)
        dataset_destroy(set->rows);
    model_set_release(set->models);
    recipe_destroy(set->recipe);
    free(set->keys.items);
    free(set);
}

SoftSensor *lab_set_sensor(const LabSet *set, const bool *standing) {
    Prepared *ahead = set->models->prepared;
    AUTO(SoftSensor) prepared = ahead ? TAKE(ahead->sensor) : NULL;
    if (prepared && !(standing && memchr(standing, false, set->rows->rows)))
        return TAKE(prepared);
    AUTO(Dataset) left = standing ? evidence_keep(set->rows, standing) : NULL;
    const SensorParts parts = {set->layout, set->recipe, set->models->members.items, set->models->members.count,
                               left ? left : set->rows};
    return set->recipe && parts.rows->rows < FEWEST_STANDING_ROWS ? NULL : soft_sensor_create(&parts);
}

Experience *lab_set_experience(const LabSet *set) {
    Prepared *ahead = set->models->prepared;
    const Dataset *rows = set->rows;
    if (ahead && ahead->experience)
        return TAKE(ahead->experience);
    return rows->rows < FEWEST_EXPERIENCED_ROWS
               ? NULL
               : experience_create(rows->x, rows->rows, set->layout.inputs, rows->inputs, rows->rows);
}

static void discard_prepared(void *argument) {
    AUTO_FREE Prepared *prepared = argument;
    soft_sensor_destroy(prepared->sensor);
    experience_destroy(prepared->experience);
}

void lab_set_prepare(const MonitorConfig *config, ModelSet *models) {
    AUTO(LabSet) set = lab_set_open(config, models);
    if (!set)
        return;
    const Prepared prepared = {lab_set_sensor(set, NULL), lab_set_experience(set)};
    models->prepared = COPY(&prepared, 1);
    models->discard_prepared = discard_prepared;
}

ModelSet *lab_set_from_lesson(Lesson *lesson, const Lags *lags, const Dataset *offered) {
    AUTO_FREE double *passed_over = NEW(double, offered->rows);
    size_t count = 0;
    for (size_t row = 0, kept = 0; row < offered->rows; row++) {
        const double key = evidence_results(offered)[row].key;
        if (kept < lesson->rows->rows && evidence_results(lesson->rows)[kept].key == key)
            kept++;
        else
            passed_over[count++] = key;
    }
    ModelSet *models = model_set_create();
    for (size_t i = 0; i < lesson->members.count; i++)
        PUSH(models->members, model_share(lesson->members.models[i]));
    models->rows = TAKE(lesson->rows);
    models->notes =
        json_pack("{so so so sI}", "lags", lab_lags_to_json(lags), "recipe", recipe_to_json(lesson->recipe),
                  "passed_over", doubles_to_json(passed_over, count), "passed_over_count", (json_int_t)count);
    return models;
}
