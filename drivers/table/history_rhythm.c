#include "drivers/table/history_private.h"

enum { SERIES_GAPS = 64, RECORD_GAPS = 65536, FEWEST_GAPS = 4 };

typedef struct {
    Time last;
    double last_value;
    size_t count, repeats;
    Duration gaps[SERIES_GAPS]; /* the latest */
} Pace;

typedef struct {
    Duration median;
    double steadiness; /* the share of the gaps that are near the median */
} Rhythm;

static int compare_durations(const void *a, const void *b) {
    return (*(const Duration *)a > *(const Duration *)b) - (*(const Duration *)a < *(const Duration *)b);
}

static Rhythm rhythm_of(Duration *gaps, size_t count) {
    if (count == 0)
        return (Rhythm){0, 0};
    qsort(gaps, count, sizeof *gaps, compare_durations);
    const Duration median = gaps[(count - 1) / 2];
    size_t near = 0;
    for (size_t i = 0; i < count; i++)
        near += llabs(gaps[i] - median) * 4 <= median;
    return (Rhythm){median, (double)near / (double)count};
}

/* A logger's jitter makes 10 s look like 10.003 s, and uneven gaps have no period of their own. */
static Duration round_spacing(Rhythm rhythm) {
    static const Duration usual[] = {10 * MILLISECOND,
                                     20 * MILLISECOND,
                                     50 * MILLISECOND,
                                     100 * MILLISECOND,
                                     200 * MILLISECOND,
                                     250 * MILLISECOND,
                                     500 * MILLISECOND,
                                     SECOND,
                                     2 * SECOND,
                                     5 * SECOND,
                                     10 * SECOND,
                                     15 * SECOND,
                                     20 * SECOND,
                                     30 * SECOND,
                                     MINUTE,
                                     2 * MINUTE,
                                     5 * MINUTE,
                                     10 * MINUTE,
                                     15 * MINUTE,
                                     30 * MINUTE,
                                     HOUR,
                                     2 * HOUR,
                                     4 * HOUR,
                                     8 * HOUR,
                                     12 * HOUR,
                                     DAY};
    Duration below = rhythm.median;
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (llabs(rhythm.median - usual[i]) * 50 <= usual[i])
            return usual[i];
        below = usual[i] < rhythm.median ? usual[i] : below;
    }
    return rhythm.steadiness >= 0.5 ? rhythm.median : below;
}

static Duration hold_of(const HistoryFiles *files, const Series *series, Pace *pace) {
    const Rhythm rhythm = rhythm_of(pace->gaps, MIN(pace->count, SERIES_GAPS));
    const bool cyclic = pace->count >= FEWEST_GAPS && (rhythm.steadiness >= 0.9 || pace->repeats * 2 > pace->count);
    const Logging logging = files->options.logging;
    if (logging == LOGGING_ON_CHANGE || (logging == LOGGING_UNKNOWN && series->long_form && !cyclic))
        return NEVER;
    return rhythm.median * 2 > files->spacing * 3 ? rhythm.median : 0;
}

/* Returns the gap since the series' last row, or 0. */
static Duration pace_add(Pace *pace, Time time) {
    const Duration gap = pace->last == NO_TIME ? 0 : time - pace->last;
    if (gap > 0)
        pace->gaps[pace->count++ % SERIES_GAPS] = gap;
    pace->last = time;
    return gap;
}

static Status follow_paces(HistoryFiles *files, Time before, Pace *paces, Rhythm *rhythm, Error *error) {
    AUTO_FREE Duration *gaps = NEW(Duration, RECORD_GAPS);
    size_t gap_count = 0;
    TRY(spool_rewind(files->spool, error));
    for (SpoolEntry next;;) {
        TRY(spool_next(files->spool, &next, error));
        if (!next.bytes || next.time >= before)
            break;
        const Entry *entry = next.bytes;
        for (size_t i = 0; i < entry->count; i++) {
            const size_t series = files->feeds.items[entry->first_feed + i].series;
            const Duration gap = pace_add(&paces[series], next.time);
            if (i > 0)
                continue;
            if (gap > 0)
                gaps[gap_count++ % RECORD_GAPS] = gap;
            const double value = files->series.items[series].long_form ? cell_read(entry->cells).value : NAN;
            paces[series].repeats += gap > 0 && value == paces[series].last_value;
            paces[series].last_value = value;
        }
    }
    *rhythm = rhythm_of(gaps, MIN(gap_count, RECORD_GAPS));
    return OK;
}

Status history_find_rhythm(HistoryFiles *files, Time before, Error *error) {
    AUTO_FREE Pace *paces = NEW(Pace, files->series.count);
    for (size_t i = 0; i < files->series.count; i++)
        paces[i] = (Pace){.last = NO_TIME, .last_value = NAN};
    Rhythm rhythm;
    TRY(follow_paces(files, before, paces, &rhythm, error));
    files->spacing = files->options.spacing ? files->options.spacing : round_spacing(rhythm);
    for (size_t i = 0; i < files->series.count; i++)
        files->series.items[i].hold = hold_of(files, &files->series.items[i], &paces[i]);
    return OK;
}
