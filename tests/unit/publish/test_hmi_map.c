#include "daemon/publish/hmi_map.h"
#include "daemon/publish/view.h"
#include "drivers/modbus/point.h"
#include "tests/support/served.h"

#include "tests/support/testing.h"

static json_t *parse(const char *text) {
    AUTO_FREE char *quoted = text_copy(text);
    for (char *quote = quoted; (quote = strchr(quote, '\''));)
        *quote = '"';
    return memory_check(json_loads(quoted, 0, NULL));
}

static Status assign(const char *monitors, const char *remembered, const char *expected, Error *error) {
    AUTO(Config) config = config_formatted("tags: {x: }\nmonitors: {%s}", monitors);
    AUTO(json_t) before = parse(remembered);
    AUTO(json_t) wanted = parse(expected);
    AUTO(json_t) slots = NULL;
    TRY(slots_assign(config, before, &slots, error));
    assert_true(json_equal(slots, wanted));
    return OK;
}

#define FREE(name) #name ": {target: lab, inputs: [x]},"
#define FIXED(name, slot) #name ": {target: lab, inputs: [x], hmi_slot: " #slot "},"

TEST(slots_stay_as_monitors_come_and_go) {
    assert_ok(assign(FREE(a) FIXED(b, 0) FREE(c), "{}", "{'b': 0, 'a': 1, 'c': 2}", &error));
    assert_ok(assign(FREE(new) FREE(b) FREE(a), "{'a': 0, 'b': 1}", "{'a': 0, 'b': 1, 'new': 2}", &error));
    assert_ok(assign(FREE(new), "{'gone': 0}", "{'gone': 0, 'new': 1}", &error));
    assert_ok(assign(FIXED(renamed, 0), "{'gone': 0}", "{'renamed': 0}", &error));
    assert_ok(assign(FIXED(a, 1) FIXED(b, 0), "{'a': 0, 'b': 1}", "{'a': 1, 'b': 0}", &error));
    assert_error(assign(FREE(a) FIXED(new, 0), "{'a': 0}", "{}", &error), REFUSED, "already knows slot 0 as 'a'");
    assert_error(assign(FREE(a), "{'a': 0, 'b': 0}", "{}", &error), REFUSED, "damaged");
}

TEST(a_slot_that_a_monitor_moved_out_of_goes_to_no_newcomer) {
    assert_ok(assign(FIXED(a, 5) FREE(new), "{'a': 0}", "{'a': 5, 'new': 1}", &error));
}

static json_t *status_at(const char *time) {
    AUTO_FREE char *text = text_format(
        "{'time': '2027-01-04T%sZ', 'monitors': {'ib': {'estimate': 0.5, 'low': 0.25, 'high': 0.75, 'state': 'ok',"
        " 'time': '2027-01-04T06:00:00Z', 'period_s': 5.0, 'model': 3, 'product': 'P2', 'line': 'press',"
        " 'limits': {'low': 0.375, 'high': null}}},"
        " 'lines': {'press': {'holds': 2, 'holding': false, 'sample': {'wanted': true}}, 'other': {'holds': 3}},"
        " 'alerts': [{'kind': 'limit', 'subject': 'ib', 'subject_type': 'monitor', 'priority': 'high', 'acknowledged': "
        "true},"
        " {'kind': 'drift', 'subject': 'ib', 'subject_type': 'monitor', 'priority': 'critical', 'shelved': true},"
        " {'kind': 'model', 'subject': 'press', 'subject_type': 'line', 'priority': 'low'},"
        " {'kind': 'sensor', 'subject': 'ib', 'subject_type': 'tag', 'priority': 'medium'}]}",
        time);
    return parse(text);
}

static const uint16_t *registers_of(const json_t *view) {
    static uint16_t registers[HMI_REGISTER_COUNT];
    AUTO(json_t) slots = parse("{'ib': 1}");
    hmi_map_fill(view, slots, ORDER_CDAB, 77, registers);
    return registers;
}

static double float_at(const uint16_t *words) {
    return point_number(&(Point){.scale = 1, .type = TYPE_FLOAT32, .width = 2, .order = ORDER_CDAB}, words);
}

TEST(the_registers_are_where_the_manual_says) {
    AUTO(json_t) status = status_at("06:00:04");
    AUTO(json_t) view = view_create(status, NULL);
    const uint16_t *registers = registers_of(view), *slot = registers + 150;
    assert_memory_equal(registers, ((uint16_t[]){77, 1, 3, 2, 0x15, 3}), 12);
    assert_near(float_at(registers + 6), 1234.567, 1e-4);
    assert_true(float_at(slot) == 0.5 && float_at(slot + 2) == 0.25 && float_at(slot + 4) == 0.75);
    assert_true(isnan(float_at(slot + 6)) && float_at(slot + 8) == 0.375 && isnan(float_at(slot + 10)));
    assert_memory_equal(slot + 12, ((uint16_t[]){1, 1, 0x05, 0x04, 4, 3, 'P' << 8 | '2', 0}), 16);
    assert_int_equal(registers[8], 5);
    assert_memory_equal(slot + 46, ((uint16_t[]){2, 0, 1}), 6);
    assert_int_equal(slot[30], 'i' << 8 | 'b');
    assert_true(isnan(float_at(registers + 100)) && registers[112] == 0 && registers[116] == UINT16_MAX);
}

TEST(an_old_estimate_is_withdrawn_but_its_alerts_stand) {
    AUTO(json_t) fresh = status_at("06:00:13");
    AUTO(json_t) overdue = status_at("06:00:14");
    AUTO(json_t) current = view_create(fresh, NULL);
    assert_int_equal(registers_of(current)[162], 1);
    for (int gone = 0; gone <= 1; gone++) {
        AUTO(json_t) view = view_create(gone ? NULL : overdue, current);
        const uint16_t *registers = registers_of(view), *slot = registers + 150;
        assert_true(isnan(float_at(slot)) && isnan(float_at(slot + 2)) && isnan(float_at(slot + 4)));
        assert_memory_equal(slot + 12, ((uint16_t[]){0, 0, gone ? 0x85 : 0x05, 0x04, UINT16_MAX}), 10);
        assert_int_equal(registers[1], !gone);
        assert_memory_equal(slot + 46, ((uint16_t[]){2, 0, !gone}), 6);
    }
}

RUN_TESTS(CASE(slots_stay_as_monitors_come_and_go), CASE(a_slot_that_a_monitor_moved_out_of_goes_to_no_newcomer),
          CASE(the_registers_are_where_the_manual_says), CASE(an_old_estimate_is_withdrawn_but_its_alerts_stand))
