/* The topics that hold state: a view (see view.h) as messages, of which only those that changed are sent. */
#pragma once

#include "base/json.h"
#include "daemon/publish/access.h"

#define TOPIC_STATUS "status"
#define TOPIC_EVENTS "alerts/events"
#define PAYLOAD_OFFLINE "{\"online\":false,\"service\":false}"

typedef struct Topics Topics;

/* PREFIX/SUFFIX; free it. */
char *topic_under(const char *prefix, const char *suffix);

/* One line of JSON; free it. */
char *payload_of(const json_t *value);

/* It remembers in the state folder which monitors have a topic, to remove those that go while it is not running. Both
 * texts must outlive it. */
Status topics_open(const char *state_dir, const char *prefix, Topics **topics, Error *error);
void topics_destroy(Topics *topics);

void topics_show(Topics *topics, const json_t *view);

/* For a new connection. */
void topics_restart(Topics *topics);

void topics_send(Topics *topics, MqttSession *session);

/* Withdraws the estimates and says that the publisher is offline, without asking for receipts. */
void topics_send_last(Topics *topics, MqttSession *session, const json_t *view);

void topics_take_receipt(Topics *topics, const MqttReceipt *receipt);

/* Of a topic that it has sent. */
Access *topics_access(Topics *topics, const char *topic);
