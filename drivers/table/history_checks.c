#include <xxhash.h>

#include "drivers/table/history_loader.h"

enum { ODD_ROWS = 3, ROWS_TO_SHOW_TURNS = 8 };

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

Status loader_follow_labels(Loader *loader, Source *source, const TimeOrder *order, const Row *row, Time time,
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

Status loader_check_rows(const Loader *loader, Error *error) {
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
