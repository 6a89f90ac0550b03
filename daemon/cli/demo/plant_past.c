#include "daemon/cli/demo/plant_past.h"

#include "base/wall_clock.h"
#include "daemon/cli/demo/config_text.h"
#include "daemon/cli/demo/past.h"
#include "daemon/store/lab.h"
#include "daemon/store/notes.h"

#define ROW_SPACING (SIM_STEP / DEMO_SPEEDUP)
#define OPERATOR "simulated operator"
enum { FIRST_WATCHED_DAY = 14, WORN_BELT = 2, MOST_SAMPLES = PRESS_SIGNAL_COUNT + DEMO_BELTS * CONVEYOR_SIGNAL_COUNT };

/* The press's faults, from which the models also learn what each does. Hours are the plant's own, from its start. */
static const struct {
    size_t offset;
    double size;
    int from_hour, hours;
    const char *mended;
} episodes[] = {
    {offsetof(PressSettings, glue_loss), 0.7, 3 * 24, 14, "Cleared a blocked glue nozzle"},
    {offsetof(PressSettings, hardener_loss), 0.6, 6 * 24, 12, "Replaced the hardener pump"},
    {offsetof(PressSettings, wet_core), 0.5, 9 * 24, 12, "Mended the dryer's burner"},
    {offsetof(PressSettings, wet_core), 0.4, 17 * 24, 8, "Mended the dryer's burner"},
    {offsetof(PressSettings, glue_loss), 0.45, 19 * 24, 5, "Cleared a blocked glue nozzle"},
};

typedef struct {
    Plant *plant;
    const Config *config;
    Playback *playback;
    StoreWriter *writer;
    uint32_t tags[MOST_SAMPLES];
    LabResults results;
} Past;

Plant *demo_plant_create(void) {
    const Time start = time_floor(wall_clock_now() - DEMO_HISTORY_DAYS * DAY / DEMO_SPEEDUP, MINUTE);
    Plant *plant = plant_create((PlantSettings){.press = {.seed = 1,
                                                          .start = start,
                                                          .lab_every = 90 * MINUTE,
                                                          .lab_delay = 8 * MINUTE,
                                                          .all_properties = true,
                                                          .changing_hardener = true},
                                                .speedup = DEMO_SPEEDUP});
    conveyor_settings(plant->belts[WORN_BELT])->wear = (Fault){.size = 0.08, .from = start + 17 * DAY, .ramp = 4 * DAY};
    return plant;
}

static Time episode_end(const Plant *plant, size_t episode) {
    return plant->start + (episodes[episode].from_hour + episodes[episode].hours) * HOUR;
}

static void set_faults(Plant *plant, Time now) {
    for (size_t i = 0; i < COUNT_OF(episodes); i++) {
        const Fault fault = {episodes[i].size, plant->start + episodes[i].from_hour * HOUR, episode_end(plant, i),
                             episodes[i].hours * HOUR * 2 / 3};
        if (now == fault.from)
            *(Fault *)(void *)((char *)press_settings(plant->press) + episodes[i].offset) = fault;
    }
}

/* With the engine's own records, the service goes on from where the past ended, and its alerts stand. */
static void find_tags(Past *past) {
    uint32_t *tag = past->tags;
    for (size_t i = 0; i < PRESS_SIGNAL_COUNT; i++)
        *tag++ = (uint32_t)config_find_tag(past->config, press_signals[i].name);
    for (size_t belt = 0; belt < DEMO_BELTS; belt++)
        for (size_t i = 0; i < CONVEYOR_SIGNAL_COUNT; i++) {
            AUTO_FREE char *name = text_format("cv%02zu.%s", belt + 1, conveyor_signals[i].name);
            *tag++ = (uint32_t)config_find_tag(past->config, name);
        }
}

static void add_samples(const Past *past, const double *values, size_t count, Sample *samples, SampleBatch *batch) {
    for (size_t i = 0; i < count; i++, batch->count++)
        samples[batch->count] = (Sample){values[i], past->tags[batch->count], QUALITY_GOOD};
}

static void live_a_row(Past *past, Time now) {
    Plant *plant = past->plant;
    const Time own_time = plant_time(plant, now);
    Sample samples[MOST_SAMPLES];
    SampleBatch batch = {.time = now, .spacing = ROW_SPACING, .samples = samples};
    set_faults(plant, own_time);
    add_samples(past, press_read(plant->press, own_time)->values, PRESS_SIGNAL_COUNT, samples, &batch);
    for (size_t belt = 0; belt < DEMO_BELTS; belt++)
        add_samples(past, conveyor_read(plant->belts[belt], own_time)->values, CONVEYOR_SIGNAL_COUNT, samples, &batch);
    for (LabResult result; plant_lab_result(plant, &result);) {
        result.reported = now;
        PUSH(past->results, playback_lab(past->playback, result));
    }
    playback_samples(past->playback, &batch);
    store_writer_samples(past->writer, &batch);
}

/* A request that is refused found nothing to acknowledge. */
static void acknowledge_the_press(Past *past, Time now) {
    for (size_t i = 0; i < PROPERTY_COUNT; i++) {
        AUTO(json_t) request = json_pack("{ss ss ss}", "command", "ack", "subject",
                                         past->config->monitors.items[i].name, "author", OPERATOR);
        AUTO(json_t) reply = NULL;
        Error refusal;
        playback_request(past->playback, now, request, &reply, &refusal);
    }
}

/* The last day's holds are left for the visitor. */
static void close_old_holds(Past *past, Time now) {
    const Engine *engine = playback_engine(past->playback);
    for (size_t i = 0; engine && i < engine_holds(engine)->count; i++) {
        const Hold *hold = &engine_holds(engine)->items[i];
        if (!hold_is_open(hold) || hold->to > now - DAY / DEMO_SPEEDUP)
            continue;
        AUTO(json_t) request = json_pack("{ss sI ss}", "command", hold->test ? "downgrade" : "release", "id",
                                         (json_int_t)hold->id, "by", OPERATOR);
        AUTO(json_t) reply = NULL;
        Error refusal;
        playback_request(past->playback, now, request, &reply, &refusal);
    }
}

/* The store numbers the results from 1, as the playback did. */
static Status store_entries(void *context, Store *store, Error *error) {
    Past *past = context;
    for (size_t i = 0; i < past->results.count; i++)
        TRY(store_lab_add(store, past->config, &past->results.items[i], error));
    for (size_t i = 0; i < COUNT_OF(episodes); i++) {
        const Time time = past->plant->start + (episode_end(past->plant, i) - past->plant->start) / DEMO_SPEEDUP;
        TRY(store_note_add(store,
                           &(Note){.time = time, .entered = time, .text = episodes[i].mended, .author = OPERATOR}, NULL,
                           error));
    }
    return OK;
}

static void keep_waiting(void) {
}

static Status live(Past *past, Error *error) {
    find_tags(past);
    for (Time now = past->plant->start; now < wall_clock_now(); now += ROW_SPACING) {
        const Duration age = plant_time(past->plant, now) - past->plant->start;
        if (age == DEMO_HISTORY_DAYS * DAY - 4 * HOUR)
            press_settings(past->plant->press)->never_stops = conveyor_settings(past->plant->belts[0])->never_stops =
                true;
        live_a_row(past, now);
        if (age % (4 * HOUR) == 0) {
            acknowledge_the_press(past, now);
            close_old_holds(past, now);
        }
        if (age % DAY == 0)
            TRY(store_writer_flush(past->writer, error));
    }
    press_settings(past->plant->press)->lab_every = 20 * MINUTE;
    engine_save(playback_engine(past->playback));
    TRY(store_writer_flush(past->writer, error));
    return store_writer_run(past->writer, store_entries, past, keep_waiting, error);
}

Status demo_live_the_past(Plant *plant, const Config *config, const char *config_text, Error *error) {
    AUTO(StoreWriter) writer = NULL;
    TRY(recorder_open(config, config_text, plant->start, &writer, error));
    Recorder recorder = {.writer = writer};
    PlaybackOptions options = recorder_options(&recorder, plant->start + FIRST_WATCHED_DAY * DAY / DEMO_SPEEDUP);
    AUTO(Playback) playback = NULL;
    TRY(playback_create(config, &options, &playback, error));
    Past past = {.plant = plant, .config = config, .playback = playback, .writer = writer};
    const Status status = live(&past, error);
    free(past.results.items);
    return status;
}
