#include "daemon/publish/announcer.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "daemon/publish/alert_feed.h"
#include "daemon/publish/notice.h"
#include "daemon/publish/topics.h"
#include "drivers/modbus/interrupt.h"

#define TURN (100 * MILLISECOND)
#define STORE_INTERVAL (250 * MILLISECOND)
#define FIRST_RETRY (250 * MILLISECOND)
#define LONGEST_RETRY (10 * SECOND)
#define SETTLING_TIME (3 * SECOND) /* a connection that lasts less has not worked */

enum { EVENTS_AT_ONCE = 64 };

struct Announcer {
    MqttOptions options;
    char *prefix, *client_id, *will_topic, *events_topic, *subject;
    AlertFeed *feed;
    Interrupt *interrupt;
    pthread_t thread;
    Notice broker, store, cursor, will;
    Topics *topics;
    Access events_access;
    json_t *view;

    pthread_mutex_t lock;
    json_t *next_view;
};

/* What belongs to one connection. */
typedef struct {
    MqttSession *session;
    Time connected_at, next_look;
    size_t sent, answered, accepted; /* of the latest batch of events; those after a refused one do not count */
} Connection;

static void send_state(Announcer *announcer, Connection *connection) {
    pthread_mutex_lock(&announcer->lock);
    json_t *view = TAKE(announcer->next_view);
    pthread_mutex_unlock(&announcer->lock);
    if (view) {
        json_decref(announcer->view);
        announcer->view = view;
        topics_show(announcer->topics, view);
    }
    /* A slow broker gets the latest state, not a queue of old ones. */
    if (!mqtt_session_congested(connection->session))
        topics_send(announcer->topics, connection->session);
}

static void take_receipts(Announcer *announcer, Connection *connection) {
    for (MqttReceipt receipt; mqtt_next_receipt(connection->session, &receipt);) {
        if (!text_equal(receipt.topic, announcer->events_topic)) {
            topics_take_receipt(announcer->topics, &receipt);
            continue;
        }
        access_take_receipt(&announcer->events_access, &receipt);
        connection->accepted += !receipt.refusal && connection->accepted == connection->answered;
        connection->answered++;
    }
}

static void settle_events(Announcer *announcer, Connection *connection) {
    Error error;
    if (connection->accepted)
        notice(&announcer->cursor, alert_feed_confirm(announcer->feed, connection->accepted, &error), &error);
    connection->sent = connection->answered = connection->accepted = 0;
}

static void send_events(Announcer *announcer, Connection *connection) {
    if (connection->answered < connection->sent)
        return;
    const bool behind = connection->accepted == EVENTS_AT_ONCE;
    settle_events(announcer, connection);
    if ((!behind && boot_clock_now() < connection->next_look) || !access_is_open(&announcer->events_access))
        return;
    connection->next_look = boot_clock_now() + STORE_INTERVAL;
    AUTO(json_t) events = NULL;
    Error error;
    const size_t most = announcer->events_access.refused ? 1 : EVENTS_AT_ONCE;
    notice(&announcer->store, alert_feed_next(announcer->feed, most, &events, &error), &error);
    for (; connection->sent < json_array_size(events); connection->sent++) {
        AUTO_FREE char *payload = payload_of(json_array_get(events, connection->sent));
        mqtt_publish(connection->session,
                     (MqttMessage){.topic = announcer->events_topic, .payload = payload, .with_receipt = true});
    }
}

static void disconnect(Announcer *announcer, Connection *connection) {
    /* Events that are confirmed after the disconnection would be sent again by the next run. */
    Error ignored;
    const Time deadline = boot_clock_now() + SECOND / 2;
    while (mqtt_session_awaits_receipts(connection->session) && boot_clock_now() < deadline &&
           mqtt_session_run(connection->session, TURN, &ignored) == OK)
        take_receipts(announcer, connection);
    topics_send_last(announcer->topics, connection->session, announcer->view);
    mqtt_session_leave(connection->session);
}

static void tell_of_will(Announcer *announcer) {
    Error error;
    const Status status = announcer->options.without & MQTT_WILL
                              ? fail(&error,
                                     "the broker takes the login only without it, so %s will not tell if this PC dies: "
                                     "check its access list",
                                     announcer->will_topic)
                              : OK;
    notice(&announcer->will, status, &error);
}

static bool has_lasted(const Connection *connection) {
    return connection->connected_at && boot_clock_now() - connection->connected_at > SETTLING_TIME;
}

/* Until the connection fails or the thread is stopped. */
static Status publish(Announcer *announcer, Connection *connection, Error *error) {
    while (!interrupt_raised(announcer->interrupt)) {
        TRY(mqtt_session_run(connection->session, TURN, error));
        if (!mqtt_session_connected(connection->session))
            continue;
        if (!connection->connected_at) {
            connection->connected_at = boot_clock_now();
            tell_of_will(announcer);
        }
        if (has_lasted(connection))
            notice(&announcer->broker, OK, error);
        take_receipts(announcer, connection);
        send_state(announcer, connection);
        send_events(announcer, connection);
    }
    if (connection->connected_at)
        disconnect(announcer, connection);
    return OK;
}

/* Returns whether it worked for a while. */
static bool connect_and_publish(Announcer *announcer) {
    AUTO(MqttSession) session = NULL;
    Error error;
    if (mqtt_session_open(&announcer->options, &session, &error) != OK) {
        notice(&announcer->broker, FAILED, &error);
        announcer->options.without = 0;
        return false;
    }
    Connection connection = {.session = session};
    topics_restart(announcer->topics);
    const Status status = publish(announcer, &connection, &error);
    take_receipts(announcer, &connection);
    settle_events(announcer, &connection);
    const char *topic = mqtt_session_hung_up_on(session);
    if (topic)
        access_take_hang_up(text_equal(topic, announcer->events_topic) ? &announcer->events_access
                                                                       : topics_access(announcer->topics, topic),
                            topic);
    /* What the broker objects to is left out of the next try, and tried again with the next connection. */
    const unsigned objection = mqtt_session_objection(session) & ~announcer->options.without;
    announcer->options.without = objection ? announcer->options.without | objection : 0;
    if (status != OK && !objection)
        notice(&announcer->broker, status, &error);
    return has_lasted(&connection);
}

static void *run(void *argument) {
    Announcer *announcer = argument;
    for (Duration delay = 0; !interrupt_raised(announcer->interrupt);) {
        delay = connect_and_publish(announcer) ? FIRST_RETRY : CLAMP(2 * delay, FIRST_RETRY, LONGEST_RETRY);
        if (!announcer->options.without)
            interrupt_sleep(announcer->interrupt, boot_clock_now() + delay);
    }
    return NULL;
}

static void choose_names(Announcer *announcer, const MqttConfig *config) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    announcer->prefix = config->topic ? text_copy(config->topic) : text_format("millwatch/%s", host);
    /* Two clients of one name throw each other out, and PCs cloned from one image share a host name. */
    announcer->client_id = text_copy(config->client_id ? config->client_id : announcer->prefix);
    for (char *slash = announcer->client_id; !config->client_id && (slash = strchr(slash, '/'));)
        *slash = '-';
    announcer->will_topic = topic_under(announcer->prefix, TOPIC_STATUS);
    announcer->events_topic = topic_under(announcer->prefix, TOPIC_EVENTS);
    announcer->subject = text_format("MQTT broker %s port %d", config->broker.host, config->broker.port);
    announcer->broker.subject = announcer->subject;
    announcer->will.subject = "MQTT's last will";
    announcer->store.subject = "Reading alerts for MQTT";
    announcer->cursor.subject = "Noting which alerts MQTT has had";
}

static void announcer_free(Announcer *announcer) {
    topics_destroy(announcer->topics);
    json_decref(announcer->view);
    json_decref(announcer->next_view);
    free(announcer->prefix);
    free(announcer->client_id);
    free(announcer->will_topic);
    free(announcer->events_topic);
    free(announcer->subject);
    free(announcer);
}

Status announcer_start(const Config *config, Announcer **announcer, Error *error) {
    AUTO(AlertFeed) feed = NULL;
    TRY(mqtt_check_password_safety(&config->mqtt, error));
    TRY(error_context(mqtt_check_files(&config->mqtt, error), error, "mqtt"));
    TRY(alert_feed_open(config->state_dir, &feed, error));
    Announcer *started = NEW(Announcer, 1);
    choose_names(started, &config->mqtt);
    started->options = (MqttOptions){&config->mqtt, started->client_id, started->will_topic, PAYLOAD_OFFLINE, 0};
    const Status status = topics_open(config->state_dir, started->prefix, &started->topics, error);
    if (status != OK) {
        announcer_free(started);
        return status;
    }
    started->feed = TAKE(feed);
    started->interrupt = interrupt_create();
    pthread_mutex_init(&started->lock, NULL);
    fprintf(stderr, "Publishing under %s/ at the %s, %s TLS\n", started->prefix, started->subject,
            mqtt_uses_tls(&config->mqtt) ? "with" : "without");
    started->thread = thread_start("mqtt", run, started);
    *announcer = started;
    return OK;
}

void announcer_stop(Announcer *announcer) {
    if (!announcer)
        return;
    interrupt_raise(announcer->interrupt);
    const struct timespec deadline = {.tv_sec = time(NULL) + 3};
    /* libmosquitto cannot be got out of a name's look-up or a connect(). Nothing is connected then, so nothing is lost.
     */
    if (pthread_timedjoin_np(announcer->thread, NULL, &deadline) != 0)
        _exit(OK);
    alert_feed_destroy(announcer->feed);
    interrupt_destroy(announcer->interrupt);
    pthread_mutex_destroy(&announcer->lock);
    announcer_free(announcer);
}

void announcer_show(Announcer *announcer, const json_t *view) {
    json_t *copy = json_deep_copy(view);
    pthread_mutex_lock(&announcer->lock);
    json_decref(announcer->next_view);
    announcer->next_view = copy;
    pthread_mutex_unlock(&announcer->lock);
}
