/* record-past CONFIG DAYS: fills the config's store as if the service had watched a simulated plant until now, and
 * prints the engine's CPU time for a monitor's tick, training included, and for advice. Each line has one monitor, and
 * is a press if that follows the lab and otherwise a conveyor. */
#include <time.h>

#include "base/wall_clock.h"
#include "daemon/store/lab.h"
#include "tests/support/simulated.h"
#include "tests/support/stored.h"
#include "tests/support/testing.h"

typedef struct {
    Press *press; /* one of the two */
    Conveyor *conveyor;
    size_t count;
    uint32_t tags[PRESS_SIGNAL_COUNT];
} Machine;

static Machine machine_for(const Config *config, size_t monitor, Time start) {
    const MonitorConfig *watching = &config->monitors.items[monitor];
    const uint64_t seed = 7000 + monitor;
    const bool is_press = watching->kind == MONITOR_LAB;
    Machine machine = {.press = is_press ? press_create((PressSettings){.seed = seed, .start = start}) : NULL,
                       .conveyor = is_press ? NULL : conveyor_create((ConveyorSettings){.seed = seed, .start = start}),
                       .count = is_press ? (size_t)PRESS_SIGNAL_COUNT : (size_t)CONVEYOR_SIGNAL_COUNT};
    for (size_t i = 0; i < machine.count; i++) {
        AUTO_FREE char *name = text_format("%s.%s", config->lines.items[watching->line].name,
                                           (is_press ? press_signals : conveyor_signals)[i].name);
        assert_true(config_find_tag(config, name) != NONE);
        machine.tags[i] = (uint32_t)config_find_tag(config, name);
    }
    return machine;
}

static void store_estimate(void *writer, size_t monitor, const Estimate *estimate) {
    store_writer_estimate(writer, monitor, estimate);
}

static void store_alert(void *writer, const AlertEvent *event) {
    store_writer_alert(writer, event);
}

static void store_round(void *writer, size_t monitor, const Round *round, ModelSet *set) {
    store_writer_round(writer, monitor, round, set);
}

static void store_record(void *writer, const Record *record) {
    store_writer_keep(writer, record);
}

static void read_machines(const Config *config, const Machine *machines, SampleBatch *batch, Sample *samples) {
    for (const Machine *machine = machines; machine < machines + config->monitors.count; machine++) {
        const double *values = machine->press ? press_read(machine->press, batch->time)->values
                                              : conveyor_read(machine->conveyor, batch->time)->values;
        for (size_t i = 0; i < machine->count; i++)
            samples[batch->count++] = (Sample){values[i], machine->tags[i], QUALITY_GOOD};
    }
}

static void enter_results(const Config *config, const Machine *machines, Playback *playback, Store *store, Time now) {
    for (size_t monitor = 0; monitor < config->monitors.count; monitor++)
        for (LabResult result; machines[monitor].press && press_lab_result(machines[monitor].press, &result);) {
            result.monitor = monitor;
            result.reported = now;
            result = playback_lab(playback, result);
            assert_ok(store_lab_add(store, config, &result, &error));
        }
}

static double cpu_seconds(void) {
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return (double)spent.tv_sec + 1e-9 * (double)spent.tv_nsec;
}

/* NaN if the first monitor gives none now. */
static double time_advice(const Config *config, Playback *playback, Time now) {
    AUTO(json_t) request = json_pack("{ss ss}", "command", "advise", "monitor", config->monitors.items[0].name);
    AUTO(json_t) reply = NULL;
    Error refusal;
    const double start = cpu_seconds();
    return playback_request(playback, now, request, &reply, &refusal) == OK ? cpu_seconds() - start : NAN;
}

static void record(const Config *config, Duration length) {
    const Duration period = config->links.items[0].period;
    const Time end = time_floor(wall_clock_now(), period), start = end - length;
    AUTO(StoreWriter) writer = started_writer(config->state_dir, config, start, NULL);
    AUTO(Store) store = opened_store(config->state_dir, STORE_WRITE);
    AUTO_FREE Machine *machines = NEW(Machine, config->monitors.count);
    AUTO_FREE Sample *samples = NEW(Sample, config->tags.count);
    for (size_t i = 0; i < config->monitors.count; i++)
        machines[i] = machine_for(config, i, start);
    const PlaybackOptions options = {.context = writer,
                                     .estimated = store_estimate,
                                     .alerted = store_alert,
                                     .reviewed = store_round,
                                     .kept = store_record,
                                     .remember = 30 * DAY};
    AUTO(Playback) playback = NULL;
    assert_ok(playback_create(config, &options, &playback, &error));
    double advice = NAN;
    for (Time now = start; now < end; now += period) {
        SampleBatch batch = {.time = now, .samples = samples};
        read_machines(config, machines, &batch, samples);
        enter_results(config, machines, playback, store, now);
        playback_samples(playback, &batch);
        store_writer_samples(writer, &batch);
        if (now % HOUR == 0 && end - now < DAY)
            advice = fmax(advice, time_advice(config, playback, now));
        if (now % (10 * MINUTE) == 0)
            assert_ok(store_writer_flush(writer, &error));
    }
    printf("%g %g\n", cpu_seconds() * (double)period / (double)length / (double)config->monitors.count, advice);
    settle_store(writer, config);
}

int main(int argc, char **argv) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    double days;
    if (argc != 3 || !number_parse(argv[2], &days) || config_load(argv[1], &config, &mistakes) != OK) {
        fputs(mistakes ? mistakes : "Usage: record-past CONFIG DAYS\n", stderr);
        return REFUSED;
    }
    record(config, (Duration)days * DAY);
    return OK;
}
