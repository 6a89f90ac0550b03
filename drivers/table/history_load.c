#include "drivers/table/day_end.h"
#include "drivers/table/history_loader.h"

static void loader_release(Loader *loader) {
    rows_destroy(loader->rows);
    name_index_destroy(loader->sources_by_tag);
    name_index_destroy(loader->columns_by_name);
    for (size_t i = 0; i < loader->sources.count; i++)
        free(loader->sources.items[i].tag);
    free(loader->sources.items);
    free(loader->groups.items);
    free(loader->value_columns.items);
    free(loader->tag.items);
}

static const char *text_of(const Source *source, const Row *row) {
    const char *text = row->cells[source->column];
    return source->has_quality && *text && is_bad_verdict(row->cells[source->column + 1]) ? "Bad" : text;
}

static Status add_entry(Loader *loader, const Row *row, Time time, size_t first, size_t count, EntryKind kind,
                        Error *error) {
    Source *sources = count ? loader->sources.items + first : NULL;
    size_t size = sizeof(Entry);
    for (size_t i = 0; i < count; i++) {
        sources[i].text = text_of(&sources[i], row);
        size += sources[i].size = strlen(sources[i].text) + 1;
    }
    void *room = NULL;
    TRY(spool_add(loader->files->spool, time, size, &room, error));
    Entry *entry = room;
    *entry = (Entry){(uint32_t)(loader->first_feed + first), (uint16_t)count, (uint16_t)kind};
    char *end = entry->cells;
    for (size_t i = 0; i < count; i++) {
        const char *text = sources[i].text;
        end = mempcpy(end, text, sources[i].size);
        if (kind == ENTRY_VALUES)
            survey_add(&sources[i].survey, text, row->line, &loader->files->options);
    }
    loader->span = (FileSpan){MIN(loader->span.first, time), MAX(loader->span.last, time)};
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

static Status add_wide_row(Loader *loader, Group *group, const Row *row, const Stamp *stamp, Error *error) {
    const Time time = time_order_choose(&group->order, stamp, false);
    if (group->source_count)
        TRY(loader_follow_labels(loader, &loader->sources.items[group->first_source], &group->order, row, time, error));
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
        TRY(loader_add_tag(loader, tag, error));
    }
    Source *source = &loader->sources.items[first];
    const Time time = choose_long_time(&group->order, &source->order, stamp);
    if (loader->form.label_count)
        TRY(loader_follow_labels(loader, source, &source->order, row, time, error));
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

static Status load_table(Loader *loader, Error *error) {
    TRY(loader_add_groups(loader, error));
    TRY(load_rows(loader, error));
    TRY(loader_check_rows(loader, error));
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
    files->span = (FileSpan){MIN(files->span.first, loader.span.first), MAX(files->span.last, loader.span.last)};
    return OK;
}
