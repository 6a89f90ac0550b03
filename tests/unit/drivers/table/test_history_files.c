#include <time.h>

#include "base/random.h"
#include "base/wall_clock.h"
#include "drivers/table/history_files.h"
#include "drivers/table/spool.h"

#include "tests/support/testing.h"

static const char yaml[] = "tags: {a: , b: {history: DB10_B, valid: [0, 1000]}, grade: {type: text}}";

/* Such as "06:10:00 a=1 b=missing|", in UTC. */
static void describe(void *stream, const SampleBatch *batch) {
    fprintf(stream, "%.8s", time_iso(batch->time).text + strlen("2024-03-14T"));
    for (uint32_t tag = 0; tag < 3; tag++)
        for (size_t i = 0; i < batch->count; i++) {
            const Sample sample = batch->samples[i];
            const ShortText number = number_text(sample.value);
            const char *value = batch->texts && batch->texts[i] ? batch->texts[i] : number.text;
            assert_true(sample.quality == QUALITY_GOOD ? sample.value == text_code(value) : isnan(sample.value));
            if (sample.tag == tag)
                fprintf(stream, " %c=%s", "abg"[tag], sample.quality ? quality_name(sample.quality) : value);
        }
    fputc('|', stream);
}

static Status read_history(const char *first, const char *second, TableOptions options, char **found, Error *error) {
    const char *paths[] = {scratch_file("first.csv", first), second ? scratch_file("second.csv", second) : NULL};
    AUTO(Config) config = NULL;
    AUTO(HistoryFiles) files = NULL;
    AUTO_FREE char *mistakes = NULL;
    assert_int_equal(config_parse("site.yaml", yaml, strlen(yaml), &config, &mistakes), OK);
    TRY(history_files_open(paths, second ? 2 : 1, &options, &files, error));
    history_files_bind(files, config);
    size_t size = 0;
    AUTO(FILE) stream = open_memstream(found, &size);
    return history_files_stream(files, describe, stream, error);
}

static void assert_samples(const char *first, const char *second, TableOptions options, const char *expected) {
    AUTO_FREE char *found = NULL;
    assert_ok(read_history(first, second, options, &found, &error));
    if (!text_equal(found, expected))
        fail_msg("%.600s\ngives %.600s\n  not %.600s", first, found, expected);
}

static void assert_refused(const char *text, const char *words) {
    AUTO_FREE char *found = NULL;
    assert_error(read_history(text, NULL, (TableOptions){0}, &found, &error), REFUSED, words);
}

static const TableOptions defaults = {0};

TEST(every_layout_gives_the_same_samples) {
    assert_ok(zone_use("UTC", &error));
    static const char *const files[][2] = {
        {"time,a,b\n2024-03-14T06:10:00Z,1.5,2\n2024-03-14T06:11:00Z,3,4\n", NULL},
        {"Date;Time;A ;db10_b\n14.03.2024;06:11;3;4\n14.03.2024;06:10;1,5;2\n", NULL},
        {"time,a,b\n3/14/24 6:11 AM,3,4\n", "b,Zeit,a\n2,45365.256944,1.5\n4,45365.257639,\n"},
        {"time,a\n2024-03-14 06:10,1.5\n2024-03-14 06:11,3\n", "time,b\n2024-03-14 06:10,2\n2024-03-14 06:11,4\n"},
        {"x,y,z\na,2024-03-14 06:10,1.5\nb,2024-03-14 06:10,2\na,2024-03-14 06:11,3\nb,2024-03-14 06:11,4\n", NULL},
        {"x,y,z\na,2024-03-14 06:10,1.5\na,2024-03-14 06:11,3\nb,2024-03-14 06:10,2\nb,2024-03-14 06:11,4\n", NULL},
        {"\"VarName\";\"TimeString\";\"VarValue\";\"Validity\";\"Time_ms\"\n"
         "\"a\";\"14.03.2024 06:10:00\";1,5;1;45365256944,4\n\"b\";\"14.03.2024 06:10:00\";2;1;45365256944,4\n"
         "\"a\";\"14.03.2024 06:11:00\";3;1;45365257638,9\n\"b\";\"14.03.2024 06:11:00\";4;1;45365257638,9\n"
         "\"$RT_COUNT$\";5;;;\n",
         NULL},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_samples(files[i][0], files[i][1], defaults, "06:10:00 a=1.5 b=2|06:11:00 a=3 b=4|");
}

TEST(a_product_column_does_not_make_a_file_long) {
    assert_samples("time,grade,a\n2024-03-14 06:10,P2,1\n2024-03-14 06:11,104,2\n2024-03-14 06:12,P2,3\n"
                   "2024-03-14 06:13,P3,4\n2024-03-14 06:14,n/a,5\n",
                   NULL, defaults,
                   "06:10:00 a=1 g=P2|06:11:00 a=2 g=104|06:12:00 a=3 g=P2|06:13:00 a=4 g=P3|06:14:00 a=5 g=invalid|");
}

TEST(bad_cells_are_samples_of_bad_quality) {
    assert_samples("time,a,b\n2024-03-14 06:10,,1001\n2024-03-14 06:11,Bad,-200\nTotal,1,2\n", NULL,
                   (TableOptions){.missing = {-200}, .missing_count = 1},
                   "06:10:00 a=missing b=out_of_range|06:11:00 a=invalid b=invalid|");
}

TEST(a_value_logged_on_change_holds_until_a_bad_or_shutdown_row) {
    const TableOptions options = {.spacing = MINUTE};
    assert_samples(
        "tag,time,value,quality\na,2024-03-14 06:00,1,192\nb,2024-03-14 06:00,5,128\na,2024-03-14 06:02,2,0\n"
        "$RT_OFF$,2024-03-14 06:04,0,0\na,2024-03-14 06:30,3,192\n",
        NULL, options,
        "06:00:00 a=1 b=5|06:01:00 a=1 b=5|06:02:00 a=invalid b=5|06:03:00 b=5|06:04:00 b=missing|06:30:00 a=3|");
    assert_samples("tag,time,value\na,2024-03-14 06:00,1\nb,2024-03-14 06:01,2\n",
                   "tag,time,value\nb,2024-05-14 07:00,3\n", options, "06:00:00 a=1|06:01:00 a=1 b=2|07:00:00 b=3|");
    assert_samples("time,a,b\n2024-03-14 06:00,1,5\n2024-03-14 06:02,,6\n", NULL,
                   (TableOptions){.spacing = MINUTE, .logging = LOGGING_ON_CHANGE},
                   "06:00:00 a=1 b=5|06:01:00 a=1 b=5|06:02:00 a=1 b=6|");
}

TEST(a_row_that_the_file_ends_in_is_left_out) {
    assert_samples("time,a,b\n2024-03-14 06:10,125,2\n2024-03-14 06:11,12", NULL, defaults, "06:10:00 a=125 b=2|");
    assert_samples("time,a,b\n2024-03-14 06:10,125,2", NULL, defaults, "06:10:00 a=125 b=2|");
}

TEST(a_cyclic_value_does_not_bridge_an_outage) {
    assert_samples("tag,time,value\na,2024-03-14 06:00,1\na,2024-03-14 06:01,1\na,2024-03-14 06:02,1\n"
                   "a,2024-03-14 06:03,1\na,2024-03-14 09:00,2\n",
                   NULL, defaults, "06:00:00 a=1|06:01:00 a=1|06:02:00 a=1|06:03:00 a=1|09:00:00 a=2|");
}

TEST(a_slow_file_stays_current_among_the_rows_of_a_fast_one) {
    assert_samples("time,a\n2024-03-14 06:00,1\n2024-03-14 06:01,2\n2024-03-14 06:02,3\n",
                   "time,b\n2024-03-14 05:50,7\n2024-03-14 06:00,8\n", defaults,
                   "05:50:00 b=7|06:00:00 a=1 b=8|06:01:00 a=2 b=8|06:02:00 a=3 b=8|");
}

TEST(what_the_file_leaves_open_is_refused_with_the_option_that_settles_it) {
    const char *dates = "time,a\n01/02/2024 06:10,1\n";
    assert_refused(dates, ":2: no date shows whether '01/02/2024 06:10' has its day or its month first: give --dates");
    assert_samples(dates, NULL, (TableOptions){.date_order = DATES_MONTH_FIRST}, "06:10:00 a=1|");
    assert_refused("time,a\n13/02/2024,1\n02/14/2024,2\n", ":3: '02/14/2024' has its day and month in another order");

    const char *twice = "cut,logged,a\n2024-03-14 06:10,2024-03-14 07:00,1\n";
    assert_refused(twice, "'cut' and 'logged': name the right one with --time-column");
    assert_samples(twice, NULL, (TableOptions){.time_column = "logged"}, "07:00:00 a=1|");

    const char *back = "time,a\n2024-03-14 06:10,1\n2024-03-14 06:12,2\n2024-03-14 06:11,3\n";
    assert_refused(back, ":4: the time steps back");
    assert_samples(back, NULL, (TableOptions){.sort = true}, "06:10:00 a=1|06:11:00 a=3|06:12:00 a=2|");

    const char *bits = "tag,time,value,status\na,2024-03-14 06:10,1,0\nb,2024-03-14 06:10,2,1\n";
    assert_refused(bits, "--good-quality");
    assert_samples(bits, NULL, (TableOptions){.good_quality = "0"}, "06:10:00 a=1 b=invalid|");

    assert_refused("tag,time,value,quality\na,2024-03-14 06:10,1,0\na,2024-03-14 06:11,2,24\n", "0 and 24");
    const char *up = "tag,time,value,quality\na,2024-03-14 06:10,1,192\n";
    const char *down = "tag,time,value,quality\na,2024-03-15 06:10,0,0\n";
    char *unread = NULL;
    assert_error(read_history(up, down, defaults, &unread, &error), REFUSED, "--good-quality");
    assert_error(read_history(down, up, defaults, &unread, &error), REFUSED, "--good-quality");
    assert_error(read_history(up, down, (TableOptions){.good_quality = "1"}, &unread, &error), REFUSED, "lists");
    assert_samples(down, NULL, defaults, "06:10:00 a=0|");
    assert_samples(up, down, (TableOptions){.good_quality = "192", .logging = LOGGING_CYCLIC},
                   "06:10:00 a=1|06:10:00 a=invalid|");

    assert_refused("n,time,x\n1,2024-03-14,5\n2,2024-03-14,6\n3,2024-03-14,7\n4,2024-03-14,8\n", "--tag-column");
    assert_refused("time,a\n06:10,1\n", "no column holds their dates");
    assert_refused("time,a\n2024-02-28,1\n2024-02-30,2\n2024-03-01,3\n", ":3: '2024-02-30' is not a date");
    assert_ok(zone_use("Europe/Warsaw", &error));
    assert_refused("time,a\n2024-03-31 02:30,1\n", "--timezone");
}

static char *autumn_file(Time start, Duration step, size_t count, const char *format, bool newest_first,
                         bool long_form) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fputs(long_form ? "when,what,x\n" : "time,a,b\n", stream);
    for (size_t row = 0; row < count; row++) {
        const size_t i = newest_first ? count - 1 - row : row;
        const time_t seconds = (start + (Time)i * step) / SECOND;
        char stamp[64];
        struct tm fields;
        strftime(stamp, sizeof stamp, format, localtime_r(&seconds, &fields));
        fprintf(stream, long_form ? "%1$s,a,%2$zu\n%1$s,b,7\n" : "%s,%zu,7\n", stamp, i);
    }
    fclose(stream);
    return text;
}

TEST(local_times_pass_through_the_repeated_hour_in_any_layout) {
    static const char *const formats[] = {"%F %T", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M:%S %p", "%d-%b-%Y %R"};
    static const Duration steps[] = {MINUTE, 7 * MINUTE, 30 * MINUTE, HOUR};
    assert_ok(zone_use("Europe/Warsaw", &error));
    Random random = random_seeded(3, 0);
    Time change;
    assert_ok(time_parse("2024-10-27T01:00Z", &change, &error));
    for (int trial = 0; trial < 64; trial++) {
        const Duration step = steps[trial % 4];
        const Time start = change - 3 * HOUR - (Time)random_below(&random, 60) * MINUTE;
        const size_t count = (size_t)(8 * HOUR / step);
        AUTO_FREE char *clean = autumn_file(start, step, count, "%FT%T%z", false, false), *expected = NULL;
        AUTO_FREE char *local = autumn_file(start, step, count, formats[trial / 4 % 4], trial & 16, trial & 32);
        assert_ok(read_history(clean, NULL, defaults, &expected, &error));
        assert_samples(local, NULL, defaults, expected);
    }
}

TEST(the_spacing_comes_from_the_rows_before_a_time) {
    const char *path =
        scratch_file("spacing.csv", "time,a\n2024-03-14T06:00Z,1\n2024-03-14T06:07Z,1\n2024-03-14T06:14Z,1\n"
                                    "2024-03-14T06:14:01.003Z,1\n2024-03-14T06:14:02.001Z,1\n"
                                    "2024-03-14T06:14:03.002Z,1\n");
    AUTO(HistoryFiles) files = NULL;
    assert_ok(history_files_open(&path, 1, NULL, &files, &error));
    assert_int_equal(history_files_spacing(files, history_files_first(files) + MINUTE), 0);
    assert_int_equal(history_files_spacing(files, history_files_first(files) + 14 * MINUTE + 1), 7 * MINUTE);
    assert_int_equal(history_files_spacing(files, NEVER), SECOND);
}

TEST(the_spool_sorts_stably_across_many_runs) {
    enum { ENTRIES = 20000 };
    AUTO(Spool) spool = NULL;
    Random random = random_seeded(4, 0);
    assert_ok(spool_create(20000, &spool, &error));
    for (uint32_t i = 0; i < ENTRIES; i++) {
        void *room = NULL;
        const size_t size = 4 + random_below(&random, i % 5000 ? 60 : 400000);
        assert_ok(spool_add(spool, i < ENTRIES / 2 ? i / 20 : (Time)random_below(&random, 500), size, &room, &error));
        *(uint32_t *)memset(room, 1, size) = i;
    }
    for (int pass = 0; pass < 2; pass++) {
        SpoolEntry entry;
        int64_t last = -1;
        assert_ok(spool_rewind(spool, &error));
        for (int i = 0; i < ENTRIES; i++) {
            assert_ok(spool_next(spool, &entry, &error));
            const int64_t rank = entry.time * ENTRIES + *(const uint32_t *)entry.bytes;
            assert_true(rank > last);
            last = rank;
        }
        assert_ok(spool_next(spool, &entry, &error));
        assert_null(entry.bytes);
    }
}

RUN_TESTS(CASE(every_layout_gives_the_same_samples), CASE(a_product_column_does_not_make_a_file_long),
          CASE(bad_cells_are_samples_of_bad_quality), CASE(a_value_logged_on_change_holds_until_a_bad_or_shutdown_row),
          CASE(a_row_that_the_file_ends_in_is_left_out), CASE(a_cyclic_value_does_not_bridge_an_outage),
          CASE(a_slow_file_stays_current_among_the_rows_of_a_fast_one),
          CASE(what_the_file_leaves_open_is_refused_with_the_option_that_settles_it),
          CASE(local_times_pass_through_the_repeated_hour_in_any_layout),
          CASE(the_spacing_comes_from_the_rows_before_a_time), CASE(the_spool_sorts_stably_across_many_runs))
