/* The one error convention: return a Status, describe the cause in an Error, and leave the outputs untouched.
 * The caller that has the context prints or logs it, once. */
#pragma once

/* The values are the programs' exit statuses. */
typedef enum { OK = 0, FAILED = 1, REFUSED = 2 } Status;

typedef struct {
    char message[1024];
} Error;

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Something went wrong that the input is not to blame for. `%m` gives errno's text. */
Status fail(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* The usage, config or input is wrong. */
Status refuse(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Puts "CONTEXT: " before the message if `status` is a failure, and returns `status`. */
Status error_context(Status status, Error *error, const char *format, ...) PRINTF_LIKE(3);

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const Status tried_ = (call);                                                                                  \
        if (tried_ != OK)                                                                                              \
            return tried_;                                                                                             \
    } while (0)
