#include "daemon/engine/watch/words.h"

#include <math.h>

#include "daemon/engine/attribution.h"

enum { MOST_NAMED = 3 };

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

/* Enough to tell the two apart. */
static int digits_for(double level, double usual) {
    return (int)CLAMP(ceil(log10(fmax(fabs(level), fabs(usual)) / fabs(level - usual))) + 1, 3, 6);
}

static void write_cause(FILE *out, const Monitor *monitor, const json_t *cause) {
    const double effect = json_get_number(cause, "effect");
    const double level = json_get_number(cause, "level"), usual = json_get_number(cause, "usual");
    const char *units = json_get_text(cause, "units");
    const json_t *with = json_object_get(cause, "with");
    const int digits = level == usual ? 3 : digits_for(level, usual);
    fprintf(out, "%s (%s%s) at %s%s%s, usually %s", plain_name(monitor, json_get_text(cause, "input")),
            effect > 0 ? "+" : "", number_rounded(effect, 2).text, number_rounded(level, digits).text, units ? " " : "",
            units ? units : "", number_rounded(usual, digits).text);
    if (json_array_size(with) == 1)
        fprintf(out, ", together with %s", plain_name(monitor, json_string_value(json_array_get(with, 0))));
    else if (json_array_size(with))
        fprintf(out, ", together with %zu inputs that move with it", json_array_size(with));
}

/* How far it pushes that way now. */
static double push_of(const json_t *cause, double direction) {
    return fmax(copysign(1, direction) * json_get_number(cause, "effect"), 0);
}

static double rank_of(const json_t *cause, double direction) {
    return push_of(cause, direction) > 0 ? cause_rank(cause) : 0;
}

char *causes_text(const Monitor *monitor, const json_t *causes, double direction) {
    char *text = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&text, &size));
    AUTO(json_t) left = json_copy((json_t *)causes);
    double least = 0;
    for (size_t named = 0; named < MOST_NAMED; named++) {
        size_t best = 0;
        double largest = 0;
        for (size_t i = 0; i < json_array_size(left); i++) {
            largest = fmax(largest, push_of(json_array_get(left, i), direction));
            best =
                rank_of(json_array_get(left, i), direction) > rank_of(json_array_get(left, best), direction) ? i : best;
        }
        const json_t *cause = json_array_get(left, best);
        if (!(rank_of(cause, direction) > least))
            break;
        if (named)
            fputs("; and by ", out);
        else
            fprintf(out, "; %s %s by ", direction > 0 ? "raised" : "lowered",
                    push_of(cause, direction) < largest ? "longest" : "most");
        write_cause(out, monitor, cause);
        least = fmax(least, push_of(cause, direction) / 4);
        json_array_remove(left, best);
    }
    fclose(out);
    return text;
}
