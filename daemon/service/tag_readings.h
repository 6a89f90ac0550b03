/* Every tag's latest reading, for a status reply. As one JSON value they would take a kilobyte each, and hold up the
 * engine's thread, so that thread only copies them, and the client's thread writes them one at a time. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/service/site.h"

typedef struct TagReadings TagReadings;

TagReadings *tag_readings_take(Site *site, const Engine *engine);
void tag_readings_destroy(TagReadings *readings);
DEFINE_AUTO(TagReadings, tag_readings_destroy)

/* As a JSON object, by name. It gives up if the stream fails. */
void tag_readings_write(const TagReadings *readings, FILE *stream);
