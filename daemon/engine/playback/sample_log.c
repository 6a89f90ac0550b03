#include "daemon/engine/playback/sample_log.h"

#include <search.h>

typedef struct {
    Time time;
    Duration spacing;
    size_t count;
    bool same_tags; /* as the entry before */
    Sample *samples;
    const char **texts; /* NULL, or pointers into the log's set of texts */
} Entry;

struct SampleLog {
    Duration remember;
    bool *kept;
    ARRAY(Entry) entries;
    size_t widest;
    void *texts; /* a tsearch() tree */
};

SampleLog *sample_log_create(Duration remember, bool *kept) {
    SampleLog *log = NEW(SampleLog, 1);
    log->remember = remember;
    log->kept = kept;
    return log;
}

static void forget_oldest(SampleLog *log, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(log->entries.items[i].samples);
        free(log->entries.items[i].texts);
    }
    log->entries.count -= count;
    if (count)
        memmove(log->entries.items, log->entries.items + count, log->entries.count * sizeof(Entry));
}

void sample_log_destroy(SampleLog *log) {
    if (!log)
        return;
    forget_oldest(log, log->entries.count);
    free(log->entries.items);
    free(log->kept);
    tdestroy(log->texts, free);
    free(log);
}

static size_t first_from(const SampleLog *log, Time time) {
    size_t low = 0, high = log->entries.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (log->entries.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

static const char *shared_text(SampleLog *log, const char *text) {
    char **found = tfind(text, &log->texts, compare_texts);
    return *(found ? found : (char **)memory_check(tsearch(text_copy(text), &log->texts, compare_texts)));
}

static bool have_same_tags(const Entry *a, const Entry *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->samples[i].tag == b->samples[i].tag;
    return same;
}

void sample_log_add(SampleLog *log, const SampleBatch *batch) {
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        count += !log->kept || log->kept[batch->samples[i].tag];
    Entry entry = {batch->time, batch->spacing,     0,
                   false,       NEW(Sample, count), batch->texts ? NEW(const char *, count) : NULL};
    for (size_t i = 0; i < batch->count; i++) {
        if (log->kept && !log->kept[batch->samples[i].tag])
            continue;
        if (batch->texts && batch->texts[i])
            entry.texts[entry.count] = shared_text(log, batch->texts[i]);
        entry.samples[entry.count++] = batch->samples[i];
    }
    entry.same_tags = log->entries.count && have_same_tags(&entry, &log->entries.items[log->entries.count - 1]);
    if (log->entries.count == log->entries.capacity) {
        const size_t expired = first_from(log, batch->time - log->remember);
        forget_oldest(log, expired > log->entries.count / 8 ? expired : 0);
    }
    log->widest = MAX(log->widest, count);
    PUSH(log->entries, entry);
}

static size_t find_wanted(const Entry *entry, const bool *wanted, size_t *places) {
    size_t count = 0;
    for (size_t i = 0; i < entry->count; i++)
        if (wanted[entry->samples[i].tag])
            places[count++] = i;
    return count;
}

static Status read_samples(void *context, const bool *wanted, Time from, Time to, SampleSink *sink, void *sink_context,
                           Error *error) {
    (void)error;
    const SampleLog *log = context;
    AUTO_FREE Sample *samples = NEW(Sample, log->widest);
    AUTO_FREE const char **texts = NEW(const char *, log->widest);
    AUTO_FREE size_t *places = NEW(size_t, log->widest);
    const size_t first = first_from(log, from);
    for (size_t i = first, count = 0; i < log->entries.count && log->entries.items[i].time <= to; i++) {
        const Entry *entry = &log->entries.items[i];
        if (i == first || !entry->same_tags)
            count = find_wanted(entry, wanted, places);
        for (size_t k = 0; k < count; k++) {
            texts[k] = entry->texts ? entry->texts[places[k]] : NULL;
            samples[k] = entry->samples[places[k]];
        }
        if (count)
            sink(sink_context,
                 &(SampleBatch){entry->time, entry->spacing, samples, count, entry->texts ? texts : NULL});
    }
    return OK;
}

static Time first_time(void *context, const bool *wanted) {
    const SampleLog *log = context;
    for (size_t i = 0; i < log->entries.count; i++)
        for (size_t k = 0; k < log->entries.items[i].count; k++)
            if (wanted[log->entries.items[i].samples[k].tag])
                return log->entries.items[i].time;
    return NEVER;
}

Archive sample_log_archive(SampleLog *log) {
    return (Archive){log, read_samples, first_time};
}
