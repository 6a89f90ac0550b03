#include "drivers/modbus/block.h"

/* So many failures across a gap, each just after its two sides were answered, are no accident. */
enum { GAP_TRIALS = 2 };

Block block_create(Request whole) {
    Block block = {.whole = whole, .words = NEW(uint16_t, whole.span.count), .due = NO_TIME};
    block.pieces.items = NEW(Piece, 1);
    block.pieces.items[0].request = whole;
    block.pieces.count = block.pieces.capacity = 1;
    return block;
}

void block_release(Block *block) {
    free(block->pieces.items);
    free(block->words);
}

Piece *block_piece_of(const Block *block, size_t point) {
    Piece *piece = block->pieces.items;
    while (point >= piece->request.first_point + piece->request.point_count)
        piece++;
    return piece;
}

void block_note_gaps(Block *block, const PollPlan *plan, const Piece *piece, bool answered) {
    const Request *request = &piece->request;
    if (block->gaps_accepted || !plan->formulas.count ||
        poll_plan_count_adjacent(plan, request->first_point, request->point_count) == request->point_count)
        return;
    block->gaps_accepted = answered;
    block->gaps_suspected = !answered;
}

/* How many points go to the first half, or 0. Bits of one register stay together. */
static size_t find_cut(const Point *points, size_t count) {
    size_t cut = 0;
    for (size_t i = 1; i < count && !(cut && i > count / 2); i++)
        if (points[i].address != points[i - 1].address || points[i].width != points[i - 1].width)
            cut = i;
    return cut;
}

bool block_split(Block *block, const PollPlan *plan, size_t piece) {
    const Request request = block->pieces.items[piece].request;
    const size_t cut = find_cut(&plan->points.items[request.first_point], request.point_count);
    if (!cut)
        return false;
    PUSH(block->pieces, (Piece){0});
    Piece *halves = &block->pieces.items[piece];
    memmove(halves + 1, halves, (block->pieces.count - 1 - piece) * sizeof *halves);
    halves[0] = (Piece){.request = poll_plan_request(plan, request.first_point, cut)};
    halves[1] = (Piece){.request = poll_plan_request(plan, request.first_point + cut, request.point_count - cut)};
    return true;
}

/* If a joined run is refused for another reason, such as its length, it is split again and then stays so. */
static void join_accepted_runs(Block *block, const PollPlan *plan) {
    Piece *pieces = block->pieces.items;
    size_t kept = 1;
    for (size_t i = 1; i < block->pieces.count; i++) {
        Request *last = &pieces[kept - 1].request;
        if (pieces[kept - 1].backoff.delay || pieces[i].backoff.delay)
            pieces[kept++] = pieces[i];
        else
            *last = poll_plan_request(plan, last->first_point, last->point_count + pieces[i].request.point_count);
    }
    block->pieces.count = kept;
}

static void cut_at_gaps(Block *block, const PollPlan *plan) {
    const size_t end = block->whole.first_point + block->whole.point_count;
    block->pieces.count = 0;
    for (size_t first = block->whole.first_point, count; first < end; first += count) {
        count = poll_plan_count_adjacent(plan, first, end - first);
        PUSH(block->pieces, (Piece){.request = poll_plan_request(plan, first, count)});
    }
}

static bool all_answered(const Block *block) {
    for (size_t i = 0; i < block->pieces.count; i++)
        if (!block->pieces.items[i].settled || block->pieces.items[i].outcome.kind != OUTCOME_ANSWERED)
            return false;
    return true;
}

void block_tidy(Block *block, const PollPlan *plan) {
    const bool retry_gaps = block->cut_at_gaps && block->gap_trials < GAP_TRIALS && all_answered(block);
    if (block->gaps_suspected) {
        cut_at_gaps(block, plan);
        block->cut_at_gaps = true;
    } else if (block->healed || retry_gaps) {
        block->gap_trials += retry_gaps;
        block->cut_at_gaps = false;
        block->pieces.count = 1;
        block->pieces.items[0] = (Piece){.request = block->whole};
    } else if (block->isolated && !block->cut_at_gaps) {
        join_accepted_runs(block, plan);
    }
    block->healed = block->isolated = block->gaps_suspected = false;
}
