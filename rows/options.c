#include "rows/options.h"

#include <stdarg.h>
#include <strings.h>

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

bool is_missing_word(const TableOptions *options, const char *text) {
    for (size_t i = 0; i < options->missing_word_count; i++)
        if (strcasecmp(text, options->missing_words[i]) == 0)
            return true;
    return false;
}
