/* Rows of samples as one block with a column for each tag, so that a reader unpacks only the tags that it wants. */
#pragma once

#include "daemon/store/columns.h"
#include "daemon/store/sample_rows.h"

/* How the samples with one tag index are stored. */
typedef struct {
    uint32_t id;
    Scaling scaling;
} TagColumn;

/* Packs the rows from `first` up to `end`. With NULL columns, the samples' tags are ids. Free the result. */
Bytes sample_block_pack(const SampleRows *rows, size_t first, size_t end, const TagColumn *columns);

#define UNWANTED UINT32_MAX

/* For each stored id, the tag index to give its samples, or UNWANTED. Later ids are unwanted. */
typedef ARRAY(uint32_t) TagMap;

/* Replaces what `rows` holds; some rows may be empty. With a NULL map, all tags come, as ids. False if damaged. */
bool sample_block_unpack(const void *bytes, size_t size, const TagMap *map, SampleRows *rows);
