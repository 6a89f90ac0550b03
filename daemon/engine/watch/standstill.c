#include "daemon/engine/watch/standstill.h"

enum { FEWEST_TAGS = 3, MANY_TAGS = 6 };

/* Each lively tag repeats itself less than every other poll, so this many repeats do not happen by chance. */
enum { REPEATS = 48, FEWEST_POLLS = 8, PAUSES = 4 };
static const Duration SHORTEST_STANDSTILL = 10 * SECOND;

/* A machine that stops runs down, while a PLC that stops clears its registers within a poll or two. */
bool standstill_add(Standstill *standstill, DevicePoll poll, Time now) {
    const uint32_t still = standstill->still, standing = poll.standing;
    const bool moves = poll.changed || (poll.lively && standing < FEWEST_TAGS);
    if (moves && still)
        standstill->longest_pause = MAX(standstill->longest_pause, still);
    if (moves || (poll.lively && !poll.running))
        standstill->still = 0;
    if (poll.lively < FEWEST_TAGS)
        return false;
    const uint32_t fallen = poll.zeroed + standstill->zeroed;
    standstill->zeroed = poll.zeroed;
    if (poll.zero == poll.lively)
        return poll.zeroed && fallen >= FEWEST_TAGS && (poll.never_zero || fallen >= MANY_TAGS);
    if (poll.changed || !poll.running || standing < FEWEST_TAGS)
        return false;
    if (standstill->still++ == 0)
        standstill->still_since = now;
    if (standstill->still < MAX(MAX(FEWEST_POLLS, REPEATS / standing), PAUSES * standstill->longest_pause) ||
        now - standstill->still_since < SHORTEST_STANDSTILL)
        return false;
    standstill->still = 0;
    return true;
}
