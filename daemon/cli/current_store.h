/* The store, for a command that works beside a running service. */
#pragma once

#include "config/config.h"
#include "daemon/store/store.h"

/* For reading, once the service has written what it holds. */
Status open_current_store(const Config *config, Store **store, Error *error);

/* The same for writing. It makes no store where there is none. */
Status open_existing_store(const Config *config, Store **store, Error *error);

/* Refuses while the store cannot say what its history means under this config. */
Status require_settled(Store *store, const Config *config, Error *error);

/* Has the service, if one runs, take up what a command wrote to the store. */
Status refresh_service(const Config *config, bool *runs, Error *error);

/* The same, and prints what that does to the models. */
Status refresh_and_report(const Config *config, Error *error);

/* Who runs the command. */
const char *command_author(void);
