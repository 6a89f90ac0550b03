/* Users' text, made safe for a log line or a terminal. */
#pragma once

/* Turns control characters, line ends and escapes among them, into spaces. Returns `text`. */
char *text_make_plain(char *text);
