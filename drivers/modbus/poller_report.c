#include "drivers/modbus/poller_state.h"

enum { MAX_LISTED_TAGS = 100 };

/* Empty if the link is up. */
static void explain_link(const Poller *poller, Reason *reason) {
    const LinkConfig *link = &poller->plan->link;
    reason->text[0] = '\0';
    if (poller->unreachable || (poller->units.count && !any_unit_lives(poller))) {
        AUTO_FREE char *address = link_address(link);
        const Outcome cause =
            poller->unreachable ? (Outcome){.kind = OUTCOME_NOT_CONNECTED} : poller->units.items[0].fault;
        snprintf(reason->text, sizeof reason->text, "%s: %s", address,
                 connection_reason(poller->connection, cause).text);
    } else if (poller->pulse == PULSE_STOPPED) {
        snprintf(reason->text, sizeof reason->text,
                 "the heartbeat %s has not changed for %s: the PLC answers, but its "
                 "program seems to have stopped",
                 poller->plan->points.items[link->heartbeat].name, duration_text(link->heartbeat_timeout).text);
    }
}

void poller_update_health(Poller *poller) {
    LinkHealth *health = &poller->cycle.health;
    explain_link(poller, &health->reason);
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

PointReading poller_reading(const Poller *poller, size_t point) {
    const Block *block = &poller->blocks[poll_plan_request_of(poller->plan, point)];
    const Piece *piece = block_piece_of(block, point);
    const bool answered = piece->outcome.kind == OUTCOME_ANSWERED;
    return (PointReading){answered ? block_words(block, poller->plan->points.items[point].address) : NULL,
                          piece->outcome};
}

bool poller_heartbeat_stopped(const Poller *poller) {
    return poller->pulse == PULSE_STOPPED;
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
    const AddressSpan span = poller->last_fault_span;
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
