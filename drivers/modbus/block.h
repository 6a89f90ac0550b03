/* One request of the plan, and what the device has taught about it: a span that it refuses is split into pieces until
 * the tags to blame stand alone. */
#pragma once

#include "drivers/modbus/backoff.h"
#include "drivers/modbus/outcome.h"
#include "drivers/modbus/plan.h"

typedef struct {
    Request request;
    Outcome outcome;       /* the latest */
    Backoff backoff;       /* set while it is refused or ignored, though its unit answers otherwise */
    uint64_t settled;      /* the cycle that last gave its tags a sample */
    size_t first_sample;   /* where in that cycle they are */
    uint64_t last_request; /* the number of the one that last read it */
    bool refused;
} Piece;

typedef struct {
    Request whole;
    ARRAY(Piece) pieces; /* in order, covering all of its points */
    uint16_t *words;     /* of the whole span */
    Time due;
    bool isolated, healed; /* in this cycle a tag was found to be refused, or to be accepted again */
    /* A device may also ignore or fail a request that spans unused addresses for a formula's sake. */
    bool gaps_accepted, gaps_suspected, cut_at_gaps;
    int gap_trials;
} Block;

Block block_create(Request whole);
void block_release(Block *block);

/* Where the word at `address` is kept. */
static inline uint16_t *block_words(const Block *block, uint16_t address) {
    return block->words + (address - block->whole.span.address);
}

/* The piece that reads one of the block's points. */
Piece *block_piece_of(const Block *block, size_t point);

/* Takes note of how a piece's request went, where that was no refusal of its span. */
void block_note_gaps(Block *block, const PollPlan *plan, const Piece *piece, bool answered);

/* Halves a piece between two values. False if it holds only one. */
bool block_split(Block *block, const PollPlan *plan, size_t piece);

/* Between cycles: joins what the search for a refused tag cut apart needlessly, or everything once it is accepted; and
 * cuts or rejoins at suspected gaps. */
void block_tidy(Block *block, const PollPlan *plan);
