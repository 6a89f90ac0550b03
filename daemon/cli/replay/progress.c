#include "daemon/cli/replay/progress.h"

#include <stdio.h>
#include <unistd.h>

void progress_take(void *context, const SampleBatch *batch) {
    Progress *progress = context;
    const int percent =
        (int)(100 * (double)(batch->time - progress->first) / (double)(progress->last - progress->first + 1));
    if (percent > progress->percent) {
        progress->percent = percent;
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "\r\033[Kreplaying: %d%%\r", percent);
    }
    progress->sink(progress->context, batch);
}

void progress_finish(const Progress *progress) {
    if (progress->percent && isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
}
