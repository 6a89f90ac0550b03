/* The alerts that stand, and their life cycle: delays, acknowledgement and shelving. */
#pragma once

#include "daemon/engine/alerts/event.h"

typedef struct AlertBoard AlertBoard;
typedef void AlertSink(void *context, const AlertEvent *event);

/* `saved` is from alerts_save(), or NULL. Alerts whose subject left the config are ended. */
AlertBoard *alerts_create(const Config *config, const json_t *saved, Time now, AlertSink *sink, void *sink_context);
void alerts_destroy(AlertBoard *board);
json_t *alerts_save(const AlertBoard *board);

/* When a delay or a shelf next runs out, or NEVER; and letting it. */
Time alerts_next_due(const AlertBoard *board);
void alerts_advance(AlertBoard *board, Time now);

/* As engine_link() and engine_system(). */
void alerts_link(AlertBoard *board, Time now, size_t link, int unit_id, const char *trouble);
void alerts_system(AlertBoard *board, Time now, const char *subject, const char *trouble);

/* A good sample shows that a link's trouble from before a restart is over. */
void alerts_device_answered(AlertBoard *board, Time now, size_t link, int unit_id);

/* "ack", "shelve" and "unshelve"; adds to `reply`. */
Status alerts_request(AlertBoard *board, Time now, const json_t *request, json_t *reply, Error *error);

/* Whether a link or sensor alert stands on any of the flagged tags, or on a device that gives one. */
bool alerts_on_tags(const AlertBoard *board, const bool *tags);

size_t alerts_raised(const AlertBoard *board);

/* The arrays "alerts", "suspended" and "shelves" of `millwatch status --json`. */
json_t *alerts_status(const AlertBoard *board);
json_t *alerts_suspended(const AlertBoard *board);
json_t *alerts_shelves(const AlertBoard *board);

/* What follows is for the watchers. There is one Alert for each kind and subject, and the board owns it. */
typedef struct Alert Alert;

typedef enum {
    CONDITION_UNKNOWN, /* neither raises nor clears */
    CONDITION_ABSENT,
    CONDITION_PRESENT,
    CONDITION_SUSPENDED, /* does not apply for now, as during a stop */
} Condition;

typedef struct {
    const char *text;    /* what is wrong; the board adds where, since when, and the site's action */
    const char *product; /* may be NULL */
    double value, limit;
    int model;
    Time since; /* when a detector dates the onset, which counts towards the on delay; otherwise 0 */
} AlertDetails;

Alert *alert_for(AlertBoard *board, AlertKind kind, SubjectType type, const char *subject);

/* NULL unless alert_for() has made it. */
Alert *alert_find(const AlertBoard *board, AlertKind kind, SubjectType type, const char *subject);

/* The same for one unit on a link. A link with a single unit lends it its name. */
Alert *alert_for_device(AlertBoard *board, AlertKind kind, size_t link, int unit_id);

/* The condition holds until the next report. Describe it before reporting it present. */
void alert_report(Alert *alert, Time now, Condition condition, double value);
void alert_describe(Alert *alert, Time now, const AlertDetails *details);

/* Both at once, for a condition with no numbers: absent if `trouble` is NULL. */
void alert_report_trouble(Alert *alert, Time now, const char *trouble);

/* Wording costs time, so a watcher that runs at every tick describes only when this says so. */
bool alert_wants_details(const Alert *alert, Time now);

/* Its priority is so many steps above the usual one, and `status` shows whether it is recovering. */
void alert_grade(Alert *alert, int urgency, bool recovering);

/* Announces that a raised alert has escalated, which undoes its acknowledgement, or is recovering. */
void alert_tell(Alert *alert, Time now, AlertChange change);

/* Neither delay is longer than this, unless the site has set them. */
void alert_hasten(Alert *alert, Duration longest);

/* Closes it at once, without calling it recovered. */
void alert_end(Alert *alert, Time now, const char *why);

/* The limit that it was last described with. */
double alert_limit(const Alert *alert);

/* Its on delay is running. */
bool alert_is_pending(const Alert *alert);

/* When the condition of an open one began. */
Time alert_since(const Alert *alert);

/* Raised or suspended. */
bool alert_is_open(const Alert *alert);

bool alert_is_acknowledged(const Alert *alert);
