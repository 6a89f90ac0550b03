/* Format 1 kept times on a clock of its own, and from each step of the wall clock on added an offset to show them. */
#pragma once

#include "daemon/store/store.h"

/* Turns them into true times, with a note of what it made of each large step. */
Status migrate_clock_steps(Store *store, Error *error);
