#include "base/wall_clock.h"
#include "drivers/table/lab_sheet.h"

#include "tests/support/testing.h"

typedef struct {
    LabResults results;
    LabSheetCounts counts;
} Read;

static void read_release(Read *read) {
    free(read->results.items);
}
#define AUTO_READ __attribute__((cleanup(read_release))) Read

static Status read_sheet(const char *mapping, const char *text, Read *read, Error *error) {
    AUTO_FREE char *yaml =
        text_format("tags: {a: }\nmonitors: {m: {target: lab, units: mm, inputs: [a], lab: {%s}}}", mapping);
    AUTO_FREE char *mistakes = NULL;
    AUTO(Config) config = NULL;
    assert_int_equal(config_parse("site.yaml", yaml, strlen(yaml), &config, &mistakes), OK);
    TRY(zone_use("UTC", error));
    const LabSheetRequest request = {scratch_file("lab.csv", text), config, {&(size_t){0}, 1, 1}, NULL, false};
    return lab_sheet_read_all(&request, &read->results, &read->counts, error);
}

TEST(results_come_in_reported_order_and_dropped_rows_are_counted) {
    AUTO_READ read = {0};
    assert_ok(
        read_sheet("",
                   "time,reported,value\n2024-03-14 06:00,2024-03-16 06:00,1\n2024-03-14 07:00,2024-03-14 09:00,2\n"
                   "2024-03-14 07:00,2024-03-14 09:00,2\n2024-03-14 08:00,2024-03-14 07:00,3\n"
                   "2024-03-14 09:00,,4\n2024-03-14 10:00,2024-03-14 11:00,n/a\nMean,,2.4\n",
                   &read, &error));
    assert_memory_equal(&read.counts,
                        (&(LabSheetCounts){.read = 7,
                                           .used = 3,
                                           .without_time = 1,
                                           .without_value = 1,
                                           .without_report = 1,
                                           .reported_early = 1,
                                           .loss = read.counts.loss,
                                           .loss_line = 5}),
                        sizeof read.counts);
    assert_near(read.results.items[0].value, 2, 0);
    assert_near(read.results.items[2].value, 1, 0);
}

TEST(a_sites_own_sheet_is_read_by_its_mapping) {
    AUTO_READ read = {0};
    assert_ok(read_sheet("columns: {time: [Date, Cut], value: [IB1, IB2, IB3], product: Grade, id: Sample},"
                         "only: {Test: conditioned}, reported_after: 4h",
                         "Lab report, March\n\nSample;Date;Cut;Grade;Test;IB1;IB2;IB3\n"
                         "S2;14.03.2024;10:10;P2-22;Conditioned;0,5;;\nS2;14.03.2024;10:10;P2-22;hot;0,3;0,3;0,3\n"
                         "S1;14.03.2024;06:10;P2-18;conditioned;0,4;glue failed;0,5\n",
                         &read, &error));
    assert_int_equal(read.counts.filtered, 1);
    assert_int_equal(read.results.count, 2);
    const LabResult *first = &read.results.items[0];
    assert_string_equal(time_iso(first->sampled).text, "2024-03-14T06:10:00Z");
    assert_int_equal(first->reported - first->sampled, 4 * HOUR);
    assert_int_equal(first->specimen_count, 2);
    assert_near(first->value, 0.45, 1e-12);
    assert_string_equal(first->unclear, "glue failed");
    assert_string_equal(first->product, "P2-18");
    assert_string_equal(first->sample_id, "S1");
}

TEST(no_result_is_known_sooner_than_the_sheet_shows) {
    AUTO_READ read = {0};
    assert_error(read_sheet("", "time,value\n2024-03-14 06:00,1\n", &read, &error), REFUSED, "--reported-after");
    assert_ok(read_sheet("", "date,time,reported,value\n2024-03-14,23:00,02:00,1\n", &read, &error));
    assert_string_equal(time_iso(read.results.items[0].reported).text, "2024-03-15T02:00:00Z");
    assert_ok(read_sheet("", "time,reported,value\n2024-03-20 06:00,2024-03-20,1\n", &read, &error));
    assert_string_equal(time_iso(read.results.items[1].reported).text, "2024-03-21T00:00:00Z");
}

TEST(a_specimen_that_is_no_plain_number_is_kept_as_written) {
    AUTO_READ read = {0};
    assert_ok(read_sheet("reported_after: 1h, missing: [pending]",
                         "time;Sample ID;m 1;m 2;m 3;m 4\n2024-03-14 06:00;A;0,41;<0,05;0,12*;0,40\n"
                         "2024-03-14 07:00;B;blown;;;\n2024-03-14 08:00;C;0,4;-;0,5;Pending\n",
                         &read, &error));
    assert_string_equal(read.results.items[0].unclear, "<0,05; 0,12*");
    assert_near(read.results.items[0].value, 0.245, 1e-12);
    assert_string_equal(read.results.items[0].sample_id, "A");
    assert_true(isnan(read.results.items[1].value));
    assert_string_equal(read.results.items[2].unclear, "");
    assert_near(read.results.items[2].value, 0.45, 1e-12);
}

TEST(specimens_are_found_by_name_unless_that_is_in_doubt) {
    AUTO_READ read = {0};
    assert_ok(
        read_sheet("reported_after: 1h", "time,M #2,m [mm] 1,m,m mean\n2024-03-14 06:00,1,2,9,9\n", &read, &error));
    assert_near(read.results.items[0].value, 1.5, 0);
    assert_error(read_sheet("", "time,m1,m2,m24\n2024-03-14 06:00,1,2,9\n", &read, &error), REFUSED, "not clear");
    assert_error(read_sheet("", "time,m (dry),m (wet)\n2024-03-14 06:00,1,2\n", &read, &error), REFUSED, "not clear");
}

TEST(a_column_in_other_units_is_refused) {
    AUTO_READ read = {0};
    assert_error(read_sheet("reported_after: 1h", "time,m (cm)\n2024-03-14 06:00,1\n", &read, &error), REFUSED,
                 "write its results in mm");
    assert_error(
        read_sheet("reported_after: 1h", "time,m\n2024-03-14 06:00,1 cm\n2024-03-14 07:00,2 cm\n", &read, &error),
        REFUSED, "in other units");
    assert_int_equal(read.results.count, 0);
}

RUN_TESTS(CASE(a_column_in_other_units_is_refused), CASE(specimens_are_found_by_name_unless_that_is_in_doubt),
          CASE(results_come_in_reported_order_and_dropped_rows_are_counted),
          CASE(a_sites_own_sheet_is_read_by_its_mapping), CASE(no_result_is_known_sooner_than_the_sheet_shows),
          CASE(a_specimen_that_is_no_plain_number_is_kept_as_written))
