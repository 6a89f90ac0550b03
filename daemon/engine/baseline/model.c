#include "daemon/engine/baseline/model.h"

#include <math.h>

#include "models/statistics.h"

static const char *const ROW_NAMES[ROW_OUTPUTS] = {"target", "time", "product"};

double scatter_at(const Scatter *scatter, double expected) {
    if (!(scatter->to > scatter->from))
        return scatter->at_from;
    const double place = (expected - scatter->from) / (scatter->to - scatter->from);
    return scatter->at_from + CLAMP(place, 0, 1) * (scatter->at_to - scatter->at_from);
}

json_t *baseline_notes_to_json(const BaselineNotes *notes) {
    const Scatter *scatter = &notes->scatter;
    const double ends[] = {scatter->from, scatter->to, scatter->at_from, scatter->at_to};
    return json_pack("{so so so sI sI sI sI sI so so so so}", "level", json_from_number(notes->level), "weights",
                     json_from_numbers(notes->weights, BASELINE_MOST_MEMBERS), "products",
                     json_from_numbers(notes->products, notes->product_count), "core_rows",
                     (json_int_t)notes->core_rows, "from", (json_int_t)notes->from, "to", (json_int_t)notes->to, "step",
                     (json_int_t)notes->step, "running", (json_int_t)notes->running, "scatter",
                     json_from_numbers(ends, COUNT_OF(ends)), "low", json_from_number(notes->low), "high",
                     json_from_number(notes->high), "noise", slow_noise_to_json(&notes->noise));
}

static bool read_notes(const json_t *json, BaselineNotes *notes) {
    const json_t *products = json_object_get(json, "products");
    double ends[4];
    BaselineNotes read = {.level = json_get_number(json, "level"),
                          .product_count = json_array_size(products),
                          .core_rows = (size_t)json_get_integer(json, "core_rows", 0),
                          .from = json_get_integer(json, "from", NO_TIME),
                          .to = json_get_integer(json, "to", NO_TIME),
                          .step = json_get_integer(json, "step", 0),
                          .running = json_get_integer(json, "running", 0),
                          .low = json_get_number(json, "low"),
                          .high = json_get_number(json, "high"),
                          .noise = slow_noise_from_json(json_object_get(json, "noise"))};
    if (read.step <= 0 || read.product_count > BASELINE_MOST_PRODUCTS ||
        !json_to_numbers(products, read.products, read.product_count) ||
        !json_to_numbers(json_object_get(json, "weights"), read.weights, BASELINE_MOST_MEMBERS) ||
        !json_to_numbers(json_object_get(json, "scatter"), ends, COUNT_OF(ends)))
        return false;
    read.scatter = (Scatter){ends[0], ends[1], ends[2], ends[3]};
    *notes = read;
    return true;
}

static ShortText product_column(size_t product) {
    ShortText name;
    snprintf(name.text, sizeof name.text, "product #%zu", product + 1);
    return name;
}

static void widen_row(const BaselineNotes *notes, const double *inputs, size_t count, double product, double *wide) {
    for (size_t i = 0; i < count; i++)
        wide[i] = inputs[i];
    for (size_t i = 0; i < notes->product_count; i++)
        wide[count + i] = isnan(product) ? (double)NAN : product == notes->products[i];
}

Dataset *baseline_widen(const Dataset *rows, const BaselineNotes *notes) {
    const size_t width = rows->inputs + notes->product_count;
    ShortText products[BASELINE_MOST_PRODUCTS];
    AUTO_FREE const char **names = NEW(const char *, width);
    for (size_t i = 0; i < rows->inputs; i++)
        names[i] = rows->input_names[i];
    for (size_t i = 0; i < notes->product_count; i++) {
        products[i] = product_column(i);
        names[rows->inputs + i] = products[i].text;
    }
    Dataset *wide = dataset_create(rows->rows, width, names, 1, ROW_NAMES);
    for (size_t r = 0; r < rows->rows; r++) {
        const double *outputs = rows->y + r * ROW_OUTPUTS;
        widen_row(notes, rows->x + r * rows->inputs, rows->inputs, outputs[ROW_PRODUCT], wide->x + r * width);
        wide->y[r] = outputs[ROW_TARGET];
    }
    return wide;
}

Dataset *baseline_rows_create(const MonitorConfig *monitor, size_t rows) {
    AUTO_FREE const char **names = NEW(const char *, monitor->inputs.count);
    for (size_t i = 0; i < monitor->inputs.count; i++)
        names[i] = monitor->inputs.items[i].name;
    return dataset_create(rows, monitor->inputs.count, names, ROW_OUTPUTS, ROW_NAMES);
}

static size_t find_column(const Dataset *rows, const char *name) {
    return text_find(name, (const char *const *)rows->input_names, rows->inputs);
}

/* The rows that a plain model file was trained on. An input that it lacks is NaN. */
static Dataset *rows_of_files(const ModelSet *set, const Dataset *columns) {
    const Dataset *found = NULL;
    for (size_t m = 0; m < set->members.count && !found; m++)
        found = model_rows(set->members.items[m]);
    if (!found)
        return NULL;
    Dataset *rows =
        dataset_create(found->rows, columns->inputs, (const char *const *)columns->input_names, ROW_OUTPUTS, ROW_NAMES);
    for (size_t i = 0; i < columns->inputs; i++) {
        const size_t source = find_column(found, columns->input_names[i]);
        for (size_t r = 0; r < rows->rows; r++)
            rows->x[r * rows->inputs + i] = source == NONE ? (double)NAN : found->x[r * found->inputs + source];
    }
    for (size_t r = 0; r < rows->rows; r++) {
        rows->y[r * ROW_OUTPUTS + ROW_TARGET] = found->y[r * found->outputs];
        rows->y[r * ROW_OUTPUTS + ROW_PRODUCT] = NAN;
    }
    return rows;
}

static BaselineNotes notes_of_files(const ModelSet *set, const Dataset *rows) {
    double error = NAN;
    for (size_t m = 0; m < set->members.count; m++)
        if (model_scores(set->members.items[m], 0))
            error = fmax(error, model_scores(set->members.items[m], 0)->rmse);
    return (BaselineNotes){.core_rows = rows ? rows->rows : 0,
                           .from = NO_TIME,
                           .to = NO_TIME,
                           .scatter = {.at_from = error > 0 ? error : (double)NAN},
                           .low = -NORMAL_95TH_PERCENTILE,
                           .high = NORMAL_95TH_PERCENTILE};
}

static void connect_members(Baseline *baseline, const Dataset *wide) {
    size_t total = 0;
    for (size_t m = 0; m < baseline->set->members.count; m++)
        total += model_input_count(baseline->set->members.items[m]);
    baseline->sources = NEW(size_t, total);
    baseline->arranged = NEW(double, total);
    baseline->wide = NEW(double, wide->inputs);
    for (size_t m = 0, at = 0; m < baseline->set->members.count; m++)
        for (size_t i = 0; i < model_input_count(baseline->set->members.items[m]); i++)
            baseline->sources[at++] = find_column(wide, model_input_name(baseline->set->members.items[m], i));
}

Baseline *baseline_create(ModelSet *set, const Dataset *columns) {
    Baseline *baseline = NEW(Baseline, 1);
    *baseline = (Baseline){.set = model_set_share(set), .inputs = columns->inputs};
    baseline->calibrated = set->rows && set->rows->inputs == columns->inputs && set->rows->outputs == ROW_OUTPUTS &&
                           set->members.count <= BASELINE_MOST_MEMBERS && read_notes(set->notes, &baseline->notes) &&
                           baseline->notes.core_rows <= set->rows->rows;
    baseline->rows = baseline->calibrated ? dataset_copy(set->rows) : rows_of_files(set, columns);
    if (!baseline->calibrated)
        baseline->notes = notes_of_files(set, baseline->rows);
    const Dataset none = dataset_slice(columns, 0, 0);
    AUTO(Dataset) wide = baseline_widen(baseline->rows ? baseline->rows : &none, &baseline->notes);
    connect_members(baseline, wide);
    baseline->experience =
        experience_create(wide->x, wide->rows, wide->inputs, wide->inputs, baseline->notes.core_rows);
    return baseline;
}

void baseline_destroy(Baseline *baseline) {
    if (!baseline)
        return;
    model_set_release(baseline->set);
    dataset_destroy(baseline->rows);
    experience_destroy(baseline->experience);
    free(baseline->sources);
    free(baseline->wide);
    free(baseline->arranged);
    free(baseline);
}

double baseline_product_code(const Frame *frame) {
    return *frame->product ? text_code(frame->product) : (double)NAN;
}

double baseline_member_says(const Baseline *baseline, size_t member) {
    const size_t *sources = baseline->sources;
    for (size_t m = 0; m < member; m++)
        sources += model_input_count(baseline->set->members.items[m]);
    const Model *model = baseline->set->members.items[member];
    for (size_t i = 0, count = model_input_count(model); i < count; i++)
        baseline->arranged[i] = sources[i] == NONE ? (double)NAN : baseline->wide[sources[i]];
    double said = NAN;
    model_predict(model, baseline->arranged, &said);
    return said;
}

double baseline_expect(const Baseline *baseline, const double *inputs, double product) {
    const size_t members = baseline->set->members.count;
    widen_row(&baseline->notes, inputs, baseline->inputs, product, baseline->wide);
    double expected = baseline->notes.level;
    for (size_t m = 0; m < members; m++)
        expected += baseline_member_says(baseline, m) *
                    (baseline->calibrated ? baseline->notes.weights[m] : 1 / (double)members);
    return expected;
}

Familiarity baseline_familiarity(const Baseline *baseline) {
    return baseline->experience ? experience_judge(baseline->experience, baseline->wide) : FAMILIAR;
}

static void find_effects(const Baseline *baseline, const double *inputs, double product, double *effects) {
    AUTO_FREE double *changed = COPY(inputs, baseline->inputs);
    const double expected = baseline_expect(baseline, inputs, product);
    for (size_t i = 0; i < baseline->inputs; i++) {
        changed[i] = baseline->experience ? experience_mean(baseline->experience, i) : (double)NAN;
        effects[i] = expected - baseline_expect(baseline, changed, product);
        changed[i] = inputs[i];
    }
}

static size_t largest_of(const double *values, size_t count) {
    size_t largest = NONE;
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i]) > (largest == NONE ? 0 : fabs(values[largest])))
            largest = i;
    return largest;
}

json_t *baseline_influences(const Baseline *baseline, const MonitorConfig *monitor, const Frame *frame) {
    json_t *influences = json_array();
    AUTO_FREE double *effects = NEW(double, baseline->inputs);
    if (frame->features)
        find_effects(baseline, frame->features, baseline_product_code(frame), effects);
    for (size_t next; (next = largest_of(effects, baseline->inputs)) != NONE; effects[next] = 0)
        json_array_append_new(influences,
                              json_pack("{so so}", "input", json_from_text(monitor->inputs.items[next].name), "effect",
                                        json_from_number(effects[next])));
    return influences;
}

size_t baseline_main_input(const Baseline *baseline) {
    enum { PROBES = 40 };
    AUTO_FREE double *effects = NEW(double, baseline->inputs);
    AUTO_FREE double *totals = NEW(double, baseline->inputs);
    for (size_t p = 0; baseline->rows && baseline->rows->rows > 0 && p < PROBES; p++) {
        const size_t r = p * baseline->rows->rows / PROBES;
        find_effects(baseline, baseline->rows->x + r * baseline->inputs,
                     baseline->rows->y[r * ROW_OUTPUTS + ROW_PRODUCT], effects);
        for (size_t i = 0; i < baseline->inputs; i++)
            totals[i] += fabs(effects[i]);
    }
    return largest_of(totals, baseline->inputs);
}
