/* All that is kept for good. */
#include "base/wall_clock.h"
#include "daemon/store/alerts.h"
#include "daemon/store/estimates.h"
#include "daemon/store/lab.h"
#include "daemon/store/log.h"
#include "daemon/store/past.h"
#include "daemon/store/rounds.h"
#include "tests/support/stored.h"

#include "daemon/store/holds.h"
#include "tests/support/testing.h"

static size_t count_results(Store *store, const Config *config, LabQuery query) {
    LabResults results = {0};
    assert_ok(store_lab_list(store, config, query, &results, &error));
    free(results.items);
    return results.count;
}

TEST(lab_entries_stay_on_record_with_who_changed_them) {
    AUTO(Config) config = small_site("");
    AUTO(Store) store = opened_store(scratch_path("lab"), STORE_WRITE);
    LabResult slip = {0,        0,    1,     NEW_YEAR, NEW_YEAR + HOUR, 4.5,  {4.4, 4.6}, 2,
                      LAB_HELD, "P2", "A'1", "ann",    "\"; --",        "<5", "why"};
    assert_ok(store_lab_add(store, config, &slip, &error));
    LabResult found, fix = {.replaces = slip.id, .sampled = NEW_YEAR, .reported = NEW_YEAR + DAY, .author = "bo"};
    assert_ok(store_lab_get(store, config, 1, &found, &error));
    assert_memory_equal(&found, &slip, offsetof(LabResult, note) + sizeof slip.note);

    assert_error(store_lab_add(store, config, &fix, &error), REFUSED, "not one of bond");
    fix.monitor = 1;
    assert_ok(store_lab_add(store, config, &fix, &error));
    assert_error(store_lab_add(store, config, &fix, &error), REFUSED, "already corrected by result 2");
    assert_error(store_lab_set_standing(store, 9, LAB_WITHDRAWN, 0, "", NULL, &error), REFUSED, "no lab result 9");
    assert_int_equal(count_results(store, config, (LabQuery){.current = true}), 1);
    assert_ok(store_lab_set_standing(store, fix.id, LAB_WITHDRAWN, NEW_YEAR + 2 * DAY, "cy", "wet", &error));

    assert_int_equal(count_results(store, config, (LabQuery){.current = true}), 0);
    assert_int_equal(count_results(store, config, (LabQuery){.monitor = "swell", .from = NEW_YEAR}), 2);
    assert_int_equal(count_results(store, config, (LabQuery){.to = NEW_YEAR - 1}), 0);
    assert_int_equal(count_results(store, config, (LabQuery){.sample_id = "A'1"}), 1);
    assert_int_equal(count_results(store, config, (LabQuery){.after_id = 1}), 1);
    LabChanges changes = {0};
    assert_ok(store_lab_changes(store, slip.id, &changes, &error));
    assert_ok(store_lab_changes(store, fix.id, &changes, &error));
    assert_int_equal(changes.count, 2);
    assert_true(changes.items[0].before == LAB_HELD && changes.items[0].after == LAB_CORRECTED);
    assert_int_equal(changes.items[0].time, NEW_YEAR + DAY);
    assert_string_equal(changes.items[1].author, "cy");
    free(changes.items);

    AUTO(Config) without = config_from_text("tags: {flow: }");
    assert_ok(store_lab_get(store, without, 1, &found, &error));
    assert_true(found.monitor == NONE);
    TextList names = {0};
    assert_ok(store_monitor_names(store, &names, &error));
    assert_int_equal(names.count, 1);
    assert_string_equal(names.items[0], "swell");
    free(names.items[0]);
    free(names.items);
}

TEST(a_failed_transaction_leaves_no_trace) {
    AUTO(Config) config = small_site("");
    AUTO(Store) store = opened_store(scratch_path("rollback"), STORE_WRITE);
    assert_ok(store_begin(store, &error));
    assert_ok(store_lab_add(store, config, &(LabResult){.value = 1}, &error));
    assert_error(store_end(store, refuse(&error, "second thoughts"), &error), REFUSED, "second thoughts");
    assert_int_equal(count_results(store, config, (LabQuery){0}), 0);
}

static void list_alert(void *text, int64_t id, const AlertEvent *event) {
    assert_true(isnan(event->limit));
    sprintf(strchr(text, '\0'), "%d:%s=%g ", (int)id, event->subject, event->value);
}

static void assert_alerts(Store *store, AlertQuery query, const char *expected) {
    char text[200] = "";
    assert_ok(store_alerts(store, query, list_alert, text, &error));
    assert_string_equal(text, expected);
}

TEST(alerts_are_followed_from_an_id) {
    const char *state_dir = scratch_path("alerts");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    for (int i = 1; i <= 3; i++)
        store_writer_alert(
            writer,
            &(AlertEvent){.time = NEW_YEAR + i, .value = i * 0.5, .limit = NAN, .subject = i == 2 ? "swell" : "bond"});
    /* With no flush: alerts do not wait for the next commit of samples. */
    for (int64_t last = 0; last < 3; dispatch_soon(writer))
        assert_ok(store_last_alert_id(store, &last, &error));
    assert_alerts(store, (AlertQuery){.after_id = 1}, "2:swell=1 3:bond=1.5 ");
    assert_alerts(store, (AlertQuery){.subject = "bond", .limit = 1, .newest_first = true}, "3:bond=1.5 ");
    assert_alerts(store, (AlertQuery){.to = NEW_YEAR + 1}, "1:bond=0.5 ");
}

static void add_round(StoreWriter *writer, Round round, const char *definition) {
    AUTO(ModelSet) set = definition ? model_set_create() : NULL;
    if (set)
        set->definition = text_copy(definition);
    store_writer_round(writer, 1, &round, set);
}

static void assert_set(Store *store, StoredRound round, const char *definition) {
    AUTO(ModelSet) set = NULL;
    assert_ok(store_round_set(store, round.id, &set, &error));
    assert_true(text_equal(set ? set->definition : NULL, definition));
}

TEST(sets_are_found_by_use_number_and_round) {
    const char *state_dir = scratch_path("rounds");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, 1, NULL);
    add_round(writer, (Round){10, VERDICT_INSTALLED, 1, 40, NAN, 0.1, "first"}, "a");
    add_round(writer, (Round){20, VERDICT_INSTALLED, 2, 50, 0.1, 0.09, ""}, "b");
    add_round(writer, (Round){.time = 30, .verdict = VERDICT_ROLLED_BACK, .model = 3}, "a");
    add_round(writer, (Round){.time = 40, .verdict = VERDICT_AWAITING}, "c");
    add_round(writer, (Round){.time = 50, .verdict = VERDICT_FAILED}, NULL);
    assert_ok(store_writer_flush(writer, &error));

    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    StoredRound round;
    assert_ok(store_round_in_use(store, "swell", 29, &round, &error));
    assert_set(store, round, "b");
    assert_ok(store_round_in_use(store, "swell", 9, &round, &error));
    assert_set(store, round, NULL);
    assert_ok(store_round_of_model(store, "swell", 1, &round, &error));
    assert_true(isnan(round.round.error_before) && round.round.error_after == 0.1 && round.round.rows == 40);
    StoredRounds rounds = {0};
    assert_ok(store_rounds(store, "swell", 20, NEVER, &rounds, &error));
    assert_true(rounds.count == 4 && rounds.items[2].has_set && !rounds.items[3].has_set);
    assert_set(store, rounds.items[2], "c");
    free(rounds.items);
    assert_int_equal(select_integer(state_dir, "SELECT count(*) FROM model_sets"), 3);

    AUTO(StoredPast) past = NULL;
    assert_ok(store_past_load(store, config, &past, &error));
    assert_null(store_past(past)->models[0].stored);
    assert_int_equal(store_past(past)->models[1].model, 3);
    assert_string_equal(store_past(past)->models[1].stored->definition, "a");
}

static void list_record(void *text, const Record *record) {
    sprintf(strchr(text, '\0'), "%s=%.*s ", record->key, (int)record->size, (const char *)record->bytes);
}

static void list_event(void *text, Time time, json_t *event) {
    sprintf(strchr(text, '\0'), "%d:%s ", (int)time, json_string_value(event));
}

static void list_start(void *text, const Start *start) {
    sprintf(strchr(text, '\0'), "%s: %s", start->config_path, start->config_text);
}

TEST(the_engines_memory_and_log_survive_a_restart) {
    const char *state_dir = scratch_path("log");
    AUTO(Config) config = small_site("");
    StoreWriter *writer = started_writer(state_dir, config, 1, NULL);
    const Record records[] = {{"bond", "z", "1", 1}, {"bond", "gone", "2", 1}, {"bond", "a", "3", 1},
                              {"", "z", "4", 1},     {"bond", "z", "55", 2},   {"bond", "gone", NULL, 0}};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        AUTO(json_t) event = json_string(records[i].key);
        store_writer_keep(writer, &records[i]);
        store_writer_event(writer, (Time)i / 2, event);
        if (i == 1)
            assert_ok(store_writer_flush(writer, &error));
    }
    store_writer_destroy(writer);

    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    AUTO(StoredPast) past = NULL;
    assert_ok(store_past_load(store, config, &past, &error));
    char text[200] = "";
    store_past(past)->recall(store_past(past)->context, "bond", list_record, text);
    assert_ok(store_events(store, 1, NEVER, list_event, text, &error));
    assert_ok(store_starts(store, NONE, list_start, text, &error));
    assert_string_equal(text, "z=55 a=3 1:a 1:z 2:z 2:gone /etc/site.yaml: the config's text");
}

TEST(a_held_result_without_a_number_gets_none_from_a_conversion) {

    AUTO(Config) config = small_site("");
    AUTO(Store) store = opened_store(scratch_path("converted"), STORE_WRITE);
    LabResult blown = {.value = NAN, .standing = LAB_HELD, .unclear = "blown"};
    LabResult tested = {.value = 0.45, .specimens = {0.45}, .specimen_count = 1};
    assert_ok(store_lab_add(store, config, &blown, &error));
    assert_ok(store_lab_add(store, config, &tested, &error));
    assert_ok(store_lab_move(store, "bond", "swell", (Linear){1000, 0}, &error));
    assert_ok(store_lab_get(store, config, blown.id, &blown, &error));
    assert_ok(store_lab_get(store, config, tested.id, &tested, &error));
    assert_true(blown.monitor == 1 && isnan(blown.value));
    assert_true(tested.value == 450 && tested.specimens[0] == 450);
}

TEST(the_holds_are_read_without_the_engines_other_records) {

    const char *state_dir = scratch_path("holds");
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    AUTO_HOLDS holds = {0};
    assert_ok(store_keep(store, &(Record){"", "made/press/1", "page", 4}, &error));
    tamper(state_dir, "UPDATE records SET bytes = x'00'");
    assert_ok(store_holds(store, (HoldQuery){0}, &holds, &error));
    assert_ok(store_keep(store, &(Record){"", HOLD_KEY "1", "no hold", 7}, &error));
    assert_error(store_holds(store, (HoldQuery){0}, &holds, &error), FAILED, "hold/1 is damaged");
}

RUN_TESTS(CASE(lab_entries_stay_on_record_with_who_changed_them), CASE(a_failed_transaction_leaves_no_trace),
          CASE(alerts_are_followed_from_an_id), CASE(sets_are_found_by_use_number_and_round),
          CASE(the_engines_memory_and_log_survive_a_restart),
          CASE(a_held_result_without_a_number_gets_none_from_a_conversion),
          CASE(the_holds_are_read_without_the_engines_other_records))
