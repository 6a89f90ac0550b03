/* Lab entries in memory, found by their sample. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "drivers/lab_result.h"

typedef struct {
    LabResult result;
    size_t successor; /* the place of the entry that corrects it, or NONE */
    LabStanding added_as;
    bool listed; /* the sheet in hand has a row that says the same */
} LedgerEntry;

/* Set `config`, and zero the rest. */
typedef struct {
    const Config *config;
    ARRAY(LedgerEntry) entries;
    json_t *places;        /* lists of them, by cut time and by sample id */
    IndexList *of_monitor; /* the places of each monitor's entries */
    IndexList found;
} Ledger;

void ledger_release(Ledger *ledger);

/* The entry that it replaces, if that is here, becomes LAB_CORRECTED. */
void ledger_add(Ledger *ledger, const LabResult *result);

/* The entries from that place on, as they were added. They take over the ledger's memory, so it can only be released.
 */
LabResults ledger_take_from(Ledger *ledger, size_t first);

/* The places of all entries of the same sample, of any property and standing, oldest first. Valid until the next call.
 */
const IndexList *ledger_sample(Ledger *ledger, const LabResult *result);

/* Monitors with the same number test the same boards: those of a line, or one that has no line. */
size_t sample_source(const Config *config, size_t monitor);
