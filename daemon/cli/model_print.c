#include "daemon/cli/model_print.h"

#include <inttypes.h>

#include "base/plain_text.h"
#include "daemon/cli/columns.h"

static bool lists(const json_t *object, const char *key, const char *text) {
    const json_t *texts = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (text_equal(json_string_value(json_array_get(texts, i)), text))
            return true;
    return false;
}

bool description_uses(const json_t *description, const char *target, const char *input) {
    const json_t *parts = json_object_get(description, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (lists(json_array_get(parts, i), "targets", target) && lists(json_array_get(parts, i), "inputs", input))
            return true;
    return false;
}

static void print_list(const char *label, const json_t *texts, const char *separator, FILE *stream) {
    AUTO_FREE char *joined = json_join(texts, separator);
    if (*joined)
        fprintf(stream, "%s%s\n", label, text_make_plain(joined));
}

static void print_each(const char *label, const json_t *texts, FILE *stream) {
    for (size_t i = 0; i < json_array_size(texts); i++) {
        AUTO(json_t) one = json_pack("[O]", json_array_get(texts, i));
        print_list(label, one, "", stream);
    }
}

static void add_number(Columns *table, const json_t *object, const char *key) {
    columns_text(table, number_rounded(json_get_number(object, key), 4).text);
}

static void print_table(const Columns *table, size_t rows, FILE *stream) {
    if (rows == 0)
        return;
    fputc('\n', stream);
    columns_print(table, stream);
}

static void print_grades(const json_t *description, bool several, FILE *stream) {
    const json_t *grades = json_object_get(description, "grades");
    AUTO(Columns) table = columns_create("Target|Input|>Grey grade|");
    for (size_t i = 0; i < json_array_size(grades); i++) {
        const json_t *grade = json_array_get(grades, i);
        const char *target = json_get_text(grade, "target"), *input = json_get_text(grade, "input");
        columns_text(table, several ? target : NULL);
        columns_text(table, input);
        columns_format(table, "%.3f", json_get_number(grade, "grade"));
        columns_text(table, description_uses(description, target, input) ? NULL : "screened out");
    }
    print_table(table, json_array_size(grades), stream);
}

static void print_comparison(const json_t *description, bool several, FILE *stream) {
    const json_t *compared = json_object_get(description, "compared");
    AUTO(Columns) table = columns_create("Target|Compared|>RMSE|");
    for (size_t i = 0; i < json_array_size(compared); i++) {
        const json_t *entry = json_array_get(compared, i);
        columns_text(table, several ? json_get_text(entry, "target") : NULL);
        columns_list(table, json_object_get(entry, "methods"), " + ");
        add_number(table, entry, "rmse");
        columns_text(table, json_get_flag(entry, "chosen") ? "chosen" : NULL);
    }
    print_table(table, json_array_size(compared), stream);
}

static void add_settings(Columns *table, const json_t *part) {
    const char *method = json_get_text(part, "method");
    if (text_equal(method, method_name(METHOD_SVR)))
        columns_format(table, "C %g, gamma %g, epsilon %g; %g support vectors", json_get_number(part, "c"),
                       json_get_number(part, "gamma"), json_get_number(part, "epsilon"),
                       json_get_number(part, "support_vectors"));
    else if (text_equal(method, method_name(METHOD_NN)))
        columns_format(table, "%g hidden neurons, decay %g; %g averaged", json_get_number(part, "hidden"),
                       json_get_number(part, "decay"), json_get_number(part, "networks"));
    else
        columns_format(table, "penalty %g", json_get_number(part, "penalty"));
}

static void print_parts(const json_t *description, bool several, FILE *stream) {
    const json_t *parts = json_object_get(description, "parts");
    AUTO(Columns) table = columns_create("Target|Method|>Share|>Inputs|Scaling|Settings|Logarithm of");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        columns_list(table, several ? json_object_get(part, "targets") : NULL, ", ");
        columns_text(table, json_get_text(part, "method"));
        columns_format(table, "%.0f%%", 100 * json_get_number(part, "share"));
        columns_format(table, "%zu", json_array_size(json_object_get(part, "inputs")));
        columns_text(table, json_get_text(part, "scaling"));
        add_settings(table, part);
        columns_list(table, json_object_get(part, "logged"), ", ");
    }
    print_table(table, json_array_size(parts), stream);
}

static void print_scores(const json_t *targets, FILE *stream) {
    static const char *const kinds[][2] = {{"cv", "cross-validation"}, {"holdout", "holdout"}};
    static const char *const keys[] = {"rows", "mae", "mre", "rmse", "tic", "mse", "mape", "r2"};
    AUTO(Columns) table = columns_create("Target|Scored by|>Rows|>MAE|>MRE|>RMSE|>TIC|>MSE|>MAPE %|>R2");
    size_t rows = 0;
    bool zeros = false;
    for (size_t i = 0; i < json_array_size(targets) * COUNT_OF(kinds); i++) {
        const json_t *target = json_array_get(targets, i / COUNT_OF(kinds));
        const json_t *scores = json_object_get(target, kinds[i % COUNT_OF(kinds)][0]);
        if (!json_is_object(scores))
            continue;
        columns_text(table, json_get_text(target, "name"));
        columns_text(table, kinds[i % COUNT_OF(kinds)][1]);
        for (size_t key = 0; key < COUNT_OF(keys); key++)
            add_number(table, scores, keys[key]);
        zeros |= json_get_integer(scores, "zero_targets", 0) > 0;
        rows++;
    }
    print_table(table, rows, stream);
    if (zeros)
        fputs("MRE and MAPE are undefined where the target is zero in some row.\n", stream);
}

static void print_heading(const json_t *description, FILE *stream) {
    const char *method = json_get_text(description, "method");
    const int64_t rows = json_get_integer(description, "rows", 0);
    fprintf(stream, "Model %s: %s, seed %" PRId64, json_get_text(description, "checksum"),
            text_equal(method, method_name(METHOD_AUTO)) ? "several methods" : method,
            json_get_integer(description, "seed", 0));
    if (rows > 0)
        fprintf(stream, ", with %" PRId64 " training rows", rows);
    fputc('\n', stream);
}

void model_description_print(const json_t *description, FILE *stream) {
    const json_t *targets = json_object_get(description, "targets");
    const bool several = json_array_size(targets) > 1;
    print_heading(description, stream);
    print_list("Inputs: ", json_object_get(description, "inputs"), ", ", stream);
    print_list("Dropped as constant: ", json_object_get(description, "constant_inputs"), ", ", stream);
    print_grades(description, several, stream);
    print_comparison(description, several, stream);
    print_parts(description, several, stream);
    print_scores(targets, stream);
    print_each("Note: ", json_object_get(description, "notes"), stream);
}

void model_print(const Model *model, FILE *stream) {
    AUTO(json_t) description = model_describe(model);
    model_description_print(description, stream);
    print_each("Warning: ", json_object_get(description, "warnings"), stream);
}
