/* Model files. The checksum is made right first, as it would otherwise turn away nearly every input. */
#include "daemon/cli/model_print.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO(json_t) json = json_loadb((const char *)data, size, 0, NULL);
    AUTO(Model) model = NULL;
    Error error;
    if (json_is_object(json))
        model_json_seal(json);
    if (json && model_from_json(json, &model, &error) == OK)
        use(model);
    return 0;
}
