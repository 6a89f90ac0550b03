/* One connection to an MQTT broker, driven by the caller's thread. Nothing is queued across connections: after a
 * failure, destroy it, open another, and send again what was not confirmed. */
#pragma once

#include "config/config.h"

typedef struct MqttSession MqttSession;

/* Events that may await confirmation at one time. */
enum { MAX_UNCONFIRMED = 64 };

typedef struct {
    const MqttConfig *config;
    const char *client_id;
    const char *will_topic, *will_payload; /* retained */
    bool old_protocol;                     /* 3.1.1 instead of 5 */
} MqttOptions;

/* Refuses files that cannot be read, without touching the network. */
Status mqtt_check_files(const MqttConfig *config, Error *error);

/* A CA file, a client certificate or the standard port for TLS each turn it on. */
bool mqtt_uses_tls(const MqttConfig *config);

/* Blocks until TCP has connected; mqtt_session_run() logs in. The files are read afresh, so they may be renewed
 * meanwhile. */
Status mqtt_session_open(const MqttOptions *options, MqttSession **session, Error *error);

/* Without mqtt_session_leave() first, the broker publishes the will. */
void mqtt_session_destroy(MqttSession *session);
DEFINE_AUTO(MqttSession, mqtt_session_destroy)

/* Moves data for at most `wait`. Fails when the connection does, or when the broker refuses it or a message. */
Status mqtt_session_run(MqttSession *session, Duration wait, Error *error);

bool mqtt_session_connected(const MqttSession *session);

/* After a failure: whether it looks as if the broker speaks only the other version of the protocol. */
bool mqtt_session_misunderstood(const MqttSession *session);

/* Whether earlier messages are still waiting for the network. */
bool mqtt_session_congested(MqttSession *session);

/* The latest state of something: retained, sent at most once. The broker forgets it after `lifetime`, if that is not
 * 0 and the protocol is 5. An empty payload removes it. */
void mqtt_retain(MqttSession *session, const char *topic, const char *payload, Duration lifetime);

/* An event, which the broker must confirm. It confirms in order, and mqtt_session_confirmed() counts. */
void mqtt_deliver(MqttSession *session, const char *topic, const char *payload);
size_t mqtt_session_confirmed(const MqttSession *session);

/* Sends what is waiting, and says goodbye. */
void mqtt_session_leave(MqttSession *session);
