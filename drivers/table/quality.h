/* Which of a long form's qualities are good. The scheme is guessed from the first rows, and checked against all. */
#pragma once

#include "rows/rows.h"

typedef struct {
    size_t column;                  /* may be NONE */
    const char *listed;             /* the user's list of good qualities, or NULL */
    bool zero_is_good, zero_is_bad; /* neither, if the file does not show it */
    bool one_is_good, is_validity;

    size_t good, doubtful; /* rows; the latter are taken as bad, but would be good in another scheme */
    size_t zeros, plainly_good;
    ShortText doubt, rival; /* examples: of a doubtful quality, and of one that does not go with a 0 that is good */
} QualityScheme;

/* Leaves the rows rewound. */
Status quality_scheme_guess(Rows *rows, size_t column, QualityScheme *scheme, Error *error);

/* Judges a row, and counts it. */
bool quality_is_good(QualityScheme *scheme, const Row *row);

/* Refuses if the rows that were judged leave the scheme in doubt. */
Status quality_scheme_check(const QualityScheme *scheme, const Rows *rows, Error *error);

/* Whether a wide form's column is the quality of the one before: it has that one's name and a word such as "quality",
 * or only that word if `may_be_bare`, and it holds words or OPC DA's codes. */
bool is_quality_of_previous(const Rows *rows, size_t column, bool may_be_bare);

/* For a cell of such a column. */
bool is_bad_verdict(const char *text);

/* A word such as "good" or "bad", or OPC's code for good. */
bool is_verdict(const char *text);
