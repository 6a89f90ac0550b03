#include "daemon/cli/replay/ranking.h"

#include <math.h>

#include "models/causes/causes.h"

enum { PROBED_ROWS = 30 };

/* Of the first input's effect. A smaller one had weight at only a few of the rows, by chance. */
static const double LEAST_SHARE = 0.03;

typedef struct {
    Predictor *predictor;
    ModelQuery query;
} Probe;

static double value_of(const void *context, const double *features) {
    const Probe *probe = context;
    const ModelQuery query = {features, probe->query.time, probe->query.product};
    return predictor_predict(probe->predictor, &query, DEVIATION_NONE).value;
}

/* Each input's part in the mean size of its group's effect. */
static void average_shares(ModelSet *set, const Usual *usual, double *means) {
    const TrainingRows *rows = set->rows;
    const size_t inputs = rows->layout.inputs, probes = MIN(rows->count, PROBED_ROWS);
    AUTO(Predictor) predictor = model_set_predictor(set);
    AUTO_FREE double *levels = NEW(double, inputs), *shares = NEW(double, inputs);
    AUTO_FREE Cause *causes = NEW(Cause, inputs);
    for (size_t k = 0; k < probes; k++) {
        const Probe probe = {predictor, row_query(rows, k * rows->count / probes)};
        usual_levels(usual, probe.query.product, levels);
        AUTO_FREE double *reference = steady_features(&rows->layout, levels);
        find_shares(&(Response){usual, value_of, &probe}, probe.query.features, reference, shares);
        for (size_t c = rank_causes(usual, shares, causes); c-- > 0;)
            for (size_t i = usual->inputs[causes[c].input].leader; i != NONE; i = usual->inputs[i].next)
                means[i] += copysign(1, causes[c].effect) * shares[i] / (double)probes;
    }
}

json_t *rank_inputs(const MonitorConfig *config, const ModelSet *models) {
    json_t *ranking = json_array();
    AUTO(ModelSet) set = model_set_for_monitor(models, config);
    if (!set || !set->rows->count)
        return ranking;
    AUTO(Usual) usual = usual_create(set->rows);
    AUTO_FREE double *means = NEW(double, config->inputs.count);
    AUTO_FREE Cause *causes = NEW(Cause, config->inputs.count);
    average_shares(set, usual, means);
    const size_t count = rank_causes(usual, means, causes);
    for (const Cause *cause = causes; cause < causes + count && cause->effect >= LEAST_SHARE * causes->effect;
         cause++) {
        json_t *with = json_array();
        for (size_t i = usual->inputs[cause->input].leader; i != NONE; i = usual->inputs[i].next)
            if (i != cause->input && means[i] > 0)
                json_array_append_new(with, json_from_text(config->inputs.items[i].name));
        json_array_append_new(ranking,
                              json_pack("{so sf so}", "input", json_from_text(config->inputs.items[cause->input].name),
                                        "effect", cause->effect, "with", with));
    }
    return ranking;
}

char *ranked_input_label(const json_t *input) {
    const size_t others = json_array_size(json_object_get(input, "with"));
    return others ? text_format("%s and %zu more", json_get_text(input, "input"), others)
                  : text_copy(json_get_text(input, "input"));
}
