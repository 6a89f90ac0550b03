#include "base/random.h"
#include "base/wall_clock.h"
#include "tests/support/testing.h"

static Time typed(const char *text, Time now) {
    Time time = 0;
    assert_ok(time_parse_typed(text, now, &time, &error));
    return time;
}

TEST(any_time_reads_back_from_its_iso_text) {
    Random random = random_seeded(1, 0);
    for (int i = 0; i < 2000; i++) {
        const Duration grain = (const Duration[]){1, MILLISECOND, SECOND}[i % 3];
        const Time time = time_floor((Time)random_between(&random, -1e15, 4e15), grain);
        assert_int_equal(typed(time_iso(time).text, 0), time);
    }
    assert_string_equal(time_iso(1500 * MILLISECOND).text, "1970-01-01T00:00:01.500Z");
}

TEST(typed_times_are_local_and_in_the_past) {
    assert_ok(zone_use("Europe/Warsaw", &error));
    const Time now = typed("2027-01-04T05:00:00Z", 0);
    assert_string_equal(time_iso(typed("05:10", now)).text, "2027-01-04T04:10:00Z");
    assert_string_equal(time_iso(typed("06:10", now)).text, "2027-01-03T05:10:00Z");
    assert_string_equal(time_iso(typed("-1h30min", now)).text, "2027-01-04T03:30:00Z");
    assert_string_equal(time_iso(typed("2027-07-01 12:00", now)).text, "2027-07-01T10:00:00Z");
    assert_string_equal(time_iso(typed("2027-07-01T12:00:00-05:30", now)).text, "2027-07-01T17:30:00Z");
    assert_string_equal(time_local(now).text, "2027-01-04 06:00:00");
}

TEST(impossible_and_ambiguous_times_are_refused) {
    Time time;
    assert_ok(zone_use("Europe/Warsaw", &error));
    assert_error(time_parse("2026-10-25 02:30", &time, &error), REFUSED, "2026-10-25T00:30:00Z or 2026-10-25T01:30");
    assert_error(time_parse("2026-03-29 02:30", &time, &error), REFUSED, "does not exist");
    assert_error(time_parse("2026-02-30", &time, &error), REFUSED, "month does not have");
    assert_error(time_parse("04-01-27", &time, &error), REFUSED, "not a time");
    assert_error(zone_use("Europe/Warsow", &error), REFUSED, "unknown time zone");
}

TEST(durations_need_a_unit) {
    Duration duration;
    assert_ok(duration_parse("1.5 h", &duration, &error));
    assert_int_equal(duration, 90 * MINUTE);
    assert_string_equal(duration_text(duration).text, "90 min");
    const char *const wrong[] = {"", "5", "5m", "-1s", "1h30", "s", "1s x"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_error(duration_parse(wrong[i], &duration, &error), REFUSED, "not a duration");
    assert_error(duration_parse("1e30d", &duration, &error), REFUSED, "200 years");
}

RUN_TESTS(CASE(any_time_reads_back_from_its_iso_text), CASE(typed_times_are_local_and_in_the_past),
          CASE(impossible_and_ambiguous_times_are_refused), CASE(durations_need_a_unit))
