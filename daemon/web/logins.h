/* Who is logged in. Safe on any thread. */
#pragma once

#include "base/timestamp.h"

#define LOGIN_LASTS (12 * HOUR)

typedef struct Logins Logins;

Logins *logins_create(const char *accounts_path);
void logins_destroy(Logins *logins);

typedef enum { LOGIN_ACCEPTED, LOGIN_WRONG, LOGIN_THROTTLED } LoginVerdict;

/* Checks a password. If `token` is not NULL, an accepted login starts a session with that token; free it. */
LoginVerdict logins_try(Logins *logins, const char *typed, const char *password, char **token);

/* The session's user, to free, or NULL. A session ends when its user is removed or gets a new password. */
char *logins_user(Logins *logins, const char *token);

void logins_end(Logins *logins, const char *token);
