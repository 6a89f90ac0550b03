#include "drivers/table/number_survey.h"

#include "drivers/sample.h"

static void track_lowest(Extreme *extreme, double value) {
    if (extreme->count == 0 || value < extreme->value)
        *extreme = (Extreme){value, extreme->count ? extreme->value : INFINITY, 1};
    else if (value == extreme->value)
        extreme->count++;
    else if (value < extreme->next)
        extreme->next = value;
}

__attribute__((noinline)) static void add_unit(NumberSurvey *survey, const char *unit, size_t line) {
    if (survey->with_unit++ == 0) {
        survey->first_unit_line = line;
        snprintf(survey->unit, sizeof survey->unit, "%s", unit);
    } else if (!survey->other_unit[0] && !text_equal(unit, survey->unit)) {
        survey->first_unit_line = line;
        snprintf(survey->other_unit, sizeof survey->other_unit, "%s", unit);
    }
}

Cell survey_add(NumberSurvey *survey, const char *text, size_t line, const TableOptions *options) {
    Cell cell = cell_read_measure(text);
    if (cell.form == CELL_TEXT && is_missing_word(options, text))
        cell.form = CELL_NO_VALUE;
    const bool first = survey->forms[cell.form]++ == 0;
    if (!cell_is_number(cell)) {
        if (cell.form != CELL_EMPTY && !survey->first_text_line)
            survey->first_text_line = line;
        if (first && cell.form == CELL_TEXT)
            snprintf(survey->first_text, sizeof survey->first_text, "%s", text);
        return cell;
    }
    if (cell.unit_at)
        add_unit(survey, text + cell.unit_at, line);
    survey->numbers++;
    track_lowest(&survey->low, cell.value);
    track_lowest(&survey->high, -cell.value);
    if (cell.form < CELL_POINT_OR_GROUP) {
        survey->largest_sure = MAX(survey->largest_sure, fabs(cell.value));
    } else if (first) {
        survey->first_doubt[cell.form - CELL_POINT_OR_GROUP].value = cell.value;
        survey->first_doubt[cell.form - CELL_POINT_OR_GROUP].line = line;
    }
    return cell;
}

/* The odd "12x" among plain numbers is a slip, and 1A beside 2B is a code. A plain 0 needs no unit. */
static bool has_one_unit(const NumberSurvey *survey) {
    const size_t zeros = survey->low.value == 0 ? survey->low.count : 0;
    return !survey->other_unit[0] && survey->with_unit * 2 + zeros >= survey->numbers;
}

static size_t numbers_lost(const NumberSurvey *survey) {
    return has_one_unit(survey) ? 0 : survey->with_unit;
}

static bool holds_flags(const NumberSurvey *survey) {
    const bool only_bits =
        survey->numbers == survey->forms[CELL_WHOLE] && survey->low.value >= 0 && survey->high.value >= -1;
    return only_bits && survey->forms[CELL_FLAG] > survey->forms[CELL_TEXT];
}

ColumnKind survey_kind(const NumberSurvey *survey) {
    const size_t texts = survey->forms[CELL_TEXT] + numbers_lost(survey),
                 numbers = survey->numbers - numbers_lost(survey);
    if (holds_flags(survey))
        return COLUMN_NUMBER;
    if (numbers == 0)
        return texts ? COLUMN_TEXT : COLUMN_EMPTY;
    /* Whole numbers among names are codes, but fractions are measurements, even if the sensor was mostly down. */
    const bool fractions = survey->numbers > survey->forms[CELL_WHOLE];
    return numbers * (fractions ? 20 : 1) >= texts ? COLUMN_NUMBER : COLUMN_TEXT;
}

void survey_pool(NumberSurvey *file, const NumberSurvey *column) {
    for (size_t form = 0; form < CELL_FORM_COUNT && survey_kind(column) == COLUMN_NUMBER; form++)
        file->forms[form] += column->forms[form];
}

typedef enum { MARK_DECIMAL, MARK_GROUPS, MARK_UNCLEAR } MarkMeaning;

static MarkMeaning meaning_of(char mark, const NumberSurvey *column, const NumberSurvey *file,
                              const TableOptions *options) {
    if (options->decimal_mark)
        return mark == options->decimal_mark ? MARK_DECIMAL : MARK_GROUPS;
    const NumberSurvey *evidence = column->forms[CELL_POINT] || column->forms[CELL_COMMA] ? column : file;
    const size_t own = evidence->forms[mark == '.' ? CELL_POINT : CELL_COMMA];
    const size_t other = evidence->forms[mark == '.' ? CELL_COMMA : CELL_POINT];
    if (own > 0)
        return own >= other ? MARK_DECIMAL : MARK_UNCLEAR;
    if (other == 0)
        return mark == '.' && options->delimiter != ';' ? MARK_DECIMAL : MARK_UNCLEAR;
    /* One cell typed with the other mark must not multiply a column by a thousand, nor the other way round. */
    const size_t doubts = column->forms[mark == '.' ? CELL_POINT_OR_GROUP : CELL_COMMA_OR_GROUP];
    const bool well_attested = file->forms[mark == '.' ? CELL_COMMA : CELL_POINT] * 4 >= doubts;
    const bool fits = column->largest_sure == 0 || column->largest_sure >= 100;
    const bool usual = options->delimiter != (mark == '.' ? ',' : ';');
    return well_attested && fits && usual ? MARK_GROUPS : MARK_UNCLEAR;
}

Status survey_settle(const NumberSurvey *column, const NumberSurvey *file, const Rows *rows, const char *name,
                     NumberStyle *style, Error *error) {
    bool groups[2] = {false, false};
    for (size_t i = 0; i < 2; i++) {
        const MarkMeaning meaning = meaning_of(".,"[i], column, file, rows_options(rows));
        groups[i] = meaning == MARK_GROUPS;
        if (meaning != MARK_UNCLEAR || !column->first_doubt[i].line || survey_kind(column) != COLUMN_NUMBER)
            continue;
        const long digits = lround(column->first_doubt[i].value * 1000);
        return refuse(error,
                      "%s:%zu: '%ld%c%03ld' in column '%.80s' may mean %s or %ld, and the file does not show which: "
                      "name its decimal mark with --decimal point or --decimal comma",
                      rows_path(rows), column->first_doubt[i].line, digits / 1000, ".,"[i], labs(digits % 1000), name,
                      number_text(column->first_doubt[i].value).text, digits);
    }
    *style = (NumberStyle){groups[0], groups[1], holds_flags(column), has_one_unit(column)};
    return OK;
}

Status survey_check_losses(const NumberSurvey *survey, const Rows *rows, const char *name, Error *error) {
    if (survey->other_unit[0] && survey->with_unit * 4 >= survey->numbers)
        return refuse(error, "%s:%zu: column '%.80s' has numbers in '%s' and in '%s': export it in one unit",
                      rows_path(rows), survey->first_unit_line, name, survey->unit, survey->other_unit);
    const size_t texts = survey->forms[CELL_TEXT],
                 read = survey->numbers + (holds_flags(survey) ? survey->forms[CELL_FLAG] : 0);
    if (texts > read)
        return refuse(error,
                      "%s:%zu: most of column '%.80s' is text, such as '%s', where numbers are needed (%zu of %zu "
                      "cells)%s",
                      rows_path(rows), survey->first_text_line, name, survey->first_text, texts, texts + read,
                      strpbrk(survey->first_text, "0123456789")
                          ? ": export it as plain numbers"
                          : ". If that text means \"no value\", say so with --missing TEXT");
    return OK;
}

/* `sign` undoes the negation of the high extreme. */
static bool looks_like_code(const Extreme *extreme, const Extreme *opposite, double sign) {
    const double gap = extreme->next - extreme->value, range_of_rest = -opposite->value - extreme->next;
    if (!isfinite(gap))
        return is_fault_code(sign * extreme->value);
    if (is_fault_code(sign * extreme->value))
        return gap > 0.2 * range_of_rest || (extreme->value < 0 && extreme->next >= 0);
    return extreme->count >= 3 && extreme->value != 0 && range_of_rest > 0 && gap > 10 * range_of_rest;
}

static void report_code(const Extreme *extreme, const Extreme *opposite, double sign, const Rows *rows,
                        const char *name) {
    const ShortText code = number_text(sign * extreme->value);
    if (looks_like_code(extreme, opposite, sign) && !is_missing_code(rows_options(rows), sign * extreme->value))
        table_note(rows_options(rows),
                   "%s: '%.80s' is %s in %zu row%s, far from its other values: if that means \"no value\", "
                   "give --missing %s",
                   rows_path(rows), name, code.text, extreme->count, extreme->count == 1 ? "" : "s", code.text);
}

void survey_report(const NumberSurvey *survey, const Rows *rows, const char *name) {
    if (survey_kind(survey) != COLUMN_NUMBER || survey->numbers == 0)
        return;
    const size_t texts = survey->forms[CELL_TEXT] + survey->forms[CELL_NO_VALUE] + numbers_lost(survey) +
                         (holds_flags(survey) ? 0 : survey->forms[CELL_FLAG]);
    if (texts)
        table_note(rows_options(rows), "%s:%zu: '%.80s' has text instead of a number in %zu row%s, taken as missing",
                   rows_path(rows), survey->first_text_line ? survey->first_text_line : survey->first_unit_line, name,
                   texts, texts == 1 ? "" : "s");
    report_code(&survey->low, &survey->high, 1, rows, name);
    if (isfinite(survey->low.next))
        report_code(&survey->high, &survey->low, -1, rows, name);
}
