#include "daemon/engine/holds/line_holds.h"

#include <inttypes.h>
#include <math.h>

#include "base/search.h"
#include "daemon/engine/holds/reason.h"

/* Nobody takes less than this out from between two holds. */
enum { SLICES_IN_A_GAP = 4 };

/* A hold ends at this length, so that it can be dealt with. */
#define LONGEST_HOLD DAY

/* A stack's number may be read this long after its board was made. */
#define LABEL_DELAY (3 * HOUR)

Hold *hold_table_find(const HoldTable *table, int64_t id) {
    const size_t place = COUNT_BELOW(table->holds, id, id);
    return place < table->holds.count && table->holds.items[place].id == id ? &table->holds.items[place] : NULL;
}

void hold_table_close(HoldTable *table, Hold *hold, HoldState state, Time now, const char *by, const char *note) {
    hold->state = state;
    hold->closed = now;
    hold->closed_by = text_copy(by);
    hold->note = text_copy(note);
    PUSH(table->changed, (size_t)(hold - table->holds.items));
}

static int64_t place_hold(HoldTable *table, const Production *production, Time now) {
    const int64_t id = table->holds.count ? table->holds.items[table->holds.count - 1].id + 1 : 1;
    PUSH(table->holds,
         (Hold){.id = id, .line = text_copy(production->name), .placed = now, .volume = NAN, .closed = NO_TIME});
    return id;
}

void line_holds_mark(LineHolds *line, const Hold *hold) {
    const Production *production = &line->production;
    for (size_t i = production_find(production, hold->from);
         hold->state != HOLD_CLEARED && i < production->slices.count && production->slices.items[i].from < hold->to;
         i++) {
        Slice *slice = &production->slices.items[i];
        slice->hold = hold->id;
        slice->held = hold_is_open(hold);
        slice->settled = !hold_is_open(hold) || slice->from < hold->firm_to;
        slice->late = slice->from < hold->timely_from || slice->from >= hold->timely_to;
    }
}

void line_holds_settle(LineHolds *line, Time now) {
    const Production *production = &line->production;
    const Time shipped = MIN(now - production->line->holds.ships_after, line->judged_to);
    for (size_t i = MIN(production_find(production, shipped) + 1, production->slices.count); i-- > 0;) {
        Slice *slice = &production->slices.items[i];
        if (slice->ships)
            break;
        slice->ships = slice->from < shipped;
        slice->settled |= slice->ships;
    }
}

static bool is_too_risky(const Production *production, double risk) {
    return risk > production->line->holds.risk || risk >= 1;
}

static bool follows(const Slice *slice, const Slice *before) {
    return text_equal(slice->product, before->product) && slice->from - before->to <= LONGEST_STOP;
}

/* Board may have been made while nobody watched. It is taken for the test's product. True if there is more of it. */
static bool add_unwatched_board(Production *production, const BoardTest *test, Time now) {
    const size_t before = production->slices.count;
    const Time to = MIN(MAX(test->next, test->made + test->reach), now);
    /* What is forgotten, the test before included, would pass for unwatched. */
    const Time from = MAX(MIN(test->previous, test->made - test->reach), now - PRODUCTION_MEMORY);
    for (Stretch gap = {.to = from}; gap.to < to;) {
        gap = production_unwatched(production, gap.to, to);
        production_fill(production, gap.from, gap.to, test->product);
    }
    if (!test->acted_on && !production_at(production, test->made))
        production_fill(production, test->made - test->reach, MIN(test->made + test->reach, now + 1), test->product);
    return production->slices.count > before;
}

/* A new failure holds even board that was released or could have shipped; an old one only the unwatched board that has
 * turned up since. `since` is moved back to cover it. */
static void hold_around_failure(LineHolds *line, const HoldTable *table, const BoardTest *test, Time now, Time *since) {
    Production *production = &line->production;
    if (!add_unwatched_board(production, test, now) && test->acted_on)
        return;
    const Time from = MIN(test->previous, test->made - test->reach);
    for (size_t i = production_find(production, from); i < production->slices.count; i++) {
        Slice *slice = &production->slices.items[i];
        const Hold *earlier = hold_table_find(table, slice->hold);
        const bool news = !test->acted_on || (slice->last_tick == NO_TIME && !slice->hold && !slice->settled);
        if (!news || !is_too_risky(production, test_risk(test, slice)) || (earlier && earlier->state > HOLD_RELEASED))
            continue;
        if (!slice->held && slice->last_tick == NO_TIME && !test->acted_on && *test->product)
            slice_set_product(production, slice, test->product);
        if (!slice->held) {
            slice->hold = 0;
            slice->late = slice->from < now - production->line->holds.ships_after;
        }
        slice->held = true;
        /* The next test may still clear the board that came later. */
        slice->settled |= slice->late || slice->from < test->made + test->reach;
        evidence_judge(&line->evidence, production, slice);
    }
    /* A hold is firm from its start on, or later results could cut it in two. */
    for (size_t i = production->slices.count; i-- > 1;) {
        Slice *slice = &production->slices.items[i], *before = slice - 1;
        before->settled |= slice->held && slice->settled && before->held && before->hold == slice->hold;
    }
    *since = MIN(*since, from);
}

/* Holds the short gaps between held slices, and board without an estimate that leads up to one, as after a start. */
static void bridge_gaps(const Production *production, Slice *slices, size_t count) {
    for (size_t i = 1; i < count; i++) {
        size_t first = i, unknown = i;
        for (Duration gap = 0; slices[i].held && first; first--) {
            const Slice *slice = &slices[first - 1];
            gap += slice->to - slice->from;
            if (slice->held || slice->settled || gap > SLICES_IN_A_GAP * slice_length(production) ||
                !follows(slice + 1, slice))
                break;
            unknown -= unknown == first && isnan(slice->properties[slices[i].riskiest].value);
        }
        const bool between = first && slices[first - 1].held && follows(&slices[first], &slices[first - 1]);
        const bool estimated = !isnan(slices[i].properties[slices[i].riskiest].value);
        for (size_t k = between ? first : estimated ? unknown : i; k < i; k++)
            slices[k].held = true;
    }
}

static bool is_fixed(const Slice *slice) {
    return slice->held && slice->settled && slice->hold;
}

static size_t run_length(const Slice *slices, size_t count) {
    size_t length = 1;
    for (; length < count && slices[length].held && follows(&slices[length], &slices[length - 1]); length++) {
        const bool tied = is_fixed(&slices[length]) && slices[length].hold == slices[length - 1].hold;
        if (!tied && slices[length].from - slices[0].from >= LONGEST_HOLD)
            break;
    }
    return length;
}

/* A few minutes just over the threshold are the sensors' noise, and not worth a ticket. */
static void drop_fragments(const Production *production, Slice *slices, size_t count) {
    for (size_t run = 0, length; run < count; run += length) {
        length = slices[run].held ? run_length(slices + run, count - run) : 1;
        bool fragment = slices[run + length - 1].to - slices[run].from < SLICES_IN_A_GAP * slice_length(production);
        for (size_t i = run; i < run + length; i++)
            fragment &= !slices[i].settled && !is_too_risky(production, slices[i].risk / 2) && slices[i].risk < 1;
        for (size_t i = run; fragment && i < run + length; i++)
            slices[i].held = false;
    }
}

/* Whether a slice outside the run has that number for good: it is earlier, or settled. */
static bool is_taken(const Slice *slices, size_t count, size_t run, int64_t id) {
    for (size_t i = 0; i < count; i++)
        if (slices[i].held && slices[i].hold == id && (i < run || slices[i].settled))
            return true;
    return false;
}

/* Settled board keeps its hold's number, as that may be on a ticket. The rest of a run joins it. */
static void number_runs(const Production *production, HoldTable *table, Slice *slices, size_t count, Time now) {
    for (size_t run = 0, length; run < count; run += length) {
        length = slices[run].held ? run_length(slices + run, count - run) : 1;
        if (!slices[run].held)
            continue;
        int64_t id = 0;
        for (size_t i = run; !id && i < run + length; i++)
            id = is_fixed(&slices[i]) ? slices[i].hold : 0;
        for (size_t i = run; !id && i < run + length; i++)
            id = slices[i].hold && !is_taken(slices, count, run, slices[i].hold) ? slices[i].hold : 0;
        id = id ? id : place_hold(table, production, now);
        for (size_t i = run; i < run + length; i++)
            id = slices[i].hold = is_fixed(&slices[i]) ? slices[i].hold : id;
    }
}

static void find_unwatched(Hold *hold, const Production *production) {
    hold->unwatched_from = hold->unwatched_to = NO_TIME;
    for (Stretch gap = production_unwatched(production, hold->from, hold->to); gap.from < gap.to;
         gap = production_unwatched(production, gap.to, hold->to)) {
        hold->unwatched_from = hold->unwatched_from == NO_TIME ? gap.from : hold->unwatched_from;
        hold->unwatched_to = gap.to;
    }
}

static void measure_hold(Hold *hold, const Production *production, Slice *slices, size_t count) {
    size_t firm = count;
    while (firm && !slices[firm - 1].settled)
        firm--;
    strcpy(hold->product, slices[0].product);
    hold->from = slices[0].from;
    hold->to = slices[count - 1].to;
    hold->firm_to = firm ? slices[firm - 1].to : hold->from;
    hold->firm_at = hold->from + production->line->holds.ships_after;
    find_unwatched(hold, production);
    hold->state = firm ? HOLD_HELD : HOLD_PENDING;
    hold->timely_from = hold->timely_to = NO_TIME;
    /* Slices that stand in for lost ones do not know what the hold knew of them. */
    bool whole = true;
    for (size_t i = 0; i < count; i++)
        whole &= slices[i].last_tick != NO_TIME;
    const double known_volume = whole ? (double)NAN : hold->volume;
    hold->volume = NAN;
    for (LabelKind kind = 0; whole && kind < LABEL_KINDS; kind++)
        json_decref(TAKE(hold->labels[kind]));
    for (Slice *slice = slices; slice < slices + count; slice++) {
        slice->settled |= slice < slices + firm;
        if (!slice->late) {
            hold->timely_from = hold->timely_from == NO_TIME ? slice->from : hold->timely_from;
            hold->timely_to = slice->to;
        }
        if (!isnan(slice->volume))
            hold->volume = fmax(hold->volume, 0) + slice->volume;
        for (LabelKind kind = 0; kind < LABEL_KINDS; kind++)
            for (size_t i = 0; i < json_array_size(slice->labels[kind]); i++)
                labels_add(&hold->labels[kind], json_string_value(json_array_get(slice->labels[kind], i)));
    }
    hold->volume = fmax(hold->volume, known_volume);
}

/* What a hold says, but for the numbers that waver with each estimate. */
typedef struct {
    int64_t state, test, labels;
    Time from, to, firm_to, worst;
} Outline;

static Outline outline_of(const Hold *hold) {
    const size_t labels = json_array_size(hold->labels[LABEL_ORDER]) + json_array_size(hold->labels[LABEL_STACK]);
    return (Outline){hold->state, hold->test, (int64_t)labels, hold->from, hold->to, hold->firm_to, hold->worst};
}

static void describe_holds(const LineHolds *line, HoldTable *table, Slice *slices, size_t count, bool anew) {
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && slices[end].held == slices[first].held && slices[end].hold == slices[first].hold;)
            end++;
        Hold *hold = slices[first].held ? hold_table_find(table, slices[first].hold) : NULL;
        if (!hold)
            continue;
        const Outline before = outline_of(hold);
        /* Some of its slices are forgotten, so it stays as it is. */
        if (hold->state == HOLD_HELD && hold->from < slices[first].from)
            continue;
        measure_hold(hold, &line->production, slices + first, end - first);
        const Outline after = outline_of(hold);
        if (!anew && memcmp(&before, &after, sizeof before) == 0)
            continue;
        hold_explain(hold, &line->production, &line->evidence, slices + first, end - first);
        PUSH(table->changed, (size_t)(hold - table->holds.items));
    }
}

/* `before` has the numbers that the slices had. */
static void clear_empty_holds(HoldTable *table, Slice *slices, const int64_t *before, size_t count, Time now) {
    for (size_t i = 0; i < count; i++) {
        Hold *hold = before[i] && (!i || before[i] != before[i - 1]) ? hold_table_find(table, before[i]) : NULL;
        int64_t heir = 0;
        bool stands = false;
        for (size_t k = 0; hold && k < count; k++) {
            stands |= slices[k].held && slices[k].hold == hold->id;
            heir = before[k] == hold->id && slices[k].held ? slices[k].hold : heir;
        }
        if (!hold || stands || hold->state != HOLD_PENDING)
            continue;
        AUTO_FREE char *why =
            heir ? text_format("joined hold %" PRId64, heir) : text_copy("by later results and estimates");
        hold_table_close(table, hold, HOLD_CLEARED, now, NULL, why);
    }
}

void line_holds_judge(LineHolds *line, HoldTable *table, Time now, bool anew) {
    Production *production = &line->production;
    Time from = MIN(now - production->line->holds.ships_after - LABEL_DELAY, line->judged_to);
    for (size_t i = 0; anew && i < line->evidence.tests.count; i++) {
        BoardTest *test = &line->evidence.tests.items[i];
        if (test->failed && test->accepted)
            hold_around_failure(line, table, test, now, &from);
        /* Its hold has to say that it no longer stands. */
        if (test->acted_on && isnan(test->value))
            from = MIN(from, test->made - test->reach);
        test->acted_on |= test->failed && test->accepted;
    }
    size_t first = production_find(production, from);
    while (first && first < production->slices.count && production->slices.items[first - 1].held &&
           production->slices.items[first - 1].hold == production->slices.items[first].hold)
        first--;
    Slice *slices = production->slices.items + first;
    const size_t count = production->slices.count - first;
    AUTO_FREE int64_t *before = NEW(int64_t, count);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        before[i] = slices[i].held ? slices[i].hold : 0;
        if ((anew && (slices[i].held || !slices[i].settled)) || slices[i].to > line->judged_to)
            evidence_judge(&line->evidence, production, &slices[i]);
        any |= slices[i].held;
        slices[i].held = slices[i].settled ? slices[i].held : is_too_risky(production, slices[i].risk);
        any |= slices[i].held;
    }
    line->judged_to = count ? slices[count - 1].to : MAX(line->judged_to, from);
    if (!any)
        return;
    bridge_gaps(production, slices, count);
    drop_fragments(production, slices, count);
    number_runs(production, table, slices, count, now);
    for (size_t i = 0; i < count; i++)
        slices[i].hold = slices[i].held || slices[i].settled ? slices[i].hold : 0;
    describe_holds(line, table, slices, count, anew);
    clear_empty_holds(table, slices, before, count, now);
}
