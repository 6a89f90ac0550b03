#include "drivers/table/history_private.h"
#include "rows/names.h"

enum { RUN_BYTES = 16 << 20 };

/* Daily files follow on from each other, but a value must not be held across a month that was never exported. */
static Status mark_gaps(HistoryFiles *files, Error *error) {
    for (const FileSpan *span = files->spans.items; span < files->spans.items + files->spans.count; span++) {
        const Time reach = span->last + MAX((span->last - span->first) / 2, HOUR);
        bool followed = span->last == files->span.last || span->last == NO_TIME;
        for (const FileSpan *other = files->spans.items; !followed && other < files->spans.items + files->spans.count;
             other++)
            followed = other->last > span->last && other->first <= reach;
        void *room = NULL;
        if (followed)
            continue;
        TRY(spool_add(files->spool, span->last + 1, sizeof(Entry), &room, error));
        *(Entry *)room = (Entry){.kind = ENTRY_GAP};
    }
    return OK;
}

Status history_files_open(const char *const *paths, size_t count, const TableOptions *options, HistoryFiles **files,
                          Error *error) {
    AUTO(HistoryFiles) opened = NEW(HistoryFiles, 1);
    *opened = (HistoryFiles){.options = options ? *options : (TableOptions){0},
                             .by_name = name_index_create(),
                             .by_key = name_index_create(),
                             .span = {NEVER, NO_TIME}};
    TRY(spool_create(RUN_BYTES, &opened->spool, error));
    for (size_t i = 0; i < count; i++)
        TRY(history_load(opened, paths[i], error));
    const char *whole = count == 1 ? paths[0] : "the history";
    if (opened->span.last == NO_TIME)
        return refuse(error, "%s: no row has a time and values", whole);
    if (opened->options.good_quality && !opened->good_rows)
        return refuse(error, "%s: no row has a quality that --good-quality lists", whole);
    TRY(mark_gaps(opened, error));
    TRY(spool_rewind(opened->spool, error));
    *files = TAKE(opened);
    return OK;
}

void history_files_destroy(HistoryFiles *files) {
    if (!files)
        return;
    for (size_t i = 0; i < files->series.count; i++) {
        free(files->series.items[i].shown.name);
        free(files->series.items[i].key);
        free(files->series.items[i].losses);
        free(files->series.items[i].tags.items);
    }
    spool_destroy(files->spool);
    name_index_destroy(files->by_name);
    name_index_destroy(files->by_key);
    free(files->series.items);
    free(files->feeds.items);
    free(files->spans.items);
    free(files);
}

size_t history_files_series_count(const HistoryFiles *files) {
    return files->series.count;
}

const HistorySeries *history_files_series(const HistoryFiles *files, size_t index) {
    return &files->series.items[index].shown;
}

static size_t find_exactly(const HistoryFiles *files, const char *name) {
    return name ? name_index_find(files->by_name, name) : NONE;
}

size_t history_files_find(const HistoryFiles *files, const char *name) {
    const size_t exact = find_exactly(files, name);
    if (exact != NONE || !name)
        return exact;
    AUTO_FREE char *key = column_key(name);
    return name_index_find(files->by_key, key);
}

Time history_files_first(const HistoryFiles *files) {
    return files->span.first;
}

Time history_files_last(const HistoryFiles *files) {
    return files->span.last;
}

Duration history_files_spacing(HistoryFiles *files, Time before) {
    Error ignored; /* streaming reads the same rows, and then gives the cause */
    return history_find_rhythm(files, before, &ignored) == OK ? files->spacing : 0;
}

static size_t find_exact_series(const HistoryFiles *files, const TagConfig *tag) {
    const size_t by_history = find_exactly(files, tag->history_name);
    return by_history != NONE ? by_history : find_exactly(files, tag->name);
}

/* The tags of a template cannot each name their column. So cv01.power, in kW, is also "CV01 Power [kW]" or, with the
 * `history` Motor, "CV01 Motor". */
static size_t find_spelt_out(const HistoryFiles *files, const TagConfig *tag, const bool *claimed) {
    const char *dot = strrchr(tag->name, '.'), *own = dot ? dot + 1 : tag->name, *units = tag->units ? tag->units : "";
    const int line = dot ? (int)(dot - tag->name) : 0;
    for (const char *joint = dot ? " ." : " "; *joint; joint++)
        for (const char *brackets = *units ? "  []()" : "  "; *brackets; brackets += 2) {
            AUTO_FREE char *name =
                text_format("%.*s%c%s %c%s%c", line, tag->name, *joint, tag->history_name ? tag->history_name : own,
                            brackets[0], *brackets == ' ' ? "" : units, brackets[1]);
            const size_t series = history_files_find(files, name);
            if (series != NONE && !claimed[series])
                return series;
        }
    return NONE;
}

/* A column that one tag names exactly does not also feed another whose name differs in case, as p and P do. */
static size_t find_series(const HistoryFiles *files, const TagConfig *tag, const bool *claimed) {
    const char *names[] = {tag->history_name, tag->name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const size_t series = history_files_find(files, names[i]);
        if (series != NONE && (series == find_exactly(files, names[i]) || !claimed[series]))
            return series;
    }
    return find_spelt_out(files, tag, claimed);
}

size_t history_files_bind(HistoryFiles *files, const Config *config) {
    AUTO_FREE bool *claimed = NEW(bool, files->series.count);
    files->config = config;
    for (size_t i = 0; i < files->series.count; i++) {
        files->series.items[i].tags.count = 0;
        files->series.items[i].shown.tag = NONE;
    }
    for (size_t tag = 0; tag < config->tags.count; tag++) {
        const size_t series = find_exact_series(files, &config->tags.items[tag]);
        if (series != NONE)
            claimed[series] = true;
    }
    size_t bound = 0;
    for (size_t tag = 0; tag < config->tags.count; tag++) {
        const TagConfig *named = &config->tags.items[tag];
        const size_t index = tag_is_derived(named) ? NONE : find_series(files, named, claimed);
        if (index == NONE)
            continue;
        Series *series = &files->series.items[index];
        PUSH(series->tags, tag);
        series->shown.tag = series->tags.items[0];
        bound++;
    }
    return bound;
}

void history_files_mark_bound(const HistoryFiles *files, bool *bound) {
    for (const Series *series = files->series.items; series < files->series.items + files->series.count; series++)
        for (size_t i = 0; i < series->tags.count; i++)
            bound[series->tags.items[i]] = true;
}

char *history_files_unmatched(const HistoryFiles *files) {
    char *list = NULL;
    size_t size = 0, count = 0;
    FILE *stream = memory_check(open_memstream(&list, &size));
    for (size_t i = 0; i < files->series.count; i++)
        if (files->series.items[i].tags.count == 0)
            fprintf(stream, "%s%s", count++ ? ", " : "", files->series.items[i].shown.name);
    fclose(stream);
    if (count == 0)
        free(TAKE(list));
    return list;
}

HistoryCounts history_files_counts(const HistoryFiles *files) {
    return files->counts;
}
