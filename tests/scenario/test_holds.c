/* Holds and requests for samples, on a small simulated line whose bond is 0.5 plus 0.05 for each unit of glue over 10.
 * Its limit is 0.3, a stack takes 20 minutes, and it makes 12 m3 an hour. */
#include "base/random.h"
#include "daemon/engine/playback/playback.h"
#include "tests/support/served.h"

#include "tests/support/testing.h"

#define PERIOD (5 * MINUTE)
#define START (20000 * DAY)

typedef struct {
    Config *config;
    Playback *playback;
    Random random;
    Time now;
    double glue;  /* NaN to let it wander */
    double shift; /* of the true bond, which no sensor shows */
    double recipe;
    bool lab_closed, stands;
} Line;

static Config *line_config(const char *keys, const char *inputs) {
    return config_formatted("tags: {glue: &t {period: 5min}, idle: *t, recipe: *t, stack: *t, order: *t, output: *t}\n"
                            "lines: {press: {%s product: {tag: recipe}, products: {A: {codes: [1]}, B: {codes: [2]}},\n"
                            "  settle: {change: 0}, stack: {tag: stack}, order: {tag: order}, volume: {tag: output}}}\n"
                            "monitors: {bond: {line: press, target: lab, inputs: [%s], limits: {low: 0.3}}}\n",
                            keys, inputs);
}

static LabResult test_board(Line *line, Time cut, double value) {
    return playback_lab(line->playback, (LabResult){.sampled = cut, .reported = ++line->now, .value = value});
}

static double stack_at(Time time) {
    return floor((double)(time - START) / (double)(20 * MINUTE));
}

static void run(Line *line, Duration duration) {
    static const char *const names[] = {"glue", "idle", "recipe", "stack", "order", "output"};
    for (const Time end = time_floor(line->now, PERIOD) + duration; line->now < end;) {
        line->now = time_floor(line->now, PERIOD) + PERIOD;
        const double glue = isnan(line->glue) ? 7.5 + 5 * random_uniform(&line->random) : line->glue;
        const double values[] = {glue + 0.01 * random_normal(&line->random),
                                 random_normal(&line->random),
                                 line->recipe,
                                 stack_at(line->now),
                                 700 + line->recipe,
                                 line->stands ? 0 : 12};
        Sample samples[COUNT_OF(names)];
        for (size_t i = 0; i < COUNT_OF(names); i++)
            samples[i] = (Sample){values[i], (uint32_t)config_find_tag(line->config, names[i]), QUALITY_GOOD};
        playback_samples(line->playback,
                         &(SampleBatch){.time = line->now, .samples = samples, .count = COUNT_OF(names)});
        playback_advance(line->playback, line->now);
        if (line->now % (2 * HOUR) == 0 && !line->lab_closed)
            test_board(line, line->now, 0.5 + 0.05 * (glue - 10) + line->shift + 0.015 * random_normal(&line->random));
    }
}

static void line_close(Line *line) {
    playback_destroy(line->playback);
    config_destroy(line->config);
}

/* Trained, and on the even hour with its lab just closed. */
static Line line_open(const char *keys) {
    Line line = {
        .config = line_config(keys, "glue"), .random = random_seeded(1, 0), .now = START, .glue = NAN, .recipe = 1};
    assert_ok(playback_create(line.config, &(PlaybackOptions){0}, &line.playback, &error));
    for (int hour = 1; hour <= 6 * 24; hour++) {
        line.shift = 0.02 * sin(hour * M_PI / 24);
        run(&line, HOUR);
    }
    line.glue = 10;
    run(&line, 2 * HOUR);
    line.lab_closed = true;
    return line;
}
#define OPEN_LINE(line, keys) __attribute__((cleanup(line_close))) Line line = line_open(keys)

static const Holds *holds_of(const Line *line) {
    return engine_holds(playback_engine(line->playback));
}

static const Hold *only_open_hold(const Line *line) {
    const Hold *found = NULL;
    for (size_t i = 0; i < holds_of(line)->count; i++)
        if (hold_is_open(&holds_of(line)->items[i])) {
            assert_null(found);
            found = &holds_of(line)->items[i];
        }
    return found;
}

/* Returns when it began. */
static Time lose_glue(Line *line, double glue, Duration duration) {
    const Time from = time_floor(line->now, PERIOD) + PERIOD;
    line->glue = glue;
    run(line, duration);
    line->glue = 10;
    return from;
}

static Status close_hold(Line *line, const char *command, int64_t id, const char *by, Error *error) {
    AUTO(json_t) request = json_pack("{ss sI ss*}", "command", command, "id", (json_int_t)id, "by", by);
    AUTO(json_t) reply = NULL;
    return playback_request(line->playback, ++line->now, request, &reply, error);
}

TEST(low_estimates_make_one_hold_that_stays_until_a_person_closes_it) {
    OPEN_LINE(line, "");
    assert_int_equal(holds_of(&line)->count, 0);
    const Time from = lose_glue(&line, 3, HOUR);
    run(&line, 10 * MINUTE);
    lose_glue(&line, 3, 50 * MINUTE);
    run(&line, 2 * HOUR);
    const Hold *hold = only_open_hold(&line);
    assert_int_equal(hold->state, HOLD_PENDING);
    assert_int_equal(hold->from, from);
    assert_between(hold->to - from, 2 * HOUR, 2 * HOUR + 15 * MINUTE);
    assert_near(hold->volume, 12 * (double)(hold->to - hold->from) / (double)HOUR, 1e-6);
    assert_string_equal(hold->product, "A");
    assert_string_equal(hold->property, "bond");
    assert_contains(hold->reason, "under the limit of 0.3");
    assert_string_equal(json_string_value(json_array_get(hold->labels[LABEL_ORDER], 0)), "701");
    assert_string_equal(json_string_value(json_array_get(hold->labels[LABEL_STACK], 0)),
                        number_text(stack_at(from)).text);
    assert_string_equal(hold->worst_stack, number_text(stack_at(hold->worst)).text);

    line.lab_closed = false;
    run(&line, 10 * DAY);
    assert_ok(playback_restart(line.playback, line.config, ++line.now, &error));
    run(&line, HOUR);
    hold = only_open_hold(&line);
    assert_int_equal(hold->state, HOLD_HELD);
    assert_int_equal(hold->from, from);
    const int64_t id = hold->id;
    assert_error(close_hold(&line, "release", id, " ", &error), REFUSED, "named person");
    assert_error(close_hold(&line, "release", id + 9, "Ann", &error), REFUSED, "there is no hold");
    assert_ok(close_hold(&line, "downgrade", id, "Ann", &error));
    assert_ok(playback_crash(line.playback, line.config, ++line.now, &error));
    assert_null(only_open_hold(&line));
    assert_error(close_hold(&line, "scrap", id, "Bo", &error), REFUSED, "was downgraded");
}

TEST(a_product_change_starts_another_hold) {
    OPEN_LINE(line, "");
    lose_glue(&line, 3, HOUR);
    line.recipe = 2;
    const Time change = lose_glue(&line, 3, HOUR);
    const Holds *holds = holds_of(&line);
    assert_int_equal(holds->count, 2);
    assert_int_equal(holds->items[0].to, change);
    assert_int_equal(holds->items[1].from, change);
    assert_string_equal(holds->items[1].product, "B");
}

/* The board is estimated at the limit; the tests of the board after it show how the models err. They are pinned, as
 * a retuning may find that so sharp a step came after that board. */
static const Hold *after_later_results(Line *line, double glue, double shift) {
    AUTO(json_t) pin = json_pack("{ss ss ss}", "command", "pin", "monitor", "bond", "author", "test");
    AUTO(json_t) reply = NULL;
    assert_ok(playback_request(line->playback, ++line->now, pin, &reply, &error));
    lose_glue(line, glue, HOUR);
    for (int i = 0; i < 12; i++) {
        run(line, 30 * MINUTE);
        test_board(line, line->now, 0.5 + shift);
    }
    run(line, 4 * HOUR);
    return only_open_hold(line);
}

TEST(later_results_clear_earlier_board_or_hold_it) {
    OPEN_LINE(better, "holds: {risk: 0.15},");
    assert_null(after_later_results(&better, 6.2, 0.05));
    assert_int_equal(holds_of(&better)->items[0].state, HOLD_CLEARED);
    OPEN_LINE(same, "holds: {risk: 0.15},");
    assert_null(after_later_results(&same, 6.9, 0));
    OPEN_LINE(worse, "holds: {risk: 0.15},");
    assert_non_null(after_later_results(&worse, 6.9, -0.05));
}

TEST(a_failure_that_no_sensor_showed_holds_the_board_between_the_passing_tests) {
    OPEN_LINE(line, "");
    const Time passed = time_floor(line.now, PERIOD);
    run(&line, 5 * HOUR);
    const LabResult failure = test_board(&line, passed + 4 * HOUR, 0.2);
    const Hold *hold = only_open_hold(&line);
    assert_int_equal(hold->state, HOLD_HELD);
    assert_int_equal(hold->test, failure.id);
    assert_between(hold->from - passed, 0, 30 * MINUTE);
    assert_between(hold->to, line.now, line.now + PERIOD);
    assert_contains(hold->reason, "failed with 0.2");
    run(&line, 4 * HOUR);
    test_board(&line, passed + 6 * HOUR, 0.5);
    run(&line, HOUR);
    assert_between(only_open_hold(&line)->to - passed, 5 * HOUR, 6 * HOUR);

    playback_lab_standing(line.playback, ++line.now, failure.id, LAB_WITHDRAWN);
    run(&line, HOUR);
    assert_contains(only_open_hold(&line)->reason, "withdrawn");
}

TEST(released_board_is_held_again_only_by_a_new_failure) {
    OPEN_LINE(line, "");
    run(&line, 2 * HOUR);
    const Time cut = line.now - HOUR;
    LabResult failure = test_board(&line, cut, 0.29);
    test_board(&line, line.now, 0.5);
    assert_ok(close_hold(&line, "release", only_open_hold(&line)->id, "Ann", &error));
    assert_ok(playback_crash(line.playback, line.config, ++line.now, &error));
    run(&line, HOUR);
    failure.replaces = failure.id;
    failure.reported = ++line.now;
    playback_lab(line.playback, failure);
    assert_null(only_open_hold(&line));
    test_board(&line, cut + PERIOD, 0.28);
    assert_between(cut, only_open_hold(&line)->from, only_open_hold(&line)->to);
}

TEST(a_failure_that_is_reported_after_the_board_could_ship_is_late) {
    OPEN_LINE(line, "");
    line.lab_closed = false;
    const Time cut = line.now + HOUR;
    run(&line, 30 * HOUR);
    test_board(&line, cut, 0.25);
    const Hold *hold = only_open_hold(&line);
    assert_between(cut, hold->from, hold->to);
    assert_between(hold->to - hold->from, HOUR, 2 * HOUR);
    assert_int_equal(hold->timely_to, NO_TIME);
}

TEST(a_failure_from_before_the_start_is_held_without_estimates) {
    __attribute__((cleanup(line_close)))
    Line line = {.config = line_config("", "glue"), .now = START, .glue = 10, .recipe = 1, .lab_closed = true};
    assert_ok(playback_create(line.config, &(PlaybackOptions){0}, &line.playback, &error));
    run(&line, PERIOD);
    test_board(&line, START - 30 * DAY, 0.25);
    assert_null(only_open_hold(&line));
    test_board(&line, START - 2 * DAY - 4 * HOUR, 0.5);
    test_board(&line, START - 2 * DAY + 4 * HOUR, 0.5);
    test_board(&line, START - 2 * DAY, 0.25);
    assert_between(START - 2 * DAY - only_open_hold(&line)->from, 3.5 * HOUR, 4 * HOUR);
    assert_between(only_open_hold(&line)->to - (START - 2 * DAY), 3.5 * HOUR, 4 * HOUR);
}

/* Returns when it began. */
static Time take_down(Line *line, Duration duration, bool crash) {
    const Time from = line->now;
    line->now += duration;
    assert_ok((crash ? playback_crash : playback_restart)(line->playback, line->config, line->now, &error));
    return from;
}

static void assert_unwatched(const Hold *hold, Time from, Time to) {
    AUTO(json_t) json = hold_to_json(hold);
    assert_near(hold->unwatched_from, from, 2 * PERIOD);
    assert_near(hold->unwatched_to, to, 2 * PERIOD);
    assert_contains(json_get_text(json, "reason"), "did not see the board from");
}

TEST(a_failure_holds_unwatched_board_as_far_as_the_passing_tests_and_says_which) {
    for (Duration cut = HOUR; cut <= 5 * HOUR; cut += 2 * HOUR) {
        OPEN_LINE(line, "");
        const Time passed = line.now;
        run(&line, 90 * MINUTE);
        const Time down = take_down(&line, 3 * HOUR, false);
        run(&line, 4 * HOUR);
        test_board(&line, passed + 8 * HOUR, 0.5);
        playback_lab(line.playback,
                     (LabResult){.sampled = passed + cut, .reported = ++line.now, .value = 0.15, .product = "A"});
        for (int restarts = 0; restarts < 2; restarts++) {
            const Hold *hold = only_open_hold(&line);
            assert_between(hold->from - passed, 0, 40 * MINUTE);
            assert_between(hold->to - passed, 7 * HOUR, 8 * HOUR);
            assert_unwatched(hold, down, down + 3 * HOUR);
            take_down(&line, SECOND, false);
        }
    }
}

TEST(a_hold_grows_over_board_that_is_unwatched_after_its_failure) {
    for (int link_only = 0; link_only < 2; link_only++) {
        OPEN_LINE(line, "running: \"output > 0\",");
        run(&line, 2 * HOUR);
        test_board(&line, line.now - HOUR, 0.15);
        const Time down = line.now;
        if (link_only)
            line.now += 5 * HOUR;
        else
            take_down(&line, 5 * HOUR, false);
        run(&line, HOUR);
        assert_unwatched(only_open_hold(&line), down + link_only * 3 * PERIOD, down + 5 * HOUR);
    }
}

TEST(a_failure_holds_nothing_more_when_the_board_and_the_tests_before_it_are_forgotten) {
    for (Duration down = 0; down <= DAY; down += DAY) {
        OPEN_LINE(line, "");
        take_down(&line, down + SECOND, false);
        run(&line, 6 * HOUR);
        test_board(&line, line.now - 12 * HOUR - 1, 0.5);
        const Time cut = line.now - 8 * HOUR - 1;
        playback_lab(line.playback, (LabResult){.sampled = cut, .reported = ++line.now, .value = 0.15, .product = "A"});
        test_board(&line, line.now - 4 * HOUR, 0.5);
        line.lab_closed = false;
        run(&line, DAY);
        const size_t count = holds_of(&line)->count;
        const Time from = only_open_hold(&line)->from;
        for (int day = 0; day < 8; day++) {
            run(&line, DAY);
            take_down(&line, SECOND, false);
        }
        assert_int_equal(holds_of(&line)->count, count);
        assert_int_equal(only_open_hold(&line)->from, from);
    }
}

TEST(a_stop_is_not_taken_for_unwatched_board) {
    OPEN_LINE(line, "running: \"output > 0\",");
    run(&line, HOUR);
    line.stands = true;
    run(&line, 2 * HOUR);
    take_down(&line, SECOND, false);
    run(&line, 2 * HOUR);
    line.stands = false;
    run(&line, 2 * HOUR);
    test_board(&line, line.now - HOUR, 0.15);
    const Holds *holds = holds_of(&line);
    assert_int_equal(holds->count, 2);
    assert_near(holds->items[1].from - holds->items[0].to, 4 * HOUR, PERIOD);
    assert_true(holds->items[0].unwatched_from == NO_TIME && holds->items[1].unwatched_from == NO_TIME);
}

TEST(a_sheet_that_brings_a_failure_and_the_next_pass_holds_no_board_after_that) {
    OPEN_LINE(line, "");
    const Time passed = line.now;
    run(&line, 7 * HOUR);
    test_board(&line, passed + HOUR, 0.15);
    test_board(&line, passed + 3 * HOUR, 0.5);
    assert_between(only_open_hold(&line)->to - passed, 2 * HOUR, 3 * HOUR);
}

TEST(a_restart_neither_splits_a_hold_nor_leaves_one_beside_a_released_one) {
    for (Duration down = SECOND; down < 2 * HOUR; down *= 8)
        for (int kind = 0; kind < 4; kind++) {
            OPEN_LINE(line, "");
            run(&line, 2 * HOUR);
            test_board(&line, line.now - 10 * MINUTE, 0.15);
            take_down(&line, down, kind & 1);
            playback_advance(line.playback, line.now += PERIOD);
            run(&line, HOUR);
            test_board(&line, line.now, 0.5);
            if (kind & 2)
                assert_ok(close_hold(&line, "release", only_open_hold(&line)->id, "Ann", &error));
            take_down(&line, down, kind & 1);
            run(&line, HOUR);
            assert_int_equal(holds_of(&line)->count, 1);
        }
}

TEST(a_pending_hold_outlives_a_restart_and_stays_when_its_estimates_lose_their_meaning) {
    OPEN_LINE(line, "");
    const Time from = lose_glue(&line, 3, HOUR);
    assert_ok(playback_restart(line.playback, line.config, ++line.now, &error));
    lose_glue(&line, 3, HOUR);
    run(&line, HOUR);
    assert_int_equal(holds_of(&line)->count, 1);
    assert_int_equal(only_open_hold(&line)->state, HOLD_PENDING);
    assert_near(only_open_hold(&line)->to - from, 2 * HOUR, 15 * MINUTE);

    Config *old = line.config;
    line.config = line_config("", "glue, idle");
    assert_ok(playback_restart(line.playback, line.config, ++line.now, &error));
    config_destroy(old);
    run(&line, HOUR);
    assert_int_equal(only_open_hold(&line)->state, HOLD_HELD);
    assert_int_equal(only_open_hold(&line)->from, from);
}

TEST(whatever_happens_open_holds_never_overlap_and_held_board_stays_held) {
    OPEN_LINE(line, "holds: {ships_after: 3h},");
    Random dice = random_seeded(7, 0);
    ARRAY(Hold) firm = {0};
    for (int step = 0; step < 400; step++) {
        const double luck = random_uniform(&dice);
        line.recipe = luck < 0.1 ? 3 - line.recipe : line.recipe;
        lose_glue(&line, 7 + 1.5 * random_normal(&dice), PERIOD * (1 + step % 7));
        if (luck > 0.7)
            test_board(&line, line.now - (Duration)(random_uniform(&dice) * 6 * HOUR),
                       0.37 + 0.05 * random_normal(&dice));
        if (step % 37 == 0)
            assert_ok((step % 2 ? playback_crash : playback_restart)(line.playback, line.config, ++line.now, &error));
        const Holds *holds = holds_of(&line);
        for (size_t i = 0; i < firm.count; i++) {
            const Hold *now = &holds->items[firm.items[i].id - 1];
            assert_true(now->state == HOLD_HELD && now->from <= firm.items[i].from && now->to >= firm.items[i].firm_to);
        }
        firm.count = 0;
        for (const Hold *hold = holds->items; hold < holds->items + holds->count; hold++) {
            if (hold->state == HOLD_HELD)
                PUSH(firm, *hold);
            assert_true(hold->from < hold->to && hold->reason);
            for (const Hold *other = holds->items; hold_is_open(hold) && other < hold; other++)
                assert_true(!hold_is_open(other) || other->to <= hold->from || hold->to <= other->from);
        }
    }
    assert_true(firm.count > 20);
    free(firm.items);
}

static size_t count_requests(Line *line, Duration duration, const char *words) {
    size_t count = 0;
    for (bool before = true; duration > 0; duration -= PERIOD) {
        run(line, PERIOD);
        AUTO(json_t) status = engine_status(playback_engine(line->playback));
        const json_t *sample = json_object_get(json_object_get(json_object_get(status, "lines"), "press"), "sample");
        count += json_get_flag(sample, "wanted") && !before && strstr(json_get_text(sample, "reason"), words);
        before = json_get_flag(sample, "wanted");
    }
    return count;
}

TEST(samples_are_asked_for_within_the_budget_and_sooner_where_they_would_settle_a_hold) {
    OPEN_LINE(line, "sampling: {per_day: 6},");
    assert_between(count_requests(&line, 3 * DAY, ""), 8, 3 * 6);
    line.glue = 6;
    assert_true(count_requests(&line, 8 * HOUR, "settle the hold") >= 2);
    assert_between(count_requests(&line, DAY, ""), 5, 6);
    OPEN_LINE(unasked, "sampling: {per_day: 0},");
    assert_int_equal(count_requests(&unasked, DAY, ""), 0);
}

RUN_TESTS(CASE(low_estimates_make_one_hold_that_stays_until_a_person_closes_it),
          CASE(a_product_change_starts_another_hold), CASE(later_results_clear_earlier_board_or_hold_it),
          CASE(a_failure_that_no_sensor_showed_holds_the_board_between_the_passing_tests),
          CASE(released_board_is_held_again_only_by_a_new_failure),
          CASE(a_failure_that_is_reported_after_the_board_could_ship_is_late),
          CASE(a_failure_from_before_the_start_is_held_without_estimates),
          CASE(a_failure_holds_unwatched_board_as_far_as_the_passing_tests_and_says_which),
          CASE(a_hold_grows_over_board_that_is_unwatched_after_its_failure),
          CASE(a_failure_holds_nothing_more_when_the_board_and_the_tests_before_it_are_forgotten),
          CASE(a_stop_is_not_taken_for_unwatched_board),
          CASE(a_sheet_that_brings_a_failure_and_the_next_pass_holds_no_board_after_that),
          CASE(a_restart_neither_splits_a_hold_nor_leaves_one_beside_a_released_one),
          CASE(a_pending_hold_outlives_a_restart_and_stays_when_its_estimates_lose_their_meaning),
          CASE(whatever_happens_open_holds_never_overlap_and_held_board_stays_held),
          CASE(samples_are_asked_for_within_the_budget_and_sooner_where_they_would_settle_a_hold))
