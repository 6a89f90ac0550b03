/* A full disk, a stalled one, sudden death, and files that must not be touched. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "daemon/store/lab.h"
#include "daemon/store/schema.h"
#include "daemon/store/state_dir.h"
#include "tests/support/stored.h"

#include "tests/support/testing.h"

typedef struct {
    const Config *config;
    LabResult result;
    int answers;
    Status status;
    Error error;
} Entering;

static Status add_result(void *context, Store *store, Error *error) {
    Entering *entering = context;
    return store_lab_add(store, entering->config, &entering->result, error);
}

static void note_answer(void *context, Status status, const Error *error) {
    Entering *entering = context;
    entering->answers++;
    entering->status = status;
    entering->error = *error;
}

static Entering enter_result(StoreWriter *writer, const Config *config) {
    Entering entering = {.config = config};
    store_writer_confirm(writer, add_result, note_answer, &entering);
    while (!entering.answers)
        dispatch_soon(writer);
    return entering;
}

static void hand_over(StoreWriter *writer, Time *time, size_t polls) {
    for (size_t i = 0; i < polls; i++, *time += MILLISECOND) {
        const Sample samples[] = {{(double)(*time % 977), FLOW, 0}, {1, LEVEL, 0}, {2, RECIPE, 0}};
        store_writer_samples(writer, &(SampleBatch){*time, 0, samples, COUNT_OF(samples), NULL});
    }
}

static void limit_files(rlim_t size) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void assert_accounted_for(StoreWriter *writer, const char *state_dir, const Config *config, size_t polls) {
    const WriterCounts counts = store_writer_counts(writer);
    assert_int_equal(counts.waiting, 0);
    assert_int_equal(counts.written + counts.dropped, 3 * polls);
    AUTO_ROWS found = read_back(state_dir, config, NULL, NO_TIME, NEVER);
    assert_int_equal(found.samples.count, counts.written);
}

TEST(a_full_disk_is_told_once_and_only_samples_are_dropped) {
    const char *state_dir = scratch_path("full");
    AUTO(Config) config = small_site("");
    Troubles troubles = {0};
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, &troubles);
    assert_int_equal(enter_result(writer, config).status, OK);

    Time time = NEW_YEAR;
    Error flush_error;
    limit_files(1);
    hand_over(writer, &time, 300000);
    store_writer_alert(writer, &(AlertEvent){.time = time});
    const Status flushed = store_writer_flush(writer, &flush_error);
    const Entering first = enter_result(writer, config), second = enter_result(writer, config);
    limit_files(RLIM_INFINITY);
    assert_true(flushed == FAILED && first.status == FAILED && second.status == FAILED);
    assert_contains(first.error.message, STORE_FILE);
    assert_contains(troubles.last, STORE_FILE);

    while (!troubles.cleared)
        dispatch_soon(writer);
    assert_int_equal(enter_result(writer, config).result.id, 2);
    assert_true(troubles.raised == 1 && troubles.cleared == 1);
    assert_between(store_writer_counts(writer).dropped, 1, 300000);
    assert_accounted_for(writer, state_dir, config, 300000);
    assert_int_equal(select_integer(state_dir, "SELECT count(*) FROM alerts"), 1);
}

TEST(a_stall_holds_up_nobody_and_fails_what_waits_behind_it) {
    const char *state_dir = scratch_path("stalled");
    AUTO(Config) config = small_site("");
    Troubles troubles = {0};
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, &troubles);
    assert_ok(store_writer_flush(writer, &error));
    AUTO(Store) other = opened_store(state_dir, STORE_WRITE);
    assert_ok(store_begin(other, &error));

    Time time = NEW_YEAR;
    hand_over(writer, &time, 10);
    const Entering entering = enter_result(writer, config);
    assert_int_equal(entering.status, FAILED);
    assert_contains(entering.error.message, "has stalled");
    assert_error(store_writer_flush(writer, &error), FAILED, "has stalled");
    hand_over(writer, &time, 10);

    assert_ok(store_end(other, OK, &error));
    while (!troubles.cleared)
        dispatch_soon(writer);
    assert_int_equal(enter_result(writer, config).result.id, 1);
    assert_int_equal(troubles.raised, 1);
    assert_accounted_for(writer, state_dir, config, 20);
}

static void confirm_for_ever(const char *state_dir, const Config *config, Time time, int report) {
    StoreWriter *writer = started_writer(state_dir, config, time, NULL);
    for (;;) {
        hand_over(writer, &time, 100);
        const Entering entering = enter_result(writer, config);
        if (entering.status != OK || write(report, &entering.result.id, sizeof(int64_t)) < 0)
            _exit(1);
    }
}

TEST(sudden_death_loses_nothing_confirmed) {
    const char *state_dir = scratch_path("killed");
    AUTO(Config) config = small_site("store: {keep_raw: 1h}");
    Random random = random_seeded(1, 0);
    int64_t confirmed = 0;
    for (int round = 0; round < (getenv("MILLWATCH_LONG") ? 1000 : 25); round++) {
        int ends[2], status;
        assert_int_equal(pipe(ends), 0);
        const pid_t child = fork();
        if (child == 0)
            confirm_for_ever(state_dir, config, NEW_YEAR + round * HOUR, ends[1]);
        close(ends[1]);
        if (round % 2)
            assert_int_equal(read(ends[0], &confirmed, sizeof confirmed), sizeof confirmed);
        usleep((useconds_t)random_below(&random, 20000));
        kill(child, SIGKILL);
        assert_true(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        while (read(ends[0], &confirmed, sizeof confirmed) > 0)
            continue;
        close(ends[0]);
        if (confirmed)
            assert_between(select_integer(state_dir, "SELECT count(*) FROM lab"), confirmed, confirmed + 2);
    }
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    assert_ok(schema_check_pages(store, NULL, &error));
    AUTO_ROWS found = read_back(state_dir, config, NULL, NO_TIME, NEVER);
    assert_true(confirmed > 0 && found.rows.count > 0);
}

TEST(samples_reach_the_disk_by_themselves_within_30_seconds) {
    if (!getenv("MILLWATCH_LONG"))
        skip();
    const char *state_dir = scratch_path("unasked");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    assert_ok(store_writer_flush(writer, &error));
    Time time = NEW_YEAR;
    hand_over(writer, &time, 10);
    sleep(30);
    assert_accounted_for(writer, state_dir, config, 10);
}

TEST(a_second_writer_is_refused) {
    const char *state_dir = scratch_path("twice");
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    assert_non_null(writer);
    StoreWriter *second = NULL;
    assert_error(store_writer_create(state_dir, NULL, NULL, &second, &error), FAILED, "already running");
}

static const char *small_store(const char *name) {
    const char *state_dir = scratch_path(name);
    AUTO(Config) config = small_site("");
    AUTO(StoreWriter) writer = started_writer(state_dir, config, NEW_YEAR, NULL);
    Time time = NEW_YEAR;
    hand_over(writer, &time, 100);
    enter_result(writer, config);
    return state_dir;
}

static void assert_refused_untouched(const char *state_dir, const char *words) {
    AUTO_FREE char *path = state_dir_store_path(state_dir), *before = NULL, *after = NULL;
    size_t size_before, size_after;
    Store *store = NULL;
    Error cause;
    assert_ok(file_read(path, 1 << 24, &before, &size_before, &error));
    assert_int_equal(store_open(state_dir, STORE_WRITE, &store, &cause), REFUSED);
    assert_contains(cause.message, path);
    assert_contains(cause.message, words);
    assert_ok(file_read(path, 1 << 24, &after, &size_after, &error));
    assert_int_equal(size_after, size_before);
    assert_memory_equal(after, before, size_before);
}

static void overwrite(const char *state_dir, off_t offset) {
    AUTO_FREE char *path = state_dir_store_path(state_dir);
    AUTO_CLOSE int file = open(path, O_WRONLY);
    assert_int_equal(pwrite(file, "not what was here before", 24, offset), 24);
}

TEST(a_newer_foreign_or_damaged_store_is_refused_and_left_alone) {
    const char *state_dir = small_store("newer");
    tamper(state_dir, "PRAGMA user_version = 99");
    assert_refused_untouched(state_dir, "format 99, from a newer millwatch");
    tamper(state_dir, "PRAGMA user_version = 0; PRAGMA application_id = 0");
    assert_refused_untouched(state_dir, "not a millwatch store");

    state_dir = small_store("header");
    overwrite(state_dir, 0);
    assert_refused_untouched(state_dir, "is damaged");

    state_dir = small_store("short");
    AUTO_FREE char *path = state_dir_store_path(state_dir);
    assert_int_equal(truncate(path, 40000), 0);
    assert_refused_untouched(state_dir, "is damaged");

    static const char *const pages[] = {"raw", "lab", "alerts", "lab_by_time"};
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        AUTO_FREE char *sql = text_format("SELECT rootpage FROM sqlite_schema WHERE name = '%s'", pages[i]);
        state_dir = small_store(pages[i]);
        overwrite(state_dir, (select_integer(state_dir, sql) - 1) * 4096);
        assert_refused_untouched(state_dir, "is damaged");
    }
}

static void reject(void *context, const SampleBatch *batch) {
    fail_msg("%p got a batch of %zu", context, batch->count);
}

TEST(a_damaged_block_is_named_and_gives_no_values) {
    const char *state_dir = small_store("block");
    tamper(state_dir, "UPDATE raw SET samples = substr(samples, 2)");
    AUTO(Config) config = small_site("");
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    AUTO(StoreArchive) exported = store_archive_by_name(store, config, false);
    assert_error(store_archive(exported).read(exported, NULL, NO_TIME, NEVER, reject, NULL, &error), REFUSED,
                 "samples from 2026-01-01T00:00:00Z fail their checksum");
    AUTO(StoreArchive) archive = store_archive_create(store, config);
    assert_ok(store_archive(archive).read(archive, NULL, NO_TIME, NEVER, reject, NULL, &error));
    AUTO_FREE char *damage = store_archive_damage(archive);
    assert_non_null(damage);
}

RUN_TESTS(CASE(a_full_disk_is_told_once_and_only_samples_are_dropped),
          CASE(a_stall_holds_up_nobody_and_fails_what_waits_behind_it), CASE(sudden_death_loses_nothing_confirmed),
          CASE(samples_reach_the_disk_by_themselves_within_30_seconds), CASE(a_second_writer_is_refused),
          CASE(a_newer_foreign_or_damaged_store_is_refused_and_left_alone),
          CASE(a_damaged_block_is_named_and_gives_no_values))
