#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define WRITE_MESSAGE(error, format)                                                                                   \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        vsnprintf((error)->message, sizeof(error)->message, format, arguments);                                        \
        va_end(arguments);                                                                                             \
    } while (0)

Status fail(Error *error, const char *format, ...) {
    WRITE_MESSAGE(error, format);
    return FAILED;
}

Status refuse(Error *error, const char *format, ...) {
    WRITE_MESSAGE(error, format);
    return REFUSED;
}

Status error_context(Status status, Error *error, const char *format, ...) {
    if (status == OK)
        return OK;
    const Error cause = *error;
    WRITE_MESSAGE(error, format);
    const size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", cause.message);
    return status;
}
