#include "config/document.h"

#include <xxhash.h>
#include <yaml.h>

#include "base/text.h"
#include "config/name_index.h"
#include "config/size_limits.h"

enum { BYTES_A_WEIGHT = 32, FEW_KEYS = 16, RECENT_TEXTS = 1024 };

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *yaml;
    Arena *arena;
    Mistakes *mistakes;
    ARRAY(Node) open; /* the items so far of every list and map that has not ended */
    ARRAY(Node) anchored;
    NameIndex *anchors;
    size_t weight;
    const char *recent[RECENT_TEXTS]; /* by hash: a register map repeats the same few keys and values */
} Builder;

const Node *node_get(const Node *map, const char *key) {
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(node_key(map, i)->text, key) == 0)
            return node_value(map, i);
    return NULL;
}

size_t node_weight(const Node *node) {
    size_t weight = 1 + (node->kind == NODE_TEXT ? strlen(node->text) / BYTES_A_WEIGHT : 0);
    for (size_t i = 0; i < (size_t)node->count * (node->kind == NODE_MAP ? 2 : 1); i++)
        weight += node_weight(&node->items[i]);
    return weight;
}

/* A map in the making, which knows the keys that it has. */
typedef struct {
    Node map, *items;
    NameIndex *index; /* only for a large one */
} Pairs;

static Pairs pairs_begin(Place place, size_t most, Arena *arena) {
    Node *items = arena_allocate(arena, 2 * most, sizeof(Node));
    return (Pairs){
        {.place = place, .kind = NODE_MAP, .items = items}, items, most > FEW_KEYS ? name_index_create() : NULL};
}

/* Adds a pair unless its key is there already; then it returns the earlier key. */
static const Node *pairs_add(Pairs *pairs, const Node *key, const Node *value) {
    if (pairs->index) {
        const size_t earlier = name_index_find(pairs->index, key->text);
        if (earlier != NONE)
            return node_key(&pairs->map, earlier);
        name_index_set(pairs->index, key->text, pairs->map.count);
    } else {
        const Node *earlier = node_get(&pairs->map, key->text);
        if (earlier)
            return earlier - 1;
    }
    pairs->items[2 * pairs->map.count] = *key;
    pairs->items[2 * pairs->map.count + 1] = *value;
    pairs->map.count++;
    return NULL;
}

static size_t pair_count(const Node *node) {
    return node && node->kind == NODE_MAP ? node->count : 0;
}

static void pairs_merge(Pairs *pairs, const Node *map) {
    for (size_t i = 0; i < pair_count(map); i++)
        pairs_add(pairs, node_key(map, i), node_value(map, i));
}

static Node pairs_end(Pairs *pairs) {
    name_index_destroy(pairs->index);
    return pairs->map;
}

const Node *node_merge(const Node *first, const Node *second, Arena *arena) {
    if (!pair_count(first) || !pair_count(second))
        return pair_count(second) || !first ? second : first;
    Pairs pairs = pairs_begin(first->place, pair_count(first) + pair_count(second), arena);
    pairs_merge(&pairs, first);
    pairs_merge(&pairs, second);
    Node *merged = arena_allocate(arena, 1, sizeof(Node));
    *merged = pairs_end(&pairs);
    return merged;
}

Place document_place(const char *yaml, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += yaml[i] == '\n';
    return place_at(0, line);
}

static void tell_syntax_error(const Builder *builder) {
    const yaml_parser_t *parser = &builder->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    const Place place = place_at(0, parser->problem_mark.line + 1);
    if (parser->error == YAML_READER_ERROR)
        mistakes_add(builder->mistakes, document_place(builder->yaml, parser->problem_offset),
                     "%s; save the file as UTF-8 text", problem);
    else if (strstr(problem, "cannot start any token") || strstr(problem, "tab character"))
        mistakes_add(builder->mistakes, place,
                     "not YAML: %s; indent with spaces, not tabs, and quote a text that starts with %%, @ or `",
                     problem);
    else if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        mistakes_add(builder->mistakes, place, "not YAML: %s, %s that starts on line %zu", problem, parser->context,
                     parser->context_mark.line + 1);
    else
        mistakes_add(builder->mistakes, place, "not YAML: %s; check the indentation, brackets and quotes", problem);
}

static bool next_event(Builder *builder) {
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return true;
    tell_syntax_error(builder);
    return false;
}

static Place event_place(const Builder *builder) {
    return place_at(0, builder->event.start_mark.line + 1);
}

static bool weigh(Builder *builder, size_t weight) {
    builder->weight += weight;
    if (builder->weight > MAX_CONFIG_VALUES)
        mistakes_add(builder->mistakes, event_place(builder),
                     "with its aliases written out the file is past the limit of %d values", MAX_CONFIG_VALUES);
    return builder->weight <= MAX_CONFIG_VALUES;
}

static bool build_text(Builder *builder, Node *node) {
    const char *text = (const char *)builder->event.data.scalar.value;
    const size_t length = builder->event.data.scalar.length;
    if (length > MAX_VALUE_BYTES || strlen(text) != length) {
        mistakes_add(builder->mistakes, event_place(builder),
                     "a value may have at most %d bytes, none of them zero; is a quote left open?", MAX_VALUE_BYTES);
        return false;
    }
    const bool empty = builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                       (!length || text_equal(text, "~") || text_equal(text, "null"));
    const char **kept = &builder->recent[XXH3_64bits(text, length) % RECENT_TEXTS];
    if (!text_equal(*kept, text))
        *kept = arena_text(builder->arena, text);
    *node = (Node){.place = event_place(builder), .kind = empty ? NODE_EMPTY : NODE_TEXT, .text = *kept};
    return weigh(builder, node_weight(node));
}

static bool build_alias(Builder *builder, Node *node) {
    const char *name = (const char *)builder->event.data.alias.anchor;
    const size_t anchor = name_index_find(builder->anchors, name);
    if (anchor == NONE) {
        mistakes_add(builder->mistakes, event_place(builder), "the alias *%.80s needs a finished &%.80s above it", name,
                     name);
        return false;
    }
    *node = builder->anchored.items[anchor];
    node->place = event_place(builder);
    return weigh(builder, node_weight(node));
}

static bool is_merge_key(const Node *key) {
    return key->kind == NODE_TEXT && text_equal(key->text, "<<");
}

/* `<<` takes one map or a list of them. */
static const Node *merged_maps(const Node *value, size_t *count) {
    *count = value->kind == NODE_LIST ? value->count : 1;
    return value->kind == NODE_LIST ? value->items : value;
}

static size_t most_pairs(const Node *items, size_t count) {
    size_t most = count / 2;
    for (size_t i = 0; i < count; i += 2) {
        size_t map_count = 0;
        const Node *maps = is_merge_key(&items[i]) ? merged_maps(&items[i + 1], &map_count) : NULL;
        for (size_t k = 0; k < map_count; k++)
            most += pair_count(&maps[k]);
    }
    return most;
}

static Node finish_map(Builder *builder, Place place, const Node *items, size_t count) {
    Pairs pairs = pairs_begin(place, most_pairs(items, count), builder->arena);
    for (size_t i = 0; i < count; i += 2) {
        const Node *key = &items[i], *earlier = NULL;
        if (key->kind != NODE_TEXT)
            mistakes_add(builder->mistakes, key->place, "a key must be a name");
        else if (!is_merge_key(key) && (earlier = pairs_add(&pairs, key, key + 1)))
            mistakes_add(builder->mistakes, key->place, "'%.80s' is repeated; it was first given on line %u", key->text,
                         (unsigned)earlier->place.line);
    }
    for (size_t i = 0; i < count; i += 2) {
        size_t map_count = 0;
        const Node *maps = is_merge_key(&items[i]) ? merged_maps(&items[i + 1], &map_count) : NULL;
        for (size_t k = 0; k < map_count; k++) {
            if (maps[k].kind != NODE_MAP)
                mistakes_add(builder->mistakes, items[i].place, "<< takes an alias of a map, or a list of them");
            pairs_merge(&pairs, &maps[k]);
        }
    }
    return pairs_end(&pairs);
}

static Node finish_list(Builder *builder, Place place, const Node *items, size_t count) {
    const Node *kept = arena_copy(builder->arena, items, count, sizeof(Node));
    return (Node){.place = place, .kind = NODE_LIST, .count = count & MAX_NODE_COUNT, .items = kept};
}

static bool build_node(Builder *builder, int depth, Node *node);

static bool build_collection(Builder *builder, int depth, Node *node) {
    const bool is_map = builder->event.type == YAML_MAPPING_START_EVENT;
    const Place place = event_place(builder);
    const size_t first = builder->open.count;
    if (depth == MAX_CONFIG_DEPTH) {
        mistakes_add(builder->mistakes, place, "nested deeper than the limit of %d levels", MAX_CONFIG_DEPTH);
        return false;
    }
    while (next_event(builder)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT || builder->event.type == YAML_SEQUENCE_END_EVENT) {
            const size_t count = builder->open.count - first;
            const Node *items = count ? &builder->open.items[first] : NULL;
            *node = is_map ? finish_map(builder, place, items, count) : finish_list(builder, place, items, count);
            builder->open.count = first;
            return weigh(builder, 1);
        }
        Node item;
        if (!build_node(builder, depth + 1, &item))
            break;
        PUSH(builder->open, item);
    }
    return false;
}

static bool build_node(Builder *builder, int depth, Node *node) {
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return build_alias(builder, node);
    const bool is_text = event->type == YAML_SCALAR_EVENT, is_map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *anchor = is_text  ? event->data.scalar.anchor
                                : is_map ? event->data.mapping_start.anchor
                                         : event->data.sequence_start.anchor;
    const yaml_char_t *tag = is_text  ? event->data.scalar.tag
                             : is_map ? event->data.mapping_start.tag
                                      : event->data.sequence_start.tag;
    if (tag)
        mistakes_add(builder->mistakes, event_place(builder),
                     "YAML tags are not used here; quote a text that starts with !");
    const char *name = arena_text(builder->arena, (const char *)anchor);
    if (!(is_text ? build_text(builder, node) : build_collection(builder, depth, node)))
        return false;
    if (name) {
        name_index_set(builder->anchors, name, builder->anchored.count);
        PUSH(builder->anchored, *node);
    }
    return true;
}

static bool build_stream(Builder *builder, Node *root) {
    *root = (Node){.place = place_at(0, 1), .kind = NODE_EMPTY};
    while (next_event(builder) && builder->event.type != YAML_STREAM_END_EVENT) {
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Node document;
        const Place start = event_place(builder);
        if (!next_event(builder) || !build_node(builder, 0, &document))
            return false;
        if (root->kind == NODE_EMPTY)
            *root = document;
        else if (document.kind != NODE_EMPTY)
            mistakes_add(builder->mistakes, start, "a second YAML document starts here; the config must be one");
    }
    return builder->event.type == YAML_STREAM_END_EVENT;
}

const Node *document_parse(const char *yaml, size_t size, Arena *arena, Mistakes *mistakes) {
    /* libyaml takes quadratic time over these, before it gives us the first event. */
    const char *directive = memmem(yaml, size, "%TAG", 4);
    if (directive && (directive == yaml || directive[-1] == '\n')) {
        mistakes_add(mistakes, document_place(yaml, (size_t)(directive - yaml)), "YAML tags are not used here");
        return NULL;
    }
    Builder builder = {.yaml = yaml, .arena = arena, .mistakes = mistakes, .anchors = name_index_create()};
    memory_check(yaml_parser_initialize(&builder.parser) ? &builder : NULL);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)yaml, size);
    Node *root = arena_allocate(arena, 1, sizeof(Node));
    const bool built = build_stream(&builder, root);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    name_index_destroy(builder.anchors);
    free(builder.open.items);
    free(builder.anchored.items);
    return built ? root : NULL;
}
