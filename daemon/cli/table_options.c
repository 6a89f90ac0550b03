#include "daemon/cli/table_options.h"

#include <unistd.h>

#include "rows/time_pattern.h"

const Option table_option_list[] = {
    {"timezone", "ZONE", "the zone of times without an offset, such as Europe/Warsaw"},
    {"missing", "VALUE", "a number or a text that means \"no value\", such as -200; may repeat"},
    {"sheet", "NAME", "the sheet of a workbook that has several; FILE.xlsx#NAME says it for one file"},
    {"encoding", "NAME", "the files' encoding, such as windows-1252 or UTF-16 (default UTF-8)"},
    {"delimiter", "CHARACTER", "what stands between cells, or 'tab' (default: as the file shows)"},
    {"decimal", "point|comma", "the decimal mark, where 1,234 leaves it open"},
    {"dates", "dmy|mdy|ymd", "the order of day, month and year, where 01/02/2027 leaves it open"},
    {"header-line", "N", "the line with the column names"},
    {"time-column", "NAME", "the column with the time, or A,B,... for its parts; 'each' if each series has its own"},
    {"time-format", "PATTERN", "a strptime pattern, such as '%d %m %Y %H:%M', for times that are not recognised"},
    {"day-starts", "HH:MM", "when a production day starts, if the hours after midnight keep the date before"},
    {"date-column", "NAME", "the column with the date, where it has its own"},
    {"sort", NULL, "accept a history whose rows are out of order or share times"},
    {"tag-column", "NAME", "long form: the column with the tags' names, or A,B; 'none' for the wide form"},
    {"value-column", "NAME", "long form: the column with the values"},
    {"quality-column", "NAME", "long form: the column with the quality, or 'none'"},
    {"good-quality", "LIST", "long form: the qualities that are good, such as 0 or 128,192"},
    {"logged", "cyclic|on-change", "whether a history's values hold until the next row"},
    {"spacing", "DURATION", "the history's usual time between rows"},
    {"reported-after", "DURATION", "how long after sampling results were known, if a lab sheet does not say"},
    {0}};

/* The choice's place among `words`, from 1; 0 if the option was not given. */
static Status read_choice(const Invocation *invocation, const char *name, const char *const words[3], size_t *choice,
                          Error *error) {
    const char *text = option_text(invocation, name);
    const size_t found = text ? text_find(text, words, 3) : NONE;
    if (text && found == NONE)
        return refuse(error, "--%s takes %s%s%s or %s, not '%s'", name, words[0], words[2] ? ", " : "",
                      words[2] ? words[1] : "", words[2] ? words[2] : words[1], text);
    *choice = text ? found + 1 : 0;
    return OK;
}

static Status read_choices(const Invocation *invocation, TableOptions *options, Error *error) {
    size_t decimal = 0, dates = 0, logged = 0;
    TRY(read_choice(invocation, "decimal", (const char *[3]){"point", "comma"}, &decimal, error));
    TRY(read_choice(invocation, "dates", (const char *[3]){"dmy", "mdy", "ymd"}, &dates, error));
    TRY(read_choice(invocation, "logged", (const char *[3]){"cyclic", "on-change"}, &logged, error));
    options->decimal_mark = "\0.,"[decimal];
    options->date_order = (DateOrder)dates;
    options->logging = (Logging)logged;
    return OK;
}

static Status read_delimiter(const char *text, char *delimiter, Error *error) {
    if (text_equal(text, "tab") || text_equal(text, "\\t"))
        text = "\t";
    if (text && (strlen(text) != 1 || strchr("\"\r\n", text[0])))
        return refuse(error, "--delimiter takes one character or 'tab', not '%s'", text);
    *delimiter = text ? text[0] : '\0';
    return OK;
}

static Status read_missing(const Invocation *invocation, TableOptions *options, Error *error) {
    const char *text;
    for (size_t i = 0; (text = option_repeat(invocation, "missing", i)); i++) {
        if (i == MAX_MISSING_CODES)
            return refuse(error, "--missing can be given at most %d times", MAX_MISSING_CODES);
        if (number_parse(text, &options->missing[options->missing_count]))
            options->missing_count++;
        else if (text[strspn(text, "0123456789+-.,; ")] || !strpbrk(text, "0123456789"))
            options->missing_words[options->missing_word_count++] = text;
        else
            return refuse(error, "--missing takes one number or text, not '%s': it may repeat", text);
    }
    return OK;
}

static Status read_time_options(const Invocation *invocation, TableOptions *options, Error *error) {
    const char *start = option_text(invocation, "day-starts");
    WrittenTime time = {0};
    if (start && (!clock_read(start, &time) || time.has_offset || time.clock >= DAY))
        return refuse(error, "--day-starts takes a time of day, such as 06:00, not '%s'", start);
    options->has_zone = option_given(invocation, "timezone");
    options->has_day_start = start != NULL;
    options->day_start = time.clock;
    options->time_format = option_text(invocation, "time-format");
    return options->time_format ? time_pattern_check(options->time_format, error) : OK;
}

Status invocation_table_options(const Invocation *invocation, TableOptions *options, Error *error) {
    TableOptions read = {.encoding = option_text(invocation, "encoding"),
                         .sheet = option_text(invocation, "sheet"),
                         .date_column = option_text(invocation, "date-column"),
                         .time_column = option_text(invocation, "time-column"),
                         .tag_column = option_text(invocation, "tag-column"),
                         .value_column = option_text(invocation, "value-column"),
                         .quality_column = option_text(invocation, "quality-column"),
                         .good_quality = option_text(invocation, "good-quality"),
                         .sort = option_given(invocation, "sort"),
                         .has_reported_after = option_given(invocation, "reported-after"),
                         .notes = stderr};
    TRY(read_choices(invocation, &read, error));
    TRY(read_delimiter(option_text(invocation, "delimiter"), &read.delimiter, error));
    TRY(read_missing(invocation, &read, error));
    TRY(read_time_options(invocation, &read, error));
    TRY(option_count(invocation, "header-line", (Range){1, 1e9}, &read.header_line, error));
    TRY(option_duration(invocation, "spacing", &read.spacing, error));
    TRY(option_duration(invocation, "reported-after", &read.reported_after, error));
    if (option_given(invocation, "spacing") && read.spacing < MILLISECOND)
        return refuse(error, "--spacing must be at least 1ms");
    *options = read;
    return OK;
}

const char *lab_option_split(const char *option, char **name) {
    const char *equals = access(option, F_OK) == 0 ? NULL : strchr(option, '=');
    *name = equals ? text_format("%.*s", (int)(equals - option), option) : NULL;
    return equals ? equals + 1 : option;
}
