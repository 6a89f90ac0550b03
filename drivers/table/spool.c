#include "drivers/table/spool.h"

#include <unistd.h>

#include "base/file.h"

enum { READING_BYTES = 4 << 20, LEAST_READ = 4096, MOST_READ = 256 << 10 };

typedef struct __attribute__((packed, aligned(4))) {
    Time time;
    uint32_t size; /* with this header and the padding */
} Header;

typedef struct {
    off_t start, end;
    Time last;
    off_t offset; /* of the buffer's first byte */
    char *buffer;
    size_t capacity, filled, at;
} Run;

struct Spool {
    FILE *file;
    size_t run_bytes;
    ARRAY(char) pending;
    ARRAY(uint32_t) starts;
    bool in_order;
    ARRAY(Run) runs;
    ARRAY(Run *) heap; /* the runs with entries left, the earliest on top */
    bool delivered;    /* the top run's entry has been given out */
};

Status spool_create(size_t run_bytes, Spool **spool, Error *error) {
    FILE *file = NULL;
    TRY(temporary_file_open(&file, error));
    *spool = NEW(Spool, 1);
    **spool = (Spool){.file = file, .run_bytes = run_bytes, .in_order = true};
    return OK;
}

void spool_destroy(Spool *spool) {
    if (!spool)
        return;
    fclose(spool->file);
    for (size_t i = 0; i < spool->runs.count; i++)
        free(spool->runs.items[i].buffer);
    free(spool->pending.items);
    free(spool->starts.items);
    free(spool->runs.items);
    free(spool->heap.items);
    free(spool);
}

static const Header *pending_entry(const Spool *spool, size_t index) {
    return (const Header *)(spool->pending.items + spool->starts.items[index]);
}

static int compare_pending(const void *a, const void *b, void *bytes) {
    const uint32_t start_a = *(const uint32_t *)a, start_b = *(const uint32_t *)b;
    const Time time_a = ((Header *)((char *)bytes + start_a))->time,
               time_b = ((Header *)((char *)bytes + start_b))->time;
    return time_a != time_b ? (time_a > time_b) - (time_a < time_b) : (start_a > start_b) - (start_a < start_b);
}

static Status write_run(Spool *spool, Error *error) {
    const size_t count = spool->starts.count;
    if (count == 0)
        return OK;
    if (spool->in_order) {
        fwrite(spool->pending.items, 1, spool->pending.count, spool->file);
    } else {
        qsort_r(spool->starts.items, count, sizeof(uint32_t), compare_pending, spool->pending.items);
        for (size_t i = 0; i < count; i++)
            fwrite_unlocked(pending_entry(spool, i), 1, pending_entry(spool, i)->size, spool->file);
    }
    if (fflush(spool->file) != 0 || ferror(spool->file))
        return fail(error, "cannot write a temporary copy of the rows (TMPDIR names another folder): %m");
    const Run *before = spool->runs.count ? &spool->runs.items[spool->runs.count - 1] : NULL;
    const off_t start = before ? before->end : 0;
    if (!before || pending_entry(spool, 0)->time < before->last)
        PUSH(spool->runs, (Run){.start = start});
    spool->runs.items[spool->runs.count - 1].end = start + (off_t)spool->pending.count;
    spool->runs.items[spool->runs.count - 1].last = pending_entry(spool, count - 1)->time;
    spool->pending.count = spool->starts.count = 0;
    spool->in_order = true;
    return OK;
}

Status spool_add(Spool *spool, Time time, size_t size, void **room, Error *error) {
    const size_t whole = (sizeof(Header) + size + 3) / 4 * 4;
    if (spool->pending.count + whole > spool->run_bytes)
        TRY(write_run(spool, error));
    if (spool->pending.count + whole > spool->pending.capacity) {
        spool->pending.capacity = MAX(whole, MIN((spool->pending.count + whole) * 2, spool->run_bytes));
        RESIZE(spool->pending.items, spool->pending.capacity);
    }
    spool->in_order &= spool->starts.count == 0 || time >= pending_entry(spool, spool->starts.count - 1)->time;
    PUSH(spool->starts, (uint32_t)spool->pending.count);
    char *entry = spool->pending.items + spool->pending.count;
    memset(entry + whole - 4, 0, 4);
    *(Header *)entry = (Header){time, (uint32_t)whole};
    *room = entry + sizeof(Header);
    spool->pending.count += whole;
    return OK;
}

static const Header *head_of(const Run *run) {
    return (const Header *)(run->buffer + run->at);
}

/* Makes sure that `size` bytes from the run's position are in its buffer. */
static Status load(const Spool *spool, Run *run, size_t size, Error *error) {
    if (run->at + size <= run->filled)
        return OK;
    if (size > run->capacity) {
        run->capacity = MAX(size, CLAMP(READING_BYTES / spool->runs.count, LEAST_READ, MOST_READ));
        RESIZE(run->buffer, run->capacity);
    }
    run->offset += (off_t)run->at;
    run->at = 0;
    run->filled = MIN(run->capacity, (size_t)(run->end - run->offset));
    if (pread(fileno(spool->file), run->buffer, run->filled, run->offset) != (ssize_t)run->filled)
        return fail(error, "cannot read the temporary copy of the rows: %m");
    return OK;
}

static Status load_head(const Spool *spool, Run *run, Error *error) {
    TRY(load(spool, run, sizeof(Header), error));
    return load(spool, run, head_of(run)->size, error);
}

static bool comes_first(const Run *a, const Run *b) {
    return head_of(a)->time != head_of(b)->time ? head_of(a)->time < head_of(b)->time : a < b;
}

static void sift_down(Spool *spool, size_t at) {
    Run **heap = spool->heap.items;
    for (size_t child; (child = 2 * at + 1) < spool->heap.count; at = child) {
        child += child + 1 < spool->heap.count && comes_first(heap[child + 1], heap[child]);
        if (comes_first(heap[at], heap[child]))
            return;
        Run *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

Status spool_rewind(Spool *spool, Error *error) {
    TRY(write_run(spool, error));
    free(TAKE(spool->pending.items));
    free(TAKE(spool->starts.items));
    spool->pending.capacity = spool->starts.capacity = spool->heap.count = 0;
    spool->delivered = false;
    for (size_t i = 0; i < spool->runs.count; i++) {
        Run *run = &spool->runs.items[i];
        run->offset = run->start;
        run->filled = run->at = 0;
        TRY(load_head(spool, run, error));
        PUSH(spool->heap, run);
    }
    for (size_t i = spool->heap.count / 2; i-- > 0;)
        sift_down(spool, i);
    return OK;
}

Status spool_next(Spool *spool, SpoolEntry *entry, Error *error) {
    if (spool->delivered) {
        Run *run = spool->heap.items[0];
        run->at += head_of(run)->size;
        if (run->offset + (off_t)run->at == run->end)
            spool->heap.items[0] = spool->heap.items[--spool->heap.count];
        else
            TRY(load_head(spool, run, error));
        sift_down(spool, 0);
    }
    spool->delivered = spool->heap.count > 0;
    const Header *head = spool->delivered ? head_of(spool->heap.items[0]) : NULL;
    *entry = head ? (SpoolEntry){head->time, head + 1} : (SpoolEntry){NEVER, NULL};
    return OK;
}
