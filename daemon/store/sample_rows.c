#include "daemon/store/sample_rows.h"

void sample_rows_clear(SampleRows *rows) {
    rows->rows.count = rows->samples.count = rows->text_places.count = rows->letters.count = 0;
}

void sample_rows_free(SampleRows *rows) {
    free(rows->rows.items);
    free(rows->samples.items);
    free(rows->text_places.items);
    free(rows->letters.items);
    free(rows->batch_texts.items);
}

void sample_rows_set_text(SampleRows *rows, size_t sample, const char *text) {
    if (!text && sample >= rows->text_places.count)
        return;
    while (rows->text_places.count <= sample)
        PUSH(rows->text_places, 0);
    rows->text_places.items[sample] = text ? (uint32_t)rows->letters.count + 1 : 0;
    if (text)
        put_bytes(&rows->letters, text, strlen(text) + 1);
}

void sample_rows_add(SampleRows *rows, const SampleBatch *batch) {
    if (batch->count == 0)
        return;
    const size_t start = rows->samples.count;
    PUSH(rows->rows, (SampleRow){batch->time, batch->spacing, start, start + batch->count});
    RESERVE(rows->samples, batch->count);
    memcpy(rows->samples.items + start, batch->samples, batch->count * sizeof(Sample));
    rows->samples.count += batch->count;
    for (size_t i = 0; batch->texts && i < batch->count; i++)
        if (batch->texts[i])
            sample_rows_set_text(rows, start + i, batch->texts[i]);
}

void sample_rows_add_one(SampleRows *rows, Time time, Duration spacing, Sample sample, const char *text) {
    const SampleRow *last = rows->rows.count ? &rows->rows.items[rows->rows.count - 1] : NULL;
    if (!last || last->time != time || last->spacing != spacing)
        PUSH(rows->rows, (SampleRow){time, spacing, rows->samples.count, rows->samples.count});
    if (text)
        sample_rows_set_text(rows, rows->samples.count, text);
    PUSH(rows->samples, sample);
    rows->rows.items[rows->rows.count - 1].end++;
}

SampleBatch sample_rows_batch(SampleRows *rows, size_t row) {
    const SampleRow *found = &rows->rows.items[row];
    SampleBatch batch = {found->time, found->spacing, rows->samples.items + found->start, found->end - found->start,
                         NULL};
    if (found->start >= rows->text_places.count)
        return batch;
    RESERVE(rows->batch_texts, batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        rows->batch_texts.items[i] = sample_rows_text(rows, found->start + i);
        if (rows->batch_texts.items[i])
            batch.texts = rows->batch_texts.items;
    }
    return batch;
}

size_t sample_rows_bytes(const SampleRows *rows) {
    return rows->rows.count * sizeof(SampleRow) + rows->samples.count * sizeof(Sample) +
           rows->text_places.count * sizeof(uint32_t) + rows->letters.count;
}
