/* What a lab monitor keeps between ticks and restarts. */
#include <math.h>

#include "daemon/engine/lab/frame_record.h"
#include "daemon/engine/lab/round_state.h"
#include "tests/support/testing.h"

TEST(a_frame_that_the_first_release_kept_is_read_and_written_alike) {
    const struct {
        uint64_t definition, lags;
        double key;
        int64_t time, spacing, line;
        char product[64];
        double features[2];
    } released = {UINT64_MAX - 5, 77, 0x1p52 + 3, 20000 * DAY + 1, MINUTE, LINE_SETTLING, "P2-18", {-1.5, NAN}};
    StoredFrame frame;
    AUTO_FREE double *features = NULL;
    size_t count, size;
    assert_true(frame_record_read(&released, sizeof released, &frame, &features, &count));
    assert_true(frame.definition == UINT64_MAX - 5 && frame.key == (INT64_C(1) << 52) + 3 &&
                frame.time == 20000 * DAY + 1);
    assert_true(frame.line == LINE_SETTLING && count == 2 && features[0] == -1.5 && isnan(features[1]));
    assert_string_equal(frame.product, "P2-18");
    AUTO_FREE char *bytes = frame_record_write(&frame, features, count, &size);
    assert_int_equal(size, sizeof released);
    assert_memory_equal(bytes, &released, size);

    double *unread = NULL;
    assert_false(frame_record_read(bytes, 111, &frame, &unread, &count));
    bytes[44] = 1;
    assert_false(frame_record_read(bytes, size, &frame, &unread, &count));
}

TEST(a_wanted_retuning_is_forgotten_only_when_one_that_started_after_it_is_done) {
    for (RoundState state = ROUND_IDLE; state <= ROUND_SUPERSEDED; state++) {
        const RoundState wanted = round_next(state, ROUND_ON_RETUNE_WANTED);
        assert_int_equal(round_has_job(wanted), round_has_job(state));
        for (RoundEvent event = ROUND_ON_RETUNE_WANTED; event <= ROUND_ON_MODELS_CHANGED; event++)
            assert_true(round_needs_retuning(round_next(wanted, event)));
        const RoundState started = round_next(round_next(wanted, ROUND_ON_JOB_DONE), ROUND_ON_JOB_STARTED);
        assert_int_equal(round_next(started, ROUND_ON_JOB_FAILED), ROUND_DUE);
        assert_int_equal(round_next(started, ROUND_ON_JOB_DONE), ROUND_IDLE);
    }
}

RUN_TESTS(CASE(a_frame_that_the_first_release_kept_is_read_and_written_alike),
          CASE(a_wanted_retuning_is_forgotten_only_when_one_that_started_after_it_is_done))
