/* What the parts of the history reader share. history_load() reads each file into the spool, history_rhythm.c finds how
 * often each series was logged, and history_stream.c turns the spool into samples. */
#pragma once

#include "config/name_index.h"
#include "drivers/table/history_files.h"
#include "drivers/table/number_survey.h"
#include "drivers/table/spool.h"

/* One file's part of a series. */
typedef struct {
    uint32_t series;
    NumberStyle style;
} Feed;

typedef enum {
    ENTRY_VALUES,
    ENTRY_BAD_QUALITY,
    ENTRY_SHUTDOWN, /* the logger stopped: no value holds any longer */
    ENTRY_GAP,      /* no file covers what follows */
} EntryKind;

/* A row in the spool. */
typedef struct {
    uint32_t first_feed;
    uint16_t count, kind;
    char cells[]; /* one for each feed from the first on, each with its NUL */
} Entry;

typedef struct {
    HistorySeries shown;
    char *key; /* from column_key() */
    IndexList tags;
    size_t last_file; /* that has it, from 1 */
    bool long_form;
    char *losses;                   /* why it cannot feed a tag that takes numbers, or NULL */
    bool zero_is_good, zero_is_bad; /* as a quality, in any of its files */
    Duration hold; /* for how long after a row its value is repeated: 0, the series' period, or NEVER */
} Series;

typedef struct {
    Time first, last;
} FileSpan;

struct HistoryFiles {
    TableOptions options;
    Spool *spool;
    ARRAY(Series) series;
    NameIndex *by_name, *by_key; /* of the series */
    ARRAY(Feed) feeds;
    ARRAY(FileSpan) spans; /* one for each file */
    FileSpan span;
    HistoryCounts counts;
    size_t good_rows;
    Duration spacing; /* 0 until the rhythm is known */
    const Config *config;
};

Status history_load(HistoryFiles *files, const char *path, Error *error);

/* Sets the spacing and each series' hold from the rows before a time. */
Status history_find_rhythm(HistoryFiles *files, Time before, Error *error);
