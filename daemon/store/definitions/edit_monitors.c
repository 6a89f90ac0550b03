#include <inttypes.h>

#include "config/units.h"
#include "daemon/engine/model_set.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/store/definitions/meaning.h"

static size_t series_named(const Catalog *catalog, const char *name) {
    for (size_t i = 0; i < catalog->monitors.count; i++)
        if (text_equal(catalog->monitors.items[i].name, name))
            return i;
    return NONE;
}

static bool rests_on(const char *inputs, int64_t origin) {
    AUTO_FREE char *word = text_format(" %" PRId64 " ", origin);
    return strstr(inputs, word) != NULL;
}

static size_t departed_series(const Edit *edit, int64_t origin) {
    const Catalog *catalog = edit->catalog;
    size_t series = tag_with_id(catalog, origin);
    if (series == NONE)
        return NONE;
    series = tag_current(catalog, series);
    const TagSeries *last = &catalog->tags.items[series];
    const size_t tag = config_find_tag(edit->config, last->name);
    return last->in_use && (tag == NONE || edit->series[tag] != series) ? series : NONE;
}

/* Those that are paired become NONE. */
static void pair_replaced_tags(Edit *edit, IndexList *departed, IndexList *arrived, bool by_units) {
    for (size_t i = 0; i < departed->count; i++)
        for (size_t k = 0; departed->items[i] != NONE && k < arrived->count; k++) {
            const size_t old = departed->items[i], tag = arrived->items[k];
            if (tag == NONE || edit->catalog->tags.items[old].first == NEVER || old > edit->series[tag])
                continue;
            const char *was = edit->catalog->tags.items[old].definition.units,
                       *is = edit->config->tags.items[tag].units;
            if (by_units && !(*was && is && linear_is_known(units_conversion(was, is))))
                continue;
            edit_ask_succession(edit, old, tag);
            departed->items[i] = arrived->items[k] = NONE;
        }
}

/* Where tags with no history come in as others leave the config, they may be the same measurements. */
static void ask_on_replaced_tags(Edit *edit, const Meanings *meanings, size_t index, const char *old_inputs) {
    const Config *config = edit->config;
    AUTO_FREE bool *used = NEW(bool, config->tags.count + 1);
    IndexList departed = {0}, arrived = {0};
    mark_monitor_tags(config, &config->monitors.items[index], used);
    mark_source_tags(config, used);
    for (char *rest; strtoll(old_inputs, &rest, 10); old_inputs = rest) {
        const size_t series = departed_series(edit, strtoll(old_inputs, NULL, 10));
        if (series != NONE)
            PUSH(departed, series);
    }
    for (size_t i = 0; departed.count && i < config->tags.count; i++)
        if (used[i] && meanings->tags[i].origin && !meanings->tags[i].has_history &&
            edit->catalog->tags.items[edit->series[i]].since == edit->now)
            PUSH(arrived, i);
    pair_replaced_tags(edit, &departed, &arrived, true);
    pair_replaced_tags(edit, &departed, &arrived, false);
    free(departed.items);
    free(arrived.items);
}

static const char *units_of(const MonitorConfig *monitor) {
    return monitor->units ? monitor->units : "";
}

static const char *limits_text(Catalog *catalog, const LimitsConfig *limits) {
    const Range first = limits->products.count ? limits->products.items[0].limits : limits->all;
    return range_is_bounded(first) ? catalog_text(catalog, "%g %g", first.low, first.high) : "";
}

static MonitorSeries series_for(const Edit *edit, const MonitorConfig *monitor, const MonitorMeaning *meaning) {
    return (MonitorSeries){.name = monitor->name,
                           .stored_name = monitor->name,
                           .units = units_of(monitor),
                           .target = meaning->target,
                           .inputs = meaning->inputs,
                           .limits = limits_text(edit->catalog, &monitor->limits),
                           .meaning = "",
                           .line_rules = meaning->line_rules,
                           .definition = "",
                           .withheld = "",
                           .limit_numbers = "",
                           .limit_units = "",
                           .judged_units = "",
                           .line = "",
                           .products = "",
                           .since = edit->now,
                           .heir = NONE,
                           .to_heir = LINEAR_UNKNOWN,
                           .in_use = true};
}

static size_t add_series(Catalog *catalog, MonitorSeries series) {
    series.id = catalog->monitors.count ? catalog->monitors.items[catalog->monitors.count - 1].id + 1 : 1;
    PUSH(catalog->monitors, series);
    return catalog->monitors.count - 1;
}

const char *monitor_change_text(Catalog *catalog, size_t series) {
    const MonitorSeries *old = &catalog->monitors.items[series], *new = &catalog->monitors.items[old->heir];
    if (!units_same(old->units, new->units))
        return catalog_text(catalog, "was in %s and is in %s", old->units, new->units);
    return text_equal(old->target, new->target) ? catalog_text(catalog, "may be %s under a new name", old->name)
                                                : "has another target";
}

static void set_aside(Edit *edit, size_t series, size_t heir) {
    Catalog *catalog = edit->catalog;
    MonitorSeries *old = &catalog->monitors.items[series];
    const char *name = catalog->monitors.items[heir].name;
    if (text_equal(old->name, name))
        old->name = catalog_text(catalog, "%s@%" PRId64, name, old->id);
    old->heir = heir;
    old->asked = !*old->target && !*catalog->monitors.items[heir].target;
    old->in_use = false;
    const char *change = monitor_change_text(catalog, series);
    edit_note(edit, name,
              old->asked ? catalog_text(catalog,
                                        "%s: its %" PRId64 " lab results are set aside until `millwatch settle %s` "
                                        "says what they mean",
                                        change, old->results, name)
                         : catalog_text(catalog, "%s: its record so far is set aside, as %s", change, old->name));
}

/* Lab monitors of one line share their inputs, so those alone do not make one the heir of another. */
typedef enum { UNLIKE, SIMILAR, SAME } Likeness;

static Likeness likeness(const MonitorSeries *old, const MonitorSeries *new) {
    if (!text_equal(old->target, new->target) || !units_same(old->units, new->units))
        return UNLIKE;
    const bool inputs = text_equal(old->inputs, new->inputs),
               limits = *new->limits &&text_equal(old->limits, new->limits);
    if (*new->target || (inputs && limits))
        return SAME;
    return (inputs || limits) && old->results ? SIMILAR : UNLIKE;
}

static size_t departed_like(const Edit *edit, const MonitorSeries *new, Likeness wanted) {
    size_t found = NONE, count = 0;
    for (size_t i = 0; i < edit->catalog->monitors.count; i++) {
        const MonitorSeries *old = &edit->catalog->monitors.items[i];
        if (old->in_use && *old->meaning && config_find_monitor(edit->config, old->name) == NONE &&
            likeness(old, new) >= wanted && count++ == 0)
            found = i;
    }
    return wanted == SAME && count > 1 ? NONE : found;
}

static size_t find_series(Edit *edit, MonitorSeries new) {
    Catalog *catalog = edit->catalog;
    size_t series = series_named(catalog, new.name);
    if (series != NONE) {
        /* A name that comes back ends the question whether another has taken its place. */
        catalog->monitors.items[series].asked = false;
        catalog->monitors.items[series].heir = NONE;
        return series;
    }
    series = departed_like(edit, &new, SAME);
    if (series != NONE) {
        MonitorSeries *old = &catalog->monitors.items[series];
        edit_note(edit, new.name,
                  catalog_text(catalog, "was %s: its record, models and alerts are carried over", old->name));
        edit_rename(edit, old->name, new.name);
        old->name = new.name;
        return series;
    }
    const size_t similar = departed_like(edit, &new, SIMILAR);
    series = add_series(catalog, new);
    if (similar != NONE)
        set_aside(edit, similar, series);
    return series;
}

static size_t questioner_of(const Catalog *catalog, size_t series) {
    for (size_t i = catalog->monitors.count; i-- > 0;) {
        size_t heir = i;
        while (catalog->monitors.items[i].asked && heir != NONE && heir != series)
            heir = catalog->monitors.items[heir].heir;
        if (catalog->monitors.items[i].asked && heir == series)
            return i;
    }
    return NONE;
}

/* An edit that is taken back answers its own question. */
static void revert(Edit *edit, size_t series, size_t heir, const MonitorSeries *new) {
    for (size_t i = 0; i < series; i++) {
        MonitorSeries *earlier = &edit->catalog->monitors.items[i];
        if (!earlier->asked || earlier->heir != series || !units_same(earlier->units, new->units) ||
            !text_equal(earlier->target, new->target))
            continue;
        earlier->heir = heir;
        earlier->to_heir = LINEAR_SAME;
        earlier->asked = false;
        earlier->returns = true;
        edit_note(
            edit, new->name,
            catalog_text(edit->catalog, "is in %s again, so its earlier lab results are in use again", new->units));
    }
}

/* The heir takes over the models, which serve again if the numbers turn out to be right as they are. */
static size_t follow_target(Edit *edit, size_t series, MonitorSeries new) {
    const MonitorSeries old = edit->catalog->monitors.items[series];
    const bool has_record = old.results || (old.has_models && questioner_of(edit->catalog, series) == NONE);
    if (!*old.meaning || (units_same(old.units, new.units) && text_equal(old.target, new.target)))
        return series;
    if (!has_record) {
        revert(edit, series, series, &new);
        return series;
    }
    new.limit_numbers = old.limit_numbers;
    new.limit_units = old.limit_units;
    new.line = old.line;
    new.products = old.products;
    new.meaning = old.meaning;
    new.definition = old.definition;
    new.revision = old.revision;
    new.has_models = old.has_models;
    const size_t heir = add_series(edit->catalog, new);
    revert(edit, series, heir, &new);
    set_aside(edit, series, heir);
    return heir;
}

static void say(Edit *edit, const char *name, const char *effect) {
    PUSH(edit->effects.sentences, text_format("%s: %s", name, effect));
}

static void follow_meaning(Edit *edit, MonitorSeries *series, size_t index, const MonitorMeaning *meaning) {
    Catalog *catalog = edit->catalog;
    const char *digest = catalog_text(catalog, "%s/%d", meaning->digest, series->revision);
    if (text_equal(digest, series->meaning))
        return;
    AUTO_FREE char *definition = monitor_definition(edit->config, index);
    if (series->has_models && *series->meaning)
        say(edit, series->name,
            *meaning->target
                ? "its baseline no longer applies, and is learnt again from the stored history of its own period"
                : "its models no longer apply, and are trained again from the stored history and lab results");
    if (series->has_models && *series->meaning)
        PUSH(edit->voided, series->name);
    series->meaning = digest;
    series->definition = meaning->revised || series->revision ? catalog_text(catalog, "%s\n%s", definition, digest)
                                                              : arena_text(catalog->memory, definition);
}

/* All that are set and not 0, each between spaces. */
static const char *limit_numbers(Catalog *catalog, const LimitsConfig *limits) {
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *numbers = memory_check(open_memstream(&text, &size));
    for (size_t i = 0; i <= 2 * limits->products.count + 1; i++) {
        const Range range = i < 2 ? limits->all : limits->products.items[i / 2 - 1].limits;
        const double limit = i % 2 ? range.high : range.low;
        if (isfinite(limit) && limit != 0)
            fprintf(numbers, " %c%g ", i % 2 ? '<' : '>', limit);
    }
    fclose(numbers);
    return arena_text(catalog->memory, text);
}

static bool shares_a_limit(const char *some, const char *others) {
    for (size_t length; *some; some += length) {
        length = strcspn(some + 1, " ") + 2;
        if (memmem(others, strlen(others), some, length))
            return true;
    }
    return false;
}

/* Limits count as written in the old units for as long as one of them keeps its number. */
static void follow_limits(Edit *edit, MonitorSeries *series, const MonitorConfig *monitor) {
    const char *numbers = limit_numbers(edit->catalog, &monitor->limits);
    const char *of_tag = monitor->kind == MONITOR_MEASURED ? edit->config->tags.items[monitor->target].units : NULL;
    const char *units = of_tag ? of_tag : units_of(monitor);
    series->judged_units = *units ? units : series->judged_units;
    if (monitor_doubts_limits(series) && shares_a_limit(numbers, series->limit_numbers)) {
        say(edit, series->name,
            catalog_text(edit->catalog, "it is in %s now, but a limit still has the number that it had in %s",
                         series->judged_units, series->limit_units));
        return;
    }
    series->limit_numbers = numbers;
    series->limit_units = series->judged_units;
}

static void follow_questions(Edit *edit, size_t place, const MonitorMeaning *meaning) {
    Catalog *catalog = edit->catalog;
    MonitorSeries *series = &catalog->monitors.items[place];
    const char *subject = meaning->asked != NONE ? edit->config->tags.items[meaning->asked].name : series->name;
    const bool was_withheld = *series->withheld,
               asked = meaning->asked != NONE || questioner_of(catalog, place) != NONE || monitor_doubts_limits(series);
    series->withheld =
        asked ? catalog_text(catalog, "the definition of %s changed: see `millwatch settle`", subject) : "";
    if (asked && !was_withheld)
        say(edit, series->name, "it gives no estimate until that is settled");
    edit->effects.withholds |= asked;
    edit->effects.rereads |= was_withheld && !asked;
}

static void say_new_inputs(Edit *edit, const Meanings *meanings, size_t index, const MonitorSeries *old) {
    const MonitorConfig *monitor = &edit->config->monitors.items[index];
    for (size_t i = 0; old->has_models && *old->meaning && i < monitor->inputs.count; i++) {
        const size_t tag = monitor->inputs.items[i].tag;
        if (tag != NONE && meanings->tags[tag].origin && !meanings->tags[tag].has_history &&
            !rests_on(old->inputs, meanings->tags[tag].origin))
            say(edit, monitor->name,
                catalog_text(edit->catalog, "its input %s has no history to learn from",
                             monitor->inputs.items[i].name));
    }
}

static void edit_monitor(Edit *edit, const Meanings *meanings, size_t index) {
    const MonitorMeaning meaning = monitor_meaning(meanings, index);
    const MonitorSeries new = series_for(edit, &edit->config->monitors.items[index], &meaning);
    const size_t place = follow_target(edit, find_series(edit, new), new);
    MonitorSeries *series = &edit->catalog->monitors.items[place];
    say_new_inputs(edit, meanings, index, series);
    edit->effects.rereads |= *series->meaning && !text_equal(series->line_rules, new.line_rules);
    follow_meaning(edit, series, index, &meaning);
    follow_limits(edit, series, &edit->config->monitors.items[index]);
    edit_line(edit, series, &edit->config->monitors.items[index]);
    follow_questions(edit, place, &meaning);
    series->units = *new.units ? new.units : series->units;
    series->target = new.target;
    series->inputs = new.inputs;
    series->limits = new.limits;
    series->line_rules = new.line_rules;
    series->in_use = true;
}

static void retire_the_rest(Edit *edit) {
    Catalog *catalog = edit->catalog;
    for (size_t i = 0; i < catalog->monitors.count; i++) {
        MonitorSeries *series = &catalog->monitors.items[i];
        if (!series->in_use || config_find_monitor(edit->config, series->name) != NONE)
            continue;
        series->in_use = false;
        if (series->results || series->has_models)
            say(edit, series->name, "it leaves the config; its record stays, and its alerts end");
    }
    for (size_t i = 0; i < catalog->tags.count; i++) {
        TagSeries *series = &catalog->tags.items[i];
        const size_t tag = config_find_tag(edit->config, series->name);
        const bool in_use = tag != NONE && edit->series[tag] == i;
        series->changed |= in_use != series->in_use;
        series->in_use = in_use;
    }
}

static void ask_on_all_replaced_tags(Edit *edit) {
    AUTO_MEANINGS meanings = meanings_of(edit);
    for (size_t i = 0; i < edit->config->monitors.count; i++) {
        const size_t series = series_named(edit->catalog, edit->config->monitors.items[i].name);
        if (series != NONE)
            ask_on_replaced_tags(edit, &meanings, i, edit->catalog->monitors.items[series].inputs);
    }
}

static void ask_on_all_product_codes(Edit *edit) {
    const Config *config = edit->config;
    AUTO_MEANINGS meanings = meanings_of(edit);
    AUTO_FREE bool *done = NEW(bool, config->lines.count + 1);
    for (size_t i = 0; i < config->monitors.count; i++) {
        const size_t line = config->monitors.items[i].line;
        const size_t tag = line == NONE || done[line] ? NONE : config->lines.items[line].product;
        const size_t series = tag == NONE ? NONE : series_named(edit->catalog, config->monitors.items[i].name);
        if (series == NONE)
            continue;
        done[line] = true;
        edit_product_codes(edit, &edit->catalog->monitors.items[series], &config->lines.items[line],
                           meanings.tags[tag].has_history);
    }
}

void edit_monitors(Edit *edit, bool whole) {
    ask_on_all_replaced_tags(edit);
    ask_on_all_product_codes(edit);
    AUTO_MEANINGS meanings = meanings_of(edit);
    for (size_t i = 0; i < edit->config->monitors.count; i++)
        edit_monitor(edit, &meanings, i);
    if (whole)
        retire_the_rest(edit);
}
