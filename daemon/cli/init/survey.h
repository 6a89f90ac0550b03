/* One pass over a history, which keeps what is needed to tell its series' roles. */
#pragma once

#include "daemon/cli/init/draft.h"
#include "drivers/table/history_files.h"

enum { MOST_CODES = 500 };

typedef struct {
    double value;
    const char *text;
} Code;

typedef struct {
    size_t good, rises, falls;
    bool fractions;
    Code *codes; /* its values, or NULL once there are too many for a category */
    size_t code_count;
    double *rows;       /* in evenly spread rows; NaN where it had no value */
    double *at_cuts;    /* when each of the survey's results was cut */
    double *after_cuts; /* in the next row */
    bool *settled;      /* at that cut it had stood still for longer than a board takes down a line */
} SeriesSurvey;

typedef struct {
    SeriesSurvey *series; /* one for each of the draft's tags */
    size_t row_count;
    const LabResult **cuts; /* evenly spread among the results within the history, in time order */
    size_t cut_count;
} Survey;

/* The survey lives in the draft's arena. */
Status survey_history(Draft *draft, HistoryFiles *files, Survey *survey, Error *error);

/* The index of a value among the series' codes, or NONE. */
size_t survey_code(const SeriesSurvey *series, double value);
