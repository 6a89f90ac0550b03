#include "drivers/mqtt/session.h"

#include <errno.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <pthread.h>

#include "base/file.h"
#include "base/wall_clock.h"

#define CONNECT_TIMEOUT (10 * SECOND)

enum { KEEPALIVE_SECONDS = 15, MAX_SECRET_BYTES = 1 << 20 };

typedef struct {
    char *topic;
    int id;
    bool answered;
    const char *refusal;
} Awaited;

struct MqttSession {
    struct mosquitto *client;
    bool old_protocol, retains, connected, hung_up;
    unsigned objection;
    Time connect_by;
    ARRAY(Awaited) awaited;
    char *receipt_topic;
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

/* A login that is not authorised may be so for its will's topic. */
static unsigned objection_in(int code) {
    if (code == CONNACK_REFUSED_PROTOCOL_VERSION || code == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION)
        return MQTT_VERSION_5;
    if (code == MQTT_RC_RETAIN_NOT_SUPPORTED)
        return MQTT_RETAIN;
    return code == CONNACK_REFUSED_NOT_AUTHORIZED || code == MQTT_RC_NOT_AUTHORIZED ||
                   code == MQTT_RC_TOPIC_NAME_INVALID
               ? MQTT_WILL
               : 0;
}

static void on_connect(struct mosquitto *client, void *context, int code, int flags,
                       const mosquitto_property *properties) {
    (void)client, (void)flags;
    MqttSession *session = context;
    session->connected = code == 0;
    session->objection = objection_in(code);
    uint8_t retain_available = 1;
    mosquitto_property_read_byte(properties, MQTT_PROP_RETAIN_AVAILABLE, &retain_available, false);
    session->retains &= retain_available != 0;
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
    for (Awaited *awaited = session->awaited.items; awaited < session->awaited.items + session->awaited.count;
         awaited++)
        if (awaited->id == id && !awaited->answered) {
            awaited->answered = true;
            awaited->refusal = code >= MQTT_RC_UNSPECIFIED ? mosquitto_reason_string(code) : NULL;
            return;
        }
}

/* A code from 128 up is the broker's own word for why it hangs up. */
static void on_disconnect(struct mosquitto *client, void *context, int code) {
    (void)client;
    MqttSession *session = context;
    session->hung_up |=
        code == MQTT_RC_NOT_AUTHORIZED || code == MQTT_RC_TOPIC_NAME_INVALID || code == MOSQ_ERR_CONN_LOST;
    if (code >= MQTT_RC_UNSPECIFIED && session->connected)
        fail(&session->refusal, "the broker closed the connection: %s", mosquitto_reason_string(code));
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
    opened->old_protocol = options->without & MQTT_VERSION_5;
    opened->retains = options->config->retain && !(options->without & MQTT_RETAIN);
    struct mosquitto *client = opened->client = mosquitto_new(options->client_id, true, opened);
    if (!client)
        return fail(error, "cannot start a client called '%s': %m", options->client_id);
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION,
                         opened->old_protocol ? MQTT_PROTOCOL_V311 : MQTT_PROTOCOL_V5);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_v5_callback_set(client, on_connect);
    mosquitto_disconnect_callback_set(client, on_disconnect);
    mosquitto_publish_v5_callback_set(client, on_publish);
    mosquitto_log_callback_set(client, on_log);
    const int will_size = (int)strlen(options->will_payload);
    if (!(options->without & MQTT_WILL))
        TRY(explain(
            opened,
            mosquitto_will_set(client, options->will_topic, will_size, options->will_payload, 1, opened->retains),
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
    for (size_t i = 0; i < session->awaited.count; i++)
        free(session->awaited.items[i].topic);
    free(session->awaited.items);
    free(session->receipt_topic);
    free(session);
}

Status mqtt_session_run(MqttSession *session, Duration wait, Error *error) {
    const int result = mosquitto_loop(session->client, (int)(wait / MILLISECOND), 1);
    /* Some brokers just hang up on a version that they do not know. Others answer in their own, which some versions of
     * the library take for a malformed packet. */
    if (!session->connected && !session->refusal.message[0] &&
        (result == MOSQ_ERR_CONN_LOST || result == MOSQ_ERR_PROTOCOL || result == MOSQ_ERR_MALFORMED_PACKET))
        session->objection = MQTT_VERSION_5;
    TRY(explain(session, result, error));
    if (!session->connected && boot_clock_now() > session->connect_by)
        return fail(error, "no answer within %s", duration_text(CONNECT_TIMEOUT).text);
    return OK;
}

bool mqtt_session_connected(const MqttSession *session) {
    return session->connected;
}

unsigned mqtt_session_objection(const MqttSession *session) {
    return session->objection;
}

const char *mqtt_session_hung_up_on(const MqttSession *session) {
    for (size_t i = 0; session->hung_up && i < session->awaited.count; i++)
        if (!session->awaited.items[i].answered)
            return session->awaited.items[i].topic;
    return NULL;
}

bool mqtt_session_retains(const MqttSession *session) {
    return session->retains;
}

bool mqtt_session_congested(MqttSession *session) {
    return mosquitto_want_write(session->client);
}

void mqtt_publish(MqttSession *session, MqttMessage message) {
    mosquitto_property *properties = NULL;
    if (message.lifetime && !session->old_protocol)
        mosquitto_property_add_int32(&properties, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL,
                                     (uint32_t)(message.lifetime / SECOND + 1));
    int id = 0;
    const int result =
        mosquitto_publish_v5(session->client, &id, message.topic, (int)strlen(message.payload), message.payload,
                             message.with_receipt, message.retained && session->retains, properties);
    mosquitto_property_free_all(&properties);
    const bool too_large = result == MOSQ_ERR_OVERSIZE_PACKET && message.with_receipt;
    if (message.with_receipt)
        PUSH(session->awaited,
             (Awaited){text_copy(message.topic), id, too_large, too_large ? "too large for it" : NULL});
    if (result != MOSQ_ERR_SUCCESS && !too_large && !session->refusal.message[0])
        fail(&session->refusal, "cannot publish to %s: %s", message.topic, mosquitto_strerror(result));
}

bool mqtt_next_receipt(MqttSession *session, MqttReceipt *receipt) {
    Awaited *first = session->awaited.items;
    if (!session->awaited.count || !first->answered)
        return false;
    free(session->receipt_topic);
    session->receipt_topic = first->topic;
    *receipt = (MqttReceipt){first->topic, first->refusal};
    memmove(first, first + 1, --session->awaited.count * sizeof *first);
    return true;
}

bool mqtt_session_awaits_receipts(const MqttSession *session) {
    return session->awaited.count > 0;
}

void mqtt_session_leave(MqttSession *session) {
    mosquitto_disconnect(session->client);
    const Time deadline = boot_clock_now() + SECOND;
    while (mosquitto_loop(session->client, 50, 1) == MOSQ_ERR_SUCCESS && boot_clock_now() < deadline)
        continue;
}
