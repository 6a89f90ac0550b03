/* Names that refer to tags, links, lines and stations, turned into indexes. */
#include "config/expression.h"
#include "config/loader.h"

/* A search for the tag that was meant reads every name, so only the first few mistakes get one. */
enum { MOST_NAMES_SEARCHED = 2000000 };

char *qualified_name(Loader *loader, size_t line, const char *name) {
    if (line == NONE)
        return arena_text(loader->config->memory, name);
    AUTO_FREE char *whole = text_format("%s.%s", loader->config->lines.items[line].name, name);
    return arena_text(loader->config->memory, whole);
}

static size_t find_draft(const Loader *loader, const char *name, size_t line) {
    AUTO_FREE char *local = line == NONE ? NULL : text_format("%s.%s", loader->config->lines.items[line].name, name);
    const size_t draft = local ? name_index_find(loader->draft_index, local) : NONE;
    return draft != NONE ? draft : name_index_find(loader->draft_index, name);
}

static void tell_unknown_tag(Loader *loader, const Node *node, const char *what, const char *name, size_t line) {
    loader->searches += loader->drafts.count;
    if (loader->searches > MOST_NAMES_SEARCHED) {
        COMPLAIN(loader, node, "%s: no tag is called '%.80s'", what, name);
        return;
    }
    Alternatives tags = {.written = name};
    const size_t prefix = line == NONE ? 0 : strlen(loader->config->lines.items[line].name) + 1;
    for (size_t i = 0; i < loader->drafts.count; i++) {
        const TagDraft *draft = &loader->drafts.items[i];
        if (draft->line == line || draft->line == NONE || strchr(name, '.'))
            alternatives_offer(&tags, draft->name + (draft->line == line && !strchr(name, '.') ? prefix : 0));
    }
    COMPLAIN(loader, node, "%s: no tag is called '%.80s'; %s", what, name, alternatives_text(&tags, "tags"));
}

void tell_too_deep(Loader *loader, const Node *node) {
    COMPLAIN(loader, node, "tags are derived from each other past the limit of %d steps", MAX_DERIVATION_DEPTH);
}

static size_t find_tag(Loader *loader, const Node *node, const char *what, const char *name, size_t line) {
    const size_t draft = find_draft(loader, name, line);
    if (draft == NONE)
        tell_unknown_tag(loader, node, what, name, line);
    else if (loader->drafts.items[draft].reading)
        COMPLAIN(loader, node, "%s: '%.80s' would be derived from itself", what, name);
    else if (loader->depth <= MAX_DERIVATION_DEPTH)
        return tag_of_draft(loader, draft);
    else
        tell_too_deep(loader, node);
    return NONE;
}

static size_t unless_text(Loader *loader, const Node *node, const char *what, size_t tag) {
    if (tag == NONE || loader->config->tags.items[tag].type != TYPE_TEXT)
        return tag;
    COMPLAIN(loader, node, "%s: '%s' is a text tag, and a number is needed", what,
             loader->config->tags.items[tag].name);
    return NONE;
}

size_t refer_to_tag(Loader *loader, const Node *node, const char *what, size_t line) {
    const char *name = read_text(loader, node, what);
    return name ? find_tag(loader, node, what, name, line) : NONE;
}

size_t refer_to_number(Loader *loader, const Node *node, const char *what, size_t line) {
    return unless_text(loader, node, what, refer_to_tag(loader, node, what, line));
}

size_t refer_to_link(Loader *loader, const Node *node) {
    const char *name = read_text(loader, node, "link");
    const size_t link = name ? name_index_find(loader->link_index, name) : NONE;
    if (name && link == NONE) {
        Alternatives links = {.written = name};
        for (size_t i = 0; i < loader->config->links.count; i++)
            alternatives_offer(&links, loader->config->links.items[i].name);
        COMPLAIN(loader, node, "no link is called '%.80s'; %s", name, alternatives_text(&links, "links"));
    }
    return link;
}

size_t refer_to_line(Loader *loader, const Node *node) {
    const char *name = read_text(loader, node, "line");
    const size_t line = name ? config_find_line(loader->config, name) : NONE;
    if (name && line == NONE) {
        Alternatives lines = {.written = name};
        for (size_t i = 0; i < loader->config->lines.count; i++)
            alternatives_offer(&lines, loader->config->lines.items[i].name);
        COMPLAIN(loader, node, "no line is called '%.80s'; %s", name, alternatives_text(&lines, "lines"));
    }
    return line;
}

size_t refer_to_station(Loader *loader, const Node *node, const char *what, size_t line) {
    const char *name = read_text(loader, node, what);
    if (!name)
        return NONE;
    if (line == NONE) {
        COMPLAIN(loader, node, "%s names a station, so the monitor needs a line", what);
        return NONE;
    }
    const LineConfig *config = &loader->config->lines.items[line];
    for (size_t i = 0; i < config->stations.count; i++)
        if (text_equal(config->stations.items[i].name, name))
            return i;
    Alternatives stations = {.written = name};
    for (size_t i = 0; i < config->stations.count; i++)
        alternatives_offer(&stations, config->stations.items[i].name);
    COMPLAIN(loader, node, "%s: the line has no station '%.80s'; %s", what, name,
             alternatives_text(&stations, "stations"));
    return NONE;
}

static void bind_formula(Loader *loader, const Node *node, const char *what, size_t line, const TextList *names,
                         Formula *formula) {
    Arena *memory = loader->config->memory;
    formula->text = arena_text(memory, node->text);
    ARENA_RESERVE(memory, formula->names, names->count);
    ARENA_RESERVE(memory, formula->tags, names->count);
    for (size_t i = 0; i < names->count; i++) {
        const size_t tag = unless_text(loader, node, what, find_tag(loader, node, what, names->items[i], line));
        if (tag == NONE)
            continue;
        PUSH(formula->names, arena_text(memory, names->items[i]));
        PUSH(formula->tags, tag);
    }
}

void read_formula(Loader *loader, const Node *node, const char *what, size_t line, Formula *formula) {
    const char *text = read_text(loader, node, what);
    if (!text)
        return;
    if (++loader->formulas > MAX_FORMULAS) {
        if (loader->formulas == MAX_FORMULAS + 1)
            COMPLAIN(loader, node, "past the limit of %d formulas", MAX_FORMULAS);
        return;
    }
    TextList names = {0};
    Error error;
    if (expression_check(text, &names, &error) != OK)
        COMPLAIN(loader, node, "%s: '%.120s' is not a formula: %s", what, text, error.message);
    else if (!names.count)
        COMPLAIN(loader, node, "%s: '%.120s' must name at least one tag", what, text);
    else
        bind_formula(loader, node, what, line, &names, formula);
    text_list_free(&names);
}
