/* One history file while it is read. history_sources.c finds which columns feed which series, history_load.c takes the
 * rows, and history_checks.c refuses what they leave in doubt. */
#pragma once

#include "drivers/table/history_private.h"
#include "drivers/table/long_form.h"
#include "drivers/table/time_order.h"

#define NO_NAME "(no name)"

/* A feed of this file, while it is read. */
typedef struct {
    char *tag; /* of a long form's rows, on the first source that they feed */
    size_t column;
    bool has_quality; /* in the next column, in a wide form */
    const char *text; /* in the row that is being added */
    size_t size;
    NumberSurvey survey;
    TimeOrder order;
    struct {
        uint64_t hash;
        size_t changes;
    } labels[MAX_LABELS]; /* as in its last row */
} Source;

/* The columns that share a time. A long form has one. */
typedef struct {
    TimeReader times, unread; /* the second has read no row */
    TimeOrder order;
    size_t first_source, source_count;
    size_t timeless, first_timeless_line; /* rows with values */
    bool knows_midnight;
} Group;

typedef struct {
    HistoryFiles *files;
    Rows *rows;
    ARRAY(Group) groups;
    bool side_by_side;
    LongForm form;
    size_t first_feed;
    ARRAY(Source) sources;
    NameIndex *sources_by_tag, *columns_by_name;
    IndexList value_columns; /* of a long form */
    ARRAY(char) tag;
    FileSpan span;
    size_t values, good, ties, first_tie_line;
} Loader;

/* Finds the file's form and its times, and gives a wide form its sources. */
Status loader_add_groups(Loader *loader, Error *error);

/* A long form's tag has one source, or one for each of its row's values. */
Status loader_add_tag(Loader *loader, const char *tag, Error *error);

/* Two machines' rows must not pass for one series that is out of order, or that has two values at a time. */
Status loader_follow_labels(Loader *loader, Source *source, const TimeOrder *order, const Row *row, Time time,
                            Error *error);

/* After the last row. */
Status loader_check_rows(const Loader *loader, Error *error);
