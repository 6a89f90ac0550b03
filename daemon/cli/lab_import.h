/* The sheets of --lab: reading them, and bringing their rows into the lab's record. */
#pragma once

#include "daemon/cli/command.h"
#include "daemon/engine/lab/admission.h"
#include "daemon/store/lab.h"
#include "drivers/table/lab_sheet.h"

/* Reads each `--lab [NAMES=]FILE`, where a name is a monitor's, a property's or a line's. `counts` may be NULL. */
Status lab_read_sheets(const Invocation *invocation, const Config *config, const TableOptions *options,
                       LabResults *rows, LabSheetCounts *counts, Error *error);

/* All are stored, or none; doing it twice changes nothing. The admission's entries get their ids. */
Status lab_import(Store *store, const Config *config, const LabResults *rows, OfferKind kind, int64_t import, Time now,
                  LabAdmission *admission, Error *error);

/* Turns rows into the entries that importing them into an empty store would make, numbered from 1. */
Status lab_admit_afresh(const Config *config, LabResults *rows, Error *error);
