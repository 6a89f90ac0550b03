#include "tests/support/press_study.h"

#include <math.h>

typedef struct {
    double position, value; /* how far the line had run; what was said then */
    MonitorState state;
} KeptEstimate;

/* Over all products and slow spells, as one would measure it on the line. */
static double usual_speed(const PressStudy *study) {
    AUTO(Press) press = press_create(
        (PressSettings){.seed = study->seed, .start = SIMULATED_START, .changing_speed = study->changing_speed});
    double sum = 0, count = 0;
    for (Time now = SIMULATED_START; now < SIMULATED_START + 10 * DAY; now += 10 * MINUTE) {
        const PressReading *reading = press_read(press, now);
        sum += isnan(reading->bond) ? 0 : reading->values[PRESS_SPEED] / 1000;
        count += !isnan(reading->bond);
    }
    return sum / count;
}

static void fix_delays(Config *config, double speed) {
    MonitorConfig *monitor = &config->monitors.items[0];
    const StationConfig *stations = config->lines.items[monitor->line].stations.items;
    for (InputConfig *input = monitor->inputs.items; input < monitor->inputs.items + monitor->inputs.count; input++) {
        const StationConfig *station = &stations[input->station];
        input->delay =
            station->plus + duration_from_seconds((stations[monitor->sampled_at].to_m - station->to_m) / speed);
        input->average = duration_from_seconds((station->to_m - station->from_m) / speed);
        input->station = NONE;
        if (input->tag == NONE)
            input->tag = config_find_tag(config, "line_speed");
    }
    monitor->sampled_at = NONE;
}

double press_study_error(PressStudy study) {
    AUTO(Config) config = press_example(study.period);
    if (study.fixed_delays)
        fix_delays(config, usual_speed(&study));
    /* A tracked estimate is of the board at the outfeed. */
    const double metres_to_the_saw = study.fixed_delays ? 0 : 28;
    const Time start = SIMULATED_START + study.history;
    AUTO(Press) press = press_create((PressSettings){.seed = study.seed,
                                                     .start = SIMULATED_START,
                                                     .lab_every = study.lab_every,
                                                     .changing_speed = study.changing_speed});
    AUTO(Playback) playback = NULL;
    Error error;
    if (playback_create(config, &(PlaybackOptions){.start = start}, &playback, &error) != OK)
        abort();
    ARRAY(KeptEstimate) said = {0};
    double position = 0, squares = 0, count = 0;
    size_t board = 0;
    for (Time now = SIMULATED_START; now < start + study.length; now += study.period) {
        const PressReading *reading = feed_press(playback, config, press, now);
        if (now < start)
            continue;
        playback_advance(playback, now);
        const Estimate *estimate = engine_estimate(playback_engine(playback), 0);
        position += reading->values[PRESS_SPEED] / 1000 * duration_seconds(study.period);
        PUSH(said, (KeptEstimate){position, estimate->value, estimate->state});
        const double wanted = position - metres_to_the_saw;
        while (board + 1 < said.count &&
               fabs(said.items[board + 1].position - wanted) <= fabs(said.items[board].position - wanted))
            board++;
        const double miss = said.items[board].value - reading->bond;
        if (now % MINUTE == 0 && said.items[board].state == STATE_OK && estimate->state == STATE_OK && !isnan(miss)) {
            squares += miss * miss;
            count++;
        }
    }
    free(said.items);
    return sqrt(squares / count);
}
