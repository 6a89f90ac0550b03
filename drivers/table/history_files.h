/* A process history in one or several files, each wide (a column for each tag) or long (tag, time, value). */
#pragma once

#include "config/config.h"
#include "drivers/sample.h"
#include "drivers/table/table.h"

/* A column of a wide file or a tag of a long one, but never a time column. Files that share a name share the series. */
typedef struct {
    char *name;
    ColumnKind kind; /* COLUMN_NUMBER, COLUMN_TEXT or COLUMN_EMPTY */
    size_t tag;      /* the first that it feeds; NONE until it is bound, and if it is unmatched */
    /* Counted by history_files_stream(), for bound series. */
    size_t good, empty, not_numbers, missing_codes, bad_quality;
} HistorySeries;

/* Rows of the files. `read` is known once they are open, the rest after history_files_stream(). */
typedef struct {
    size_t read, used;
    size_t without_time; /* totals, footers, a second header row with units */
    size_t cut_short;    /* a file ends in the middle of the row, so its last number may be cut too */
    size_t repeated;     /* at the time of an earlier row, which it replaces */
    size_t unmatched;    /* long form: of a tag that is not bound */
} HistoryCounts;

typedef struct HistoryFiles HistoryFiles;

/* Reads the files once through, so that whatever is wrong or ambiguous is refused before any sample is delivered.
 * Choose the local zone first. `options` may be NULL, and is copied. */
Status history_files_open(const char *const *paths, size_t count, const TableOptions *options, HistoryFiles **files,
                          Error *error);
void history_files_destroy(HistoryFiles *files);
DEFINE_AUTO(HistoryFiles, history_files_destroy)

size_t history_files_series_count(const HistoryFiles *files);
const HistorySeries *history_files_series(const HistoryFiles *files, size_t index);

/* The series with this name, whatever its letter case and stray spaces, or NONE. */
size_t history_files_find(const HistoryFiles *files, const char *name);

Time history_files_first(const HistoryFiles *files);
Time history_files_last(const HistoryFiles *files);

/* The usual gap between the rows before `before` (NEVER for all); 0 if there are fewer than two. Values logged on
 * change are repeated at the spacing that this last returned, or else at that of all rows. */
Duration history_files_spacing(HistoryFiles *files, Time before);

/* Binds series to the tags that are not derived, by `history:` name or else by name. Returns the number of tags bound.
 * The config must outlive the files. */
size_t history_files_bind(HistoryFiles *files, const Config *config);

/* Sets `bound`, which has a place for each of the config's tags, where a series feeds the tag. */
void history_files_mark_bound(const HistoryFiles *files, bool *bound);

/* The names of the series that feed no tag, with commas between, or NULL if there is none. Free it. */
char *history_files_unmatched(const HistoryFiles *files);

/* Delivers the bound series, with strictly rising times. May be called again. Before the first, it refuses a
 * series that feeds a number tag and is mostly not numbers. */
Status history_files_stream(HistoryFiles *files, SampleSink *sink, void *context, Error *error);

HistoryCounts history_files_counts(const HistoryFiles *files);
