/* Headings, sentences and tables, for the terminal or for an HTML file to print. */
#pragma once

#include "daemon/cli/report.h"

typedef struct {
    Report *report; /* NULL for standard output */
} Page;

/* With a NULL path it goes to standard output. End it with page_finish(), and the same path. */
Page page_start(const char *path, const char *title);
Status page_finish(Page page, const char *path, Error *error);

void page_heading(Page page, const char *format, ...) PRINTF_LIKE(2);
void page_text(Page page, const char *format, ...) PRINTF_LIKE(2);

/* Takes the table. */
void page_table(Page page, Columns *table);
