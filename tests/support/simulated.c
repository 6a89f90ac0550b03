#include "tests/support/simulated.h"

#include "base/file.h"
#include "tests/support/alert_log.h"

static char *example_text(const char *path) {
    char *yaml = NULL;
    size_t size;
    Error error;
    if (file_read(path, 1 << 20, &yaml, &size, &error) != OK)
        abort();
    return yaml;
}

static Config *with_period(const char *yaml, Duration period) {
    Config *config = config_from_text(yaml);
    config->links.items[0].period = period;
    for (size_t i = 0; i < config->monitors.count; i++)
        config->monitors.items[i].period = period;
    for (size_t i = 0; i < config->tags.count; i++)
        config->tags.items[i].period = period;
    return config;
}

Config *press_example(Duration period) {
    AUTO_FREE char *yaml = example_text(SOURCE_DIR "/config/examples/press.yaml");
    return with_period(yaml, period);
}

Config *press_example_with_hardener(Duration period) {
    AUTO_FREE char *yaml = example_text(SOURCE_DIR "/config/examples/press.yaml");
    const char *place = strstr(yaml, "      - {tag: moisture");
    AUTO_FREE char *edited =
        text_format("%.*s      - {tag: hardener, at: blender}\n%s", (int)(place - yaml), yaml, place);
    return with_period(edited, period);
}

Config *conveyor_example(Duration period) {
    AUTO_FREE char *yaml = example_text(SOURCE_DIR "/config/examples/conveyor.yaml");
    for (char *belt = yaml; (belt = strstr(belt, "\n  cv0")); belt++)
        if (belt[strlen("\n  cv0")] != '1')
            belt[1] = '#';
    strstr(strstr(yaml, "\n    monitors:"), "\n      speed:")[1] = '\0';
    return with_period(yaml, period);
}

Config *belts_example(Duration period) {
    AUTO_FREE char *yaml = example_text(SOURCE_DIR "/config/examples/conveyor.yaml");
    return with_period(yaml, period);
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
