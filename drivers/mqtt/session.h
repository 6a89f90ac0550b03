/* One connection to an MQTT broker, driven by the caller's thread. Nothing is queued across connections: after a
 * failure, destroy it, open another, and send again what was not confirmed. */
#pragma once

#include "drivers/mqtt/privacy.h"

typedef struct MqttSession MqttSession;

/* What a broker may object to, as bits. */
typedef enum { MQTT_VERSION_5 = 1, MQTT_RETAIN = 2, MQTT_WILL = 4 } MqttFeature;

typedef struct {
    const MqttConfig *config;
    const char *client_id;
    const char *will_topic, *will_payload; /* retained */
    unsigned without;                      /* MqttFeatures */
} MqttOptions;

/* Refuses files that cannot be read, without touching the network. */
Status mqtt_check_files(const MqttConfig *config, Error *error);

/* Blocks until TCP has connected; mqtt_session_run() logs in. The files are read afresh, so they may be renewed
 * meanwhile. */
Status mqtt_session_open(const MqttOptions *options, MqttSession **session, Error *error);

/* Without mqtt_session_leave() first, the broker publishes the will. */
void mqtt_session_destroy(MqttSession *session);
DEFINE_AUTO(MqttSession, mqtt_session_destroy)

/* Moves data for at most `wait`. Fails when the connection does, or when the broker refuses it. */
Status mqtt_session_run(MqttSession *session, Duration wait, Error *error);

bool mqtt_session_connected(const MqttSession *session);

/* After a failure: the feature that the broker may have objected to, or 0. */
unsigned mqtt_session_objection(const MqttSession *session);

/* After a failure: if the broker hung up, the topic of the first message that has no receipt, else NULL. */
const char *mqtt_session_hung_up_on(const MqttSession *session);

bool mqtt_session_retains(const MqttSession *session);

/* Whether earlier messages are still waiting for the network. */
bool mqtt_session_congested(MqttSession *session);

typedef struct {
    const char *topic, *payload;
    bool retained;     /* where the broker can; an empty payload then removes the topic */
    bool with_receipt; /* QoS 1 rather than 0 */
    Duration lifetime; /* after which a broker of version 5 forgets it; 0 for never */
} MqttMessage;

void mqtt_publish(MqttSession *session, MqttMessage message);

typedef struct {
    const char *topic;
    const char *refusal; /* NULL if the broker took it, or if it speaks 3.1.1, which has no way to tell */
} MqttReceipt;

/* Receipts come in the order of the messages. False if the next has not come; else it is valid until the next call. */
bool mqtt_next_receipt(MqttSession *session, MqttReceipt *receipt);
bool mqtt_session_awaits_receipts(const MqttSession *session);

/* Sends what is waiting, and says goodbye. */
void mqtt_session_leave(MqttSession *session);
