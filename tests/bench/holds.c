/* On two simulated plants: what the holds catch, and what asking for samples gains over a fixed schedule. */
#include <math.h>

#include "base/random.h"
#include "base/text.h"
#include "daemon/engine/engine_state.h"
#include "tests/support/simulated.h"
#include "tests/support/uneven_mill.h"

#define HISTORY (10 * DAY)
#define LENGTH (50 * DAY)
#define LAB_DELAY (2 * HOUR)
#define RARE_SHARE 0.03

typedef struct {
    int per_day;
    bool asked; /* otherwise evenly spaced */
} Plan;

typedef struct {
    double tests, squares, estimates, bad, bad_held, good, good_held;
    double rare, rare_inside; /* estimates of rare products, and those whose interval would hold a test */
} Score;

typedef struct {
    Config *config;
    Playback *playback;
    Duration period;
    Press *press; /* one of these two */
    UnevenMill *mill;
    Random dice, noise;
    LabResults waiting;
    size_t reported;
    Time last_cut;
} Plant;

static bool sample_is_wanted(Playback *playback) {
    AUTO(json_t) status = json_object();
    hold_list_status(playback_engine(playback)->holds, status);
    const json_t *line = json_object_get(json_object_get(status, "lines"), "press1");
    return json_get_flag(json_object_get(line, "sample"), "wanted");
}

/* The lab looks up every ten minutes, and waits for steady running. Returns whether it cut a sample. */
static bool work_the_lab(Plant *plant, Plan plan, Time now, double tested) {
    const Engine *engine = playback_engine(plant->playback);
    if (engine && engine_estimate(engine, 0)->state == STATE_SETTLING)
        return false;
    if (now % (10 * MINUTE) || isnan(tested) || now - plant->last_cut <= 30 * MINUTE ||
        !(plan.asked ? sample_is_wanted(plant->playback) : now - plant->last_cut >= DAY / plan.per_day))
        return false;
    PUSH(plant->waiting, (LabResult){.sampled = now, .reported = now + LAB_DELAY, .value = tested});
    plant->last_cut = now;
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

static UnevenBoard run_plant(Plant *plant, Time now) {
    while (plant->reported < plant->waiting.count && plant->waiting.items[plant->reported].reported <= now)
        playback_lab(plant->playback, plant->waiting.items[plant->reported++]);
    if (plant->mill)
        return feed_uneven_mill(plant->playback, plant->config, plant->mill, now);
    upset(press_settings(plant->press), &plant->dice, now);
    const PressReading *reading = feed_press(plant->playback, plant->config, plant->press, now);
    return (UnevenBoard){reading->bond, reading->product->low_limit, 1.0 / PRESS_PRODUCT_COUNT};
}

static void score_estimate(const Estimate *estimate, UnevenBoard board, double tested, Score *score) {
    if (estimate->state > STATE_DEGRADED)
        return;
    score->estimates++;
    score->squares += pow(estimate->value / board.bond - 1, 2);
    score->rare += board.share < RARE_SHARE;
    score->rare_inside += board.share < RARE_SHARE && tested >= estimate->low && tested <= estimate->high;
}

/* `verdicts` has one for each period from the start: 1 for good board, -1 for bad and 0 for none. */
static void score_holds(const Plant *plant, const signed char *verdicts, Time start, Score *score) {
    const Holds *holds = engine_holds(playback_engine(plant->playback));
    for (const Hold *hold = holds->items; hold < holds->items + holds->count; hold++)
        for (Time time = MAX(hold->timely_from, start);
             hold_is_open(hold) && time < MIN(hold->timely_to, start + LENGTH); time += plant->period) {
            score->bad_held += verdicts[(time - start) / plant->period] < 0;
            score->good_held += verdicts[(time - start) / plant->period] > 0;
        }
}

static void study(bool uneven, Plan plan, uint64_t seed, Score *score) {
    const Time start = SIMULATED_START + HISTORY;
    const Duration period = uneven ? UNEVEN_PERIOD : 2 * MINUTE;
    const double lab_noise = uneven ? UNEVEN_LAB_NOISE : property_tests[BOND].noise;
    const PressSettings settings = {.seed = seed, .start = SIMULATED_START, .lab_every = 1000 * DAY};
    AUTO(Config) config = uneven ? uneven_mill_config() : press_example(period);
    AUTO(Press) press = uneven ? NULL : press_create(settings);
    AUTO_FREE UnevenMill *mill = uneven ? uneven_mill_create(seed, SIMULATED_START) : NULL;
    AUTO(Playback) playback = NULL;
    AUTO_FREE signed char *verdicts = NEW(signed char, (size_t)(LENGTH / period));
    Error error;
    config->lines.items[0].samples_per_day = plan.per_day;
    if (playback_create(config, &(PlaybackOptions){.start = start}, &playback, &error) != OK)
        abort();
    Plant plant = {config, playback, period, press, mill, random_seeded(seed, 101), .noise = random_seeded(seed, 100)};
    for (Time now = SIMULATED_START; now < start + LENGTH; now += period) {
        const UnevenBoard board = run_plant(&plant, now);
        const double tested = board.bond * (1 + lab_noise * random_normal(&plant.noise));
        playback_advance(playback, now);
        const bool cut = work_the_lab(&plant, now < start ? (Plan){6, false} : plan, now, tested);
        if (now < start || isnan(board.bond))
            continue;
        const bool bad = board.bond < board.limit;
        verdicts[(now - start) / period] = bad ? -1 : 1;
        score->tests += cut;
        score->bad += bad;
        score->good += !bad;
        score_estimate(engine_estimate(playback_engine(playback), 0), board, tested, score);
    }
    score_holds(&plant, verdicts, start, score);
    free(plant.waiting.items);
}

static void compare_plans(bool uneven, uint64_t seeds) {
    static const Plan plans[] = {{6, true}, {3, false}, {4, false}, {6, false}};
    printf("%s, simulated; %d seeds of 50 days. The error is against the true bond.\n"
           "%-14s %11s %7s %9s %10s %10s %s\n",
           uneven ? "A mill with 16 products of uneven share" : "The press line", (int)seeds, "samples", "tests a day",
           "error", "bad board", "bad held", "good held", uneven ? " rare products in the 90% interval" : "");
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        Score score = {0};
        for (uint64_t seed = 1; seed <= seeds; seed++)
            study(uneven, plans[i], seed, &score);
        printf("%-14s %11.2f %6.2f%% %8.2f%% %9.1f%% %9.2f%%", plans[i].asked ? "when asked" : "evenly spaced",
               score.tests / (double)seeds / ((double)LENGTH / (double)DAY),
               100 * sqrt(score.squares / score.estimates), 100 * score.bad / (score.bad + score.good),
               100 * score.bad_held / score.bad, 100 * score.good_held / score.good);
        if (score.rare > 0)
            printf(" %6.1f%%", 100 * score.rare_inside / score.rare);
        putchar('\n');
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    const bool thorough = argc > 1 && text_equal(argv[1], "--long");
    compare_plans(true, thorough ? 96 : 12);
    compare_plans(false, thorough ? 24 : 6);
    return 0;
}
