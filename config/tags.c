/* Tags are first declared by name and then read, each after those that it is derived from. */
#include <math.h>

#include "config/loader.h"

#define DEVICE_KEYS "link", "unit_id", "order", "registers", "bit", "byte", "scale", "offset", "invalid"

static const Derivation underived = {.rate.counter = NONE};

void declare_tag(Loader *loader, const Node *name, const Node *node, size_t line) {
    if (!read_name(loader, name, "the tag's name", MAX_NAME_BYTES))
        return;
    if (loader->drafts.count == MAX_TAGS) {
        mistakes_add(loader->mistakes, place_at(0, 1), "past the limit of %d tags", MAX_TAGS);
        return;
    }
    char *whole = qualified_name(loader, line, name->text);
    const size_t earlier = name_index_find(loader->draft_index, whole);
    if (earlier != NONE) {
        const Place first = loader->drafts.items[earlier].place;
        COMPLAIN(loader, name, "tag '%s' is repeated; it was first given at %s:%u", whole,
                 mistakes_file(loader->mistakes, first), (unsigned)first.line);
        return;
    }
    name_index_set(loader->draft_index, whole, loader->drafts.count);
    PUSH(loader->drafts, (TagDraft){.name = whole, .node = node, .place = name->place, .line = line, .tag = NONE});
}

void declare_tags(Loader *loader, const Node *tags, size_t line) {
    const size_t count = read_map(loader, tags, "tags", MAX_TAGS);
    for (size_t i = 0; i < count; i++)
        declare_tag(loader, node_key(tags, i), node_value(tags, i), line);
}

/* How far a counter in whole registers goes before it starts again; NaN for any other. */
static double counter_span(const TagConfig *counter) {
    if (counter->link == NONE || counter->type >= TYPE_FLOAT32 || counter->bit >= 0)
        return NAN;
    return ldexp(fabs(counter->scale), counter->byte >= 0 ? 8 : 16 * counter->width);
}

static void read_rate(Loader *loader, const Node *node, size_t line, RateConfig *rate) {
    read_defaults(loader, rate_keys, rate);
    if (!read_section(loader, node, "rate", rate_keys, rate))
        return;
    rate->counter = refer_to_number(loader, require_key(loader, node, "of", "name the counter"), "of", line);
    require_key(loader, node, "per", "say whether it is per 1s, 1min or 1h");
    if (rate->counter == NONE)
        return;
    const TagConfig *counter = &loader->config->tags.items[rate->counter];
    if (isnan(rate->wraps_at))
        rate->wraps_at = counter_span(counter);
    if (!node_get(node, "over"))
        rate->over = MAX(rate->over, counter->period);
    else if (rate->over < counter->period)
        COMPLAIN(loader, node, "over must be at least the counter's period, which is %s",
                 duration_text(counter->period).text);
}

static void follow_source(const Loader *loader, size_t source, TagConfig *tag, Ancestry *ancestry) {
    tag->period = MAX(tag->period, loader->config->tags.items[source].period);
    ancestry->pace = MAX(ancestry->pace, loader->ancestries[source].pace);
    ancestry->steps = MAX(ancestry->steps, loader->ancestries[source].steps + 1);
}

static void read_derived(Loader *loader, const Node *node, TagConfig *tag, Ancestry *ancestry) {
    forbid_keys(loader, node, NAMES(DEVICE_KEYS, "type", "period"), "to a derived tag");
    Derivation *derivation = arena_allocate(loader->config->memory, 1, sizeof *derivation);
    *derivation = underived;
    tag->derivation = derivation;
    if (tag->source == SOURCE_RATE)
        read_rate(loader, node_get(node, "rate"), tag->line, &derivation->rate);
    read_formula(loader, node_get(node, "expr"), "expr", tag->line, &derivation->expression);
    read_formula(loader, node_get(node, "when"), "when", tag->line, &derivation->when);
    if (derivation->rate.counter != NONE)
        follow_source(loader, derivation->rate.counter, tag, ancestry);
    for (size_t i = 0; i < derivation->expression.tags.count; i++)
        follow_source(loader, derivation->expression.tags.items[i], tag, ancestry);
    if (ancestry->steps == MAX_DERIVATION_DEPTH + 1)
        tell_too_deep(loader, node);
}

static Ancestry read_tag(Loader *loader, const Node *node, TagConfig *tag) {
    static const TagSource sources[] = {SOURCE_HOLDING, SOURCE_INPUT,      SOURCE_COIL, SOURCE_DISCRETE,
                                        SOURCE_HOLDING, SOURCE_EXPRESSION, SOURCE_RATE};
    const size_t before = MISTAKE_COUNT(loader);
    read_section(loader, node, "a tag", tag_keys, tag);
    const size_t given =
        read_one_of(loader, node, NAMES("holding", "input", "coil", "discrete", "modicon", "expr", "rate"));
    tag->source = given == NONE ? SOURCE_FILE : sources[given];
    Ancestry ancestry = {0};
    if (MISTAKE_COUNT(loader) > before) {
        tag->link = refer_to_link(loader, node_get(node, "link"));
        return ancestry;
    }
    if (!tag_is_derived(tag))
        forbid_keys(loader, node, NAMES("when"), "without expr or rate");
    if (tag->type == TYPE_TEXT) {
        forbid_keys(loader, node, NAMES("valid"), "to a text");
        tag->steady = true;
    }
    if (tag_is_derived(tag)) {
        read_derived(loader, node, tag, &ancestry);
    } else if (tag->source == SOURCE_FILE) {
        forbid_keys(loader, node, NAMES(DEVICE_KEYS),
                    "without an address: give holding, input, coil, discrete or modicon");
        ancestry.pace = MAX(tag->period, 0);
    } else {
        read_address(loader, node, tag);
        ancestry.pace = tag->link == NONE ? 0 : loader->config->links.items[tag->link].period;
    }
    return ancestry;
}

size_t tag_of_draft(Loader *loader, size_t index) {
    TagDraft *draft = &loader->drafts.items[index];
    if (draft->tag != NONE)
        return draft->tag;
    TagConfig tag = loader->usual_tag;
    tag.name = draft->name;
    tag.line = draft->line;
    draft->reading = true;
    loader->depth++;
    const Ancestry ancestry = read_tag(loader, draft->node, &tag);
    loader->depth--;
    draft->reading = false;
    tag.period = MAX(tag.period, 0);
    draft->tag = loader->config->tags.count;
    loader->ancestries[draft->tag] = ancestry;
    name_index_set(loader->config->tag_index, tag.name, draft->tag);
    PUSH(loader->config->tags, tag);
    return draft->tag;
}

void read_tags(Loader *loader) {
    loader->usual_tag = (TagConfig){.link = NONE, .derivation = &underived};
    read_defaults(loader, tag_keys, &loader->usual_tag);
    ARENA_RESERVE(loader->config->memory, loader->config->tags, loader->drafts.count);
    loader->ancestries = arena_allocate(loader->scratch, loader->drafts.count, sizeof(Ancestry));
    for (size_t i = 0; i < loader->drafts.count; i++)
        tag_of_draft(loader, i);
}

void claim_tag(Config *config, size_t tag, size_t line) {
    if (tag != NONE && config->tags.items[tag].line == NONE)
        config->tags.items[tag].line = line;
}

void claim_sources(Config *config) {
    for (size_t i = config->tags.count; i-- > 0;) {
        const TagConfig *tag = &config->tags.items[i];
        claim_tag(config, tag->derivation->rate.counter, tag->line);
        for (size_t k = 0; k < tag->derivation->expression.tags.count; k++)
            claim_tag(config, tag->derivation->expression.tags.items[k], tag->line);
    }
}
