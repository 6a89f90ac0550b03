/* A stretch of one product's board that is not to ship until somebody has dealt with it. */
#pragma once

#include "base/json.h"
#include "daemon/engine/estimate.h"

/* The engine keeps each as a record of its own, under this and its id. */
#define HOLD_KEY "hold/"

typedef enum {
    HOLD_PENDING, /* rests on estimates alone, and lab results may still clear it */
    HOLD_HELD,    /* stays until a person closes it */
    HOLD_CLEARED, /* was pending */
    HOLD_RELEASED,
    HOLD_DOWNGRADED,
    HOLD_SCRAPPED,
    HOLD_STATE_COUNT
} HoldState;

typedef enum { LABEL_ORDER, LABEL_STACK, LABEL_KINDS } LabelKind;

/* Owns its texts and lists. Ends are not included, and a time that is not known is NO_TIME. */
typedef struct {
    int64_t id; /* from 1 */
    HoldState state;
    char *line; /* for a monitor without a line, the monitor's name */
    char product[PRODUCT_SIZE];
    Time from, to;
    Time firm_to;                      /* the board from here on is still pending */
    Time timely_from, timely_to;       /* the part that was held before it could ship */
    Time placed, firm_at;              /* the latter is when a pending one stops being so */
    Time unwatched_from, unwatched_to; /* the first and the last of its board that the service did not see made */
    double volume;                     /* in m3, or NaN */
    json_t *labels[LABEL_KINDS];       /* arrays of texts, or NULL */

    char *property, *reason;
    double risk;  /* at the worst place */
    int64_t test; /* the lab entry that failed, or 0 */
    Time worst;
    char *worst_stack;

    Time closed;
    char *closed_by, *note;
} Hold;

typedef ARRAY(Hold) Holds;

static inline bool hold_is_open(const Hold *hold) {
    return hold->state <= HOLD_HELD;
}

const char *hold_state_name(HoldState state);

void holds_free(Holds *holds);
#define AUTO_HOLDS __attribute__((cleanup(holds_free))) Holds

/* With what is unwatched of its board; to free. */
char *hold_reason(const Hold *hold);

/* As `millwatch holds --json` prints it. */
json_t *hold_to_json(const Hold *hold);

json_t *hold_save(const Hold *hold);

/* Appends the hold that a record's bytes have; false if they have none. */
bool holds_load(Holds *holds, const void *bytes, size_t size);

/* By id. */
void holds_sort(Holds *holds);
