/* The alerts that stand, and their life cycle: delays, acknowledgement and shelving. */
#pragma once

#include "daemon/engine/alert_event.h"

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

/* "ack", "shelve" and "unshelve"; adds to `reply`. */
Status alerts_request(AlertBoard *board, Time now, const json_t *request, json_t *reply, Error *error);

/* The array "alerts" of `millwatch status --json`. */
json_t *alerts_status(const AlertBoard *board);
