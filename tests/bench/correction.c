/* How long the correction of a lab result holds up the engine's thread, for a monitor trained on 1,000 simulated
 * results. */
#include <math.h>
#include <time.h>

#include "base/random.h"
#include "daemon/engine/engine.h"
#include "daemon/engine/playback/sample_log.h"
#include "tests/support/alert_log.h"

enum { INPUTS = 11, RESULTS = 1000, MINUTES_A_RESULT = 20 };

typedef struct {
    Config *config;
    Engine *engine;
    Archive archive;
    ARRAY(FrameJob *) fetches;
    TrainingJob *training;
    Time now;
    double longest, elsewhere; /* ms: of one call of the engine; of all jobs but trainings */
} Bench;

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

#define TIMED(bench, call)                                                                                             \
    do {                                                                                                               \
        const double started = milliseconds();                                                                         \
        call;                                                                                                          \
        (bench)->longest = fmax((bench)->longest, milliseconds() - started);                                           \
    } while (0)

static void on_estimate(void *bench, size_t monitor, const Estimate *estimate) {
    (void)bench, (void)monitor, (void)estimate;
}

static void on_alert(void *bench, const AlertEvent *event) {
    (void)bench, (void)event;
}

static void on_round(void *bench, size_t monitor, const Round *round, ModelSet *set) {
    (void)bench, (void)monitor, (void)set;
    printf("  round: %s, %zu rows\n", verdict_name(round->verdict), round->rows);
}

static void on_record(void *bench, const Record *record) {
    (void)bench, (void)record;
}

static void on_fetch(void *bench, FrameJob *job) {
    PUSH(((Bench *)bench)->fetches, job);
}

static void on_train(void *bench, TrainingJob *job) {
    ((Bench *)bench)->training = job;
}

/* As the service's other threads would. */
static void run_jobs(Bench *bench) {
    for (int tick = 0; tick < 4; tick++) {
        TIMED(bench, engine_advance(bench->engine, bench->now += MINUTE));
        bench->now++;
        for (size_t i = 0; i < bench->fetches.count; i++) {
            const double start = milliseconds();
            frame_job_fill(bench->fetches.items[i], bench->config, &bench->archive);
            bench->elsewhere += milliseconds() - start;
            TIMED(bench, engine_frames(bench->engine, bench->now, bench->fetches.items[i]));
        }
        bench->fetches.count = 0;
        AUTO(TrainingJob) job = TAKE(bench->training);
        const TrainingOutcome outcome = job ? training_run(job) : (TrainingOutcome){0};
        model_set_prepare(outcome.set);
        if (job)
            TIMED(bench, engine_trained(bench->engine, bench->now, 0, outcome));
    }
}

static void record_history(Bench *bench, SampleLog *log, LabResults *results) {
    Random random = random_seeded(1, 0);
    for (int64_t minute = 1; minute <= (int64_t)RESULTS * MINUTES_A_RESULT; minute++, bench->now += MINUTE) {
        Sample samples[INPUTS];
        for (uint32_t i = 0; i < INPUTS; i++)
            samples[i] = (Sample){random_normal(&random), i, QUALITY_GOOD};
        sample_log_add(log, &(SampleBatch){bench->now, MINUTE, samples, INPUTS, NULL});
        const double value = 10 + tanh(samples[0].value) + samples[1].value / 2 + 0.3 * random_normal(&random);
        if (minute % MINUTES_A_RESULT == 0)
            PUSH(*results, (LabResult){.id = minute, .sampled = bench->now, .reported = bench->now, .value = value});
    }
}

int main(void) {
    AUTO(Config) config =
        config_from_text("tags: {a: , b: , c: , d: , e: , f: , g: , h: , i: , j: , k: }\n"
                         "monitors: {m: {target: lab, period: 1min, inputs: [a, b, c, d, e, f, g, h, i, j, k]}}");
    SampleLog *log = sample_log_create(NEVER, NULL);
    Bench bench = {config, .archive = sample_log_archive(log), .now = 20000 * DAY};
    LabResults results = {0};
    record_history(&bench, log, &results);
    const EngineOutputs outputs = {.context = &bench,
                                   .estimated = on_estimate,
                                   .alerted = on_alert,
                                   .reviewed = on_round,
                                   .keep = on_record,
                                   .fetch = on_fetch,
                                   .train = on_train};
    bench.engine =
        engine_create(config, &outputs, &(EnginePast){.results = &results, .archive = bench.archive}, bench.now);
    run_jobs(&bench);
    for (size_t i = 0; i < 3; i++) {
        LabResult wrong = results.items[100 + i], right = wrong;
        wrong.standing = LAB_CORRECTED;
        right.id++;
        right.value += 0.1;
        right.reported = bench.now;
        bench.longest = bench.elsewhere = 0;
        TIMED(&bench, (engine_lab(bench.engine, bench.now, &wrong), engine_lab(bench.engine, bench.now, &right)));
        run_jobs(&bench);
        printf("A correction and its retraining: the longest call of the engine took %.2f ms (target 2), other threads "
               "%.0f ms\n",
               bench.longest, bench.elsewhere);
    }
    engine_destroy(bench.engine);
    sample_log_destroy(log);
    free(results.items);
    free(bench.fetches.items);
    return 0;
}
