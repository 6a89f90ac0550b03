#include "daemon/service/tag_readings.h"

struct TagReadings {
    Site *site;
    Reading *readings; /* with their own texts */
};

TagReadings *tag_readings_take(Site *site, const Engine *engine) {
    TagReadings *taken = NEW(TagReadings, 1);
    *taken = (TagReadings){site_share(site), NEW(Reading, site->config->tags.count)};
    for (size_t i = 0; i < site->config->tags.count; i++) {
        taken->readings[i] = engine_reading(engine, i);
        taken->readings[i].text = text_copy(taken->readings[i].text);
    }
    return taken;
}

void tag_readings_destroy(TagReadings *readings) {
    if (!readings)
        return;
    for (size_t i = 0; i < readings->site->config->tags.count; i++)
        free((char *)readings->readings[i].text);
    free(readings->readings);
    site_release(readings->site);
    free(readings);
}

void tag_readings_write(const TagReadings *readings, FILE *stream) {
    const Config *config = readings->site->config;
    putc('{', stream);
    for (size_t i = 0; i < config->tags.count && !ferror(stream); i++) {
        AUTO(json_t) member = reading_to_json(&config->tags.items[i], readings->readings[i]);
        if (i)
            putc(',', stream);
        json_dumpf(member, stream, JSON_COMPACT | JSON_EMBED);
    }
    putc('}', stream);
}
