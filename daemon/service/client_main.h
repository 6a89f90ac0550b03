/* The start of a program that runs beside the service, as its client. Each is a program of its own, so that neither the
 * service nor the commands load its network libraries. */
#pragma once

#include "config/config.h"

/* `argument` is the one after the config, or NULL. */
typedef Status ClientRun(const Config *config, const char *argument, Error *error);

/* For `PROGRAM CONFIG [ARGUMENT]`. Returns the exit status. */
int client_main(int argc, char **argv, ClientRun *run);
