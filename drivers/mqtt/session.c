#include "drivers/mqtt/session.h"

#include <errno.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <pthread.h>

#include "base/file.h"
#include "base/wall_clock.h"

#define CONNECT_TIMEOUT (10 * SECOND)

enum { KEEPALIVE_SECONDS = 15, TLS_PORT = 8883, MAX_SECRET_BYTES = 1 << 20 };

struct MqttSession {
    struct mosquitto *client;
    bool old_protocol, connected, misunderstood;
    Time connect_by;
    int awaited[MAX_UNCONFIRMED]; /* the ids of the events not yet confirmed, as a ring */
    size_t delivered, confirmed;
    Error refusal;       /* by the broker, or by the library */
    Error library_error; /* its first logged one, which is where TLS gives its reasons */
};

static Status read_password(const char *path, char **password, Error *error) {
    AUTO_FREE char *text = NULL;
    size_t size;
    TRY(file_read(path, MAX_SECRET_BYTES, &text, &size, error));
    /* Editors on Windows add a byte order mark, and all add a line's end. */
    char *start = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    const size_t length = strcspn(start, "\r\n");
    if (!length || strlen(text) != size || start[length + strspn(start + length, "\r\n \t")])
        return refuse(error, "%s must hold the password alone, on one line of UTF-8", path);
    start[length] = '\0';
    *password = text_copy(start);
    return OK;
}

Status mqtt_check_files(const MqttConfig *config, Error *error) {
    const char *const files[] = {config->ca_file, config->certificate_file, config->key_file};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *text = NULL;
        size_t size;
        if (files[i])
            TRY(file_read(files[i], MAX_SECRET_BYTES, &text, &size, error));
        if (text && !strstr(text, "-----BEGIN "))
            return refuse(error, "%s is not in PEM format: convert it with openssl", files[i]);
    }
    AUTO_FREE char *password = NULL;
    return config->password_file ? read_password(config->password_file, &password, error) : OK;
}

bool mqtt_uses_tls(const MqttConfig *config) {
    return config->ca_file || config->certificate_file || config->broker.port == TLS_PORT;
}

static void on_connect(struct mosquitto *client, void *context, int code) {
    (void)client;
    MqttSession *session = context;
    session->connected = code == 0;
    session->misunderstood = code == CONNACK_REFUSED_PROTOCOL_VERSION || code == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION;
    const bool by_login = code == CONNACK_REFUSED_BAD_USERNAME_PASSWORD || code == CONNACK_REFUSED_NOT_AUTHORIZED ||
                          code == MQTT_RC_BAD_USERNAME_OR_PASSWORD || code == MQTT_RC_NOT_AUTHORIZED;
    if (by_login)
        fail(&session->refusal, "the broker refused the login: check user and password_file, in which spaces count");
    else if (code)
        fail(&session->refusal, "the broker refused the connection: %s",
             code < MQTT_RC_UNSPECIFIED ? mosquitto_connack_string(code) : mosquitto_reason_string(code));
}

/* Only version 5 tells when a message was refused. */
static void on_publish(struct mosquitto *client, void *context, int id, int code,
                       const mosquitto_property *properties) {
    (void)client;
    (void)properties;
    MqttSession *session = context;
    if (session->confirmed == session->delivered || session->refusal.message[0] ||
        id != session->awaited[session->confirmed % COUNT_OF(session->awaited)])
        return;
    if (code >= MQTT_RC_UNSPECIFIED)
        fail(&session->refusal, "the broker refused a message (%s): check its access list for this user and topic",
             mosquitto_reason_string(code));
    else
        session->confirmed++;
}

static void on_log(struct mosquitto *client, void *context, int level, const char *text) {
    (void)client;
    MqttSession *session = context;
    if (level == MOSQ_LOG_ERR && !session->library_error.message[0])
        fail(&session->library_error, "%s", text);
}

static Status explain(const MqttSession *session, int result, Error *error) {
    if (session->refusal.message[0])
        return fail(error, "%s", session->refusal.message);
    if (result == MOSQ_ERR_SUCCESS)
        return OK;
    if (session->library_error.message[0])
        return fail(error,
                    "%s (check that the port speaks TLS, that ca_file signed the broker's certificate, and that "
                    "the certificate names this host)",
                    session->library_error.message);
    if (result == MOSQ_ERR_EAI)
        return fail(error, "cannot look up the name");
    if (result == MOSQ_ERR_CONN_LOST && !session->connected)
        return fail(error,
                    "the broker closed the connection before the login: the port may need TLS, which ca_file turns on");
    return fail(error, "%s", result == MOSQ_ERR_ERRNO ? strerror(errno) : mosquitto_strerror(result));
}

/* OpenSSL would ask at the terminal for the passphrase of a key. */
static int no_passphrase(char *buffer, int size, int writing, void *context) {
    (void)buffer, (void)size, (void)writing, (void)context;
    return 0;
}

static Status secure(MqttSession *session, const MqttConfig *config, Error *error) {
    AUTO_FREE char *password = NULL;
    if (config->password_file)
        TRY(read_password(config->password_file, &password, error));
    if (config->user)
        TRY(explain(session, mosquitto_username_pw_set(session->client, config->user, password), error));
    if (!mqtt_uses_tls(config))
        return OK;
    TRY(mqtt_check_files(config, error));
    const int result = mosquitto_tls_set(session->client, config->ca_file, config->ca_file ? NULL : "/etc/ssl/certs",
                                         config->certificate_file, config->key_file, no_passphrase);
    return explain(session, result, error);
}

static void start_library(void) {
    mosquitto_lib_init();
}

Status mqtt_session_open(const MqttOptions *options, MqttSession **session, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    AUTO(MqttSession) opened = NEW(MqttSession, 1);
    opened->old_protocol = options->old_protocol;
    struct mosquitto *client = opened->client = mosquitto_new(options->client_id, true, opened);
    if (!client)
        return fail(error, "cannot start a client called '%s': %m", options->client_id);
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION,
                         options->old_protocol ? MQTT_PROTOCOL_V311 : MQTT_PROTOCOL_V5);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_publish_v5_callback_set(client, on_publish);
    mosquitto_log_callback_set(client, on_log);
    const int will_size = (int)strlen(options->will_payload);
    TRY(explain(opened, mosquitto_will_set(client, options->will_topic, will_size, options->will_payload, 1, true),
                error));
    TRY(secure(opened, options->config, error));
    const Endpoint *broker = &options->config->broker;
    /* The form that does not block tries only a name's first address, and with TLS spins on a refusal. */
    TRY(explain(opened, mosquitto_connect(client, broker->host, broker->port, KEEPALIVE_SECONDS), error));
    opened->connect_by = boot_clock_now() + CONNECT_TIMEOUT;
    *session = TAKE(opened);
    return OK;
}

void mqtt_session_destroy(MqttSession *session) {
    if (!session)
        return;
    mosquitto_destroy(session->client);
    free(session);
}

Status mqtt_session_run(MqttSession *session, Duration wait, Error *error) {
    const int result = mosquitto_loop(session->client, (int)(wait / MILLISECOND), 1);
    /* Some brokers just hang up on a version that they do not know. */
    session->misunderstood |= !session->connected && !session->refusal.message[0] &&
                              (result == MOSQ_ERR_CONN_LOST || result == MOSQ_ERR_PROTOCOL);
    TRY(explain(session, result, error));
    if (!session->connected && boot_clock_now() > session->connect_by)
        return fail(error, "no answer within %s", duration_text(CONNECT_TIMEOUT).text);
    return OK;
}

bool mqtt_session_connected(const MqttSession *session) {
    return session->connected;
}

bool mqtt_session_misunderstood(const MqttSession *session) {
    return session->misunderstood;
}

bool mqtt_session_congested(MqttSession *session) {
    return mosquitto_want_write(session->client);
}

static void note_result(MqttSession *session, int result, const char *topic) {
    if (result != MOSQ_ERR_SUCCESS && !session->refusal.message[0])
        fail(&session->refusal, "cannot publish to %s: %s", topic, mosquitto_strerror(result));
}

void mqtt_retain(MqttSession *session, const char *topic, const char *payload, Duration lifetime) {
    mosquitto_property *properties = NULL;
    if (lifetime && !session->old_protocol)
        mosquitto_property_add_int32(&properties, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL, (uint32_t)(lifetime / SECOND + 1));
    const int size = (int)strlen(payload);
    note_result(session, mosquitto_publish_v5(session->client, NULL, topic, size, payload, 0, true, properties), topic);
    mosquitto_property_free_all(&properties);
}

void mqtt_deliver(MqttSession *session, const char *topic, const char *payload) {
    int *id = &session->awaited[session->delivered++ % COUNT_OF(session->awaited)];
    note_result(session, mosquitto_publish(session->client, id, topic, (int)strlen(payload), payload, 1, false), topic);
}

size_t mqtt_session_confirmed(const MqttSession *session) {
    return session->confirmed;
}

void mqtt_session_leave(MqttSession *session) {
    mosquitto_disconnect(session->client);
    const Time deadline = boot_clock_now() + SECOND;
    while (mosquitto_loop(session->client, 50, 1) == MOSQ_ERR_SUCCESS && boot_clock_now() < deadline)
        continue;
}
