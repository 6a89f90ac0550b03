/* One change in an alert's life. The enums are stored by number: add only at their ends. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef enum {
    ALERT_LIMIT,
    ALERT_DRIFT,
    ALERT_MODEL,
    ALERT_NOVELTY,
    ALERT_SENSOR,
    ALERT_LINK,
    ALERT_LAB,
    ALERT_SYSTEM,
    ALERT_UNGUARDED,
    ALERT_QUALITY,
    ALERT_KIND_COUNT
} AlertKind;

typedef enum { SUBJECT_MONITOR, SUBJECT_TAG, SUBJECT_LINK, SUBJECT_LINE, SUBJECT_SYSTEM } SubjectType;

typedef enum {
    CHANGE_RAISED,
    CHANGE_CLEARED, /* recovered */
    CHANGE_ENDED,   /* closed without recovering, as by a product change */
    CHANGE_SUSPENDED,
    CHANGE_RESUMED,
    CHANGE_ACKNOWLEDGED,
    CHANGE_SHELVED,
    CHANGE_UNSHELVED,
    CHANGE_ESCALATED,  /* it has grown worse, and calls for attention again */
    CHANGE_RECOVERING, /* it looks normal, but not yet for long enough to clear */
    CHANGE_COUNT
} AlertChange;

static inline bool change_calls_for_attention(AlertChange change) {
    return change == CHANGE_RAISED || change == CHANGE_RESUMED || change == CHANGE_UNSHELVED ||
           change == CHANGE_ESCALATED;
}

/* The texts are borrowed, and never NULL. */
typedef struct {
    Time time;
    Time since; /* when the condition began */
    AlertKind kind;
    AlertChange change;
    SubjectType subject_type;
    Priority priority; /* never PRIORITY_BY_KIND */
    bool shelved;      /* recorded, but nobody is to be called */
    double value, limit;
    int model;
    const char *subject, *product, *message, *author;
} AlertEvent;

#define ALERT_KIND_NAMES "limit, drift, model, novelty, sensor, link, lab, system, unguarded or quality"

const char *alert_kind_name(AlertKind kind);
AlertKind alert_kind_named(const char *name); /* ALERT_KIND_COUNT if there is none */
const char *alert_change_name(AlertChange change);
const char *subject_type_name(SubjectType type);
const char *priority_name(Priority priority);

/* The journal's MESSAGE_ID, 32 hex digits. */
const char *alert_message_id(AlertKind kind);

json_t *alert_event_to_json(const AlertEvent *event);
