#include "drivers/table/long_form.h"

#include "base/json.h"
#include "drivers/table/time_order.h"
#include "rows/names.h"

enum { MOST_COLUMNS = 8, ROWS_TO_JUDGE = 2000, CHANGES_TO_JUDGE = 20 };

#define TAG_NAMES                                                                                                      \
    "tag|tagname|tagid|varname|variable|variablename|valuename|valueid|itemid|pointname|tagpath|nodeid|field"
#define WEAK_TAG_NAMES "name|item|point|signal|sensor|parameter|channel|metric|id|key"
#define VALUE_NAMES "value|varvalue|realvalue|val|tagvalue|pointvalue|reading|wert|wartosc|wartość|valor|valeur|值"
#define QUALITY_NAMES "quality|qualitycode|validity|valid|qc|qualität|qualitaet|jakość|质量"
#define WEAK_QUALITY_NAMES "status|statuscode|q"

typedef struct {
    size_t column;
    Looks looks;
    json_t *distinct;
    char *previous;
    size_t changes;
    size_t restarts; /* changes at which the time stands still or turns round */
    size_t verdicts; /* words such as "good" and "bad", and OPC's codes for good */
    size_t bits;     /* 0 or 1 */
} Behaviour;

typedef struct {
    Behaviour columns[MOST_COLUMNS];
    size_t count, rows, even_steps;
} Study;

/* Any may be NONE. */
typedef struct {
    size_t tag, value, quality;
} Roles;

static void study_release(Study *study) {
    for (size_t i = 0; i < study->count; i++) {
        json_decref(study->columns[i].distinct);
        free(study->columns[i].previous);
    }
}

static void observe(Behaviour *behaviour, const char *text, bool time_restarts) {
    behaviour->verdicts += is_verdict(text);
    behaviour->bits += text_equal(text, "0") || text_equal(text, "1");
    if (behaviour->looks != LOOKS_TEXT || text_equal(text, behaviour->previous))
        return;
    behaviour->changes += behaviour->previous != NULL;
    behaviour->restarts += time_restarts;
    json_object_set_new_nocheck(behaviour->distinct, text, json_null());
    free(behaviour->previous);
    behaviour->previous = text_copy(text);
}

/* A file that is sorted by tag shows its form only when the first tag ends, so this may have to read far. */
static Status study_rows(TimeReader times, bool read_far, Study *study, Error *error) {
    TimeOrder order = {0};
    for (size_t most_changes = 0; study->rows < ROWS_TO_JUDGE || (read_far && most_changes < CHANGES_TO_JUDGE);) {
        const Row *row = NULL;
        Stamp stamp;
        TRY(rows_next(times.rows, &row, error));
        if (!row)
            break;
        TRY(time_reader_read(&times, row, &stamp, error));
        if (stamp.count == 0)
            continue;
        const Time time = time_order_choose(&order, &stamp, true);
        const bool ties = order.count && time == order.last;
        study->even_steps += order.count && !ties && time - order.last == order.step;
        const bool restarts = !time_order_add(&order, time) || ties;
        study->rows++;
        for (Behaviour *column = study->columns; column < study->columns + study->count; column++) {
            observe(column, row->cells[column->column], restarts);
            most_changes = MAX(most_changes, column->changes);
            read_far &= column->restarts == 0;
        }
    }
    rows_rewind(times.rows);
    return OK;
}

static size_t find_named(const Rows *rows, const char *names, const char *weak_names) {
    for (size_t i = 0; i < rows_header(rows)->count; i++)
        if (is_one_of(rows_header(rows)->cells[i], names))
            return i;
    return weak_names ? find_named(rows, weak_names, NULL) : NONE;
}

static bool is_free(const Roles *form, size_t column) {
    return column != form->tag && column != form->value && column != form->quality;
}

static size_t find_quality(const Study *study, const Roles *form) {
    size_t numbers = form->value != NONE, bits = NONE;
    for (const Behaviour *column = study->columns; column < study->columns + study->count; column++) {
        if (!is_free(form, column->column))
            continue;
        numbers += column->looks == LOOKS_NUMBER;
        bits = column->bits == study->rows ? column->column : bits;
        if (column->verdicts * 2 > study->rows)
            return column->column;
    }
    return numbers == 2 ? bits : NONE;
}

/* How many columns could hold the values, and the last of them. */
static size_t count_values(const Study *study, const Roles *form, size_t *found) {
    size_t count = 0;
    for (const Behaviour *column = study->columns; column < study->columns + study->count; column++)
        if (is_free(form, column->column) && column->looks == LOOKS_NUMBER) {
            *found = column->column;
            count++;
        }
    return count;
}

/* A product's name beside a measurement changes now and then, while the time goes on evenly. Tags take turns. */
static size_t find_tag(const Study *study, const Roles *form) {
    const Behaviour *busiest = NULL;
    for (const Behaviour *column = study->columns; column < study->columns + study->count; column++)
        if (is_free(form, column->column) && column->changes > (busiest ? busiest->changes : 0))
            busiest = column;
    size_t value = NONE;
    if (!busiest || (form->value == NONE && count_values(study, form, &value) > 1 && busiest->restarts == 0))
        return NONE;
    const bool take_turns = busiest->changes * 2 >= study->rows &&
                            json_object_size(busiest->distinct) * 2 <= study->rows &&
                            (form->value != NONE || study->even_steps * 2 < study->rows);
    return take_turns || busiest->restarts * 3 >= busiest->changes ? busiest->column : NONE;
}

static Status take_named_columns(const Rows *rows, size_t named_tag, Roles *form, Error *error) {
    const TableOptions *options = rows_options(rows);
    form->value = find_named(rows, VALUE_NAMES, NULL);
    if (options->value_column)
        TRY(rows_require(rows, options->value_column, &form->value, error));
    form->tag = find_named(rows, TAG_NAMES, form->value == NONE ? NULL : WEAK_TAG_NAMES);
    if (form->tag != NONE && rows_profile(rows, form->tag)->looks != LOOKS_TEXT &&
        (form->value == NONE || !is_one_of(rows_header(rows)->cells[form->tag], TAG_NAMES)))
        form->tag = NONE;
    form->tag = named_tag == NONE ? form->tag : named_tag;
    form->quality = find_named(rows, QUALITY_NAMES, WEAK_QUALITY_NAMES);
    if (options->quality_column && !text_equal(options->quality_column, "none"))
        TRY(rows_require(rows, options->quality_column, &form->quality, error));
    return OK;
}

/* InfluxDB numbers its series, which is neither a value nor a quality. */
static bool is_influx_table(const Rows *rows, size_t column) {
    return column && text_equal(rows_header(rows)->cells[column], "table") &&
           text_equal(rows_header(rows)->cells[column - 1], "result");
}

/* Lists the columns that are not times. False if a long form would not have so many, or has no place for tags. */
static bool start_study(const TimeReader *times, const LongForm *named, Study *study) {
    bool has_text = false;
    size_t numbers = 0;
    for (size_t i = 0; i < rows_header(times->rows)->count; i++) {
        const Looks looks = rows_profile(times->rows, i)->looks;
        if (time_columns_include(&times->columns, i) || is_time_column(times->rows, i) ||
            long_form_names_tags(named, i) || is_influx_table(times->rows, i))
            continue;
        if (study->count == MOST_COLUMNS)
            return false;
        study->columns[study->count++] = (Behaviour){.column = i, .looks = looks, .distinct = json_object()};
        has_text |= looks == LOOKS_TEXT;
        numbers += looks == LOOKS_NUMBER;
    }
    return has_text && numbers >= 1 && numbers <= 3;
}

static Status find_columns(const TimeReader *times, const LongForm *named, Roles *form, Error *error) {
    const TableOptions *options = rows_options(times->rows);
    __attribute__((cleanup(study_release))) Study study = {0};
    TRY(take_named_columns(times->rows, named->tag_count ? named->tags[0] : NONE, form, error));
    if (start_study(times, named, &study) || form->tag != NONE)
        TRY(study_rows(*times, form->tag == NONE, &study, error));
    if (form->quality == NONE)
        form->quality = find_quality(&study, form);
    if (form->tag == NONE)
        form->tag = find_tag(&study, form);
    size_t value = NONE;
    if (form->tag != NONE && form->value == NONE && count_values(&study, form, &value) == 1)
        form->value = value;
    if (form->tag != NONE && form->value == NONE && !named->tag_count) {
        const char *name = rows_header(times->rows)->cells[form->tag];
        return refuse(error,
                      "%s: column '%.80s' seems to name tags, but which column holds their values? Give "
                      "--value-column if one does, or --tag-column '%.80s' if each row has several values of one "
                      "machine, or --tag-column none if it names no tags",
                      rows_path(times->rows), name, name);
    }
    if (form->tag == NONE && options->value_column)
        return refuse(error, "%s: --value-column needs --tag-column here", rows_path(times->rows));
    return OK;
}

bool long_form_names_tags(const LongForm *form, size_t column) {
    for (size_t i = 0; i < form->tag_count; i++)
        if (form->tags[i] == column)
            return true;
    return false;
}

/* A row's own number, or a second measurement, takes too many values to be a label. */
static void list_labels(const TimeReader *times, Looks looks, LongForm *form) {
    for (size_t i = 0; i < rows_header(times->rows)->count && form->label_count < MAX_LABELS; i++) {
        const ColumnProfile *profile = rows_profile(times->rows, i);
        if (profile->looks == looks && (looks == LOOKS_TEXT || profile->distinct <= MAX(profile->filled / 2, 2)) &&
            i != form->value && i != form->quality.column && !long_form_names_tags(form, i) &&
            !time_columns_include(&times->columns, i) && !is_time_column(times->rows, i))
            form->labels[form->label_count++] = i;
    }
}

Status long_form_find(const TimeReader *times, LongForm *form, Error *error) {
    const TableOptions *options = rows_options(times->rows);
    const bool wide = text_equal(options->tag_column, "none");
    LongForm found = {0};
    Roles roles = {NONE, NONE, NONE};
    if (options->tag_column && !wide)
        TRY(rows_require_list(times->rows, options->tag_column, found.tags, MAX_TAG_COLUMNS, &found.tag_count, error));
    if (!wide)
        TRY(find_columns(times, &found, &roles, error));
    if (found.tag_count == 0 && roles.tag != NONE)
        found.tags[found.tag_count++] = roles.tag;
    found.value = roles.value;
    const bool has_quality = found.tag_count && !text_equal(options->quality_column, "none");
    TRY(quality_scheme_guess(times->rows, has_quality ? roles.quality : NONE, &found.quality, error));
    list_labels(times, LOOKS_TEXT, &found);
    if (found.tag_count && found.value != NONE)
        list_labels(times, LOOKS_NUMBER, &found);
    *form = found;
    return OK;
}
