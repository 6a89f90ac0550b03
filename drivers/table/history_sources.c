#include "drivers/table/column_groups.h"
#include "drivers/table/history_loader.h"
#include "rows/names.h"

enum { MAX_SERIES = 50000 };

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

Status loader_add_tag(Loader *loader, const char *tag, Error *error) {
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

Status loader_add_groups(Loader *loader, Error *error) {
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
