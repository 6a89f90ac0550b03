/* A line's properties informing each other, given simulated results directly. */
#include "daemon/engine/lab/companions.h"

#include "base/random.h"
#include "tests/support/alert_log.h"
#include "tests/support/testing.h"

static const char CONFIG[] = "tags: {glue: {period: 1min}}\n"
                             "lines:\n"
                             "  one: {inputs: [glue], properties: {slow: {}, quick: {}}}\n"
                             "  two: {inputs: [glue], properties: {apart: {}}}\n";

enum { SLOW, QUICK, APART, PROPERTIES, BOARDS = 600 };
#define GAP (4 * HOUR)

typedef struct {
    WatchedResult results[PROPERTIES][BOARDS];
    double unseen[BOARDS];
} LabRecord;

/* Each is estimated at 10, and tested with a noise of 0.3. `slow` follows an unseen cause and is reported after a day;
 * the others follow it by `link` and take an hour. `memory` is the cause's correlation from board to board. */
static LabRecord *record_of(uint64_t seed, double link, double memory) {
    LabRecord *record = NEW(LabRecord, 1);
    Random random = random_seeded(seed, 0);
    double unseen = 0;
    for (size_t board = 0; board < BOARDS; board++) {
        record->unseen[board] = unseen = memory * unseen + 0.3 * sqrt(1 - memory * memory) * random_normal(&random);
        for (size_t i = 0; i < PROPERTIES; i++)
            record->results[i][board] =
                (WatchedResult){.sampled = (Time)board * GAP,
                                .reported = (Time)board * GAP + (i == SLOW ? DAY : HOUR),
                                .value = 10 + (i == SLOW ? 1 : link) * unseen + 0.3 * random_normal(&random),
                                .estimate = 10,
                                .deviation = 0.42};
    }
    return record;
}

/* From what had been reported when that board was cut. */
static double shift_at(Companions *companions, const LabRecord *record, size_t monitor, size_t board) {
    for (size_t i = 0; i < PROPERTIES; i++)
        companions_take(companions, i, record->results[i], board - (i == SLOW ? DAY / GAP : 0));
    return 10 * companions_share(companions, monitor, (Time)board * GAP);
}

/* The squared error of `slow` with the shifts, as a share of that without; and the same for the shifts alone. */
typedef struct {
    double error, shifts;
} Shares;

static Shares study(double link, double memory) {
    AUTO(Config) config = config_from_text(CONFIG);
    Companions *companions = companions_create(config);
    double plain = 0, error = 0, shifts = 0;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        AUTO_FREE LabRecord *record = record_of(seed, link, memory);
        for (size_t board = 100; board < BOARDS; board += 3) {
            const double shift = shift_at(companions, record, SLOW, board);
            plain += pow(record->unseen[board], 2);
            error += pow(record->unseen[board] - shift, 2);
            shifts += shift * shift;
            assert_near(companions_share(companions, APART, (Time)board * GAP), 0, 0);
        }
    }
    companions_destroy(companions);
    return (Shares){error / plain, shifts / plain};
}

TEST(a_quick_test_informs_a_slow_one_whichever_way_they_are_linked) {
    assert_between(study(1, 0.95).error, 0, 0.6);
    assert_between(study(-1, 0.95).error, 0, 0.6);
}

TEST(unrelated_properties_leave_each_other_alone) {
    assert_between(study(0, 0.5).shifts, 0, 0.02);
}

TEST(what_the_tests_of_one_board_share_says_nothing_of_the_next) {
    assert_between(study(1, 0).shifts, 0, 0.02);
}

TEST(a_wrong_result_pulls_little_and_is_undone_and_a_shift_fades) {
    AUTO(Config) config = config_from_text(CONFIG);
    Companions *companions = companions_create(config);
    AUTO_FREE LabRecord *record = record_of(1, 1, 0.95);
    WatchedResult *last = &record->results[QUICK][BOARDS - 1];
    last->held = true;
    const double without = shift_at(companions, record, SLOW, BOARDS);
    last->value = 1000;
    last->held = false;
    assert_between(shift_at(companions, record, SLOW, BOARDS) - without, 0.01, 0.3);
    last->held = true;
    assert_near(shift_at(companions, record, SLOW, BOARDS), without, 0);
    assert_near(companions_share(companions, SLOW, BOARDS * GAP + 30 * DAY), 0, 1e-6);
    companions_destroy(companions);
}

RUN_TESTS(CASE(a_quick_test_informs_a_slow_one_whichever_way_they_are_linked),
          CASE(unrelated_properties_leave_each_other_alone),
          CASE(what_the_tests_of_one_board_share_says_nothing_of_the_next),
          CASE(a_wrong_result_pulls_little_and_is_undone_and_a_shift_fades))
