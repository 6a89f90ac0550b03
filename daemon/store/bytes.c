#include "daemon/store/bytes.h"

#include <xxhash.h>
#include <zstd.h>

enum { CHECKSUM_SIZE = sizeof(uint64_t), LARGEST_DOCUMENT = 1 << 30 };

void put_bytes(Bytes *out, const void *bytes, size_t size) {
    RESERVE(*out, size);
    if (size)
        memcpy(out->items + out->count, bytes, size);
    out->count += size;
}

void put_section(Bytes *out, Bytes *section) {
    put_unsigned(out, section->count);
    put_bytes(out, section->items, section->count);
    section->count = 0;
}

void put_checksum(Bytes *out) {
    const uint64_t checksum = XXH3_64bits(out->items, out->count);
    put_bytes(out, &checksum, sizeof checksum);
}

Reader read_block(const void *bytes, size_t size, bool *damaged) {
    static const uint8_t nothing[CHECKSUM_SIZE];
    if (size >= CHECKSUM_SIZE) {
        const uint8_t *end = (const uint8_t *)bytes + size - CHECKSUM_SIZE;
        const uint64_t checksum = XXH3_64bits(bytes, size - CHECKSUM_SIZE);
        if (memcmp(end, &checksum, CHECKSUM_SIZE) == 0)
            return (Reader){bytes, end, damaged};
    }
    *damaged = true;
    return (Reader){nothing, nothing, damaged};
}

Bytes bytes_compressed(const void *bytes, size_t size) {
    Bytes frame = {0};
    RESERVE(frame, ZSTD_compressBound(size));
    ZSTD_CCtx *context = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    frame.count = ZSTD_compress2(context, frame.items, frame.capacity, bytes, size);
    ZSTD_freeCCtx(context);
    /* With that much room, only a lack of memory can fail it. */
    memory_check(ZSTD_isError(frame.count) ? NULL : frame.items);
    return frame;
}

bool bytes_expand(const void *frame, size_t size, Bytes *out) {
    const size_t expanded = ZSTD_getFrameContentSize(frame, size);
    if (expanded > LARGEST_DOCUMENT)
        return false;
    out->count = 0;
    RESERVE(*out, expanded + 1);
    out->count = expanded;
    out->items[expanded] = '\0';
    return ZSTD_decompress(out->items, expanded, frame, size) == expanded;
}
