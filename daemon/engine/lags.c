#include "daemon/engine/lags.h"

char *feature_name(const MonitorConfig *monitor, const Lags *lags, size_t feature) {
    const char *input = monitor->inputs.items[feature % monitor->inputs.count].name;
    const size_t edge = feature / monitor->inputs.count;
    return edge ? text_format("%s@%g-%g", input, lags->edges[edge - 1], lags->edges[edge]) : text_copy(input);
}

bool lags_equal(const Lags *a, const Lags *b) {
    bool equal = a->step == b->step && a->count == b->count;
    for (size_t i = 0; equal && i <= a->count; i++)
        equal = a->edges[i] == b->edges[i];
    return equal;
}

FeatureLayout lags_layout(const Lags *lags, size_t inputs) {
    FeatureLayout layout = {.inputs = inputs, .windows = 1 + lags->count};
    for (size_t i = 0; i < lags->count; i++)
        layout.widths[1 + i] = lags->edges[i + 1] - lags->edges[i];
    /* The current value stands for a whole step, unless samples come so fast that the first step is split. */
    layout.widths[0] = lags->count && lags->edges[1] < 1 ? lags->edges[1] / 4 : 1;
    return layout;
}

TrainingRows *monitor_rows_create(const MonitorConfig *monitor, const Lags *lags, size_t capacity) {
    const FeatureLayout layout = lags_layout(lags, monitor->inputs.count);
    TrainingRows *rows = training_rows_create(&layout, NULL, capacity);
    for (size_t i = 0; i < layout_width(&layout); i++) {
        free(rows->names[i]);
        rows->names[i] = feature_name(monitor, lags, i);
    }
    return rows;
}

json_t *lags_to_json(const Lags *lags) {
    return json_pack("{sI so}", "step", (json_int_t)lags->step, "edges",
                     json_from_numbers(lags->edges, lags->count + 1));
}

Lags lags_from_json(const json_t *json) {
    enum { FURTHEST_EDGE = 64 };
    const json_t *edges = json_object_get(json, "edges");
    Lags lags = {.step = json_get_integer(json, "step", 0), .count = json_array_size(edges) - 1};
    bool sound = lags.step > 0 && lags.step < 366 * DAY && lags.count <= MAX_LAGS &&
                 json_to_numbers(edges, lags.edges, lags.count + 1) && lags.edges[0] == 0;
    for (size_t i = 0; sound && i < lags.count; i++)
        sound = lags.edges[i] < lags.edges[i + 1] && lags.edges[i + 1] <= FURTHEST_EDGE;
    return sound ? lags : (Lags){0};
}
