#include "base/random.h"
#include "drivers/modbus/plan.h"
#include "tests/support/served.h"

#include "tests/support/testing.h"

static PollPlan *plan_of(const char *link, const char *tags) {
    AUTO(Config) config = config_formatted("links: {l: {unit_id: 1, %s}}\ntags: {%s}", link, tags);
    return poll_plan_create(config, 0);
}

static char *run_of_tags(const char *table, int count, int step, const char *keys) {
    char *tags = NULL;
    size_t size;
    FILE *stream = open_memstream(&tags, &size);
    for (int i = 0; i < count; i++)
        fprintf(stream, "t%d: {%s: %d, %s}, ", i, table, i * step, keys);
    fclose(stream);
    return tags;
}

TEST(units_tables_and_periods_are_never_mixed) {
    AUTO(PollPlan) plan = plan_of("tcp: 127.0.0.1, max_gap: 9",
                                  "a: {holding: 0, bit: 0}, b: {holding: 0, type: float32}, c: {holding: 1, bit: 0},"
                                  "d: {input: 2, bit: 0}, e: {holding: 2, bit: 0, unit_id: 2},"
                                  "f: {holding: 2, bit: 0, period: 1min}, g: {expr: a + b}");
    assert_int_equal(plan->points.count, 6);
    assert_int_equal(plan->requests.count, 4);
    assert_int_equal(plan->requests.items[0].point_count, 3);
    assert_int_equal(plan->requests.items[0].span.count, 2);
}

TEST(coils_go_two_thousand_to_a_request) {
    AUTO_FREE char *tags = run_of_tags("coil", 2001, 1, "");
    AUTO(PollPlan) plan = plan_of("tcp: 127.0.0.1", tags);
    assert_int_equal(plan->requests.count, 2);
    assert_int_equal(plan->requests.items[0].span.count, 2000);
}

/* By trying every way to cut the sorted points into runs. */
static size_t fewest_requests(const PollPlan *plan, size_t first) {
    size_t fewest = first == plan->points.count ? 0 : SIZE_MAX;
    const Point *points = plan->points.items;
    int end = 0;
    for (size_t last = first; last < plan->points.count; last++) {
        if (last > first && points[last].address > end + plan->link.max_gap)
            break;
        end = MAX(end, points[last].address + points[last].width);
        if (end - points[first].address > plan->link.max_registers)
            break;
        const size_t count = 1 + fewest_requests(plan, last + 1);
        fewest = MIN(fewest, count);
    }
    return fewest;
}

TEST(random_maps_take_the_fewest_requests) {
    static const char *const types[] = {"uint16", "float32", "float64"};
    Random random = random_seeded(2, 0);
    for (int round = 0; round < 200; round++) {
        char tags[1024] = "";
        for (size_t i = 0, address = 0; i < 12; i++) {
            const size_t type = random_below(&random, 3);
            sprintf(tags + strlen(tags), "t%zu: {holding: %zu, type: %s}, ", i, address, types[type]);
            address += (1U << type) + random_below(&random, 2) * random_below(&random, 4);
        }
        AUTO_FREE char *link = text_format("tcp: 127.0.0.1, max_gap: %zu, max_registers: %zu", random_below(&random, 3),
                                           4 + random_below(&random, 12));
        AUTO(PollPlan) plan = plan_of(link, tags);
        assert_int_equal(plan->requests.count, fewest_requests(plan, 0));
        for (size_t i = 0; i < plan->requests.count; i++)
            assert_true(plan->requests.items[i].span.count <= plan->link.max_registers);
    }
}

TEST(a_plan_must_fit_the_baud_rate) {
    /* Four requests of 8 bytes, replies of 820 in all and eight silences of 3.5, at 11 bits a byte: 1.008 s. */
    AUTO_FREE char *tags = run_of_tags("holding", 200, 2, "type: float32");
    AUTO(PollPlan) tight = plan_of("serial: {device: port, baud: 9600}", tags);
    assert_error(poll_plan_check(tight, &error), REFUSED, "9600 baud");
    AUTO(json_t) shown = poll_plan_json(tight);
    assert_near(json_get_number(shown, "bus_load"), 1.008, 0.001);
    AUTO(PollPlan) slower = plan_of("serial: {device: port, baud: 9600}, period: 1100ms", tags);
    assert_ok(poll_plan_check(slower, &error));
    AUTO(PollPlan) paused = plan_of("tcp: 127.0.0.1, pause_between_requests: 300ms", tags);
    assert_error(poll_plan_check(paused, &error), REFUSED, "pause_between_requests");
}

RUN_TESTS(CASE(units_tables_and_periods_are_never_mixed), CASE(coils_go_two_thousand_to_a_request),
          CASE(random_maps_take_the_fewest_requests), CASE(a_plan_must_fit_the_baud_rate))
