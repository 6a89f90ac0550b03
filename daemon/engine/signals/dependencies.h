/* Which tags a monitor rests on, and how far back. */
#pragma once

#include "config/config.h"

/* Slower passages are still traced: live from a coarser record, and in the history by reading further back. */
#define USUAL_LONGEST_PASSAGE (30 * MINUTE)

/* Flags the tags that the monitor reads itself, and those that its line does. */
void mark_monitor_tags(const Config *config, const MonitorConfig *monitor, bool *tags);

/* Flags those that show whether its line runs and what it makes. Its inputs stand in where the line has no such tags.
 */
void mark_running_tags(const Config *config, const MonitorConfig *monitor, bool *tags);

/* Also flags all that the flagged tags are derived from. */
void mark_source_tags(const Config *config, bool *tags);

/* A flag for each tag: whether any monitor rests on it. Free them. */
bool *tags_of_monitors(const Config *config);

/* The fixed part of the time between the first measurement of a piece of material and its frame. */
Duration monitor_fixed_delay(const Config *config, const MonitorConfig *monitor);

/* How long before a frame its current values and its line's state may come from. */
Duration monitor_reach(const Config *config, const MonitorConfig *monitor);

/* Those that a line's report adds up. */
void mark_output_tags(const LineConfig *line, bool *tags);
