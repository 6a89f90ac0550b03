/* An archive of the samples that a playback has seen. The newest few megabytes are in memory. The rest go to a
 * temporary file with no name in $TMPDIR or /var/tmp, or stay in memory if that cannot be written. */
#pragma once

#include "base/memory.h"
#include "daemon/engine/archive.h"

typedef struct SampleLog SampleLog;

/* Samples more than `remember` before the newest may be forgotten. Takes `kept`, a flag for each tag or NULL for all.
 */
SampleLog *sample_log_create(Duration remember, bool *kept);
void sample_log_destroy(SampleLog *log);

void sample_log_add(SampleLog *log, const SampleBatch *batch);
Archive sample_log_archive(SampleLog *log);
