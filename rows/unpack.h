/* Workbooks and compressed files, unpacked to text. */
#pragma once

#include "rows/options.h"

typedef enum { ORIGIN_TEXT, ORIGIN_WORKBOOK, ORIGIN_WORKBOOK_1904 } Origin;

/* Whether a file that starts with these bytes is a workbook, an archive or compressed. */
bool is_packed(const char *start, size_t size);

/* Writes the text that a packed file holds, or says which kind of file it is that cannot be read. */
Status unpack(FILE *file, const char *path, const TableOptions *options, FILE *out, Origin *origin, Error *error);
