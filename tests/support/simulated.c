#include "tests/support/simulated.h"

#include "base/file.h"

static Config *example(const char *path, Duration period, bool whole) {
    AUTO_FREE char *yaml = NULL, *mistakes = NULL;
    size_t size;
    Error error;
    Config *config;
    if (file_read(path, 1 << 20, &yaml, &size, &error) != OK)
        abort();
    for (char *belt = yaml; !whole && (belt = strstr(belt, "\n  cv0")); belt++)
        if (belt[strlen("\n  cv0")] != '1')
            belt[1] = '#';
    const char *monitors = strstr(yaml, "\n    monitors:"),
               *second = monitors ? strstr(monitors, "\n      speed:") : NULL;
    if (!whole && second)
        size = (size_t)(second - yaml) + 1;
    if (config_parse(path, yaml, size, &config, &mistakes) != OK) {
        fputs(mistakes, stderr);
        abort();
    }
    config->links.items[0].period = period;
    for (size_t i = 0; i < config->monitors.count; i++)
        config->monitors.items[i].period = period;
    for (size_t i = 0; i < config->tags.count; i++)
        config->tags.items[i].period = period;
    return config;
}

Config *press_example(Duration period) {
    return example(SOURCE_DIR "/config/examples/press.yaml", period, false);
}

Config *conveyor_example(Duration period) {
    return example(SOURCE_DIR "/config/examples/conveyor.yaml", period, false);
}

Config *belts_example(Duration period) {
    return example(SOURCE_DIR "/config/examples/conveyor.yaml", period, true);
}

static void feed(Playback *playback, const Config *config, const Signal *signals, size_t count, const double *values,
                 Time now) {
    Sample samples[PRESS_SIGNAL_COUNT];
    SampleBatch batch = {.time = now, .samples = samples};
    for (size_t i = 0; i < count; i++) {
        size_t tag = config_find_tag(config, signals[i].name);
        if (tag == NONE) {
            char name[64] = "cv01.";
            tag = config_find_tag(config, strcat(name, signals[i].name));
        }
        if (tag != NONE)
            samples[batch.count++] = (Sample){values[i], (uint32_t)tag, QUALITY_GOOD};
    }
    playback_samples(playback, &batch);
}

const PressReading *feed_press(Playback *playback, const Config *config, Press *press, Time now) {
    const PressReading *reading = press_read(press, now);
    LabResult result;
    while (press_lab_result(press, &result)) {
        result.reported = now;
        playback_lab(playback, result);
    }
    feed(playback, config, press_signals, PRESS_SIGNAL_COUNT, reading->values, now);
    return reading;
}

const ConveyorReading *feed_conveyor(Playback *playback, const Config *config, Conveyor *conveyor, Time now) {
    const ConveyorReading *reading = conveyor_read(conveyor, now);
    feed(playback, config, conveyor_signals, CONVEYOR_SIGNAL_COUNT, reading->values, now);
    return reading;
}
