#include "drivers/modbus/poller.h"

#include "base/wall_clock.h"
#include "drivers/modbus/block.h"
#include "drivers/modbus/heartbeat.h"

enum {
    MISSES_OF_A_DEAD_UNIT = 2,
    MAX_LISTED_TAGS = 100,
    RETRY_SHARE = 10, /* dead units may delay live ones for one part in so many of the time */
};

typedef struct {
    int id;
    Block *blocks;
    size_t block_count;
    int misses;         /* requests in a row that brought no reply */
    Outcome fault;      /* the last of them */
    uint64_t silent_in; /* the cycle in which it last timed out */
    Backoff backoff;
    size_t attempts; /* to revive it; each takes another request, in case it ignores some */
    bool listed_dead;
} Unit;

struct Poller {
    const PollPlan *plan;
    PollScope scope;
    Connection *connection;
    Block *blocks; /* one for each request of the plan */
    ARRAY(Unit) units;
    char **texts; /* for each text point, its room */

    uint64_t cycle_number;
    Time tick;
    Time spare_until; /* on the boot clock */
    size_t extras;    /* requests of this cycle that could have waited */
    Cycle cycle;

    bool unreachable;
    Backoff reconnect;
    Time next_revival;
    Heartbeat heartbeat;
    DeadUnit *dead_units;
    Span last_fault_span;
    Outcome last_fault;
    uint64_t faults_revision;
};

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
    create_units(poller);
    create_texts(poller);
    return poller;
}

void poller_destroy(Poller *poller) {
    if (!poller)
        return;
    connection_destroy(poller->connection);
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

static bool is_dead(const Unit *unit) {
    return unit->misses >= MISSES_OF_A_DEAD_UNIT;
}

static bool any_unit_lives(const Poller *poller) {
    for (size_t i = 0; i < poller->units.count; i++)
        if (!is_dead(&poller->units.items[i]))
            return true;
    return false;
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
static Outcome ask(Poller *poller, Unit *unit, Block *block, Span span) {
    const Outcome outcome = connection_read(poller->connection, span, block_words(block, span.address));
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

/* Gives each of a piece's tags its sample for this cycle. */
static void settle(Poller *poller, const Block *block, Piece *piece, Outcome outcome) {
    Cycle *cycle = &poller->cycle;
    const Sample bad = {.value = NAN, .quality = (uint8_t)outcome_quality(outcome)};
    const size_t first = piece->request.first_point, end = first + piece->request.point_count;
    for (size_t i = first; i < end; i++) {
        const Point *point = &poller->plan->points.items[i];
        char *text = poller->texts ? poller->texts[i] : NULL;
        Sample sample =
            outcome.kind == OUTCOME_ANSWERED ? point_decode(point, block_words(block, point->address), text) : bad;
        sample.tag = (uint32_t)i;
        if (cycle->texts)
            cycle->texts[cycle->count] = sample.quality == QUALITY_GOOD ? text : NULL;
        cycle->samples[cycle->count++] = sample;
    }
    const size_t heartbeat = poller->plan->link.heartbeat;
    if (heartbeat >= first && heartbeat < end)
        heartbeat_read(&poller->heartbeat, cycle->samples[cycle->count - (end - heartbeat)].value, poller->tick);
    piece->outcome = outcome;
    piece->settled = poller->cycle_number;
}

static void read_piece(Poller *poller, Unit *unit, Block *block, size_t index) {
    Outcome outcome;
    do
        outcome = ask(poller, unit, block, block->pieces.items[index].request.span);
    while (outcome_refuses_span(outcome) && block_split(block, poller->plan, index));

    Piece *piece = &block->pieces.items[index];
    if (outcome_refuses_span(outcome)) {
        block->isolated |= !piece->refused;
        piece->refused = true;
    } else if (outcome.kind == OUTCOME_ANSWERED && piece->refused) {
        block->healed = true;
        piece->refused = false;
        poller->faults_revision++;
    }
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

typedef enum { ROUND_REGULAR, ROUND_SLOW, ROUND_TROUBLED } Round;

static Round round_of(const Poller *poller, const Piece *piece) {
    if (piece->backoff.delay)
        return ROUND_TROUBLED;
    return piece->request.period > poller->plan->link.period ? ROUND_SLOW : ROUND_REGULAR;
}

static void read_block(Poller *poller, Unit *unit, Block *block, Round round) {
    for (size_t i = 0; i < block->pieces.count && can_ask(poller, unit); i++) {
        const Piece *piece = &block->pieces.items[i];
        if (piece->settled == poller->cycle_number || round_of(poller, piece) != round ||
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

static void mark_stale(Cycle *cycle) {
    for (size_t i = 0; i < cycle->count; i++) {
        if (cycle->samples[i].quality != QUALITY_GOOD)
            continue;
        cycle->samples[i].value = NAN;
        cycle->samples[i].quality = QUALITY_STALE;
        if (cycle->texts)
            cycle->texts[i] = NULL;
    }
}

/* Empty if the link is up. */
static void explain_link(const Poller *poller, Pulse pulse, Reason *reason) {
    const LinkConfig *link = &poller->plan->link;
    reason->text[0] = '\0';
    if (poller->unreachable || (poller->units.count && !any_unit_lives(poller))) {
        AUTO_FREE char *address = link_address(link);
        const Outcome cause =
            poller->unreachable ? (Outcome){.kind = OUTCOME_NOT_CONNECTED} : poller->units.items[0].fault;
        snprintf(reason->text, sizeof reason->text, "%s: %s", address,
                 connection_reason(poller->connection, cause).text);
    } else if (pulse == PULSE_STOPPED) {
        snprintf(reason->text, sizeof reason->text,
                 "the heartbeat %s has not changed for %s: the PLC answers, but its "
                 "program seems to have stopped",
                 poller->plan->points.items[link->heartbeat].name, duration_text(link->heartbeat_timeout).text);
    }
}

static void update_health(Poller *poller, Pulse pulse) {
    LinkHealth *health = &poller->cycle.health;
    explain_link(poller, pulse, &health->reason);
    const bool up = !health->reason.text[0];
    bool changed = up != health->up || poller->cycle_number == 1;
    health->up = up;
    health->dead_units = poller->dead_units;
    health->dead_unit_count = 0;
    for (Unit *unit = poller->units.items; unit < poller->units.items + poller->units.count; unit++) {
        const bool listed = up && is_dead(unit);
        changed |= listed != unit->listed_dead;
        unit->listed_dead = listed;
        if (listed)
            poller->dead_units[health->dead_unit_count++] =
                (DeadUnit){unit->id, connection_reason(poller->connection, unit->fault)};
    }
    health->revision += changed;
    poller->faults_revision += changed;
}

const Cycle *poller_poll(Poller *poller, Time tick) {
    poller->cycle_number++;
    poller->tick = tick;
    poller->spare_until = boot_clock_now() + poller->plan->link.period / 2;
    poller->extras = poller->cycle.count = 0;
    if (backoff_is_over(&poller->reconnect, tick) && (any_unit_lives(poller) || unit_to_revive(poller)))
        poller->unreachable = false;
    for (size_t i = 0; i < poller->plan->requests.count; i++)
        block_tidy(&poller->blocks[i], poller->plan);

    Unit *hope = poller->unreachable || any_unit_lives(poller) ? NULL : unit_to_revive(poller);
    if (hope)
        try_dead_unit(poller, hope);
    for (Round round = ROUND_REGULAR; round <= ROUND_TROUBLED; round++)
        read_round(poller, round);
    for (Unit *unit = poller->units.items; unit < poller->units.items + poller->units.count; unit++)
        for (size_t i = 0; i < unit->block_count; i++)
            close_block(poller, unit, &unit->blocks[i]);

    const Pulse pulse = current_pulse(poller);
    if (pulse != PULSE_BEATING)
        mark_stale(&poller->cycle);
    update_health(poller, pulse);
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

static int compare_point_to_request(size_t point, const Request *request) {
    return point < request->first_point ? -1 : point >= request->first_point + request->point_count;
}

static int compare_point_to_block(const void *point, const void *block) {
    return compare_point_to_request(*(const size_t *)point, &((const Block *)block)->whole);
}

PointReading poller_reading(const Poller *poller, size_t point) {
    const Block *block =
        bsearch(&point, poller->blocks, poller->plan->requests.count, sizeof *block, compare_point_to_block);
    const Piece *piece = block->pieces.items;
    while (compare_point_to_request(point, &piece->request) != 0)
        piece++;
    const bool answered = piece->outcome.kind == OUTCOME_ANSWERED;
    return (PointReading){answered ? block_words(block, poller->plan->points.items[point].address) : NULL,
                          piece->outcome};
}

Connection *poller_connection(const Poller *poller) {
    return poller->connection;
}

static json_t *refused_tags_json(const Poller *poller) {
    json_t *names = json_array();
    for (const Block *block = poller->blocks; block < poller->blocks + poller->plan->requests.count; block++)
        for (const Piece *piece = block->pieces.items; piece < block->pieces.items + block->pieces.count; piece++)
            for (size_t i = 0;
                 piece->refused && i < piece->request.point_count && json_array_size(names) < MAX_LISTED_TAGS; i++)
                json_array_append_new(names,
                                      json_from_text(poller->plan->points.items[piece->request.first_point + i].name));
    return names;
}

static json_t *last_fault_json(const Poller *poller) {
    if (poller->last_fault.kind == OUTCOME_ANSWERED)
        return json_null();
    const Reason reason = connection_reason(poller->connection, poller->last_fault);
    if (poller->last_fault.kind == OUTCOME_NOT_CONNECTED)
        return json_from_text(reason.text);
    const Span span = poller->last_fault_span;
    return json_sprintf("unit %d, %s %d to %d: %s", span.unit, table_name(span.table), span.address,
                        span.address + span.count - 1, reason.text);
}

json_t *poller_faults(const Poller *poller) {
    const LinkHealth *health = &poller->cycle.health;
    json_t *dead_units = json_array();
    for (size_t i = 0; i < health->dead_unit_count; i++)
        json_array_append_new(dead_units, json_pack("{si so}", "unit", health->dead_units[i].unit, "reason",
                                                    json_from_text(health->dead_units[i].reason.text)));
    const char *reason = poller->cycle_number ? health->reason.text : "the first poll is under way";
    return json_pack("{sb so so so so}", "up", health->up, "reason", json_from_text(health->up ? NULL : reason),
                     "last_fault", last_fault_json(poller), "dead_units", dead_units, "refused_tags",
                     refused_tags_json(poller));
}

uint64_t poller_faults_revision(const Poller *poller) {
    return poller->faults_revision;
}
