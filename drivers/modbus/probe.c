#include "drivers/modbus/probe.h"

#include <math.h>
#include <pthread.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "drivers/modbus/poller.h"

#define WILD_FLOAT 1e12

typedef struct {
    Probe *probe;
    pthread_t thread;
    PollPlan *plan;
    Interrupt *interrupt;
    Poller *poller;
    json_t *waiting; /* cycles not yet taken */
} ProbedLink;

struct Probe {
    const Config *config;
    size_t cycles;
    bool survey;
    ProbedLink *links;
    size_t link_count;
    pthread_mutex_t lock;
    pthread_cond_t cycle_done;
};

static json_t *words_json(const uint16_t *words, size_t count) {
    json_t *array = words ? json_array() : json_null();
    for (size_t i = 0; words && i < count; i++)
        json_array_append_new(array, json_integer(words[i]));
    return array;
}

static json_t *explain_value(const Point *point, Quality quality, const uint16_t *words) {
    if (point->type == TYPE_TEXT)
        return json_string(quality == QUALITY_MISSING ? "the text is empty"
                                                      : "these bytes are not text: check the address");
    const double number = point_number(point, words);
    if (quality == QUALITY_OUT_OF_RANGE)
        return json_sprintf(
            "%.7g is outside the valid range: check the sensor, then the address, type, order and scale", number);
    return json_string(isfinite(number)
                           ? "this is one of its invalid codes: the device has no value"
                           : "not a number: the device has no value, or the address or the order is wrong");
}

static json_t *outcome_json(const ProbedLink *link, Outcome outcome) {
    return outcome.kind == OUTCOME_ANSWERED
               ? json_null()
               : json_from_text(connection_reason(poller_connection(link->poller), outcome).text);
}

/* A float that is made of the wrong bytes mostly has a wild exponent, and a tiny one passes any range around zero. */
static json_t *doubt_value(const Point *point, const uint16_t *words) {
    if (point->type != TYPE_FLOAT32 && point->type != TYPE_FLOAT64)
        return json_null();
    Point unscaled = *point;
    unscaled.scale = 1;
    unscaled.offset = 0;
    const double size = fabs(point_number(&unscaled, words));
    if (size == 0 || (size > 1 / WILD_FLOAT && size < WILD_FLOAT))
        return json_null();
    return json_string("hardly a measurement: the address may be one off, or the type or the order wrong");
}

static json_t *explain_reading(const ProbedLink *link, const Point *point, Quality quality, PointReading reading) {
    if (quality == QUALITY_STALE)
        return json_string(poller_heartbeat_stopped(link->poller)
                               ? "the link's heartbeat stands still"
                               : "it kept changing between the separate requests that read the tags of a formula");
    if (reading.words)
        return quality == QUALITY_GOOD ? doubt_value(point, reading.words)
                                       : explain_value(point, quality, reading.words);
    const bool like_modicon = point->address > 30000 && point->address < 50000;
    if (outcome_refuses_span(reading.outcome) && like_modicon)
        return json_sprintf("the device has no such wire address; if its manual says %d, write modicon: %d",
                            point->address, point->address);
    return outcome_json(link, reading.outcome);
}

static json_t *values_by_order(Point point, const uint16_t *words) {
    json_t *values = json_object();
    point.invalid_count = 0;
    for (ByteOrder order = ORDER_ABCD; order <= ORDER_DCBA; order++) {
        char text[MAX_TEXT_BYTES + 1];
        point.order = (uint8_t)order;
        if (point.type == TYPE_TEXT)
            json_object_set_new(
                values, order_name(order),
                json_from_text(point_decode(&point, words, text).quality == QUALITY_GOOD ? text : NULL));
        else if (order == ORDER_ABCD || !table_holds_bits(point.table))
            json_object_set_new(values, order_name(order), json_from_number(point_number(&point, words)));
    }
    return values;
}

/* Being one address off and having the wrong order are the two commonest mistakes in a map. */
static json_t *survey_point(const ProbedLink *link, const Point *point) {
    json_t *around = json_array();
    const int last = MIN(point->address + 1, UINT16_MAX + 1 - point->width);
    for (int address = MAX(point->address - 1, 0); address <= last; address++) {
        uint16_t words[MAX_READ_REGISTERS];
        const AddressSpan span = {point->unit, point->table, (uint16_t)address, point->width};
        const Outcome outcome = connection_read(poller_connection(link->poller), span, words);
        const bool answered = outcome.kind == OUTCOME_ANSWERED;
        json_array_append_new(around, json_pack("{si so so so}", "address", address, "words",
                                                words_json(answered ? words : NULL, point->width), "reason",
                                                outcome_json(link, outcome), "values",
                                                answered ? values_by_order(*point, words) : json_null()));
    }
    return around;
}

static json_t *sample_json(const ProbedLink *link, const Sample *sample, const char *text, Time time) {
    const Point *point = &link->plan->points.items[sample->tag];
    const PointReading reading = poller_reading(link->poller, sample->tag);
    const Duration round_trip = reading.outcome.round_trip;
    json_t *reason = explain_reading(link, point, sample->quality, reading);
    return json_pack("{so ss so so so si ss si so so so}", "value",
                     text ? json_from_text(text) : json_from_number(sample->value), "quality",
                     quality_name(sample->quality), "time", json_from_time(time), "units",
                     json_from_text(link->probe->config->tags.items[point->tag].units), "link",
                     json_from_text(link->plan->link.name), "unit_id", point->unit, "table", table_name(point->table),
                     "address", point->address, "words", words_json(reading.words, point->width), "round_trip_ms",
                     json_from_number(round_trip ? (double)round_trip / MILLISECOND : (double)NAN), "reason", reason);
}

/* Some devices take no notice of the address in a read of bits. That shows only where the two ways of reading differ,
 * and counts only if the bits stood still meanwhile. */
static bool needs_bits_from_zero(const ProbedLink *link, const Request *request) {
    const AddressSpan span = request->span, whole = {span.unit, span.table, 0, (uint16_t)(span.address + span.count)};
    const uint16_t *before = poller_reading(link->poller, request->first_point).words;
    if (link->plan->link.quirks & QUIRK_BITS_FROM_ZERO || !table_holds_bits(span.table) || !span.address ||
        span.address + span.count > MAX_READ_BITS || !before)
        return false;
    Connection *connection = poller_connection(link->poller);
    uint16_t from_zero[MAX_READ_BITS], after[MAX_READ_BITS];
    const size_t size = span.count * sizeof *before;
    for (int round = 0; round < 2; round++)
        if (connection_read(connection, whole, from_zero).kind != OUTCOME_ANSWERED ||
            memcmp(from_zero + span.address, before, size) == 0 ||
            connection_read(connection, span, after).kind != OUTCOME_ANSWERED || memcmp(after, before, size) != 0)
            return false;
    return true;
}

static void check_bits(const ProbedLink *link, json_t *tags) {
    const PollPlan *plan = link->plan;
    const Outcome slip = {.kind = OUTCOME_QUIRK, .quirks = (uint8_t)(plan->link.quirks | QUIRK_BITS_FROM_ZERO)};
    for (const Request *request = plan->requests.items; request < plan->requests.items + plan->requests.count;
         request++) {
        if (!needs_bits_from_zero(link, request))
            continue;
        for (size_t i = 0; i < request->point_count; i++)
            json_object_update_new(json_object_get(tags, plan->points.items[request->first_point + i].name),
                                   json_pack("{sn ss so}", "value", "quality", quality_name(outcome_quality(slip)),
                                             "reason", outcome_json(link, slip)));
    }
}

static json_t *poll_once(const ProbedLink *link, Time tick, bool last) {
    const Cycle *cycle = poller_poll(link->poller, tick);
    const Time time = time_floor(wall_clock_now(), MILLISECOND);
    json_t *tags = json_object();
    for (size_t i = 0; i < cycle->count; i++) {
        const Sample *sample = &cycle->samples[i];
        const Point *point = &link->plan->points.items[sample->tag];
        json_t *entry = sample_json(link, sample, cycle->texts ? cycle->texts[i] : NULL, time);
        if (last && link->probe->survey && outcome_is_reply(poller_reading(link->poller, sample->tag).outcome))
            json_object_set_new(entry, "around", survey_point(link, point));
        json_object_set_new(tags, point->name, entry);
    }
    if (last)
        check_bits(link, tags);
    return json_pack("{so s{so}}", "tags", tags, "links", link->plan->link.name, poller_faults(link->poller));
}

static void *run(void *argument) {
    ProbedLink *link = argument;
    Probe *probe = link->probe;
    const Time start = boot_clock_now();
    const Duration period = link->plan->link.period;
    Time tick = 0;
    for (size_t left = probe->cycles; left-- > 0 && !interrupt_raised(link->interrupt);) {
        json_t *cycle = poll_once(link, tick, left == 0);
        pthread_mutex_lock(&probe->lock);
        json_array_append_new(link->waiting, cycle);
        pthread_cond_signal(&probe->cycle_done);
        pthread_mutex_unlock(&probe->lock);
        if (left == 0)
            break;
        poller_finish_cycle(link->poller);
        const Time current = time_floor(boot_clock_now() - start, period);
        tick = MAX(tick + period, current);
        interrupt_sleep(link->interrupt, start + tick);
    }
    return NULL;
}

static TagConfig *unlink_unchosen(const Config *config, const bool *chosen) {
    TagConfig *tags = COPY(config->tags.items, config->tags.count);
    for (size_t i = 0; i < config->tags.count; i++)
        tags[i].link = chosen[i] ? tags[i].link : NONE;
    return tags;
}

Probe *probe_start(const Config *config, const bool *chosen, size_t cycles, bool survey) {
    Probe *probe = NEW(Probe, 1);
    *probe =
        (Probe){.config = config, .cycles = cycles, .survey = survey, .links = NEW(ProbedLink, config->links.count)};
    pthread_mutex_init(&probe->lock, NULL);
    pthread_cond_init(&probe->cycle_done, NULL);
    AUTO_FREE TagConfig *tags = unlink_unchosen(config, chosen);
    Config narrowed = *config;
    narrowed.tags.items = tags;
    for (size_t i = 0; i < config->links.count; i++) {
        AUTO(PollPlan) plan = poll_plan_create(&narrowed, i);
        if (!plan->points.count)
            continue;
        plan->link.alert_delay = 0; /* it raises none */
        ProbedLink *link = &probe->links[probe->link_count++];
        *link =
            (ProbedLink){.probe = probe, .plan = TAKE(plan), .interrupt = interrupt_create(), .waiting = json_array()};
        link->poller = poller_create(link->plan, POLL_EVERYTHING, link->interrupt);
        link->thread = thread_start("link", run, link);
    }
    return probe;
}

void probe_destroy(Probe *probe) {
    if (!probe)
        return;
    for (ProbedLink *link = probe->links; link < probe->links + probe->link_count; link++) {
        interrupt_raise(link->interrupt);
        pthread_join(link->thread, NULL);
        poller_destroy(link->poller);
        interrupt_destroy(link->interrupt);
        poll_plan_destroy(link->plan);
        json_decref(link->waiting);
    }
    pthread_cond_destroy(&probe->cycle_done);
    pthread_mutex_destroy(&probe->lock);
    free(probe->links);
    free(probe);
}

static json_t *in_config_order(const Config *config, const json_t *tags) {
    json_t *ordered = json_object();
    for (size_t i = 0; i < config->tags.count; i++) {
        json_t *entry = json_object_get(tags, config->tags.items[i].name);
        if (entry)
            json_object_set(ordered, config->tags.items[i].name, entry);
    }
    return ordered;
}

json_t *probe_next_cycle(Probe *probe) {
    json_t *cycle = json_pack("{s{} s{}}", "tags", "links");
    pthread_mutex_lock(&probe->lock);
    for (ProbedLink *link = probe->links; link < probe->links + probe->link_count; link++) {
        while (!json_array_size(link->waiting))
            pthread_cond_wait(&probe->cycle_done, &probe->lock);
        json_object_update_recursive(cycle, json_array_get(link->waiting, 0));
        json_array_remove(link->waiting, 0);
    }
    pthread_mutex_unlock(&probe->lock);
    json_object_set_new(cycle, "tags", in_config_order(probe->config, json_object_get(cycle, "tags")));
    return cycle;
}
