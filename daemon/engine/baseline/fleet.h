/* The measured targets together. Those of one machine share one drift alert, and those that are the same on several
 * machines are sisters, which tell weather from wear. */
#pragma once

#include "daemon/engine/monitor.h"

typedef struct BaselineWatch BaselineWatch;

Fleet *fleet_create(const Config *config);
void fleet_destroy(Fleet *fleet);

/* After the monitors that were due have ticked. */
void fleet_tick(Fleet *fleet, Time now);

/* Answers `baseline` without a subject: every measured target, by rank. */
Status fleet_list(const Fleet *fleet, json_t *reply, Error *error);

/* What follows is for the policy. Each watch joins when it is created. */
void fleet_join(BaselineWatch *watch);

/* Whether its machine's drift alert stands. */
bool fleet_has_alert(const BaselineWatch *watch);

/* Whether that, a limit alert or another monitor's novelty alert already calls someone to its machine. */
bool fleet_is_alerting(const BaselineWatch *watch);

/* Whether any of its machine's monitors has a limit alert, so that nothing is to be learnt from it now. */
bool fleet_is_past_a_limit(const BaselineWatch *watch);

/* After a person has closed its episode. The alert ends unless the machine has others; returns how many it has. */
size_t fleet_episode_closed(const BaselineWatch *watch, const char *why);

/* The departure that most of its running sisters show too, in units of their scatter; 0 with fewer than three. */
double fleet_shared_departure(const BaselineWatch *watch);

/* Adds "alert", "sisters", "shared" and "rank" to the object "baseline". */
void fleet_status(const BaselineWatch *watch, json_t *summary);
