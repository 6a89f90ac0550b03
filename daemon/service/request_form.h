/* The form of a request as a client sends it, and what its members mean. Needs no service. */
#pragma once

#include "base/json.h"
#include "drivers/lab_result.h"

/* Checks the members against those that the command takes, makes texts plain, turns times into integers and adds
 * "author". The request is changed in place. */
Status request_normalize(json_t *request, const char *account, Time now, Error *error);

/* Overwrites those parts of `result` that a normalized request gives. */
Status request_read_lab(const json_t *request, Time now, LabResult *result, Error *error);

/* `values` is an array of numbers and texts; a text may hold several specimens. */
Status request_read_specimens(const json_t *values, LabResult *result, Error *error);
