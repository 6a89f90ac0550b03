/* Whether values from separate requests held at one moment. A value that reads the same twice is taken to have held
 * between the two requests, and two values agree if those stretches overlap. Only steady values, such as a scale
 * register or a total's high word, are held to this: others never read the same twice. */
#pragma once

#include "drivers/modbus/plan.h"

typedef struct Agreement Agreement;

/* NULL for a plan without formulas. The plan must outlive it. */
Agreement *agreement_create(const PollPlan *plan);
void agreement_destroy(Agreement *agreement);

/* `request` counts the link's requests. `value` is NaN for a reading that is not good. */
void agreement_note(Agreement *agreement, size_t point, double value, uint64_t request);

/* The points, among those read by request `since` or later, that were last read before a partner's present value was
 * first seen. A point may be listed more than once. Valid until the next call. */
const IndexList *agreement_laggards(Agreement *agreement, uint64_t since);

/* The same for the steady points that are a laggard or have made one. */
const IndexList *agreement_unsettled(Agreement *agreement, uint64_t since);
