/* Model files and sets. The checksum is made right first, as it would otherwise turn away nearly every input. */
#include "daemon/cli/model_print.h"
#include "daemon/engine/model_set.h"
#include "models/model_parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(const Model *model) {
    enum { ROWS = 19 };
    AUTO_FREE double *inputs = NEW(double, (ROWS * model_input_count(model)));
    AUTO_FREE double *outputs = NEW(double, (ROWS * model_output_count(model)));
    model_predict_rows(model, inputs, ROWS, outputs);
    AUTO(FILE) nowhere = fopen("/dev/null", "w");
    model_print(model, nowhere);

    AUTO(json_t) saved = model_to_json(model, WITH_ROWS);
    AUTO(Model) again = NULL;
    Error error;
    if (model_from_json(saved, &again, &error) != OK || model_checksum(again) != model_checksum(model))
        abort();
}

static void use_set(ModelSet *set) {
    if (!model_set_is_trained(set))
        return;
    model_set_prepare(set);
    const ModelQuery query = row_query(set->rows, 0);
    predictor_predict(set->predictor, &query, DEVIATION_EXACT);
    json_decref(predictor_members(set->predictor, &query));
    json_decref(model_set_to_json(set));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO(json_t) json = json_loadb((const char *)data, size, 0, NULL);
    AUTO(Model) model = NULL;
    AUTO(ModelSet) set = NULL;
    Error error;
    if (json_is_object(json_object_get(json, "set"))) {
        json_t *part;
        size_t i;
        json_array_foreach (json_object_get(json_object_get(json, "set"), "members"), i, part)
            if (json_is_object(part))
                model_json_seal(part);
        model_set_json_seal(json);
        if (model_set_from_json(json, &set, &error) == OK)
            use_set(set);
        return 0;
    }
    if (json_is_object(json))
        model_json_seal(json);
    if (json && model_from_json(json, &model, &error) == OK)
        use(model);
    return 0;
}
