/* estimate-past CONFIG: stores what a service would have said of the imported history. */
#include "base/file.h"
#include "daemon/cli/demo/past.h"
#include "daemon/cli/replay/feeder.h"
#include "daemon/store/lab.h"
#include "daemon/store/samples.h"

static Status play(Store *store, const Config *config, Recorder *recorder, LabResults *results, Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    AUTO(Playback) playback = NULL;
    const Archive archive = store_archive(stored);
    PlaybackOptions options = recorder_options(recorder, 0);
    options.one_config = true;
    TRY(store_lab_list(store, config, (LabQuery){.current = true}, results, error));
    TRY(playback_create(config, &options, &playback, error));
    Feeder feeder = {.playback = playback, .results = results};
    const Status status = archive.read(archive.context, NULL, 0, NEVER, feeder_take, &feeder, error);
    feeder_finish(&feeder);
    if (status == OK)
        engine_save(playback_engine(playback));
    return status;
}

static Status estimate_the_past(const char *config_path, Error *error) {
    AUTO_FREE char *text = NULL, *mistakes = NULL;
    AUTO(Config) config = NULL;
    AUTO(StoreWriter) writer = NULL;
    AUTO(Store) store = NULL;
    size_t size;
    TRY(file_read(config_path, 1 << 24, &text, &size, error));
    if (config_parse(config_path, text, size, &config, &mistakes) != OK)
        return refuse(error, "%s", mistakes);
    TRY(recorder_open(config, text, 0, &writer, error));
    TRY(store_open(config->state_dir, STORE_READ, &store, error));
    LabResults results = {0};
    const Status status = play(store, config, &(Recorder){writer, 0}, &results, error);
    free(results.items);
    return status == OK ? store_writer_flush(writer, error) : status;
}

int main(int count, char **words) {
    Error error = {"usage: estimate-past CONFIG"};
    if (count == 2 && estimate_the_past(words[1], &error) == OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
