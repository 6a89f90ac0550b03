/* Brings a sheet's results into the lab's record, so that doing it twice changes nothing. */
#pragma once

#include "daemon/store/lab.h"

typedef struct {
    size_t added, corrected;
    size_t held;       /* of those two, as they look like slips */
    size_t beside;     /* of the added: without an id, at the time of a stored result with another value */
    size_t known;      /* on record already */
    size_t superseded; /* on record, but corrected or withdrawn since */
    size_t in_future;
} LabImportCounts;

/* Whether a row with an entry's sample id is about that sample, rather than one whose id came round again. */
bool lab_row_corrects(const LabResult *row, const LabResult *entry);

/* `results` are in reported order. All are stored, or none. */
Status lab_import(Store *store, const Config *config, const LabResults *results, int64_t import, Time now,
                  LabImportCounts *counts, Error *error);
