#include "daemon/web/metrics.h"

#include <math.h>

#include "daemon/engine/estimate.h"

/* One number from each object of a section of the status. What is unknown has no sample. */
typedef struct {
    const char *section, *label, *within, *key;
    const char *name, *help;
    double scale;
} Family;

static const Family families[] = {
    {"monitors", "monitor", NULL, "estimate", "estimate", "The estimate, in the target's units", 1},
    {"monitors", "monitor", NULL, "low", "estimate_low", "The lower end of the 90% interval", 1},
    {"monitors", "monitor", NULL, "high", "estimate_high", "The upper end of the 90% interval", 1},
    {"monitors", "monitor", NULL, "measured", "measured", "A measured target's value", 1},
    {"monitors", "monitor", NULL, "bias", "bias", "The correction by recent lab results", 1},
    {"monitors", "monitor", "limits", "low", "limit_low", "The lower limit for the current product", 1},
    {"monitors", "monitor", "limits", "high", "limit_high", "The upper limit for the current product", 1},
    {"monitors", "monitor", NULL, "model", "model", "The number of the set of models in use", 1},
    {"lines", "line", NULL, "holds", "holds", "Holds that are pending or held", 1},
    {"lines", "line", NULL, "pending", "holds_pending", "Those that lab results may still clear", 1},
    {"lines", "line", NULL, "held_volume", "held_cubic_meters", "The board in open holds", 1},
    {"lines", "line", NULL, "holding", "holding", "Whether the board being made is on hold", 1},
    {"lines", "line", "sample", "wanted", "sample_wanted", "Whether a sample should be cut now", 1},
    {"tags", "tag", NULL, "value", "tag_value", "A tag's value, while it is good", 1},
    {"links", "link", NULL, "up", "link_up", "Whether the link answers", 1},
    {"links", "link", NULL, "polls", "link_polls_total", "Cycles polled", 1},
    {"links", "link", NULL, "missed_polls", "link_missed_polls_total", "Cycles skipped as the one before still ran", 1},
    {"links", "link", NULL, "requests", "link_requests_total", "Modbus requests sent", 1},
    {"links", "link", NULL, "timeouts", "link_timeouts_total", "Requests without an answer", 1},
    {"links", "link", NULL, "bad_replies", "link_bad_replies_total", "Corrupt or misdirected answers", 1},
    {"links", "link", NULL, "exceptions", "link_exceptions_total", "Requests that the device refused", 1},
    {"links", "link", NULL, "round_trip_ms", "link_round_trip_seconds", "The time from request to answer", 0.001},
};

static void write_heading(FILE *out, const char *name, const char *help) {
    fprintf(out, "# HELP millwatch_%s %s.\n# TYPE millwatch_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

static void write_label(FILE *out, char lead, const char *label, const char *text) {
    fprintf(out, "%c%s=\"", lead, label);
    for (; text && *text; text++) {
        if (strchr("\\\"\n", *text))
            fputc('\\', out);
        fputc(*text == '\n' ? 'n' : *text, out);
    }
    fputc('"', out);
}

/* `labels` holds names and values in turn, and ends with NULL in a name's place. */
static void write_sample(FILE *out, const char *name, const char *const *labels, double value) {
    if (isnan(value))
        return;
    fprintf(out, "millwatch_%s", name);
    for (size_t i = 0; labels && labels[i]; i += 2)
        write_label(out, i ? ',' : '{', labels[i], labels[i + 1]);
    fprintf(out, "%s %s\n", labels ? "}" : "", number_text(value).text);
}

static void write_family(FILE *out, const Family *family, json_t *status) {
    const char *name;
    json_t *entry, *section = json_object_get(status, family->section);
    write_heading(out, family->name, family->help);
    json_object_foreach (section, name, entry) {
        const json_t *holder = family->within ? json_object_get(entry, family->within) : entry;
        const json_t *value = json_object_get(holder, family->key);
        write_sample(out, family->name, (const char *[]){family->label, name, NULL},
                     json_is_boolean(value) ? json_is_true(value)
                                            : json_get_number(holder, family->key) * family->scale);
    }
}

static void write_states(FILE *out, json_t *status) {
    const char *name;
    json_t *entry, *monitors = json_object_get(status, "monitors"), *tags = json_object_get(status, "tags");
    write_heading(out, "monitor_state", "1 for the state that the monitor is in");
    json_object_foreach (monitors, name, entry) {
        for (MonitorState state = 0; state < STATE_COUNT; state++)
            write_sample(out, "monitor_state",
                         (const char *[]){"monitor", name, "state", monitor_state_name(state), NULL},
                         text_equal(json_get_text(entry, "state"), monitor_state_name(state)));
    }
    write_heading(out, "tag_good", "Whether the tag's quality is good");
    json_object_foreach (tags, name, entry) {
        write_sample(out, "tag_good", (const char *[]){"tag", name, NULL},
                     text_equal(json_get_text(entry, "quality"), "good"));
    }
}

static void write_alerts(FILE *out, const json_t *alerts) {
    write_heading(out, "alert", "1 for each alert that stands");
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        write_sample(out, "alert",
                     (const char *[]){"kind", json_get_text(alert, "kind"), "subject", json_get_text(alert, "subject"),
                                      "subject_type", json_get_text(alert, "subject_type"), "priority",
                                      json_get_text(alert, "priority"), "shelved",
                                      json_get_flag(alert, "shelved") ? "true" : "false", NULL},
                     1);
    }
}

char *metrics_text(json_t *status) {
    char *text;
    size_t size;
    FILE *out = memory_check(open_memstream(&text, &size));
    write_heading(out, "up", "Whether the service answers");
    write_sample(out, "up", NULL, status != NULL);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        write_family(out, &families[i], status);
    write_states(out, status);
    write_alerts(out, json_object_get(status, "alerts"));
    write_heading(out, "dropped_samples_total", "Samples that the store could not take in time");
    write_sample(out, "dropped_samples_total", NULL,
                 json_get_number(json_object_get(status, "service"), "dropped_samples"));
    fclose(out);
    return text;
}
