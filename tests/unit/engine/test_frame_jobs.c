#include "daemon/engine/frame.h"
#include "daemon/engine/playback/sample_log.h"
#include "tests/support/configs.h"

#include "tests/support/testing.h"

static FrameJob *job_for(const Time *times, size_t count) {
    FrameJob *job = frame_job_create(0, &(Lags){0}, count);
    for (size_t i = 0; i < count; i++)
        job->times[i] = times[i];
    return job;
}

static void do_nothing(void *data) {
    (void)data;
}

TEST(a_job_takes_the_frames_of_another_only_if_that_is_all_it_needs) {
    AUTO(Config) config = config_from_text("tags: {a: {period: 1min}}\nmonitors: {m: {target: lab, inputs: [a]}}");
    SampleLog *log = sample_log_create(NEVER, NULL);
    for (int minute = 0; minute < 10; minute++)
        sample_log_add(log, &(SampleBatch){DAY + minute * MINUTE, MINUTE, &(Sample){minute, 0, QUALITY_GOOD}, 1, NULL});
    const Archive archive = sample_log_archive(log);
    AUTO(FrameJob) filled = job_for((const Time[]){DAY + 2 * MINUTE, DAY + 5 * MINUTE, DAY + 7 * MINUTE}, 3);
    frame_job_fill(filled, config, &archive);
    sample_log_destroy(log);

    AUTO(FrameJob) some = job_for((const Time[]){DAY + 7 * MINUTE, DAY + 2 * MINUTE}, 2);
    assert_true(frame_job_fill_from(some, filled, config));
    assert_near(some->frames[0].features[0], 7, 0);
    assert_near(some->frames[1].features[0], 2, 0);

    AUTO(FrameJob) other = job_for((const Time[]){DAY + 2 * MINUTE, DAY + 3 * MINUTE}, 2);
    assert_false(frame_job_fill_from(other, filled, config));

    AUTO(FrameJob) with_task = job_for(NULL, 0);
    with_task->task.run = do_nothing;
    assert_false(frame_job_fill_from(with_task, filled, config));
}

RUN_TESTS(CASE(a_job_takes_the_frames_of_another_only_if_that_is_all_it_needs))
