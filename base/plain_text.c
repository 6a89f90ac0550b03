#include "base/plain_text.h"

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
