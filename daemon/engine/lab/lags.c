#include "daemon/engine/lab/lags.h"

enum { STEPS_IN_A_GAP = 16, MOST_FEATURES = 600, PERIODS_TO_SPLIT_A_STEP = 8 };

/* However rare the results, the windows reach back no further than a line's memory could. */
#define LONGEST_STEP (2 * HOUR)

_Static_assert(MAX_LAGS < (int)MAX_WINDOWS, "a window for each lag and the current value");

Duration lab_step(const MonitorConfig *config, Duration spacing, Duration gap) {
    const Duration finest = MAX(config->period, spacing), wanted = MIN(gap / STEPS_IN_A_GAP, LONGEST_STEP);
    return finest * MAX(1, (wanted + finest / 2) / finest);
}

bool lab_step_is_off(Duration step, Duration wanted) {
    return step >= 2 * wanted || wanted >= 2 * step;
}

Lags lab_lags(const MonitorConfig *config, Duration step) {
    static const Lags choices[] = {{.count = 10, .edges = {0, 0.25, 1, 2, 4, 6, 9, 13, 18, 24, 32}},
                                   {.count = 9, .edges = {0, 1, 2, 4, 6, 9, 13, 18, 24, 32}},
                                   {.count = 3, .edges = {0, 2, 8, 32}},
                                   {.count = 0}};
    const Lags *choice = choices + (step < PERIODS_TO_SPLIT_A_STEP * config->period);
    while (choice->count && feature_count(config, choice) > MOST_FEATURES)
        choice++;
    Lags lags = *choice;
    lags.step = step;
    return lags;
}

bool lab_lags_equal(const Lags *a, const Lags *b) {
    bool equal = a->step == b->step && a->count == b->count;
    for (size_t i = 0; equal && i <= a->count; i++)
        equal = a->edges[i] == b->edges[i];
    return equal;
}

Layout lab_layout(size_t inputs, const Lags *lags) {
    Layout layout = {.inputs = inputs, .windows = 1 + lags->count};
    for (size_t i = 0; i < lags->count; i++)
        layout.widths[1 + i] = lags->edges[i + 1] - lags->edges[i];
    /* The current value stands for a whole step, unless samples come so fast that the first step is split. */
    layout.widths[0] = lags->count && lags->edges[1] < 1 ? lags->edges[1] / 4 : 1;
    return layout;
}

json_t *lab_lags_to_json(const Lags *lags) {
    return json_pack("{sI so}", "step", (json_int_t)lags->step, "edges",
                     json_from_numbers(lags->edges, lags->count + 1));
}

Lags lab_lags_from_json(const json_t *json) {
    enum { FURTHEST_EDGE = 64 };
    const json_t *edges = json_object_get(json, "edges");
    Lags lags = {.step = json_get_integer(json, "step", 0), .count = json_array_size(edges) - 1};
    bool sound = lags.step > 0 && lags.step < 366 * DAY && lags.count <= MAX_LAGS &&
                 json_to_numbers(edges, lags.edges, lags.count + 1) && lags.edges[0] == 0;
    for (size_t i = 0; sound && i < lags.count; i++)
        sound = lags.edges[i] < lags.edges[i + 1] && lags.edges[i + 1] <= FURTHEST_EDGE;
    return sound ? lags : (Lags){0};
}

Dataset *lab_rows_create(const MonitorConfig *config, const Lags *lags, size_t rows) {
    const size_t width = feature_count(config, lags);
    AUTO_FREE char **names = NEW(char *, width);
    for (size_t i = 0; i < width; i++)
        names[i] = feature_name(config, lags, i);
    Dataset *created = evidence_create(rows, width, (const char *const *)names);
    for (size_t i = 0; i < width; i++)
        free(names[i]);
    return created;
}
