/* A store of each format that was ever released must stay readable. For a new format, run this with
 * MILLWATCH_FIXTURE=tests/unit/store/format-N.db.zst, and leave the older files as they are. */
#include <glob.h>
#include <sys/stat.h>

#include "base/file.h"
#include "daemon/store/alerts.h"
#include "daemon/store/backup.h"
#include "daemon/store/connection.h"
#include "daemon/store/definitions/definitions.h"
#include "daemon/store/estimates.h"
#include "daemon/store/import.h"
#include "daemon/store/lab.h"
#include "daemon/store/log.h"
#include "daemon/store/notes.h"
#include "daemon/store/past.h"
#include "daemon/store/rounds.h"
#include "daemon/store/sql.h"
#include "daemon/store/witness.h"
#include "models/train.h"
#include "tests/support/alert_log.h"
#include "tests/support/stored.h"

#include "tests/support/testing.h"

#define STEP (30 * SECOND)
#define END (NEW_YEAR + 3 * HOUR)

/* Between them, the tags and their times use every form of column. */
static SampleRows samples_between(Time from, Time until, Duration spacing) {
    SampleRows rows = {0};
    for (Time time = from; time < until; time += STEP) {
        const int64_t step = llabs(time - NEW_YEAR) / STEP;
        const double flows[] = {(float)step / 7.0F, (double)step / 100, (double)step / 7};
        const Sample level =
            step % 9 ? (Sample){(double)(step % 50) * 0.1, LEVEL, 0} : (Sample){NAN, LEVEL, QUALITY_STALE};
        sample_rows_add_one(&rows, time + step % 5, spacing, (Sample){flows[step / 40 % 3], FLOW, 0}, NULL);
        sample_rows_add_one(&rows, time + step % 5, spacing, level, NULL);
        sample_rows_add_one(&rows, time + step % 5, spacing, (Sample){step % 40 < 20 ? 104 : 9104, RECIPE, 0}, NULL);
        if (step % 2)
            sample_rows_add_one(&rows, time + step % 5, spacing, (Sample){7, GRADE, 0}, "P2");
    }
    return rows;
}

static ModelSet *doubling_model(void) {
    AUTO(Dataset) rows = dataset_create(20, 1, (const char *[]){"flow"}, 1, (const char *[]){"bond"});
    for (size_t i = 0; i < rows->rows; i++) {
        rows->x[i] = (double)i;
        rows->y[i] = 2 * (double)i;
    }
    TrainSettings settings = train_defaults();
    Model *model;
    assert_ok(train_set_word(&settings, "method", "ridge", &error));
    assert_ok(train_model(rows, &settings, &model, &error));
    ModelSet *set = model_set_create();
    PUSH(set->plain, model);
    return set;
}

static void record_history(StoreWriter *writer) {
    AUTO_ROWS rows = samples_between(NEW_YEAR, END, 0);
    for (size_t row = 0; row < rows.rows.count; row++) {
        const SampleBatch batch = sample_rows_batch(&rows, row);
        const Time tick = time_floor(batch.time, STEP);
        store_writer_samples(writer, &batch);
        store_writer_estimate(writer, 0,
                              &(Estimate){tick, (double)row / 3, 0.1, 900, NAN, -0.25, STATE_DEGRADED, 1, "P2", "why"});
        if (row % 40 == 39)
            assert_ok(store_writer_flush(writer, &error));
    }
}

static void fill(const char *state_dir, const Config *config) {
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    AUTO(ModelSet) set = doubling_model();
    AUTO(json_t) event = json_pack("{ss}", "event", "start");
    store_writer_round(writer, 0, &(Round){NEW_YEAR, VERDICT_INSTALLED, 1, 20, NAN, 0.5, "first"}, set);
    store_writer_alert(writer, &(AlertEvent){NEW_YEAR + HOUR, NEW_YEAR, ALERT_LINK, CHANGE_SHELVED, SUBJECT_LINK,
                                             PRIORITY_HIGH, true, 1.5, NAN, 1, "plc", "P2", "down", "ann"});
    store_writer_keep(writer, &(Record){"bond", "key", "bytes", 6});
    store_writer_event(writer, NEW_YEAR, event);
    record_history(writer);
    settle_store(writer, config);

    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    LabResult result = {0, 0, 0, NEW_YEAR, END, 0.45, {0.4, 0.5}, 2, LAB_HELD, "P2", "A1", "ann", "a note", "", ""};
    assert_ok(store_lab_add(store, config, &result, &error));
    assert_ok(store_lab_set_standing(store, result.id, LAB_ACCEPTED, END, "bo", NULL, &error));
    AUTO(StoreImport) import = store_import_create(store, config, 0);
    AUTO_ROWS old = samples_between(NEW_YEAR - HOUR, NEW_YEAR, STEP);
    for (size_t row = 0; row < old.rows.count; row++) {
        const SampleBatch batch = sample_rows_batch(&old, row);
        store_import_batch(import, &batch);
    }
    ImportCounts counts;
    assert_ok(store_import_finish(import, &counts, &error));
}

static void check_samples(const char *state_dir, const Config *config) {
    AUTO_ROWS imported = read_back(state_dir, config, NULL, NO_TIME, NEW_YEAR - 1);
    AUTO_ROWS expected_imported = samples_between(NEW_YEAR - HOUR, NEW_YEAR, STEP);
    assert_same_rows(&imported, &expected_imported);
    AUTO_ROWS means = read_back(state_dir, config, NULL, NEW_YEAR, NEW_YEAR + HOUR - 1);
    assert_int_equal(means.rows.count, 60);
    assert_near(sample_in(&means, 1, FLOW)->value, 2.5 / 7, 1e-6);
    AUTO_ROWS raw = read_back(state_dir, config, NULL, NEW_YEAR + HOUR, NEVER);
    AUTO_ROWS expected_raw = samples_between(NEW_YEAR + HOUR, END, 0);
    assert_same_rows(&raw, &expected_raw);
}

static void check_alert(void *seen, int64_t id, const AlertEvent *event) {
    assert_true(id == 1 && event->kind == ALERT_LINK && event->change == CHANGE_SHELVED && event->shelved);
    assert_true(event->subject_type == SUBJECT_LINK && event->priority == PRIORITY_HIGH && event->value == 1.5);
    assert_string_equal(event->author, "ann");
    ++*(int *)seen;
}

static void check_record(void *seen, const Record *record) {
    assert_string_equal(record->bytes, "bytes");
    ++*(int *)seen;
}

static void check_event(void *seen, Time time, json_t *event) {
    assert_true(time == NEW_YEAR && text_equal(json_get_text(event, "event"), "start"));
    ++*(int *)seen;
}

static void check(const char *state_dir, const Config *config) {
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    check_samples(state_dir, config);
    Estimate estimate;
    assert_ok(store_estimate_at(store, "bond", NEW_YEAR + MINUTE, 0, &estimate, &error));
    assert_near(estimate.value, 2.5 / 3, 1e-6);
    assert_ok(store_estimate_at(store, "bond", END, STEP, &estimate, &error));
    assert_true(estimate.value == 359.0 / 3 && estimate.bias == -0.25 && estimate.state == STATE_DEGRADED);
    assert_string_equal(estimate.reason, "why");

    AUTO(StoredPast) stored = NULL;
    assert_ok(store_past_load(store, config, &stored, &error));
    const EnginePast *past = store_past(stored);
    assert_true(past->results->count == 1 && past->results->items[0].standing == LAB_ACCEPTED);
    assert_near(past->results->items[0].specimens[1], 0.5, 0);
    double predicted;
    model_predict(past->models[0].stored->plain.items[0], (double[]){10}, &predicted);
    assert_near(predicted, 20, 0.2);
    int seen = 0;
    past->recall(past->context, "bond", check_record, &seen);
    assert_ok(store_alerts(store, (AlertQuery){0}, check_alert, &seen, &error));
    assert_ok(store_events(store, NO_TIME, NEVER, check_event, &seen, &error));
    assert_int_equal(seen, 3);
}

static void restore(const char *state_dir, const char *backup) {
    AUTO_COPY_REPORT report = {0};
    assert_ok(store_restore(state_dir, backup, &report, &error));
    assert_int_equal(report.damaged_blocks, 0);
}

TEST(a_restored_backup_holds_everything) {
    const char *original = scratch_path("original"), *backup = scratch_path("backup.db");
    AUTO(Config) config = small_site("store: {keep_raw: 1h}");
    fill(original, config);
    AUTO_COPY_REPORT report = {0};
    AUTO(Store) store = opened_store(original, STORE_READ);
    assert_ok(store_backup(store, NULL, backup, &report, &error));
    restore(scratch_path("restored"), backup);
    check(scratch_path("restored"), config);
    if (!getenv("MILLWATCH_FIXTURE"))
        return;
    AUTO_FREE char *bytes = NULL;
    size_t size;
    assert_ok(file_read(backup, 1 << 24, &bytes, &size, &error));
    AUTO_BYTES packed = bytes_compressed(bytes, size);
    assert_ok(file_write(getenv("MILLWATCH_FIXTURE"), packed.items, packed.count, &error));
}

static const char *unpacked(const char *fixture) {
    AUTO_FREE char *packed = NULL;
    AUTO_BYTES bytes = {0};
    size_t size;
    assert_ok(file_read(fixture, 1 << 24, &packed, &size, &error));
    assert_true(bytes_expand(packed, size, &bytes));
    assert_ok(file_write(scratch_path("fixture.db"), bytes.items, bytes.count, &error));
    return scratch_path("fixture.db");
}

TEST(every_earlier_format_is_read) {
    AUTO(Config) config = small_site("");
    glob_t fixtures;
    assert_int_equal(glob(SOURCE_DIR "/tests/unit/store/format-*.db.zst", 0, NULL, &fixtures), 0);
    for (size_t i = 0; i < fixtures.gl_pathc; i++) {
        restore(scratch_path("fixture"), unpacked(fixtures.gl_pathv[i]));
        check(scratch_path("fixture"), config);
    }
    globfree(&fixtures);
}

/* The fixture's raw samples start an hour into the year, and the steps fall in the hour after that. */
TEST(the_clock_steps_of_format_1_become_true_times) {
    const Time first = NEW_YEAR + 90 * MINUTE, second = NEW_YEAR + 2 * HOUR;
    const struct {
        Duration between, after, moved_between, moved_after, set_aside;
    } cases[] = {{-3650 * DAY, 5 * HOUR, 5 * HOUR, 5 * HOUR, 0}, /* a boot with a dead clock */
                 {5 * HOUR, 0, 0, 0, 0},                         /* fast for a while */
                 {DAY, 2 * DAY, DAY, 2 * DAY, 0},
                 {0, -2 * MINUTE, 0, -2 * MINUTE, 2 * MINUTE}};
    AUTO(Config) config = small_site("");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *state_dir = scratch_path("stepped"),
                   *backup = unpacked(SOURCE_DIR "/tests/unit/store/format-1.db.zst");
        AUTO(Store) old = NULL;
        assert_ok(connection_open(backup, true, &old, &error));
        assert_ok(EXECUTE(old, &error, "INSERT INTO clock_steps VALUES(?, ?), (?, ?)", INTEGER(first),
                          INTEGER(cases[i].between), INTEGER(second), INTEGER(cases[i].after)));
        restore(state_dir, backup);
        AUTO_ROWS recorded = samples_between(NEW_YEAR + HOUR, END, 0);
        AUTO_ROWS expected = {0};
        for (size_t row = 0; row < recorded.rows.count; row++) {
            SampleBatch batch = sample_rows_batch(&recorded, row);
            if (batch.time >= second - cases[i].set_aside && batch.time < second)
                continue;
            batch.time += batch.time >= second  ? cases[i].moved_after
                          : batch.time >= first ? cases[i].moved_between
                                                : 0;
            sample_rows_add(&expected, &batch);
        }
        AUTO_ROWS found = read_back(state_dir, config, NULL, NEW_YEAR + HOUR, NEVER);
        assert_same_rows(&found, &expected);
        assert_int_equal(select_integer(state_dir, "SELECT reported FROM lab"), END + cases[i].moved_after);
        assert_int_equal(select_integer(state_dir, "SELECT count(*) > 0 FROM set_aside"), cases[i].set_aside > 0);
    }
}

static Store *old_store(const char **backup) {
    Store *old = NULL;
    *backup = unpacked(SOURCE_DIR "/tests/unit/store/format-1.db.zst");
    assert_ok(connection_open(*backup, true, &old, &error));
    return old;
}

static void add_result(Store *old, Time time) {
    assert_ok(EXECUTE(old, &error, "INSERT INTO lab VALUES(NULL, 'bond', 0, ?1, ?1, 0.4, NULL, 0, '', '', 'bo', '')",
                      INTEGER(time)));
}

/* The clock is slow at a boot, and may be set while the service is stopped, of which format 1 has no record. */
TEST(a_boot_with_a_slow_clock_under_format_1_moves_no_true_time) {
    static const Duration errors[] = {HOUR, 2 * DAY, 200 * DAY};
    AUTO(Config) config = small_site("");
    for (size_t i = 0; i < 2 * COUNT_OF(errors); i++) {
        const Duration slow = errors[i / 2];
        const char *state_dir = scratch_path("slow"), *backup;
        AUTO(Store) old = old_store(&backup);
        assert_ok(EXECUTE(old, &error, "INSERT INTO clock_steps VALUES(?, ?)", INTEGER(END + 1), INTEGER(-slow)));
        assert_ok(store_start_add(old, &(Start){END + 2, "", NULL}, &error));
        add_result(old, END - 20 * MINUTE);
        add_result(old, END - 10 * MINUTE + 7);
        if (i % 2) {
            assert_ok(store_start_add(old, &(Start){END + slow + HOUR, "", NULL}, &error));
            add_result(old, END + slow - 30 * MINUTE);
            add_result(old, END + slow + 2 * HOUR + 7);
        }
        restore(state_dir, backup);
        if (i % 2 || slow > DAY)
            check_samples(state_dir, config);
        const Time expected[] = {END - 20 * MINUTE, END - 10 * MINUTE + 7, END - 30 * MINUTE, END + 2 * HOUR + 7};
        for (size_t k = 0; k < (i % 2 ? 4 : 2); k++) {
            AUTO_FREE char *sql = text_format("SELECT sampled FROM lab WHERE id = %zu", k + 2);
            assert_int_equal(select_integer(state_dir, sql), expected[k]);
        }
        assert_int_equal(select_integer(state_dir, "SELECT count(*) FROM set_aside"), 0);
        assert_int_equal(select_integer(state_dir, "SELECT count(*) FROM notes WHERE text LIKE '%went back%'"), 1);
    }
}

TEST(an_unexplained_step_back_under_format_1_is_told_and_moves_no_lab_result) {
    const char *state_dir = scratch_path("unexplained"), *backup;
    AUTO(Store) old = old_store(&backup);
    assert_ok(EXECUTE(old, &error, "INSERT INTO clock_steps VALUES(?, ?)", INTEGER(END - HOUR), INTEGER(-30 * MINUTE)));
    add_result(old, END - 70 * MINUTE + 7);
    restore(state_dir, backup);
    assert_int_equal(select_integer(state_dir, "SELECT sampled FROM lab WHERE id = 2"), END - 70 * MINUTE + 7);
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    AUTO_FREE char *doubt = NULL;
    assert_ok(store_open_note(store, NOTE_DOUBT, &doubt, &error));
    assert_contains(doubt, "set back by 30 min");
}

#define FLOW_SITE(tags) "links: {plc: {tcp: '127.0.0.1:1502', unit_id: 1}}\n" tags

static void start_with(Store *old, Time time, const char *text) {
    assert_ok(store_start_add(old, &(Start){time, scratch_path("millwatch.yaml"), text}, &error));
}

TEST(an_edit_under_format_1_splits_the_history_at_its_time) {
    const char *state_dir = scratch_path("edited"), *backup;
    const char *edited = FLOW_SITE("tags: {flow: {holding: 0, scale: 60, units: L/h}}");
    AUTO(Store) old = old_store(&backup);
    assert_ok(sql_script(old, "DELETE FROM starts", &error));
    start_with(old, NEW_YEAR, FLOW_SITE("tags: {flow: {holding: 0, units: L/min}}"));
    start_with(old, NEW_YEAR + 2 * HOUR, edited);
    restore(state_dir, backup);
    AUTO(Config) config = config_from_text(edited);
    AUTO_ROWS found = read_back(state_dir, config, NULL, NEW_YEAR + 2 * HOUR - STEP, NEW_YEAR + 2 * HOUR + SECOND);
    assert_near(sample_in(&found, 0, 0)->value, 60 * 239.0 / 7, 1e-6);
    assert_near(sample_in(&found, 1, 0)->value, 240.0 / 7, 1e-5);
}

TEST(a_tag_list_that_was_saved_after_the_last_start_of_format_1_is_asked_about_even_in_a_preview) {
    const char *state_dir = scratch_path("listed"), *backup, *text = FLOW_SITE("tag_lists: [tags.csv]"),
               *list = "name,holding\nflow,0\n";
    AUTO(Store) old = old_store(&backup);
    AUTO(Store) preview = NULL;
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    AUTO_FREE char *path = text_format("%s/" STORE_FILE, state_dir);
    AUTO_EFFECTS effects = {0};
    assert_ok(file_write(scratch_path("tags.csv"), list, strlen(list), &error));
    start_with(old, END, text);
    assert_int_equal(mkdir(state_dir, 0700), 0);
    assert_int_equal(rename(backup, path), 0);
    assert_ok(config_parse(scratch_path("millwatch.yaml"), text, strlen(text), &config, &mistakes));
    assert_ok(store_open(state_dir, STORE_PEEK, &preview, &error));
    assert_ok(store_follow_config(preview, config, FOLLOW_PREVIEW, END + HOUR, &effects, &error));
    assert_contains(effects.sentences.items[0], "flow was as its tag list had it before the upgrade");
    AUTO(Store) file = NULL;
    int64_t format = 0;
    assert_ok(connection_open(path, false, &file, &error));
    assert_ok(SELECT_INTEGER(file, &format, &error, "PRAGMA user_version"));
    assert_int_equal(format, 1);
}

TEST(a_restore_that_was_cut_short_is_refused_until_it_is_made_again) {
    const char *state_dir = scratch_path("cut"), *backup = unpacked(SOURCE_DIR "/tests/unit/store/format-1.db.zst");
    AUTO_CLOSE int witness = -1;
    Store *store = NULL;
    restore(state_dir, backup);
    assert_ok(witness_open(state_dir, &witness, &error));
    assert_true(witness_write(witness, (Witness){.commits = RESTORING}));
    assert_error(store_open(state_dir, STORE_WRITE, &store, &error), REFUSED, "was cut short");
    restore(state_dir, backup);
    store_close(opened_store(state_dir, STORE_WRITE));
}

RUN_TESTS(CASE(a_boot_with_a_slow_clock_under_format_1_moves_no_true_time),
          CASE(an_unexplained_step_back_under_format_1_is_told_and_moves_no_lab_result),
          CASE(an_edit_under_format_1_splits_the_history_at_its_time),
          CASE(a_tag_list_that_was_saved_after_the_last_start_of_format_1_is_asked_about_even_in_a_preview),
          CASE(the_clock_steps_of_format_1_become_true_times),
          CASE(a_restore_that_was_cut_short_is_refused_until_it_is_made_again),
          CASE(a_restored_backup_holds_everything), CASE(every_earlier_format_is_read))
