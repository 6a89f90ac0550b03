#include "daemon/engine/model_set.h"

#include "models/statistics.h"

/* With fewer lab results than this, all conditions would be new. */
enum { FEWEST_EXPERIENCED_RESULTS = 20 };

ModelSet *model_set_create(void) {
    ModelSet *set = NEW(ModelSet, 1);
    atomic_init(&set->references, 1);
    return set;
}

ModelSet *model_set_share(ModelSet *set) {
    if (set)
        atomic_fetch_add(&set->references, 1);
    return set;
}

void model_set_release(ModelSet *set) {
    if (!set || atomic_fetch_sub(&set->references, 1) > 1)
        return;
    predictor_destroy(set->predictor);
    experience_destroy(set->experience);
    for (size_t i = 0; i < set->plain.count; i++)
        model_destroy(set->plain.items[i]);
    free(set->plain.items);
    ensemble_destroy(set->ensemble);
    training_rows_destroy(set->rows);
    calibration_destroy(set->period.calibration);
    free(set->lab.history.rejected.items);
    free(set->lab.left_out.items);
    free(set->definition);
    free(set);
}

const Model *model_set_model(const ModelSet *set, size_t index) {
    if (!model_set_is_trained(set))
        return index < set->plain.count ? set->plain.items[index] : NULL;
    for (size_t i = 0; i < set->ensemble->members.count; i++) {
        const Member *member = &set->ensemble->members.items[i];
        if (member_type(member->kind)->model && index-- == 0)
            return member_type(member->kind)->model(member->fit);
    }
    return NULL;
}

size_t model_set_model_count(const ModelSet *set) {
    size_t count = 0;
    while (model_set_model(set, count))
        count++;
    return count;
}

ModelSet *model_set_bind(const ModelSet *set, MonitorKind kind, const TrainingRows *inputs) {
    if (model_set_is_trained(set))
        return set->kind == kind && set->rows->layout.inputs == inputs->layout.inputs ? model_set_share((ModelSet *)set)
                                                                                      : NULL;
    if (!set || !set->plain.count)
        return NULL;
    ModelSet *bound = model_set_create();
    for (size_t i = 0; i < set->plain.count; i++)
        PUSH(bound->plain, model_share(set->plain.items[i]));
    const FeatureLayout layout = lags_layout(&bound->lags, inputs->layout.inputs);
    bound->kind = kind;
    bound->rows = training_rows_create(&layout, (const char *const *)inputs->names, 0);
    add_rows_of_files(set->plain.items, set->plain.count, bound->rows);
    bound->ensemble = ensemble_of_files(set->plain.items, set->plain.count, bound->rows);
    if (kind == MONITOR_MEASURED) {
        /* Nothing will be observed that could calibrate an interval, so the files' own error gives it. */
        bound->ensemble->low = -(bound->ensemble->high = NORMAL_95TH_PERCENTILE);
        bound->period = (FixedPeriod){.from = NO_TIME, .to = NO_TIME, .rows = bound->rows->count};
    }
    return bound;
}

ModelSet *model_set_for_monitor(const ModelSet *set, const MonitorConfig *monitor) {
    AUTO(TrainingRows) inputs = monitor_rows_create(monitor, &(Lags){0}, 0);
    return model_set_bind(set, monitor->kind, inputs);
}

Predictor *model_set_predictor(ModelSet *set) {
    return set->predictor ? TAKE(set->predictor) : predictor_create(set->ensemble, set->rows);
}

Experience *model_set_experience(ModelSet *set) {
    if (set->experience)
        return TAKE(set->experience);
    if (set->kind == MONITOR_MEASURED)
        return ensemble_experience(set->ensemble, set->rows, set->period.rows);
    return set->rows->count < FEWEST_EXPERIENCED_RESULTS
               ? NULL
               : ensemble_experience(set->ensemble, set->rows, set->rows->count);
}

void model_set_prepare(ModelSet *set) {
    if (!model_set_is_trained(set))
        return;
    set->predictor = model_set_predictor(set);
    set->experience = model_set_experience(set);
}
