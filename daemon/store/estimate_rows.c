#include "daemon/store/estimate_rows.h"

#include <math.h>

#include "daemon/store/columns.h"

enum { MOST_ROWS = 1 << 22 };

void estimate_rows_free(EstimateRows *rows) {
    text_list_free(&rows->texts);
    free(rows->rows.items);
}

EstimateRow estimate_to_row(const Estimate *estimate) {
    const double value = estimate->value;
    return (EstimateRow){
        .time = estimate->time,
        .numbers = {value, estimate->low, estimate->high, estimate->measured, estimate->bias, value, value, 1},
        .state = estimate->state,
        .model = estimate->model,
        .product = estimate->product,
        .reason = estimate->reason};
}

Estimate estimate_from_row(const EstimateRow *row) {
    Estimate estimate = {.time = row->time,
                         .value = row->numbers[FIELD_VALUE],
                         .low = row->numbers[FIELD_LOW],
                         .high = row->numbers[FIELD_HIGH],
                         .measured = row->numbers[FIELD_MEASURED],
                         .bias = row->numbers[FIELD_BIAS],
                         .state = row->state,
                         .model = row->model};
    memcpy(estimate.product, row->product, strnlen(row->product, sizeof estimate.product - 1));
    memcpy(estimate.reason, row->reason, strnlen(row->reason, sizeof estimate.reason - 1));
    return estimate;
}

static const char *keep_text(EstimateRows *rows, const char *text, const char *last) {
    if (strcmp(text, last) == 0)
        return last;
    PUSH(rows->texts, text_copy(text));
    return rows->texts.items[rows->texts.count - 1];
}

void estimate_rows_add(EstimateRows *rows, EstimateRow row) {
    const EstimateRow *last = rows->rows.count ? &rows->rows.items[rows->rows.count - 1] : NULL;
    row.product = keep_text(rows, row.product, last ? last->product : "");
    row.reason = keep_text(rows, row.reason, last ? last->reason : "");
    PUSH(rows->rows, row);
}

void estimate_rows_pack(Bytes *out, const EstimateRows *rows, bool summaries) {
    const EstimateRow *items = rows->rows.items;
    const size_t count = rows->rows.count;
    AUTO_SCRATCH scratch = scratch_create(count);
    put_unsigned(out, count);
    for (size_t i = 0; i < count; i++)
        scratch.integers[i] = items[i].time;
    pack_integers(out, scratch.integers, count);
    for (size_t i = 0; i < count; i++)
        scratch.integers[i] = items[i].state;
    pack_integers(out, scratch.integers, count);
    for (size_t i = 0; i < count; i++)
        scratch.integers[i] = items[i].model;
    pack_integers(out, scratch.integers, count);
    for (size_t i = 0; i < count; i++)
        scratch.texts[i] = items[i].product;
    pack_texts(out, scratch.texts, count);
    for (size_t i = 0; i < count; i++)
        scratch.texts[i] = items[i].reason;
    pack_texts(out, scratch.texts, count);
    for (size_t field = 0; field < (summaries ? FIELD_COUNT : FIELD_MIN); field++) {
        for (size_t i = 0; i < count; i++)
            scratch.numbers[i] = items[i].numbers[field];
        pack_numbers(out, scratch.numbers, count, UNSCALED, scratch.integers);
    }
}

static void unpack_labels(Reader *in, EstimateRow *items, size_t count, Scratch scratch) {
    unpack_integers(in, scratch.integers, count);
    for (size_t i = 0; i < count; i++)
        items[i].time = scratch.integers[i];
    unpack_integers(in, scratch.integers, count);
    for (size_t i = 0; i < count; i++) {
        items[i].state = (MonitorState)scratch.integers[i];
        *in->damaged |= (uint64_t)scratch.integers[i] >= STATE_COUNT;
    }
    unpack_integers(in, scratch.integers, count);
    for (size_t i = 0; i < count; i++)
        items[i].model = (int)scratch.integers[i];
    unpack_texts(in, scratch.texts, count);
    for (size_t i = 0; i < count; i++)
        items[i].product = scratch.texts[i] ? scratch.texts[i] : "";
    unpack_texts(in, scratch.texts, count);
    for (size_t i = 0; i < count; i++)
        items[i].reason = scratch.texts[i] ? scratch.texts[i] : "";
}

void estimate_rows_unpack(Reader *in, EstimateRows *rows, bool summaries) {
    const size_t count = take_count(in, MOST_ROWS);
    AUTO_SCRATCH scratch = scratch_create(count);
    rows->rows.count = 0;
    RESERVE(rows->rows, count);
    EstimateRow *items = rows->rows.items;
    unpack_labels(in, items, count, scratch);
    for (size_t field = 0; field < (summaries ? FIELD_COUNT : FIELD_MIN); field++) {
        unpack_numbers(in, scratch.numbers, count, scratch.integers);
        for (size_t i = 0; i < count; i++)
            items[i].numbers[field] = scratch.numbers[i];
    }
    for (size_t i = 0; !summaries && i < count; i++) {
        items[i].numbers[FIELD_MIN] = items[i].numbers[FIELD_MAX] = items[i].numbers[FIELD_VALUE];
        items[i].numbers[FIELD_WEIGHT] = 1;
    }
    rows->rows.count = *in->damaged ? 0 : count;
}

static void add_means(Summary *summary, const EstimateRow *row) {
    const double weight = row->numbers[FIELD_WEIGHT];
    for (size_t field = 0; field < FIELD_MIN; field++) {
        if (isnan(row->numbers[field]))
            continue;
        summary->row.numbers[field] += weight * row->numbers[field];
        summary->weights[field] += weight;
    }
}

bool summary_add(Summary *summary, const EstimateRow *row) {
    const bool has_value = !isnan(row->numbers[FIELD_VALUE]), had_value = summary->weights[FIELD_VALUE] > 0;
    if (had_value && !has_value)
        return false;
    if (summary_is_empty(summary) || has_value != had_value) {
        const Time start = summary_is_empty(summary) ? row->time : summary->row.time;
        *summary = (Summary){.row = {.time = start, .numbers = {[FIELD_MIN] = NAN, [FIELD_MAX] = NAN}}};
    }
    double *numbers = summary->row.numbers;
    add_means(summary, row);
    numbers[FIELD_MIN] = fmin(numbers[FIELD_MIN], row->numbers[FIELD_MIN]);
    numbers[FIELD_MAX] = fmax(numbers[FIELD_MAX], row->numbers[FIELD_MAX]);
    numbers[FIELD_WEIGHT] += row->numbers[FIELD_WEIGHT];
    summary->row.model = row->model;
    summary->row.state = row->state;
    return true;
}

EstimateRow summary_take(Summary *summary) {
    EstimateRow row = summary->row;
    for (size_t field = 0; field < FIELD_MIN; field++)
        row.numbers[field] = summary->weights[field] > 0 ? row.numbers[field] / summary->weights[field] : (double)NAN;
    *summary = (Summary){0};
    return row;
}
