#include "daemon/cli/demo/past.h"

#include "base/file.h"
#include "daemon/cli/replay/feeder.h"
#include "daemon/store/lab.h"
#include "daemon/store/samples.h"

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

static void leave_to_flush(void *context, const char *trouble) {
    (void)context, (void)trouble;
}

Status recorder_open(const Config *config, const char *config_text, Time start, StoreWriter **writer, Error *error) {
    TRY(store_writer_create(config->state_dir, leave_to_flush, NULL, writer, error));
    store_writer_start(*writer, start, config, config_text);
    return OK;
}

PlaybackOptions recorder_options(Recorder *recorder, Time start) {
    return (PlaybackOptions){
        .context = recorder, .estimated = keep_estimate, .alerted = keep_alert, .reviewed = keep_round, .start = start};
}

static Status play(Store *store, const Config *config, Time start, Recorder *recorder, LabResults *results,
                   Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    AUTO(Playback) playback = NULL;
    const Archive archive = store_archive(stored);
    PlaybackOptions options = recorder_options(recorder, start);
    options.one_config = true;
    TRY(store_lab_list(store, config, (LabQuery){.current = true}, results, error));
    TRY(playback_create(config, &options, &playback, error));
    Feeder feeder = {.playback = playback, .results = results};
    const Status status = archive.read(archive.context, NULL, 0, NEVER, feeder_take, &feeder, error);
    feeder_finish(&feeder);
    return status;
}

Status estimate_the_past(const char *config_path, Time start, Error *error) {
    AUTO_FREE char *text = NULL, *mistakes = NULL;
    AUTO(Config) config = NULL;
    AUTO(StoreWriter) writer = NULL;
    AUTO(Store) store = NULL;
    size_t size;
    TRY(file_read(config_path, 1 << 24, &text, &size, error));
    if (config_parse(config_path, text, size, &config, &mistakes) != OK)
        return refuse(error, "%s", mistakes);
    TRY(recorder_open(config, text, start, &writer, error));
    TRY(store_open(config->state_dir, STORE_READ, &store, error));
    LabResults results = {0};
    const Status status = play(store, config, start, &(Recorder){writer, 0}, &results, error);
    free(results.items);
    return status == OK ? store_writer_flush(writer, error) : status;
}
