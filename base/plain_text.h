/* Users' text, made safe for a log line or a terminal. */
#pragma once

#include "base/error.h"

/* Turns control characters, line ends and escapes among them, into spaces. Returns `text`. */
char *text_make_plain(char *text);

/* Prints one line of such text on standard output. */
void print_line(const char *format, ...) PRINTF_LIKE(1);
