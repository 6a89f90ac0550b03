#include "tests/support/advice_study.h"

#include <math.h>

typedef struct {
    double minutes, resin, rejects, asked, advised;
} Tally;

static void count_board(Tally *tally, const PressReading *reading) {
    if (isnan(reading->bond))
        return;
    tally->minutes++;
    tally->resin += reading->resin_percent;
    tally->rejects += reading->bond < reading->product->low_limit;
}

static AdviceOutcome outcome_of(Tally tally) {
    return (AdviceOutcome){tally.resin / tally.minutes, tally.rejects / tally.minutes,
                           tally.advised / MAX(tally.asked, 1)};
}

static Press *press_of(AdviceStudy study) {
    return press_create(
        (PressSettings){.seed = study.seed, .start = SIMULATED_START, .wary_operator = study.wary_operator});
}

/* 0 where there is no advice. */
static double advised_resin(Playback *playback, Time now, double risk) {
    AUTO(json_t) request = json_pack("{ss ss sf}", "command", "advise", "monitor", "internal_bond", "risk", risk);
    AUTO(json_t) reply = NULL;
    Error error;
    if (playback_request(playback, now, request, &reply, &error) != OK)
        return 0;
    return json_get_number(json_object_get(json_object_get(reply, "inputs"), "core_resin"), "setting");
}

/* A failed board's alert stops any saving until it is acknowledged, which each shift does as it starts. */
static void acknowledge(Playback *playback, Time now) {
    AUTO(json_t) request = json_pack("{ss ss}", "command", "ack", "subject", "internal_bond");
    AUTO(json_t) reply = NULL;
    Error nothing_stands;
    (void)playback_request(playback, now, request, &reply, &nothing_stands);
}

AdviceOutcome study_following_advice(AdviceStudy study) {
    const Time start = SIMULATED_START + study.history;
    AUTO(Config) config = press_example(MINUTE);
    AUTO(Press) press = press_of(study);
    AUTO(Playback) playback = NULL;
    Error error;
    if (playback_create(config, &(PlaybackOptions){.start = start}, &playback, &error) != OK)
        abort();
    Tally tally = {0};
    for (Time now = SIMULATED_START; now < start + study.length; now += MINUTE) {
        const PressReading *reading = feed_press(playback, config, press, now);
        if (now < start)
            continue;
        count_board(&tally, reading);
        if (now % (8 * HOUR) == 0)
            acknowledge(playback, now);
        if (now % HOUR == 0 && !isnan(reading->bond)) {
            press_settings(press)->resin_percent = advised_resin(playback, now, study.risk);
            tally.asked++;
            tally.advised += press_settings(press)->resin_percent > 0;
        }
    }
    return outcome_of(tally);
}

AdviceOutcome study_without_advice(AdviceStudy study, double resin_percent) {
    const Time start = SIMULATED_START + study.history;
    AUTO(Press) press = press_of(study);
    press_read(press, start);
    press_settings(press)->resin_percent = resin_percent;
    Tally tally = {0};
    for (Time now = start; now < start + study.length; now += MINUTE)
        count_board(&tally, press_read(press, now));
    return outcome_of(tally);
}
