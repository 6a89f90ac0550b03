#include <xxhash.h>

#include "drivers/table/column_groups.h"
#include "drivers/table/day_end.h"
#include "drivers/table/history_private.h"
#include "drivers/table/long_form.h"
#include "rows/names.h"

#define NO_NAME "(no name)"

enum { MAX_SERIES = 50000, ODD_ROWS = 3, ROWS_TO_SHOW_TURNS = 8 };

/* A feed of this file, while it is read. */
typedef struct {
    char *tag; /* of a long form's rows, on the first source that they feed */
    size_t column;
    bool has_quality; /* in the next column, in a wide form */
    NumberSurvey survey;
    TimeOrder order;
    struct {
        uint64_t hash;
        size_t changes;
    } labels[MAX_LABELS]; /* as in its last row */
} Source;

/* The columns that share a time. A long form has one. */
typedef struct {
    TimeReader times, unread; /* the second has read no row */
    TimeOrder order;
    size_t first_source, source_count;
    size_t timeless, first_timeless_line; /* rows with values */
    bool knows_midnight;
} Group;

typedef struct {
    HistoryFiles *files;
    Rows *rows;
    ARRAY(Group) groups;
    bool side_by_side;
    LongForm form;
    size_t first_feed;
    ARRAY(Source) sources;
    NameIndex *sources_by_tag, *columns_by_name;
    size_t *sizes;           /* of a row's cells */
    IndexList value_columns; /* of a long form */
    ARRAY(char) tag;
    Span span;
    size_t values, good, ties, first_tie_line;
} Loader;

static void loader_release(Loader *loader) {
    rows_destroy(loader->rows);
    name_index_destroy(loader->sources_by_tag);
    name_index_destroy(loader->columns_by_name);
    for (size_t i = 0; i < loader->sources.count; i++)
        free(loader->sources.items[i].tag);
    free(loader->sources.items);
    free(loader->sizes);
    free(loader->groups.items);
    free(loader->value_columns.items);
    free(loader->tag.items);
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
    series->long_form |= loader->form.tag_count > 0;
    series->zero_is_good |= loader->form.quality.zero_is_good;
    series->zero_is_bad |= loader->form.quality.zero_is_bad;
    /* The file of a day on which the logger's link was down has no quality but 0. */
    if (series->zero_is_good && series->zero_is_bad)
        return refuse(error,
                      "%s: the quality of '%.80s' is only 0 in one file, and another says good in another way, so 0 "
                      "may mean good or bad: give --good-quality",
                      rows_path(loader->rows), name);
    PUSH(files->feeds, (Feed){.series = (uint32_t)index});
    PUSH(loader->sources, (Source){.column = column});
    return OK;
}

/* The columns from `first` to `end` that have a name and are not times, tags or the quality. */
static Status list_value_columns(Loader *loader, const TimeColumns *times, size_t first, size_t end, Error *error) {
    loader->value_columns.count = 0;
    for (size_t i = first; i < end; i++) {
        const char *name = rows_header(loader->rows)->cells[i];
        size_t same = NONE;
        if (time_columns_include(times, i) || is_time_column(loader->rows, i) ||
            long_form_names_tags(&loader->form, i) || i == loader->form.quality.column)
            continue;
        if (loader->side_by_side && i > first && is_quality_of_previous(loader->rows, i, true) &&
            rows_find(loader->rows, name) == NONE)
            continue;
        if (is_one_of(name, "|unnamed0")) {
            if (i > 0 && rows_profile(loader->rows, i)->looks != LOOKS_EMPTY)
                table_note(&loader->files->options, "%s: column %zu has no name, and is left out",
                           rows_path(loader->rows), i + 1);
            continue;
        }
        if (name_index_find(loader->columns_by_name, name) != NONE)
            TRY(rows_require(loader->rows, name, &same, error));
        name_index_set(loader->columns_by_name, name, i);
        PUSH(loader->value_columns, i);
    }
    return OK;
}

/* A long form's tag has one source, or one for each of its row's values. */
static Status add_tag(Loader *loader, const char *tag, Error *error) {
    const size_t first = loader->sources.count;
    for (size_t i = 0; i < loader->value_columns.count; i++) {
        const size_t column = loader->value_columns.items[i];
        AUTO_FREE char *name = loader->form.value == NONE
                                   ? text_format("%s.%s", tag, rows_header(loader->rows)->cells[column])
                                   : text_copy(tag);
        TRY(add_source(loader, name, column, error));
    }
    loader->sources.items[first].tag = text_copy(tag);
    name_index_set(loader->sources_by_tag, loader->sources.items[first].tag, first);
    return OK;
}

static const char *text_of(const Source *source, const Row *row) {
    const char *text = row->cells[source->column];
    return source->has_quality && *text && is_bad_verdict(row->cells[source->column + 1]) ? "Bad" : text;
}

static Status add_entry(Loader *loader, const Row *row, Time time, size_t first, size_t count, EntryKind kind,
                        Error *error) {
    Source *sources = count ? loader->sources.items + first : NULL;
    size_t size = sizeof(Entry);
    for (size_t i = 0; i < count; i++)
        size += loader->sizes[i] = strlen(text_of(&sources[i], row)) + 1;
    void *room = NULL;
    TRY(spool_add(loader->files->spool, time, size, &room, error));
    Entry *entry = room;
    *entry = (Entry){(uint32_t)(loader->first_feed + first), (uint16_t)count, (uint16_t)kind};
    char *end = entry->cells;
    for (size_t i = 0; i < count; i++) {
        const char *text = text_of(&sources[i], row);
        end = mempcpy(end, text, loader->sizes[i]);
        if (kind == ENTRY_VALUES)
            survey_add(&sources[i].survey, text, row->line, &loader->files->options);
    }
    loader->span = (Span){MIN(loader->span.first, time), MAX(loader->span.last, time)};
    loader->values += count > 0;
    loader->good += kind == ENTRY_VALUES;
    return OK;
}

static Status follow_order(Loader *loader, const Group *group, TimeOrder *order, Time time, size_t line, Error *error) {
    const TimeOrder before = *order;
    if (order->count && time == order->last && loader->ties++ == 0)
        loader->first_tie_line = line;
    if (time_order_add(order, time) || loader->files->options.sort)
        return OK;
    return refuse_step(&group->times, &before, time, line, error);
}

static Status refuse_mixed(const Loader *loader, const char *what, size_t label, size_t line, Error *error) {
    const char *const *names = rows_header(loader->rows)->cells;
    char list[MAX_TAG_COLUMNS * 82] = "", *end = list;
    for (size_t i = 0; i < loader->form.tag_count; i++)
        end += snprintf(end, 82, ",%.80s", names[loader->form.tags[i]]);
    return refuse(error,
                  "%s:%zu: %s, and column '%.80s' differs between them. If it tells series apart, give --tag-column "
                  "'%.80s%s'; if not, take that column out",
                  rows_path(loader->rows), line, what, names[label], names[label], list);
}

/* Two machines' rows must not pass for one series that is out of order, or that has two values at a time. */
static Status follow_labels(Loader *loader, Source *source, const TimeOrder *order, const Row *row, Time time,
                            Error *error) {
    const TableOptions *options = &loader->files->options;
    const Duration step = time - order->last;
    const bool restarts = step == 0 || (order->step != 0 && (step < 0) != (order->step < 0));
    for (size_t i = 0; i < loader->form.label_count; i++) {
        const size_t column = loader->form.labels[i];
        const uint64_t hash = XXH3_64bits(row->cells[column], strlen(row->cells[column]));
        const bool changes = order->count && hash != source->labels[i].hash;
        source->labels[i].hash = hash;
        source->labels[i].changes += changes;
        if (!changes || options->sort)
            continue;
        if (restarts && (loader->form.tag_count || step != 0))
            return refuse_mixed(loader, "two rows of one series are out of order or share a time", column, row->line,
                                error);
        const ColumnProfile *profile = rows_profile(loader->rows, column);
        if (loader->form.tag_count && !options->tag_column && profile->looks == LOOKS_TEXT &&
            profile->distinct * 2 <= profile->filled && order->count >= ROWS_TO_SHOW_TURNS &&
            source->labels[i].changes * 4 >= order->count * 3)
            return refuse_mixed(loader, "the rows of one series take turns", column, row->line, error);
    }
    return OK;
}

static Status add_wide_row(Loader *loader, Group *group, const Row *row, const Stamp *stamp, Error *error) {
    const Time time = time_order_choose(&group->order, stamp, false);
    if (group->source_count)
        TRY(follow_labels(loader, &loader->sources.items[group->first_source], &group->order, row, time, error));
    TRY(follow_order(loader, group, &group->order, time, row->line, error));
    return add_entry(loader, row, time, group->first_source, group->source_count, ENTRY_VALUES, error);
}

/* In a file that is sorted by time, the other tags' rows tell which passing of a repeated hour this is. */
static Time choose_long_time(const TimeOrder *file, const TimeOrder *own, const Stamp *stamp) {
    const Time by_tag = time_order_choose(own, stamp, false);
    if (stamp->count < 2 || file->broken)
        return by_tag;
    const Time by_file = time_order_choose(file, stamp, true);
    return file->step < 0 ? MIN(own->count ? by_tag : NEVER, by_file) : MAX(by_tag, by_file);
}

static bool is_shutdown(const char *tag) {
    return text_equal(tag, "$RT_OFF$") || text_equal(tag, "$RT_DIS$") || strcasecmp(tag, "shutdown") == 0;
}

/* Valid until the next call. */
static const char *tag_of(Loader *loader, const Row *row) {
    if (loader->form.tag_count == 1)
        return *row->cells[loader->form.tags[0]] ? row->cells[loader->form.tags[0]] : NO_NAME;
    loader->tag.count = 0;
    for (size_t i = 0; i < loader->form.tag_count; i++) {
        for (const char *letter = row->cells[loader->form.tags[i]]; *letter; letter++)
            PUSH(loader->tag, *letter);
        PUSH(loader->tag, i + 1 < loader->form.tag_count ? '.' : '\0');
    }
    return loader->tag.items;
}

static Status add_long_row(Loader *loader, Group *group, const Row *row, const Stamp *stamp, Error *error) {
    const char *tag = tag_of(loader, row);
    size_t first = name_index_find(loader->sources_by_tag, tag);
    if (first == NONE && is_shutdown(tag))
        return add_entry(loader, row, time_order_choose(&group->order, stamp, true), 0, 0, ENTRY_SHUTDOWN, error);
    if (first == NONE) {
        first = loader->sources.count;
        TRY(add_tag(loader, tag, error));
    }
    Source *source = &loader->sources.items[first];
    const Time time = choose_long_time(&group->order, &source->order, stamp);
    TRY(follow_labels(loader, source, &source->order, row, time, error));
    TRY(follow_order(loader, group, &source->order, time, row->line, error));
    time_order_add(&group->order, time);
    return add_entry(loader, row, time, first, loader->value_columns.count,
                     quality_is_good(&loader->form.quality, row) ? ENTRY_VALUES : ENTRY_BAD_QUALITY, error);
}

/* WinCC's own remarks, such as $RT_COUNT$, which has a number where the time should be. */
static bool is_logger_remark(const Loader *loader, const Row *row) {
    const char *tag = loader->form.tag_count ? row->cells[loader->form.tags[0]] : "";
    return tag[0] == '$' && strncmp(tag, "$RT_", 4) == 0 && !is_shutdown(tag);
}

/* At the first 00:00, unless the row before shows that it starts its day. It leaves `*row` the same row, read anew. */
static Status settle_midnight(Loader *loader, Group *group, const Row **row, Stamp *stamp, Error *error) {
    group->knows_midnight = true;
    if (group->order.step > 0 && stamp->readings[0] > group->order.last)
        return OK;
    const size_t line = (*row)->line, tag_column = loader->form.tag_count ? loader->form.tags[0] : NONE;
    AUTO_FREE char *tag = tag_column == NONE ? NULL : text_copy((*row)->cells[tag_column]);
    bool ends = false;
    TRY(midnight_ends_day(group->unread, tag_column, tag, &ends, error));
    do
        TRY(rows_next(loader->rows, row, error));
    while (*row && (*row)->line < line);
    if (!*row)
        return fail(error, "%s changed while it was read", rows_path(loader->rows));
    if (ends) {
        table_note(&loader->files->options,
                   "%s:%zu: the order of the rows shows that 00:00 is the end of its date's day",
                   rows_path(loader->rows), line);
        group->times.day_start = 1;
        *stamp = time_reader_skim(&group->times, *row);
    }
    return OK;
}

static bool has_values(const Loader *loader, const Group *group, const Row *row) {
    for (size_t i = 0; i < group->source_count; i++)
        if (cell_is_number(cell_read_measure(row->cells[loader->sources.items[group->first_source + i].column])))
            return true;
    return loader->form.tag_count > 0;
}

static Status load_row(Loader *loader, const Row *row, Error *error) {
    bool used = false;
    for (Group *group = loader->groups.items; group < loader->groups.items + loader->groups.count; group++) {
        Stamp stamp = {0};
        if (!is_logger_remark(loader, row))
            TRY(time_reader_read(&group->times, row, &stamp, error));
        if (stamp.count && !group->knows_midnight && group->times.clock == 0)
            TRY(settle_midnight(loader, group, &row, &stamp, error));
        if (stamp.count)
            TRY((loader->form.tag_count ? add_long_row : add_wide_row)(loader, group, row, &stamp, error));
        else if (has_values(loader, group, row) && !rows_is_summary(loader->rows, row) &&
                 !is_logger_remark(loader, row) && group->timeless++ == 0)
            group->first_timeless_line = row->line;
        used |= stamp.count > 0;
    }
    loader->files->counts.without_time += !used;
    return OK;
}

static Status load_rows(Loader *loader, Error *error) {
    for (;;) {
        const Row *row = NULL;
        TRY(rows_next(loader->rows, &row, error));
        if (!row)
            return OK;
        loader->files->counts.read++;
        if (rows_cut_short(loader->rows)) {
            table_note(&loader->files->options, "%s:%zu: the file ends in the middle of this row, which is left out",
                       rows_path(loader->rows), row->line);
            loader->files->counts.cut_short++;
            continue;
        }
        TRY(load_row(loader, row, error));
    }
}

static Status check_ties(const Loader *loader, Error *error) {
    const char *path = rows_path(loader->rows);
    const TableOptions *options = &loader->files->options;
    const TimeReader *times = &loader->groups.items[0].times;
    const bool only_dates =
        times->columns.clock == NONE && !times->has_parts && rows_profile(loader->rows, times->columns.date)->midnights;
    if (loader->ties >= 3 && loader->ties * 3 >= loader->values && !options->sort &&
        (!loader->form.tag_count || only_dates || loader->ties * 2 >= loader->values))
        return refuse(error,
                      "%s:%zu: %zu rows have the time of the row before. If a column tells machines or tags apart, "
                      "name it with --tag-column; if the time has parts in several columns, list them all with "
                      "--time-column A,B%s",
                      path, loader->first_tie_line, loader->ties,
                      only_dates ? "" : "; only if neither is so, --sort keeps the last row of each time");
    if (loader->ties)
        table_note(options, "%s:%zu: a time comes twice, and the later row counts (%zu in all)%s", path,
                   loader->first_tie_line, loader->ties,
                   loader->ties < 20 ? "; if the clocks went back then, give --timezone" : "");
    return OK;
}

static Status check_rows(const Loader *loader, Error *error) {
    for (const Group *group = loader->groups.items; group < loader->groups.items + loader->groups.count; group++) {
        TRY(time_reader_finish(&group->times, error));
        if (group->timeless > MAX(group->times.read / 10, ODD_ROWS))
            return refuse(error, "%s:%zu: this row has values but no time, as %zu rows do: fill the times in",
                          rows_path(loader->rows), group->first_timeless_line, group->timeless);
        if (group->timeless > group->times.unreadable)
            table_note(&loader->files->options, "%s:%zu: rows with values but no time are left out (%zu)",
                       rows_path(loader->rows), group->first_timeless_line, group->timeless);
    }
    const size_t unnamed = name_index_find(loader->sources_by_tag, NO_NAME);
    if (unnamed != NONE && loader->sources.items[unnamed].order.count > MAX(loader->values / 10, ODD_ROWS))
        return refuse(error, "%s: %zu rows have no tag in column '%.80s': fill the tags in", rows_path(loader->rows),
                      loader->sources.items[unnamed].order.count,
                      rows_header(loader->rows)->cells[loader->form.tags[0]]);
    if (loader->values)
        TRY(quality_scheme_check(&loader->form.quality, loader->rows, error));
    return check_ties(loader, error);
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
        Error losses;
        char **first_losses = &loader->files->series.items[feed->series].losses;
        if (!*first_losses && survey_check_losses(survey, loader->rows, series->name, &losses) != OK)
            *first_losses = text_copy(losses.message);
        survey_report(survey, loader->rows, series->name);
        if (series->kind == COLUMN_EMPTY || survey_kind(survey) == COLUMN_NUMBER)
            series->kind = survey_kind(survey);
    }
    return OK;
}

static Status add_group(Loader *loader, const ColumnGroup *columns, Error *error) {
    Group group = {.first_source = loader->sources.count, .knows_midnight = loader->files->options.has_day_start};
    const DateOrder order =
        loader->groups.count ? loader->groups.items[loader->groups.count - 1].times.order : DATES_UNKNOWN;
    TRY(time_reader_start(loader->rows, columns->time, order, &group.times, error));
    if (!loader->side_by_side)
        TRY(long_form_find(&group.times, &loader->form, error));
    if (loader->form.tag_count && loader->form.value != NONE)
        PUSH(loader->value_columns, loader->form.value);
    else
        TRY(list_value_columns(loader, &columns->time, columns->first, columns->end, error));
    if (loader->form.tag_count && loader->value_columns.count == 0)
        return refuse(error, "%s: no column is left to hold the values", rows_path(loader->rows));
    for (; !loader->form.tag_count && group.source_count < loader->value_columns.count; group.source_count++) {
        const size_t column = loader->value_columns.items[group.source_count];
        TRY(add_source(loader, rows_header(loader->rows)->cells[column], column, error));
        loader->sources.items[loader->sources.count - 1].has_quality =
            column + 1 < columns->end && !text_equal(loader->files->options.quality_column, "none") &&
            is_quality_of_previous(loader->rows, column + 1, loader->side_by_side);
    }
    PUSH(loader->groups, group);
    return OK;
}

static Status add_groups(Loader *loader, Error *error) {
    ColumnGroups found = {0};
    Status status = column_groups_find(loader->rows, &found, error);
    loader->side_by_side = found.count > 1;
    for (size_t i = 0; status == OK && i < found.count; i++)
        status = add_group(loader, &found.items[i], error);
    free(found.items);
    /* One file has one order of day and month, whichever column shows it. */
    for (Group *group = loader->groups.items; status == OK && group < loader->groups.items + loader->groups.count;
         group++) {
        group->times.order = loader->groups.items[loader->groups.count - 1].times.order;
        group->unread = group->times;
    }
    return status;
}

static Status load_table(Loader *loader, Error *error) {
    loader->sizes = NEW(size_t, rows_header(loader->rows)->count);
    TRY(add_groups(loader, error));
    TRY(load_rows(loader, error));
    TRY(check_rows(loader, error));
    return settle_numbers(loader, error);
}

Status history_load(HistoryFiles *files, const char *path, Error *error) {
    __attribute__((cleanup(loader_release))) Loader loader = {.files = files,
                                                              .first_feed = files->feeds.count,
                                                              .form.quality.column = NONE,
                                                              .sources_by_tag = name_index_create(),
                                                              .columns_by_name = name_index_create(),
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
