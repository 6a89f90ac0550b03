#include <math.h>

#include "config/loader.h"
#include "rows/dates.h"

#define USUAL_PERIOD (5 * SECOND)
#define USUAL_BASELINE_REVIEW (6 * HOUR)

static const LineConfig *line_of(const Loader *loader, const MonitorConfig *monitor) {
    return monitor->line == NONE ? NULL : &loader->config->lines.items[monitor->line];
}

static void read_target(Loader *loader, const Node *node, MonitorConfig *monitor) {
    const Node *target = require_key(loader, node, "target", "write lab, or {tag: NAME} for a measured value");
    if (!target)
        return;
    if (target->kind == NODE_TEXT && text_equal(target->text, "lab")) {
        forbid_keys(loader, node, NAMES("baseline", "drift"), "to a target that the lab measures");
        require_key(loader, node, "inputs", "list the tags that the estimate is made from");
    } else if (target->kind != NODE_MAP) {
        COMPLAIN(loader, target, "target must be lab, or {tag: NAME} for a measured value");
    } else if (read_section(loader, target, "target", target_keys, monitor)) {
        const Node *tag = require_key(loader, target, "tag", "name the measured tag");
        monitor->target = refer_to_number(loader, tag, "target", monitor->line);
        monitor->kind = monitor->target == NONE ? MONITOR_LAB : MONITOR_MEASURED;
        forbid_keys(loader, node, NAMES("lab", "sampled_at"), "to a measured target");
    }
    if (monitor->kind == MONITOR_MEASURED && !monitor->units)
        monitor->units = loader->config->tags.items[monitor->target].units;
}

static void check_input(Loader *loader, const Node *node, const MonitorConfig *monitor, const InputConfig *input) {
    const LineConfig *line = line_of(loader, monitor);
    if (input->tag != NONE && input->tag == monitor->target && input->delay == 0)
        COMPLAIN(loader, node, "'%s' is the target, so it cannot be an input too", input->name);
    if (line && input->tag != NONE && input->tag == line->product)
        COMPLAIN(loader, node, "'%s' is the line's product: it is used already, as a category", input->name);
    if (input->adjust.allowed && !(isfinite(input->adjust.range.low) && isfinite(input->adjust.range.high)))
        COMPLAIN(loader, node, "adjust needs the range that advice may use, as in range: [6, 10]");
    if (input->station == NONE)
        return;
    const StationConfig *station = &line->stations.items[input->station];
    if (node_get(node, "time_in") && station->from_m == station->to_m)
        COMPLAIN(loader, node, "time_in needs a station with from_m and to_m, and '%s' is a point", station->name);
}

/* The name stays NULL if the input is too wrong to have one. */
static InputConfig read_input(Loader *loader, const Node *node, const MonitorConfig *monitor) {
    InputConfig input = {.tag = NONE, .station = NONE};
    read_defaults(loader, input_keys, &input);
    const bool right = node->kind == NODE_TEXT || read_section(loader, node, "an input", input_keys, &input);
    const Node *tag = node->kind == NODE_TEXT ? node : node_get(node, "tag"), *time_in = node_get(node, "time_in");
    if (read_one_of(loader, node, NAMES("tag", "time_in")) == NONE && !tag && right)
        COMPLAIN(loader, node, "an input needs a tag, or time_in and a station");
    if (time_in)
        forbid_keys(loader, node, NAMES("at", "delay", "average"), "to time_in");
    input.tag = refer_to_number(loader, tag, "input", monitor->line);
    input.station = time_in ? refer_to_station(loader, time_in, "time_in", monitor->line)
                            : refer_to_station(loader, node_get(node, "at"), "at", monitor->line);
    input.adjust.allowed = node_get(node, "adjust");
    if (input.tag == NONE && (!time_in || input.station == NONE))
        return input;
    const char *name = read_name(loader, node_get(node, "name"), "the input's name", MAX_NAME_BYTES);
    AUTO_FREE char *usual = input.tag != NONE ? text_copy(tag->text) : text_format("time_in_%s", time_in->text);
    input.name = arena_text(loader->config->memory, name ? name : usual);
    if (right)
        check_input(loader, node, monitor, &input);
    return input;
}

static void read_inputs(Loader *loader, const Node *node, MonitorConfig *monitor) {
    AUTO(NameIndex) names = name_index_create();
    size_t count;
    const Node *items = read_list(loader, node, "inputs", MAX_INPUTS, &count);
    if (node && !node->count && !count && monitor->kind == MONITOR_LAB)
        COMPLAIN(loader, node, "inputs is empty: list the tags that the estimate is made from");
    ARENA_RESERVE(loader->config->memory, monitor->inputs, count);
    for (size_t i = 0; i < count; i++) {
        const InputConfig input = read_input(loader, &items[i], monitor);
        if (!input.name)
            continue;
        if (name_index_find(names, input.name) != NONE)
            COMPLAIN(loader, &items[i], "two inputs are called '%s'; tell them apart with name:", input.name);
        name_index_set(names, input.name, i);
        PUSH(monitor->inputs, input);
    }
}

void check_limits(Loader *loader, const Node *node, Range limits) {
    if (limits.low >= limits.high)
        COMPLAIN(loader, node, "the low limit, %s, must be under the high one, %s", number_text(limits.low).text,
                 number_text(limits.high).text);
}

void check_product(Loader *loader, const Node *name, const LineConfig *line) {
    for (size_t i = 0; i < line->products.count; i++)
        if (text_equal(line->products.items[i].name, name->text))
            return;
    Alternatives products = {.written = name->text};
    for (size_t i = 0; i < line->products.count; i++)
        alternatives_offer(&products, line->products.items[i].name);
    if (products.count)
        COMPLAIN(loader, name, "the line has no product '%.80s'; %s", name->text,
                 alternatives_text(&products, "products"));
}

static void read_limits(Loader *loader, const Node *node, MonitorConfig *monitor) {
    LimitsConfig *limits = &monitor->limits;
    const Node *products = node_get(node, "products");
    const size_t count = read_map(loader, products, "products", MAX_PRODUCTS);
    const LineConfig *line = line_of(loader, monitor);
    check_limits(loader, node, limits->all);
    if (count && !(line && node_get(loader->line_nodes[monitor->line], "product")))
        COMPLAIN(loader, products, "limits by product need a line with product: {tag: ...}");
    ARENA_RESERVE(loader->config->memory, limits->products, count);
    for (size_t i = 0; i < count; i++) {
        const Node *name = node_key(products, i);
        ProductLimits product = {arena_text(loader->config->memory, name->text), limits->all};
        if (read_name(loader, name, "the product's name", MAX_PRODUCT_BYTES) && line)
            check_product(loader, name, line);
        if (read_section(loader, node_value(products, i), "a product's limits", product_limit_keys, &product.limits))
            check_limits(loader, name, product.limits);
        PUSH(limits->products, product);
    }
}

static void read_lab_filters(Loader *loader, const Node *node, LabConfig *lab) {
    Arena *memory = loader->config->memory;
    const size_t count = read_map(loader, node, "only", MAX_LIST_ITEMS);
    ARENA_RESERVE(memory, lab->only, count);
    for (size_t i = 0; i < count; i++) {
        const char *value = read_text(loader, node_value(node, i), "a column under only");
        if (value)
            PUSH(lab->only, (LabFilter){arena_text(memory, node_key(node, i)->text), arena_text(memory, value)});
    }
}

static void read_day_start(Loader *loader, const Node *node, LabConfig *lab) {
    const char *text = read_text(loader, node, "day_start");
    WrittenTime time = {0};
    if (text && (!clock_read(text, &time) || time.has_offset || time.clock >= DAY))
        COMPLAIN(loader, node, "day_start takes a time of day, such as 06:00, not '%.80s'", text);
    lab->has_day_start = text != NULL;
    lab->day_start = time.clock;
}

static void read_least_shift(Loader *loader, const Node *node, DriftConfig *drift) {
    const char *text = node ? read_text(loader, node, "least_shift") : NULL;
    if (!text)
        return;
    const size_t digits = strcspn(text, " %");
    const char *rest = text + digits + strspn(text + digits, " ");
    AUTO_FREE char *number = text_format("%.*s", (int)digits, text);
    double shift;
    if (!number_parse(number, &shift) || shift < 0 || (*rest && !text_equal(rest, "%")))
        COMPLAIN(loader, node, "least_shift is an amount in the target's units or a share, such as 2.5 or 3%%");
    else if (*rest)
        drift->least_share = shift / 100;
    else
        drift->least_amount = shift;
}

static void check_monitor(Loader *loader, const Node *node, const MonitorConfig *monitor) {
    const BaselineConfig *baseline = &monitor->baseline;
    if ((baseline->from == NO_TIME) != (baseline->to == NO_TIME) ||
        (baseline->from != NO_TIME && baseline->from >= baseline->to))
        COMPLAIN(loader, node_get(node, "baseline"), "a healthy period needs from, and a later to");
    for (size_t i = 0; i < monitor->retrain.hidden.count; i++)
        if (fmod(monitor->retrain.hidden.items[i], 1) != 0)
            COMPLAIN(loader, node_get(node, "retrain"), "hidden takes whole numbers of neurons");
    if (monitor->lab.time_columns.count > 2 || monitor->lab.reported_columns.count > 2)
        COMPLAIN(loader, node_get(node, "lab"), "a time is in one column, or in two: the date and the time of day");
    for (size_t i = 0; i < loader->config->monitors.count && monitor->hmi_slot >= 0; i++)
        if (loader->config->monitors.items[i].hmi_slot == monitor->hmi_slot)
            COMPLAIN(loader, node_get(node, "hmi_slot"), "hmi_slot %d belongs to monitor '%s' already",
                     monitor->hmi_slot, loader->config->monitors.items[i].name);
}

bool gives_alert_delays(const Node *section) {
    const Node *alerts = node_get(section, "alerts");
    return node_get(alerts, "on_delay") || node_get(alerts, "off_delay");
}

static void use_tag(Loader *loader, size_t tag, const MonitorConfig *monitor, Duration *period) {
    if (tag == NONE)
        return;
    claim_tag(loader->config, tag, monitor->line);
    *period = MAX(*period, loader->ancestries[tag].pace);
}

static void read_monitor(Loader *loader, const Node *name, const Node *node, size_t line) {
    Config *config = loader->config;
    MonitorConfig monitor = {.name = qualified_name(loader, line, name->text),
                             .source_line = name->place.line,
                             .target = NONE,
                             .line = line};
    monitor.short_name = monitor.name + strlen(monitor.name) - strlen(name->text);
    read_name(loader, name, "the monitor's name", MAX_NAME_BYTES);
    if (config_find_monitor(config, monitor.name) != NONE)
        COMPLAIN(loader, name, "monitor '%.200s' is repeated", monitor.name);
    read_defaults(loader, monitor_keys, &monitor);
    monitor.alerts = config->alerts;
    monitor.alerts.delays_given |= gives_alert_delays(node);
    const bool right = read_section(loader, node, "a monitor", monitor_keys, &monitor);
    if (node->kind == NODE_TEXT || node->kind == NODE_LIST)
        return;
    if (line != NONE)
        forbid_keys(loader, node, NAMES("line"), "to a monitor that is written inside its line");
    else if (node_get(node, "line") && (monitor.line = refer_to_line(loader, node_get(node, "line"))) == NONE)
        return; /* its tags, stations and products would all be unknown too */
    read_target(loader, node, &monitor);
    monitor.sampled_at = refer_to_station(loader, node_get(node, "sampled_at"), "sampled_at", monitor.line);
    read_inputs(loader, node_get(node, "inputs"), &monitor);
    read_limits(loader, node_get(node, "limits"), &monitor);
    read_lab_filters(loader, node_get(node_get(node, "lab"), "only"), &monitor.lab);
    read_day_start(loader, node_get(node_get(node, "lab"), "day_start"), &monitor.lab);
    read_least_shift(loader, node_get(node_get(node, "drift"), "least_shift"), &monitor.drift);
    if (right)
        check_monitor(loader, node, &monitor);
    Duration period = USUAL_PERIOD;
    use_tag(loader, monitor.target, &monitor, &period);
    for (size_t i = 0; i < monitor.inputs.count; i++)
        use_tag(loader, monitor.inputs.items[i].tag, &monitor, &period);
    if (monitor.period < 0)
        monitor.period = period;
    if (monitor.retrain.every < 0)
        monitor.retrain.every = monitor.kind == MONITOR_LAB ? 0 : USUAL_BASELINE_REVIEW;
    name_index_set(config->monitor_index, monitor.name, config->monitors.count);
    PUSH(config->monitors, monitor);
}

static void read_monitor_map(Loader *loader, const Node *monitors, size_t line) {
    const size_t count = read_map(loader, monitors, "monitors", MAX_MONITORS);
    for (size_t i = 0; i < count; i++)
        read_monitor(loader, node_key(monitors, i), node_value(monitors, i), line);
}

/* The pairs of `own`, then those of `shared`; a map that both have is merged in the same way. */
static const Node *inherit(Loader *loader, const Node *own, const Node *shared) {
    if (!own || own->kind == NODE_EMPTY)
        return shared;
    if (own->kind != NODE_MAP || shared->kind != NODE_MAP)
        return own;
    Node *map = arena_allocate(loader->scratch, 1 + 2 * (size_t)own->count, sizeof(Node));
    *map = (Node){.place = own->place, .kind = NODE_MAP, .count = own->count, .items = map + 1};
    for (size_t i = 0; i < own->count; i++) {
        const Node *other = node_get(shared, node_key(own, i)->text);
        map[1 + 2 * i] = *node_key(own, i);
        map[2 + 2 * i] = other ? *inherit(loader, node_value(own, i), other) : *node_value(own, i);
    }
    return node_merge(map, shared, loader->scratch);
}

/* A property is a monitor with a lab target, which takes what it leaves out from its line. */
static void read_properties(Loader *loader, size_t line) {
    const char *const *keys = NAMES("inputs", "sampled_at", "period", "lab", "retrain");
    const Node *node = loader->line_nodes[line], *properties = node_get(node, "properties");
    const size_t count = read_map(loader, properties, "properties", MAX_MONITORS);
    if (!properties)
        forbid_keys(loader, node, keys, "to a line without properties");
    Node pairs[12] = {{.kind = NODE_TEXT, .text = "target"}, {.kind = NODE_TEXT, .text = "lab"}};
    Node shared = {.kind = NODE_MAP, .count = 1, .items = pairs};
    for (const char *const *key = keys; *key; key++)
        if (node_get(node, *key))
            memcpy(&pairs[2 * (size_t)shared.count++], node_get(node, *key) - 1, 2 * sizeof(Node));
    for (size_t i = 0; i < count; i++) {
        shared.place = node_key(properties, i)->place;
        forbid_keys(loader, node_value(properties, i), NAMES("target"), "to a property, which the lab measures");
        read_monitor(loader, node_key(properties, i), inherit(loader, node_value(properties, i), &shared), line);
    }
}

void read_monitors(Loader *loader, const Node *monitors) {
    Config *config = loader->config;
    size_t count = monitors ? monitors->count : 0;
    for (size_t i = 0; i < config->lines.count; i++)
        count += read_map(loader, node_get(loader->line_nodes[i], "monitors"), "monitors", MAX_MONITORS) +
                 read_map(loader, node_get(loader->line_nodes[i], "properties"), "properties", MAX_MONITORS);
    if (count > MAX_MONITORS) {
        mistakes_add(loader->mistakes, place_at(0, 1), "past the limit of %d monitors", MAX_MONITORS);
        return;
    }
    ARENA_RESERVE(config->memory, config->monitors, count);
    read_monitor_map(loader, monitors, NONE);
    for (size_t i = 0; i < config->lines.count; i++) {
        read_monitor_map(loader, node_get(loader->line_nodes[i], "monitors"), i);
        read_properties(loader, i);
        read_specification(loader, i);
    }
}
