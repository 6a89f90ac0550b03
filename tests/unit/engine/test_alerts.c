#include "base/file.h"
#include "base/random.h"
#include "daemon/engine/watch/sensors.h"
#include "tests/support/alert_log.h"
#include "tests/support/testing.h"

#define LINKS "links: {plc: {tcp: '127.0.0.1:1502', unit_id: 1}, bus: {tcp: '127.0.0.1:1503'}}\n"
#define PLC_TAGS                                                                                                       \
    "tags: {a: {link: plc, holding: 0, valid: [0, 9]}, b: {link: plc, holding: 1}, c: {link: plc, holding: 2},\n"      \
    "       d: {link: plc, holding: 3}, setpoint: {link: plc, holding: 4, steady: true}}\n"
#define BELTS                                                                                                          \
    "templates: {belt: {tags: {power: {holding: 0}}, monitors: {power: {target: {tag: power},\n"                       \
    "                                                                  alerts: {action: Walk the belt.}}}}}\n"         \
    "lines:\n"                                                                                                         \
    "  cv01: {template: belt, link: bus, unit_id: 1}\n"                                                                \
    "  cv02: {template: belt, link: bus, unit_id: 2}\n"
#define THIRD_BELT "  cv03: {template: belt, link: bus, unit_id: 3}\n"

enum { PLC, BUS, PLC_TAG_COUNT = 5 };

typedef struct {
    Config *config;
    AlertLog log;
    AlertBoard *board;
    SensorWatch *sensors;
    Time now;
    bool running[3], frozen[8];
} Site;

static void open_site(Site *site, const char *yaml, const json_t *alerts, const json_t *sensors) {
    site->config = config_from_text(yaml);
    site->board = alerts_create(site->config, alerts, site->now, alert_log_add, &site->log);
    site->sensors = sensor_watch_create(site->config, site->board, sensors);
}

static void close_site(Site *site) {
    sensor_watch_destroy(site->sensors);
    alerts_destroy(site->board);
    config_destroy(site->config);
}

static int set_up(void **state) {
    Site *site = *state = NEW(Site, 1);
    site->now = 20000 * DAY;
    site->running[0] = true;
    open_site(site, LINKS PLC_TAGS BELTS THIRD_BELT, NULL, NULL);
    return 0;
}

static int tear_down(void **state) {
    Site *site = *state;
    close_site(site);
    alert_log_clear(&site->log);
    free(site);
    return 0;
}

static void restart(Site *site, const char *yaml, Duration away) {
    AUTO(json_t) saved = json_pack("[oo]", alerts_save(site->board), sensor_watch_save(site->sensors));
    AUTO_FREE char *text = json_exact_text(saved);
    AUTO(json_t) read = json_loads(text, 0, NULL);
    close_site(site);
    site->now += away;
    open_site(site, yaml ? yaml : LINKS PLC_TAGS BELTS THIRD_BELT, json_array_get(read, 0), json_array_get(read, 1));
}

static void pass(Site *site, Duration duration) {
    site->now += duration;
    alerts_advance(site->board, site->now);
}

static void hold(Site *site, const char *monitor, Condition condition, Duration duration) {
    Alert *alert = alert_for(site->board, ALERT_LIMIT, SUBJECT_MONITOR, monitor);
    if (condition == CONDITION_PRESENT)
        alert_describe(alert, site->now, &(AlertDetails){.text = "too high", .value = 5, .limit = 4});
    alert_report(alert, site->now, condition, NAN);
    pass(site, duration);
}

static Status ask(Site *site, json_t *request, Error *error) {
    AUTO(json_t) owned = request;
    AUTO(json_t) reply = json_object();
    return alerts_request(site->board, site->now, owned, reply, error);
}

static json_t *order(const char *command, const char *subject) {
    return json_pack("{ss ss ss}", "command", command, "subject", subject, "author", "ann");
}

static json_t *shelf(const Site *site, const char *subject, Duration length, const char *reason) {
    return json_pack("{ss ss sI ss}", "command", "shelve", "subject", subject, "until", (json_int_t)site->now + length,
                     "reason", reason);
}

static size_t standing(const Site *site) {
    AUTO(json_t) status = alerts_status(site->board);
    return json_array_size(status);
}

static size_t count(const Site *site, AlertChange change) {
    return alert_log_count(&site->log, ALERT_KIND_COUNT, change);
}

static const AlertEvent *last(const Site *site) {
    return &site->log.events.items[site->log.events.count - 1];
}

TEST(a_condition_must_outlast_each_delay) {
    Site *site = *state;
    hold(site, "cv01.power", CONDITION_PRESENT, 29 * SECOND);
    hold(site, "cv01.power", CONDITION_ABSENT, SECOND);
    const Time onset = site->now;
    hold(site, "cv01.power", CONDITION_PRESENT, 29 * SECOND);
    assert_int_equal(standing(site), 0);
    assert_int_equal(alerts_next_due(site->board), onset + 30 * SECOND);
    pass(site, MINUTE);
    assert_int_equal(last(site)->time, onset + 30 * SECOND);
    assert_int_equal(last(site)->since, onset);
    assert_int_equal(last(site)->priority, PRIORITY_HIGH);
    assert_contains(last(site)->message, "cv01.power: too high. Since ");
    assert_contains(last(site)->message, "Action: Walk the belt.");
    hold(site, "cv01.power", CONDITION_ABSENT, 119 * SECOND);
    hold(site, "cv01.power", CONDITION_PRESENT, SECOND);
    hold(site, "cv01.power", CONDITION_ABSENT, 119 * SECOND);
    assert_int_equal(site->log.events.count, 1);
    pass(site, SECOND);
    assert_int_equal(last(site)->change, CHANGE_CLEARED);
    assert_int_equal(alerts_next_due(site->board), NEVER);
}

TEST(a_limit_that_comes_straight_back_holds_longer) {
    Site *site = *state;
    for (int dip = 0; dip < 100; dip++) {
        hold(site, "cv01.power", CONDITION_PRESENT, 2 * MINUTE);
        hold(site, "cv01.power", CONDITION_ABSENT, 10 * MINUTE);
    }
    assert_int_equal(count(site, CHANGE_RAISED), 2);
    pass(site, 20 * MINUTE);
    assert_int_equal(standing(site), 0);
}

TEST(lost_data_neither_raises_nor_clears) {
    Site *site = *state;
    hold(site, "cv01.power", CONDITION_PRESENT, 20 * SECOND);
    hold(site, "cv01.power", CONDITION_UNKNOWN, DAY);
    hold(site, "cv01.power", CONDITION_PRESENT, 20 * SECOND);
    assert_int_equal(standing(site), 0);
    hold(site, "cv01.power", CONDITION_UNKNOWN, SECOND);
    hold(site, "cv01.power", CONDITION_PRESENT, 11 * SECOND);
    assert_int_equal(standing(site), 1);
    hold(site, "cv01.power", CONDITION_ABSENT, MINUTE);
    hold(site, "cv01.power", CONDITION_UNKNOWN, DAY);
    assert_int_equal(standing(site), 1);
}

TEST(a_stop_suspends_and_the_acknowledgement_outlasts_it) {
    Site *site = *state;
    assert_error(ask(site, order("ack", "cv01.power"), &error), REFUSED, "no standing alerts");
    hold(site, "cv01.power", CONDITION_PRESENT, MINUTE);
    assert_ok(ask(site, order("ack", "cv01"), &error));
    assert_ok(ask(site, order("ack", "cv01.power"), &error));
    assert_int_equal(count(site, CHANGE_ACKNOWLEDGED), 1);
    hold(site, "cv01.power", CONDITION_SUSPENDED, HOUR);
    restart(site, NULL, HOUR);
    AUTO(json_t) suspended = alerts_suspended(site->board);
    assert_int_equal(json_array_size(suspended), 1);
    assert_int_equal(standing(site), 0);
    hold(site, "cv01.power", CONDITION_PRESENT, MINUTE);
    assert_int_equal(last(site)->change, CHANGE_RESUMED);
    AUTO(json_t) status = alerts_status(site->board);
    assert_string_equal(json_get_text(json_array_get(status, 0), "acknowledged_by"), "ann");
    hold(site, "cv01.power", CONDITION_ABSENT, HOUR);
    hold(site, "cv01.power", CONDITION_PRESENT, MINUTE);
    AUTO(json_t) again = alerts_status(site->board);
    assert_false(json_get_flag(json_array_get(again, 0), "acknowledged"));
}

TEST(a_shelf_covers_a_whole_line_and_expires) {
    Site *site = *state;
    assert_error(ask(site, shelf(site, "cv01", HOUR, " "), &error), REFUSED, "needs a reason");
    assert_error(ask(site, shelf(site, "cv01", 0, "repair"), &error), REFUSED, "must expire");
    assert_error(ask(site, shelf(site, "cv1", HOUR, "repair"), &error), REFUSED, "'cv1'");
    assert_error(ask(site, order("unshelve", "cv01"), &error), REFUSED, "no shelf");
    assert_ok(ask(site, shelf(site, "cv01", HOUR, "repair"), &error));
    hold(site, "cv01.power", CONDITION_PRESENT, MINUTE);
    assert_true(last(site)->shelved);
    alerts_link(site->board, site->now, BUS, 1, "no answer");
    pass(site, MINUTE);
    assert_true(last(site)->kind == ALERT_LINK && last(site)->shelved);
    hold(site, "cv02.power", CONDITION_PRESENT, MINUTE);
    assert_false(last(site)->shelved);
    restart(site, NULL, 2 * HOUR);
    pass(site, 0);
    assert_int_equal(count(site, CHANGE_UNSHELVED), 2);
    assert_false(last(site)->shelved);
    assert_ok(ask(site, shelf(site, "cv02.power", DAY, "known"), &error));
    assert_ok(ask(site, order("unshelve", "cv02.power"), &error));
    assert_contains(last(site)->message, "too high");
    assert_int_equal(alerts_next_due(site->board), NEVER);
}

TEST(a_shelf_of_all_kinds_can_be_lifted_alone) {
    Site *site = *state;
    json_t *of_limits = shelf(site, "cv01", HOUR, "repair"), *lift = order("unshelve", "cv01");
    json_object_set_new(of_limits, "kind", json_string("limit"));
    json_object_set_new(lift, "kind", json_string("all"));
    assert_ok(ask(site, of_limits, &error));
    assert_ok(ask(site, shelf(site, "cv01", HOUR, "repair"), &error));
    assert_ok(ask(site, lift, &error));
    AUTO(json_t) left = alerts_shelves(site->board);
    assert_int_equal(json_array_size(left), 1);
    assert_string_equal(json_get_text(json_array_get(left, 0), "kind"), "limit");
}

TEST(a_dead_bus_is_one_alert_and_a_dead_unit_is_its_own) {
    Site *site = *state;
    for (int unit = 1; unit <= 3; unit++) {
        alerts_link(site->board, site->now, BUS, unit, "no answer");
        pass(site, SECOND);
    }
    pass(site, HOUR);
    assert_int_equal(site->log.events.count, 1);
    assert_string_equal(last(site)->subject, "bus");
    alerts_link(site->board, site->now, BUS, 1, NULL);
    alerts_link(site->board, site->now, BUS, 2, NULL);
    pass(site, HOUR);
    assert_int_equal(standing(site), 1);
    assert_string_equal(alert_log_find(&site->log, ALERT_LINK, CHANGE_RAISED, site->now - HOUR)->subject, "bus/3");
    alerts_link(site->board, site->now, PLC, 1, "no answer");
    pass(site, HOUR);
    assert_string_equal(last(site)->subject, "plc");
}

TEST(a_flapping_link_is_told_but_cannot_flood) {
    const Duration rhythms[][2] = {{10 * SECOND, 10 * SECOND}, {40 * SECOND, 130 * SECOND}, {MINUTE, 20 * MINUTE}};
    for (size_t i = 0; i < COUNT_OF(rhythms); i++) {
        Site *site = *state;
        const size_t before = site->log.events.count;
        for (const Time end = site->now + DAY; site->now < end;) {
            alerts_link(site->board, site->now, PLC, -1, "refused");
            pass(site, rhythms[i][0]);
            alerts_link(site->board, site->now, PLC, -1, NULL);
            pass(site, rhythms[i][1]);
        }
        pass(site, 3 * HOUR);
        assert_between(site->log.events.count - before, 2, 20);
        assert_int_equal(standing(site), 0);
    }
}

TEST(what_leaves_the_config_is_ended_and_the_rest_stands) {
    Site *site = *state;
    hold(site, "cv01.power", CONDITION_PRESENT, 0);
    hold(site, "cv03.power", CONDITION_PRESENT, 0);
    alerts_link(site->board, site->now, BUS, 3, "no answer");
    alerts_system(site->board, site->now, "store", "the disk is full");
    pass(site, MINUTE);
    restart(site, LINKS PLC_TAGS BELTS, DAY);
    pass(site, DAY);
    assert_int_equal(count(site, CHANGE_RAISED), 4);
    assert_int_equal(count(site, CHANGE_ENDED), 2);
    assert_int_equal(standing(site), 2);
}

TEST(a_monitor_that_no_longer_follows_the_lab_loses_the_labs_alerts) {
    Site *site = *state;
    const AlertKind kinds[] = {ALERT_LAB, ALERT_MODEL, ALERT_QUALITY};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        alert_report_trouble(alert_for(site->board, kinds[i], SUBJECT_MONITOR, "cv01.power"), site->now, "low");
    assert_int_equal(standing(site), COUNT_OF(kinds));
    restart(site, LINKS PLC_TAGS BELTS, 0);
    assert_int_equal(standing(site), 0);
}

TEST(restarts_at_any_moment_change_nothing) {
    Site *steady = *state, *restarted = NULL;
    set_up((void **)&restarted);
    Random random = random_seeded(1, 0);
    for (int i = 0; i < 600; i++) {
        const Condition condition = (Condition)random_below(&random, 4);
        const Duration duration = (Duration)random_below(&random, 200) * SECOND;
        const char *trouble = random_below(&random, 3) ? NULL : "no answer";
        const int unit = (int)random_below(&random, 3) + 1;
        for (Site *site = steady; site; site = site == steady ? restarted : NULL) {
            alerts_link(site->board, site->now, BUS, unit, trouble);
            hold(site, "cv01.power", condition, duration);
        }
        restart(restarted, NULL, 0);
    }
    assert_between(steady->log.events.count, 50, 600);
    assert_int_equal(restarted->log.events.count, steady->log.events.count);
    for (size_t i = 0; i < steady->log.events.count; i++)
        assert_int_equal(restarted->log.events.items[i].time, steady->log.events.items[i].time);
    tear_down((void **)&restarted);
}

/* One poll a second of the PLC's tags. Each changes, unless its letter is in `still`, or `quality` is for it. */
static void poll(Site *site, Duration duration, const char *still, Quality quality) {
    static const char *const names[PLC_TAG_COUNT] = {"a", "b", "c", "d", "setpoint"};
    for (const Time end = site->now + duration; site->now < end; pass(site, SECOND)) {
        Sample samples[PLC_TAG_COUNT];
        for (size_t i = 0; i < PLC_TAG_COUNT; i++) {
            const bool chosen = strchr(still, names[i][0]);
            const double value = chosen ? (strchr(still, '0') ? 0 : 4.5) : (double)(site->now / SECOND % 7 + 1);
            samples[i] =
                (Sample){value, (uint32_t)config_find_tag(site->config, names[i]), chosen ? quality : QUALITY_GOOD};
        }
        sensor_watch_observe(site->sensors,
                             &(SampleBatch){.time = site->now, .samples = samples, .count = PLC_TAG_COUNT},
                             site->running, site->frozen);
    }
}

TEST(only_a_lively_tag_on_a_running_line_is_frozen) {
    Site *site = *state;
    poll(site, HOUR, "b", QUALITY_GOOD);
    poll(site, HOUR, "bs", QUALITY_GOOD);
    poll(site, HOUR, "c0", QUALITY_GOOD);
    site->running[0] = false;
    poll(site, HOUR, "a", QUALITY_GOOD);
    site->running[0] = true;
    poll(site, 4 * MINUTE, "a", QUALITY_GOOD);
    assert_int_equal(site->log.events.count, 0);
    restart(site, NULL, 0);
    poll(site, 2 * MINUTE, "a", QUALITY_GOOD);
    assert_contains(last(site)->message, "a: frozen at 4.5");
    assert_true(site->frozen[config_find_tag(site->config, "a")]);
    poll(site, HOUR, "a", QUALITY_TIMEOUT);
    restart(site, NULL, HOUR);
    poll(site, HOUR, "a", QUALITY_GOOD);
    assert_int_equal(site->log.events.count, 1);
    poll(site, 3 * MINUTE, "", QUALITY_GOOD);
    assert_int_equal(last(site)->change, CHANGE_CLEARED);
    assert_false(site->frozen[config_find_tag(site->config, "a")]);
}

TEST(tags_that_fail_together_are_one_alert) {
    Site *site = *state;
    poll(site, 5 * MINUTE, "", QUALITY_GOOD);
    poll(site, HOUR, "abcd", QUALITY_GOOD);
    assert_int_equal(site->log.events.count, 1);
    assert_contains(last(site)->message, "plc: 4 of its tags failed together: a (frozen), b (frozen)");
    poll(site, 5 * MINUTE, "", QUALITY_GOOD);
    poll(site, HOUR, "abcds", QUALITY_REFUSED);
    poll(site, 5 * MINUTE, "", QUALITY_GOOD);
    poll(site, HOUR, "abcds", QUALITY_NO_LINK);
    assert_int_equal(site->log.events.count, 4);
    poll(site, MINUTE, "a", QUALITY_OUT_OF_RANGE);
    assert_contains(last(site)->message, "a: out of range: valid is 0 to 9");
    poll(site, HOUR, "a", QUALITY_NO_LINK);
    assert_int_equal(standing(site), 1);
}

enum { MANY_TAGS = 1500 };

/* The tags from `first_bad` on are invalid. */
static void poll_many(Site *site, Duration duration, size_t first_bad) {
    static Sample samples[MANY_TAGS];
    static bool frozen[MANY_TAGS];
    for (const Time end = site->now + duration; site->now < end; pass(site, SECOND)) {
        for (size_t i = 0; i < MANY_TAGS; i++)
            samples[i] = i < first_bad ? (Sample){(double)(site->now / SECOND % 7 + 1), (uint32_t)i, QUALITY_GOOD}
                                       : (Sample){NAN, (uint32_t)i, QUALITY_INVALID};
        sensor_watch_observe(site->sensors, &(SampleBatch){.time = site->now, .samples = samples, .count = MANY_TAGS},
                             site->running, frozen);
    }
}

TEST(the_last_of_very_many_tags_keep_their_alert_over_a_restart) {
    Site *site = *state;
    AUTO_FREE char *yaml = NULL;
    size_t size;
    FILE *text = open_memstream(&yaml, &size);
    fputs(LINKS "tags:\n", text);
    for (int i = 0; i < MANY_TAGS; i++)
        fprintf(text, "  tag %d: {link: plc, holding: %d}\n", i, i);
    fclose(text);
    restart(site, yaml, 0);
    poll_many(site, MINUTE, MANY_TAGS);
    poll_many(site, 5 * MINUTE, MANY_TAGS - 100);
    assert_contains(last(site)->message, "100 of its tags failed together");
    restart(site, yaml, MINUTE);
    poll_many(site, 5 * MINUTE, MANY_TAGS - 100);
    assert_int_equal(site->log.events.count, 1);
    restart(site, yaml, MINUTE);
    poll_many(site, 5 * MINUTE, MANY_TAGS);
    assert_int_equal(site->log.events.count, 2);
    assert_int_equal(standing(site), 0);
}

TEST(a_good_sample_clears_a_link_alert_from_before_a_restart) {
    Site *site = *state;
    alerts_link(site->board, site->now, PLC, -1, "refused");
    pass(site, MINUTE);
    restart(site, NULL, HOUR);
    poll(site, 5 * MINUTE, "abcds", QUALITY_NO_LINK);
    assert_int_equal(standing(site), 1);
    poll(site, 5 * MINUTE, "", QUALITY_GOOD);
    assert_int_equal(standing(site), 0);
}

TEST(the_journal_catalog_explains_each_kind) {
    AUTO_FREE char *catalog = NULL;
    size_t size = 0;
    assert_ok(file_read(SOURCE_DIR "/systemd/millwatch.catalog", 1 << 20, &catalog, &size, &error));
    for (AlertKind kind = 0; kind < ALERT_KIND_COUNT; kind++) {
        AUTO_FREE char *entry = text_format("\n-- %s\nSubject: %s ", alert_message_id(kind), alert_kind_name(kind));
        assert_non_null(strcasestr(catalog, entry));
    }
}

#define SITE_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

RUN_TESTS(SITE_CASE(a_condition_must_outlast_each_delay), SITE_CASE(lost_data_neither_raises_nor_clears),
          SITE_CASE(a_stop_suspends_and_the_acknowledgement_outlasts_it),
          SITE_CASE(a_shelf_covers_a_whole_line_and_expires), SITE_CASE(a_shelf_of_all_kinds_can_be_lifted_alone),
          SITE_CASE(a_dead_bus_is_one_alert_and_a_dead_unit_is_its_own),
          SITE_CASE(a_flapping_link_is_told_but_cannot_flood),
          SITE_CASE(what_leaves_the_config_is_ended_and_the_rest_stands),
          SITE_CASE(a_monitor_that_no_longer_follows_the_lab_loses_the_labs_alerts),
          SITE_CASE(restarts_at_any_moment_change_nothing), SITE_CASE(only_a_lively_tag_on_a_running_line_is_frozen),
          SITE_CASE(tags_that_fail_together_are_one_alert),
          SITE_CASE(the_last_of_very_many_tags_keep_their_alert_over_a_restart),
          SITE_CASE(a_good_sample_clears_a_link_alert_from_before_a_restart),
          SITE_CASE(a_limit_that_comes_straight_back_holds_longer), CASE(the_journal_catalog_explains_each_kind))
