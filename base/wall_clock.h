/* How Time relates to the clock on the wall: its steps, and its zone. Both belong to the whole process, as the C
 * library's zone does. */
#pragma once

#include <stddef.h>

#include "base/timestamp.h"

/* The system's wall clock, which may step. */
Time wall_clock_now(void);

/* CLOCK_BOOTTIME, for deadlines and for advancing Time. */
Time boot_clock_now(void);

/* From `since` on, the wall clock reads Time plus `offset`. Any thread may call, in order of `since`; a step that is
 * no later than the last one is ignored. */
void wall_clock_add_step(Time since, Duration offset);

Time time_to_wall(Time time);

/* Where the wall clock showed a reading twice, this is the later moment. */
Time time_from_wall(Time wall);

/* Makes `name`, such as Europe/Warsaw, the local zone. NULL keeps the system's. */
Status zone_use(const char *name, Error *error);
bool zone_exists(const char *name);

/* The local zone's name, to free; NULL if it has none. */
char *zone_name(void);

/* Local time minus UTC at a wall time. */
Duration zone_offset(Time wall);

/* The wall times at which local clocks showed `local`, earliest first: none in the spring gap, two in autumn. */
size_t zone_readings(Time local, Time readings[2]);
