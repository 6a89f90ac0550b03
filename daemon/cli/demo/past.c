#include "daemon/cli/demo/past.h"

/* The writer's queue is bounded, and the engine outruns it. */
enum { ESTIMATES_A_FLUSH = 20000 };

static void keep_estimate(void *context, size_t monitor, const Estimate *estimate) {
    Recorder *recorder = context;
    Error told_by_the_last_flush;
    store_writer_estimate(recorder->writer, monitor, estimate);
    if (++recorder->estimates % ESTIMATES_A_FLUSH == 0)
        store_writer_flush(recorder->writer, &told_by_the_last_flush);
}

static void keep_alert(void *recorder, const AlertEvent *event) {
    store_writer_alert(((Recorder *)recorder)->writer, event);
}

static void keep_round(void *recorder, size_t monitor, const Round *round, ModelSet *set) {
    store_writer_round(((Recorder *)recorder)->writer, monitor, round, set);
}

static void keep_record(void *recorder, const Record *record) {
    store_writer_keep(((Recorder *)recorder)->writer, record);
}

static void leave_to_flush(void *context, const char *trouble) {
    (void)context, (void)trouble;
}

Status recorder_open(const Config *config, const char *config_text, Time start, StoreWriter **writer, Error *error) {
    TRY(store_writer_create(config->state_dir, leave_to_flush, NULL, writer, error));
    store_writer_start(*writer, start, config, config_text);
    return OK;
}

PlaybackOptions recorder_options(Recorder *recorder, Time start) {
    return (PlaybackOptions){.context = recorder,
                             .estimated = keep_estimate,
                             .alerted = keep_alert,
                             .reviewed = keep_round,
                             .kept = keep_record,
                             .start = start};
}
