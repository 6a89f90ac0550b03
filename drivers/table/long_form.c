#include "drivers/table/long_form.h"

#include <errno.h>

#include "base/json.h"
#include "drivers/table/time_order.h"
#include "rows/names.h"

enum { MOST_COLUMNS = 8, ROWS_TO_JUDGE = 2000, CHANGES_TO_JUDGE = 20, NO_CODE = -1 };

#define TAG_NAMES "tag|tagname|tagid|varname|variable|variablename|valuename|valueid|itemid|pointname|tagpath|nodeid"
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

static void study_release(Study *study) {
    for (size_t i = 0; i < study->count; i++) {
        json_decref(study->columns[i].distinct);
        free(study->columns[i].previous);
    }
}

static int64_t code_of(const char *text) {
    char *end;
    errno = 0;
    const int64_t code = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return end == text || errno || (*end && !text_equal(end + 1, "0")) ? NO_CODE : code & UINT32_MAX;
}

/* OPC DA says good with 192, and PROFIBUS and WinCC with 128; the low bits add detail. */
static bool is_good_code(int64_t code) {
    return code >= 0 && code <= UINT16_MAX && (code & 0x80);
}

/* What OPC DA says for the kinds of bad and uncertain, beside its plain 0. */
static bool is_bad_code(int64_t code) {
    return code > 0 && code < 0x80 && code % 4 == 0;
}

static bool is_good_word(const char *text) {
    return strncasecmp(text, "good", 4) == 0 || is_one_of(text, "ok|gut|valid|true|normal");
}

static bool is_verdict(const char *text) {
    return is_good_word(text) || strncasecmp(text, "bad", 3) == 0 || code_of(text) == 128 || code_of(text) == 192;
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

static bool is_free(const LongForm *form, size_t column) {
    return column != form->tag && column != form->value && column != form->quality;
}

static size_t find_quality(const Study *study, const LongForm *form) {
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
static size_t count_values(const Study *study, const LongForm *form, size_t *found) {
    size_t count = 0;
    for (const Behaviour *column = study->columns; column < study->columns + study->count; column++)
        if (is_free(form, column->column) && column->looks == LOOKS_NUMBER) {
            *found = column->column;
            count++;
        }
    return count;
}

/* A product's name beside a measurement changes now and then, while the time goes on evenly. Tags take turns. */
static size_t find_tag(const Study *study, const LongForm *form) {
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

static Status take_named_columns(const Rows *rows, LongForm *form, Error *error) {
    const TableOptions *options = rows_options(rows);
    form->value = find_named(rows, VALUE_NAMES, NULL);
    if (options->value_column)
        TRY(rows_require(rows, options->value_column, &form->value, error));
    form->tag = find_named(rows, TAG_NAMES, form->value == NONE ? NULL : WEAK_TAG_NAMES);
    if (form->tag != NONE && rows_profile(rows, form->tag)->looks != LOOKS_TEXT &&
        (form->value == NONE || !is_one_of(rows_header(rows)->cells[form->tag], TAG_NAMES)))
        form->tag = NONE;
    if (options->tag_column)
        TRY(rows_require(rows, options->tag_column, &form->tag, error));
    form->quality = find_named(rows, QUALITY_NAMES, WEAK_QUALITY_NAMES);
    if (options->quality_column && !text_equal(options->quality_column, "none"))
        TRY(rows_require(rows, options->quality_column, &form->quality, error));
    return OK;
}

/* Lists the columns that are not times. False if a long form would not have so many, or has no place for tags. */
static bool start_study(const TimeReader *times, Study *study) {
    bool has_text = false;
    size_t numbers = 0;
    for (size_t i = 0; i < rows_header(times->rows)->count; i++) {
        const Looks looks = rows_profile(times->rows, i)->looks;
        if (i == times->date || i == times->clock || is_time_column(times->rows, i))
            continue;
        if (study->count == MOST_COLUMNS)
            return false;
        study->columns[study->count++] = (Behaviour){.column = i, .looks = looks, .distinct = json_object()};
        has_text |= looks == LOOKS_TEXT;
        numbers += looks == LOOKS_NUMBER;
    }
    return has_text && numbers >= 1 && numbers <= 3;
}

/* 0 is bad in OPC DA and good in OPC UA; 1 is good under "Validity" and bad under many a "Status". */
static Status settle_codes(Rows *rows, LongForm *form, Error *error) {
    const char *name = rows_header(rows)->cells[form->quality];
    form->one_is_good = strncasecmp(name, "valid", 5) == 0;
    int64_t rival = 0;
    bool zeros = false, ones = false, others_good = form->one_is_good;
    for (const Row *row = NULL; !others_good;) {
        TRY(rows_next(rows, &row, error));
        if (!row)
            break;
        const char *text = row->cells[form->quality];
        zeros |= code_of(text) == 0;
        ones |= code_of(text) == 1;
        rival = code_of(text) == 1 || is_bad_code(code_of(text)) ? code_of(text) : rival;
        others_good = is_good_word(text) || is_good_code(code_of(text));
    }
    rows_rewind(rows);
    if (!others_good && zeros && rival)
        return refuse(error, "%s: column '%.80s' holds 0 and %d, and 0 may mean good or bad: give --good-quality",
                      rows_path(rows), name, (int)rival);
    form->zero_is_good = !others_good && zeros;
    form->zero_is_bad = others_good;
    form->one_is_good |= !others_good && ones;
    return OK;
}

static Status find_columns(const TimeReader *times, LongForm *form, Error *error) {
    const TableOptions *options = rows_options(times->rows);
    __attribute__((cleanup(study_release))) Study study = {0};
    TRY(take_named_columns(times->rows, form, error));
    if (start_study(times, &study) || form->tag != NONE)
        TRY(study_rows(*times, form->tag == NONE, &study, error));
    if (form->quality == NONE)
        form->quality = find_quality(&study, form);
    if (form->tag == NONE)
        form->tag = find_tag(&study, form);
    if (form->tag != NONE && form->value == NONE && count_values(&study, form, &form->value) != 1)
        return refuse(
            error,
            "%s: column '%.80s' seems to name tags, but which column holds their values? Give --value-column, "
            "or --tag-column none if each column is a tag",
            rows_path(times->rows), rows_header(times->rows)->cells[form->tag]);
    if (form->tag == NONE && options->value_column)
        return refuse(error, "%s: --value-column needs --tag-column here", rows_path(times->rows));
    return OK;
}

Status long_form_find(const TimeReader *times, LongForm *form, Error *error) {
    const TableOptions *options = rows_options(times->rows);
    LongForm found = {.tag = NONE, .value = NONE, .quality = NONE, .good = options->good_quality};
    if (!text_equal(options->tag_column, "none"))
        TRY(find_columns(times, &found, error));
    if (found.tag == NONE || text_equal(options->quality_column, "none"))
        found.quality = NONE;
    if (found.quality != NONE && !found.good)
        TRY(settle_codes(times->rows, &found, error));
    *form = found;
    return OK;
}

static bool is_listed(const char *text, const char *list) {
    while (*list) {
        list += strspn(list, ", ");
        const size_t length = strcspn(list, ",");
        if (length == strlen(text) && strncasecmp(text, list, length) == 0)
            return true;
        list += length;
    }
    return false;
}

bool long_form_is_good(const LongForm *form, const Row *row) {
    const char *text = form->quality == NONE ? "" : row->cells[form->quality];
    if (!*text)
        return true;
    if (form->good)
        return is_listed(text, form->good);
    const int64_t code = code_of(text);
    if (code == NO_CODE)
        return is_good_word(text);
    return is_good_code(code) || (code == 0 && form->zero_is_good) || (code == 1 && form->one_is_good);
}
