#include <math.h>

#include "config/loader.h"

/* The line's own keys win, but its tags, monitors and properties are added to the template's. */
static const Node *apply_template(Loader *loader, const Node *node, const Node *template) {
    Node *lists = arena_allocate(loader->scratch, 7, sizeof(Node));
    lists[0] = (Node){.place = node->place, .kind = NODE_MAP, .items = lists + 1};
    for (const char *const *key = NAMES("tags", "monitors", "properties"); *key; key++) {
        const Node *own = node_get(node, *key), *shared = node_get(template, *key);
        if (!own || !shared || own->kind != NODE_MAP || shared->kind != NODE_MAP)
            continue;
        lists[1 + 2 * lists[0].count] = own[-1];
        lists[2 + 2 * lists[0].count++] = *node_merge(own, shared, loader->scratch);
    }
    return node_merge(node_merge(lists, node, loader->scratch), template, loader->scratch);
}

static const Node *find_template(Loader *loader, const Node *named, const Node *templates) {
    const char *name = read_text(loader, named, "template");
    const Node *template = name ? node_get(templates, name) : NULL;
    if (name && !template) {
        Alternatives known = {.written = name};
        for (size_t i = 0; templates && templates->kind == NODE_MAP && i < templates->count; i++)
            alternatives_offer(&known, node_key(templates, i)->text);
        COMPLAIN(loader, named, "no template is called '%.80s'; %s", name, alternatives_text(&known, "templates"));
    }
    if (!template)
        return NULL;
    if (loader->weight <= MAX_CONFIG_VALUES)
        loader->weight += node_weight(template);
    if (loader->weight <= MAX_CONFIG_VALUES)
        return template;
    COMPLAIN(loader, templates, "with its templates written out the file is past the limit of %d values",
             MAX_CONFIG_VALUES);
    return NULL;
}

static LineConfig bare_line(Loader *loader) {
    LineConfig line = {.speed = NONE,
                       .product = NONE,
                       .product_at = NONE,
                       .order = {NONE, NONE},
                       .stack = {NONE, NONE},
                       .volume = NONE,
                       .resin = {.flow = NONE, .dose = NONE, .dosed_flow = NONE},
                       .link = NONE};
    read_defaults(loader, line_keys, &line);
    return line;
}

static void declare_line(Loader *loader, const Node *name, const Node *node, const Node *templates) {
    Config *config = loader->config;
    const Node *template = find_template(loader, node_get(node, "template"), templates);
    if (template)
        node = apply_template(loader, node, template);
    LineConfig line = config->bare_line;
    line.name = arena_text(config->memory, name->text);
    line.source_line = name->place.line;
    line.link = refer_to_link(loader, node_get(node, "link"));
    read_name(loader, name, "the line's name", MAX_NAME_BYTES);
    read_section(loader, node, "a line", line_keys, &line);
    loader->line_nodes[config->lines.count] = node;
    name_index_set(config->line_index, line.name, config->lines.count);
    PUSH(config->lines, line);
}

void declare_lines(Loader *loader, const Node *lines, const Node *templates) {
    loader->config->bare_line = bare_line(loader);
    const size_t template_count = read_map(loader, templates, "templates", MAX_LINES);
    for (size_t i = 0; i < template_count; i++) {
        read_section(loader, node_value(templates, i), "a line", line_keys, &(LineConfig){0});
        forbid_keys(loader, node_value(templates, i), NAMES("template"), "to a template; use an anchor and <<");
    }
    const size_t count = read_map(loader, lines, "lines", MAX_LINES);
    ARENA_RESERVE(loader->config->memory, loader->config->lines, count);
    loader->line_nodes = arena_allocate(loader->scratch, count, sizeof(Node *));
    for (size_t i = 0; i < count; i++)
        declare_line(loader, node_key(lines, i), node_value(lines, i), template_count ? templates : NULL);
}

static StationConfig read_station(Loader *loader, const Node *name, const Node *node) {
    StationConfig station = {.name = arena_text(loader->config->memory, name->text)};
    read_name(loader, name, "the station's name", MAX_NAME_BYTES);
    read_defaults(loader, station_keys, &station);
    if (!read_section(loader, node, "a station", station_keys, &station))
        return station;
    if (node_get(node, "at_m")) {
        forbid_keys(loader, node, NAMES("from_m", "to_m"), "together with at_m");
        station.to_m = station.from_m;
    } else if (isnan(station.from_m) || isnan(station.to_m)) {
        COMPLAIN(loader, name, "station '%.80s' needs at_m, or from_m and to_m", station.name);
    } else if (station.from_m >= station.to_m) {
        COMPLAIN(loader, node, "to_m must be greater than from_m; use at_m for a point");
    }
    return station;
}

static void read_stations(Loader *loader, const Node *node, size_t index) {
    LineConfig *line = &loader->config->lines.items[index];
    const Node *speed = node_get(node, "speed"), *stations = node_get(node, "stations");
    if (speed && speed->kind != NODE_TEXT && speed->kind != NODE_LIST) {
        line->speed =
            refer_to_number(loader, require_key(loader, speed, "tag", "name the speed's tag"), "speed", index);
        require_key(loader, speed, "to_m_per_s", "give the factor from the tag's units to m/s (0.001 for mm/s)");
    }
    const size_t count = read_map(loader, stations, "stations", MAX_STATIONS);
    if (count && !speed)
        COMPLAIN(loader, stations, "stations need the line's speed: add speed: {tag: ..., to_m_per_s: ...}");
    ARENA_RESERVE(loader->config->memory, line->stations, count);
    for (size_t i = 0; i < count; i++)
        PUSH(line->stations, read_station(loader, node_key(stations, i), node_value(stations, i)));
}

static void add_code(Loader *loader, const Node *node, const LineConfig *line, NameIndex *owners,
                     ProductConfig *product) {
    const char *text = read_text(loader, node, "codes");
    if (!text)
        return;
    double code;
    const bool numbered = line->product != NONE && loader->config->tags.items[line->product].link != NONE &&
                          loader->config->tags.items[line->product].type != TYPE_TEXT;
    if (numbered && !number_parse(text, &code)) {
        COMPLAIN(loader, node, "the product tag gives numbers, so product '%s' needs codes that are numbers",
                 product->name);
        return;
    }
    code = text_code(text);
    const char *spelling = arena_text(loader->scratch, number_text(code).text);
    const size_t owner = name_index_find(owners, spelling);
    if (owner < line->products.count)
        COMPLAIN(loader, node, "code %.80s belongs to product '%s' already", text, line->products.items[owner].name);
    name_index_set(owners, spelling, line->products.count);
    PUSH(product->codes, code);
}

static void read_products(Loader *loader, const Node *products, LineConfig *line) {
    AUTO(NameIndex) owners = name_index_create();
    const size_t count = read_map(loader, products, "products", MAX_PRODUCTS);
    ARENA_RESERVE(loader->config->memory, line->products, count);
    for (size_t i = 0; i < count; i++) {
        const Node *name = node_key(products, i), *node = node_value(products, i);
        ProductConfig product = {.name = arena_text(loader->config->memory, name->text)};
        read_name(loader, name, "the product's name", MAX_PRODUCT_BYTES);
        const bool right = read_section(loader, node, "a product", product_keys, &product);
        const Node *listed = node_get(node, "codes");
        size_t code_count;
        const Node *codes = read_list(loader, listed ? listed : name, "codes", MAX_LIST_ITEMS, &code_count);
        ARENA_RESERVE(loader->config->memory, product.codes, code_count);
        for (size_t k = 0; k < code_count && right; k++)
            add_code(loader, &codes[k], line, owners, &product);
        PUSH(line->products, product);
    }
}

/* The member `tag` of a section such as `volume`; NULL without the section. */
static const Node *section_tag(Loader *loader, const Node *section) {
    return section && section->kind != NODE_TEXT && section->kind != NODE_LIST
               ? require_key(loader, section, "tag", "name its tag")
               : NULL;
}

static LabelConfig read_label(Loader *loader, const Node *line, const char *key, size_t index) {
    const Node *section = node_get(line, key);
    const LabelConfig label = {refer_to_tag(loader, section_tag(loader, section), key, index),
                               refer_to_station(loader, node_get(section, "at"), "at", index)};
    if (label.tag != NONE)
        loader->config->tags.items[label.tag].steady = true;
    claim_tag(loader->config, label.tag, index);
    return label;
}

static void read_output(Loader *loader, const Node *node, size_t index) {
    LineConfig *line = &loader->config->lines.items[index];
    const Node *resin = node_get(node, "resin");
    line->order = read_label(loader, node, "order", index);
    line->stack = read_label(loader, node, "stack", index);
    line->volume = refer_to_number(loader, section_tag(loader, node_get(node, "volume")), "volume", index);
    line->resin.flow = refer_to_number(loader, section_tag(loader, resin), "resin", index);
    line->resin.dose = refer_to_number(loader, node_get(resin, "dose"), "dose", index);
    const Node *dosed = node_get(resin, "dosed_flow");
    line->resin.dosed_flow = dosed ? refer_to_number(loader, dosed, "dosed_flow", index) : line->resin.flow;
    claim_tag(loader->config, line->volume, index);
    claim_tag(loader->config, line->resin.flow, index);
}

static void read_line(Loader *loader, const Node *node, size_t index) {
    Config *config = loader->config;
    LineConfig *line = &config->lines.items[index];
    read_stations(loader, node, index);
    read_formula(loader, node_get(node, "running"), "running", index, &line->running);
    const Node *product = node_get(node, "product");
    if (!product)
        forbid_keys(loader, node, NAMES("products"), "without product: {tag: ...}");
    else if (product->kind != NODE_TEXT && product->kind != NODE_LIST)
        line->product =
            refer_to_tag(loader, require_key(loader, product, "tag", "name the product's tag"), "product", index);
    line->product_at = refer_to_station(loader, node_get(product, "at"), "at", index);
    read_products(loader, node_get(node, "products"), line);
    read_output(loader, node, index);
    if (line->product != NONE)
        config->tags.items[line->product].steady = true;
    claim_tag(config, line->speed, index);
    claim_tag(config, line->product, index);
    for (size_t i = 0; i < line->running.tags.count; i++)
        claim_tag(config, line->running.tags.items[i], index);
}

void read_lines(Loader *loader) {
    for (size_t i = 0; i < loader->config->lines.count; i++)
        read_line(loader, loader->line_nodes[i], i);
}
