#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void *memory_check(void *pointer) {
    if (!pointer) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        _exit(1);
    }
    return pointer;
}

void *memory_zeroed(size_t count, size_t size) {
    return memory_check(calloc(MAX(count, 1), size));
}

void *memory_resize(void *pointer, size_t count, size_t size) {
    return memory_check(reallocarray(pointer, MAX(count, 1), size));
}

void *memory_copy(const void *source, size_t count, size_t size) {
    void *copy = memory_resize(NULL, count, size);
    return count ? memcpy(copy, source, count * size) : copy;
}

void auto_close(const int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
}
