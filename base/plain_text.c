#include "base/plain_text.h"

#include "base/memory.h"
#include "base/text.h"

char *text_make_plain(char *text) {
    for (unsigned char *byte = (unsigned char *)text; *byte; byte++) {
        /* Terminals also obey U+0080 to U+009F. */
        if (byte[0] == 0xC2 && byte[1] >= 0x80 && byte[1] <= 0x9F)
            byte[0] = byte[1] = ' ';
        else if (*byte < ' ' || *byte == 0x7F)
            *byte = ' ';
    }
    return text;
}

void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    puts(text_make_plain(text));
}
