#include "daemon/engine/advice/properties.h"

#include "daemon/engine/signals/dependencies.h"
#include "models/detectors/risk.h"

static int failed_side(const Monitor *monitor) {
    const Alert *alert =
        monitor->alerts ? alert_find(monitor->alerts, ALERT_LAB, SUBJECT_MONITOR, monitor->config->name) : NULL;
    if (!alert || !alert_is_open(alert) || isnan(alert_limit(alert)))
        return 0;
    const LimitsConfig *limits = &monitor->config->limits;
    bool low = alert_limit(alert) == limits->all.low;
    for (size_t i = 0; i < limits->products.count; i++)
        low |= alert_limit(alert) == limits->products.items[i].limits.low;
    return low ? -1 : 1;
}

static Property property_of(const Monitor *monitor) {
    Property property = {.what_if = what_if_create(monitor),
                         .limits = config_limits(monitor->config, monitor->frame.product),
                         .now = {monitor->estimate, NAN, false},
                         .failed = failed_side(monitor)};
    const Estimate *said = &property.now.estimate;
    if (!isnan(said->value))
        property.now = what_if_run(property.what_if);
    if (isnan(said->value))
        snprintf(property.unchecked, sizeof property.unchecked, "it is in the state %s%s%s",
                 monitor_state_name(said->state), *said->reason ? ": " : "", said->reason);
    return property;
}

static bool same_reading(const InputConfig *a, const InputConfig *b) {
    return a->tag == b->tag && (a->tag != NONE || a->station == b->station);
}

static bool reads(const MonitorConfig *monitor, const InputConfig *input) {
    for (size_t i = 0; i < monitor->inputs.count; i++)
        if (same_reading(&monitor->inputs.items[i], input))
            return true;
    return false;
}

/* Without lines, monitors are of one product if they share a tag. */
static bool same_product(const MonitorConfig *asked, const MonitorConfig *other) {
    if (asked->line != NONE && other->line != NONE)
        return asked->line == other->line;
    for (size_t i = 0; i < asked->inputs.count; i++)
        if (reads(other, &asked->inputs.items[i]))
            return true;
    return false;
}

Properties properties_gather(const Monitor *asked, const Monitor *const *monitors, size_t count) {
    Properties properties = {0};
    PUSH(properties, property_of(asked));
    for (size_t i = 0; i < count; i++) {
        const Monitor *other = monitors[i];
        const Range limits = config_limits(other->config, other->frame.product);
        if (other != asked && other->config->kind == MONITOR_LAB && same_product(asked->config, other->config) &&
            range_is_bounded(limits))
            PUSH(properties, property_of(other));
    }
    return properties;
}

void properties_clear(Properties *properties) {
    for (size_t i = 0; i < properties->count; i++)
        what_if_destroy(properties->items[i].what_if);
    free(properties->items);
}

void property_set(const Property *property, const InputConfig *input, double value) {
    const MonitorConfig *config = property_config(property);
    for (size_t i = 0; !*property->unchecked && i < config->inputs.count; i++)
        if (same_reading(&config->inputs.items[i], input))
            what_if_set(property->what_if, i, value);
}

/* Whether one of the two is worked out from the other, as a dose is from a flow. */
static bool reads_indirectly(const Monitor *monitor, size_t tag) {
    AUTO_FREE bool *behind_inputs = NEW(bool, monitor->site->tags.count);
    AUTO_FREE bool *behind_tag = NEW(bool, monitor->site->tags.count);
    behind_tag[tag] = true;
    mark_source_tags(monitor->site, behind_tag);
    for (size_t i = 0; i < monitor->config->inputs.count; i++) {
        const size_t own = monitor->config->inputs.items[i].tag;
        if (own != NONE && behind_tag[own])
            return true;
        if (own != NONE)
            behind_inputs[own] = true;
    }
    mark_source_tags(monitor->site, behind_inputs);
    return behind_inputs[tag];
}

static double effect_on(const Property *property, const InputConfig *input, Range range) {
    property_set(property, input, range.low);
    const double low = what_if_run(property->what_if).estimate.value;
    property_set(property, input, range.high);
    const double high = what_if_run(property->what_if).estimate.value;
    property_set(property, input, NAN);
    return high - low;
}

bool property_meet_lever(Property *property, const InputConfig *input, Lever *lever) {
    const Monitor *monitor = property->what_if->monitor;
    const bool direct = reads(monitor->config, input);
    if (lever->doubt[0] || (!direct && (input->tag == NONE || !reads_indirectly(monitor, input->tag))))
        return false;
    if (!direct && !*property->unchecked)
        snprintf(property->unchecked, sizeof property->unchecked, "it sees %s only through another tag", input->name);
    const double effect = *property->unchecked ? (double)NAN : effect_on(property, input, lever->seen);
    const Estimate *now = &property->now.estimate;
    const bool moved = !(fabs(effect) <= LEAST_EFFECT * interval_deviation(now->low, now->high));
    property->moved |= moved;
    if (!property->failed)
        return false;
    /* Where the models see no effect, they may be why the board failed, so there is at least no saving. */
    const double worsening = moved ? effect * property->failed : -input->adjust.cost;
    const Range before = lever->trusted;
    if (!(worsening > 0))
        lever->trusted = (Range){fmax(lever->trusted.low, lever->now), fmax(lever->trusted.high, lever->now)};
    if (!(worsening < 0))
        lever->trusted = (Range){fmin(lever->trusted.low, lever->now), fmin(lever->trusted.high, lever->now)};
    return before.low != lever->trusted.low || before.high != lever->trusted.high;
}

double property_excess(const Property *property, const Prospect *prospect, double allowed) {
    if (!(prospect->risk > allowed))
        return 0;
    const Estimate *estimate = &prospect->estimate;
    const double past = fmax(fmax(property->limits.low - estimate->value, estimate->value - property->limits.high), 0);
    const double deviation = interval_deviation(estimate->low, estimate->high);
    return prospect->risk - allowed +
           (past > 0 ? past / (deviation > 0 ? deviation : fmax(fabs(estimate->value), past)) : 0);
}
