#include "config/loader.h"

static bool same_port(const LinkConfig *a, const LinkConfig *b) {
    if (a->transport == TRANSPORT_SERIAL)
        return text_equal(a->serial.device, b->serial.device);
    return text_equal(a->endpoint.host, b->endpoint.host) && a->endpoint.port == b->endpoint.port;
}

/* A bus has one master, and many devices take one connection. */
static void check_port(Loader *loader, const Node *node, const LinkConfig *link) {
    if (link->transport == TRANSPORT_SERIAL &&
        !require_key(loader, node_get(node, "serial"), "device", "name the port, as in /dev/ttyUSB0"))
        return;
    for (size_t i = 0; i < loader->config->links.count; i++)
        if (same_port(link, &loader->config->links.items[i])) {
            COMPLAIN(loader, node,
                     "link '%s' has this port already; use one link, and give tags their own unit_id or period",
                     loader->config->links.items[i].name);
            return;
        }
}

static void read_link(Loader *loader, const Node *name, const Node *node) {
    LinkConfig link = {
        .name = arena_text(loader->config->memory, name->text), .source_line = name->place.line, .heartbeat = NONE};
    read_name(loader, name, "the link's name", MAX_NAME_BYTES);
    read_defaults(loader, link_keys, &link);
    const bool right = read_section(loader, node, "a link", link_keys, &link);
    link.alert_delay = loader->config->alerts.on_delay;
    const size_t transport = read_one_of(loader, node, NAMES("tcp", "rtu_over_tcp", "serial"));
    if (transport != NONE)
        link.transport = (Transport)transport;
    else if (right)
        COMPLAIN(loader, name, "link '%.80s' needs one of tcp, rtu_over_tcp and serial", link.name);
    if (right && transport != NONE)
        check_port(loader, node, &link);
    if (!right && link.unit_id < 0)
        link.unit_id = 1; /* or each of its tags would repeat the mistake */
    name_index_set(loader->link_index, link.name, loader->config->links.count);
    PUSH(loader->config->links, link);
}

void read_links(Loader *loader, const Node *links) {
    const size_t count = read_map(loader, links, "links", MAX_LINKS);
    ARENA_RESERVE(loader->config->memory, loader->config->links, count);
    for (size_t i = 0; i < count; i++)
        read_link(loader, node_key(links, i), node_value(links, i));
}

static void read_heartbeat(Loader *loader, const Node *node, size_t index) {
    LinkConfig *link = &loader->config->links.items[index];
    const Node *heartbeat = node_get(node, "heartbeat");
    if (!heartbeat)
        forbid_keys(loader, node, NAMES("heartbeat_timeout"), "without a heartbeat");
    link->heartbeat = refer_to_tag(loader, heartbeat, "heartbeat", NONE);
    const TagConfig *tag = link->heartbeat == NONE ? NULL : &loader->config->tags.items[link->heartbeat];
    const Duration period = tag ? tag->period : link->period;
    if (tag && tag->link != index)
        COMPLAIN(loader, heartbeat, "heartbeat: '%s' must be a tag that this link polls", tag->name);
    if (link->heartbeat_timeout < 0)
        link->heartbeat_timeout = MAX(10 * SECOND, 3 * period);
    else if (tag && link->heartbeat_timeout <= period)
        COMPLAIN(loader, node_get(node, "heartbeat_timeout"), "heartbeat_timeout must be longer than the period, %s",
                 duration_text(period).text);
}

/* An RTU reply has nothing else to tell whose it is. */
static void check_any_unit_id(Loader *loader, const Node *node, size_t index) {
    const Config *config = loader->config;
    const LinkConfig *link = &config->links.items[index];
    if (link->transport == TRANSPORT_TCP || !(link->quirks & QUIRK_ANY_UNIT_ID))
        return;
    const TagConfig *first = NULL;
    for (const TagConfig *tag = config->tags.items; tag < config->tags.items + config->tags.count; tag++) {
        if (tag->link != index || !tag_is_polled(tag))
            continue;
        first = first ? first : tag;
        if (tag->unit_id != first->unit_id) {
            COMPLAIN(loader, node_get(node, "quirks"),
                     "any_unit_id is for an RTU link with one unit: a late reply of unit %d would pass for unit %d's",
                     first->unit_id, tag->unit_id);
            return;
        }
    }
}

void finish_links(Loader *loader, const Node *links) {
    for (size_t i = 0; i < loader->config->links.count; i++) {
        read_heartbeat(loader, node_value(links, i), i);
        check_any_unit_id(loader, node_value(links, i), i);
    }
}
