/* On the simulated press line: what tracking by distance gains, and whether a short period costs accuracy. */
#include <math.h>

#include "base/text.h"
#include "tests/support/press_study.h"

static void compare(const char *title, PressStudy ours, PressStudy peer, uint64_t seeds, const char *target) {
    double squares = 0, peer_squares = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        ours.seed = peer.seed = seed;
        squares += pow(press_study_error(ours), 2) / (double)seeds;
        peer_squares += pow(press_study_error(peer), 2) / (double)seeds;
    }
    printf("%-44s %.4f %.4f %6.3f  %s\n", title, sqrt(squares), sqrt(peer_squares), sqrt(squares / peer_squares),
           target);
    fflush(stdout);
}

int main(int argc, char **argv) {
    const uint64_t seeds = argc > 1 && text_equal(argv[1], "--long") ? 10 : 2;
    printf("Simulated press line, a result every 4 h: RMSE against the true bond in N/mm2, over %d seeds.\n"
           "%-44s %-6s %-6s %6s  %s\n",
           (int)seeds, "", "ours", "peer", "ratio", "target");
    const PressStudy tracked = {.period = 20 * SECOND, .history = 90 * DAY, .length = 5 * DAY, .changing_speed = true};
    PressStudy fixed = tracked;
    fixed.fixed_delays = true;
    compare("tracking by distance, against fixed delays", tracked, fixed, seeds, "under 1");
    const PressStudy fast = {.period = 5 * SECOND, .history = 60 * DAY, .length = 4 * DAY};
    PressStudy slow = fast;
    slow.period = MINUTE;
    compare("a period of 5 s, against 1 min", fast, slow, seeds, "at most 1.05");
    return 0;
}
