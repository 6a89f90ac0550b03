#include "base/wall_clock.h"
#include "drivers/table/history_private.h"
#include "drivers/table/long_form.h"
#include "drivers/table/time_order.h"
#include "rows/names.h"

enum { MAX_SERIES = 50000 };

/* A feed of this file, while it is read. */
typedef struct {
    char *name;
    size_t column;
    NumberSurvey survey;
    TimeOrder order;
} Source;

typedef struct {
    HistoryFiles *files;
    Rows *rows;
    TimeReader times;
    LongForm form;
    size_t first_feed;
    ARRAY(Source) sources;
    NameIndex *sources_by_name;
    size_t *sizes; /* of a row's cells */
    TimeOrder order;
    Span span;
    size_t values, good, ties, first_tie_line;
} Loader;

static void loader_release(Loader *loader) {
    rows_destroy(loader->rows);
    name_index_destroy(loader->sources_by_name);
    for (size_t i = 0; i < loader->sources.count; i++)
        free(loader->sources.items[i].name);
    free(loader->sources.items);
    free(loader->sizes);
}

/* Names that differ only in case are one series across files, but two within a file. */
static size_t series_for(HistoryFiles *files, const char *name) {
    const size_t file = files->spans.count + 1;
    AUTO_FREE char *key = column_key(name);
    size_t index = name_index_find(files->by_name, name);
    if (index == NONE)
        index = name_index_find(files->by_key, key);
    if (index == NONE || files->series.items[index].last_file == file) {
        index = files->series.count;
        PUSH(files->series,
             (Series){.shown = {.name = text_copy(name), .kind = COLUMN_EMPTY, .tag = NONE}, .key = TAKE(key)});
        name_index_set(files->by_name, files->series.items[index].shown.name, index);
        name_index_set(files->by_key, files->series.items[index].key, index);
    }
    files->series.items[index].last_file = file;
    return index;
}

static Status add_source(Loader *loader, const char *name, size_t column, Error *error) {
    HistoryFiles *files = loader->files;
    if (files->series.count == MAX_SERIES)
        return refuse(error, "%s: more than the limit of %d tags", rows_path(loader->rows), MAX_SERIES);
    const size_t index = series_for(files, name);
    Series *series = &files->series.items[index];
    series->long_form |= loader->form.tag != NONE;
    series->zero_is_good |= loader->form.zero_is_good;
    series->zero_is_bad |= loader->form.zero_is_bad;
    /* The file of a day on which the logger's link was down has no quality but 0. */
    if (series->zero_is_good && series->zero_is_bad)
        return refuse(error,
                      "%s: the quality of '%.80s' is only 0 in one file, and another says good in another way, so 0 "
                      "may mean good or bad: give --good-quality",
                      rows_path(loader->rows), name);
    PUSH(files->feeds, (Feed){.series = (uint32_t)index});
    char *own_name = text_copy(name);
    name_index_set(loader->sources_by_name, own_name, loader->sources.count);
    PUSH(loader->sources, (Source){.name = own_name, .column = column});
    return OK;
}

static Status add_wide_sources(Loader *loader, Error *error) {
    const Row *header = rows_header(loader->rows);
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->cells[i];
        size_t same = NONE;
        if (i == loader->times.date || i == loader->times.clock || is_time_column(loader->rows, i))
            continue;
        if (is_one_of(name, "|unnamed0")) {
            if (i > 0 && rows_profile(loader->rows, i)->looks != LOOKS_EMPTY)
                table_note(&loader->files->options, "%s: column %zu has no name, and is left out",
                           rows_path(loader->rows), i + 1);
            continue;
        }
        if (name_index_find(loader->sources_by_name, name) != NONE)
            TRY(rows_require(loader->rows, name, &same, error));
        TRY(add_source(loader, name, i, error));
    }
    return OK;
}

static Status add_entry(Loader *loader, const Row *row, Time wall, size_t first, size_t count, EntryKind kind,
                        Error *error) {
    Source *sources = count ? loader->sources.items + first : NULL;
    size_t size = sizeof(Entry);
    for (size_t i = 0; i < count; i++)
        size += loader->sizes[i] = strlen(row->cells[sources[i].column]) + 1;
    const Time time = time_from_wall(wall);
    void *room = NULL;
    TRY(spool_add(loader->files->spool, time, size, &room, error));
    Entry *entry = room;
    *entry = (Entry){(uint32_t)(loader->first_feed + first), (uint16_t)count, (uint16_t)kind};
    char *end = entry->cells;
    for (size_t i = 0; i < count; i++) {
        const char *text = row->cells[sources[i].column];
        end = mempcpy(end, text, loader->sizes[i]);
        if (kind == ENTRY_VALUES)
            survey_add(&sources[i].survey, cell_read(text), row->line);
    }
    loader->span = (Span){MIN(loader->span.first, time), MAX(loader->span.last, time)};
    loader->values += count > 0;
    loader->good += kind == ENTRY_VALUES;
    return OK;
}

static Status follow_order(Loader *loader, TimeOrder *order, Time time, size_t line, Error *error) {
    const Time previous = order->last;
    if (order->count && time == previous && loader->ties++ == 0)
        loader->first_tie_line = line;
    if (time_order_add(order, time) || loader->files->options.sort)
        return OK;
    return refuse(error,
                  "%s:%zu: the time steps %s, from %s to %s. If the clocks changed then, name the file's zone with "
                  "--timezone; if the rows are only out of order, give --sort",
                  rows_path(loader->rows), line, time < previous ? "back" : "forward after running back",
                  time_local(time_from_wall(previous)).text, time_local(time_from_wall(time)).text);
}

static Status add_wide_row(Loader *loader, const Row *row, const Stamp *stamp, Error *error) {
    const Time time = time_order_choose(&loader->order, stamp, false);
    TRY(follow_order(loader, &loader->order, time, row->line, error));
    return add_entry(loader, row, time, 0, loader->sources.count, ENTRY_VALUES, error);
}

/* In a file that is sorted by time, the other tags' rows tell which passing of a repeated hour this is. */
static Time choose_long_time(const Loader *loader, const TimeOrder *own, const Stamp *stamp) {
    const Time by_tag = time_order_choose(own, stamp, false);
    if (stamp->count < 2 || loader->order.broken)
        return by_tag;
    const Time by_file = time_order_choose(&loader->order, stamp, true);
    return loader->order.step < 0 ? MIN(own->count ? by_tag : NEVER, by_file) : MAX(by_tag, by_file);
}

static bool is_shutdown(const char *tag) {
    return text_equal(tag, "$RT_OFF$") || text_equal(tag, "$RT_DIS$") || strcasecmp(tag, "shutdown") == 0;
}

static Status add_long_row(Loader *loader, const Row *row, const Stamp *stamp, Error *error) {
    const char *tag = *row->cells[loader->form.tag] ? row->cells[loader->form.tag] : "(no name)";
    size_t source = name_index_find(loader->sources_by_name, tag);
    if (source == NONE && is_shutdown(tag))
        return add_entry(loader, row, time_order_choose(&loader->order, stamp, true), 0, 0, ENTRY_SHUTDOWN, error);
    if (source == NONE) {
        source = loader->sources.count;
        TRY(add_source(loader, tag, loader->form.value, error));
    }
    TimeOrder *order = &loader->sources.items[source].order;
    const Time time = choose_long_time(loader, order, stamp);
    TRY(follow_order(loader, order, time, row->line, error));
    time_order_add(&loader->order, time);
    return add_entry(loader, row, time, source, 1,
                     long_form_is_good(&loader->form, row) ? ENTRY_VALUES : ENTRY_BAD_QUALITY, error);
}

/* WinCC's own remarks, such as $RT_COUNT$, which has a number where the time should be. */
static bool is_logger_remark(const Loader *loader, const Row *row) {
    const char *tag = loader->form.tag == NONE ? "" : row->cells[loader->form.tag];
    return tag[0] == '$' && strncmp(tag, "$RT_", 4) == 0 && !is_shutdown(tag);
}

static Status load_rows(Loader *loader, Error *error) {
    for (;;) {
        const Row *row = NULL;
        Stamp stamp = {0};
        TRY(rows_next(loader->rows, &row, error));
        if (!row)
            return time_reader_finish(&loader->times, error);
        loader->files->counts.read++;
        if (rows_cut_short(loader->rows)) {
            table_note(&loader->files->options, "%s:%zu: the file ends in the middle of this row, which is left out",
                       rows_path(loader->rows), row->line);
            loader->files->counts.cut_short++;
            continue;
        }
        if (!is_logger_remark(loader, row))
            TRY(time_reader_read(&loader->times, row, &stamp, error));
        if (stamp.count == 0)
            loader->files->counts.without_time++;
        else
            TRY((loader->form.tag == NONE ? add_wide_row : add_long_row)(loader, row, &stamp, error));
    }
}

static Status check_rows(const Loader *loader, Error *error) {
    const char *path = rows_path(loader->rows);
    const TableOptions *options = &loader->files->options;
    if (loader->values && !loader->good && !options->good_quality)
        return refuse(error, "%s: no row has a quality known as good in column '%.80s': give --good-quality", path,
                      rows_header(loader->rows)->cells[loader->form.quality]);
    if (loader->form.tag == NONE && loader->ties >= 3 && loader->ties * 3 >= loader->values && !options->sort)
        return refuse(error,
                      "%s:%zu: %zu rows have the time of the row before. If each row is one tag's value, give "
                      "--tag-column; if the time of day is in a column of its own, --date-column and --time-column; "
                      "to keep the last row of each time, --sort",
                      path, loader->first_tie_line, loader->ties);
    if (loader->ties)
        table_note(options, "%s:%zu: a time comes twice, and the later row counts (%zu in all)%s", path,
                   loader->first_tie_line, loader->ties,
                   loader->ties < 20 ? "; if the clocks went back then, give --timezone" : "");
    return OK;
}

static Status settle_numbers(Loader *loader, Error *error) {
    NumberSurvey file = {0};
    for (size_t i = 0; i < loader->sources.count; i++)
        survey_pool(&file, &loader->sources.items[i].survey);
    for (size_t i = 0; i < loader->sources.count; i++) {
        const NumberSurvey *survey = &loader->sources.items[i].survey;
        Feed *feed = &loader->files->feeds.items[loader->first_feed + i];
        HistorySeries *series = &loader->files->series.items[feed->series].shown;
        TRY(survey_settle(survey, &file, loader->rows, series->name, &feed->style, error));
        survey_report(survey, loader->rows, series->name);
        if (series->kind == COLUMN_EMPTY || survey_kind(survey) == COLUMN_NUMBER)
            series->kind = survey_kind(survey);
    }
    return OK;
}

static Status load_table(Loader *loader, Error *error) {
    TRY(time_reader_find(loader->rows, NULL, &loader->times, error));
    TRY(long_form_find(&loader->times, &loader->form, error));
    loader->sizes = NEW(size_t, rows_header(loader->rows)->count);
    if (loader->form.tag == NONE)
        TRY(add_wide_sources(loader, error));
    TRY(load_rows(loader, error));
    TRY(check_rows(loader, error));
    return settle_numbers(loader, error);
}

Status history_load(HistoryFiles *files, const char *path, Error *error) {
    __attribute__((cleanup(loader_release))) Loader loader = {.files = files,
                                                              .first_feed = files->feeds.count,
                                                              .sources_by_name = name_index_create(),
                                                              .span = {NEVER, NO_TIME}};
    const Row *row = NULL;
    TRY(rows_open(path, &files->options, &loader.rows, error));
    TRY(rows_next(loader.rows, &row, error));
    if (!row) {
        table_note(&files->options, "%s has a header but no rows", path);
        return OK;
    }
    TRY(load_table(&loader, error));
    files->good_rows += loader.good;
    PUSH(files->spans, loader.span);
    files->span = (Span){MIN(files->span.first, loader.span.first), MAX(files->span.last, loader.span.last)};
    return OK;
}
