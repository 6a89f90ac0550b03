#include "daemon/engine/exclusions.h"

#include <math.h>

#include "daemon/engine/signals/dependencies.h"

typedef struct {
    Time from, to;
    bool by_tag;  /* so it lingers in the lags of later frames */
    size_t input; /* the one that it spoils, or NONE for the whole frame */
} Period;

typedef ARRAY(Period) Periods;

struct Exclusions {
    const Config *config;
    json_t *entries;  /* {"id", "subject", "from", "to", "reason", "author", "time", "lifted"?}; never removed */
    Periods *covered; /* for each monitor, the frames' times */
};

static bool rests_on(const Config *config, const MonitorConfig *monitor, size_t tag) {
    AUTO_FREE bool *used = NEW(bool, config->tags.count);
    mark_monitor_tags(config, monitor, used);
    mark_source_tags(config, used);
    return used[tag];
}

/* A tag that the target or the line rests on spoils the whole frame. Any other spoils the inputs made from it. */
static void cover_tag(const Config *config, const MonitorConfig *monitor, size_t tag, Period period, Periods *covered) {
    /* Material measured at the period's end reaches its frame later. */
    period.to += monitor_reach(config, monitor);
    period.by_tag = true;
    MonitorConfig part = *monitor;
    part.inputs.count = 0;
    if (rests_on(config, &part, tag)) {
        PUSH(*covered, period);
        return;
    }
    part.inputs.count = 1;
    for (period.input = 0; period.input < monitor->inputs.count; period.input++) {
        part.inputs.items = &monitor->inputs.items[period.input];
        if (rests_on(config, &part, tag))
            PUSH(*covered, period);
    }
}

static void cover_monitor(Exclusions *exclusions, size_t index) {
    const Config *config = exclusions->config;
    const MonitorConfig *monitor = &config->monitors.items[index];
    exclusions->covered[index].count = 0;
    for (size_t i = 0; i < json_array_size(exclusions->entries); i++) {
        const json_t *entry = json_array_get(exclusions->entries, i);
        const char *subject = json_get_text(entry, "subject");
        const size_t tag = config_find_tag(config, subject);
        const Period period = {json_get_integer(entry, "from", 0), json_get_integer(entry, "to", 0), false, NONE};
        if (json_object_get(entry, "lifted"))
            continue;
        if (tag != NONE && rests_on(config, monitor, tag))
            cover_tag(config, monitor, tag, period, &exclusions->covered[index]);
        else if (text_equal(subject, monitor->name))
            PUSH(exclusions->covered[index], period);
    }
}

static void cover_monitors(Exclusions *exclusions) {
    for (size_t i = 0; json_array_size(exclusions->entries) && i < exclusions->config->monitors.count; i++)
        cover_monitor(exclusions, i);
}

Exclusions *exclusions_create(const Config *config, const json_t *saved) {
    Exclusions *exclusions = NEW(Exclusions, 1);
    *exclusions = (Exclusions){config, json_is_array(saved) ? json_deep_copy(saved) : json_array(),
                               NEW(Periods, config->monitors.count)};
    cover_monitors(exclusions);
    return exclusions;
}

void exclusions_destroy(Exclusions *exclusions) {
    if (!exclusions)
        return;
    for (size_t i = 0; i < exclusions->config->monitors.count; i++)
        free(exclusions->covered[i].items);
    free(exclusions->covered);
    json_decref(exclusions->entries);
    free(exclusions);
}

json_t *exclusions_save(const Exclusions *exclusions) {
    return json_incref(exclusions->entries);
}

static Status exclude(Exclusions *exclusions, Time now, const json_t *request, json_t *reply, Error *error) {
    const char *subject = json_get_text(request, "subject");
    const Time from = json_get_integer(request, "from", NO_TIME), to = json_get_integer(request, "to", now);
    if (!subject || (config_find_tag(exclusions->config, subject) == NONE &&
                     config_find_monitor(exclusions->config, subject) == NONE))
        return refuse(error, "no tag or monitor is called '%s'", subject ? subject : "");
    if (from <= NO_TIME || from >= to || to >= NEVER)
        return refuse(error, "the period to exclude must have a start that comes before its end");
    const json_int_t id = (json_int_t)json_array_size(exclusions->entries) + 1;
    json_array_append_new(exclusions->entries,
                          json_pack("{sI ss sI sI ss? ss? sI}", "id", id, "subject", subject, "from", (json_int_t)from,
                                    "to", (json_int_t)to, "reason", json_get_text(request, "reason"), "author",
                                    json_get_text(request, "author"), "time", (json_int_t)now));
    json_object_set_new(reply, "id", json_integer(id));
    json_object_set_new(reply, "message",
                        json_sprintf("exclusion %lld: %s is out of learning from %s to %s", id, subject,
                                     time_local(from).text, time_local(to).text));
    return OK;
}

static Status include(Exclusions *exclusions, Time now, const json_t *request, json_t *reply, Error *error) {
    const long long id = json_get_integer(request, "id", 0);
    json_t *entry = id > 0 ? json_array_get(exclusions->entries, (size_t)id - 1) : NULL;
    if (!entry || json_object_get(entry, "lifted"))
        return refuse(error, "no exclusion %lld is in force", id);
    json_object_set_new(entry, "lifted", json_integer(now));
    json_object_set_new(reply, "message",
                        json_sprintf("exclusion %lld of %s is lifted", id, json_get_text(entry, "subject")));
    return OK;
}

static json_t *listing(const Exclusions *exclusions) {
    static const char *const time_keys[] = {"from", "to", "time", "lifted"};
    json_t *list = json_deep_copy(exclusions->entries);
    for (size_t i = 0; i < json_array_size(list); i++)
        for (size_t k = 0; k < COUNT_OF(time_keys); k++) {
            json_t *entry = json_array_get(list, i);
            json_object_set_new(entry, time_keys[k], json_from_time(json_get_integer(entry, time_keys[k], NO_TIME)));
        }
    return list;
}

Status exclusions_request(Exclusions *exclusions, Time now, const json_t *request, json_t *reply, Error *error) {
    const char *command = json_get_text(request, "command");
    if (text_equal(command, "exclusions")) {
        json_object_set_new(reply, "exclusions", listing(exclusions));
        return OK;
    }
    TRY((text_equal(command, "exclude") ? exclude : include)(exclusions, now, request, reply, error));
    cover_monitors(exclusions);
    return OK;
}

static bool covers(const Period *period, Time time, Duration lag_reach) {
    return time >= period->from && time <= period->to + (period->by_tag ? lag_reach : 0);
}

bool exclusions_cover(const Exclusions *exclusions, size_t monitor, Time time, Duration lag_reach) {
    const Periods *periods = &exclusions->covered[monitor];
    for (size_t i = 0; i < periods->count; i++)
        if (covers(&periods->items[i], time, lag_reach))
            return true;
    return false;
}

size_t exclusions_blank(const Exclusions *exclusions, size_t monitor, Time time, Duration lag_reach, double *features,
                        size_t width) {
    const Periods *periods = &exclusions->covered[monitor];
    const size_t inputs = exclusions->config->monitors.items[monitor].inputs.count;
    size_t blanked = 0;
    for (const Period *period = periods->items; period < periods->items + periods->count; period++) {
        const bool whole = period->input == NONE;
        for (size_t i = whole ? 0 : period->input; i < width && covers(period, time, lag_reach);
             i += whole ? 1 : inputs) {
            blanked += isnan(features[i]) ? 0 : 1;
            features[i] = NAN;
        }
    }
    return blanked;
}
