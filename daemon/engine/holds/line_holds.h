/* Turns the risks of one line's slices into holds. */
#pragma once

#include "daemon/engine/holds/evidence.h"

/* The holds of all lines, by id. */
typedef struct {
    Holds holds;
    IndexList changed; /* since they were last kept; one may be listed twice */
} HoldTable;

/* NULL if there is none. Placing a hold moves the others. */
Hold *hold_table_find(const HoldTable *table, int64_t id);

void hold_table_close(HoldTable *table, Hold *hold, HoldState state, Time now, const char *by, const char *note);

typedef struct {
    Production production;
    Evidence evidence;
    Time judged_to; /* the slices from here on have no risk yet */
} LineHolds;

/* Board that could ship by now stays as it was last judged. Call it before the evidence changes. */
void line_holds_settle(LineHolds *line, Time now);

/* Brings the holds in line with the slices. With `anew`, the evidence on earlier slices has changed too. */
void line_holds_judge(LineHolds *line, HoldTable *table, Time now, bool anew);

/* Marks the slices that a stored or closed hold covers. */
void line_holds_mark(LineHolds *line, const Hold *hold);
