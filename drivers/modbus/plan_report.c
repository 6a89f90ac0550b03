/* A poll plan as `millwatch check` shows it. */
#include <math.h>

#include "drivers/modbus/plan.h"

static void print_request(const PollPlan *plan, const Request *request, FILE *stream) {
    const AddressSpan span = span_on_wire(&plan->link, request->span);
    const Point *points = &plan->points.items[request->first_point];
    fprintf(stream, "  unit %-3d %-8s %5d to %-5d every %-7s %s", span.unit, table_name(span.table), span.address,
            span.address + span.count - 1, duration_text(request->period).text, points->name);
    if (request->point_count > 2)
        fprintf(stream, " ... %s (%zu tags)", points[request->point_count - 1].name, request->point_count);
    else if (request->point_count == 2)
        fprintf(stream, ", %s", points[1].name);
    fputc('\n', stream);
}

/* Operands are in the order of the points, so the first and the last tell. */
static bool is_split(const PollPlan *plan, const FormulaGroup *group) {
    return poll_plan_request_of(plan, group->operands[0].point) !=
           poll_plan_request_of(plan, group->operands[group->count - 1].point);
}

static bool periods_differ(const PollPlan *plan, const FormulaGroup *group) {
    const Point *points = plan->points.items;
    return points[group->operands[0].point].period != points[group->operands[group->count - 1].point].period;
}

static void print_formula(const PollPlan *plan, const FormulaGroup *group, FILE *stream) {
    const size_t first = group->operands[0].point, count = group->operands[group->count - 1].point + 1 - first;
    if (periods_differ(plan, group))
        fprintf(stream,
                "  %s: its tags are read in separate requests at different periods, so a scale among them may be out "
                "of date. Give them one period\n",
                group->name);
    else if (is_split(plan, group))
        fprintf(stream,
                "  %s: its tags are read in separate requests. When a steady one changes they are read again, and it "
                "is withheld unless they agree\n",
                group->name);
    else if (poll_plan_count_adjacent(plan, first, count) < count)
        fprintf(stream,
                "  %s: its tags are read together across unused addresses, or separately if the device refuses that\n",
                group->name);
}

void poll_plan_print(const PollPlan *plan, FILE *stream) {
    AUTO_FREE char *address = link_address(&plan->link);
    fprintf(stream, "Link %s (%s): %zu tag%s in %zu request%s", plan->link.name, address, plan->points.count,
            plan->points.count == 1 ? "" : "s", plan->requests.count, plan->requests.count == 1 ? "" : "s");
    if (plan->link.transport == TRANSPORT_SERIAL)
        fprintf(stream, ", taking %.0f%% of the time at %d baud", ceil(100 * poll_plan_bus_load(plan)),
                plan->link.serial.baud);
    fputc('\n', stream);
    for (size_t i = 0; i < plan->requests.count; i++)
        print_request(plan, &plan->requests.items[i], stream);
    for (size_t i = 0; i < plan->formulas.count; i++)
        print_formula(plan, &plan->formulas.items[i], stream);
}

static json_t *request_json(const PollPlan *plan, const Request *request) {
    json_t *tags = json_array();
    for (size_t i = 0; i < request->point_count; i++)
        json_array_append_new(tags, json_from_text(plan->points.items[request->first_point + i].name));
    const AddressSpan span = span_on_wire(&plan->link, request->span);
    return json_pack("{si ss si si sf so}", "unit", span.unit, "table", table_name(span.table), "address", span.address,
                     "count", span.count, "period_s", duration_seconds(request->period), "tags", tags);
}

json_t *poll_plan_json(const PollPlan *plan) {
    AUTO_FREE char *address = link_address(&plan->link);
    json_t *requests = json_array();
    for (size_t i = 0; i < plan->requests.count; i++)
        json_array_append_new(requests, request_json(plan, &plan->requests.items[i]));
    json_t *split = json_array();
    for (const FormulaGroup *group = plan->formulas.items; group < plan->formulas.items + plan->formulas.count; group++)
        if (is_split(plan, group))
            json_array_append_new(split, json_pack("{so sb}", "tag", json_from_text(group->name), "periods_differ",
                                                   periods_differ(plan, group)));
    const double load = plan->link.transport == TRANSPORT_SERIAL ? poll_plan_bus_load(plan) : (double)NAN;
    return json_pack("{so sf sI so so so}", "address", json_from_text(address), "period_s",
                     duration_seconds(plan->link.period), "tags", (json_int_t)plan->points.count, "bus_load",
                     json_from_number(load), "requests", requests, "split_formulas", split);
}
