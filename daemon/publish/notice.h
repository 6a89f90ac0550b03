/* Trouble that may last: it is reported when it begins, changes or ends, not each time that it is met. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/error.h"

typedef struct {
    const char *subject;
    Error last;
} Notice;

/* Returns `status`. */
static inline Status notice(Notice *trouble, Status status, const Error *error) {
    const char *message = status == OK ? "" : error->message;
    if (strcmp(message, trouble->last.message) != 0)
        fprintf(stderr, "%s: %s\n", trouble->subject, status == OK ? "working again" : message);
    snprintf(trouble->last.message, sizeof trouble->last.message, "%s", message);
    return status;
}
