/* The clocks, and the local zone, which belongs to the whole process. */
#pragma once

#include <stddef.h>

#include "base/timestamp.h"

/* The system's wall clock, which may step. */
Time wall_clock_now(void);

/* CLOCK_BOOTTIME, for deadlines and for advancing Time. */
Time boot_clock_now(void);

/* Makes `name`, such as Europe/Warsaw, the local zone. NULL keeps the system's. */
Status zone_use(const char *name, Error *error);
void zone_refresh(void); /* reads the system's zone again, if that is the local one */
bool zone_exists(const char *name);

/* The local zone's name, to free; NULL if it has none. */
char *zone_name(void);

/* Local time minus UTC at a wall time. */
Duration zone_offset(Time wall);

/* The wall times at which local clocks showed `local`, earliest first: none in the spring gap, two in autumn. */
size_t zone_readings(Time local, Time readings[2]);
