#include "daemon/engine/holds/hold_list.h"

#include <inttypes.h>
#include <math.h>

#include "daemon/engine/holds/board_line.h"
#include "daemon/engine/holds/hindsight.h"
#include "daemon/engine/holds/line_holds.h"
#include "daemon/engine/holds/sampling.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/engine/signals/tracking.h"

#define STATE_KEY "hold_list"

enum { HOLDS_IN_STATUS = 50, TICKS_BETWEEN_JUDGEMENTS = 10 };

typedef struct {
    LineHolds holds;
    Sampling sampling;
    Time next_judgement;
} Line;

/* Where a monitor is among the lines' properties. */
typedef struct {
    size_t line, property; /* NONE for a measured target */
    int model;             /* as last seen */
    bool learnt, fetching; /* hindsight is due, and is out */
} Place;

struct HoldList {
    const Config *config;
    const EngineOutputs *outputs;
    const Signals *signals;
    ARRAY(Line) lines;
    Place *places;
    HoldTable table;
    uint64_t saved_hash;
    TextList stale_keys; /* while it is loaded: the records of lines that are gone */
};

static Line *line_named(const HoldList *list, const char *name) {
    for (Line *line = list->lines.items; line < list->lines.items + list->lines.count; line++)
        if (text_equal(line->holds.production.name, name))
            return line;
    return NULL;
}

static void find_lines(HoldList *list, MonitorCore *monitors) {
    const Config *config = list->config;
    for (size_t i = 0; i < config->monitors.count; i++) {
        const char *name = board_line_name(config, i);
        list->places[i] = (Place){.line = NONE, .property = NONE};
        if (!name)
            continue;
        if (!line_named(list, name))
            PUSH(list->lines,
                 (Line){.holds = {.production = {.name = name, .line = board_line(config, i)}, .judged_to = NO_TIME}});
        Line *line = line_named(list, name);
        list->places[i] =
            (Place){.line = (size_t)(line - list->lines.items), .property = line->holds.production.properties.count};
        production_add_property(&line->holds.production, &monitors[i].monitor);
    }
}

static void load_record(void *context, const Record *record) {
    HoldList *list = context;
    if (text_starts_with(record->key, HOLD_KEY))
        holds_load(&list->table.holds, record->bytes, record->size);
    if (!text_starts_with(record->key, PRODUCTION_KEY))
        return;
    for (Line *line = list->lines.items; line < list->lines.items + list->lines.count; line++)
        if (text_starts_with(record->key + strlen(PRODUCTION_KEY), line->holds.production.name) &&
            production_load(&line->holds.production, record))
            return;
    PUSH(list->stale_keys, text_copy(record->key));
}

static void keep_state(HoldList *list) {
    json_t *tests = json_array(), *sampling = json_object(), *stops = json_object();
    for (const Line *line = list->lines.items; line < list->lines.items + list->lines.count; line++) {
        const Evidence *evidence = &line->holds.evidence;
        for (const BoardTest *test = evidence->tests.items; test < evidence->tests.items + evidence->tests.count;
             test++)
            json_array_append_new(tests,
                                  json_pack("[I I b]", (json_int_t)test->id, (json_int_t)test->made, test->acted_on));
        json_object_set_new(sampling, line->holds.production.name, sampling_save(&line->sampling));
        json_object_set_new(stops, line->holds.production.name, production_save_stops(&line->holds.production));
    }
    state_keep(list->outputs, "", STATE_KEY,
               json_pack("{so so so}", "tests", tests, "sampling", sampling, "stops", stops), &list->saved_hash);
}

static void keep_changed_holds(HoldList *list) {
    for (size_t i = 0; i < list->table.changed.count; i++) {
        const Hold *hold = &list->table.holds.items[list->table.changed.items[i]];
        AUTO_FREE char *key = text_format(HOLD_KEY "%" PRId64, hold->id);
        state_keep(list->outputs, "", key, hold_save(hold), &(uint64_t){0});
    }
    list->table.changed.count = 0;
}

static size_t failures_acted_on(const Line *line) {
    size_t count = 0;
    for (size_t i = 0; i < line->holds.evidence.tests.count; i++)
        count += line->holds.evidence.tests.items[i].acted_on;
    return count;
}

static void judge(HoldList *list, Line *line, Time now, bool anew) {
    if (anew)
        evidence_weigh(&line->holds.evidence, &line->holds.production, now);
    const size_t failures = anew ? failures_acted_on(line) : 0;
    line_holds_judge(&line->holds, &list->table, now, anew);
    keep_changed_holds(list);
    /* A crash must not part a failure's hold from its board, or from the note that it was placed. */
    if (anew && failures_acted_on(line) != failures)
        keep_state(list);
}

static Time time_made(const HoldList *list, const LabResult *result) {
    const Time made =
        track_sample(list->signals, list->config, &list->config->monitors.items[result->monitor], result->sampled);
    return made == NO_TIME ? result->sampled : made;
}

static void load_test(HoldList *list, const LabResult *result, const json_t *saved_tests) {
    const Place *place = &list->places[result->monitor];
    Evidence *evidence = &list->lines.items[place->line].holds.evidence;
    const json_t *saved = NULL;
    for (size_t i = 0; !saved && i < json_array_size(saved_tests); i++)
        if (json_integer_value(json_array_get(json_array_get(saved_tests, i), 0)) == result->id)
            saved = json_array_get(saved_tests, i);
    evidence_enter(evidence, place->property, result,
                   saved ? json_integer_value(json_array_get(saved, 1)) : time_made(list, result));
    evidence->tests.items[evidence->tests.count - 1].acted_on |= json_is_true(json_array_get(saved, 2));
}

/* A pending hold whose board can no longer be judged stays. */
static void load_hold(HoldList *list, Hold *hold, Time now) {
    Line *line = line_named(list, hold->line);
    const Slice *slice = line ? production_at(&line->holds.production, hold->worst) : NULL;
    const size_t monitor = hold->property ? config_find_monitor(list->config, hold->property) : NONE;
    const bool judged = slice && monitor != NONE && list->places[monitor].line == (size_t)(line - list->lines.items) &&
                        !isnan(slice->properties[list->places[monitor].property].value);
    if (hold_is_open(hold) && !judged && hold->firm_to < hold->to) {
        hold->state = HOLD_HELD;
        hold->firm_to = hold->to;
        PUSH(list->table.changed, (size_t)(hold - list->table.holds.items));
    }
    if (!line)
        return;
    /* Holds are kept at once, and slices only now and then, so a crash may have lost the last of those. */
    if (hold->state != HOLD_CLEARED && hold->to > now - PRODUCTION_MEMORY)
        production_fill(&line->holds.production, hold->from, hold->to, hold->product);
    line_holds_mark(&line->holds, hold);
}

HoldList *hold_list_create(const Config *config, const EngineOutputs *outputs, MonitorCore *monitors,
                           const Signals *signals, const EnginePast *past, Time now) {
    AUTO(json_t) saved = state_recall(past, "", STATE_KEY);
    HoldList *list = NEW(HoldList, 1);
    *list = (HoldList){
        .config = config, .outputs = outputs, .signals = signals, .places = NEW(Place, config->monitors.count)};
    find_lines(list, monitors);
    if (past->recall)
        past->recall(past->context, "", load_record, list);
    for (size_t i = 0; i < list->stale_keys.count; i++)
        outputs->keep(outputs->context, &(Record){"", list->stale_keys.items[i], "", 0});
    text_list_free(&list->stale_keys);
    holds_sort(&list->table.holds);
    for (size_t i = 0; i < list->table.holds.count; i++)
        load_hold(list, &list->table.holds.items[i], now);
    for (size_t i = 0; past->results && i < past->results->count; i++) {
        LabResult result = past->results->items[i];
        if (result.sampled < now - PRODUCTION_MEMORY || list->places[result.monitor].line == NONE)
            continue;
        /* A frame that is on record is not fetched again. If the history cannot be read, the slices may still tell. */
        if (past->archive.read && !product_listed(config, result.monitor, result.product))
            (void)lab_fill_products(config, &past->archive, &result, 1, &(Error){""});
        load_test(list, &result, json_object_get(saved, "tests"));
    }
    for (Line *line = list->lines.items; line < list->lines.items + list->lines.count; line++) {
        Production *production = &line->holds.production;
        production_load_stops(production, json_object_get(json_object_get(saved, "stops"), production->name));
        line->sampling =
            sampling_start(production, json_object_get(json_object_get(saved, "sampling"), production->name));
        line->holds.judged_to = now;
        line_holds_settle(&line->holds, now);
        judge(list, line, now, true);
    }
    keep_changed_holds(list);
    return list;
}

void hold_list_destroy(HoldList *list) {
    if (!list)
        return;
    for (Line *line = list->lines.items; line < list->lines.items + list->lines.count; line++) {
        production_clear(&line->holds.production);
        evidence_clear(&line->holds.evidence);
        sampling_clear(&line->sampling);
    }
    holds_free(&list->table.holds);
    free(list->table.changed.items);
    free(list->lines.items);
    free(list->places);
    free(list);
}

void hold_list_save(HoldList *list) {
    for (size_t i = 0; i < list->lines.count; i++)
        production_save(&list->lines.items[i].holds.production, list->outputs);
    if (list->lines.count)
        keep_state(list);
}

static void tick_line(HoldList *list, Line *line, Time now) {
    Production *production = &line->holds.production;
    const bool regained = production_tick(production, list->signals);
    if (regained || now >= line->next_judgement) {
        line_holds_settle(&line->holds, now);
        judge(list, line, now, regained);
        line->next_judgement = now + MIN(MINUTE, TICKS_BETWEEN_JUDGEMENTS * production->lead->config->period);
    }
    sampling_tick(&line->sampling, production, &line->holds.evidence);
    for (size_t i = 0; i < production->properties.count; i++) {
        Monitor *monitor = production->properties.items[i];
        Place *place = &list->places[monitor->index];
        place->learnt |= place->model != monitor->model;
        place->model = monitor->model;
        if (!place->learnt || place->fetching || monitor->estimate.time != now)
            continue;
        place->learnt = false;
        place->fetching = hindsight_fetch(production, i);
    }
}

void hold_list_tick(HoldList *list, Time now) {
    for (Line *line = list->lines.items; line < list->lines.items + list->lines.count; line++) {
        const Monitor *lead = line->holds.production.lead;
        if (lead->estimate.time == now && lead->frame.time == now)
            tick_line(list, line, now);
    }
}

void hold_list_lab(HoldList *list, Time now, const LabResult *result) {
    Place *place = &list->places[result->monitor];
    if (place->line == NONE || result->sampled < now - PRODUCTION_MEMORY)
        return;
    Line *line = &list->lines.items[place->line];
    line_holds_settle(&line->holds, now);
    evidence_enter(&line->holds.evidence, place->property, result, time_made(list, result));
    judge(list, line, now, true);
    if (result->standing <= LAB_HELD)
        sampling_sampled(&line->sampling, &line->holds.production, result->sampled, now);
    place->learnt = true;
}

static void take_products(HoldList *list, Time now, const FrameJob *job) {
    const Place *place = &list->places[job->monitor];
    if (place->line == NONE || !job->at_sampling || job->status != OK)
        return;
    Line *line = &list->lines.items[place->line];
    const Monitor *monitor = line->holds.production.properties.items[place->property];
    bool news = false;
    for (size_t i = 0; i < job->count; i++)
        if (job->times[i] >= now - PRODUCTION_MEMORY)
            news |= evidence_take_product(&line->holds.evidence, monitor, job->keys[i], job->frames[i].product);
    if (news) {
        line_holds_settle(&line->holds, now);
        judge(list, line, now, true);
    }
}

bool hold_list_frames(HoldList *list, Time now, const FrameJob *job) {
    Place *place = &list->places[job->monitor];
    if (job->purpose != PURPOSE_HINDSIGHT) {
        take_products(list, now, job);
        place->learnt = true;
        return false;
    }
    Line *line = &list->lines.items[place->line];
    place->fetching = false;
    line_holds_settle(&line->holds, now);
    place->learnt |= !hindsight_take(&line->holds.production, place->property, job);
    judge(list, line, now, true);
    return true;
}

/* `author` is an account, or "NAME (via ACCOUNT)", or NULL. */
static char *signature_of(const char *by, const char *author) {
    if (!author || text_equal(author, by))
        return text_copy(by);
    const bool names_them = text_starts_with(author, by) && text_starts_with(author + strlen(by), " (via ");
    return names_them ? text_copy(author) : text_format("%s (via %s)", by, author);
}

Status hold_list_request(HoldList *list, Time now, const json_t *request, json_t *reply, Error *error) {
    const char *command = json_get_text(request, "command"), *by = json_get_text(request, "by");
    const char *author = json_get_text(request, "author");
    const int64_t id = json_get_integer(request, "id", 0);
    /* It closes the hold as it stands now, which may be a few ticks on from its last judgement. */
    for (size_t i = 0; i < list->lines.count; i++)
        judge(list, &list->lines.items[i], now, false);
    Hold *hold = hold_table_find(&list->table, id);
    if (!hold)
        return refuse(error, "there is no hold %" PRId64 ": 'millwatch holds' lists them", id);
    if (!hold_is_open(hold))
        return refuse(error, "hold %" PRId64 " was %s at %s: %s", id, hold_state_name(hold->state),
                      time_local(hold->closed).text, hold->closed_by ? hold->closed_by : hold->note);
    if (!by || !by[strspn(by, " ")])
        return refuse(error, "a hold is closed by a named person: say who decides");
    const HoldState state = text_equal(command, "release") ? HOLD_RELEASED
                            : text_equal(command, "scrap") ? HOLD_SCRAPPED
                                                           : HOLD_DOWNGRADED;
    AUTO_FREE char *signature = signature_of(by, author);
    hold_table_close(&list->table, hold, state, now, signature, json_get_text(request, "note"));
    Line *line = line_named(list, hold->line);
    if (line)
        line_holds_mark(&line->holds, hold);
    keep_changed_holds(list);
    json_object_set_new(reply, "hold", hold_to_json(hold));
    json_object_set_new(reply, "message",
                        json_sprintf("hold %" PRId64 ", the board from %s to %s, is %s by %s", id,
                                     time_local(hold->from).text, time_local(hold->to).text, hold_state_name(state),
                                     by));
    return OK;
}

static void add_to(json_t *object, const char *key, double amount) {
    json_object_set_new(object, key, json_from_number(fmax(json_get_number(object, key), 0) + amount));
}

static void count_hold(json_t *lines, const Hold *hold) {
    if (!json_object_get(lines, hold->line))
        json_object_set_new(lines, hold->line,
                            json_pack("{si si sn sb}", "holds", 0, "pending", 0, "held_volume", "holding", false));
    json_t *line = json_object_get(lines, hold->line);
    json_object_set_new(line, "holds", json_integer(json_get_integer(line, "holds", 0) + 1));
    json_object_set_new(line, "pending",
                        json_integer(json_get_integer(line, "pending", 0) + (hold->state == HOLD_PENDING)));
    if (!isnan(hold->volume))
        add_to(line, "held_volume", hold->volume);
}

void hold_list_status(const HoldList *list, json_t *status) {
    json_t *lines = json_object(), *holds = json_array();
    for (const Line *line = list->lines.items; line < list->lines.items + list->lines.count; line++) {
        const Production *production = &line->holds.production;
        const Slice *judged = production_at(production, MIN(line->holds.judged_to - 1, production->lead->now));
        const bool holding = judged && judged->held && production->lead->frame.line != LINE_STOPPED;
        json_object_set_new(lines, production->name,
                            json_pack("{si si so sb so}", "holds", 0, "pending", 0, "held_volume",
                                      production->line->volume == NONE ? json_null() : json_real(0), "holding", holding,
                                      "sample", sampling_status(&line->sampling, production)));
    }
    for (size_t i = list->table.holds.count; i-- > 0;) {
        const Hold *hold = &list->table.holds.items[i];
        if (!hold_is_open(hold))
            continue;
        count_hold(lines, hold);
        if (json_array_size(holds) < HOLDS_IN_STATUS)
            json_array_insert_new(holds, 0, hold_to_json(hold));
    }
    json_object_set_new(status, "holds", holds);
    json_object_set_new(status, "lines", lines);
}

Holds hold_list_take_holds(HoldList *list) {
    const Holds holds = list->table.holds;
    list->table.holds = (Holds){0};
    return holds;
}

const Holds *hold_list_holds(const HoldList *list) {
    return &list->table.holds;
}
