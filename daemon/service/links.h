/* The link threads, and the way of their samples to the engine and the store. For the engine's thread. */
#pragma once

#include "daemon/service/service.h"

Links *links_create(Service *service);

/* Polls the links of the service's config. Those that are as they were in `old`, which may be NULL, carry on. */
void links_follow_config(Links *links, const Config *old);

void links_stop(Links *links);

/* Only once they are stopped and the service's inbox is empty. */
void links_destroy(Links *links);

/* Each link's counters, by name. */
json_t *links_status(const Links *links);

size_t links_down(const Links *links);

/* Those that found too many others waiting for the engine. */
uint64_t links_dropped_samples(const Links *links);
