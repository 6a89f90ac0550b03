/* Resin use and rejects on the simulated press line, with and without following the advice. */
#include "tests/support/advice_study.h"

static void add(AdviceOutcome *sum, AdviceOutcome outcome, size_t seeds) {
    sum->resin_percent += outcome.resin_percent / (double)seeds;
    sum->rejects += outcome.rejects / (double)seeds;
    sum->advised += outcome.advised / (double)seeds;
}

static void compare(AdviceStudy study, size_t seeds) {
    AdviceOutcome alone = {0}, advised = {0}, fixed = {0};
    for (study.seed = 1; study.seed <= seeds; study.seed++) {
        const AdviceOutcome outcome = study_following_advice(study);
        add(&advised, outcome, seeds);
        add(&alone, study_without_advice(study, 0), seeds);
        add(&fixed, study_without_advice(study, outcome.resin_percent), seeds);
    }
    printf("%-6s %4.0f%% %8.0f%% | %5.2f%% %7.2f%% | %5.2f%% %7.2f%% %+6.1f%% | %7.2f%%\n",
           study.wary_operator ? "wary" : "plain", 100 * study.risk, 100 * advised.advised, alone.resin_percent,
           100 * alone.rejects, advised.resin_percent, 100 * advised.rejects,
           100 * (advised.resin_percent / alone.resin_percent - 1), 100 * fixed.rejects);
    fflush(stdout);
}

int main(int argc, char **argv) {
    const size_t seeds = argc > 1 && text_equal(argv[1], "--long") ? 10 : 2;
    printf("Simulated press line: 120 days of history, then 30 days; the mean of %zu seeds.\n"
           "Target: less resin, with rejects under the risk. The last column is a fixed set point of as much resin.\n"
           "                       | operator alone  | following the advice    | fixed\n"
           "operator risk  advised |  resin  rejects |  resin  rejects  change | rejects\n",
           seeds);
    static const double risks[] = {0.01, 0.05};
    for (int wary = 1; wary >= 0; wary--)
        for (size_t i = 0; i < COUNT_OF(risks); i++)
            compare((AdviceStudy){.wary_operator = wary, .history = 120 * DAY, .length = 30 * DAY, .risk = risks[i]},
                    seeds);
    return 0;
}
