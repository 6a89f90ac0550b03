#include "config/units.h"
#include "daemon/engine/model_set.h"
#include "daemon/engine/signals/dependencies.h"

static void write_placing(FILE *text, const Config *config, const MonitorConfig *monitor, const InputConfig *input) {
    if (input->station != NONE) {
        const StationConfig *station = &config->lines.items[monitor->line].stations.items[input->station];
        fprintf(text, " %s %g-%g m +%g s", input->tag == NONE ? "time in" : "at", station->from_m, station->to_m,
                duration_seconds(station->plus));
    }
    if (input->delay)
        fprintf(text, " delay %g s", duration_seconds(input->delay));
    if (input->average)
        fprintf(text, " average %g s", duration_seconds(input->average));
}

static void write_meaning(FILE *text, const Config *config, size_t index) {
    if (index == NONE)
        return;
    const TagConfig *tag = &config->tags.items[index];
    fprintf(text, "; %s [%s]", tag->name, tag->units ? tag->units : "");
    if (tag->derivation->expression.text)
        fprintf(text, " = %s", tag->derivation->expression.text);
    if (tag->derivation->when.text)
        fprintf(text, " when %s", tag->derivation->when.text);
    if (tag->source == SOURCE_RATE)
        fprintf(text, " of %s per %g s over %g s", config->tags.items[tag->derivation->rate.counter].name,
                duration_seconds(tag->derivation->rate.per), duration_seconds(tag->derivation->rate.over));
}

static int compare_tag_names(const void *left, const void *right, void *tags) {
    return strcmp(((TagConfig *)tags)[*(const size_t *)left].name, ((TagConfig *)tags)[*(const size_t *)right].name);
}

/* The tags that a derived one is made from, however indirectly. They go by name, so the config's order has no say. */
static void write_sources(FILE *text, const Config *config, size_t index) {
    if (index == NONE || !tag_is_derived(&config->tags.items[index]))
        return;
    AUTO_FREE bool *used = NEW(bool, config->tags.count);
    AUTO_FREE size_t *sources = NEW(size_t, config->tags.count);
    size_t count = 0;
    used[index] = true;
    mark_source_tags(config, used);
    for (size_t i = 0; i < config->tags.count; i++)
        if (used[i] && i != index)
            sources[count++] = i;
    qsort_r(sources, count, sizeof *sources, compare_tag_names, config->tags.items);
    for (size_t i = 0; i < count; i++)
        write_meaning(text, config, sources[i]);
}

static void write_tag(FILE *text, const Config *config, size_t index) {
    write_meaning(text, config, index);
    write_sources(text, config, index);
}

/* The speed turns the stations' places into delays. */
static void write_speed(FILE *text, const Config *config, const MonitorConfig *monitor) {
    const LineConfig *line = monitor->line == NONE ? NULL : &config->lines.items[monitor->line];
    bool placed = false;
    for (size_t i = 0; i < monitor->inputs.count; i++)
        placed |= monitor->inputs.items[i].station != NONE;
    if (!line || !placed || line->speed == NONE)
        return;
    write_tag(text, config, line->speed);
    fprintf(text, " times %g is m/s", line->to_m_per_s);
}

/* The first line is what a set brought from elsewhere must share; a replay without a config knows no more. */
char *monitor_definition(const Config *config, size_t index) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    char *definition;
    size_t size;
    FILE *text = memory_check(open_memstream(&definition, &size));
    fputs(monitor->kind == MONITOR_LAB ? "lab results from" : "a measured target from", text);
    for (size_t i = 0; i < monitor->inputs.count; i++) {
        fprintf(text, "%s %s", i ? "," : "", monitor->inputs.items[i].name);
        write_placing(text, config, monitor, &monitor->inputs.items[i]);
    }
    fprintf(text, "\n[%s]", monitor->units ? monitor->units : "");
    if (monitor->sampled_at != NONE)
        fprintf(text, " cut at %g m", config->lines.items[monitor->line].stations.items[monitor->sampled_at].to_m);
    write_tag(text, config, monitor->target);
    for (size_t i = 0; i < monitor->inputs.count; i++)
        write_tag(text, config, monitor->inputs.items[i].tag);
    write_speed(text, config, monitor);
    fclose(text);
    return definition;
}

#define WAY_OUT ". Take it out of `models:`; a service that has loaded it keeps a copy, which follows the edit"

static bool has_input(const MonitorConfig *monitor, const char *name) {
    for (size_t i = 0; i < monitor->inputs.count; i++)
        if (text_equal(monitor->inputs.items[i].name, name))
            return true;
    return false;
}

static Status check_model(const MonitorConfig *monitor, const Model *model, Error *error) {
    if (model_output_count(model) != 1)
        return refuse(error, "it estimates %zu targets, and a monitor has one", model_output_count(model));
    for (size_t i = 0; i < model_input_count(model); i++)
        if (model_reads_input(model, i) && !has_input(monitor, model_input_name(model, i)))
            return refuse(error, "it reads '%s', which is not among the inputs of monitor %s" WAY_OUT,
                          model_input_name(model, i), monitor->name);
    return OK;
}

/* Past the "; name [" of a tag in a definition, or NULL. */
static const char *entry_of(const char *definition, const char *name) {
    AUTO_FREE char *start = text_format("; %s [", name);
    const char *found = strstr(definition, start);
    return found ? found + strlen(start) : NULL;
}

static char *formula_of(const char *entry) {
    entry += strcspn(entry, "]");
    char *formula = text_format("%.*s", (int)strcspn(entry, ";\n"), entry), *end = formula;
    for (const char *letter = formula; *letter; letter++)
        if (*letter != ' ' && *letter != ']')
            *end++ = *letter;
    *end = '\0';
    return formula;
}

/* A set from a replay without a config names neither units nor formulas. */
static Status check_tag(const TagConfig *tag, const char *wanted, const char *found, Error *error) {
    const char *is = entry_of(wanted, tag->name), *was = is ? entry_of(found, tag->name) : NULL;
    if (!was)
        return OK;
    AUTO_FREE char *units = text_format("%.*s", (int)strcspn(was, "]"), was);
    AUTO_FREE char *old_formula = formula_of(was);
    AUTO_FREE char *formula = formula_of(is);
    if (!units_same(units, tag->units))
        return refuse(error, "it was made with %s in %s, but that is in %s now" WAY_OUT, tag->name, units, tag->units);
    if (*old_formula && *formula && !text_equal(old_formula, formula))
        return refuse(error, "it was made with another formula for %s" WAY_OUT, tag->name);
    return OK;
}

static Status check_set(const Config *config, size_t index, const ModelSet *set, Error *error) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    AUTO_FREE char *wanted = monitor_definition(config, index);
    const char *found = set->definition ? set->definition : "";
    const size_t wanted_length = strcspn(wanted, "\n"), found_length = strcspn(found, "\n");
    if (monitor->model_files.count > 1)
        return refuse(error, "it is a whole set of models, so list it alone");
    if (wanted_length != found_length || strncmp(wanted, found, found_length) != 0)
        return refuse(error, "it was made for %.*s, but monitor %s has %.*s" WAY_OUT, (int)MIN(found_length, 300),
                      found, monitor->name, (int)MIN(wanted_length, 300), wanted);
    const char *second_line = found + found_length;
    AUTO_FREE char *units = strncmp(second_line, "\n[", 2) == 0
                                ? text_format("%.*s", (int)strcspn(second_line + 2, "]"), second_line + 2)
                                : NULL;
    if (units && *units && monitor->units && !units_same(units, monitor->units))
        return refuse(error, "it estimates in %s, but monitor %s is in %s" WAY_OUT, units, monitor->name,
                      monitor->units);
    for (size_t i = 0; i < config->tags.count; i++)
        TRY(check_tag(&config->tags.items[i], wanted, found, error));
    return OK;
}

/* A trained set stands alone, and model files are gathered into one set. */
static Status add_file(const Config *config, size_t index, const char *path, ModelSet **set, Error *error) {
    AUTO(ModelSet) file = NULL;
    TRY(model_set_load(path, &file, error));
    if (model_set_is_trained(file))
        TRY(error_context(check_set(config, index, file, error), error, "%s", path));
    for (size_t i = 0; i < file->plain.count; i++)
        TRY(error_context(check_model(&config->monitors.items[index], file->plain.items[i], error), error, "%s", path));
    if (!*set) {
        *set = TAKE(file);
        return OK;
    }
    for (size_t i = 0; i < file->plain.count; i++)
        PUSH((*set)->plain, model_share(file->plain.items[i]));
    (*set)->files = (*set)->files * 31 + file->files;
    return OK;
}

Status model_set_preload(const Config *config, size_t monitor, ModelSet **set, Error *error) {
    const MonitorConfig *settings = &config->monitors.items[monitor];
    AUTO(ModelSet) loaded = NULL;
    for (size_t i = 0; i < settings->model_files.count; i++)
        TRY(error_context(add_file(config, monitor, settings->model_files.items[i], &loaded, error), error, "%s:%d",
                          config->path, settings->source_line));
    if (loaded) {
        free(loaded->definition);
        loaded->definition = monitor_definition(config, monitor);
    }
    *set = TAKE(loaded);
    return OK;
}
