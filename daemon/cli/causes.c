#include "daemon/cli/causes.h"

#include <math.h>

ShortText effect_text(double effect) {
    ShortText text = {""};
    if (!isnan(effect))
        snprintf(text.text, sizeof text.text, "%s%s", effect > 0 ? "+" : "", number_rounded(effect, 2).text);
    return text;
}

void print_causes(const json_t *causes) {
    if (!json_array_size(causes))
        return;
    AUTO(Columns) columns = columns_create("CAUSE|>EFFECT|>LEVEL|>USUAL|UNITS|TOGETHER WITH");
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i), *with = json_object_get(cause, "with");
        const char *first = json_string_value(json_array_get(with, 0));
        columns_text(columns, json_get_text(cause, "input"));
        columns_text(columns, effect_text(json_get_number(cause, "effect")).text);
        columns_number(columns, json_get_number(cause, "level"), 4);
        columns_number(columns, json_get_number(cause, "usual"), 4);
        columns_text(columns, json_get_text(cause, "units"));
        if (json_array_size(with) > 1)
            columns_format(columns, "%s and %zu more", first, json_array_size(with) - 1);
        else
            columns_text(columns, first);
    }
    putchar('\n');
    columns_print(columns, stdout);
}
