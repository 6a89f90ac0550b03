#include "daemon/publish/topics.h"

#include "daemon/publish/state_file.h"
#include "daemon/publish/view.h"

#define TOPICS_FILE "mqtt-topics.json"

/* Estimates go without a receipt, but for one in so long, which shows that the broker still takes them. */
#define RECEIPT_INTERVAL MINUTE

/* How long a new subscriber waits for the state, on a broker that retains nothing. */
#define REPEAT_INTERVAL (10 * SECOND)

typedef struct {
    char *name;
    char *payload; /* empty to remove the topic; NULL if there is nothing to say */
    Time expires;  /* 0 for never */
    bool is_monitor, due, awaited, shown;
    Time sent, next_receipt;
    Access access;
} Topic;

struct Topics {
    const char *state_dir, *prefix;
    ARRAY(Topic) all;
    json_t *places; /* in `all`, by name */
    json_t *saved;  /* the file's content, or what it should be */
    bool unsaved;
    Notice file;
};

char *topic_under(const char *prefix, const char *suffix) {
    return text_format("%s/%s", prefix, suffix);
}

char *payload_of(const json_t *value) {
    return memory_check(json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15)));
}

/* A name stays one level of the topic, and never becomes a wildcard. */
static char *monitor_suffix(const char *name) {
    char *suffix = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&suffix, &size));
    fputs("monitors/", stream);
    for (const unsigned char *letter = (const unsigned char *)name; *letter; letter++)
        fprintf(stream, *letter < ' ' || strchr("/+#%\x7F", *letter) ? "%%%02X" : "%c", *letter);
    fclose(stream);
    return suffix;
}

static Topic *topic_named(Topics *topics, const char *name) {
    const int64_t place = json_get_integer(topics->places, name, (int64_t)topics->all.count);
    if (place == (int64_t)topics->all.count) {
        json_object_set_new(topics->places, name, json_integer(place));
        PUSH(topics->all, (Topic){.name = text_copy(name)});
    }
    return &topics->all.items[place];
}

/* Those under another prefix are left alone: the folder may have been copied from the PC that has that prefix. */
Status topics_open(const char *state_dir, const char *prefix, Topics **topics, Error *error) {
    json_t *saved, *unused;
    TRY(state_file_read(state_dir, TOPICS_FILE, &saved, error));
    Topics *opened = NEW(Topics, 1);
    *opened = (Topics){.state_dir = state_dir,
                       .prefix = prefix,
                       .places = json_object(),
                       .saved = saved,
                       .file.subject = "Noting which topics MQTT has"};
    AUTO_FREE char *monitors = topic_under(prefix, "monitors/");
    const char *name;
    json_object_foreach (saved, name, unused) {
        if (strncmp(name, monitors, strlen(monitors)) == 0)
            topic_named(opened, name)->is_monitor = true;
    }
    *topics = opened;
    return OK;
}

void topics_destroy(Topics *topics) {
    if (!topics)
        return;
    for (size_t i = 0; i < topics->all.count; i++) {
        free(topics->all.items[i].name);
        free(topics->all.items[i].payload);
    }
    free(topics->all.items);
    json_decref(topics->places);
    json_decref(topics->saved);
    free(topics);
}

/* Takes `payload`. */
static void set_payload(Topic *topic, char *payload) {
    topic->due |= !text_equal(payload, topic->payload);
    free(topic->payload);
    topic->payload = payload;
    topic->expires = 0;
}

static Topic *put(Topics *topics, const char *suffix, char *payload) {
    AUTO_FREE char *name = topic_under(topics->prefix, suffix);
    Topic *topic = topic_named(topics, name);
    set_payload(topic, payload);
    return topic;
}

static void put_monitor(Topics *topics, const char *name, const json_t *monitor) {
    AUTO_FREE char *suffix = monitor_suffix(name);
    AUTO(json_t) content = json_pack("{ss}", "monitor", name);
    json_object_update_new(content, json_deep_copy(monitor));
    json_object_del(content, "age_s");
    Topic *topic = put(topics, suffix, payload_of(content));
    topic->is_monitor = topic->shown = true;
    topics->unsaved |= !json_object_get(topics->saved, topic->name);
    json_object_set_new(topics->saved, topic->name, json_true());
    /* If this machine dies, the broker itself stops handing the estimate out. */
    const Duration left =
        view_lifetime(monitor) - duration_from_seconds(json_number_value(json_object_get(monitor, "age_s")));
    topic->expires = json_get_text(monitor, "valid_until") ? boot_clock_now() + left : 0;
}

void topics_show(Topics *topics, const json_t *view) {
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(view, "monitors"), key, value) {
        put_monitor(topics, key, value);
    }
    if (json_is_array(json_object_get(view, "alerts")))
        put(topics, "alerts/active", payload_of(json_object_get(view, "alerts")));
    if (json_object_size(json_object_get(view, "lines"))) {
        put(topics, "holds/open", payload_of(json_object_get(view, "holds")));
        put(topics, "lines", payload_of(json_object_get(view, "lines")));
    }
    const bool service = json_get_flag(view, "service");
    AUTO(json_t) status = json_pack("{sb sb}", "online", true, "service", service);
    put(topics, TOPIC_STATUS, payload_of(status));
    /* Only the service knows which monitors are gone. */
    for (Topic *topic = topics->all.items; topic < topics->all.items + topics->all.count; topic++) {
        if (service && topic->is_monitor && !topic->shown)
            set_payload(topic, text_copy(""));
        topic->shown = false;
    }
}

void topics_restart(Topics *topics) {
    for (Topic *topic = topics->all.items; topic < topics->all.items + topics->all.count; topic++) {
        topic->due = topic->payload != NULL;
        topic->awaited = false;
        topic->next_receipt = 0;
    }
}

static void send_topic(Topic *topic, MqttSession *session, bool with_receipt) {
    const Time now = topic->sent = boot_clock_now();
    mqtt_publish(session, (MqttMessage){topic->name, topic->payload, true, with_receipt,
                                        topic->expires ? MAX(topic->expires - now, SECOND) : 0});
    topic->due = false;
    topic->awaited = with_receipt;
}

void topics_send(Topics *topics, MqttSession *session) {
    Error error;
    if (topics->unsaved)
        topics->unsaved = notice(&topics->file, state_file_write(topics->state_dir, TOPICS_FILE, topics->saved, &error),
                                 &error) != OK;
    const Time now = boot_clock_now();
    for (Topic *topic = topics->all.items; topic < topics->all.items + topics->all.count; topic++) {
        const bool has_content = topic->payload && topic->payload[0];
        topic->due |= has_content && !mqtt_session_retains(session) && now - topic->sent >= REPEAT_INTERVAL;
        if (topic->due && !topic->awaited && access_is_open(&topic->access))
            send_topic(topic, session, !topic->is_monitor || !has_content || now >= topic->next_receipt);
    }
}

void topics_send_last(Topics *topics, MqttSession *session, const json_t *view) {
    AUTO(json_t) withdrawn = view_create(NULL, view);
    topics_show(topics, withdrawn);
    put(topics, TOPIC_STATUS, text_copy(PAYLOAD_OFFLINE));
    for (Topic *topic = topics->all.items; topic < topics->all.items + topics->all.count; topic++)
        if (topic->due && !topic->access.refused)
            send_topic(topic, session, false);
}

void topics_take_receipt(Topics *topics, const MqttReceipt *receipt) {
    Topic *topic = topic_named(topics, receipt->topic);
    access_take_receipt(&topic->access, receipt);
    topic->awaited = false;
    topic->due |= receipt->refusal != NULL;
    topic->next_receipt = receipt->refusal ? 0 : boot_clock_now() + RECEIPT_INTERVAL;
    if (!topic->due && !topic->payload[0])
        topics->unsaved |= json_object_del(topics->saved, topic->name) == 0;
}

Access *topics_access(Topics *topics, const char *topic) {
    return &topic_named(topics, topic)->access;
}
