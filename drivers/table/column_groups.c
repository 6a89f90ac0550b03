#include "drivers/table/column_groups.h"

#include "base/text.h"
#include "rows/names.h"

static const char *name_of(const Rows *rows, size_t column) {
    return rows_header(rows)->cells[column];
}

static bool is_spacer(const Rows *rows, size_t column) {
    return !*name_of(rows, column) && rows_profile(rows, column)->looks == LOOKS_EMPTY;
}

/* A second "Time" counts even if it is empty so far or cannot be read, so that its series does not get the first's. */
static bool starts_group(const Rows *rows, size_t column, const ColumnGroups *groups) {
    const Looks looks = rows_profile(rows, column)->looks;
    if (may_be_row_time(rows, column))
        return looks != LOOKS_CLOCK;
    if (looks == LOOKS_NUMBER || !is_time_name(name_of(rows, column)))
        return false;
    for (size_t i = 0; i < rows_header(rows)->count && groups->count < 2; i++) {
        const size_t length = strcspn(name_of(rows, i), ".0123456789");
        if (may_be_row_time(rows, i) && length && strncmp(name_of(rows, i), name_of(rows, column), length) == 0)
            return true;
    }
    return groups->count >= 2;
}

/* Each time column starts a group, or ends one if the table ends with a time and does not start with one. */
static void split_at_times(const Rows *rows, ColumnGroups *groups) {
    const size_t width = rows_header(rows)->count;
    for (size_t i = 0; i < width; i++) {
        const Looks looks = rows_profile(rows, i)->looks;
        const TimeColumns before =
            groups->count ? groups->items[groups->count - 1].time : time_columns_of(rows, 0, NONE);
        if (looks == LOOKS_CLOCK && before.clock != NONE && before.clock != i)
            PUSH(*groups, (ColumnGroup){time_columns_of(rows, before.date, i), i, i + 1});
        if (!starts_group(rows, i, groups))
            continue;
        const bool has_clock = i + 1 < width && rows_profile(rows, i + 1)->looks == LOOKS_CLOCK;
        PUSH(*groups, (ColumnGroup){time_columns_of(rows, i, has_clock ? i + 1 : NONE), i, i + 1 + has_clock});
    }
    const bool trailing = groups->count && groups->items[0].first > 0 && groups->items[groups->count - 1].end == width;
    for (size_t i = 0; i < groups->count; i++) {
        ColumnGroup *group = &groups->items[i];
        group->first = i ? group[-1].end : 0;
        group->end = trailing ? group->end : i + 1 < groups->count ? group[1].first : width;
    }
}

static size_t own_column(const ColumnGroup *group) {
    return group->time.clock == NONE ? group->time.date : group->time.clock;
}

static size_t first_value(const Rows *rows, const ColumnGroup *group) {
    for (size_t i = group->first; i < group->end; i++)
        if (!is_time_column(rows, i) && !time_columns_include(&group->time, i) && !is_spacer(rows, i))
            return i;
    return NONE;
}

/* "Time" and "Time.1", or "Glue Time" and "Speed Time" beside "Glue Value" and "Speed Value". */
static char *bare_time_name(const Rows *rows, const ColumnGroup *group) {
    char *name = column_key(name_of(rows, own_column(group))), *kept = name;
    AUTO_FREE char *value = column_key(name_of(rows, first_value(rows, group)));
    for (const char *word = name; *word;) {
        const size_t length = strcspn(word, " ._-()[]0123456789");
        if (length && !memmem(value, strlen(value), word, length))
            kept = (char *)memmove(kept, word, length) + length;
        word += MAX(length, 1);
    }
    *kept = '\0';
    return name;
}

static bool look_alike(const Rows *rows, const ColumnGroups *groups) {
    AUTO_FREE char *first = bare_time_name(rows, &groups->items[0]);
    for (const ColumnGroup *group = groups->items + 1; group < groups->items + groups->count; group++) {
        AUTO_FREE char *name = bare_time_name(rows, group);
        if (!text_equal(name, first) && !is_spacer(rows, group->first - 1))
            return false;
    }
    return true;
}

/* A column such as a batch's start mostly repeats itself, which a series' own times do not. */
static bool may_be_own_times(const Rows *rows, const ColumnGroup *group) {
    const ColumnProfile *profile = rows_profile(rows, own_column(group));
    return profile->repeats * 2 < profile->filled;
}

Status column_groups_find(const Rows *rows, ColumnGroups *groups, Error *error) {
    const TableOptions *options = rows_options(rows);
    split_at_times(rows, groups);
    bool have_values = groups->count > 1;
    const ColumnGroup *rival = NULL;
    for (const ColumnGroup *group = groups->items; have_values && group < groups->items + groups->count; group++) {
        have_values = first_value(rows, group) != NONE;
        rival = !rival && group > groups->items && may_be_own_times(rows, group) ? group : rival;
    }
    if (have_values && (text_equal(options->time_column, "each") || look_alike(rows, groups)))
        return OK;
    if (have_values && rival && !options->time_column && !options->date_column)
        return refuse(error,
                      "%s: several columns hold times, such as '%.80s' and '%.80s'. If each series has its own, give "
                      "--time-column each; if one is the time of the whole row, name it with --time-column",
                      rows_path(rows), name_of(rows, own_column(groups->items)), name_of(rows, own_column(rival)));
    ColumnGroup whole = {.end = rows_header(rows)->count};
    TRY(time_columns_find(rows, NULL, &whole.time, error));
    groups->count = 0;
    PUSH(*groups, whole);
    return OK;
}
