#include "daemon/engine/watch/sensors.h"

#include <math.h>

#include "config/units.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/engine/watch/standstill.h"
#include "models/detectors/frozen.h"

/* Older samples count for less in how lively a tag is. */
enum { REMEMBERED_SAMPLES = 4096 };

/* A lively tag is frozen when it has stood still for FROZEN_SAMPLES, for this long, and for so many times the
 * longest pause that it has made by itself. */
enum { FROZEN_PAUSES = 4 };
static const Duration FROZEN_TIME = 5 * MINUTE;

/* A smooth signal rests at its turning points. One that came to rest in steps near its resolution gets more time. */
enum { CREEPING_STEPS = 3, CREEPING_PATIENCE = 8 };

/* Past this many tags, those that no monitor uses learn their habits again after a restart. */
enum { SAVED_HABITS = 1000, REMEMBERED_SPELLS = 200 };

/* So many of a device's tags failing together have one cause. */
enum { COMMON_CAUSE_TAGS = 3, NAMED_TAGS = 5 };

/* A clock or a counter has risen so many times in a row. A PLC's clock runs on in STOP. */
enum { COUNTING_RISES = 8 };

enum { NO_LINE = UINT16_MAX, UNIT_IDS = 256 };
#define NO_DEVICE UINT32_MAX

typedef struct {
    double last;
    double cleared;     /* its value while its register is 0 */
    float finest, pace; /* the smallest change seen, and the size of the last few */
    uint32_t still;     /* samples of a running line since it changed */
    uint32_t samples, changes, longest_pause;
    Time still_since;
    uint32_t device; /* or NO_DEVICE */
    uint8_t quality; /* of the last sample, or QUALITY_COUNT before the first */
    uint8_t fault;   /* a Quality; good if there is none */
    uint8_t rises;   /* in a row, up to COUNTING_RISES */
    bool may_freeze;
    bool feeds_monitor;
    bool in_group;   /* its fault is told by its device's alert */
    bool never_zero; /* a temperature, which a stop of the line does not take there */
    uint16_t line;   /* or NO_LINE */
} TagWatch;

typedef struct {
    DevicePoll poll; /* in hand */
    bool polled;
    Standstill standstill;
} DeviceWatch;

struct SensorWatch {
    const Config *config;
    AlertBoard *alerts;
    TagWatch *tags;
    ARRAY(DeviceWatch) devices;
    IndexList polled; /* devices of the batch in hand */
    FrozenSpells ended;
    IndexList changed; /* tags of the batch in hand whose alerts need a report */
};

static void restore_spells(SensorWatch *watch, const json_t *saved) {
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const char *name = NULL;
        json_int_t from = 0, to = 0;
        if (json_unpack(json_array_get(saved, i), "[sII]", &name, &from, &to) == 0 &&
            config_find_tag(watch->config, name) != NONE)
            PUSH(watch->ended, (FrozenSpell){config_find_tag(watch->config, name), from, to});
    }
}

/* A line for each: its fault, its last value and its name. */
static void restore_grouped(SensorWatch *watch, const char *saved) {
    AUTO_FREE char *text = text_copy(saved);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        const unsigned long fault = strtoul(line, &line, 10);
        const double last = strtod(line, &line);
        const size_t index = *line ? config_find_tag(watch->config, line + 1) : NONE;
        if (index == NONE)
            continue;
        watch->tags[index].fault = (uint8_t)MIN(fault, QUALITY_FROZEN);
        watch->tags[index].last = last;
        watch->tags[index].in_group = true;
    }
}

static void find_devices(SensorWatch *watch) {
    const Config *config = watch->config;
    AUTO_FREE uint32_t *numbers = NEW(uint32_t, config->links.count * UNIT_IDS + 1);
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        watch->tags[i].device = NO_DEVICE;
        if (!tag_is_polled(tag))
            continue;
        uint32_t *number = &numbers[tag->link * UNIT_IDS + (size_t)tag->unit_id];
        if (!*number) {
            PUSH(watch->devices, (DeviceWatch){0});
            *number = (uint32_t)watch->devices.count;
        }
        watch->tags[i].device = *number - 1;
    }
}

SensorWatch *sensor_watch_create(const Config *config, AlertBoard *alerts, const json_t *saved) {
    SensorWatch *watch = NEW(SensorWatch, 1);
    *watch = (SensorWatch){.config = config, .alerts = alerts, .tags = NEW(TagWatch, config->tags.count)};
    AUTO_FREE bool *used = tags_of_monitors(config);
    restore_spells(watch, json_object_get(saved, "frozen"));
    const json_t *habits = json_object_get(saved, "tags");
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        TagWatch *state = &watch->tags[i];
        *state = (TagWatch){.last = NAN,
                            .cleared = tag->offset,
                            .finest = INFINITY,
                            .quality = QUALITY_COUNT,
                            .line = tag->line == NONE ? NO_LINE : (uint16_t)tag->line,
                            .feeds_monitor = used[i],
                            .never_zero = units_are_temperature(tag->units),
                            .may_freeze = !tag->steady && !tag_is_derived(tag) && tag->type != TYPE_TEXT};
        double kept[10];
        if (!json_to_numbers(json_object_get(habits, tag->name), kept, COUNT_OF(kept)))
            continue;
        state->last = kept[0];
        state->still = (uint32_t)kept[1];
        state->samples = (uint32_t)kept[2];
        state->changes = (uint32_t)kept[3];
        state->longest_pause = (uint32_t)kept[4];
        state->still_since = (Time)kept[5];
        state->fault = (uint8_t)fmin(kept[6], QUALITY_FROZEN);
        state->in_group = kept[7] > 0;
        state->finest = isnan(kept[8]) ? INFINITY : (float)kept[8];
        state->pace = (float)kept[9];
    }
    restore_grouped(watch, json_get_text(saved, "grouped"));
    find_devices(watch);
    return watch;
}

void sensor_watch_destroy(SensorWatch *watch) {
    if (!watch)
        return;
    free(watch->tags);
    free(watch->devices.items);
    free(watch->polled.items);
    free(watch->ended.items);
    free(watch->changed.items);
    free(watch);
}

json_t *sensor_watch_save(const SensorWatch *watch) {
    json_t *saved = json_object();
    AUTO_FREE char *grouped = NULL;
    size_t size;
    FILE *lines = memory_check(open_memstream(&grouped, &size));
    for (size_t i = 0; i < watch->config->tags.count; i++) {
        const TagWatch *tag = &watch->tags[i];
        const bool has_room = tag->feeds_monitor || json_object_size(saved) < SAVED_HABITS;
        /* Whole devices fail at once, and as JSON values their tags would take more memory than all the rest. */
        if (tag->in_group && !has_room)
            fprintf(lines, "%d %a %s\n", tag->fault, tag->last, watch->config->tags.items[i].name);
        else if (tag->fault != QUALITY_GOOD || (tag->changes > 1 && has_room))
            json_object_set_new(saved, watch->config->tags.items[i].name,
                                json_pack("[oIIIIIiioo]", json_from_number(tag->last), (json_int_t)tag->still,
                                          (json_int_t)tag->samples, (json_int_t)tag->changes,
                                          (json_int_t)tag->longest_pause, (json_int_t)tag->still_since, tag->fault,
                                          tag->in_group, json_from_number(tag->finest), json_from_number(tag->pace)));
    }
    fclose(lines);
    json_t *spells = json_array();
    for (size_t i = 0; i < watch->ended.count; i++) {
        const FrozenSpell *spell = &watch->ended.items[i];
        json_array_append_new(spells, json_pack("[sII]", watch->config->tags.items[spell->tag].name,
                                                (json_int_t)spell->from, (json_int_t)spell->to));
    }
    return json_pack("{so so ss*}", "tags", saved, "frozen", spells, "grouped", size ? grouped : NULL);
}

FrozenSpells sensor_watch_spells(const SensorWatch *watch) {
    FrozenSpells spells = {0};
    for (size_t i = 0; i < watch->ended.count; i++)
        PUSH(spells, watch->ended.items[i]);
    for (size_t i = 0; i < watch->config->tags.count; i++)
        if (watch->tags[i].feeds_monitor && watch->tags[i].fault == QUALITY_FROZEN)
            PUSH(spells, (FrozenSpell){i, watch->tags[i].still_since, NEVER});
    return spells;
}

static bool same_device(const TagConfig *a, const TagConfig *b) {
    return a->link == b->link && a->unit_id == b->unit_id && tag_is_derived(a) == tag_is_derived(b);
}

/* NULL for a tag that never had a fault of its own. */
static Alert *tag_alert(const SensorWatch *watch, size_t tag) {
    return alert_find(watch->alerts, ALERT_SENSOR, SUBJECT_TAG, watch->config->tags.items[tag].name);
}

static const char *fault_words(Quality fault) {
    return fault == QUALITY_FROZEN         ? "frozen"
           : fault == QUALITY_OUT_OF_RANGE ? "out of range"
           : fault == QUALITY_REFUSED      ? "refused by the device"
                                           : "no valid value";
}

static char *describe_fault(const TagConfig *tag, const TagWatch *state) {
    if (state->fault == QUALITY_FROZEN)
        return text_format("frozen at %s%s%s, though it used to change all the time",
                           number_rounded(state->last, 5).text, tag->units ? " " : "", tag->units ? tag->units : "");
    if (state->fault == QUALITY_OUT_OF_RANGE)
        return text_format("out of range: valid is %g to %g", tag->valid.low, tag->valid.high);
    return text_copy(state->fault == QUALITY_REFUSED ? "the device refuses to read its address"
                                                     : "it gives no valid value");
}

/* Whether the last sample showed the fault, rather than nothing at all. */
static bool shows_fault(const TagWatch *tag) {
    return tag->fault != QUALITY_GOOD && (tag->quality == tag->fault || tag->quality == QUALITY_GOOD);
}

static void report_tag(SensorWatch *watch, size_t tag, Time now) {
    const TagWatch *state = &watch->tags[tag];
    const TagConfig *config = &watch->config->tags.items[tag];
    if (!shows_fault(state) || state->in_group) {
        const bool well = state->fault == QUALITY_GOOD && state->quality == QUALITY_GOOD;
        if (tag_alert(watch, tag))
            alert_report(tag_alert(watch, tag), now, well ? CONDITION_ABSENT : CONDITION_UNKNOWN, NAN);
        return;
    }
    const bool frozen = state->fault == QUALITY_FROZEN;
    Alert *alert = alert_for(watch->alerts, ALERT_SENSOR, SUBJECT_TAG, config->name);
    AUTO_FREE char *text = describe_fault(config, state);
    alert_describe(alert, now,
                   &(AlertDetails){.text = text,
                                   .value = frozen ? state->last : (double)NAN,
                                   .limit = NAN,
                                   .since = frozen ? state->still_since : 0});
    alert_report(alert, now, CONDITION_PRESENT, NAN);
}

static bool can_be_frozen(const TagWatch *tag) {
    return tag->may_freeze && is_lively(tag->changes, tag->samples);
}

/* Tags that stopped together reach their own verdicts at different times, so those on the way there count too. */
static bool may_join_group(const SensorWatch *watch, size_t tag) {
    const TagWatch *state = &watch->tags[tag];
    const bool freezing = can_be_frozen(state) && state->still >= FROZEN_SAMPLES * 2 / 3 && state->last != 0;
    if (state->in_group || (state->fault == QUALITY_GOOD && !freezing))
        return false;
    const Alert *own = tag_alert(watch, tag);
    return !own || !alert_is_open(own);
}

static void gather_group(SensorWatch *watch, const TagConfig *device, Time now) {
    IndexList joining = {0};
    for (size_t i = 0; i < watch->config->tags.count; i++)
        if (same_device(device, &watch->config->tags.items[i]) && may_join_group(watch, i))
            PUSH(joining, i);
    for (size_t i = 0; i < joining.count && joining.count >= COMMON_CAUSE_TAGS; i++) {
        TagWatch *state = &watch->tags[joining.items[i]];
        state->in_group = true;
        state->fault = state->fault == QUALITY_GOOD ? QUALITY_FROZEN : state->fault;
        report_tag(watch, joining.items[i], now);
    }
    free(joining.items);
}

static void report_group(SensorWatch *watch, const TagConfig *device, Time now) {
    char names[400] = "";
    size_t members = 0, showing = 0, frozen = 0;
    for (size_t i = 0; i < watch->config->tags.count; i++) {
        const TagConfig *tag = &watch->config->tags.items[i];
        if (!watch->tags[i].in_group || !same_device(device, tag))
            continue;
        showing += shows_fault(&watch->tags[i]);
        frozen += watch->tags[i].fault == QUALITY_FROZEN;
        if (++members <= NAMED_TAGS)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s (%s)", members > 1 ? ", " : "",
                     tag->name, fault_words(watch->tags[i].fault));
    }
    Alert *alert = device->link == NONE ? alert_for(watch->alerts, ALERT_SENSOR, SUBJECT_SYSTEM, "history")
                                        : alert_for_device(watch->alerts, ALERT_SENSOR, device->link, device->unit_id);
    AUTO_FREE char *text =
        text_format("%zu of its tags failed together: %s%s%s", members, names, members > NAMED_TAGS ? " and more" : "",
                    frozen == members && device->link != NONE ? "; the PLC may be in STOP" : "");
    if (members > 0 && showing == 0)
        alert_report(alert, now, CONDITION_UNKNOWN, NAN);
    else
        alert_report_trouble(alert, now, members ? text : NULL);
}

static void report_changes(SensorWatch *watch, Time now) {
    const TagConfig *tags = watch->config->tags.items;
    for (size_t i = 0; i < watch->changed.count; i++) {
        const size_t tag = watch->changed.items[i];
        if (shows_fault(&watch->tags[tag]) && !watch->tags[tag].in_group && !tag_is_derived(&tags[tag]))
            gather_group(watch, &tags[tag], now);
        report_tag(watch, tag, now);
    }
    const TagConfig *device = NULL;
    for (size_t i = 0; i < watch->changed.count; i++) {
        const TagConfig *tag = &tags[watch->changed.items[i]];
        if (!tag_is_derived(tag) && (!device || !same_device(device, tag)))
            report_group(watch, device = tag, now);
    }
    watch->changed.count = 0;
}

static void end_spell(SensorWatch *watch, size_t tag, Time now) {
    FrozenSpells *ended = &watch->ended;
    if (ended->count == REMEMBERED_SPELLS)
        memmove(ended->items, ended->items + 1, --ended->count * sizeof *ended->items);
    PUSH(*ended, (FrozenSpell){tag, watch->tags[tag].still_since, now});
}

static void set_fault(SensorWatch *watch, size_t tag, Quality fault, Time now) {
    if (watch->tags[tag].feeds_monitor && watch->tags[tag].fault == QUALITY_FROZEN && fault != QUALITY_FROZEN)
        end_spell(watch, tag, now);
    watch->tags[tag].fault = (uint8_t)fault;
    watch->tags[tag].in_group &= fault != QUALITY_GOOD;
    PUSH(watch->changed, tag);
}

/* A derived tag has a fault of its own only if it leaves its own range while its sources are well. */
static bool is_own_fault(const SensorWatch *watch, const TagConfig *tag, Quality quality) {
    if (!tag_is_derived(tag))
        return quality == QUALITY_INVALID || quality == QUALITY_OUT_OF_RANGE || quality == QUALITY_REFUSED;
    bool sources_well = tag->source != SOURCE_RATE || watch->tags[tag->derivation->rate.counter].fault == QUALITY_GOOD;
    for (size_t i = 0; i < tag->derivation->expression.tags.count; i++)
        sources_well &= watch->tags[tag->derivation->expression.tags.items[i]].fault == QUALITY_GOOD;
    return sources_well && quality == QUALITY_OUT_OF_RANGE;
}

static void change_quality(SensorWatch *watch, const Sample *sample, Time now) {
    const TagConfig *tag = &watch->config->tags.items[sample->tag];
    TagWatch *state = &watch->tags[sample->tag];
    state->quality = sample->quality;
    if (sample->quality == QUALITY_GOOD && tag->link != NONE && !tag_is_derived(tag))
        alerts_device_answered(watch->alerts, now, tag->link, tag->unit_id);
    if (is_own_fault(watch, tag, sample->quality)) {
        set_fault(watch, sample->tag, sample->quality, now);
    } else if (state->fault != QUALITY_GOOD) {
        const bool stays = sample->quality != QUALITY_GOOD || (state->fault == QUALITY_FROZEN && state->may_freeze);
        set_fault(watch, sample->tag, stays ? state->fault : QUALITY_GOOD, now);
    }
}

/* A counter's wrap is a fall far beyond its steps. */
static bool counts_on(const TagWatch *tag, double value) {
    return tag->rises == COUNTING_RISES &&
           (value > tag->last || tag->last - value > COUNTING_RISES * (double)tag->pace);
}

static bool is_zero(const TagWatch *tag, double value) {
    return value == 0 || value == tag->cleared;
}

static void note_change(SensorWatch *watch, const Sample *sample, Time now, bool running) {
    TagWatch *tag = &watch->tags[sample->tag];
    if (tag->fault == QUALITY_FROZEN) {
        set_fault(watch, sample->tag, QUALITY_GOOD, now);
    } else if (running) {
        tag->longest_pause = MAX(tag->longest_pause, tag->still);
        tag->samples += 1 + MIN(tag->still, (uint32_t)REMEMBERED_SAMPLES);
        tag->changes++;
        if (tag->samples > REMEMBERED_SAMPLES) {
            tag->samples /= 2;
            tag->changes /= 2;
            tag->longest_pause -= tag->longest_pause / 32;
        }
    }
    if (!counts_on(tag, sample->value))
        tag->rises = sample->value > tag->last ? tag->rises + 1 : 0;
    const float step = (float)fabs(sample->value - tag->last);
    if (step < INFINITY) {
        tag->finest = MIN(tag->finest, step);
        tag->pace += (step - tag->pace) / 4;
    }
    tag->last = sample->value;
    tag->still = 0;
    tag->still_since = now;
}

static void note_stillness(SensorWatch *watch, const Sample *sample, Time now) {
    TagWatch *tag = &watch->tags[sample->tag];
    if (sample->value == 0 || tag->fault == QUALITY_FROZEN)
        return;
    if (tag->still == 0)
        tag->still_since = now;
    tag->still += tag->still < UINT32_MAX / FROZEN_PAUSES;
    const bool crept = tag->pace < CREEPING_STEPS * tag->finest;
    if (tag->still >= (crept ? CREEPING_PATIENCE : 1U) * FROZEN_SAMPLES && can_be_frozen(tag) &&
        tag->still >= FROZEN_PAUSES * tag->longest_pause && now - tag->still_since >= FROZEN_TIME)
        set_fault(watch, sample->tag, QUALITY_FROZEN, now);
}

static bool is_lively_on_device(const TagWatch *tag) {
    return tag->may_freeze && tag->fault == QUALITY_GOOD && counts_as_lively(tag->changes, tag->samples);
}

/* Before the tag takes the sample up. */
static void add_to_poll(SensorWatch *watch, const TagWatch *tag, double value, bool runs) {
    DeviceWatch *device = &watch->devices.items[tag->device];
    const bool changed = value != tag->last, zero = is_zero(tag, value), counts = counts_on(tag, value);
    if (!device->polled)
        PUSH(watch->polled, tag->device);
    device->polled = true;
    device->poll.changed |= changed && !counts;
    if (!is_lively_on_device(tag) || (counts && !zero))
        return;
    device->poll.lively++;
    device->poll.running |= runs;
    device->poll.zero += zero;
    device->poll.standing += !zero && !changed && tag->still >= device->standstill.still;
    device->poll.zeroed += zero && changed;
    device->poll.never_zero |= zero && tag->never_zero;
}

static void judge_devices(SensorWatch *watch, Time now, bool *frozen) {
    for (size_t k = 0; k < watch->polled.count; k++) {
        DeviceWatch *device = &watch->devices.items[watch->polled.items[k]];
        const bool stopped = standstill_add(&device->standstill, device->poll, now);
        const bool zeroed = device->poll.zero == device->poll.lively;
        *device = (DeviceWatch){.standstill = device->standstill};
        for (size_t i = 0; stopped && i < watch->config->tags.count; i++) {
            TagWatch *tag = &watch->tags[i];
            if (tag->device != watch->polled.items[k] || !is_lively_on_device(tag) ||
                is_zero(tag, tag->last) != zeroed ||
                (!zeroed && tag->rises == COUNTING_RISES && tag->still < COUNTING_RISES / 2))
                continue;
            set_fault(watch, i, QUALITY_FROZEN, now);
            tag->in_group = frozen[i] = true;
        }
    }
    watch->polled.count = 0;
}

void sensor_watch_observe(SensorWatch *watch, const SampleBatch *batch, const bool *running, bool *frozen) {
    bool any_running = watch->config->lines.count == 0;
    for (size_t line = 0; line < watch->config->lines.count && !any_running; line++)
        any_running = running[line];
    for (size_t i = 0; i < batch->count; i++) {
        const Sample *sample = &batch->samples[i];
        TagWatch *tag = &watch->tags[sample->tag];
        if (sample->quality != tag->quality)
            change_quality(watch, sample, batch->time);
        if (sample->quality == QUALITY_GOOD && tag->may_freeze) {
            const bool runs = tag->line == NO_LINE ? any_running : running[tag->line];
            if (tag->device != NO_DEVICE && batch->spacing == 0)
                add_to_poll(watch, tag, sample->value, runs);
            if (sample->value != tag->last)
                note_change(watch, sample, batch->time, runs);
            else if (runs)
                note_stillness(watch, sample, batch->time);
            else if (tag->fault != QUALITY_FROZEN)
                tag->still = 0;
        }
        frozen[sample->tag] = tag->fault == QUALITY_FROZEN;
    }
    judge_devices(watch, batch->time, frozen);
    if (watch->changed.count > 0)
        report_changes(watch, batch->time);
}
