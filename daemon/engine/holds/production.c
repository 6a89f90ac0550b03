#include "daemon/engine/holds/production.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "base/search.h"
#include "daemon/engine/signals/tracking.h"
#include "models/detectors/risk.h"

enum { SLICES_ON_A_PAGE = 12, MOST_LABELS = 1000 };

void production_add_property(Production *production, Monitor *monitor) {
    PUSH(production->properties, monitor);
    if (!production->lead || monitor->config->period < production->lead->config->period)
        production->lead = monitor;
}

static void slice_clear(Slice *slice) {
    free(slice->properties);
    json_decref(slice->labels[LABEL_ORDER]);
    json_decref(slice->labels[LABEL_STACK]);
}

void production_clear(Production *production) {
    for (size_t i = 0; i < production->slices.count; i++)
        slice_clear(&production->slices.items[i]);
    for (size_t i = 0; i < production->readings.count; i++)
        free(production->readings.items[i].text);
    free(production->readings.items);
    free(production->slices.items);
    free(production->stops.items);
    free(production->properties.items);
}

size_t production_find(const Production *production, Time time) {
    return COUNT_UP_TO(production->slices, to, time);
}

Slice *production_at(const Production *production, Time time) {
    const size_t index = production_find(production, time);
    Slice *slices = production->slices.items;
    const Duration ahead = index < production->slices.count ? slices[index].from - time : NEVER;
    const Duration behind = index ? time - slices[index - 1].to : NEVER;
    if (MIN(ahead, behind) > slice_length(production))
        return NULL;
    return &slices[ahead <= behind ? index : index - 1];
}

void slice_set_product(const Production *production, Slice *slice, const char *product) {
    snprintf(slice->product, sizeof slice->product, "%s", product);
    for (size_t i = 0; i < production->properties.count; i++)
        slice->properties[i].limits = config_limits(production->properties.items[i]->config, product);
    slice->unsaved = true;
}

static Slice *insert_slice(Production *production, Time from, Time to, const char *product) {
    const size_t index = production_find(production, from);
    production->page += production->on_page++ % SLICES_ON_A_PAGE == 0;
    Slice slice = {.from = from,
                   .to = to,
                   .last_tick = NO_TIME,
                   .volume = NAN,
                   .properties = NEW(SliceEstimate, production->properties.count),
                   .page = production->page};
    for (size_t i = 0; i < production->properties.count; i++)
        slice.properties[i] = (SliceEstimate){.value = NAN, .deviation = NAN, .last = NAN, .narrowing = 1};
    slice_set_product(production, &slice, product);
    PUSH(production->slices, slice);
    Slice *place = &production->slices.items[index];
    memmove(place + 1, place, (production->slices.count - 1 - index) * sizeof slice);
    *place = slice;
    return place;
}

void production_fill(Production *production, Time from, Time to, const char *product) {
    while (from < to) {
        const size_t index = production_find(production, from);
        const Slice *next = index < production->slices.count ? &production->slices.items[index] : NULL;
        from = next && next->from <= from
                   ? next->to
                   : insert_slice(production, from,
                                  MIN(MIN(to, from + slice_length(production)), next ? next->from : NEVER), product)
                         ->to;
    }
}

static const Slice *next_watched(const Production *production, Time time) {
    for (size_t i = production_find(production, time); i < production->slices.count; i++)
        if (production->slices.items[i].last_tick != NO_TIME)
            return &production->slices.items[i];
    return NULL;
}

Stretch production_unwatched(const Production *production, Time from, Time to) {
    while (from < to) {
        const Slice *slice = next_watched(production, from);
        const size_t stop = COUNT_UP_TO(production->stops, to, from);
        Stretch seen = slice ? (Stretch){slice->from, slice->to} : (Stretch){NEVER, NEVER};
        if (stop < production->stops.count && production->stops.items[stop].from < seen.from)
            seen = production->stops.items[stop];
        if (MIN(seen.from, to) - from > slice_length(production))
            return (Stretch){from, MIN(seen.from, to)};
        from = seen.to;
    }
    return (Stretch){to, to};
}

static void note_stop(Production *production) {
    const Time now = production->lead->now, end = now + production->lead->config->period;
    Stretch *last = production->stops.count ? &production->stops.items[production->stops.count - 1] : NULL;
    if (last && now - last->to <= slice_length(production)) {
        last->to = MAX(last->to, end);
        return;
    }
    const size_t old = COUNT_UP_TO(production->stops, to, now - PRODUCTION_MEMORY - DAY);
    PUSH(production->stops, (Stretch){now, end});
    production->stops.count -= old;
    memmove(production->stops.items, production->stops.items + old, production->stops.count * sizeof(Stretch));
}

/* A day at a time, so that the rest is seldom moved. */
static void forget_old_slices(Production *production, Time now) {
    if (!production->slices.count || production->slices.items[0].to > now - PRODUCTION_MEMORY - DAY)
        return;
    const size_t old = production_find(production, now - PRODUCTION_MEMORY);
    for (size_t i = 0; i < old; i++)
        slice_clear(&production->slices.items[i]);
    production->slices.count -= old;
    memmove(production->slices.items, production->slices.items + old, production->slices.count * sizeof(Slice));
}

static void add_estimate(SliceEstimate *sum, const Estimate *estimate) {
    sum->last = estimate->value;
    if (isnan(estimate->value))
        return;
    const double deviation = interval_deviation(estimate->low, estimate->high), share = 1.0 / ++sum->estimates;
    sum->value = isnan(sum->value) ? estimate->value : sum->value + share * (estimate->value - sum->value);
    sum->deviation = isnan(sum->deviation) ? deviation : sum->deviation + share * (deviation - sum->deviation);
}

/* After a long gap, tracking takes a while to tell the product. The board until then was most likely of the same. */
static void name_latest_slices(Production *production, Time from, const char *product) {
    for (size_t i = production->slices.count; *product && i-- > 0;) {
        Slice *slice = &production->slices.items[i];
        if (*slice->product || slice->hold || slice->to < from)
            return;
        slice_set_product(production, slice, product);
        from = slice->from;
    }
}

/* A tick stands for the period that follows it. One without a product, as the first after a restart, is taken to
 * continue the last. */
static void add_tick(Production *production, const Signals *signals) {
    const Monitor *lead = production->lead;
    const Time now = lead->now, end = now + lead->config->period;
    Slice *slice = production->slices.count ? &production->slices.items[production->slices.count - 1] : NULL;
    const bool follows = slice && slice->to >= now;
    char product[PRODUCT_SIZE];
    strcpy(product, slice && now - slice->to <= LONGEST_STOP && !*lead->estimate.product ? slice->product
                                                                                         : lead->estimate.product);
    const Time from = follows ? slice->to : now;
    if (from >= end)
        return;
    name_latest_slices(production, from, product);
    /* Closing a hold decides nothing about the board that is made afterwards. */
    if (!follows || (slice->hold && !slice->held) || slice->to - slice->from >= slice_length(production) ||
        !text_equal(slice->product, product))
        slice = insert_slice(production, from, end, product);
    slice->to = end;
    slice->last_tick = now;
    slice->unsaved = true;
    const double rate =
        production->line->volume == NONE ? (double)NAN : signals_reading(signals, production->line->volume, now).value;
    if (rate >= 0)
        slice->volume = fmax(slice->volume, 0) + rate * (double)(end - from) / (double)HOUR;
    for (size_t i = 0; i < production->properties.count; i++) {
        const Estimate *estimate = &production->properties.items[i]->estimate;
        if (text_equal(estimate->product, lead->estimate.product))
            add_estimate(&slice->properties[i], estimate);
    }
}

bool labels_add(json_t **labels, const char *text) {
    if (!*labels)
        *labels = json_array();
    for (size_t i = json_array_size(*labels); i-- > 0;)
        if (text_equal(json_string_value(json_array_get(*labels, i)), text))
            return false;
    /* Past the limit the last one is still the last. */
    if (json_array_size(*labels) == MOST_LABELS)
        json_array_remove(*labels, MOST_LABELS - 1);
    json_array_append_new(*labels, json_from_text(text));
    return true;
}

static LabelConfig label_config(const Production *production, LabelKind kind) {
    return kind == LABEL_ORDER ? production->line->order : production->line->stack;
}

static void read_label(Production *production, const Signals *signals, LabelKind kind) {
    const Time now = production->lead->now;
    if (label_config(production, kind).tag == NONE)
        return;
    const Reading reading = signals_reading(signals, label_config(production, kind).tag, now);
    const bool repeated = reading.value == production->last_label[kind] &&
                          now - production->label_read[kind] < slice_length(production) / 5;
    if (isnan(reading.value) || repeated || text_equal(reading.text, ""))
        return;
    production->last_label[kind] = reading.value;
    production->label_read[kind] = now;
    PUSH(production->readings,
         (LabelReading){kind, now, text_copy(reading.text ? reading.text : number_text(reading.value).text)});
}

/* False while its board has yet to reach the place that frames are of. */
static bool place_label(Production *production, const Signals *signals, const LabelReading *reading) {
    const Monitor *lead = production->lead;
    MonitorConfig there = *lead->config;
    there.sampled_at = label_config(production, reading->kind).at;
    const Time made = track_sample(signals, lead->site, &there, reading->time);
    if ((made == NO_TIME || made > lead->now) && lead->now - reading->time < 2 * HOUR)
        return !sampled_upstream(lead->site, &there);
    Slice *slice = production_at(production, made);
    if (slice)
        slice->unsaved |= labels_add(&slice->labels[reading->kind], reading->text);
    return true;
}

bool production_tick(Production *production, const Signals *signals) {
    const LineState state = production->lead->frame.line;
    forget_old_slices(production, production->lead->now);
    if (state == LINE_UNKNOWN)
        return false;
    const Time now = production->lead->now;
    const bool regained = production_unwatched(production, now - slice_length(production) - 1, now).from < now;
    if (state == LINE_STOPPED) {
        note_stop(production);
        return regained;
    }
    add_tick(production, signals);
    for (LabelKind kind = 0; kind < LABEL_KINDS; kind++)
        read_label(production, signals, kind);
    size_t waiting = 0;
    for (size_t i = 0; i < production->readings.count; i++) {
        const LabelReading reading = production->readings.items[i];
        if (place_label(production, signals, &reading))
            free(reading.text);
        else
            production->readings.items[waiting++] = reading;
    }
    production->readings.count = waiting;
    return regained;
}

/* In whole minutes, or a stop would be news at every save. */
json_t *production_save_stops(const Production *production) {
    json_t *saved = json_array();
    for (const Stretch *stop = production->stops.items; stop < production->stops.items + production->stops.count;
         stop++)
        json_array_append_new(saved,
                              json_pack("[I I]", (json_int_t)stop->from, (json_int_t)time_floor(stop->to, MINUTE)));
    return saved;
}

void production_load_stops(Production *production, const json_t *saved) {
    Time end = NO_TIME;
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_t *pair = json_array_get(saved, i);
        const Stretch stop = {json_integer_value(json_array_get(pair, 0)), json_integer_value(json_array_get(pair, 1))};
        if (stop.from < end || stop.from >= stop.to)
            continue;
        PUSH(production->stops, stop);
        end = stop.to;
    }
}

enum { VALUE, DEVIATION, LAST, SHIFT, NARROWING, SAVED_NUMBERS };

static ShortText definition_mark(const Monitor *monitor) {
    ShortText mark;
    snprintf(mark.text, sizeof mark.text, "%" PRIx64, XXH3_64bits(monitor->definition, strlen(monitor->definition)));
    return mark;
}

static json_t *save_slice(const Production *production, const Slice *slice) {
    json_t *estimates = json_array();
    for (const SliceEstimate *said = slice->properties; said < slice->properties + production->properties.count;
         said++) {
        const double numbers[SAVED_NUMBERS] = {said->value, said->deviation, said->last, said->shift, said->narrowing};
        json_array_append_new(estimates, json_from_numbers(numbers, SAVED_NUMBERS));
    }
    return json_pack("{sI sI sI so so sO* sO* so}", "from", (json_int_t)slice->from, "to", (json_int_t)slice->to,
                     "tick", (json_int_t)slice->last_tick, "product", json_from_text(slice->product), "volume",
                     json_from_number(slice->volume), "orders", slice->labels[LABEL_ORDER], "stacks",
                     slice->labels[LABEL_STACK], "estimates", estimates);
}

static void keep_page(const Production *production, const EngineOutputs *outputs, int64_t page, const char *text) {
    AUTO_FREE char *key = text_format(PRODUCTION_KEY "%s/%" PRId64, production->name, page);
    outputs->keep(outputs->context, &(Record){"", key, text, strlen(text)});
}

static void save_page(Production *production, const EngineOutputs *outputs, int64_t page) {
    json_t *properties = json_array(), *slices = json_array();
    AUTO(json_t)
    json = json_pack("{ss sI so so}", "line", production->name, "page", (json_int_t)page, "properties", properties,
                     "slices", slices);
    for (size_t i = 0; i < production->properties.count; i++) {
        const Monitor *monitor = production->properties.items[i];
        json_array_append_new(properties, json_pack("{ss ss}", "subject", monitor->config->name, "definition",
                                                    definition_mark(monitor).text));
    }
    for (Slice *slice = production->slices.items; slice < production->slices.items + production->slices.count; slice++)
        if (slice->page == page) {
            json_array_append_new(slices, save_slice(production, slice));
            slice->unsaved = false;
        }
    AUTO_FREE char *text = json_exact_text(json);
    keep_page(production, outputs, page, text);
}

void production_save(Production *production, const EngineOutputs *outputs) {
    int64_t oldest = production->page;
    for (size_t i = 0; i < production->slices.count; i++) {
        const Slice *slice = &production->slices.items[i];
        oldest = MIN(oldest, slice->page);
        if (!slice->unsaved)
            continue;
        if (!production->oldest_page || slice->page < production->oldest_page)
            production->oldest_page = slice->page;
        save_page(production, outputs, slice->page);
    }
    while (production->oldest_page && production->oldest_page < oldest)
        keep_page(production, outputs, production->oldest_page++, "");
}

static void load_estimates(const Production *production, Slice *slice, const json_t *properties,
                           const json_t *estimates) {
    for (size_t i = 0; i < production->properties.count; i++) {
        const Monitor *monitor = production->properties.items[i];
        for (size_t k = 0; k < json_array_size(properties); k++) {
            const json_t *property = json_array_get(properties, k);
            double numbers[SAVED_NUMBERS];
            if (text_equal(json_get_text(property, "subject"), monitor->config->name) &&
                text_equal(json_get_text(property, "definition"), definition_mark(monitor).text) &&
                json_to_numbers(json_array_get(estimates, k), numbers, SAVED_NUMBERS))
                slice->properties[i] = (SliceEstimate){numbers[VALUE],
                                                       numbers[DEVIATION],
                                                       numbers[LAST],
                                                       numbers[SHIFT],
                                                       numbers[NARROWING],
                                                       slice->properties[i].limits,
                                                       isnan(numbers[VALUE]) ? 0 : 1};
        }
    }
}

bool production_load(Production *production, const Record *record) {
    AUTO(json_t) json = json_loadb(record->bytes, record->size, 0, NULL);
    if (!text_equal(json_get_text(json, "line"), production->name))
        return false;
    const int64_t page = json_get_integer(json, "page", 1), newest = MAX(production->page, page);
    const json_t *slices = json_object_get(json, "slices");
    for (size_t i = 0; i < json_array_size(slices); i++) {
        const json_t *saved = json_array_get(slices, i);
        const Time from = json_get_integer(saved, "from", 0), to = json_get_integer(saved, "to", 0);
        const size_t next = production_find(production, from);
        /* A clock that was set back leaves slices without a place of their own. */
        if (from >= to || !json_get_text(saved, "product") ||
            (next < production->slices.count && production->slices.items[next].from < to))
            continue;
        Slice *slice = insert_slice(production, from, to, json_get_text(saved, "product"));
        slice->page = page;
        slice->unsaved = false;
        slice->last_tick = json_get_integer(saved, "tick", NO_TIME);
        slice->volume = json_get_number(saved, "volume");
        slice->labels[LABEL_ORDER] = json_incref(json_object_get(saved, "orders"));
        slice->labels[LABEL_STACK] = json_incref(json_object_get(saved, "stacks"));
        load_estimates(production, slice, json_object_get(json, "properties"), json_object_get(saved, "estimates"));
    }
    production->page = newest;
    production->on_page = 0;
    production->oldest_page = production->oldest_page ? MIN(production->oldest_page, page) : page;
    return true;
}
