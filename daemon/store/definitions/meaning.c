#include "daemon/store/definitions/meaning.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

#include "daemon/engine/model_set.h"
#include "daemon/engine/signals/dependencies.h"

static uint64_t mix(uint64_t digest, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, digest);
}

static const char *digest_text(Catalog *catalog, const char *text) {
    return catalog_text(catalog, "%016" PRIx64, mix(0, text, strlen(text)));
}

/* A step with an open question counts for nothing yet, so that the models outlast the answer "keep". */
static TagMeaning *meanings_by_series(const Catalog *catalog) {
    TagMeaning *meanings = NEW(TagMeaning, catalog->tags.count + 1);
    for (size_t i = 0; i < catalog->tags.count; i++) {
        const TagSeries *series = &catalog->tags.items[i];
        TagMeaning *meaning = &meanings[tag_current(catalog, i)];
        const bool converts = series->heir != NONE && !series->asked &&
                              !(linear_is_same(series->to_heir[0]) && linear_is_same(series->to_heir[1]));
        const int64_t facts[] = {series->id, series->revision, converts};
        meaning->origin = meaning->origin ? meaning->origin : series->id;
        meaning->asked |= series->asked;
        meaning->has_history |= series->first != NEVER;
        if (converts || series->revision)
            meaning->revision = mix(meaning->revision, facts, sizeof facts);
    }
    for (size_t i = 0; i < catalog->gauges.count; i++) {
        const GaugeChange *gauge = &catalog->gauges.items[i];
        TagMeaning *meaning = &meanings[tag_current(catalog, gauge->series)];
        meaning->revision = mix(meaning->revision, &gauge->id, sizeof gauge->id);
    }
    return meanings;
}

static bool is_name_letter(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

/* Without its spaces, and with the tags under their nameless names. */
static char *nameless_formula(Catalog *catalog, const Formula *formula, const TagConfig *tags) {
    const char *text = "";
    for (const char *rest = formula->text; rest && *rest;) {
        size_t length = 1;
        while (is_name_letter(*rest) && is_name_letter(rest[length]))
            length++;
        const char *word = catalog_text(catalog, "%.*s", *rest == ' ' ? 0 : (int)length, rest);
        const size_t named = text_find(word, (const char *const *)formula->names.items, formula->names.count);
        text = catalog_text(catalog, "%s%s", text, named == NONE ? word : tags[formula->tags.items[named]].name);
        rest += length;
    }
    return formula->text ? (char *)text : NULL;
}

static void make_nameless(Catalog *catalog, TagConfig *tags, size_t index, TagMeaning meaning) {
    TagConfig *tag = &tags[index];
    tag->units = NULL;
    if (!tag_is_derived(tag)) {
        tag->name = (char *)catalog_text(catalog, "#%" PRId64 "/%" PRIx64, meaning.origin, meaning.revision);
        return;
    }
    Derivation *derivation = arena_copy(catalog->memory, tag->derivation, 1, sizeof *derivation);
    derivation->expression.text = nameless_formula(catalog, &derivation->expression, tags);
    derivation->when.text = nameless_formula(catalog, &derivation->when, tags);
    tag->derivation = derivation;
    tag->name = (char *)digest_text(catalog, tag->source == SOURCE_RATE ? tags[derivation->rate.counter].name
                                                                        : derivation->expression.text);
}

Meanings meanings_of(Edit *edit) {
    const Config *config = edit->config;
    AUTO_FREE TagMeaning *by_series = meanings_by_series(edit->catalog);
    AUTO_FREE bool *used = tags_of_monitors(config);
    Meanings meanings = {edit, NEW(TagMeaning, config->tags.count + 1), *config};
    meanings.nameless.tags.items = NEW(TagConfig, config->tags.count + 1);
    for (size_t i = 0; i < config->tags.count; i++) {
        meanings.tags[i] = edit->series[i] == NONE ? (TagMeaning){0} : by_series[edit->series[i]];
        meanings.nameless.tags.items[i] = config->tags.items[i];
        if (used[i])
            make_nameless(edit->catalog, meanings.nameless.tags.items, i, meanings.tags[i]);
    }
    return meanings;
}

void meanings_free(Meanings *meanings) {
    free(meanings->tags);
    free(meanings->nameless.tags.items);
}

static const char *models_digest(const Meanings *meanings, size_t index) {
    MonitorConfig monitor = meanings->nameless.monitors.items[index];
    AUTO_FREE InputConfig *inputs = NEW(InputConfig, monitor.inputs.count + 1);
    for (size_t i = 0; i < monitor.inputs.count; i++) {
        inputs[i] = monitor.inputs.items[i];
        inputs[i].name = (char *)"";
    }
    monitor.inputs.items = inputs;
    monitor.units = NULL;
    Config site = meanings->nameless;
    site.monitors.items = &monitor;
    AUTO_FREE char *definition = monitor_definition(&site, 0);
    return digest_text(meanings->edit->catalog, definition);
}

static const char *line_digest(const Meanings *meanings, const LineConfig *line) {
    Catalog *catalog = meanings->edit->catalog;
    const TagConfig *tags = meanings->nameless.tags.items;
    const char *running = nameless_formula(catalog, &line->running, tags);
    const char *text =
        catalog_text(catalog, "%s %s %" PRId64 " %" PRId64, running ? running : "",
                     line->product == NONE ? "" : tags[line->product].name, line->settle_start, line->settle_change);
    uint64_t digest = mix(0, text, strlen(text));
    for (size_t i = 0; i < line->products.count; i++) {
        const ProductConfig *product = &line->products.items[i];
        digest = mix(mix(digest, product->name, strlen(product->name)), product->codes.items,
                     product->codes.count * sizeof(double));
    }
    return catalog_text(catalog, "%016" PRIx64, digest);
}

MonitorMeaning monitor_meaning(const Meanings *meanings, size_t index) {
    Catalog *catalog = meanings->edit->catalog;
    const Config *config = meanings->edit->config;
    const MonitorConfig *monitor = &config->monitors.items[index];
    AUTO_FREE bool *used = NEW(bool, config->tags.count + 1);
    AUTO_FREE char *inputs = NULL;
    size_t size;
    FILE *origins = memory_check(open_memstream(&inputs, &size));
    mark_monitor_tags(config, monitor, used);
    mark_source_tags(config, used);
    MonitorMeaning meaning = {.target = "", .digest = models_digest(meanings, index), .line_rules = "", .asked = NONE};
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagMeaning *tag = &meanings->tags[i];
        if (!used[i] || !tag->origin)
            continue;
        fprintf(origins, " %" PRId64 " ", tag->origin);
        meaning.revised |= tag->revision != 0;
        meaning.asked = tag->asked ? i : meaning.asked;
    }
    fclose(origins);
    meaning.inputs = arena_text(catalog->memory, inputs);
    if (monitor->kind == MONITOR_MEASURED) {
        const char *name = meanings->nameless.tags.items[monitor->target].name;
        meaning.target = catalog_text(catalog, "%.*s", (int)strcspn(name, "/"), name);
    }
    if (monitor->line != NONE)
        meaning.line_rules = line_digest(meanings, &config->lines.items[monitor->line]);
    return meaning;
}
