/* One value in a device's memory, and how its registers turn into a number and back. */
#pragma once

#include "config/arena.h"
#include "config/config.h"
#include "drivers/modbus/protocol.h"
#include "drivers/sample.h"

enum { MAX_TEXT_BYTES = 2 * MAX_READ_REGISTERS };

/* What polling needs of a TagConfig. */
typedef struct {
    double scale, offset;
    Range valid;
    uint64_t *invalid;
    char *name;
    Duration period;
    uint32_t tag; /* an index into Config.tags */
    uint16_t invalid_count, address;
    uint8_t unit, width;
    uint8_t table, type, order; /* a TagSource, a TagType and a ByteOrder */
    int8_t bit, byte;
} Point;

/* Its name and its codes are copied to `memory`, so it outlives the Config. */
Point point_from_tag(const Config *config, size_t tag, Arena *memory);

/* Whether both read the same place in the same way under the same name. Their indexes may differ. */
bool point_equal(const Point *a, const Point *b);

/* The number in `words`, whatever its quality: scaled, but not checked against the invalid codes or the range. */
double point_number(const Point *point, const uint16_t *words);

/* A coil or a discrete input is one word, 0 or 1. For a text point `text` is written, and needs room for two bytes a
 * register and a NUL. The sample's `tag` is left to the caller. */
Sample point_decode(const Point *point, const uint16_t *words, char *text);

/* The reverse, for servers. Integers are rounded and saturate; NaN becomes the first invalid code, if there is one.
 * A bit or a byte leaves the rest of its register as it is. A text point takes `text` and ignores `value`. */
void point_encode(const Point *point, double value, const char *text, uint16_t *words);

/* As the config spells them: "holding", "CDAB". */
const char *table_name(TagSource table);
const char *order_name(ByteOrder order);
