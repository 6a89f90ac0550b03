/* The retained topics: a view (see view.h) as messages, of which only those that changed are sent. */
#pragma once

#include "base/json.h"
#include "drivers/mqtt/session.h"

#define TOPIC_STATUS "status"
#define TOPIC_EVENTS "alerts/events"
#define PAYLOAD_OFFLINE "{\"online\":false,\"service\":false}"

/* PREFIX/SUFFIX; free it. */
char *topic_under(const char *prefix, const char *suffix);

/* One line of JSON; free it. */
char *payload_of(const json_t *value);

/* `sent` maps each topic to its last payload, and is brought up to date. With `again`, all is sent. */
void topics_update(MqttSession *session, const char *prefix, const json_t *view, json_t *sent, bool again);
