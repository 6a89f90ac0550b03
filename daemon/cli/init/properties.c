#include "daemon/cli/init/properties.h"

#include <ctype.h>
#include <math.h>

#include "daemon/cli/init/sheet_columns.h"
#include "drivers/table/lab_sheet.h"
#include "rows/names.h"

/* Long rather than short, since a result that is taken as known too soon flatters a replay. */
#define GUESSED_DELAY (4 * HOUR)
#define GUESSED_LONG_DELAY (28 * HOUR)
#define WORDS_FOR_SLOW_TESTS "swelling|swell|ts|quellung|dickenquellung|formaldehyde|formaldehyd|hcho|perforator"

#define WORDS_FOR_MEAN "mean|avg|average|mittel|mittelwert|mw|średnia"
#define WORDS_FOR_LOW "min|minimum|low|lower|lsl"
#define WORDS_FOR_HIGH "max|maximum|high|upper|usl"
#define WORDS_FOR_LIMIT WORDS_FOR_LOW "|" WORDS_FOR_HIGH "|limit|spec|required|grenzwert"
#define WORDS_FOR_STATISTIC WORDS_FOR_LIMIT "|sd|std|stdev|stddev|deviation|cv|range|count|target|nominal|soll"
#define WORDS_FOR_BOOKKEEPING                                                                                          \
    WORDS_FOR_ORDER "|" WORDS_FOR_STACK "|shift|schicht|zmiana|line|press|linie|batch|lot|week|operator|id|no|nr|"     \
                    "number|specimen|entry"
#define WORDS_FOR_VALUE "value|result|specimen|reading|piece|wert|messwert|wynik"

enum { MOST_PROPERTIES = 64 };

/* The specimens of one property, or its one column. */
typedef struct {
    const char *label;
    SheetColumn *columns[MAX_SPECIMENS];
    size_t count;
} Group;

typedef struct {
    Draft *draft;
    LabTable table;
    ARRAY(Group) groups;
    ARRAY(const char *) passed_over;
} Finder;

static bool holds_numbers(const SheetColumn *column) {
    return !column->taken && column->number_count && column->number_count * 2 >= column->filled;
}

static double median_of(const Finder *finder, const SheetColumn *column) {
    /* Of the first nine numbers, which a slip or two do not move. */
    double first[9];
    size_t count = 0;
    for (size_t row = 0; row < finder->table.row_count && count < COUNT_OF(first); row++) {
        if (isnan(column->numbers[row]))
            continue;
        size_t place = count++;
        for (; place && first[place - 1] > column->numbers[row]; place--)
            first[place] = first[place - 1];
        first[place] = column->numbers[row];
    }
    return count ? first[count / 2] : NAN;
}

/* The column whose label is the first's, with `mark` for its `length` bytes at `at`. A spare one may be empty. */
static SheetColumn *next_specimen(const Finder *finder, const SheetColumn *first, size_t at, size_t length,
                                  const char *mark) {
    const char *label = first->label.label;
    AUTO_FREE char *wanted = text_format("%.*s%s%s", (int)at, label, mark, label + at + length);
    for (SheetColumn *column = finder->table.columns; column < finder->table.columns + finder->table.column_count;
         column++)
        if (!column->taken && strcasecmp(column->label.label, wanted) == 0) {
            const double ratio = median_of(finder, column) / median_of(finder, first);
            return ratio < 0.33 || ratio > 3 ? NULL : column;
        }
    return NULL;
}

/* The columns that count on from the 1, 01 or lone letter a at `at` in the first's label. */
static Group group_from(const Finder *finder, SheetColumn *first, size_t at) {
    const char *label = first->label.label, *start = label + at;
    const size_t digits = strspn(start, "0123456789"), length = MAX(digits, 1);
    const bool counts =
        digits ? (!at || !isdigit((unsigned char)start[-1])) && strspn(start, "0") == digits - 1 &&
                     start[digits - 1] == '1'
               : at && tolower((unsigned char)*start) == 'a' && strchr(" _-(", start[-1]) && strchr(" )", start[1]);
    Group group = {.label = label, .columns = {first}, .count = 1};
    for (; counts && group.count < MAX_SPECIMENS; group.count++) {
        AUTO_FREE char *mark =
            digits ? text_format("%0*zu", (int)digits, group.count + 1) : text_format("%c", (int)('a' + group.count));
        if (!(group.columns[group.count] = next_specimen(finder, first, at, length, mark)))
            break;
    }
    if (group.count == 1)
        return group;
    while (at && strchr(" _-.#(", label[at - 1]))
        at--;
    const char *after = start + length + strspn(start + length, at ? ")" : "). _-");
    group.label = draft_text(finder->draft, "%.*s%s", (int)at, label, after);
    return group;
}

static void find_specimens(Finder *finder) {
    for (size_t i = 0; i < finder->table.column_count; i++) {
        SheetColumn *first = &finder->table.columns[i];
        Group best = {.count = 1};
        for (size_t at = 0; holds_numbers(first) && first->label.label[at]; at++) {
            const Group group = group_from(finder, first, at);
            best = group.count >= best.count ? group : best;
        }
        for (size_t k = 0; best.count > 1 && k < best.count; k++)
            best.columns[k]->taken = true;
        if (best.count > 1)
            PUSH(finder->groups, best);
    }
}

static bool is_mean_of(const Finder *finder, const SheetColumn *column, const Group *group) {
    size_t agreeing = 0;
    for (size_t row = 0; row < finder->table.row_count; row++) {
        double sum = 0, count = 0;
        for (size_t i = 0; i < group->count; i++)
            if (!isnan(group->columns[i]->numbers[row]))
                sum += group->columns[i]->numbers[row], count++;
        agreeing += fabs(column->numbers[row] * count - sum) < 0.02 * fabs(sum);
    }
    return agreeing >= column->number_count * 9 / 10 && agreeing;
}

/* Its value for each product, such as a limit or a nominal thickness; NULL if it varies within one. */
static json_t *value_by_product(const Finder *finder, const SheetColumn *column) {
    const SheetColumn *products = finder->table.product;
    AUTO(json_t) values = json_object();
    for (size_t row = 0; products && row < finder->table.row_count; row++) {
        if (isnan(column->numbers[row]) || !*products->cells[row])
            continue;
        const double known = json_get_number(values, products->cells[row]);
        if (!isnan(known) && known != column->numbers[row])
            return NULL;
        json_object_set_new(values, products->cells[row], json_real(column->numbers[row]));
    }
    return json_object_size(values) && column->number_count >= json_object_size(values) + 5 ? TAKE(values) : NULL;
}

/* Why a column of numbers that stands alone is no property, or NULL. */
static const char *why_no_property(const Finder *finder, const SheetColumn *column) {
    for (size_t i = 0; i < finder->groups.count; i++)
        if (finder->groups.items[i].count > 1 && is_mean_of(finder, column, &finder->groups.items[i]))
            return "a mean";
    if (heading_has(column->label.label, WORDS_FOR_STATISTIC))
        return "a limit or a statistic";
    if (column->whole && (heading_has(column->heading, WORDS_FOR_BOOKKEEPING "|" WORDS_FOR_PRODUCT) ||
                          (column->rising && column->number_count > 8)))
        return "a serial number or a code";
    AUTO(json_t) by_product = value_by_product(finder, column);
    return by_product || (column->distinct == 1 && column->filled > 5) ? "fixed for each product" : NULL;
}

static void find_single_columns(Finder *finder) {
    for (SheetColumn *column = finder->table.columns; column < finder->table.columns + finder->table.column_count;
         column++) {
        const char *reason = holds_numbers(column) ? why_no_property(finder, column) : "text";
        const char *label = column->label.label;
        if (column->taken || !column->filled)
            continue;
        if (reason)
            PUSH(finder->passed_over, draft_text(finder->draft, "%s (%s)", column->heading, reason));
        else
            PUSH(finder->groups, (Group){heading_has(label, WORDS_FOR_MEAN)
                                             ? heading_without(finder->draft->arena, label, WORDS_FOR_MEAN)
                                             : label,
                                         {column},
                                         1});
    }
}

static bool is_about(const Finder *finder, const char *heading, const char *role_words, const char *label) {
    Arena *arena = finder->draft->arena;
    return text_equal(heading_without(arena, heading, role_words), heading_without(arena, label, role_words));
}

/* The property's own column, or else the one that names no property. */
static TextList find_report(const Finder *finder, const char *label) {
    static const char words[] = WORDS_FOR_REPORT "|date|time|at|on|am|datum|zeit|utc";
    TextList general = {0};
    for (size_t i = 0; i < finder->table.reports.count; i++) {
        const TextList report = finder->table.reports.items[i];
        if (is_about(finder, report.items[0], words, label))
            return report;
        if (!general.count && is_about(finder, report.items[0], words, ""))
            general = report;
    }
    return general;
}

/* From columns such as "IB min" that are fixed for each product, unlike the least of the specimens. */
static json_t *find_limits(const Finder *finder, const char *label) {
    json_t *limits = json_object();
    for (const SheetColumn *column = finder->table.columns; column < finder->table.columns + finder->table.column_count;
         column++) {
        const char *heading = column->label.label, *product;
        const bool low = heading_has(heading, WORDS_FOR_LOW);
        if (low == heading_has(heading, WORDS_FOR_HIGH) || !is_about(finder, heading, WORDS_FOR_LIMIT, label))
            continue;
        AUTO(json_t) values = value_by_product(finder, column);
        json_t *value;
        json_object_foreach (values, product, value) {
            if (!json_object_get(limits, product))
                json_object_set_new(limits, product, json_object());
            json_object_set(json_object_get(limits, product), low ? "low" : "high", value);
        }
    }
    return limits;
}

static DraftProperty property_of(const Finder *finder, const Group *group, const char *label,
                                 const TableOptions *options) {
    const LabTable *table = &finder->table;
    DraftProperty property = {.units = group->columns[0]->label.units,
                              .sheet = table->path,
                              .lab = {.time_columns = table->cut,
                                      .reported_columns = find_report(finder, label),
                                      .product_column = table->product ? table->product->heading : NULL,
                                      .id_column = table->id ? table->id->heading : NULL,
                                      .reported_after = options->has_reported_after ? options->reported_after : -1},
                              .limits = find_limits(finder, label)};
    ARENA_RESERVE(finder->draft->arena, property.lab.value_columns, group->count);
    for (size_t i = 0; i < group->count; i++)
        PUSH(property.lab.value_columns, group->columns[i]->heading);
    property.delay_guessed = !property.lab.reported_columns.count && !options->has_reported_after;
    if (property.delay_guessed)
        property.lab.reported_after = heading_has(label, WORDS_FOR_SLOW_TESTS) ? GUESSED_LONG_DELAY : GUESSED_DELAY;
    return property;
}

static void tell_property(Draft *draft, const DraftProperty *property) {
    const TextList *values = &property->lab.value_columns;
    const char *columns = values->count == 1 ? draft_text(draft, "the column %s", values->items[0])
                                             : draft_text(draft, "%zu specimens, %s to %s", values->count,
                                                          values->items[0], values->items[values->count - 1]);
    const char *known = property->lab.reported_columns.count
                            ? draft_text(draft, "as %s says", property->lab.reported_columns.items[0])
                            : draft_text(draft, "after %s%s", duration_text(property->lab.reported_after).text,
                                         property->delay_guessed ? ", which is a GUESS" : "");
    draft_guess(draft, "property", "%s: %zu results in %s; known %s", property->name, property->results.count, columns,
                known);
    size_t together = 0;
    for (size_t i = 1; i < property->results.count; i++)
        together += property->results.items[i].sampled == property->results.items[i - 1].sampled;
    if (together * 3 > property->results.count)
        draft_guess(draft, "to do",
                    "Many rows of %s share a cut time. If each is a specimen, put a board's specimens in one row; if "
                    "each is a board, give its time of day",
                    property->name);
}

static Status add_property(Finder *finder, DraftProperty found, const char *label, const TableOptions *options,
                           Error *error) {
    Draft *draft = finder->draft;
    AUTO(json_t) limits = found.limits;
    AUTO(NameIndex) none = name_index_create();
    AUTO(NameIndex) names = name_index_create();
    const char *name = name_for(draft->arena, label, none);
    for (size_t i = 0; i < draft->properties.count; i++) {
        const DraftProperty *known = &draft->properties.items[i];
        if (known->sheet != found.sheet && text_equal(known->name, name))
            return refuse(
                error, "%s has the property '%s' again. Give one sheet of each kind, or name it as in --lab NAME=SHEET",
                found.sheet, name);
        name_index_set(names, known->name, 1);
    }
    if (draft->properties.count == MOST_PROPERTIES)
        return refuse(error,
                      "%s: more than the limit of %d properties; is it the lab's sheet? --ignore leaves a column out",
                      found.sheet, MOST_PROPERTIES);
    found.name = name_for(draft->arena, label, names);
    found.limits = TAKE(limits);
    PUSH(draft->properties, found);
    DraftProperty *property = &draft->properties.items[draft->properties.count - 1];
    TRY(lab_sheet_read(property->sheet, &property->lab, draft->properties.count - 1, options, &property->results, NULL,
                       error));
    tell_property(draft, property);
    return OK;
}

/* A sheet with a row for each test: the first group holds every property's values. */
static Status add_tests(Finder *finder, const Group *group, const TableOptions *options, Error *error) {
    Arena *arena = finder->draft->arena;
    const LabTable *table = &finder->table;
    AUTO(NameIndex) seen = name_index_create();
    for (size_t row = 0; row < table->row_count; row++) {
        const char *test = table->test->cells[row];
        AUTO_FREE char *key = column_key(test);
        if (!*test || isnan(group->columns[0]->numbers[row]) || name_index_find(seen, key) != NONE)
            continue;
        name_index_set(seen, arena_text(arena, key), row);
        const Label label = heading_label(arena, test);
        DraftProperty property = property_of(finder, group, label.label, options);
        property.units = table->units && *table->units->cells[row] ? table->units->cells[row] : label.units;
        ARENA_RESERVE(arena, property.lab.only, 1);
        PUSH(property.lab.only, (LabFilter){table->test->heading, arena_text(arena, test)});
        TRY(add_property(finder, property, label.label, options, error));
    }
    return OK;
}

static void tell_sheet(const Finder *finder) {
    Draft *draft = finder->draft;
    const LabTable *table = &finder->table;
    draft_guess(draft, "lab sheet", "%s: cut time in %s, product in %s, id in %s", table->path,
                table->cut.count ? draft_list(draft, (const char *const *)table->cut.items, table->cut.count)
                                 : "its time columns",
                table->product ? table->product->heading : "no column", table->id ? table->id->heading : "no column");
    if (finder->passed_over.count)
        draft_guess(draft, "lab sheet", "No property: %s",
                    draft_list(draft, finder->passed_over.items, finder->passed_over.count));
}

static int compare_places(const void *left, const void *right) {
    const Group *a = left, *b = right;
    return (a->columns[0] > b->columns[0]) - (a->columns[0] < b->columns[0]);
}

Status draft_add_properties(Draft *draft, const char *path, const char *name, const TableOptions *options,
                            Error *error) {
    Finder finder = {.draft = draft};
    TRY(lab_table_read(draft, path, options, &finder.table, error));
    ARENA_RESERVE(draft->arena, finder.groups, finder.table.column_count);
    ARENA_RESERVE(draft->arena, finder.passed_over, finder.table.column_count);
    find_specimens(&finder);
    find_single_columns(&finder);
    if (!finder.groups.count)
        return refuse(error, "%s: no column holds results%s%s", path, finder.passed_over.count ? "; there are " : "",
                      draft_list(draft, finder.passed_over.items, finder.passed_over.count));
    if (name && (finder.groups.count > 1 || finder.table.test))
        return refuse(error, "%s may hold several properties, so give it without '%.80s='", path, name);
    qsort(finder.groups.items, finder.groups.count, sizeof(Group), compare_places);
    tell_sheet(&finder);
    for (const Group *group = finder.groups.items; group < finder.groups.items + finder.groups.count; group++) {
        const bool is_general = !*heading_without(draft->arena, group->label, WORDS_FOR_VALUE);
        const char *label = name ? name : is_general ? "lab" : group->label;
        if (finder.table.test && (is_general || finder.groups.count == 1))
            TRY(add_tests(&finder, group, options, error));
        else
            TRY(add_property(&finder, property_of(&finder, group, label, options), label, options, error));
    }
    return OK;
}
