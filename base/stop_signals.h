#pragma once

#include <signal.h>

/* Blocks SIGINT and SIGTERM, and returns them to wait for. Call it before any thread starts. */
sigset_t stop_signals_block(void);
