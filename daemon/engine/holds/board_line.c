#include "daemon/engine/holds/board_line.h"

const LineConfig *board_line(const Config *config, size_t monitor) {
    const size_t line = config->monitors.items[monitor].line;
    return line == NONE ? &config->bare_line : &config->lines.items[line];
}

const char *board_line_name(const Config *config, size_t monitor) {
    const MonitorConfig *own = &config->monitors.items[monitor];
    if (own->kind != MONITOR_LAB)
        return NULL;
    return own->line == NONE ? own->name : config->lines.items[own->line].name;
}

IndexList board_line_properties(const Config *config, const char *name) {
    IndexList properties = {0};
    for (size_t i = 0; i < config->monitors.count; i++)
        if (text_equal(board_line_name(config, i), name))
            PUSH(properties, i);
    return properties;
}
