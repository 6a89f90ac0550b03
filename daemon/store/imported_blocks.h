/* The table of imported samples. Its blocks never overlap in time: new rows are merged into the blocks that they fall
 * in, and those that fall between blocks make new ones. */
#pragma once

#include "daemon/store/import.h"
#include "daemon/store/sample_block.h"

/* Stores `change`, whose rows are in time order and whose tags are ids. A sample takes the place of one of the same
 * time and the same `family`, which has an entry for each id. `inverse` gets the change that takes this one back. Call
 * it within a transaction. */
Status imported_apply(Store *store, const TagMap *family, const SampleRows *change, SampleRows *inverse,
                      ImportCounts *counts, Error *error);
