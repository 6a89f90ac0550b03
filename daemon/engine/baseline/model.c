#include "daemon/engine/baseline/model.h"

Baseline *baseline_create(const ModelSet *models, const MonitorConfig *monitor) {
    ModelSet *set = model_set_for_monitor(models, monitor);
    if (!set)
        return NULL;
    const Baseline baseline = {set, model_set_predictor(set), model_set_experience(set),
                               NEW(double, ensemble_condition_count(set->ensemble, &set->rows->layout))};
    return COPY(&baseline, 1);
}

void baseline_destroy(Baseline *baseline) {
    if (!baseline)
        return;
    predictor_destroy(baseline->predictor);
    experience_destroy(baseline->experience);
    model_set_release(baseline->set);
    free(baseline->conditions);
    free(baseline);
}

Familiarity baseline_familiarity(const Baseline *baseline, const ModelQuery *query) {
    ensemble_conditions(baseline->set->ensemble, &baseline->set->rows->layout, query, baseline->conditions);
    return baseline->experience ? experience_judge(baseline->experience, baseline->conditions) : FAMILIAR;
}

bool baseline_lacks_input(const Baseline *baseline, size_t input) {
    return baseline_is_calibrated(baseline) && isnan(row_features(baseline->set->rows, 0)[input]);
}

size_t baseline_main_input(const Baseline *baseline) {
    enum { PROBES = 40 };
    const TrainingRows *rows = baseline->set->rows;
    AUTO_FREE double *effects = NEW(double, rows->layout.inputs), *totals = NEW(double, rows->layout.inputs);
    for (size_t probe = 0; rows->count && probe < PROBES; probe++) {
        const ModelQuery query = row_query(rows, probe * rows->count / PROBES);
        predictor_effects(baseline->predictor, &query, effects);
        for (size_t i = 0; i < rows->layout.inputs; i++)
            totals[i] += fabs(effects[i]);
    }
    size_t largest = NONE;
    for (size_t i = 0; i < rows->layout.inputs; i++)
        if (totals[i] > (largest == NONE ? 0 : totals[largest]))
            largest = i;
    return largest;
}
