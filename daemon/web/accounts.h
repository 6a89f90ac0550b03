/* The dashboard's users: a file with a line NAME:HASH for each. */
#pragma once

#include "config/config.h"

/* The config's `web.users_file`, or the default in the state directory. Free it. */
char *accounts_path(const Config *config);

/* Adds a user or changes a password; a NULL password removes the user. */
Status accounts_set(const char *path, const char *name, const char *password, Error *error);

/* A user's hash, to free, or NULL. With a NULL name, that of the first user. */
char *accounts_hash(const char *path, const char *name);

/* The user that a typed name means, as a tablet adds a capital and a space. Without one, it is in lower case. Free it.
 */
char *accounts_name(const char *path, const char *typed);

/* Takes as long for a NULL hash, which never matches. */
bool password_matches(const char *password, const char *hash);

/* Without a hint in its timing of where they differ. */
bool secrets_equal(const char *a, const char *b);
