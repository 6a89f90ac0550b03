#include "drivers/table/quality.h"

#include <errno.h>

#include "rows/names.h"

enum { NO_CODE = -1, FIRST_UA_FAULT = 0x40000000 };

static int64_t code_of(const char *text) {
    /* Nearly every code is a few plain digits, for which strtoll is slow. */
    int64_t plain = 0;
    size_t digits = 0;
    for (; digits < 9 && text[digits] >= '0' && text[digits] <= '9'; digits++)
        plain = plain * 10 + text[digits] - '0';
    if (digits && !text[digits])
        return plain;
    char *end;
    errno = 0;
    const int64_t code = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return end == text || errno || (*end && !text_equal(end + 1, "0")) ? NO_CODE : code & UINT32_MAX;
}

/* OPC DA says good with 192, and PROFIBUS and WinCC with 128; the low bits add detail. */
static bool is_good_code(int64_t code) {
    return code >= 0 && code <= UINT16_MAX && (code & 0x80);
}

/* Other codes of that range mean other things elsewhere: beside a 0 that is good, 133 is an initial value. */
static bool is_usual_good_code(int64_t code) {
    return is_good_code(code) && (code & 0x3f) == 0;
}

static bool is_good_word(const char *text) {
    return strncasecmp(text, "good", 4) == 0 || is_one_of(text, "ok|gut|valid|true|normal");
}

static bool is_bad_word(const char *text) {
    return strncasecmp(text, "bad", 3) == 0 || strncasecmp(text, "uncertain", 9) == 0 ||
           is_one_of(text, "invalid|false|error|schlecht");
}

bool is_verdict(const char *text) {
    return is_good_word(text) || strncasecmp(text, "bad", 3) == 0 || code_of(text) == 128 || code_of(text) == 192;
}

bool is_quality_of_previous(const Rows *rows, size_t column, bool may_be_bare) {
    const char *name = rows_header(rows)->cells[column], *value = rows_header(rows)->cells[column - 1];
    const ColumnProfile *profile = rows_profile(rows, column);
    if (profile->looks == LOOKS_NUMBER ? profile->high < 128 || profile->high > 255 : profile->looks != LOOKS_TEXT)
        return false;
    if (*value && strncasecmp(name, value, strlen(value)) == 0)
        name += strlen(value) + strspn(name + strlen(value), ".-/ ");
    else if (!may_be_bare)
        return false;
    return is_one_of(name, "quality|(quality)|qualitycode|qualität|qc|q") ||
           (profile->looks != LOOKS_NUMBER && is_one_of(name, "status"));
}

bool is_bad_verdict(const char *text) {
    const int64_t code = code_of(text);
    return code == NO_CODE ? is_bad_word(text) : !is_good_code(code);
}

/* 0 is bad in OPC DA and good in OPC UA; 1 is good under "Validity" and bad under many a "Status". */
Status quality_scheme_guess(Rows *rows, size_t column, QualityScheme *scheme, Error *error) {
    *scheme = (QualityScheme){.column = column, .listed = rows_options(rows)->good_quality};
    if (column == NONE || scheme->listed)
        return OK;
    scheme->is_validity = strncasecmp(rows_header(rows)->cells[column], "valid", 5) == 0;
    bool zeros = false, ones = false, others_good = scheme->is_validity;
    for (const Row *row = NULL; !others_good;) {
        TRY(rows_next(rows, &row, error));
        if (!row)
            break;
        const int64_t code = code_of(row->cells[column]);
        zeros |= code == 0;
        ones |= code == 1;
        others_good = code == NO_CODE ? is_good_word(row->cells[column]) : is_good_code(code);
    }
    rows_rewind(rows);
    scheme->zero_is_good = !others_good && zeros;
    scheme->zero_is_bad = others_good;
    scheme->one_is_good = scheme->is_validity || (!others_good && ones);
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

static void keep_first(ShortText *example, const char *text) {
    if (!example->text[0])
        snprintf(example->text, sizeof example->text, "%s", text);
}

bool quality_is_good(QualityScheme *scheme, const Row *row) {
    const char *text = scheme->column == NONE ? "" : row->cells[scheme->column];
    if (!*text || scheme->listed) {
        scheme->good += !*text;
        return !*text || is_listed(text, scheme->listed);
    }
    const int64_t code = code_of(text);
    const bool good = code == NO_CODE ? is_good_word(text)
                                      : is_good_code(code) || (code == 0 && scheme->zero_is_good) ||
                                            (code == 1 && scheme->one_is_good);
    const bool is_da_fault = code > 0 && code < 0x40 && code % 4 == 0;
    const bool plainly_bad = code == NO_CODE ? is_bad_word(text) : scheme->is_validity || is_da_fault;
    scheme->good += good;
    scheme->zeros += code == 0;
    scheme->plainly_good += good && (is_usual_good_code(code) || scheme->is_validity);
    if (code != 0 && code < FIRST_UA_FAULT && (code != NO_CODE || good))
        keep_first(&scheme->rival, text);
    if (!good && !plainly_bad && code < FIRST_UA_FAULT) {
        scheme->doubtful++;
        keep_first(&scheme->doubt, text);
    }
    return good;
}

Status quality_scheme_check(const QualityScheme *scheme, const Rows *rows, Error *error) {
    if (scheme->column == NONE || scheme->listed)
        return OK;
    const char *path = rows_path(rows), *name = rows_header(rows)->cells[scheme->column];
    if (scheme->zeros && scheme->rival.text[0] && !scheme->plainly_good && !scheme->is_validity)
        return refuse(error,
                      "%s: column '%.80s' holds 0 and %s, and 0 may mean good or bad: list the good ones with "
                      "--good-quality, or give --quality-column none if it is no quality",
                      path, name, scheme->rival.text);
    if (scheme->good == 0)
        return refuse(error, "%s: no row has a quality known as good in column '%.80s': give --good-quality", path,
                      name);
    if (scheme->doubtful > scheme->good)
        return refuse(error,
                      "%s: most rows have a quality such as '%s' in column '%.80s', which may mean good or bad: list "
                      "the good ones with --good-quality",
                      path, scheme->doubt.text, name);
    return OK;
}
