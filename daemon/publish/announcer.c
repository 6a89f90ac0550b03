#include "daemon/publish/announcer.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "daemon/publish/alert_feed.h"
#include "daemon/publish/notice.h"
#include "daemon/publish/topics.h"
#include "daemon/publish/view.h"
#include "drivers/modbus/interrupt.h"

#define TURN (100 * MILLISECOND)
#define STORE_INTERVAL (250 * MILLISECOND)
#define FIRST_RETRY (250 * MILLISECOND)
#define LONGEST_RETRY (10 * SECOND)
#define SETTLING_TIME (3 * SECOND) /* a connection that lasts less has not worked */

struct Announcer {
    MqttOptions options;
    char *prefix, *client_id, *will_topic, *events_topic, *subject;
    AlertFeed *feed;
    Interrupt *interrupt;
    pthread_t thread;
    Notice broker, store, cursor;
    json_t *view, *sent;

    pthread_mutex_t lock;
    json_t *next_view;
};

/* What belongs to one connection. */
typedef struct {
    MqttSession *session;
    Time connected_at, next_look;
    bool state_due, state_sent;
    size_t settled, in_flight; /* events */
} Visit;

static void send_state(Announcer *announcer, Visit *visit) {
    pthread_mutex_lock(&announcer->lock);
    if (announcer->next_view) {
        json_decref(announcer->view);
        announcer->view = TAKE(announcer->next_view);
        visit->state_due = true;
    }
    pthread_mutex_unlock(&announcer->lock);
    /* A slow broker gets the latest state, not a queue of old ones. */
    if (!visit->state_due || mqtt_session_congested(visit->session))
        return;
    topics_update(visit->session, announcer->prefix, announcer->view, announcer->sent, !visit->state_sent);
    visit->state_due = false;
    visit->state_sent = true;
}

static void settle_events(Announcer *announcer, Visit *visit) {
    Error error;
    const size_t confirmed = mqtt_session_confirmed(visit->session) - visit->settled;
    if (confirmed)
        notice(&announcer->cursor, alert_feed_confirm(announcer->feed, confirmed, &error), &error);
    visit->settled += confirmed;
    visit->in_flight = 0;
}

static void send_events(Announcer *announcer, Visit *visit) {
    if (mqtt_session_confirmed(visit->session) < visit->settled + visit->in_flight)
        return;
    const bool behind = visit->in_flight == MAX_UNCONFIRMED;
    settle_events(announcer, visit);
    if (!behind && boot_clock_now() < visit->next_look)
        return;
    visit->next_look = boot_clock_now() + STORE_INTERVAL;
    AUTO(json_t) events = NULL;
    Error error;
    notice(&announcer->store, alert_feed_next(announcer->feed, MAX_UNCONFIRMED, &events, &error), &error);
    for (; visit->in_flight < json_array_size(events); visit->in_flight++) {
        AUTO_FREE char *payload = payload_of(json_array_get(events, visit->in_flight));
        mqtt_deliver(visit->session, announcer->events_topic, payload);
    }
}

static void take_leave(Announcer *announcer, Visit *visit) {
    AUTO(json_t) view = view_create(NULL, announcer->view);
    topics_update(visit->session, announcer->prefix, view, announcer->sent, false);
    mqtt_retain(visit->session, announcer->will_topic, PAYLOAD_OFFLINE, 0);
    /* Events that are confirmed after the goodbye would be sent again by the next run. */
    Error ignored;
    const Time deadline = boot_clock_now() + SECOND / 2;
    while (mqtt_session_confirmed(visit->session) < visit->settled + visit->in_flight && boot_clock_now() < deadline &&
           mqtt_session_run(visit->session, TURN, &ignored) == OK)
        continue;
    mqtt_session_leave(visit->session);
}

static bool has_lasted(const Visit *visit) {
    return visit->connected_at && boot_clock_now() - visit->connected_at > SETTLING_TIME;
}

/* Until the connection fails or the thread is stopped. */
static Status converse(Announcer *announcer, Visit *visit, Error *error) {
    while (!interrupt_raised(announcer->interrupt)) {
        TRY(mqtt_session_run(visit->session, TURN, error));
        if (!mqtt_session_connected(visit->session))
            continue;
        if (!visit->connected_at)
            visit->connected_at = boot_clock_now();
        if (has_lasted(visit))
            notice(&announcer->broker, OK, error);
        send_state(announcer, visit);
        send_events(announcer, visit);
    }
    if (visit->connected_at)
        take_leave(announcer, visit);
    return OK;
}

/* Returns whether it worked for a while. */
static bool visit_broker(Announcer *announcer) {
    AUTO(MqttSession) session = NULL;
    Error error;
    if (mqtt_session_open(&announcer->options, &session, &error) != OK) {
        notice(&announcer->broker, FAILED, &error);
        return false;
    }
    Visit visit = {.session = session, .state_due = announcer->view != NULL};
    if (converse(announcer, &visit, &error) != OK)
        notice(&announcer->broker, FAILED, &error);
    settle_events(announcer, &visit);
    /* Version 5 is tried first each time: only it reports refused messages. */
    announcer->options.old_protocol = !announcer->options.old_protocol && mqtt_session_misunderstood(session);
    return has_lasted(&visit);
}

static void *run(void *argument) {
    Announcer *announcer = argument;
    for (Duration delay = 0; !interrupt_raised(announcer->interrupt);) {
        delay = visit_broker(announcer) ? FIRST_RETRY : CLAMP(2 * delay, FIRST_RETRY, LONGEST_RETRY);
        if (!announcer->options.old_protocol)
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
    announcer->store.subject = "Reading alerts for MQTT";
    announcer->cursor.subject = "Noting which alerts MQTT has had";
}

Status announcer_start(const Config *config, Announcer **announcer, Error *error) {
    AlertFeed *feed;
    TRY(error_context(mqtt_check_files(&config->mqtt, error), error, "mqtt"));
    TRY(alert_feed_open(config->state_dir, &feed, error));
    Announcer *started = NEW(Announcer, 1);
    choose_names(started, &config->mqtt);
    started->options = (MqttOptions){&config->mqtt, started->client_id, started->will_topic, PAYLOAD_OFFLINE, false};
    started->feed = feed;
    started->sent = json_object();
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
    json_decref(announcer->view);
    json_decref(announcer->next_view);
    json_decref(announcer->sent);
    free(announcer->prefix);
    free(announcer->client_id);
    free(announcer->will_topic);
    free(announcer->events_topic);
    free(announcer->subject);
    free(announcer);
}

void announcer_show(Announcer *announcer, const json_t *view) {
    json_t *copy = json_deep_copy(view);
    pthread_mutex_lock(&announcer->lock);
    json_decref(announcer->next_view);
    announcer->next_view = copy;
    pthread_mutex_unlock(&announcer->lock);
}
