#include "config/units.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/store/definitions/edit.h"

void edit_free(Edit *edit) {
    free(edit->series);
    free(edit->predecessor);
    free(edit->sibling);
    free(edit->notes.items);
    config_effects_free(&edit->effects);
    json_decref(edit->renamed);
    free(edit->renamed_products.items);
    free(edit->voided.items);
    name_index_destroy(edit->old_links);
}

void edit_note(Edit *edit, const char *subject, const char *text) {
    PUSH(edit->notes, (EditNote){subject, text});
    edit->effects.redefines = true;
}

void edit_rename(Edit *edit, const char *old, const char *new) {
    if (!edit->renamed)
        edit->renamed = json_object();
    if (!text_equal(old, new))
        json_object_set_new(edit->renamed, old, json_string(new));
}

void edit_rename_place(Edit *edit, const char *old, const char *new) {
    if (config_find_tag(edit->config, old) == NONE && config_find_monitor(edit->config, old) == NONE)
        edit_rename(edit, old, new);
}

static const char *source_text(Catalog *catalog, const TagConfig *tag) {
    static const char *const tables[] = {"holding", "input", "coil", "discrete"};
    static const char *const types[] = {"uint16", "int16",   "uint32",  "int32", "uint64",
                                        "int64",  "float32", "float64", "text"};
    static const char *const orders[] = {"", " CDAB", " BADC", " DCBA"};
    if (!tag_is_polled(tag))
        return "";
    if (tag->source >= SOURCE_COIL)
        return catalog_text(catalog, "unit %d %s %d", tag->unit_id, tables[tag->source], tag->address);
    /* A single register has no words to swap. */
    const ByteOrder order = tag->width > 1 ? tag->order : tag->order >= ORDER_BADC ? ORDER_BADC : ORDER_ABCD;
    char part[32] = "";
    if (tag->bit >= 0 || tag->byte >= 0)
        snprintf(part, sizeof part, " %s %d", tag->bit >= 0 ? "bit" : "byte", MAX(tag->bit, tag->byte));
    return catalog_text(catalog, "unit %d %s %d %s%s%s", tag->unit_id, tables[tag->source], tag->address,
                        types[tag->type], orders[order], part);
}

static TagDefinition definition_of(const Edit *edit, const TagConfig *tag) {
    return (TagDefinition){source_text(edit->catalog, tag),
                           tag_is_polled(tag) ? edit->config->links.items[tag->link].name : "",
                           tag->history_name ? tag->history_name : "",
                           {tag->scale, tag->offset},
                           tag->units ? tag->units : ""};
}

static bool same_scaling(const TagDefinition *a, const TagDefinition *b) {
    return a->scaling.gain == b->scaling.gain && a->scaling.shift == b->scaling.shift;
}

static bool has_link(const Config *config, const char *name) {
    for (size_t i = 0; i < config->links.count; i++)
        if (text_equal(config->links.items[i].name, name))
            return true;
    return false;
}

/* A link only has a new name if the old one is gone, and the new one was not there before. */
static bool same_register(const Edit *edit, const TagDefinition *old, const TagDefinition *new) {
    const bool same_link = !*old->link || text_equal(old->link, new->link) ||
                           (!has_link(edit->config, old->link) && name_index_find(edit->old_links, new->link) == NONE);
    return same_link && text_equal(old->source, new->source);
}

static bool same_reading(const Edit *edit, const TagDefinition *old, const TagDefinition *new) {
    return same_register(edit, old, new) && same_scaling(old, new);
}

static Linear rescaling(const TagDefinition *old, const TagDefinition *new) {
    return linear_then(linear_inverse(old->scaling), new->scaling);
}

Linear tag_implied_conversion(const Catalog *catalog, size_t series, Origin origin) {
    const TagDefinition *old = &catalog->tags.items[series].definition;
    const TagDefinition *new = &catalog->tags.items[catalog->tags.items[series].heir].definition;
    const Linear by_units = units_conversion(old->units, new->units);
    const bool rescaled = *old->source && text_equal(old->source, new->source) && !same_scaling(old, new);
    if (rescaled && (origin == ORIGIN_POLLED || !linear_is_known(by_units)))
        return rescaling(old, new);
    return origin == ORIGIN_POLLED && linear_is_same(by_units) ? LINEAR_UNKNOWN : by_units;
}

static const char *differing_parts(Catalog *catalog, const TagSeries *series, const TagSeries *other) {
    const TagDefinition *own = &series->definition, *others = &other->definition;
    const bool rescaled = *own->source && *others->source && !same_scaling(own, others);
    const char *text = "";
    if (!text_equal(series->name, other->name))
        text = catalog_text(catalog, ", %s", series->name);
    if (*own->link && *others->link && !text_equal(own->link, others->link))
        text = catalog_text(catalog, "%s, on link %s", text, own->link);
    if (!text_equal(own->source, others->source))
        text = catalog_text(catalog, "%s, %s", text, *own->source ? own->source : "from files");
    if (rescaled)
        text = catalog_text(catalog, "%s, scale %s", text, number_text(own->scaling.gain).text);
    if (rescaled && own->scaling.shift != others->scaling.shift)
        text = catalog_text(catalog, "%s, offset %s", text, number_text(own->scaling.shift).text);
    if (!units_same(own->units, others->units))
        text = catalog_text(catalog, "%s, in %s", text, own->units);
    return *text ? text + strlen(", ") : "the same";
}

const char *tag_change_text(Catalog *catalog, size_t series) {
    const char *codes = recoding_text(catalog, series);
    if (codes)
        return codes;
    const TagSeries *old = &catalog->tags.items[series], *new = &catalog->tags.items[old->heir];
    const char *text = catalog_text(catalog, "was %s and is %s", differing_parts(catalog, old, new),
                                    differing_parts(catalog, new, old));
    for (size_t i = series + 1; old->asked && !text_equal(old->name, new->name) && i < catalog->tags.count; i++)
        if (text_equal(catalog->tags.items[i].name, old->name) && catalog->tags.items[i].since == new->since)
            return catalog_text(catalog, "%s, while %s names another register now", text, old->name);
    return text;
}

static size_t add_series(Edit *edit, const char *name, TagDefinition definition) {
    Catalog *catalog = edit->catalog;
    const int64_t id = catalog->tags.count ? catalog->tags.items[catalog->tags.count - 1].id + 1 : 1;
    PUSH(catalog->tags, (TagSeries){.id = id,
                                    .name = name,
                                    .definition = definition,
                                    .first = NEVER,
                                    .since = edit->now,
                                    .heir = NONE,
                                    .to_heir = {LINEAR_UNKNOWN, LINEAR_UNKNOWN},
                                    .in_use = true,
                                    .changed = true});
    return catalog->tags.count - 1;
}

static void link_to_heir(Edit *edit, size_t series, size_t heir, Linear polled, Linear imported, bool asked) {
    TagSeries *old = &edit->catalog->tags.items[series];
    old->heir = heir;
    old->to_heir[ORIGIN_POLLED] = polled;
    old->to_heir[ORIGIN_IMPORTED] = imported;
    old->asked = asked;
    old->changed = true;
    edit->catalog->tags.items[heir].polled |= old->polled && linear_is_known(polled);
    edit_rename(edit, old->name, edit->catalog->tags.items[heir].name);
}

static void note_step(Edit *edit, size_t series, const char *outcome) {
    Catalog *catalog = edit->catalog;
    const char *name = catalog->tags.items[catalog->tags.items[series].heir].name;
    edit_note(edit, name, catalog_text(catalog, "%s: %s", tag_change_text(catalog, series), outcome));
}

static void note_question(Edit *edit, size_t series) {
    Catalog *catalog = edit->catalog;
    note_step(edit, series,
              catalog_text(catalog, "its history is set aside until `millwatch settle %s` says what it means",
                           catalog->tags.items[catalog->tags.items[series].heir].name));
}

static void ask(Edit *edit, size_t series, size_t heir) {
    const TagSeries *old = &edit->catalog->tags.items[series], *new = &edit->catalog->tags.items[heir];
    const bool same_tag =
        text_equal(old->name, new->name) || text_equal(old->definition.source, new->definition.source);
    const bool imports_stand =
        same_tag && *old->definition.source && units_same(old->definition.units, new->definition.units);
    link_to_heir(edit, series, heir, LINEAR_UNKNOWN, imports_stand ? LINEAR_SAME : LINEAR_UNKNOWN, true);
    note_question(edit, series);
}

void edit_ask_succession(Edit *edit, size_t old, size_t tag) {
    ask(edit, old, edit->series[tag]);
}

void edit_ask_anew(Edit *edit, size_t tag) {
    const size_t series = edit->series[tag];
    const TagSeries old = edit->catalog->tags.items[series];
    edit->series[tag] = add_series(edit, old.name, old.definition);
    link_to_heir(edit, series, edit->series[tag], LINEAR_UNKNOWN, LINEAR_UNKNOWN, true);
    note_question(edit, series);
}

/* An edit that is taken back answers its own question. What was recorded under it stays aside. */
static bool revert(Edit *edit, size_t series, size_t heir) {
    Catalog *catalog = edit->catalog;
    const TagDefinition *new = &catalog->tags.items[heir].definition;
    for (size_t i = edit->predecessor[series]; i != NONE; i = edit->sibling[i]) {
        const TagSeries *earlier = &catalog->tags.items[i];
        if (!earlier->asked || !same_reading(edit, &earlier->definition, new) ||
            !units_same(earlier->definition.units, new->units))
            continue;
        const bool imports_stand = units_same(catalog->tags.items[series].definition.units, new->units);
        link_to_heir(edit, i, heir, LINEAR_SAME, LINEAR_SAME, false);
        link_to_heir(edit, series, heir, LINEAR_UNKNOWN, imports_stand ? LINEAR_SAME : LINEAR_UNKNOWN, false);
        note_step(edit, series, "its earlier history is in use again, and what was polled in between is set aside");
        return true;
    }
    return false;
}

static size_t succeed(Edit *edit, size_t series, const char *name, TagDefinition new) {
    const size_t heir = add_series(edit, name, new);
    const TagSeries *old = &edit->catalog->tags.items[series];
    const Linear by_units = units_conversion(old->definition.units, new.units);
    const bool stays = *new.source &&same_register(edit, &old->definition, &new);
    /* Its history may have gone with its name, or stayed with its register. */
    const size_t namesake = text_equal(old->name, name) ? NONE : config_find_tag(edit->config, old->name);
    const bool contested = namesake != NONE && !tag_is_derived(&edit->config->tags.items[namesake]);
    const bool reads_alike = !old->polled || !*new.source || same_reading(edit, &old->definition, &new);
    if (revert(edit, series, heir))
        return heir;
    if (!contested && reads_alike && linear_is_same(by_units)) {
        link_to_heir(edit, series, heir, LINEAR_SAME, LINEAR_SAME, false);
        note_step(edit, series, "its history is carried over");
    } else if (!contested && stays && !linear_is_same(by_units) &&
               linear_agrees(by_units, rescaling(&old->definition, &new))) {
        link_to_heir(edit, series, heir, rescaling(&old->definition, &new), by_units, false);
        note_step(edit, series, "the new scale fits the new units, so its history is converted");
    } else {
        ask(edit, series, heir);
    }
    return heir;
}

static bool same_labels(const TagDefinition *a, const TagDefinition *b) {
    return text_equal(a->link, b->link) && text_equal(a->history, b->history) && text_equal(a->units, b->units);
}

static size_t redefine(Edit *edit, size_t series, const TagConfig *tag) {
    const bool inherits = edit->predecessor[series] != NONE;
    TagSeries *old = &edit->catalog->tags.items[series];
    TagDefinition new = definition_of(edit, tag);
    /* A config for files alone says nothing on the register, and one without units nothing on those. */
    if (!*new.source && * old->definition.source)
        new = (TagDefinition){old->definition.source, old->definition.link, new.history, old->definition.scaling,
                              new.units};
    if (!*new.units)
        new.units = old->definition.units;
    const bool alike = same_reading(edit, &old->definition, &new);
    const bool blank = !linear_is_known(old->definition.scaling) || (old->first == NEVER && !inherits);
    const bool harmless = units_same(old->definition.units, new.units) && (alike || (!old->polled && !inherits));
    if (alike && *old->definition.link && !text_equal(old->definition.link, new.link))
        edit_rename_place(edit, old->definition.link, new.link);
    if (!blank && !(harmless && text_equal(old->name, tag->name)))
        return succeed(edit, series, tag->name, new);
    old->changed |= !alike || !same_labels(&old->definition, &new) || !old->in_use || !text_equal(old->name, tag->name);
    old->name = tag->name;
    old->definition = new;
    old->in_use = true;
    return series;
}

/* A tag with a new name is known by its register, or else by its name in files. */
static const char *rename_key(Catalog *catalog, const char *name, const TagDefinition *definition, int attempt) {
    if (attempt == 2)
        return *definition->history ? definition->history : name;
    if (!*definition->source)
        return NULL;
    return attempt ? definition->source : catalog_text(catalog, "%s %s", definition->link, definition->source);
}

/* The second attempt is for tags whose link was renamed with them. A key that two tags share matches none. */
static void match_renamed(Edit *edit, bool *taken, int attempt) {
    Catalog *catalog = edit->catalog;
    AUTO(NameIndex) gone = name_index_create();
    size_t count = 0;
    for (size_t i = 0; i < catalog->tags.count; i++) {
        const TagSeries *old = &catalog->tags.items[i];
        if (taken[i] || old->heir != NONE || !old->in_use ||
            (attempt == 1 && has_link(edit->config, old->definition.link)))
            continue;
        const char *key = rename_key(catalog, old->name, &old->definition, attempt);
        if (key)
            name_index_set(gone, key, name_index_find(gone, key) == NONE ? i : catalog->tags.count);
        count++;
    }
    for (size_t i = 0; count && i < edit->config->tags.count; i++) {
        const TagConfig *tag = &edit->config->tags.items[i];
        if (edit->series[i] != NONE || tag_is_derived(tag))
            continue;
        const TagDefinition definition = definition_of(edit, tag);
        const char *key = rename_key(catalog, tag->name, &definition, attempt);
        const size_t found = key ? name_index_find(gone, key) : NONE;
        if (found < catalog->tags.count && !taken[found]) {
            edit->series[i] = found;
            taken[found] = true;
        }
    }
}

/* A new name takes over the register of a tag whose own name has moved on, unless the monitors went with that name. */
static void match_vacated(Edit *edit) {
    const Config *config = edit->config;
    AUTO(NameIndex) vacated = name_index_create();
    AUTO_FREE bool *used = NULL;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagSeries *old = edit->series[i] == NONE ? NULL : &edit->catalog->tags.items[edit->series[i]];
        if (!old || !old->in_use || !*old->definition.source || !tag_is_polled(&config->tags.items[i]))
            continue;
        const TagDefinition new = definition_of(edit, &config->tags.items[i]);
        if (same_register(edit, &old->definition, &new))
            continue;
        name_index_set(vacated, rename_key(edit->catalog, old->name, &old->definition, 0), i);
        used = used ? used : tags_of_monitors(config);
    }
    for (size_t i = 0; used && i < config->tags.count; i++) {
        if (edit->series[i] != NONE || !tag_is_polled(&config->tags.items[i]))
            continue;
        const TagDefinition new = definition_of(edit, &config->tags.items[i]);
        const char *key = rename_key(edit->catalog, NULL, &new, 0);
        const size_t moved = name_index_find(vacated, key);
        if (moved == NONE || (used[moved] && !used[i]))
            continue;
        edit->series[i] = edit->series[moved];
        edit->series[moved] = NONE;
        name_index_set(vacated, key, NONE);
    }
}

static void find_predecessors(Edit *edit) {
    const size_t count = edit->catalog->tags.count;
    edit->predecessor = NEW(size_t, count);
    edit->sibling = NEW(size_t, count);
    for (size_t i = 0; i < count; i++)
        edit->predecessor[i] = edit->sibling[i] = NONE;
    for (size_t i = 0; i < count; i++) {
        const size_t heir = edit->catalog->tags.items[i].heir;
        if (heir == NONE)
            continue;
        edit->sibling[i] = edit->predecessor[heir];
        edit->predecessor[heir] = i;
    }
}

void edit_tags(Edit *edit) {
    Catalog *catalog = edit->catalog;
    const Config *config = edit->config;
    AUTO_FREE bool *taken = NEW(bool, catalog->tags.count + 1);
    find_predecessors(edit);
    edit->series = NEW(size_t, config->tags.count + 1);
    edit->old_links = name_index_create();
    for (size_t i = 0; i < config->tags.count; i++)
        edit->series[i] = NONE;
    for (size_t i = 0; i < catalog->tags.count; i++) {
        const TagSeries *series = &catalog->tags.items[i];
        const size_t tag = series->heir == NONE ? config_find_tag(config, series->name) : NONE;
        if (series->heir == NONE && series->in_use)
            name_index_set(edit->old_links, series->definition.link, i);
        taken[i] = tag != NONE && !tag_is_derived(&config->tags.items[tag]);
        if (taken[i])
            edit->series[tag] = i;
    }
    for (int attempt = 0; attempt < 3; attempt++)
        match_renamed(edit, taken, attempt);
    match_vacated(edit);
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        const size_t series = edit->series[i];
        if (series != NONE)
            edit->series[i] = redefine(edit, series, tag);
        else if (!tag_is_derived(tag))
            edit->series[i] = add_series(edit, tag->name, definition_of(edit, tag));
    }
}
