/* Turning a span of the raw table into one value a minute. Spans are whole minutes, `until` excluded. A damaged block
 * is passed over, as it must not keep all that follows from expiring. */
#pragma once

#include "daemon/store/store.h"

Status condense_samples(Store *store, Time from, Time until, Error *error);
Status condense_estimates(Store *store, Time from, Time until, Error *error);
