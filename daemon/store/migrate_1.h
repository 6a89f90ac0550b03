/* What format 2 knows and format 1 only implies: true times, and the definitions that the record was made under. */
#pragma once

#include "daemon/store/store.h"

Status migrate_from_format_1(Store *store, Error *error);
