/* Samples and estimates through the writer, imports and retention, and back. */
#include "base/random.h"
#include "daemon/store/estimates.h"
#include "daemon/store/import.h"
#include "daemon/store/lab.h"
#include "tests/support/stored.h"

#include "daemon/store/retime.h"
#include "tests/support/testing.h"

/* flow is the seconds since New Year; the recipe and the grade change every 90 s. */
static void add_poll(SampleRows *rows, Time time, Duration spacing) {
    const int64_t seconds = (time - NEW_YEAR) / SECOND;
    const bool other = seconds / 90 % 2;
    const char *grade = other ? "P5" : "P2";
    sample_rows_add_one(rows, time, spacing, (Sample){(double)seconds, FLOW, QUALITY_GOOD}, NULL);
    sample_rows_add_one(rows, time, spacing, (Sample){NAN, LEVEL, QUALITY_TIMEOUT}, NULL);
    sample_rows_add_one(rows, time, spacing, (Sample){other ? 106 : 104, RECIPE, QUALITY_GOOD}, NULL);
    sample_rows_add_one(rows, time, spacing, (Sample){text_code(grade), GRADE, QUALITY_GOOD}, grade);
}

static SampleRows polls(Time from, Time until, Duration period, Duration spacing) {
    SampleRows rows = {0};
    for (Time time = from; time < until; time += period)
        add_poll(&rows, time, spacing);
    return rows;
}

static Estimate estimate_for(Time time) {
    const int64_t seconds = (time - NEW_YEAR) / SECOND;
    Estimate estimate = {time,     (double)(seconds % 60) / 7, -1.0 / 3, 9.7, NAN, 0.01,
                         STATE_OK, 1 + (seconds >= 4000),      "",       ""};
    strcpy(estimate.product, seconds < 1234 ? "P2" : "P5");
    if (seconds % 60 == 59) {
        estimate.state = STATE_DEGRADED;
        strcpy(estimate.reason, "level is missing");
    }
    return estimate;
}

/* With an estimate of the monitor `swell` at each poll. */
static void record(StoreWriter *writer, Time from, Time until, Duration period, size_t polls_a_commit) {
    AUTO_ROWS rows = polls(from, until, period, 0);
    for (size_t row = 0; row < rows.rows.count; row++) {
        const SampleBatch batch = sample_rows_batch(&rows, row);
        const Estimate estimate = estimate_for(batch.time);
        store_writer_samples(writer, &batch);
        store_writer_estimate(writer, 1, &estimate);
        if ((row + 1) % polls_a_commit == 0 || row + 1 == rows.rows.count)
            assert_ok(store_writer_flush(writer, &error));
    }
}

static ImportCounts import_rows(const char *state_dir, const Config *config, SampleRows *rows) {
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    AUTO(StoreImport) import = store_import_create(store, config, 0);
    for (size_t row = 0; row < rows->rows.count; row++) {
        const SampleBatch batch = sample_rows_batch(rows, row);
        store_import_batch(import, &batch);
    }
    ImportCounts counts;
    assert_ok(store_import_finish(import, &counts, &error));
    return counts;
}

static Time first_of(const char *state_dir, const Config *config, const bool *wanted) {
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    AUTO(StoreArchive) archive = store_archive_create(store, config);
    return store_archive(archive).first(archive, wanted);
}

TEST(any_span_of_the_record_comes_back_exactly) {
    const char *state_dir = scratch_path("spans");
    const Duration period = SECOND + 17;
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 300 * period, period, 25);
    Random random = random_seeded(1, 0);
    for (int i = 0; i < 60; i++) {
        const Time from = NEW_YEAR + (Time)random_below(&random, 250) * period;
        const Time to = from + (Time)random_below(&random, 50) * period;
        AUTO_ROWS found = read_back(state_dir, config, NULL, from, to);
        AUTO_ROWS expected = polls(from, to + 1, period, 0);
        assert_same_rows(&found, &expected);
    }
    AUTO_ROWS one_tag = read_back(state_dir, config, (bool[4]){[RECIPE] = true}, NO_TIME, NEVER);
    assert_int_equal(one_tag.samples.count, 300);
    assert_int_equal(one_tag.samples.items[299].tag, RECIPE);
}

TEST(tags_and_monitors_are_followed_by_name) {
    const char *state_dir = scratch_path("names");
    AUTO(Config) before = small_site("");
    AUTO(Config) after =
        config_from_text("tags: {extra: , flow: }\nmonitors: {renamed: {target: lab, inputs: [flow]}}");
    AUTO(StoreWriter) writer = started_writer(state_dir, before, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 10 * SECOND, SECOND, 25);
    store_writer_start(writer, NEW_YEAR + HOUR, after, "");
    store_writer_samples(writer, &(SampleBatch){NEW_YEAR + HOUR + 5, 0, (Sample[]){{7, 0, 0}, {8, 1, 0}}, 2, NULL});
    assert_ok(store_writer_flush(writer, &error));

    AUTO_ROWS found = read_back(state_dir, after, NULL, NO_TIME, NEVER);
    assert_int_equal(found.samples.count, 12);
    assert_near(sample_in(&found, 9, 1)->value, 9, 0);
    assert_near(sample_in(&found, 10, 1)->value, 8, 0);
    assert_int_equal(first_of(state_dir, after, (bool[]){true, false}), NEW_YEAR + HOUR + 5);
    assert_int_equal(first_of(state_dir, after, (bool[]){true, true}), NEW_YEAR);
    assert_int_equal(first_of(state_dir, after, (bool[]){false, false}), NEVER);

    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    Estimate estimate;
    assert_ok(store_estimate_at(store, "swell", NEW_YEAR + HOUR, DAY, &estimate, &error));
    assert_int_equal(estimate.time, NEW_YEAR + 9 * SECOND);
    assert_ok(store_estimate_at(store, "swell", NEW_YEAR + HOUR, MINUTE, &estimate, &error));
    assert_int_equal(estimate.time, NO_TIME);
}

static void check_estimate(void *count, const Estimate *found) {
    const Estimate expected = estimate_for(NEW_YEAR + (*(int64_t *)count)++ * SECOND);
    assert_memory_equal(found, &expected, sizeof expected);
}

/* The record has 3 hours of swell's estimates. */
static void check_again_and_again(void *count, const char *monitor, const Estimate *found) {
    int64_t second = (*(int64_t *)count)++ % (3 * 3600);
    assert_string_equal(monitor, "swell");
    check_estimate(&second, found);
}

static void assert_trend(Store *store, size_t points, Duration step) {
    AUTO(Trend) trend = NULL;
    assert_ok(store_trend(store, "swell", NEW_YEAR, NEW_YEAR + 3 * HOUR, points, &trend, &error));
    assert_int_equal(trend->step, step);
    assert_int_equal(trend->points.count, 3 * HOUR / step);
    for (size_t i = 0; i < trend->points.count; i++) {
        const TrendPoint point = trend->points.items[i];
        assert_int_equal(point.time, NEW_YEAR + (Time)i * step);
        assert_near(point.value, 29.5 / 7, 1e-6);
        assert_near(point.min, 0, 0);
        assert_near(point.max, 59.0 / 7, 1e-6);
        assert_true(isnan(point.measured));
    }
    assert_int_equal(trend->changes.count, 3);
    assert_int_equal(trend->changes.items[1].time, NEW_YEAR + 1234 * SECOND);
    assert_string_equal(trend->changes.items[1].product, "P5");
    assert_int_equal(trend->changes.items[2].time, NEW_YEAR + 4000 * SECOND);
    assert_int_equal(trend->changes.items[2].model, 2);
}

TEST(estimates_come_back_exactly_and_as_a_trend) {
    const char *state_dir = scratch_path("estimates");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 3 * HOUR, SECOND, 700);
    settle_store(writer, config);
    assert_int_equal(select_integer(state_dir, "SELECT count(*) FROM summaries"), 2);
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    int64_t count = 0;
    assert_ok(store_estimates(store, "bond", NO_TIME, NEVER, check_estimate, &count, &error));
    assert_ok(store_estimates(store, "swell", NO_TIME, NEVER, check_estimate, &count, &error));
    assert_int_equal(count, 3 * 3600);
    char bond[] = "bond", swell[] = "swell", other[] = "other";
    char *names[] = {bond, swell, other, bond, swell, bond, swell, bond, swell};
    for (size_t listed = 3; listed <= COUNT_OF(names); listed += 2) {
        const EstimateQuery query = {.monitors = {names, listed, listed}, .from = NO_TIME, .to = NEVER};
        count = 0;
        assert_ok(store_estimates_of_each(store, query, check_again_and_again, &count, &error));
        assert_int_equal(count, listed / 2 * 3 * 3600);
    }
    assert_trend(store, 180, MINUTE);
    assert_trend(store, 18, 10 * MINUTE);
}

TEST(a_stop_does_not_pull_down_the_measurement_beside_an_estimate) {
    const char *state_dir = scratch_path("stops");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    for (int second = 0; second < 120; second++) {
        Estimate estimate = {.time = NEW_YEAR + second * SECOND, .value = NAN, .state = STATE_STOPPED};
        if (second >= 20 && second < 40)
            estimate = (Estimate){.time = estimate.time, .value = 50, .measured = 51};
        store_writer_estimate(writer, 0, &estimate);
    }
    assert_ok(store_writer_flush(writer, &error));
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    AUTO(Trend) trend = NULL;
    assert_ok(store_trend(store, "bond", NEW_YEAR, NEW_YEAR + 2 * MINUTE, 2, &trend, &error));
    const TrendPoint mixed = trend->points.items[0], stopped = trend->points.items[1];
    assert_true(mixed.time == NEW_YEAR && mixed.value == 50 && mixed.measured == 51 && mixed.state == STATE_OK);
    assert_true(isnan(stopped.value) && stopped.measured == 0 && stopped.state == STATE_STOPPED);
}

TEST(old_samples_become_means_but_codes_are_never_averaged) {
    const char *state_dir = scratch_path("means");
    AUTO(Config) config = small_site("store: {keep_raw: 30min}");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 3 * HOUR, SECOND, 700);
    settle_store(writer, config);

    AUTO_ROWS found = read_back(state_dir, config, NULL, NO_TIME, NEVER);
    assert_int_equal(found.rows.count, 120 + 3600);
    for (size_t minute = 0; minute < 120; minute++) {
        const bool other = (minute * 60 + 59) / 90 % 2;
        assert_int_equal(found.rows.items[minute].time, NEW_YEAR + (Time)minute * MINUTE);
        assert_int_equal(found.rows.items[minute].spacing, MINUTE);
        assert_near(sample_in(&found, minute, FLOW)->value, (double)minute * 60 + 29.5, 0);
        assert_int_equal(sample_in(&found, minute, LEVEL)->quality, QUALITY_TIMEOUT);
        assert_near(sample_in(&found, minute, RECIPE)->value, other ? 106 : 104, 0);
        assert_string_equal(sample_rows_batch(&found, minute).texts[GRADE], other ? "P5" : "P2");
    }
    assert_int_equal(found.rows.items[120].time, NEW_YEAR + 2 * HOUR);
    assert_int_equal(first_of(state_dir, config, NULL), NEW_YEAR);

    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    Estimate estimate;
    assert_ok(store_estimate_at(store, "swell", NEW_YEAR + 150 * SECOND, 5 * SECOND, &estimate, &error));
    assert_near(estimate.value, 29.5 / 7, 1e-6);
    assert_trend(store, 100000, MINUTE);
}

TEST(a_declared_code_is_never_averaged_nor_one_step_of_any_tag) {
    const char *state_dir = scratch_path("codes");
    AUTO(Config) config = small_site("store: {keep_raw: 1min}");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    for (int second = 0; second < 60; second++) {
        const Sample samples[] = {{second < 20 ? 1 : 4, FLOW, 0}, {second % 2, LEVEL, 0}, {second % 2, RECIPE, 0}};
        store_writer_samples(writer, &(SampleBatch){NEW_YEAR + second * SECOND, 0, samples, COUNT_OF(samples), NULL});
    }
    record(writer, NEW_YEAR + 2 * HOUR, NEW_YEAR + 2 * HOUR + 1, SECOND, 1);
    settle_store(writer, config);
    AUTO_ROWS found = read_back(state_dir, config, NULL, NEW_YEAR, NEW_YEAR + HOUR);
    assert_int_equal(found.rows.count, 1);
    assert_near(sample_in(&found, 0, FLOW)->value, 4, 0);
    assert_near(sample_in(&found, 0, LEVEL)->value, 0.5, 0);
    assert_near(sample_in(&found, 0, RECIPE)->value, 1, 0);
}

TEST(raw_samples_stay_under_their_size) {
    const char *state_dir = scratch_path("size");
    AUTO(Config) config = small_site("store: {max_raw_size: 100kB}");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 8 * HOUR, SECOND, 400);
    settle_store(writer, config);
    assert_between(select_integer(state_dir, "SELECT sum(length(samples) + length(estimates)) FROM raw"), 80000,
                   100000);
    AUTO_ROWS found = read_back(state_dir, config, NULL, NO_TIME, NEVER);
    for (size_t row = 1; row < found.rows.count; row++)
        assert_int_equal(found.rows.items[row].time - found.rows.items[row - 1].time,
                         MAX(found.rows.items[row - 1].spacing, SECOND));
    assert_int_equal(found.rows.items[0].time, NEW_YEAR);
}

TEST(history_around_lab_results_and_imports_outlive_the_means) {
    const char *state_dir = scratch_path("for-good");
    AUTO(Config) config = small_site("store: {keep_raw: 1d, keep_means: 15d}");
    AUTO_ROWS old = polls(NEW_YEAR - 900 * DAY, NEW_YEAR - 899 * DAY, HOUR, HOUR);
    import_rows(state_dir, config, &old);
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    LabResult result = {.sampled = NEW_YEAR + 3 * DAY + 20 * MINUTE, .value = 0.4};
    assert_ok(store_lab_add(store, config, &result, &error));
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 5 * DAY, 10 * MINUTE, 1000);
    for (Time day = NEW_YEAR + 10 * DAY; day < NEW_YEAR + 31 * DAY; day += 5 * DAY)
        record(writer, day, day + HOUR, 10 * MINUTE, 1000);
    settle_store(writer, config);

    AUTO_ROWS kept = read_back(state_dir, config, NULL, NEW_YEAR, NEW_YEAR + 9 * DAY);
    assert_int_equal(kept.rows.items[0].time, NEW_YEAR + 2 * DAY);
    assert_int_equal(kept.rows.count, 26 * 6);
    AUTO_ROWS imported = read_back(state_dir, config, NULL, NO_TIME, NEW_YEAR - 1);
    assert_same_rows(&imported, &old);
}

TEST(a_clock_set_years_ahead_erases_nothing) {
    const char *state_dir = scratch_path("ahead");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 100 * SECOND, SECOND, 25);
    record(writer, NEW_YEAR + 9000 * DAY, NEW_YEAR + 9000 * DAY + 100 * SECOND, SECOND, 25);
    settle_store(writer, config);
    AUTO_ROWS found = read_back(state_dir, config, NULL, NO_TIME, NEVER);
    assert_int_equal(found.rows.count, 200);
}

TEST(imports_in_any_pieces_give_one_record_and_twice_changes_nothing) {
    const char *state_dir = scratch_path("pieces");
    AUTO(Config) config = small_site("");
    AUTO_ROWS whole = polls(NEW_YEAR, NEW_YEAR + 20000 * MINUTE, MINUTE, MINUTE);
    Random random = random_seeded(2, 0);
    size_t added = 0;
    for (int piece = 0; piece < 12; piece++) {
        AUTO_ROWS some = {0};
        const size_t first = random_below(&random, 15000), step = 1 + random_below(&random, 3);
        const size_t tag = random_below(&random, 4);
        for (size_t row = first; row < first + 5000; row += step)
            sample_rows_add_one(&some, whole.rows.items[row].time, MINUTE, whole.samples.items[4 * row + tag],
                                sample_rows_text(&whole, 4 * row + tag));
        added += import_rows(state_dir, config, &some).added;
    }
    const ImportCounts rest = import_rows(state_dir, config, &whole);
    assert_int_equal(rest.repeated, added);
    assert_int_equal(rest.added, 80000 - added);
    const ImportCounts again = import_rows(state_dir, config, &whole);
    assert_int_equal(again.repeated, 80000);
    assert_int_equal(again.added + again.changed + again.recorded, 0);

    whole.samples.items[4 * 777].value = -1;
    assert_int_equal(import_rows(state_dir, config, &whole).changed, 1);
    AUTO_ROWS found = read_back(state_dir, config, NULL, NO_TIME, NEVER);
    assert_same_rows(&found, &whole);
}

TEST(an_import_fills_only_what_the_running_service_lacks) {
    const char *state_dir = scratch_path("overlap");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR + 10 * MINUTE, NEW_YEAR + 20 * MINUTE, SECOND, 100);
    AUTO_ROWS history = polls(NEW_YEAR + 7, NEW_YEAR + 30 * MINUTE, MINUTE, MINUTE);
    const ImportCounts counts = import_rows(state_dir, config, &history);
    assert_int_equal(counts.recorded, 10 * 3);
    assert_int_equal(counts.added, 20 * 4 + 10);

    AUTO_ROWS found = read_back(state_dir, config, (bool[4]){[FLOW] = true}, NO_TIME, NEVER);
    assert_int_equal(found.rows.count, 20 + 600);
    for (size_t row = 1; row < found.rows.count; row++)
        assert_true(found.rows.items[row].time > found.rows.items[row - 1].time);
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    Time first, last;
    assert_ok(store_sample_span(store, &first, &last, &error));
    assert_int_equal(first, NEW_YEAR + 7);
    assert_int_equal(last, NEW_YEAR + 29 * MINUTE + 7);
    assert_ok(store_last_time(store, &last, &error));
    assert_int_equal(last, NEW_YEAR + 20 * MINUTE - SECOND);
}

TEST(the_numbers_of_orders_and_stacks_are_never_averaged) {

    const char *state_dir = scratch_path("labels");
    AUTO(Config) config = config_from_text("tags: {order: , count: , stack: {expr: count + 1000}}\n"
                                           "lines: {press: {order: {tag: order}, stack: {tag: stack}}}\n"
                                           "store: {keep_raw: 1min}");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    /* Each passes through 0 on its way to the next number. */
    const Sample samples[][2] = {
        {{4101, 0, 0}, {17, 1, 0}}, {{0, 0, 0}, {0, 1, 0}}, {{4102, 0, 0}, {18, 1, 0}}, {{4102, 0, 0}, {18, 1, 0}}};
    const Duration times[] = {0, 20 * SECOND, 40 * SECOND, 2 * HOUR};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        store_writer_samples(writer, &(SampleBatch){NEW_YEAR + times[i], 0, samples[i], 2, NULL});
    settle_store(writer, config);
    AUTO_ROWS found = read_back(state_dir, config, NULL, NEW_YEAR, NEW_YEAR + HOUR);
    assert_int_equal(found.rows.count, 1);
    assert_near(sample_in(&found, 0, 0)->value, 4102, 0);
    assert_near(sample_in(&found, 0, 1)->value, 18, 0);
}

TEST(estimates_move_to_their_true_time_though_the_samples_beside_them_are_damaged) {

    const char *state_dir = scratch_path("moved");
    AUTO(Config) config = small_site("");
    StoreWriter *writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    record(writer, NEW_YEAR, NEW_YEAR + 10 * SECOND, SECOND, 25);
    store_writer_destroy(writer);
    tamper(state_dir, "UPDATE raw SET samples = substr(samples, 2)");
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    const TimeShifts shifts = {&(TimeShift){.from = NEW_YEAR, .by = HOUR}, 1, 1};
    assert_ok(store_begin(store, &error));
    assert_ok(store_end(store, store_retime(store, &shifts, RETIME_OWN, NULL, &error), &error));
    Estimate estimate;
    assert_ok(store_estimate_at(store, "swell", NEW_YEAR + 2 * HOUR, DAY, &estimate, &error));
    assert_int_equal(estimate.time, NEW_YEAR + HOUR + 9 * SECOND);
}

RUN_TESTS(CASE(any_span_of_the_record_comes_back_exactly), CASE(tags_and_monitors_are_followed_by_name),
          CASE(estimates_come_back_exactly_and_as_a_trend),
          CASE(a_stop_does_not_pull_down_the_measurement_beside_an_estimate),
          CASE(old_samples_become_means_but_codes_are_never_averaged),
          CASE(a_declared_code_is_never_averaged_nor_one_step_of_any_tag), CASE(raw_samples_stay_under_their_size),
          CASE(history_around_lab_results_and_imports_outlive_the_means), CASE(a_clock_set_years_ahead_erases_nothing),
          CASE(imports_in_any_pieces_give_one_record_and_twice_changes_nothing),
          CASE(an_import_fills_only_what_the_running_service_lacks),
          CASE(the_numbers_of_orders_and_stacks_are_never_averaged),
          CASE(estimates_move_to_their_true_time_though_the_samples_beside_them_are_damaged))
