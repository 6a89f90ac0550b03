/* Turns the troubles of a link and of its units into as few alerts as there are causes. */
#include "daemon/engine/alerts/board.h"

#include <math.h>

enum { UNIT_COUNT = 256 };

typedef struct {
    bool used[UNIT_COUNT];
    size_t count;
} Units;

static bool is_polled_from(const TagConfig *tag, size_t link) {
    return tag->link == link && !tag_is_derived(tag) && tag->unit_id >= 0 && tag->unit_id < UNIT_COUNT;
}

static Units units_on(const Config *config, size_t link) {
    Units units = {0};
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (is_polled_from(tag, link) && !units.used[tag->unit_id]) {
            units.used[tag->unit_id] = true;
            units.count++;
        }
    }
    return units;
}

static char *device_name(const Config *config, size_t link, int unit_id) {
    const char *name = config->links.items[link].name;
    return unit_id < 0 ? text_copy(name) : text_format("%s/%d", name, unit_id);
}

/* The link, or NONE; the unit is -1 for the whole of it. */
static size_t find_device(const Config *config, const char *subject, int *unit_id) {
    for (size_t link = 0; link < config->links.count; link++) {
        const size_t length = strlen(config->links.items[link].name);
        if (strncmp(subject, config->links.items[link].name, length) != 0)
            continue;
        *unit_id = -1;
        if (subject[length] == '\0')
            return link;
        double unit = 0;
        if (subject[length] != '/' || !number_parse(subject + length + 1, &unit) || unit < 0 || unit >= UNIT_COUNT)
            continue;
        *unit_id = (int)unit;
        if (units_on(config, link).used[*unit_id])
            return link;
    }
    return NONE;
}

size_t link_of_subject(const Config *config, const char *subject) {
    int unit_id = -1;
    return find_device(config, subject, &unit_id);
}

static bool is_on_device(const TagConfig *tag, size_t link, int unit_id) {
    return is_polled_from(tag, link) && (unit_id < 0 || tag->unit_id == unit_id);
}

bool device_gives_any(const Config *config, const char *subject, const bool *tags) {
    int unit_id = -1;
    const size_t link = find_device(config, subject, &unit_id);
    for (size_t i = 0; i < config->tags.count && link != NONE; i++)
        if (tags[i] && is_on_device(&config->tags.items[i], link, unit_id))
            return true;
    return false;
}

size_t line_of_device(const Config *config, const char *subject) {
    int unit_id = -1;
    const size_t link = find_device(config, subject, &unit_id);
    size_t line = NONE;
    for (size_t i = 0; i < config->tags.count && link != NONE; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (!is_on_device(tag, link, unit_id))
            continue;
        if (tag->line == NONE || (line != NONE && line != tag->line))
            return NONE;
        line = tag->line;
    }
    return line;
}

Alert *alert_for_device(AlertBoard *board, AlertKind kind, size_t link, int unit_id) {
    AUTO_FREE char *name = device_name(board->config, link, units_on(board->config, link).count > 1 ? unit_id : -1);
    return alert_for(board, kind, SUBJECT_LINK, name);
}

static const char *trouble_of(const AlertBoard *board, size_t link, int unit_id) {
    AUTO_FREE char *name = device_name(board->config, link, unit_id);
    return json_get_text(board->link_troubles, name);
}

/* When no unit answers, the cause is the link's. */
static const char *shared_trouble(const AlertBoard *board, size_t link, const Units *units) {
    const char *trouble = trouble_of(board, link, -1);
    if (trouble)
        return trouble;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (units->used[unit] && !(trouble = trouble_of(board, link, unit)))
            return NULL;
    return trouble;
}

static void judge_link(AlertBoard *board, Time now, size_t link) {
    const Units units = units_on(board->config, link);
    const char *shared = shared_trouble(board, link, &units);
    alert_report_trouble(alert_for_device(board, ALERT_LINK, link, -1), now, shared);
    for (int unit = 0; unit < UNIT_COUNT; unit++) {
        if (!units.used[unit])
            continue;
        AUTO_FREE char *name = device_name(board->config, link, unit);
        Alert *alert = alert_for(board, ALERT_LINK, SUBJECT_LINK, name);
        if (shared)
            alert_report(alert, now, CONDITION_UNKNOWN, NAN);
        else
            alert_report_trouble(alert, now, trouble_of(board, link, unit));
    }
}

static void set_trouble(AlertBoard *board, const char *name, const char *trouble) {
    json_object_del(board->inherited, name);
    if (trouble)
        json_object_set_new(board->link_troubles, name, json_from_text(trouble));
    else
        json_object_del(board->link_troubles, name);
}

void alerts_link(AlertBoard *board, Time now, size_t link, int unit_id, const char *trouble) {
    AUTO_FREE char *name = device_name(board->config, link, unit_id);
    set_trouble(board, name, trouble);
    judge_link(board, now, link);
}

void alerts_device_answered(AlertBoard *board, Time now, size_t link, int unit_id) {
    const int parts[] = {unit_id, -1};
    for (size_t i = 0; i < COUNT_OF(parts) && json_object_size(board->inherited) > 0; i++) {
        AUTO_FREE char *name = device_name(board->config, link, parts[i]);
        if (json_object_get(board->inherited, name))
            alerts_link(board, now, link, parts[i], NULL);
    }
}
