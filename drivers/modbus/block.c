#include "drivers/modbus/block.h"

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

void block_tidy(Block *block, const PollPlan *plan) {
    if (block->healed) {
        block->pieces.count = 1;
        block->pieces.items[0] = (Piece){.request = block->whole};
    } else if (block->isolated) {
        join_accepted_runs(block, plan);
    }
    block->healed = block->isolated = false;
}
