/* Where a polled tag is, and how its bits read. */
#include <math.h>

#include "config/loader.h"

enum { LAST_ADDRESS = 65535, LAST_RTU_UNIT = 247 };

/* The first digit is the table, and the other four or five count from 1. */
static bool read_modicon(Loader *loader, const Node *node, TagConfig *tag) {
    const char *text = read_text(loader, node, "modicon");
    if (!text)
        return false;
    const size_t length = strlen(text);
    const bool shaped = (length == 5 || length == 6) && strspn(text, "0123456789") == length && strchr("0134", text[0]);
    const long number = shaped ? strtol(text + 1, NULL, 10) : 0;
    if (number < 1 || number > LAST_ADDRESS + 1) {
        COMPLAIN(loader, node,
                 "modicon: '%.80s' must have five or six digits, from 00001 (coils), 10001 (discrete inputs), "
                 "30001 (input registers) or 40001 (holding registers)",
                 text);
        return false;
    }
    static const TagSource tables[] = {SOURCE_COIL, SOURCE_DISCRETE, [3] = SOURCE_INPUT, SOURCE_HOLDING};
    tag->source = tables[text[0] - '0'];
    tag->address = (int)number - 1;
    return true;
}

static void read_link_and_unit(Loader *loader, const Node *node, const LineConfig *line, TagConfig *tag) {
    const Config *config = loader->config;
    const Node *named = node_get(node, "link");
    if (named)
        tag->link = refer_to_link(loader, named);
    else if (line && node_get(loader->line_nodes[tag->line], "link"))
        tag->link = line->link;
    else if (config->links.count == 1)
        tag->link = 0;
    else
        COMPLAIN(loader, node, "link is missing: a tag with an address needs one of the links");
    if (tag->link == NONE)
        return;
    const LinkConfig *link = &config->links.items[tag->link];
    if (!node_get(node, "order"))
        tag->order = link->order;
    /* A line's unit is on the line's link, and says nothing about a tag that is on another. */
    if (tag->unit_id < 0 && line && (line->link == NONE || line->link == tag->link))
        tag->unit_id = line->unit_id;
    if (tag->unit_id < 0)
        tag->unit_id = link->unit_id;
    if (tag->unit_id < 0)
        COMPLAIN(loader, node, "unit_id is missing: give it here, or on link '%s' for all its tags", link->name);
    else if (link->transport != TRANSPORT_TCP && (tag->unit_id < 1 || tag->unit_id > LAST_RTU_UNIT))
        COMPLAIN(loader, node, "unit_id is %d; on a serial bus it must be from 1 to %d, as 0 is a broadcast",
                 tag->unit_id, LAST_RTU_UNIT);
}

static bool is_float(const TagConfig *tag) {
    return tag->type == TYPE_FLOAT32 || tag->type == TYPE_FLOAT64;
}

static void check_part(Loader *loader, const Node *node, const char *key, int part, int parts) {
    if (part >= parts)
        COMPLAIN(loader, node_get(node, key), "%s is %d; in this type it must be from 0 to %d", key, part, parts - 1);
}

static void read_layout(Loader *loader, const Node *node, TagConfig *tag) {
    static const int widths[] = {1, 1, 2, 2, 4, 4, 2, 4};
    if (tag->source == SOURCE_COIL || tag->source == SOURCE_DISCRETE) {
        forbid_keys(loader, node, NAMES("type", "registers", "bit", "byte", "invalid"),
                    "to a coil or a discrete input");
        tag->type = TYPE_UINT16;
        tag->width = 1;
        tag->steady = true;
    } else if (tag->type == TYPE_TEXT) {
        forbid_keys(loader, node, NAMES("bit", "byte", "scale", "offset", "invalid"), "to a text");
        require_key(loader, node, "registers", "say how many the text takes, at two letters each");
    } else {
        forbid_keys(loader, node, NAMES("registers"), "to a number, whose type gives its size");
        tag->width = widths[tag->type];
        tag->steady |= tag->bit >= 0;
        read_one_of(loader, node, NAMES("bit", "byte"));
        if (is_float(tag))
            forbid_keys(loader, node, NAMES("bit", "byte"), "to a float");
        check_part(loader, node, "bit", tag->bit, 16 * tag->width);
        check_part(loader, node, "byte", tag->byte, 2 * tag->width);
    }
    if (tag->scale == 0)
        COMPLAIN(loader, node_get(node, "scale"), "scale cannot be 0");
}

static bool read_float_code(Loader *loader, const Node *node, const TagConfig *tag, uint64_t *bits) {
    double number;
    if (!read_number(loader, node, "invalid", &number))
        return false;
    if (tag->type == TYPE_FLOAT64) {
        memcpy(bits, &number, sizeof number);
        return true;
    }
    const float narrow = (float)number;
    uint32_t narrow_bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    *bits = narrow_bits;
    if (isinf(narrow))
        COMPLAIN(loader, node, "invalid: %.80s does not fit a float32", node->text);
    return !isinf(narrow);
}

/* A code is a value of the tag's type before scaling, or its raw bits in hexadecimal. */
static bool read_code(Loader *loader, const Node *node, const TagConfig *tag, uint64_t *bits) {
    if (is_float(tag) && !(node->kind == NODE_TEXT && strncasecmp(node->text, "0x", 2) == 0))
        return read_float_code(loader, node, tag, bits);
    bool negative;
    uint64_t size;
    if (!read_whole(loader, node, "invalid", &negative, &size))
        return false;
    const uint64_t mask = UINT64_MAX >> (64 - 16 * tag->width);
    if (size > (negative ? mask / 2 + 1 : mask)) {
        COMPLAIN(loader, node, "invalid: %.80s does not fit in %d bits", node->text, 16 * tag->width);
        return false;
    }
    const bool of_byte = tag->byte >= 0 && size <= -INT8_MIN;
    *bits = (negative ? -size : size) & (of_byte ? UINT8_MAX : mask);
    return true;
}

static void read_invalid_codes(Loader *loader, const Node *node, TagConfig *tag) {
    size_t count;
    const Node *codes = read_list(loader, node, "invalid", MAX_LIST_ITEMS, &count);
    if (!count || tag->type == TYPE_TEXT)
        return;
    tag->invalid = arena_allocate(loader->config->memory, count, sizeof *tag->invalid);
    for (size_t i = 0; i < count; i++)
        tag->invalid_count += read_code(loader, &codes[i], tag, &tag->invalid[tag->invalid_count]);
}

static void fit_to_link(Loader *loader, const Node *node, const LinkConfig *link, TagConfig *tag) {
    if (tag->width > link->max_registers)
        COMPLAIN(loader, node, "the value takes %d registers, and link '%s' has max_registers: %d", tag->width,
                 link->name, link->max_registers);
    if (tag->period < 0)
        tag->period = link->period;
    else if (tag->period % link->period)
        COMPLAIN(loader, node_get(node, "period"), "period must be a multiple of that of link '%s', which is %s",
                 link->name, duration_text(link->period).text);
}

void read_address(Loader *loader, const Node *node, TagConfig *tag) {
    const LineConfig *line = tag->line == NONE ? NULL : &loader->config->lines.items[tag->line];
    const Node *modicon = node_get(node, "modicon");
    if (modicon && !read_modicon(loader, modicon, tag))
        return;
    read_link_and_unit(loader, node, line, tag);
    read_layout(loader, node, tag);
    read_invalid_codes(loader, node_get(node, "invalid"), tag);
    if (line && (line->link == NONE || line->link == tag->link))
        tag->address += line->address_offset;
    if (tag->address + tag->width - 1 > LAST_ADDRESS)
        COMPLAIN(loader, node, "the value would end at address %d, past the last one, which is %d",
                 tag->address + tag->width - 1, LAST_ADDRESS);
    if (tag->link != NONE)
        fit_to_link(loader, node, &loader->config->links.items[tag->link], tag);
}
