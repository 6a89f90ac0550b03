/* Which requests read a link's tags. A plan touches no device, and holds no pointer into the Config. */
#pragma once

#include "base/json.h"
#include "drivers/modbus/formulas.h"
#include "drivers/modbus/point.h"
#include "drivers/modbus/protocol.h"

typedef struct {
    AddressSpan span;
    Duration period;
    size_t first_point, point_count;
} Request;

typedef struct {
    LinkConfig link;     /* a copy, whose `heartbeat` is an index into `points` */
    ARRAY(Point) points; /* by unit, period, table and address */
    ARRAY(Request) requests;
    FormulaGroups formulas;
    Arena *memory; /* for the texts and codes of the link and the points */
} PollPlan;

PollPlan *poll_plan_create(const Config *config, size_t link);
void poll_plan_destroy(PollPlan *plan);
DEFINE_AUTO(PollPlan, poll_plan_destroy)

/* The share of the time that frames, silences and pauses take, if devices answered at once. */
double poll_plan_bus_load(const PollPlan *plan);

/* Refuses a plan that needs more time on a serial line than its periods give, or bits that no request can reach. The
 * message does not name the file. */
Status poll_plan_check(const PollPlan *plan, Error *error);

/* A heading, a line for each request, and what is done about formulas that no one request can serve. */
void poll_plan_print(const PollPlan *plan, FILE *stream);

/* {"address", "period_s", "tags", "bus_load", "requests": [{"unit", "table", "address", "count", "period_s", "tags"}],
 * "split_formulas": [{"tag", "periods_differ"}]} */
json_t *poll_plan_json(const PollPlan *plan);

/* Whether both poll the same tags in the same way. Tag indexes may differ. */
bool poll_plan_equal(const PollPlan *a, const PollPlan *b);

/* How many of `count` points, from the first, lie no further apart than the link's max_gap. */
size_t poll_plan_count_adjacent(const PollPlan *plan, size_t first_point, size_t count);

/* The index of the request that reads a point. */
size_t poll_plan_request_of(const PollPlan *plan, size_t point);

/* The request that reads a run of neighbouring points. */
Request poll_plan_request(const PollPlan *plan, size_t first_point, size_t point_count);
