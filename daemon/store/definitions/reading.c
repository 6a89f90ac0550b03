#include "daemon/store/definitions/reading.h"

#include "daemon/store/definitions/edit.h"

/* A reading from before `until` is converted by it: by a gauge's change, or from one product code to another. */
typedef struct {
    Time until;
    Linear change;
    size_t renumbering; /* the series that it ended, or NONE for a gauge */
    double old_code, new_code;
} Step;

/* One origin of one series, as one tag. */
typedef struct {
    uint32_t id, tag;
    Origin origin;
    Time first;
    Linear conversion;
    size_t first_step, step_count;
} Feed;

/* The maps give a feed that converts nothing its tag's index, and any other its own place after the tags. */
struct SeriesReading {
    size_t tag_count;
    ARRAY(Feed) feeds;
    ARRAY(Step) steps;
    bool converts;
};

static bool is_plain(const Feed *feed) {
    return linear_is_same(feed->conversion) && feed->step_count == 0;
}

static void add_steps(SeriesReading *reading, const Catalog *catalog, size_t current) {
    for (size_t i = 0; i < catalog->gauges.count; i++) {
        const GaugeChange *gauge = &catalog->gauges.items[i];
        const Linear into_current = tag_conversion(catalog, gauge->series, ORIGIN_POLLED);
        const Linear units =
            linear_is_known(into_current) ? into_current : tag_conversion(catalog, gauge->series, ORIGIN_IMPORTED);
        if (tag_current(catalog, gauge->series) == current && linear_is_known(units))
            PUSH(reading->steps, (Step){.until = gauge->time,
                                        .change = linear_then(linear_then(linear_inverse(units), gauge->change), units),
                                        .renumbering = NONE});
    }
    for (size_t i = 0; i < catalog->recodings.count; i++) {
        const Recoding *code = &catalog->recodings.items[i];
        if (!code->closed && !catalog->tags.items[code->series].asked && tag_current(catalog, code->series) == current)
            PUSH(reading->steps, (Step){code->time, LINEAR_SAME, code->series, code->old, code->new});
    }
}

static void add_feed(SeriesReading *reading, const TagSeries *series, size_t tag, Origin origin, Linear conversion,
                     size_t first_step) {
    if (tag == NONE || !linear_is_known(conversion))
        return;
    const Feed feed = {(uint32_t)series->id,
                       (uint32_t)tag,
                       origin,
                       series->first,
                       conversion,
                       first_step,
                       reading->steps.count - first_step};
    reading->converts |= !is_plain(&feed);
    PUSH(reading->feeds, feed);
}

/* For each current series, the tag that it is. */
static size_t *match_tags(Catalog *catalog, const Config *config, Matching matching) {
    AUTO_EDIT edit = {.catalog = catalog, .config = config};
    if (matching == BY_DEFINITION)
        edit_tags(&edit);
    size_t *tags = NEW(size_t, catalog->tags.count + 1);
    for (size_t i = 0; i < catalog->tags.count; i++)
        tags[i] = NONE;
    for (size_t i = 0; matching == BY_DEFINITION && i < config->tags.count; i++)
        if (edit.series[i] != NONE)
            tags[edit.series[i]] = i;
    /* Newest first, so that a name stands for the tag that had it last. */
    AUTO_FREE bool *named = NEW(bool, config->tags.count + 1);
    for (size_t i = catalog->tags.count; matching == BY_NAME && i-- > 0;) {
        const size_t tag = config_find_tag(config, catalog->tags.items[i].name), current = tag_current(catalog, i);
        if (tag != NONE && !named[tag] && tags[current] == NONE) {
            tags[current] = tag;
            named[tag] = true;
        }
    }
    return tags;
}

SeriesReading *series_reading_create(Catalog *catalog, const Config *config, Matching matching) {
    SeriesReading *reading = NEW(SeriesReading, 1);
    AUTO_FREE size_t *tags = match_tags(catalog, config, matching);
    reading->tag_count = config->tags.count;
    for (size_t i = 0; i < catalog->tags.count; i++) {
        const TagSeries *series = &catalog->tags.items[i];
        const size_t current = tag_current(catalog, i), first_step = reading->steps.count;
        if (matching == BY_DEFINITION && series->first != NEVER)
            add_steps(reading, catalog, current);
        for (Origin origin = 0; series->first != NEVER && origin < ORIGIN_COUNT; origin++) {
            const Linear conversion = tag_conversion(catalog, i, origin);
            if (linear_is_known(conversion))
                add_feed(reading, series, tags[current], origin, conversion, first_step);
            else if (matching == BY_NAME)
                add_feed(reading, series, config_find_tag(config, tag_alias(catalog, i)), origin, LINEAR_SAME,
                         first_step);
        }
    }
    return reading;
}

void series_reading_destroy(SeriesReading *reading) {
    if (!reading)
        return;
    free(reading->feeds.items);
    free(reading->steps.items);
    free(reading);
}

Time series_reading_maps(const SeriesReading *reading, const bool *wanted, TagMap maps[ORIGIN_COUNT]) {
    Time first = NEVER;
    for (size_t i = 0; i < reading->feeds.count; i++) {
        const Feed *feed = &reading->feeds.items[i];
        TagMap *map = &maps[feed->origin];
        if (wanted && !wanted[feed->tag])
            continue;
        while (map->count < feed->id)
            PUSH(*map, UNWANTED);
        PUSH(*map, is_plain(feed) ? feed->tag : (uint32_t)(reading->tag_count + i));
        first = MIN(first, time_floor(feed->first, MINUTE));
    }
    return first;
}

static double converted(const SeriesReading *reading, const Feed *feed, Time time, double value) {
    size_t applied = NONE; /* a renumbering changes a code once, though its new code may be another's old one */
    value = linear_apply(feed->conversion, value);
    for (size_t i = feed->first_step; i < feed->first_step + feed->step_count; i++) {
        const Step *step = &reading->steps.items[i];
        if (time >= step->until)
            continue;
        if (step->renumbering == NONE) {
            value = linear_apply(step->change, value);
        } else if (step->renumbering != applied && value == step->old_code) {
            value = step->new_code;
            applied = step->renumbering;
        }
    }
    return value;
}

void series_reading_convert(const SeriesReading *reading, SampleBatch *batch, SampleList *room) {
    if (!reading->converts)
        return;
    room->count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        Sample sample = batch->samples[i];
        if (sample.tag >= reading->tag_count) {
            const Feed *feed = &reading->feeds.items[sample.tag - reading->tag_count];
            sample.tag = feed->tag;
            sample.value = converted(reading, feed, batch->time, sample.value);
            sample.quality = sample.quality == QUALITY_GOOD && isnan(sample.value) ? QUALITY_MISSING : sample.quality;
        }
        PUSH(*room, sample);
    }
    batch->samples = room->items;
}
