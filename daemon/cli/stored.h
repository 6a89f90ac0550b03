/* For the commands that list what is on record. They need no service, and work while the config has mistakes. */
#pragma once

#include "daemon/cli/command.h"
#include "daemon/store/store.h"

typedef struct {
    Config *essentials;
    Store *store;      /* NULL while nothing was ever stored */
    TextList monitors; /* the stored ones that were asked for, also those that have left the config */
} Stored;

/* `monitor` is a name that the user gave, or NULL for all. */
Status stored_open(const Invocation *invocation, const char *monitor, Stored **stored, Error *error);
void stored_destroy(Stored *stored);
DEFINE_AUTO(Stored, stored_destroy)

/* --from and --to; an end that was not given is open. */
Status option_period(const Invocation *invocation, Time *from, Time *to, Error *error);
