/* The poller's schedule, in simulated time against a real server. */
#include "drivers/modbus/poller.h"
#include "tests/support/served.h"

#include "tests/support/testing.h"

typedef struct {
    Served *served;
    int port;
    PollPlan *plan;
    Interrupt *interrupt;
    Poller *poller;
    const Cycle *cycle;
} Rig;

static void rig_destroy(Rig *rig) {
    poller_destroy(rig->poller);
    interrupt_destroy(rig->interrupt);
    poll_plan_destroy(rig->plan);
    if (rig->served)
        served_stop(rig->served);
    free(rig);
}
DEFINE_AUTO(Rig, rig_destroy)

static Rig *rig_create(const char *link, const char *tags) {
    Rig *rig = NEW(Rig, 1);
    rig->served = served_start(0);
    rig->port = rig->served->port;
    AUTO(Config) config = config_formatted(
        "links: {l: {tcp: \"127.0.0.1:%d\", unit_id: 1, timeout: 30s, %s}}\ntags: {%s}", rig->port, link, tags);
    rig->plan = poll_plan_create(config, 0);
    rig->interrupt = interrupt_create();
    rig->poller = poller_create(rig->plan, POLL_AS_PLANNED, rig->interrupt);
    return rig;
}

static void poll_at(Rig *rig, int second) {
    rig->cycle = poller_poll(rig->poller, second * SECOND);
    poller_finish_cycle(rig->poller);
}

/* -1 if the cycle has no sample of the tag. */
static int quality_of(const Rig *rig, const char *name) {
    for (size_t i = 0; i < rig->cycle->count; i++)
        if (text_equal(rig->plan->points.items[rig->cycle->samples[i].tag].name, name))
            return rig->cycle->samples[i].quality;
    return -1;
}

TEST(a_slow_tag_is_read_on_multiples_of_its_period) {
    AUTO(Rig) rig = rig_create("", "fast: {holding: 0, type: uint16}, slow: {holding: 1, type: uint16, period: 10s}");
    for (int second = 7; second < 35; second++) {
        poll_at(rig, second);
        assert_int_equal(quality_of(rig, "fast"), QUALITY_GOOD);
        assert_int_equal(quality_of(rig, "slow"), second == 7 || second % 10 == 0 ? QUALITY_GOOD : -1);
    }
    assert_int_equal(rig->served->reads[1], 4);
}

TEST(a_slow_tag_goes_and_returns_with_its_link) {
    AUTO(Rig) rig = rig_create("", "fast: {holding: 0, type: uint16}, slow: {holding: 1, type: uint16, period: 1h}");
    poll_at(rig, 0);
    served_stop(TAKE(rig->served));
    poll_at(rig, 1);
    assert_int_equal(quality_of(rig, "slow"), QUALITY_NO_LINK);
    assert_false(rig->cycle->health.up);
    rig->served = served_start(rig->port);
    poll_at(rig, 2);
    assert_int_equal(quality_of(rig, "slow"), QUALITY_GOOD);
    assert_int_equal(rig->cycle->health.revision, 3);
}

TEST(reconnecting_backs_off_from_one_period_to_the_cap_for_ever) {
    AUTO(Rig) rig = rig_create("max_backoff: 8s", "a: {holding: 0, type: uint16}");
    served_stop(TAKE(rig->served));
    for (int second = 0; second < 1000; second++) {
        const uint64_t faults = poller_faults_revision(rig->poller);
        poll_at(rig, second);
        const bool tried = poller_faults_revision(rig->poller) != faults;
        assert_int_equal(tried, second <= 1 || second == 3 || second % 8 == 7);
        assert_int_equal(quality_of(rig, "a"), QUALITY_NO_LINK);
        assert_int_equal(rig->cycle->health.revision, 1);
        assert_contains(rig->cycle->health.reason.text, "refused");
    }
    rig->served = served_start(rig->port);
    poll_at(rig, 1007);
    assert_true(rig->cycle->health.up);
    assert_int_equal(quality_of(rig, "a"), QUALITY_GOOD);
}

TEST(a_refused_tag_is_tried_now_and_then) {
    AUTO(Rig) rig = rig_create("", "a: {holding: 999, type: uint16}, beyond: {holding: 1000, type: uint16}");
    for (int second = 0; second < 100; second++) {
        poll_at(rig, second);
        assert_int_equal(quality_of(rig, "a"), QUALITY_GOOD);
        assert_int_equal(quality_of(rig, "beyond"), QUALITY_REFUSED);
    }
    assert_between(connection_traffic(poller_connection(rig->poller))->exceptions, 10, 15);
}

TEST(a_refused_slow_tag_is_tried_no_oftener_than_its_period) {
    AUTO(Rig) rig =
        rig_create("", "a: {holding: 0, type: uint16}, beyond: {holding: 1000, type: uint16, period: 1min}");
    for (int second = 0; second < 150; second++)
        poll_at(rig, second);
    assert_int_equal(connection_traffic(poller_connection(rig->poller))->exceptions, 3);
}

TEST(nothing_is_good_before_the_first_heartbeat_or_long_after_the_last) {
    AUTO(Rig) rig = rig_create("heartbeat: beat, heartbeat_timeout: 5s",
                               "beat: {holding: 0, type: uint16}, a: {holding: 1, type: uint16}");
    for (int second = 0; second < 20; second++) {
        rig->served->words[0] += second == 3 || second == 15;
        poll_at(rig, second);
        const bool stopped = second > 8 && second < 15;
        assert_int_equal(quality_of(rig, "a"), second < 3 || stopped ? QUALITY_STALE : QUALITY_GOOD);
        assert_int_equal(rig->cycle->health.up, !stopped);
    }
}

TEST(a_slow_tag_that_was_stale_is_read_again_at_the_first_heartbeat) {
    AUTO(Rig) rig = rig_create("heartbeat: beat, heartbeat_timeout: 5s",
                               "beat: {holding: 0, type: uint16}, slow: {holding: 1, type: uint16, period: 1h}");
    for (int second = 0; second < 20; second++) {
        rig->served->words[0] += second == 3 || second == 15;
        poll_at(rig, second);
        if (second == 3 || second == 15)
            assert_int_equal(quality_of(rig, "slow"), QUALITY_GOOD);
        else
            assert_int_equal(quality_of(rig, "slow"), second == 0 || second == 9 ? QUALITY_STALE : -1);
    }
}

RUN_TESTS(CASE(a_slow_tag_is_read_on_multiples_of_its_period), CASE(a_slow_tag_goes_and_returns_with_its_link),
          CASE(reconnecting_backs_off_from_one_period_to_the_cap_for_ever), CASE(a_refused_tag_is_tried_now_and_then),
          CASE(a_refused_slow_tag_is_tried_no_oftener_than_its_period),
          CASE(nothing_is_good_before_the_first_heartbeat_or_long_after_the_last),
          CASE(a_slow_tag_that_was_stale_is_read_again_at_the_first_heartbeat))
