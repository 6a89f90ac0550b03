#include "base/random.h"
#include "daemon/engine/lab/admission.h"
#include "tests/support/alert_log.h"

#include "tests/support/testing.h"

static const char CONFIG[] = "tags: {glue: }\nlines: {press: {inputs: [glue], properties: {IB: , TS: }}}\n";
#define START (20000 * DAY)

/* As the store would. Returns how many entries that made. */
static size_t import(const Config *config, LabResults *record, const LabResults *rows, OfferKind kind) {
    LabAdmission admission;
    const int64_t before = (int64_t)record->count;
    assert_ok(lab_admit(config, record, rows, kind, START + 100 * DAY, &admission, &error));
    for (size_t i = 0; i < admission.entries.count; i++) {
        LabResult entry = admission.entries.items[i];
        entry.id = before - entry.id;
        entry.replaces = entry.replaces < 0 ? before - entry.replaces : entry.replaces;
        if (entry.replaces)
            record->items[entry.replaces - 1].standing = LAB_CORRECTED;
        PUSH(*record, entry);
    }
    admission_release(&admission);
    return admission.entries.count;
}

static void assert_record_is_sheet(const LabResults *record, const LabResults *rows) {
    size_t standing = 0;
    for (const LabResult *entry = record->items; entry < record->items + record->count; entry++) {
        bool listed = entry->standing > LAB_HELD;
        standing += !listed;
        for (const LabResult *row = rows->items; row < rows->items + rows->count; row++)
            listed |= row->monitor == entry->monitor && row->sampled == entry->sampled && row->value == entry->value;
        assert_true(listed);
    }
    assert_int_equal(standing, rows->count);
}

static LabResult row_of(size_t monitor, Time cut, double value, const char *id) {
    LabResult row = {
        .monitor = monitor, .sampled = cut, .reported = cut + DAY, .specimens = {value}, .specimen_count = 1};
    lab_result_average(&row);
    snprintf(row.sample_id, sizeof row.sample_id, "%s", id);
    return row;
}

TEST(the_record_follows_a_sheet_through_random_edits) {
    AUTO(Config) config = config_from_text(CONFIG);
    for (uint64_t seed = 0; seed < 40; seed++) {
        Random random = random_seeded(seed, 1);
        AUTO_RESULTS record = {0};
        AUTO_RESULTS rows = {0};
        for (int save = 0; save < 60; save++) {
            const size_t boards = rows.count / 2, board = (size_t)(random_uniform(&random) * (double)boards);
            const double choice = random_uniform(&random), value = 0.4 + floor(3 * random_uniform(&random)) / 10;
            const Time cut = START + (Time)(choice < 0.3 || !boards ? boards : board) * 6 * HOUR;
            for (size_t monitor = 0; monitor < 2; monitor++) {
                if (choice < 0.3 || !boards) {
                    PUSH(rows, row_of(monitor, cut, value, seed % 2 ? number_text((double)(boards % 4)).text : ""));
                    continue;
                }
                LabResult *row = &rows.items[2 * board + monitor];
                if (choice < 0.6 && seed % 2)
                    row->sampled = cut + (Time)(value * 100) * MINUTE;
                else if (monitor == (choice < 0.8))
                    row->value = row->specimens[0] = value;
            }
            import(config, &record, &rows, OFFER_RESAVED);
            assert_record_is_sheet(&record, &rows);
            assert_int_equal(import(config, &record, &rows, OFFER_RESAVED), 0);
        }
    }
}

TEST(a_day_that_the_first_release_took_for_corrected_comes_back) {
    AUTO(Config) config = config_from_text(CONFIG);
    AUTO_RESULTS record = {0};
    AUTO_RESULTS rows = {0};
    for (int64_t day = 0; day < 2; day++) {
        LabResult entry = row_of(0, START + day * DAY, day ? 0.4 : 0.5, "1");
        PUSH(rows, entry);
        entry.id = day + 1;
        entry.replaces = day;
        entry.standing = day ? LAB_ACCEPTED : LAB_CORRECTED;
        strcpy(entry.author, IMPORT_AUTHOR);
        PUSH(record, entry);
    }
    assert_int_equal(import(config, &record, &rows, OFFER_SHEET), 1);
    assert_record_is_sheet(&record, &rows);
    assert_int_equal(import(config, &record, &rows, OFFER_RESAVED), 0);
}

RUN_TESTS(CASE(the_record_follows_a_sheet_through_random_edits),
          CASE(a_day_that_the_first_release_took_for_corrected_comes_back))
