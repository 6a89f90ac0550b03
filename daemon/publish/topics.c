#include "daemon/publish/topics.h"

#include "daemon/publish/view.h"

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

typedef struct {
    MqttSession *session;
    const char *prefix;
    json_t *before, *now; /* payloads by topic */
    bool again;
} Update;

static void put(const Update *update, const char *suffix, const json_t *content, Duration lifetime) {
    AUTO_FREE char *topic = topic_under(update->prefix, suffix);
    AUTO_FREE char *payload = payload_of(content);
    if (update->again || !text_equal(payload, json_get_text(update->before, topic)))
        mqtt_retain(update->session, topic, payload, lifetime);
    json_object_set_new(update->now, topic, json_string(payload));
    json_object_del(update->before, topic);
}

static void put_monitor(const Update *update, const char *name, const json_t *monitor) {
    AUTO_FREE char *suffix = monitor_suffix(name);
    AUTO(json_t) content = json_pack("{ss}", "monitor", name);
    json_object_update_new(content, json_deep_copy(monitor));
    json_object_del(content, "age_s");
    /* If this machine dies, the broker itself stops handing the estimate out. */
    const Duration left =
        view_lifetime(monitor) - duration_from_seconds(json_number_value(json_object_get(monitor, "age_s")));
    put(update, suffix, content, json_get_text(monitor, "valid_until") ? MAX(left, SECOND) : 0);
}

void topics_update(MqttSession *session, const char *prefix, const json_t *view, json_t *sent, bool again) {
    AUTO(json_t) now = json_object();
    const Update update = {session, prefix, sent, now, again};
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(view, "monitors"), key, value) {
        put_monitor(&update, key, value);
    }
    if (json_is_array(json_object_get(view, "alerts")))
        put(&update, "alerts/active", json_object_get(view, "alerts"), 0);
    AUTO(json_t) status = json_pack("{sb sb}", "online", true, "service", json_get_flag(view, "service"));
    put(&update, TOPIC_STATUS, status, 0);
    /* What is left over belongs to monitors that are gone. */
    json_object_foreach (sent, key, value) {
        mqtt_retain(session, key, "", 0);
    }
    json_object_clear(sent);
    json_object_update(sent, now);
}
