#include "rows/options.h"

#include <stdarg.h>

void table_note(const TableOptions *options, const char *format, ...) {
    if (!options->notes)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("note: ", options->notes);
    vfprintf(options->notes, format, arguments);
    fputc('\n', options->notes);
    va_end(arguments);
}
