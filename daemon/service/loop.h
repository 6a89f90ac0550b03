/* The service's event loop, and its dealings with systemd. */
#pragma once

#include "daemon/service/service.h"

/* Call before any thread starts, so that the signals reach the loop alone. */
void loop_block_signals(void);

/* Opens the control socket, reports readiness, and runs until SIGTERM or SIGINT. */
Status loop_run(Service *service, Error *error);
