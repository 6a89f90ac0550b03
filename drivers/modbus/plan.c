#include "drivers/modbus/plan.h"

#include <math.h>

/* Devices need the rest of the time to answer. */
#define COMFORTABLE_BUS_LOAD 0.7

#define COMPARE_BY(member)                                                                                             \
    if (a->member != b->member)                                                                                        \
    return a->member < b->member ? -1 : 1

/* The name comes last so that the order does not depend on the order in the config. */
static int compare_points(const void *first, const void *second) {
    const Point *a = first, *b = second;
    COMPARE_BY(unit);
    COMPARE_BY(period);
    COMPARE_BY(table);
    COMPARE_BY(address);
    COMPARE_BY(width);
    return strcmp(a->name, b->name);
}

static int request_limit(const PollPlan *plan, const Point *point) {
    return plan->link.max_registers * (table_holds_bits(point->table) ? 16 : 1);
}

static bool fit_one_request(const PollPlan *plan, const Point *a, const Point *b) {
    const int end = MAX(a->address + a->width, b->address + b->width);
    return a->unit == b->unit && a->table == b->table && end - MIN(a->address, b->address) <= request_limit(plan, a);
}

static void sort_points(PollPlan *plan, const Config *config) {
    qsort(plan->points.items, plan->points.count, sizeof(Point), compare_points);
    free(plan->formulas.items);
    plan->formulas = formula_groups_find(config, plan->points.items, plan->points.count, plan->memory);
}

/* A scale register that is polled less often than its value would be wrong until its next turn. */
static bool share_periods(PollPlan *plan) {
    Point *points = plan->points.items;
    bool changed = false;
    for (const FormulaGroup *group = plan->formulas.items; group < plan->formulas.items + plan->formulas.count; group++)
        for (size_t i = 1; i < group->count; i++) {
            Point *slow = &points[group->operands[i].point];
            for (size_t k = 0; k < i && points[group->operands[k].point].period < slow->period; k++)
                if (fit_one_request(plan, &points[group->operands[k].point], slow)) {
                    slow->period = points[group->operands[k].point].period;
                    changed = true;
                }
        }
    return changed;
}

static void collect_points(PollPlan *plan, const Config *config, size_t link, bool join_formulas) {
    for (size_t i = 0; i < config->tags.count; i++)
        if (config->tags.items[i].link == link && tag_is_polled(&config->tags.items[i]))
            PUSH(plan->points, point_from_tag(config, i, plan->memory));
    for (bool again = plan->points.count > 0; again; again = join_formulas && share_periods(plan))
        sort_points(plan, config);
    plan->link.heartbeat = NONE;
    for (size_t i = 0; i < plan->points.count; i++)
        if (plan->points.items[i].tag == config->links.items[link].heartbeat)
            plan->link.heartbeat = i;
}

/* Sets `tied` for each point that a formula would have in one request with the point before it. */
static void tie_points(const PollPlan *plan, bool *tied) {
    const Point *points = plan->points.items;
    for (const FormulaGroup *group = plan->formulas.items; group < plan->formulas.items + plan->formulas.count; group++)
        for (size_t i = 1, first = group->operands[0].point; i < group->count; i++) {
            const size_t before = group->operands[i - 1].point, point = group->operands[i].point;
            if (points[first].period == points[point].period && fit_one_request(plan, &points[first], &points[point]))
                memset(tied + before + 1, true, point - before);
            else
                first = point;
        }
}

static bool is_adjacent(const PollPlan *plan, int end, const Point *next) {
    const bool from_zero = plan->link.quirks & QUIRK_BITS_FROM_ZERO && table_holds_bits(next->table);
    return from_zero || next->address <= end + MAX(plan->link.max_gap, 0);
}

size_t poll_plan_count_adjacent(const PollPlan *plan, size_t first_point, size_t count) {
    const Point *points = &plan->points.items[first_point];
    size_t taken = 0;
    for (int end = points->address; taken < count && is_adjacent(plan, end, &points[taken]); taken++)
        end = MAX(end, points[taken].address + points[taken].width);
    return taken;
}

/* How many points, from `first` on, one request reads. Taking all that fit gives the fewest requests, but one that is
 * full ends before a formula's tags rather than among them. */
static size_t count_mergeable(const PollPlan *plan, const bool *tied, size_t first) {
    const Point *start = &plan->points.items[first];
    int end = start->address + start->width;
    size_t count = 1, last_untied = 0;
    for (; first + count < plan->points.count; count++) {
        const Point *next = start + count;
        const bool is_tied = tied[first + count];
        if (next->period != start->period || !(is_adjacent(plan, end, next) || (is_tied && plan->link.max_gap < 0)))
            break;
        last_untied = is_tied ? last_untied : count;
        if (!fit_one_request(plan, start, next))
            return last_untied ? last_untied : count;
        end = MAX(end, next->address + next->width);
    }
    return count;
}

static int compare_point_to_request(const void *index, const void *item) {
    const size_t point = *(const size_t *)index;
    const Request *request = item;
    return point < request->first_point ? -1 : point >= request->first_point + request->point_count;
}

size_t poll_plan_request_of(const PollPlan *plan, size_t point) {
    const Request *request =
        bsearch(&point, plan->requests.items, plan->requests.count, sizeof *request, compare_point_to_request);
    return (size_t)(request - plan->requests.items);
}

Request poll_plan_request(const PollPlan *plan, size_t first_point, size_t point_count) {
    const Point *points = &plan->points.items[first_point];
    int end = 0;
    for (size_t i = 0; i < point_count; i++)
        end = MAX(end, points[i].address + points[i].width);
    const AddressSpan span = {points->unit, points->table, points->address, (uint16_t)(end - points->address)};
    return (Request){span, points->period, first_point, point_count};
}

double poll_plan_bus_load(const PollPlan *plan) {
    const SerialConfig *serial = &plan->link.serial;
    double load = 0;
    for (size_t i = 0; i < plan->requests.count; i++) {
        const Request *request = &plan->requests.items[i];
        Duration busy = plan->link.pause_between_requests;
        if (plan->link.transport == TRANSPORT_SERIAL)
            busy += serial_wire_time(serial, RTU_REQUEST_BYTES) +
                    serial_reply_time(serial, span_on_wire(&plan->link, request->span)) + 2 * serial_frame_gap(serial);
        load += (double)busy / (double)request->period;
    }
    return load;
}

static PollPlan *plan_link(const Config *config, size_t link, bool join_formulas) {
    PollPlan *plan = NEW(PollPlan, 1);
    plan->memory = arena_create();
    plan->link = config->links.items[link];
    plan->link.name = arena_text(plan->memory, plan->link.name);
    plan->link.endpoint.host = arena_text(plan->memory, plan->link.endpoint.host);
    plan->link.serial.device = arena_text(plan->memory, plan->link.serial.device);
    collect_points(plan, config, link, join_formulas);
    AUTO_FREE bool *tied = NEW(bool, plan->points.count);
    if (join_formulas)
        tie_points(plan, tied);
    for (size_t first = 0, count; first < plan->points.count; first += count) {
        count = count_mergeable(plan, tied, first);
        PUSH(plan->requests, poll_plan_request(plan, first, count));
    }
    return plan;
}

PollPlan *poll_plan_create(const Config *config, size_t link) {
    AUTO(PollPlan) joined = plan_link(config, link, true);
    if (poll_plan_bus_load(joined) <= COMFORTABLE_BUS_LOAD)
        return TAKE(joined);
    AUTO(PollPlan) plain = plan_link(config, link, false);
    return poll_plan_bus_load(plain) < poll_plan_bus_load(joined) ? TAKE(plain) : TAKE(joined);
}

void poll_plan_destroy(PollPlan *plan) {
    if (!plan)
        return;
    arena_destroy(plan->memory);
    free(plan->points.items);
    free(plan->requests.items);
    free(plan->formulas.items);
    free(plan);
}

static bool serial_equal(const SerialConfig *a, const SerialConfig *b) {
    return text_equal(a->device, b->device) && a->baud == b->baud && a->stop_bits == b->stop_bits &&
           a->parity == b->parity && a->rs485 == b->rs485 && a->echo == b->echo;
}

static bool link_equal(const LinkConfig *a, const LinkConfig *b) {
    return text_equal(a->name, b->name) && a->transport == b->transport &&
           text_equal(a->endpoint.host, b->endpoint.host) && a->endpoint.port == b->endpoint.port &&
           serial_equal(&a->serial, &b->serial) && a->period == b->period && a->timeout == b->timeout &&
           a->pause_after_connect == b->pause_after_connect && a->pause_between_requests == b->pause_between_requests &&
           a->max_backoff == b->max_backoff && a->max_registers == b->max_registers && a->max_gap == b->max_gap &&
           a->quirks == b->quirks && (a->transport != TRANSPORT_SERIAL || a->alert_delay == b->alert_delay) &&
           a->close_after_poll == b->close_after_poll && a->heartbeat == b->heartbeat &&
           a->heartbeat_timeout == b->heartbeat_timeout;
}

bool poll_plan_equal(const PollPlan *a, const PollPlan *b) {
    if (!link_equal(&a->link, &b->link) || a->points.count != b->points.count ||
        !formula_groups_equal(&a->formulas, &b->formulas))
        return false;
    for (size_t i = 0; i < a->points.count; i++)
        if (!point_equal(&a->points.items[i], &b->points.items[i]))
            return false;
    return true;
}

Status poll_plan_check(const PollPlan *plan, Error *error) {
    const LinkConfig *link = &plan->link;
    for (const Point *point = plan->points.items; point < plan->points.items + plan->points.count; point++)
        if (link->quirks & QUIRK_BITS_FROM_ZERO && table_holds_bits(point->table) &&
            point->address >= request_limit(plan, point))
            return refuse(error, "link '%s' has bits_from_zero, and one request from address 0 cannot reach '%s' at %d",
                          link->name, point->name, point->address);
    const double load = poll_plan_bus_load(plan);
    if (load <= 1)
        return OK;
    const ShortText needed = duration_text((Duration)ceil(load * (double)link->period / MILLISECOND) * MILLISECOND);
    if (link->transport != TRANSPORT_SERIAL)
        return refuse(error,
                      "link '%s' needs %s in each period of %s for pause_between_requests alone: lengthen the "
                      "period or shorten the pause",
                      link->name, needed.text, duration_text(link->period).text);
    return refuse(error,
                  "link '%s' needs %s in each period of %s at %d baud, even if the devices answer at once: lengthen "
                  "the period, give some tags a longer one, or raise the baud rate",
                  link->name, needed.text, duration_text(link->period).text, link->serial.baud);
}
