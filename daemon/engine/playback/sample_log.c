#include "daemon/engine/playback/sample_log.h"

#include <search.h>
#include <unistd.h>

#include "base/file.h"
#include "base/search.h"

enum { BLOCK_BYTES = 32 << 10, BLOCKS_IN_MEMORY = 64 };

/* A block is a run of batches. Each is this heading, the values, any pointers to texts, the tags unless they are those
 * of the batch before, and the qualities, padded to a multiple of 8 bytes. It is read only by the process that wrote
 * it. */
typedef struct {
    Time time;
    Duration spacing;
    uint32_t count;
    uint16_t has_texts, has_tags;
} Heading;

typedef struct {
    Time last;
    size_t size;
    char *bytes; /* NULL once they are in the file */
    off_t offset;
} Block;

typedef struct {
    const Heading *heading;
    double *values;
    const char **texts;
    uint32_t *tags;
    uint8_t *qualities;
    size_t size;
} PackedBatch;

struct SampleLog {
    Duration remember;
    bool *kept;
    ARRAY(Block) blocks;
    size_t room;               /* in the last block */
    const uint32_t *last_tags; /* in the last block; NULL while it is empty */
    size_t last_count, widest;
    FILE *file; /* NULL until it is needed */
    off_t file_size;
    void *texts; /* a tsearch() tree */
};

SampleLog *sample_log_create(Duration remember, bool *kept) {
    return COPY(&((SampleLog){.remember = remember, .kept = kept}), 1);
}

static void forget_oldest(SampleLog *log, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(log->blocks.items[i].bytes);
    log->blocks.count -= count;
    if (count)
        memmove(log->blocks.items, log->blocks.items + count, log->blocks.count * sizeof(Block));
}

void sample_log_destroy(SampleLog *log) {
    if (!log)
        return;
    forget_oldest(log, log->blocks.count);
    if (log->file)
        fclose(log->file);
    free(log->blocks.items);
    free(log->kept);
    tdestroy(log->texts, free);
    free(log);
}

static size_t packed_size(const Heading *heading) {
    const size_t each = sizeof(double) + heading->has_texts * sizeof(char *) + heading->has_tags * sizeof(uint32_t) + 1;
    return sizeof *heading + (heading->count * each + 7) / 8 * 8;
}

static PackedBatch packed_at(void *bytes) {
    Heading *heading = bytes;
    PackedBatch packed = {heading, (double *)(heading + 1), .size = packed_size(heading)};
    packed.texts = (const char **)(packed.values + heading->count);
    packed.tags = (uint32_t *)(packed.texts + (heading->has_texts ? heading->count : 0));
    packed.qualities = (uint8_t *)(packed.tags + (heading->has_tags ? heading->count : 0));
    return packed;
}

static void move_to_file(SampleLog *log, Block *block) {
    Error stays_in_memory;
    if (!log->file && temporary_file_open(&log->file, &stays_in_memory) != OK)
        return;
    if (pwrite(fileno(log->file), block->bytes, block->size, log->file_size) != (ssize_t)block->size)
        return;
    block->offset = log->file_size;
    log->file_size += (off_t)block->size;
    free(TAKE(block->bytes));
}

static void start_block(SampleLog *log, Time time, size_t least_size) {
    forget_oldest(log, COUNT_BELOW(log->blocks, last, time - log->remember));
    const size_t count = log->blocks.count;
    if (count >= BLOCKS_IN_MEMORY && log->blocks.items[count - BLOCKS_IN_MEMORY].bytes)
        move_to_file(log, &log->blocks.items[count - BLOCKS_IN_MEMORY]);
    log->room = MAX(least_size, BLOCK_BYTES);
    log->last_tags = NULL;
    PUSH(log->blocks, (Block){.bytes = NEW(char, log->room)});
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

static const char *shared_text(SampleLog *log, const char *text) {
    char **found = tfind(text, &log->texts, compare_texts);
    return *(found ? found : (char **)memory_check(tsearch(text_copy(text), &log->texts, compare_texts)));
}

void sample_log_add(SampleLog *log, const SampleBatch *batch) {
    Heading heading = {batch->time, batch->spacing, 0, batch->texts != NULL, true};
    bool same_tags = log->last_tags != NULL;
    for (const Sample *sample = batch->samples; sample < batch->samples + batch->count; sample++)
        if (!log->kept || log->kept[sample->tag]) {
            same_tags = same_tags && heading.count < log->last_count && log->last_tags[heading.count] == sample->tag;
            heading.count++;
        }
    if (packed_size(&heading) > log->room)
        start_block(log, batch->time, packed_size(&heading));
    heading.has_tags = !log->last_tags || !same_tags || heading.count != log->last_count;
    Block *block = &log->blocks.items[log->blocks.count - 1];
    const PackedBatch packed = packed_at(memcpy(block->bytes + block->size, &heading, sizeof heading));
    for (size_t i = 0, place = 0; i < batch->count; i++) {
        const Sample *sample = &batch->samples[i];
        if (log->kept && !log->kept[sample->tag])
            continue;
        if (batch->texts)
            packed.texts[place] = batch->texts[i] ? shared_text(log, batch->texts[i]) : NULL;
        if (heading.has_tags)
            packed.tags[place] = sample->tag;
        packed.qualities[place] = sample->quality;
        packed.values[place++] = sample->value;
    }
    block->last = batch->time;
    block->size += packed.size;
    log->room -= packed.size;
    log->last_tags = heading.has_tags ? packed.tags : log->last_tags;
    log->last_count = heading.count;
    log->widest = MAX(log->widest, heading.count);
}

typedef struct {
    const bool *wanted;
    Time from, to;
    SampleSink *sink;
    void *context;
    Sample *samples;
    const char **texts;
} Delivery;

static void deliver_block(const Delivery *delivery, char *bytes, size_t size) {
    const uint32_t *tags = packed_at(bytes).tags;
    for (const char *end = bytes + size; bytes < end;) {
        const PackedBatch packed = packed_at(bytes);
        const Heading heading = *packed.heading;
        tags = heading.has_tags ? packed.tags : tags;
        bytes += packed.size;
        if (heading.time < delivery->from || heading.time > delivery->to)
            continue;
        size_t count = 0;
        for (size_t i = 0; i < heading.count; i++)
            if (delivery->wanted[tags[i]]) {
                if (heading.has_texts)
                    delivery->texts[count] = packed.texts[i];
                delivery->samples[count++] = (Sample){packed.values[i], tags[i], packed.qualities[i]};
            }
        if (count)
            delivery->sink(delivery->context, &(SampleBatch){heading.time, heading.spacing, delivery->samples, count,
                                                             heading.has_texts ? delivery->texts : NULL});
    }
}

static Status read_samples(void *context, const bool *wanted, Time from, Time to, SampleSink *sink, void *sink_context,
                           Error *error) {
    const SampleLog *log = context;
    AUTO_FREE Sample *samples = NEW(Sample, log->widest);
    AUTO_FREE const char **texts = NEW(const char *, log->widest);
    AUTO_FREE char *buffer = NULL;
    const Delivery delivery = {wanted, from, to, sink, sink_context, samples, texts};
    for (size_t first = COUNT_BELOW(log->blocks, last, from), i = first; i < log->blocks.count; i++) {
        const Block *block = &log->blocks.items[i];
        if (i > first && block[-1].last > to)
            break;
        if (!block->bytes &&
            pread(fileno(log->file), RESIZE(buffer, block->size), block->size, block->offset) != (ssize_t)block->size)
            return fail(error, "cannot read the history back from its temporary file: %m");
        deliver_block(&delivery, block->bytes ? block->bytes : buffer, block->size);
    }
    return OK;
}

static void note_first(void *first, const SampleBatch *batch) {
    *(Time *)first = MIN(*(Time *)first, batch->time);
}

static Time first_time(void *context, const bool *wanted) {
    const SampleLog *log = context;
    Time first = NEVER;
    Error unread;
    for (size_t i = 0; first == NEVER && i < log->blocks.count; i++)
        read_samples(context, wanted, i ? log->blocks.items[i - 1].last : NO_TIME, log->blocks.items[i].last,
                     note_first, &first, &unread);
    return first;
}

Archive sample_log_archive(SampleLog *log) {
    return (Archive){log, read_samples, first_time};
}
