/* On the simulated press line: what the holds catch, and what asking for samples gains over a fixed schedule. */
#include <math.h>

#include "base/random.h"
#include "base/text.h"
#include "tests/support/simulated.h"

#define PERIOD (2 * MINUTE)
#define HISTORY (10 * DAY)
#define LENGTH (50 * DAY)
#define LAB_DELAY (2 * HOUR)

typedef struct {
    int per_day;
    bool asked; /* otherwise evenly spaced */
} Plan;

typedef struct {
    double tests, squares, estimates, bad, bad_held, good, good_held;
} Score;

typedef struct {
    Playback *playback;
    Random noise;
    LabResults waiting;
    size_t reported;
    Time last_cut;
} Lab;

static bool sample_is_wanted(Playback *playback) {
    AUTO(json_t) status = engine_status(playback_engine(playback), false);
    const json_t *line = json_object_get(json_object_get(status, "lines"), "press1");
    return json_get_flag(json_object_get(line, "sample"), "wanted");
}

/* The lab looks up every ten minutes, and waits for steady running. Returns whether it cut a sample. */
static bool work_the_lab(Lab *lab, Plan plan, const PressReading *reading) {
    const Time now = reading->time;
    const Engine *engine = playback_engine(lab->playback);
    if (engine && engine_estimate(engine, 0)->state == STATE_SETTLING)
        return false;
    if (now % (10 * MINUTE) || isnan(reading->bond) || now - lab->last_cut <= 30 * MINUTE ||
        !(plan.asked ? sample_is_wanted(lab->playback) : now - lab->last_cut >= DAY / plan.per_day))
        return false;
    const double value = reading->bond * (1 + property_tests[BOND].noise * random_normal(&lab->noise));
    PUSH(lab->waiting, (LabResult){.sampled = now, .reported = now + LAB_DELAY, .value = value});
    lab->last_cut = now;
    return true;
}

/* A weak batch of resin, which no sensor shows, and a partly blocked nozzle, each now and then. */
static void upset(PressSettings *settings, Random *dice, Time now) {
    if (now % (10 * DAY) == 0) {
        const Time from = now + (Duration)(random_uniform(dice) * 7 * DAY);
        settings->bad_resin = (Fault){.from = from, .until = from + 2 * DAY, .size = 0.2 * random_uniform(dice)};
    }
    if (now % (5 * DAY) == 0) {
        const Time from = now + (Duration)(random_uniform(dice) * 4 * DAY);
        settings->glue_loss = (Fault){.from = from, .until = from + 3 * HOUR, .size = 0.3 * random_uniform(dice)};
    }
}

/* `verdicts` has one for each period from the start: 1 for good board, -1 for bad and 0 for none. */
static void score_holds(const Holds *holds, const signed char *verdicts, Time start, Score *score) {
    for (const Hold *hold = holds->items; hold < holds->items + holds->count; hold++)
        for (Time time = MAX(hold->timely_from, start);
             hold_is_open(hold) && time < MIN(hold->timely_to, start + LENGTH); time += PERIOD) {
            score->bad_held += verdicts[(time - start) / PERIOD] < 0;
            score->good_held += verdicts[(time - start) / PERIOD] > 0;
        }
}

static void study(Plan plan, uint64_t seed, Score *score) {
    const Time start = SIMULATED_START + HISTORY;
    AUTO(Config) config = press_example(PERIOD);
    AUTO(Press) press = press_create((PressSettings){.seed = seed, .start = SIMULATED_START, .lab_every = 1000 * DAY});
    AUTO(Playback) playback = NULL;
    AUTO_FREE signed char *verdicts = NEW(signed char, LENGTH / PERIOD);
    Error error;
    config->lines.items[0].samples_per_day = plan.per_day;
    if (playback_create(config, &(PlaybackOptions){.start = start}, &playback, &error) != OK)
        abort();
    Lab lab = {.playback = playback, .noise = random_seeded(seed, 100)};
    Random dice = random_seeded(seed, 101);
    for (Time now = SIMULATED_START; now < start + LENGTH; now += PERIOD) {
        upset(press_settings(press), &dice, now);
        while (lab.reported < lab.waiting.count && lab.waiting.items[lab.reported].reported <= now)
            playback_lab(playback, lab.waiting.items[lab.reported++]);
        const PressReading *reading = feed_press(playback, config, press, now);
        playback_advance(playback, now);
        const bool cut = work_the_lab(&lab, now < start ? (Plan){6, false} : plan, reading);
        if (now < start || isnan(reading->bond))
            continue;
        const Estimate *estimate = engine_estimate(playback_engine(playback), 0);
        const bool bad = reading->bond < reading->product->low_limit;
        verdicts[(now - start) / PERIOD] = bad ? -1 : 1;
        score->tests += cut;
        score->bad += bad;
        score->good += !bad;
        score->estimates += estimate->state == STATE_OK;
        score->squares += estimate->state == STATE_OK ? pow(estimate->value / reading->bond - 1, 2) : 0;
    }
    score_holds(engine_holds(playback_engine(playback)), verdicts, start, score);
    free(lab.waiting.items);
}

int main(int argc, char **argv) {
    static const Plan plans[] = {{6, true}, {4, false}, {6, false}, {3, false}};
    const uint64_t seeds = argc > 1 && text_equal(argv[1], "--long") ? 24 : 6;
    printf("Simulated press line, %d seeds of 50 days. The error is against the true bond.\n"
           "%-14s %11s %7s %9s %10s %10s\n",
           (int)seeds, "samples", "tests a day", "error", "bad board", "bad held", "good held");
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        Score score = {0};
        for (uint64_t seed = 1; seed <= seeds; seed++)
            study(plans[i], seed, &score);
        printf("%-14s %11.2f %6.2f%% %8.2f%% %9.1f%% %9.2f%%\n", plans[i].asked ? "when asked" : "evenly spaced",
               score.tests / (double)seeds / ((double)LENGTH / (double)DAY),
               100 * sqrt(score.squares / score.estimates), 100 * score.bad / (score.bad + score.good),
               100 * score.bad_held / score.bad, 100 * score.good_held / score.good);
        fflush(stdout);
    }
    return 0;
}
