/* What the files behind alerts.h share. */
#pragma once

#include "config/name_index.h"
#include "daemon/engine/alerts/alerts.h"

enum { MOST_REPEATS = 20 };

typedef enum { PHASE_QUIET, PHASE_RAISED, PHASE_SUSPENDED } AlertPhase;

struct Alert {
    AlertBoard *board;
    AlertKind kind;
    SubjectType subject_type;
    char *subject;
    Alert *namesake;  /* the next with this subject, of another kind or type */
    const char *line; /* its name, or NULL */
    const char *link;
    const AlertsConfig *settings;
    Duration longest_delay;

    AlertPhase phase;
    Condition condition;
    Time reported;     /* when the condition last changed */
    Duration progress; /* through the on or off delay, at that time */
    Time due;          /* when the delay runs out, or NEVER */
    Time since, closed;
    int repeats; /* raisings in a row that came soon after a closing */
    char *acknowledged_by;
    int urgency; /* steps of priority that its watcher has added */
    bool recovering;

    char *text, *product;
    double value, limit;
    int model;
    Time onset, described;
};

typedef struct {
    char *subject, *reason, *author;
    AlertKind kind; /* ALERT_KIND_COUNT for all */
    Time from, until;
} Shelf;

struct AlertBoard {
    const Config *config;
    AlertSink *sink;
    void *sink_context;
    Time now, next_due;
    ARRAY(Alert *) alerts;
    NameIndex *subjects; /* the place of the latest alert with each */
    ARRAY(Shelf) shelves;
    json_t *link_troubles; /* texts by "LINK" or "LINK/UNIT" */
    json_t *inherited;     /* those of them that nobody has reported since the restart */
};

/* alerts.c */
void alert_schedule(Alert *alert);
void board_schedule(AlertBoard *board);
char *alert_message(const Alert *alert);
AlertEvent alert_as_event(const Alert *alert, Time now, AlertChange change);

/* Tells the sink. An event that calls for attention has the alert's whole message before the remark. */
void alert_announce(const Alert *alert, Time now, AlertChange change, const char *author, const char *remark);

/* requests.c */
const Shelf *shelf_over(const Alert *alert); /* NULL if it is not shelved */
void shelves_expire(AlertBoard *board, Time now);
void shelf_free(Shelf *shelf);

/* links.c: the link that a subject such as "bus" or "bus/3" names, or NONE. */
size_t link_of_subject(const Config *config, const char *subject);

/* Whether any of the flagged tags comes from that link or unit. */
bool device_gives_any(const Config *config, const char *subject, const bool *tags);

/* The one line whose tags come from that link or unit, or NONE. */
size_t line_of_device(const Config *config, const char *subject);
