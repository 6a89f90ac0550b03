#include "drivers/modbus/plan.h"

#include <math.h>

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

static void collect_points(PollPlan *plan, const Config *config, size_t link) {
    for (size_t i = 0; i < config->tags.count; i++)
        if (config->tags.items[i].link == link && tag_is_polled(&config->tags.items[i]))
            PUSH(plan->points, point_from_tag(config, i, plan->memory));
    if (plan->points.count)
        qsort(plan->points.items, plan->points.count, sizeof(Point), compare_points);
    plan->link.heartbeat = NONE;
    for (size_t i = 0; i < plan->points.count; i++)
        if (plan->points.items[i].tag == config->links.items[link].heartbeat)
            plan->link.heartbeat = i;
}

/* How many points, from `first` on, one request can read. Taking all that fit gives the fewest requests. */
static size_t count_mergeable(const PollPlan *plan, size_t first) {
    const Point *start = &plan->points.items[first];
    const int limit = plan->link.max_registers * (table_holds_bits(start->table) ? 16 : 1);
    int end = start->address + start->width;
    size_t count = 1;
    for (; first + count < plan->points.count; count++) {
        const Point *next = start + count;
        if (next->unit != start->unit || next->period != start->period || next->table != start->table ||
            next->address > end + MAX(plan->link.max_gap, 0) || next->address + next->width > start->address + limit)
            break;
        end = MAX(end, next->address + next->width);
    }
    return count;
}

Request poll_plan_request(const PollPlan *plan, size_t first_point, size_t point_count) {
    const Point *points = &plan->points.items[first_point];
    int end = 0;
    for (size_t i = 0; i < point_count; i++)
        end = MAX(end, points[i].address + points[i].width);
    const Span span = {points->unit, points->table, points->address, (uint16_t)(end - points->address)};
    return (Request){span, points->period, first_point, point_count};
}

PollPlan *poll_plan_create(const Config *config, size_t link) {
    PollPlan *plan = NEW(PollPlan, 1);
    plan->memory = arena_create();
    plan->link = config->links.items[link];
    plan->link.name = arena_text(plan->memory, plan->link.name);
    plan->link.endpoint.host = arena_text(plan->memory, plan->link.endpoint.host);
    plan->link.serial.device = arena_text(plan->memory, plan->link.serial.device);
    collect_points(plan, config, link);
    for (size_t first = 0, count; first < plan->points.count; first += count) {
        count = count_mergeable(plan, first);
        PUSH(plan->requests, poll_plan_request(plan, first, count));
    }
    return plan;
}

void poll_plan_destroy(PollPlan *plan) {
    if (!plan)
        return;
    arena_destroy(plan->memory);
    free(plan->points.items);
    free(plan->requests.items);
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
           a->close_after_poll == b->close_after_poll && a->heartbeat == b->heartbeat &&
           a->heartbeat_timeout == b->heartbeat_timeout;
}

bool poll_plan_equal(const PollPlan *a, const PollPlan *b) {
    if (!link_equal(&a->link, &b->link) || a->points.count != b->points.count)
        return false;
    for (size_t i = 0; i < a->points.count; i++)
        if (!point_equal(&a->points.items[i], &b->points.items[i]))
            return false;
    return true;
}

/* The share of the time that frames, silences and pauses take, if devices answered at once. */
static double bus_load(const PollPlan *plan) {
    const SerialConfig *serial = &plan->link.serial;
    double load = 0;
    for (size_t i = 0; i < plan->requests.count; i++) {
        const Request *request = &plan->requests.items[i];
        Duration busy = plan->link.pause_between_requests;
        if (plan->link.transport == TRANSPORT_SERIAL)
            busy += serial_wire_time(serial, RTU_REQUEST_BYTES) + serial_reply_time(serial, request->span) +
                    2 * serial_frame_gap(serial);
        load += (double)busy / (double)request->period;
    }
    return load;
}

Status poll_plan_check(const PollPlan *plan, Error *error) {
    const LinkConfig *link = &plan->link;
    const double load = bus_load(plan);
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

static void print_request(const PollPlan *plan, const Request *request, FILE *stream) {
    const Span span = request->span;
    const Point *points = &plan->points.items[request->first_point];
    fprintf(stream, "  unit %-3d %-8s %5d to %-5d every %-7s %s", span.unit, table_name(span.table), span.address,
            span.address + span.count - 1, duration_text(request->period).text, points->name);
    if (request->point_count > 2)
        fprintf(stream, " ... %s (%zu tags)", points[request->point_count - 1].name, request->point_count);
    else if (request->point_count == 2)
        fprintf(stream, ", %s", points[1].name);
    fputc('\n', stream);
}

void poll_plan_print(const PollPlan *plan, FILE *stream) {
    AUTO_FREE char *address = link_address(&plan->link);
    fprintf(stream, "Link %s (%s): %zu tag%s in %zu request%s", plan->link.name, address, plan->points.count,
            plan->points.count == 1 ? "" : "s", plan->requests.count, plan->requests.count == 1 ? "" : "s");
    if (plan->link.transport == TRANSPORT_SERIAL)
        fprintf(stream, ", taking %.0f%% of the time at %d baud", ceil(100 * bus_load(plan)), plan->link.serial.baud);
    fputc('\n', stream);
    for (size_t i = 0; i < plan->requests.count; i++)
        print_request(plan, &plan->requests.items[i], stream);
}

static json_t *request_json(const PollPlan *plan, const Request *request) {
    json_t *tags = json_array();
    for (size_t i = 0; i < request->point_count; i++)
        json_array_append_new(tags, json_from_text(plan->points.items[request->first_point + i].name));
    const Span span = request->span;
    return json_pack("{si ss si si sf so}", "unit", span.unit, "table", table_name(span.table), "address", span.address,
                     "count", span.count, "period_s", duration_seconds(request->period), "tags", tags);
}

json_t *poll_plan_json(const PollPlan *plan) {
    AUTO_FREE char *address = link_address(&plan->link);
    json_t *requests = json_array();
    for (size_t i = 0; i < plan->requests.count; i++)
        json_array_append_new(requests, request_json(plan, &plan->requests.items[i]));
    const double load = plan->link.transport == TRANSPORT_SERIAL ? bus_load(plan) : (double)NAN;
    return json_pack("{so sf sI so so}", "address", json_from_text(address), "period_s",
                     duration_seconds(plan->link.period), "tags", (json_int_t)plan->points.count, "bus_load",
                     json_from_number(load), "requests", requests);
}
