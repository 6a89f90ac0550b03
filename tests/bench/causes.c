/* How often the first cause named is the right one, on faults of the simulated press line. */
#include <math.h>

#include "models/statistics.h"
#include "tests/support/cause_study.h"

enum { MOST_SEEDS = 12 };

static void add(Score *sum, Score score) {
    sum->right += score.right;
    sum->all += score.all;
}

static void print_score(Score score) {
    printf(" %4zu/%-4zu %3.0f%% |", score.right, score.all, 100 * (double)score.right / (double)MAX(score.all, 1));
}

static void print_scores(const CauseOutcome *outcome) {
    print_score(outcome->alerts);
    print_score(outcome->novelties);
    print_score(outcome->hours);
}

static void add_scores(CauseOutcome *sum, const CauseOutcome *outcome) {
    add(&sum->alerts, outcome->alerts);
    add(&sum->novelties, outcome->novelties);
    add(&sum->hours, outcome->hours);
}

int main(int argc, char **argv) {
    const size_t seeds = argc > 1 && text_equal(argv[1], "--long") ? MOST_SEEDS : 4;
    static const struct {
        const char *name;
        KnownCause cause;
        double size;
    } faults[] = {{"20% less glue", CAUSE_GLUE, 1},
                  {"30% more moisture", CAUSE_WET, 1},
                  {"40% less hardener", CAUSE_HARDENER, 1},
                  {"half of the last two", CAUSE_WET_AND_HARDENER, 0.5}};
    printf("Simulated press line: 45 healthy days, then a fault for a week; %zu seeds.\n"
           "Target: the first cause is right in 90%% of the alerts. Hours are medians.\n"
           "fault                 fall |  limit, drift  |    novelty     | status, hourly | drift  after  clear\n",
           seeds);
    CauseOutcome all = {0};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        CauseOutcome sum = {0};
        double raised[MOST_SEEDS], cleared[MOST_SEEDS];
        size_t drifts = 0;
        for (size_t seed = 1; seed <= seeds; seed++) {
            const CauseOutcome outcome =
                study_cause((CauseStudy){seed, faults[i].cause, faults[i].size, 45 * DAY, 7 * DAY});
            add_scores(&sum, &outcome);
            sum.fall += outcome.fall / (double)seeds;
            raised[drifts] = outcome.drift_hours;
            cleared[drifts] = outcome.clear_hours;
            drifts += isfinite(outcome.drift_hours) ? 1 : 0;
        }
        printf("%-21s %3.0f%% |", faults[i].name, 100 * sum.fall);
        print_scores(&sum);
        printf(" %2zu/%-2zu %4.0f h %4.0f h\n", drifts, seeds, median_of(raised, drifts), median_of(cleared, drifts));
        fflush(stdout);
        add_scores(&all, &sum);
    }
    printf("%-26s |", "all");
    print_scores(&all);
    putchar('\n');
    return 0;
}
