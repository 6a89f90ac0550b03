/* The derived tags of `millwatch probe`, worked out by the service's own code. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef struct ProbeDerived ProbeDerived;

/* `chosen` has a flag for each tag. Both arguments must outlive it. */
ProbeDerived *probe_derived_create(const Config *config, const bool *chosen);
void probe_derived_destroy(ProbeDerived *derived);
DEFINE_AUTO(ProbeDerived, probe_derived_destroy)

/* Adds the chosen derived tags to the "tags" of the probe's next cycle. */
void probe_derived_add(ProbeDerived *derived, json_t *tags);
