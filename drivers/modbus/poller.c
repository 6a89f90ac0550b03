#include "drivers/modbus/poller.h"

#include "base/wall_clock.h"
#include "drivers/modbus/poller_state.h"

/* Dead units may delay live ones for one part in so many of the time. */
enum { RETRY_SHARE = 10 };

/* One change of a scale register takes three: it, its value, and it again. Four show that two values are not steady. */
enum { REREADS = 4 };

static void create_units(Poller *poller) {
    const PollPlan *plan = poller->plan;
    poller->blocks = NEW(Block, plan->requests.count);
    for (size_t i = 0; i < plan->requests.count; i++) {
        const int id = plan->requests.items[i].span.unit;
        poller->blocks[i] = block_create(plan->requests.items[i]);
        /* A unit that has never answered gets no benefit of the doubt. */
        if (i == 0 || id != plan->requests.items[i - 1].span.unit)
            PUSH(poller->units, (Unit){.id = id, .blocks = &poller->blocks[i], .misses = MISSES_OF_A_DEAD_UNIT - 1});
        poller->units.items[poller->units.count - 1].block_count++;
    }
    poller->dead_units = NEW(DeadUnit, poller->units.count);
}

static void create_texts(Poller *poller) {
    const size_t count = poller->plan->points.count;
    for (size_t i = 0; i < count; i++) {
        const Point *point = &poller->plan->points.items[i];
        if (point->type != TYPE_TEXT)
            continue;
        if (!poller->texts) {
            poller->texts = NEW(char *, count);
            poller->cycle.texts = NEW(const char *, count);
        }
        poller->texts[i] = NEW(char, 2U * point->width + 1);
    }
}

Poller *poller_create(const PollPlan *plan, PollScope scope, Interrupt *interrupt) {
    Poller *poller = NEW(Poller, 1);
    poller->plan = plan;
    poller->scope = scope;
    poller->connection = connection_create(&plan->link, interrupt);
    poller->cycle.samples = NEW(Sample, plan->points.count);
    poller->heartbeat = heartbeat_start();
    poller->next_revival = NO_TIME;
    poller->agreement = agreement_create(plan);
    create_units(poller);
    create_texts(poller);
    return poller;
}

void poller_destroy(Poller *poller) {
    if (!poller)
        return;
    connection_destroy(poller->connection);
    agreement_destroy(poller->agreement);
    for (size_t i = 0; i < poller->plan->requests.count; i++)
        block_release(&poller->blocks[i]);
    for (size_t i = 0; poller->texts && i < poller->plan->points.count; i++)
        free(poller->texts[i]);
    free(poller->blocks);
    free(poller->units.items);
    free(poller->texts);
    free(poller->dead_units);
    free(poller->cycle.samples);
    free(poller->cycle.texts);
    free(poller);
}

static bool can_ask(const Poller *poller, const Unit *unit) {
    return !poller->unreachable && !is_dead(unit) && unit->silent_in != poller->cycle_number;
}

static void note_miss(Poller *poller, Unit *unit, Outcome outcome) {
    unit->misses = MIN(unit->misses + 1, MISSES_OF_A_DEAD_UNIT);
    unit->fault = outcome;
    if (outcome_quality(outcome) == QUALITY_TIMEOUT)
        unit->silent_in = poller->cycle_number;
    if (is_dead(unit))
        backoff_extend(&unit->backoff, &poller->plan->link, poller->tick);
}

/* Makes a request, and keeps account of what it shows about the link and the unit. */
static Outcome ask(Poller *poller, Unit *unit, Block *block, AddressSpan span) {
    const Outcome outcome = connection_read(poller->connection, span, block_words(block, span.address));
    poller->request_number++;
    if (outcome.kind != OUTCOME_ANSWERED) {
        poller->last_fault = outcome;
        poller->last_fault_span = span;
        poller->faults_revision++;
    }
    if (outcome.kind == OUTCOME_NOT_CONNECTED) {
        poller->unreachable = true;
        if (!connection_is_yielding(poller->connection))
            backoff_extend(&poller->reconnect, &poller->plan->link, poller->tick);
        return outcome;
    }
    poller->reconnect = (Backoff){0};
    if (outcome_is_reply(outcome)) {
        unit->misses = 0;
        unit->backoff = (Backoff){0};
    } else {
        note_miss(poller, unit, outcome);
    }
    return outcome;
}

/* Gives each of a piece's tags its sample for this cycle, in place of any that it has. */
static void settle(Poller *poller, const Block *block, Piece *piece, Outcome outcome) {
    Cycle *cycle = &poller->cycle;
    const Sample bad = {.value = NAN, .quality = (uint8_t)outcome_quality(outcome)};
    const size_t first = piece->request.first_point, end = first + piece->request.point_count;
    if (piece->settled != poller->cycle_number) {
        piece->first_sample = cycle->count;
        cycle->count += end - first;
    }
    for (size_t i = first, place = piece->first_sample; i < end; i++, place++) {
        const Point *point = &poller->plan->points.items[i];
        char *text = poller->texts ? poller->texts[i] : NULL;
        Sample sample =
            outcome.kind == OUTCOME_ANSWERED ? point_decode(point, block_words(block, point->address), text) : bad;
        sample.tag = (uint32_t)i;
        if (cycle->texts)
            cycle->texts[place] = sample.quality == QUALITY_GOOD ? text : NULL;
        cycle->samples[place] = sample;
        if (poller->agreement)
            agreement_note(poller->agreement, i, sample.value, poller->request_number);
    }
    const size_t heartbeat = poller->plan->link.heartbeat;
    if (heartbeat >= first && heartbeat < end)
        heartbeat_read(&poller->heartbeat, cycle->samples[piece->first_sample + heartbeat - first].value, poller->tick);
    piece->outcome = outcome;
    piece->settled = poller->cycle_number;
    piece->last_request = poller->request_number;
}

static void read_piece(Poller *poller, Unit *unit, Block *block, size_t index) {
    Outcome outcome;
    do
        outcome = ask(poller, unit, block, block->pieces.items[index].request.span);
    while (outcome_refuses_span(outcome) && block_split(block, poller->plan, index));

    Piece *piece = &block->pieces.items[index];
    if (!outcome_refuses_span(outcome) && !poller->unreachable)
        block_note_gaps(block, poller->plan, piece, outcome.kind == OUTCOME_ANSWERED);
    if (outcome_refuses_span(outcome)) {
        block->isolated |= !piece->refused;
        piece->refused = true;
    } else if (outcome.kind == OUTCOME_ANSWERED && piece->refused) {
        block->healed = true;
        piece->refused = false;
        poller->faults_revision++;
    }
    if (outcome_quality(outcome) == QUALITY_TIMEOUT)
        unit->retry_from = piece->request.first_point + 1;
    if (outcome.kind == OUTCOME_ANSWERED)
        piece->backoff = (Backoff){0};
    else if (piece->refused || (!outcome_is_reply(outcome) && !poller->unreachable))
        backoff_extend(&piece->backoff, &poller->plan->link, poller->tick);
    settle(poller, block, piece, outcome);
}

static bool is_due(const Poller *poller, const Block *block) {
    return poller->scope == POLL_EVERYTHING || poller->tick >= block->due;
}

/* What can wait is read while the period lasts, but one request in any case, so that it never waits for ever. */
static bool take_spare_time(Poller *poller) {
    return poller->scope == POLL_EVERYTHING || poller->cycle_number == 1 || poller->extras++ == 0 ||
           boot_clock_now() < poller->spare_until;
}

/* Silence ends a unit's cycle, so its retries take turns: one that is never answered would starve those behind it. */
typedef enum { ROUND_REGULAR, ROUND_SLOW, ROUND_TROUBLED, ROUND_HAD_ITS_TURN } Round;

static Round round_of(const Poller *poller, const Unit *unit, const Piece *piece) {
    if (piece->backoff.delay)
        return piece->request.first_point < unit->retry_from ? ROUND_HAD_ITS_TURN : ROUND_TROUBLED;
    return piece->request.period > poller->plan->link.period ? ROUND_SLOW : ROUND_REGULAR;
}

static void read_block(Poller *poller, Unit *unit, Block *block, Round round) {
    for (size_t i = 0; i < block->pieces.count && can_ask(poller, unit); i++) {
        const Piece *piece = &block->pieces.items[i];
        if (piece->settled == poller->cycle_number || round_of(poller, unit, piece) != round ||
            !backoff_is_over(&piece->backoff, poller->tick))
            continue;
        /* A slow block that has begun is finished, as its pieces fall due together. */
        if (round == ROUND_REGULAR || (round == ROUND_SLOW && i > 0 && piece[-1].settled == poller->cycle_number) ||
            take_spare_time(poller))
            read_piece(poller, unit, block, i);
    }
}

static void read_round(Poller *poller, Round round) {
    for (Unit *unit = poller->units.items; unit < poller->units.items + poller->units.count; unit++)
        for (Block *block = unit->blocks; block < unit->blocks + unit->block_count; block++)
            if (is_due(poller, block))
                read_block(poller, unit, block, round);
}

static void withhold(Cycle *cycle, size_t place) {
    cycle->samples[place].value = NAN;
    cycle->samples[place].quality = QUALITY_STALE;
    if (cycle->texts)
        cycle->texts[place] = NULL;
}

static void read_again(Poller *poller, size_t point, uint64_t unless_after) {
    Block *block = &poller->blocks[poll_plan_request_of(poller->plan, point)];
    Piece *piece = block_piece_of(block, point);
    Unit *unit = poller->units.items;
    while (unit->id != block->whole.span.unit)
        unit++;
    if (piece->last_request <= unless_after && can_ask(poller, unit))
        settle(poller, block, piece, ask(poller, unit, block, piece->request.span));
}

/* Sees to it that no formula mixes a value with the scale of another moment. `since` is the cycle's first request. */
static void reconcile_formulas(Poller *poller, uint64_t since) {
    for (int round = 0; round < REREADS; round++) {
        const IndexList *laggards = agreement_laggards(poller->agreement, since);
        if (!laggards->count)
            return;
        const uint64_t before = poller->request_number;
        for (size_t i = 0; i < laggards->count; i++)
            read_again(poller, laggards->items[i], before);
    }
    const IndexList *unsettled = agreement_unsettled(poller->agreement, since);
    for (size_t i = 0; i < unsettled->count; i++) {
        const size_t point = unsettled->items[i];
        const Piece *piece = block_piece_of(&poller->blocks[poll_plan_request_of(poller->plan, point)], point);
        withhold(&poller->cycle, piece->first_sample + point - piece->request.first_point);
    }
}

/* Settles what was not asked for: it is bad for the reason that kept it from being asked. A slow block is next due in
 * its own period only once it has been read, so that it recovers with its link. */
static void close_block(Poller *poller, const Unit *unit, Block *block) {
    const bool lost = poller->unreachable || is_dead(unit);
    bool complete = true;
    for (Piece *piece = block->pieces.items; piece < block->pieces.items + block->pieces.count; piece++) {
        if (piece->settled != poller->cycle_number) {
            if (poller->unreachable)
                settle(poller, block, piece, (Outcome){.kind = OUTCOME_NOT_CONNECTED});
            else if (lost || (is_due(poller, block) && !can_ask(poller, unit)))
                settle(poller, block, piece, piece->refused && !lost ? piece->outcome : unit->fault);
            else if (is_due(poller, block) && piece->backoff.delay)
                settle(poller, block, piece, piece->outcome);
        }
        if (lost)
            piece->backoff.retry_at = poller->tick;
        complete &=
            piece->settled == poller->cycle_number && (piece->outcome.kind == OUTCOME_ANSWERED || piece->refused);
    }
    if (complete && !lost)
        block->due = time_floor(poller->tick, block->whole.period) + block->whole.period;
    else if (lost)
        block->due = NO_TIME;
}

/* The dead unit that has waited longest beyond its time, or NULL. */
static Unit *unit_to_revive(const Poller *poller) {
    Unit *chosen = NULL;
    for (Unit *unit = poller->units.items; unit < poller->units.items + poller->units.count; unit++)
        if (is_dead(unit) && backoff_is_over(&unit->backoff, poller->tick) &&
            (!chosen || unit->backoff.retry_at < chosen->backoff.retry_at))
            chosen = unit;
    return chosen;
}

static void try_dead_unit(Poller *poller, Unit *unit) {
    Block *block = &unit->blocks[++unit->attempts % unit->block_count];
    ask(poller, unit, block, block->pieces.items[0].request.span);
}

static Pulse current_pulse(const Poller *poller) {
    const LinkConfig *link = &poller->plan->link;
    if (link->heartbeat == NONE)
        return PULSE_BEATING;
    const Pulse pulse = heartbeat_pulse(&poller->heartbeat, link->heartbeat_timeout, poller->tick);
    return pulse == PULSE_AWAITED && poller->scope == POLL_EVERYTHING ? PULSE_BEATING : pulse;
}

/* Slow tags do not wait for their period to follow the heartbeat. */
static void follow_pulse(Poller *poller) {
    const Pulse pulse = current_pulse(poller);
    for (size_t i = 0; pulse != poller->pulse && i < poller->plan->requests.count; i++)
        poller->blocks[i].due = NO_TIME;
    poller->pulse = pulse;
}

static void mark_stale(Cycle *cycle) {
    for (size_t i = 0; i < cycle->count; i++)
        if (cycle->samples[i].quality == QUALITY_GOOD)
            withhold(cycle, i);
}

const Cycle *poller_poll(Poller *poller, Time tick) {
    poller->cycle_number++;
    poller->tick = tick;
    const uint64_t first_request = poller->request_number + 1;
    poller->spare_until = boot_clock_now() + poller->plan->link.period / 2;
    poller->extras = poller->cycle.count = 0;
    if (backoff_is_over(&poller->reconnect, tick) && (any_unit_lives(poller) || unit_to_revive(poller)))
        poller->unreachable = false;
    for (size_t i = 0; i < poller->plan->requests.count; i++)
        block_tidy(&poller->blocks[i], poller->plan);

    Unit *hope = poller->unreachable || any_unit_lives(poller) ? NULL : unit_to_revive(poller);
    if (hope)
        try_dead_unit(poller, hope);
    read_round(poller, ROUND_REGULAR);
    follow_pulse(poller);
    read_round(poller, ROUND_SLOW);
    read_round(poller, ROUND_TROUBLED);
    read_round(poller, ROUND_HAD_ITS_TURN);
    if (poller->agreement)
        reconcile_formulas(poller, first_request);
    for (Unit *unit = poller->units.items; unit < poller->units.items + poller->units.count; unit++)
        for (size_t i = 0; i < unit->block_count; i++)
            close_block(poller, unit, &unit->blocks[i]);

    follow_pulse(poller);
    if (poller->pulse != PULSE_BEATING)
        mark_stale(&poller->cycle);
    poller_update_health(poller);
    return &poller->cycle;
}

static void revive_beside_live_units(Poller *poller) {
    Unit *unit = poller->tick >= poller->next_revival ? unit_to_revive(poller) : NULL;
    if (!unit)
        return;
    try_dead_unit(poller, unit);
    const Time period_end = poller->spare_until + poller->plan->link.period / 2;
    if (is_dead(unit) && boot_clock_now() > period_end)
        poller->next_revival = poller->tick + RETRY_SHARE * (boot_clock_now() - period_end);
}

void poller_finish_cycle(Poller *poller) {
    const bool alive = any_unit_lives(poller);
    if (alive && !poller->unreachable)
        revive_beside_live_units(poller);
    /* A gateway that passes nothing on may have lost this connection without a word. */
    if (!alive || poller->plan->link.close_after_poll)
        connection_hang_up(poller->connection);
}
