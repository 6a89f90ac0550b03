#include <inttypes.h>

#include "models/model_parts.h"

static json_t *names_of(const Scaling *scaling, char *const *names, bool only_logged) {
    json_t *list = json_array();
    for (size_t k = 0; k < scaling->count; k++)
        if (!only_logged || scaling->columns[k].knee > 0)
            json_array_append_new(list, json_from_text(names[scaling->columns[k].source]));
    return list;
}

static json_t *describe_part(const Part *part, const Dataset *names) {
    json_t *json = tuning_to_json(&part->tuning);
    json_object_set_new(json, "scaling", json_string(part->standardized ? "standard" : "range"));
    if (part->tuning.method != METHOD_RIDGE)
        json_object_set_new(json, part->tuning.method == METHOD_SVR ? "support_vectors" : "networks",
                            json_integer((json_int_t)part->units));
    json_object_update_new(json, json_pack("{sf so so so}", "share", part->share, "targets",
                                           names_of(&part->targets, names->output_names, false), "inputs",
                                           names_of(&part->inputs, names->input_names, false), "logged",
                                           names_of(&part->inputs, names->input_names, true)));
    return json;
}

static json_t *describe_inputs(const Model *model, bool read) {
    json_t *list = json_array();
    for (size_t input = 0; input < model->rows->inputs; input++)
        if (model_reads_input(model, input) == read)
            json_array_append_new(list, json_from_text(model->rows->input_names[input]));
    return list;
}

json_t *model_describe(const Model *model) {
    json_t *targets = json_array(), *parts = json_array();
    for (size_t output = 0; output < model->rows->outputs; output++)
        json_array_append_new(targets, json_pack("{so so?}", "name", json_from_text(model->rows->output_names[output]),
                                                 "cv", model->scores ? scores_to_json(&model->scores[output]) : NULL));
    for (size_t i = 0; i < model->parts.count; i++)
        json_array_append_new(parts, describe_part(&model->parts.items[i], model->rows));
    const Method method = model_method(model);
    json_t *json =
        json_pack("{ss so so so? so so sI sI so}", "method", method_name(method), "inputs",
                  describe_inputs(model, true), "unused_inputs", describe_inputs(model, false), "cv",
                  model->scores ? scores_to_json(model->scores) : NULL, "targets", targets, "parts", parts, "rows",
                  (json_int_t)json_get_integer(model->training, "rows", (int64_t)model->rows->rows), "seed",
                  (json_int_t)model->seed, "checksum", json_sprintf("%016" PRIx64, model_checksum(model)));
    AUTO(json_t) training = json_deep_copy(model->training);
    json_object_update_missing(json, training);
    return json;
}
