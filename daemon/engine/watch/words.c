#include "daemon/engine/watch/words.h"

#include <math.h>

enum { MOST_BLAMED = 3 };

ShortText amount_text(const Monitor *monitor, double amount) {
    const MonitorConfig *config = monitor->config;
    const char *units =
        config->units || config->kind == MONITOR_LAB ? config->units : monitor->site->tags.items[config->target].units;
    ShortText text;
    snprintf(text.text, sizeof text.text, "%s%s%s", number_rounded(amount, 3).text, units ? " " : "",
             units ? units : "");
    return text;
}

const char *plain_name(const Monitor *monitor, const char *name) {
    if (monitor->config->line == NONE)
        return name;
    const char *line = monitor->site->lines.items[monitor->config->line].name;
    return strncmp(name, line, strlen(line)) == 0 && name[strlen(line)] == '.' ? name + strlen(line) + 1 : name;
}

char *blame_text(const Monitor *monitor, double direction) {
    AUTO(json_t) status = json_object();
    monitor->policy->status(monitor->self, status);
    const json_t *influences = json_object_get(status, "influences");
    char *text = text_copy("");
    double largest = 0;
    for (size_t i = 0, blamed = 0; i < json_array_size(influences) && blamed < MOST_BLAMED; i++) {
        const json_t *influence = json_array_get(influences, i);
        const double effect = json_get_number(influence, "effect");
        if (!(effect * direction > 0) || fabs(effect) < largest / 5)
            continue;
        largest = fmax(largest, fabs(effect));
        AUTO_FREE char *earlier = text;
        const char *opening = direction > 0 ? "; raised most by " : "; lowered most by ";
        text = text_format("%s%s%s (%s%s)", earlier, blamed++ ? ", " : opening,
                           plain_name(monitor, json_get_text(influence, "input")), effect > 0 ? "+" : "",
                           number_rounded(effect, 2).text);
    }
    return text;
}
