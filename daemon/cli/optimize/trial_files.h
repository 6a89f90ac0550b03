/* Trials on disk: a user's table of earlier ones, and the journal that lets a run resume. */
#pragma once

#include "models/optimize/loop.h"
#include "rows/options.h"

/* Beyond this, squares and differences would overflow. */
#define LARGEST_MAGNITUDE 1e100

/* Appends the table's complete rows. The result is in the column `result`; for NULL, in "measured" or else in the only
 * other column of numbers. */
Status trials_read(const char *path, const TableOptions *options, const char *const *names, size_t count,
                   const char *result, Trials *trials, Error *error);

typedef struct TrialJournal TrialJournal;

/* Makes the file or appends its trials to `trials`, and keeps other runs out of it. The names are borrowed. */
Status trial_journal_open(const char *path, const char *const *names, size_t count, Trials *trials,
                          TrialJournal **journal, Error *error);
void trial_journal_close(TrialJournal *journal);
DEFINE_AUTO(TrialJournal, trial_journal_close)

/* The trial is on disk when this returns. */
Status trial_journal_add(TrialJournal *journal, const Trial *trial, Error *error);
