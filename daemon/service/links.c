#include "daemon/service/links.h"

#include "drivers/modbus/link_thread.h"

enum { UNIT_IDS = 256, MAX_WAITING_SAMPLES = 1 << 20 };

typedef enum { HEALTH_UNUSED, HEALTH_UNKNOWN, HEALTH_WELL, HEALTH_TROUBLED } KnownHealth;

/* One link under one config. After a reload it lives on until the inbox holds none of its cycles. */
typedef struct {
    Links *links;
    size_t link;
    LinkThread *thread;
    uint64_t revision; /* of the last health passed on; the link's thread owns it */
    KnownHealth whole, units[UNIT_IDS];
    bool retired;
    const uint32_t *new_tags; /* if it is retired but its link carries on: the tags' indexes in the new config */
} Feed;

struct Links {
    Service *service;
    Feed *feeds;
    size_t count;
    atomic_size_t waiting;
    _Atomic uint64_t dropped;
};

typedef struct {
    Feed *feed;
    Time time;
    char **texts;
    size_t count;
    Sample samples[];
} Cycle;

typedef struct {
    Feed *feed;
    Time time;
    LinkHealth health;
    DeadUnit dead_units[];
} HealthReport;

static void take_cycle(void *argument) {
    AUTO_FREE Cycle *cycle = argument;
    const Feed *feed = cycle->feed;
    Service *service = feed->links->service;
    feed->links->waiting -= cycle->count;
    for (size_t i = 0; feed->new_tags && i < cycle->count; i++)
        cycle->samples[i].tag = feed->new_tags[cycle->samples[i].tag];
    if (!feed->retired || feed->new_tags) {
        const SampleBatch batch = {.time = live_clock_stamp_poll(&service->clock, cycle->time),
                                   .samples = cycle->samples,
                                   .count = cycle->count,
                                   .texts = (const char *const *)cycle->texts};
        engine_samples(service->engine, &batch);
        store_writer_samples(service->writer, &batch);
    }
    for (size_t i = 0; cycle->texts && i < cycle->count; i++)
        free(cycle->texts[i]);
    free(cycle->texts);
}

static void tell_engine(const HealthReport *report, KnownHealth *known, int unit, const char *trouble) {
    Service *service = report->feed->links->service;
    const KnownHealth health = trouble ? HEALTH_TROUBLED : HEALTH_WELL;
    if (*known == health || *known == HEALTH_UNUSED)
        return;
    *known = health;
    engine_link(service->engine, live_clock_stamp_poll(&service->clock, report->time), report->feed->link, unit,
                trouble);
    service->summary_stale = true;
}

static const char *unit_trouble(const HealthReport *report, int unit) {
    for (size_t i = 0; i < report->health.dead_unit_count; i++)
        if (report->dead_units[i].unit == unit)
            return report->dead_units[i].reason.text;
    return NULL;
}

static void take_health(void *argument) {
    AUTO_FREE HealthReport *report = argument;
    Feed *feed = report->feed;
    if (feed->retired)
        return;
    tell_engine(report, &feed->whole, -1, report->health.up ? NULL : report->health.reason.text);
    /* A link that is down says nothing about its units. */
    for (int unit = 0; report->health.up && unit < UNIT_IDS; unit++)
        tell_engine(report, &feed->units[unit], unit, unit_trouble(report, unit));
}

static void post_health(Feed *feed, Time time, const LinkHealth *health) {
    HealthReport *report = memory_zeroed(1, sizeof *report + health->dead_unit_count * sizeof(DeadUnit));
    *report = (HealthReport){.feed = feed, .time = time, .health = *health};
    for (size_t i = 0; i < health->dead_unit_count; i++)
        report->dead_units[i] = health->dead_units[i];
    feed->revision = health->revision;
    mailbox_post(feed->links->service->inbox, take_health, report);
}

static void post_cycle(Feed *feed, const SampleBatch *batch) {
    Cycle *cycle = memory_resize(NULL, 1, sizeof *cycle + batch->count * sizeof(Sample));
    *cycle = (Cycle){.feed = feed, .time = batch->time, .count = batch->count};
    memcpy(cycle->samples, batch->samples, batch->count * sizeof(Sample));
    cycle->texts = batch->texts ? NEW(char *, batch->count) : NULL;
    for (size_t i = 0; batch->texts && i < batch->count; i++)
        cycle->texts[i] = text_copy(batch->texts[i]);
    feed->links->waiting += batch->count;
    mailbox_post(feed->links->service->inbox, take_cycle, cycle);
}

/* On the link's thread. */
static void on_cycle(void *context, const SampleBatch *batch, const LinkHealth *health) {
    Feed *feed = context;
    if (health->revision != feed->revision)
        post_health(feed, batch->time, health);
    if (feed->links->waiting > MAX_WAITING_SAMPLES)
        feed->links->dropped += batch->count;
    else if (batch->count)
        post_cycle(feed, batch);
}

Links *links_create(Service *service) {
    Links *links = NEW(Links, 1);
    links->service = service;
    return links;
}

static Feed *feeds_create(Links *links, const Config *config) {
    Feed *feeds = NEW(Feed, config->links.count);
    for (size_t link = 0; link < config->links.count; link++)
        feeds[link] = (Feed){.links = links, .link = link, .whole = HEALTH_UNKNOWN};
    for (const TagConfig *tag = config->tags.items; tag < config->tags.items + config->tags.count; tag++)
        if (tag->link != NONE && tag->source <= SOURCE_DISCRETE)
            feeds[tag->link].units[tag->unit_id] = HEALTH_UNKNOWN;
    return feeds;
}

static uint32_t *match_tags(const Config *old, const Config *config) {
    uint32_t *new_tags = NEW(uint32_t, old->tags.count);
    for (size_t tag = 0; tag < old->tags.count; tag++)
        new_tags[tag] = (uint32_t)config_find_tag(config, old->tags.items[tag].name);
    return new_tags;
}

static bool hand_over(Feed *from, const char *name, const Config *config, Feed *feeds) {
    for (size_t link = 0; link < config->links.count; link++)
        if (text_equal(config->links.items[link].name, name) &&
            link_thread_adopt(from->thread, config, link, &feeds[link])) {
            feeds[link].thread = TAKE(from->thread);
            return true;
        }
    return false;
}

static void retire(Feed *feed) {
    link_thread_stop(TAKE(feed->thread));
    feed->retired = true;
}

void links_follow_config(Links *links, const Config *old) {
    Service *service = links->service;
    const Config *config = service->site->config;
    Feed *feeds = feeds_create(links, config);
    uint32_t *new_tags = old ? match_tags(old, config) : NULL;
    for (size_t link = 0; old && link < links->count; link++) {
        if (hand_over(&links->feeds[link], old->links.items[link].name, config, feeds))
            links->feeds[link].new_tags = new_tags;
        retire(&links->feeds[link]);
    }
    mailbox_post(service->inbox, free, links->feeds);
    mailbox_post(service->inbox, free, new_tags);
    links->feeds = feeds;
    links->count = config->links.count;
    for (size_t link = 0; link < links->count; link++)
        if (!feeds[link].thread)
            feeds[link].thread = link_thread_start(config, link, service->clock.link_offset, on_cycle, &feeds[link]);
}

void links_stop(Links *links) {
    for (size_t link = 0; link < links->count; link++)
        link_thread_stop(TAKE(links->feeds[link].thread));
}

void links_destroy(Links *links) {
    if (!links)
        return;
    free(links->feeds);
    free(links);
}

json_t *links_status(const Links *links) {
    const Config *config = links->service->site->config;
    json_t *status = json_object();
    for (size_t link = 0; link < links->count; link++)
        json_object_set_new(status, config->links.items[link].name, link_thread_status(links->feeds[link].thread));
    return status;
}

size_t links_down(const Links *links) {
    size_t down = 0;
    for (size_t link = 0; link < links->count; link++)
        down += links->feeds[link].whole != HEALTH_WELL;
    return down;
}

uint64_t links_dropped_samples(const Links *links) {
    return links->dropped;
}
