/* An .xlsx workbook. workbook.c reads what its sheets share and chooses one; sheet.c writes that one as text. */
#pragma once

#include "rows/cell_format.h"
#include "rows/options.h"
#include "rows/xml_part.h"

typedef ARRAY(char) Letters;

typedef struct {
    const Archive *archive;
    bool from_1904;
    bool never_calculated; /* a library wrote it, and may have put 0 for each formula's result */
    ARRAY(CellFormat) formats;
    Letters strings;
    ARRAY(uint32_t) string_starts;
} Workbook;

/* Writes the sheet that the options name, or else the only one with a table: a line for each row, with tabs. */
Status workbook_write(const Archive *archive, const char *path, const TableOptions *options, FILE *out, bool *from_1904,
                      Error *error);

typedef enum { SHEET_EMPTY, SHEET_TEXT, SHEET_TABLE } SheetContent;

Status sheet_examine(const Workbook *book, const char *part, SheetContent *content, Error *error);
Status sheet_write(const Workbook *book, const char *part, FILE *out, Error *error);

/* Appends a cell's text, with spaces for tabs and line breaks. */
void letters_append(Letters *letters, const char *text);
