/* The store's cost in CPU, memory and disk, on simulated noisy tags. `--long` runs whole days. */
#include <malloc.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/random.h"
#include "daemon/store/estimates.h"
#include "daemon/store/import.h"
#include "daemon/store/lab.h"
#include "daemon/store/log.h"
#include "daemon/store/past.h"
#include "daemon/store/sql.h"
#include "tests/support/stored.h"

#include "tests/support/testing.h"

enum { MONITORS = 4, NOISE = 1 << 16, STATE_BYTES = 3000, POLLS_A_COMMIT = 25 };

typedef struct {
    Config *config;
    Sample *samples;
    float noise[NOISE];
    Random random;
} Site;

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double own_figure(const char *path, const char *name) {
    AUTO(FILE) file = fopen(path, "re");
    char line[200];
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, name, strlen(name)) == 0)
            return strtod(line + strlen(name), NULL);
    return NAN;
}

static double resident_mb(const char *name) {
    return own_figure("/proc/self/status", name) / 1e3;
}

static double written_mb(void) {
    return own_figure("/proc/self/io", "write_bytes:") / 1e6;
}

static double store_mb(const char *state_dir) {
    return (double)select_integer(state_dir, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") /
           1e6;
}

static void report(const char *what, double figure, const char *unit, const char *target) {
    printf("%-58s %9s %-9s %s\n", what, number_rounded(figure, 3).text, unit, target);
}

static Site *site_create(size_t tags, const char *more) {
    char *yaml;
    size_t size;
    FILE *stream = open_memstream(&yaml, &size);
    fprintf(stream, "%s\nlinks: {plc: {tcp: '127.0.0.1:1502'}}\ntags:\n", more);
    for (size_t i = 0; i < tags; i++)
        fprintf(stream, "  t%zu: {unit_id: %zu, holding: %zu, type: float32}\n", i, 1 + i / 10000, i % 10000 * 2);
    fputs("monitors:\n", stream);
    for (size_t i = 0; i < MONITORS; i++)
        fprintf(stream, "  m%zu: {target: lab, inputs: [t0]}\n", i);
    fclose(stream);
    Site *site = NEW(Site, 1);
    site->config = config_from_text(yaml);
    site->samples = NEW(Sample, tags);
    site->random = random_seeded(1, 0);
    for (size_t i = 0; i < NOISE; i++)
        site->noise[i] = (float)random_normal(&site->random);
    free(yaml);
    return site;
}

/* Floats with 2% of noise; every tenth tag swings around zero, which leaves nothing to pack. */
static SampleBatch poll(Site *site, Time time, size_t first_tag, size_t count) {
    const size_t start = random_below(&site->random, NOISE);
    for (size_t i = 0; i < count; i++) {
        const size_t tag = first_tag + i;
        const float level = tag % 10 ? 1 : 0, noise = site->noise[(start + i) % NOISE];
        site->samples[i] = (Sample){(float)(tag + 1) * (level + 0.02F * noise), (uint32_t)tag, QUALITY_GOOD};
    }
    return (SampleBatch){time + (Duration)random_below(&site->random, 900), 0, site->samples, count, NULL};
}

static void estimate_all(Site *site, StoreWriter *writer, Time time) {
    for (size_t i = 0; i < MONITORS; i++) {
        const double value = 0.45 + 0.02 * random_normal(&site->random);
        const Estimate estimate = {time, value,    value * 0.9, value * 1.1, i % 2 ? (float)value : NAN,
                                   0.01, STATE_OK, 3,           "P2-18",     ""};
        store_writer_estimate(writer, i, &estimate);
    }
}

static void save_states(Site *site, StoreWriter *writer) {
    for (size_t i = 0; i < MONITORS; i++) {
        char state[STATE_BYTES + 32];
        size_t size = 0;
        while (size < STATE_BYTES)
            size += (size_t)sprintf(state + size, "\"member\":%.17g,", random_normal(&site->random));
        store_writer_keep(writer, &(Record){site->config->monitors.items[i].name, "state", state, size});
    }
}

static void run_usual_site(Site *site, StoreWriter *writer, Time from, Time until) {
    for (Time time = from; time < until; time += SECOND) {
        const SampleBatch batch = poll(site, time, 0, site->config->tags.count);
        store_writer_samples(writer, &batch);
        estimate_all(site, writer, time);
        if (time % (30 * SECOND) == 0)
            save_states(site, writer);
        if (time / SECOND % POLLS_A_COMMIT == 0)
            assert_ok(store_writer_flush(writer, &error));
    }
    settle_store(writer, site->config);
}

static void count_samples(void *count, const SampleBatch *batch) {
    *(size_t *)count += batch->count;
}

static void time_reading(const char *state_dir, const Site *site, size_t every, const char *what) {
    AUTO(Store) store = opened_store(state_dir, STORE_READ);
    AUTO(StoreArchive) archive = store_archive_create(store, site->config);
    AUTO_FREE bool *wanted = NEW(bool, site->config->tags.count);
    for (size_t i = 0; i < site->config->tags.count; i += every)
        wanted[i] = true;
    size_t count = 0;
    const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    assert_ok(store_archive(archive).read(archive, wanted, NO_TIME, NEVER, count_samples, &count, &error));
    report(what, (double)count / (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start) / 1e6, "M/s", "");
}

static void usual_site(bool long_run) {
    const Duration span = long_run ? DAY : 6 * HOUR;
    const double a_day = (double)DAY / (double)span;
    const char *state_dir = scratch_path("usual");
    Site *site = site_create(200, long_run ? "store: {keep_raw: 1d}" : "store: {keep_raw: 6h}");
    const double resident = resident_mb("RssAnon:");
    AUTO(StoreWriter) writer = started_writer(state_dir, site->config, NEW_YEAR, NULL);
    double written = written_mb();
    run_usual_site(site, writer, NEW_YEAR, NEW_YEAR + span);
    report("200 tags, 4 monitors, 1 s: growth", store_mb(state_dir) * a_day, "MB/day", "at most 100");
    report("  written", (written_mb() - written) * a_day, "MB/day", "at most 300");
    written = written_mb();
    run_usual_site(site, writer, NEW_YEAR + span, NEW_YEAR + 2 * span);
    report("  written once samples expire", (written_mb() - written) * a_day, "MB/day", "at most 300");
    const int64_t condensed = select_integer(
        state_dir,
        "SELECT (SELECT avg(length(samples)) FROM means) + (SELECT 4 * avg(length(estimates)) FROM summaries)");
    report("  growth from then on", (double)condensed * 24 / 1e6, "MB/day", "");
    report("  memory", resident_mb("RssAnon:") - resident, "MB", "at most 2");
    time_reading(state_dir, site, 1, "  values read back, all tags");
    time_reading(state_dir, site, 10, "  values read back, every tenth tag");
}

static void await_room(StoreWriter *writer) {
    while (store_writer_counts(writer).waiting > 300000)
        usleep(1000);
}

static void busy_site(bool long_run) {
    enum { LINKS = 10, TAGS_A_LINK = 1000 };
    Site *site = site_create(LINKS * TAGS_A_LINK, "store: {max_raw_size: 100MB}");
    const double resident = resident_mb("VmRSS:");
    AUTO(StoreWriter) writer = started_writer(scratch_path("busy"), site->config, NEW_YEAR, NULL);
    const double process = seconds_on(CLOCK_PROCESS_CPUTIME_ID), own = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double handing = 0;
    const size_t polls = long_run ? 360000 : 60000;
    for (size_t i = 0; i < polls; i++) {
        const SampleBatch batch =
            poll(site, NEW_YEAR + (Time)i * 10 * MILLISECOND, i % LINKS * TAGS_A_LINK, TAGS_A_LINK);
        const double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        store_writer_samples(writer, &batch);
        handing += seconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
        await_room(writer);
    }
    settle_store(writer, site->config);
    const double writing = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - process - (seconds_on(CLOCK_THREAD_CPUTIME_ID) - own);
    const double values = (double)store_writer_counts(writer).written;
    report("10,000 tags at 100 ms: handing over", handing / values * 1e9, "ns/value", "a few");
    report("  with packing, writing and retention", (handing + writing) / values * 1e9, "ns/value", "at most 150");
    report("  memory at its peak", resident_mb("VmHWM:") - resident, "MB", "at most 30");
}

static void many_tags(bool long_run) {
    Site *site = site_create(100000, "");
    const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    AUTO(StoreWriter) writer = started_writer(scratch_path("many"), site->config, NEW_YEAR, NULL);
    double first_commit = 0;
    for (Time time = NEW_YEAR; time < NEW_YEAR + (long_run ? 30 : 2) * MINUTE; time += SECOND) {
        const SampleBatch batch = poll(site, time, 0, site->config->tags.count);
        store_writer_samples(writer, &batch);
        if (time == NEW_YEAR) {
            settle_store(writer, site->config);
            first_commit = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start;
        }
        await_room(writer);
    }
    settle_store(writer, site->config);
    const double rest = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start - first_commit;
    report("100,000 tags at 1 s: CPU of the first commit", first_commit, "s", "");
    report("  from then on", rest / (double)store_writer_counts(writer).written * 1e9, "ns/value", "at most 150");
}

/* The peer: what most collectors do, a table with a row for each value, in one transaction. */
static double rows_a_second(Site *site, size_t polls) {
    AUTO(Store) store = opened_store(scratch_path("peer"), STORE_WRITE);
    assert_ok(
        sql_script(store, "CREATE TABLE peer(time, tag, value, PRIMARY KEY(time, tag)) WITHOUT ROWID; BEGIN", &error));
    AUTO(Query) insert = QUERY(store, "INSERT OR IGNORE INTO peer VALUES(?, ?, ?)");
    const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t i = 0; i < polls; i++) {
        const SampleBatch batch = poll(site, NEW_YEAR + (Time)i * MINUTE, 0, site->config->tags.count);
        for (size_t k = 0; k < batch.count; k++) {
            sqlite3_bind_int64(insert->statement, 1, batch.time);
            sqlite3_bind_int64(insert->statement, 2, batch.samples[k].tag);
            sqlite3_bind_double(insert->statement, 3, batch.samples[k].value);
            sqlite3_step(insert->statement);
            sqlite3_reset(insert->statement);
        }
    }
    assert_ok(sql_script(store, "COMMIT", &error));
    return (double)(polls * site->config->tags.count) / (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start);
}

static double imported_a_second(Site *site, size_t polls) {
    AUTO(Store) store = opened_store(scratch_path("import"), STORE_WRITE);
    AUTO(StoreImport) import = store_import_create(store, site->config, 0);
    site->random = random_seeded(2, 0);
    const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t i = 0; i < polls; i++) {
        const SampleBatch batch = poll(site, NEW_YEAR + (Time)i * MINUTE, 0, site->config->tags.count);
        store_import_batch(import, &batch);
    }
    ImportCounts counts;
    assert_ok(store_import_finish(import, &counts, &error));
    return (double)(counts.added + counts.repeated) / (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start);
}

static void importing(bool long_run) {
    Site *site = site_create(50, "");
    const size_t polls = long_run ? 2000000 : 200000;
    const double ours = imported_a_second(site, polls), peer = rows_a_second(site, 20000);
    report("import", ours / 1e6, "M/s", "several");
    report("  the same again", imported_a_second(site, polls) / 1e6, "M/s", "");
    report("  peer: SQLite with a row for each value", peer / 1e6, "M/s", "");
    report("  ratio", ours / peer, "x", "at least 2");
}

static void add_lab_year(const char *state_dir, const Config *config) {
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    assert_ok(store_begin(store, &error));
    for (size_t i = 0; i < 365 * 12 * MONITORS; i++) {
        const Time time = NEW_YEAR + (Time)(i / MONITORS) * 2 * HOUR;
        LabResult result = {.monitor = i % MONITORS, .sampled = time, .reported = time, .value = 0.45};
        Random random = random_seeded(i, 0);
        double row[100];
        for (size_t k = 0; k < COUNT_OF(row); k++)
            row[k] = random_normal(&random);
        assert_ok(store_lab_add(store, config, &result, &error));
        const Record record = {config->monitors.items[result.monitor].name, number_text((double)i).text, row,
                               sizeof row};
        assert_ok(store_keep(store, &record, &error));
    }
    assert_ok(store_end(store, OK, &error));
}

/* Start-up reads no samples but the last hours', so the year before its last month is kept sparse. */
static void a_years_store(bool long_run) {
    const char *state_dir = scratch_path("year");
    const Time month = NEW_YEAR + 335 * DAY, end = month + 30 * DAY;
    Site *site = site_create(200, "");
    add_lab_year(state_dir, site->config);
    StoreWriter *writer = started_writer(state_dir, site->config, NEW_YEAR, NULL);
    for (Time time = NEW_YEAR; time < end; time += time < month ? 10 * MINUTE : SECOND) {
        if (long_run || time % (10 * MINUTE) == 0) {
            const SampleBatch batch = poll(site, time, 0, 200);
            store_writer_samples(writer, &batch);
        }
        estimate_all(site, writer, time);
        if (time % (time < month ? 6 * HOUR : 20 * MINUTE) == 0)
            assert_ok(store_writer_flush(writer, &error));
    }
    settle_store(writer, site->config);
    store_writer_destroy(writer);

    double start = seconds_on(CLOCK_MONOTONIC);
    AUTO(Store) store = opened_store(state_dir, STORE_WRITE);
    AUTO(StoredPast) past = NULL;
    assert_ok(store_past_load(store, site->config, &past, &error));
    report("a year with 17,520 lab results: opening and loading", seconds_on(CLOCK_MONOTONIC) - start, "s", "under 1");
    report("  its size", store_mb(state_dir), "MB", "");
    AUTO(Trend) trend = NULL;
    start = seconds_on(CLOCK_MONOTONIC);
    assert_ok(store_trend(store, "m1", month, end, 2000, &trend, &error));
    report("  trend of a month of estimates at 1 s", seconds_on(CLOCK_MONOTONIC) - start, "s", "well under 1");
}

int main(int argc, char **argv) {
    static void (*const parts[])(bool) = {usual_site, busy_site, many_tags, importing, a_years_store};
    mallopt(M_MMAP_THRESHOLD, 256 << 10); /* as the service does */
    /* A process for each, so that its memory is its own. */
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int status;
        if (fork() == 0) {
            parts[i](argc > 1 && text_equal(argv[1], "--long"));
            return 0;
        }
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}
