/* What the service answers about a lab entry. */
#pragma once

#include "daemon/store/lab_json.h"

/* "0.45 N/mm2 for bond, cut at ...". Free it. */
char *lab_entry_text(const Config *config, const LabResult *result);

/* The entry with "repeated", "estimated" and a "message". */
json_t *lab_entry_reply(Store *store, const Config *config, const LabResult *result, bool repeated);
