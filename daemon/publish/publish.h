/* `millwatch publish`: a client of the service that passes its estimates and alerts on to an MQTT broker and an HMI. */
#pragma once

#include "config/config.h"

/* Runs until SIGTERM or SIGINT, whether or not the service does. */
Status publish_run(const Config *config, Error *error);
