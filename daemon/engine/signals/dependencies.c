#include "daemon/engine/signals/dependencies.h"

static void mark(size_t tag, bool *tags) {
    if (tag != NONE)
        tags[tag] = true;
}

static void mark_formula(const Formula *formula, bool *tags) {
    for (size_t i = 0; i < formula->tags.count; i++)
        mark(formula->tags.items[i], tags);
}

void mark_monitor_tags(const Config *config, const MonitorConfig *monitor, bool *tags) {
    mark(monitor->target, tags);
    for (size_t i = 0; i < monitor->inputs.count; i++)
        mark(monitor->inputs.items[i].tag, tags);
    if (monitor->line == NONE)
        return;
    const LineConfig *line = &config->lines.items[monitor->line];
    mark(line->speed, tags);
    mark(line->product, tags);
    mark_formula(&line->running, tags);
}

void mark_running_tags(const Config *config, const MonitorConfig *monitor, bool *tags) {
    const LineConfig *line = monitor->line == NONE ? &config->bare_line : &config->lines.items[monitor->line];
    MonitorConfig narrowed = *monitor;
    if (line->product != NONE || line->running.text)
        narrowed.inputs.count = 0;
    mark_monitor_tags(config, &narrowed, tags);
}

void mark_output_tags(const LineConfig *line, bool *tags) {
    mark(line->volume, tags);
    mark(line->resin.flow, tags);
    mark(line->resin.dose, tags);
    mark(line->resin.dosed_flow, tags);
}

void mark_source_tags(const Config *config, bool *tags) {
    for (size_t i = config->tags.count; i-- > 0;) {
        const TagConfig *tag = &config->tags.items[i];
        if (!tags[i])
            continue;
        mark_formula(&tag->derivation->expression, tags);
        mark_formula(&tag->derivation->when, tags);
        if (tag->source == SOURCE_RATE)
            mark(tag->derivation->rate.counter, tags);
    }
}

bool *tags_of_monitors(const Config *config) {
    bool *tags = NEW(bool, config->tags.count);
    for (size_t i = 0; i < config->monitors.count; i++)
        mark_monitor_tags(config, &config->monitors.items[i], tags);
    for (size_t i = 0; i < config->lines.count; i++)
        mark_output_tags(&config->lines.items[i], tags);
    mark_source_tags(config, tags);
    return tags;
}

Duration monitor_fixed_delay(const Config *config, const MonitorConfig *monitor) {
    Duration longest = 0;
    for (size_t i = 0; i < monitor->inputs.count; i++) {
        const InputConfig *input = &monitor->inputs.items[i];
        Duration delay = input->delay + input->average;
        if (input->station != NONE)
            delay += config->lines.items[monitor->line].stations.items[input->station].plus;
        longest = MAX(longest, delay);
    }
    return longest;
}

Duration monitor_reach(const Config *config, const MonitorConfig *monitor) {
    Duration reach = monitor_fixed_delay(config, monitor);
    if (monitor->line != NONE) {
        const LineConfig *line = &config->lines.items[monitor->line];
        reach += MAX(line->settle_start, line->settle_change) + (line->stations.count ? USUAL_LONGEST_PASSAGE : 0);
    }
    return reach;
}
