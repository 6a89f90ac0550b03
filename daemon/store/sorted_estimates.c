#include "daemon/store/sorted_estimates.h"

#include <unistd.h>

#include "base/file.h"
#include "base/search.h"

enum { BLOCK_BYTES = 16 << 10 };

typedef struct {
    off_t offset;
    size_t size;
} FilePart;

typedef struct {
    int64_t monitor;
    Bytes open;
    ARRAY(FilePart) written;
} MonitorBlocks;

struct SortedEstimates {
    FILE *file;
    ARRAY(MonitorBlocks) monitors; /* in the order of their ids */
};

Status sorted_estimates_create(SortedEstimates **sorted, Error *error) {
    FILE *file;
    TRY(temporary_file_open(&file, error));
    *sorted = NEW(SortedEstimates, 1);
    (*sorted)->file = file;
    return OK;
}

void sorted_estimates_destroy(SortedEstimates *sorted) {
    if (!sorted)
        return;
    for (size_t i = 0; i < sorted->monitors.count; i++) {
        free(sorted->monitors.items[i].open.items);
        free(sorted->monitors.items[i].written.items);
    }
    free(sorted->monitors.items);
    fclose(sorted->file);
    free(sorted);
}

static MonitorBlocks *blocks_of(SortedEstimates *sorted, int64_t monitor) {
    const size_t place = COUNT_BELOW(sorted->monitors, monitor, monitor), later = sorted->monitors.count - place;
    if (!later || sorted->monitors.items[place].monitor != monitor) {
        PUSH(sorted->monitors, (MonitorBlocks){0});
        memmove(sorted->monitors.items + place + 1, sorted->monitors.items + place, later * sizeof(MonitorBlocks));
        sorted->monitors.items[place] = (MonitorBlocks){.monitor = monitor};
    }
    return &sorted->monitors.items[place];
}

static void write_block(SortedEstimates *sorted, MonitorBlocks *blocks) {
    put_checksum(&blocks->open);
    PUSH(blocks->written, (FilePart){ftello(sorted->file), blocks->open.count});
    fwrite(blocks->open.items, 1, blocks->open.count, sorted->file);
    blocks->open.count = 0;
}

void sorted_estimates_add(SortedEstimates *sorted, int64_t monitor, Reader section) {
    MonitorBlocks *blocks = blocks_of(sorted, monitor);
    const size_t size = (size_t)(section.end - section.at);
    put_signed(&blocks->open, monitor);
    put_unsigned(&blocks->open, size);
    put_bytes(&blocks->open, section.at, size);
    if (blocks->open.count >= BLOCK_BYTES)
        write_block(sorted, blocks);
}

Status sorted_estimates_finish(SortedEstimates *sorted, Error *error) {
    for (size_t i = 0; i < sorted->monitors.count; i++)
        write_block(sorted, &sorted->monitors.items[i]);
    if (fflush(sorted->file) != 0 || ferror(sorted->file))
        return fail(error, "cannot write a temporary file (TMPDIR names another folder): %m");
    return OK;
}

Status sorted_estimates_block(SortedEstimates *sorted, int64_t monitor, size_t index, Bytes *block, Error *error) {
    const MonitorBlocks *blocks = blocks_of(sorted, monitor);
    block->count = 0;
    if (index >= blocks->written.count)
        return OK;
    const FilePart part = blocks->written.items[index];
    RESERVE(*block, part.size);
    if (pread(fileno(sorted->file), block->items, part.size, part.offset) != (ssize_t)part.size)
        return fail(error, "cannot read a temporary file: %m");
    block->count = part.size;
    return OK;
}
