/* Runs a simulated press and a conveyor through the engine into a store, and times the engine and each of the
 * dashboard's views. A folder given as an argument keeps the stores, which end now. */
#include "base/wall_clock.h"
#include "daemon/store/lab.h"
#include "daemon/web/views.h"
#include "tests/support/simulated.h"
#include "tests/support/stored.h"
#include "tests/support/testing.h"

#define PERIOD (5 * SECOND)

static void store_estimate(void *writer, size_t monitor, const Estimate *estimate) {
    store_writer_estimate(writer, monitor, estimate);
}

static void store_alert(void *writer, const AlertEvent *event) {
    store_writer_alert(writer, event);
}

static void store_round(void *writer, size_t monitor, const Round *round, ModelSet *set) {
    store_writer_round(writer, monitor, round, set);
}

static void store_batch(void *writer, const SampleBatch *batch) {
    store_writer_samples(writer, batch);
}

static void store_results(const char *folder, const Config *config, Time start, Time end) {
    AUTO(Store) store = opened_store(folder, STORE_WRITE);
    AUTO(Press) press = press_create((PressSettings){.seed = 1, .start = start});
    for (Time now = start; now < end; now += MINUTE) {
        press_read(press, now);
        for (LabResult result; press_lab_result(press, &result);)
            assert_ok(store_lab_add(store, config, &result, &error));
    }
}

static void record(const char *folder, const Config *config, Time start, Time end) {
    AUTO(StoreWriter) writer = started_writer(folder, config, start, NULL);
    AUTO(Press) press = press_create((PressSettings){.seed = 1, .start = start});
    AUTO(Conveyor)
    conveyor = conveyor_create(
        (ConveyorSettings){.seed = 1, .start = start, .wear = {.size = 0.09, .from = end - 6 * DAY, .ramp = 6 * DAY}});
    AUTO(Playback) playback = NULL;
    AUTO_FREE bool *all = NEW(bool, config->tags.count);
    memset(all, true, config->tags.count);
    assert_ok(playback_create(
        config,
        &(PlaybackOptions){
            .context = writer, .estimated = store_estimate, .alerted = store_alert, .reviewed = store_round},
        &playback, &error));
    const Archive *log = playback_archive(playback);
    const Time began = boot_clock_now();
    for (Time now = start; now < end; now += PERIOD) {
        if (config->monitors.items[0].target == NONE)
            feed_press(playback, config, press, now);
        else
            feed_conveyor(playback, config, conveyor, now);
        assert_ok(log->read(log->context, all, now, now, store_batch, writer, &error));
        if (now % DAY == 0)
            assert_ok(store_writer_flush(writer, &error));
    }
    printf("%s, simulated: %.1f us a step, with training and storing\n", config->monitors.items[0].name,
           (double)(boot_clock_now() - began) * PERIOD / (double)(end - start));
    assert_ok(store_writer_flush(writer, &error));
}

static void time_views(const char *folder, const Config *config, Time end) {
    static const struct {
        const char *name;
        View *view;
    } views[] = {{"trend", view_trend}, {"results", view_results}, {"risk", view_risk}, {"alert log", view_alert_log}};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        printf("  %-10s", views[i].name);
        for (Duration span = 31 * DAY / 100; span <= 31 * DAY; span *= 10) {
            const Time began = boot_clock_now();
            AUTO(Store) store = opened_store(folder, STORE_READ);
            AUTO(json_t) answer = json_object();
            assert_ok(views[i].view(&(ViewQuery){store, config, 0, end - span, end}, answer, &error));
            free(json_exact_text(answer));
            printf("  %8s: %6.1f ms", duration_text(span).text, (double)(boot_clock_now() - began) / MILLISECOND);
        }
        puts(i == 0 ? "  (target for a month: 1000 ms)" : "");
    }
}

int main(int argc, char **argv) {
    const char *kept = argc > 1 && argv[1][0] != '-' ? argv[1] : NULL;
    const Time end = time_floor(wall_clock_now(), PERIOD), start = end - 31 * DAY;
    for (int is_press = 1; is_press >= 0; is_press--) {
        AUTO(Config) config = (is_press ? press_example : conveyor_example)(PERIOD);
        AUTO_FREE char *folder = text_format("%s/%s", kept ? kept : scratch_path("."), is_press ? "press" : "conveyor");
        record(folder, config, start, end);
        if (is_press)
            store_results(folder, config, start, end);
        time_views(folder, config, end);
    }
    return 0;
}
