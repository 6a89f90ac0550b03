#include <math.h>

#include "base/random.h"
#include "daemon/engine/playback/sample_log.h"
#include "tests/support/testing.h"

enum { TAGS = 60, BATCHES = 12000, UNWANTED = 7 };

/* Runs of batches have the same tags, and some have texts. */
static size_t batch_at(Time time, Sample *samples, const char **texts) {
    Random random = random_seeded((uint64_t)time / 5, 0);
    size_t count = 0;
    for (uint32_t tag = 0; tag < TAGS; tag++)
        if (tag == 0 || random_uniform(&random) < 0.8) {
            texts[count] = tag == 0 ? (time % 2 ? "odd" : "even") : NULL;
            samples[count++] = (Sample){(double)time + tag / 64.0, tag, (uint8_t)((time + tag) % QUALITY_COUNT)};
        }
    return count;
}

static void check_batch(void *next, const SampleBatch *batch) {
    Sample samples[TAGS];
    const char *texts[TAGS];
    assert_int_equal(batch->time, (*(Time *)next)++);
    size_t seen = 0;
    for (size_t i = 0, count = batch_at(batch->time, samples, texts); i < count; i++)
        if (samples[i].tag != UNWANTED) {
            const Sample *read = &batch->samples[seen++];
            assert_true(read->tag == samples[i].tag && read->value == samples[i].value &&
                        read->quality == samples[i].quality);
        }
    assert_int_equal(batch->count, seen);
    assert_true(text_equal(batch->texts ? batch->texts[0] : NULL, batch->time % 3 ? NULL : texts[0]));
}

TEST(it_gives_back_what_it_was_given_with_or_without_a_temporary_file) {
    const char *const folders[] = {scratch_path(""), scratch_path("absent")};
    bool wanted[TAGS];
    for (size_t tag = 0; tag < TAGS; tag++)
        wanted[tag] = tag != UNWANTED;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        setenv("TMPDIR", folders[i], 1);
        SampleLog *log = sample_log_create(NEVER, NULL);
        for (Time time = 1; time <= BATCHES; time++) {
            Sample samples[TAGS];
            const char *texts[TAGS];
            sample_log_add(log,
                           &(SampleBatch){time, 1, samples, batch_at(time, samples, texts), time % 3 ? NULL : texts});
        }
        const Archive archive = sample_log_archive(log);
        assert_int_equal(archive.first(log, wanted), 1);
        Random random = random_seeded(1, 1);
        for (int read = 0; read < 100; read++) {
            Time next = 1 + (Time)random_below(&random, BATCHES);
            const Time to = next + (Time)random_below(&random, 300);
            assert_ok(archive.read(log, wanted, next, to, check_batch, &next, &error));
            assert_int_equal(next, MIN(to, BATCHES) + 1);
        }
        sample_log_destroy(log);
    }
}

RUN_TESTS(CASE(it_gives_back_what_it_was_given_with_or_without_a_temporary_file))
