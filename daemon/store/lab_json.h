/* The lab's record as JSON, for the commands, the control socket and the dashboard. */
#pragma once

#include "base/json.h"
#include "daemon/store/lab.h"

json_t *lab_entry_to_json(const LabResult *result, const char *monitor);

/* Appends the entries of query.monitor, each with its "changes" and "withdrawn_by". */
Status store_lab_json(Store *store, const Config *config, LabQuery query, json_t *entries, Error *error);

/* [{"line", "sample_id", "sampled", "product", "results": [entry, with "property" and "passes"]}] in the order of
 * cutting. `line` is an index, or NONE for all. Withdrawn results are among them unless query.current. */
Status store_samples_json(Store *store, const Config *config, size_t line, LabQuery query, json_t **samples,
                          Error *error);
