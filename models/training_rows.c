#include "models/training_rows.h"

#include <math.h>
#include <xxhash.h>

RowKey row_key(const double *facts, size_t count) {
    return (RowKey)(XXH3_64bits(facts, count * sizeof *facts) >> 11);
}

ProductId product_id(double code) {
    const double without_negative_zero = code + 0;
    return isfinite(code) ? 1 + row_key(&without_negative_zero, 1) / 2 : NO_PRODUCT;
}

Hindcast hindcast_none(void) {
    Hindcast hindcast = {.value = NAN, .deviation = NAN, .drift = NAN};
    for (MemberKind kind = 0; kind < MEMBER_KIND_COUNT; kind++)
        hindcast.members[kind] = NAN;
    return hindcast;
}

Observation observation_of(RowKey key, double value, Time time, Time reported, ProductId product) {
    return (Observation){key, time, reported, product, value, .hindcast = hindcast_none()};
}

static void reserve(TrainingRows *rows, size_t capacity) {
    rows->capacity = capacity;
    RESIZE(rows->features, MAX(capacity * layout_width(&rows->layout), 1));
    RESIZE(rows->observations, MAX(capacity, 1));
}

TrainingRows *training_rows_create(const FeatureLayout *layout, const char *const *names, size_t capacity) {
    TrainingRows *rows = NEW(TrainingRows, 1);
    rows->layout = *layout;
    rows->names = NEW(char *, layout_width(layout));
    for (size_t i = 0; i < layout_width(layout); i++)
        rows->names[i] = names ? text_copy(names[i]) : text_format("x%zu", i + 1);
    reserve(rows, capacity);
    return rows;
}

void training_rows_destroy(TrainingRows *rows) {
    if (!rows)
        return;
    for (size_t i = 0; i < layout_width(&rows->layout); i++)
        free(rows->names[i]);
    free(rows->names);
    free(rows->features);
    free(rows->observations);
    free(rows);
}

void training_rows_add(TrainingRows *rows, const double *features, size_t known, const Observation *observation) {
    if (rows->count == rows->capacity)
        reserve(rows, rows->capacity + rows->capacity / 2 + 16);
    const size_t width = layout_width(&rows->layout);
    double *added = row_features(rows, rows->count);
    if (known)
        memcpy(added, features, MIN(known, width) * sizeof *added);
    for (size_t i = known; i < width; i++)
        added[i] = NAN;
    rows->observations[rows->count++] = *observation;
}

TrainingRows *training_rows_copy(const TrainingRows *rows, const bool *kept) {
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++)
        count += !kept || kept[row];
    TrainingRows *copy = training_rows_create(&rows->layout, (const char *const *)rows->names, count);
    for (size_t row = 0; row < rows->count; row++)
        if (!kept || kept[row])
            training_rows_add(copy, row_features(rows, row), layout_width(&rows->layout), &rows->observations[row]);
    copy->changes = rows->changes;
    return copy;
}

TrainingRows training_rows_slice(const TrainingRows *rows, size_t first, size_t count) {
    return (TrainingRows){
        rows->layout, rows->names, count, count, row_features(rows, first), rows->observations + first, rows->changes};
}

Changes changes_since_rows(const Changes *changes, const TrainingRows *rows) {
    Time oldest = NEVER;
    for (size_t row = 0; changes->count && row < rows->count; row++)
        oldest = MIN(oldest, rows->observations[row].time);
    return changes_after(changes, oldest);
}

double *training_rows_values(const TrainingRows *rows) {
    double *values = NEW(double, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        values[row] = rows->observations[row].value;
    return values;
}

enum { FEWEST_VALUES = 5 };

size_t training_rows_unlearnt_input(const TrainingRows *rows) {
    for (size_t input = 0; input < rows->layout.inputs; input++) {
        size_t known = 0;
        for (size_t row = 0; row < rows->count && known < FEWEST_VALUES; row++)
            known += isfinite(row_features(rows, row)[input]) ? 1 : 0;
        if (known < MIN(FEWEST_VALUES, rows->count))
            return input;
    }
    return NONE;
}
