#include "rows/dates.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

#include "rows/cell.h"

enum { FIRST_YEAR = 1970, LAST_YEAR = 2199 };

typedef struct {
    const char *format;
    DateOrder order;
    bool unusual;
} Spelling;

static const Spelling spellings[] = {
    {"%Y-%m-%d", DATES_UNKNOWN, false},     {"%Y/%m/%d", DATES_UNKNOWN, false},
    {"%Y.%m.%d", DATES_UNKNOWN, false},     {"%Y年%m月%d日", DATES_UNKNOWN, false},
    {"%Y-%b-%d", DATES_UNKNOWN, false},     {"%d %b %Y", DATES_UNKNOWN, false},
    {"%d-%b-%Y", DATES_UNKNOWN, false},     {"%d/%b/%Y", DATES_UNKNOWN, false},
    {"%d. %b %Y", DATES_UNKNOWN, false},    {"%b %d, %Y", DATES_UNKNOWN, false},
    {"%b %d %Y", DATES_UNKNOWN, false},     {"%d.%m.%Y", DATES_DAY_FIRST, false},
    {"%d/%m/%Y", DATES_DAY_FIRST, false},   {"%d-%m-%Y", DATES_DAY_FIRST, false},
    {"%m/%d/%Y", DATES_MONTH_FIRST, false}, {"%m-%d-%Y", DATES_MONTH_FIRST, false},
    {"%m.%d.%Y", DATES_MONTH_FIRST, true},  {"%y-%m-%d", DATES_YEAR_FIRST, false},
    {"%y/%m/%d", DATES_YEAR_FIRST, true},   {"%y.%m.%d", DATES_YEAR_FIRST, true},
};

static bool is_digit_at(const char *text) {
    return isdigit((unsigned char)*text);
}

bool midnight_of(struct tm fields, Time *date) {
    if (fields.tm_year < FIRST_YEAR - 1900 || fields.tm_year > LAST_YEAR - 1900)
        return false;
    const int day = fields.tm_mday, month = fields.tm_mon;
    const Time midnight = (Time)timegm(&fields) * SECOND;
    if (fields.tm_mday != day || fields.tm_mon != month)
        return false;
    *date = midnight;
    return true;
}

static const char *read_spelling(const char *text, const char *format, Time *date) {
    struct tm fields = {0};
    const char *rest = strptime(text, format, &fields);
    if (!rest || is_digit_at(rest) || *rest == ':')
        return NULL;
    const int year = fields.tm_year + 1900;
    if (year < 100 && format[1] != 'Y' && is_digit_at(rest - 2))
        fields.tm_year = year < 70 ? year + 100 : year;
    return midnight_of(fields, date) ? rest : NULL;
}

static const char *read_bare_date(const char *text, DateOrder order, bool insist, Time *date) {
    const char *rest = strspn(text, "0123456789") == 8 && text[8] ? read_spelling(text, "%Y%m%d", date) : NULL;
    for (const Spelling *spelling = spellings; !rest && spelling < spellings + COUNT_OF(spellings); spelling++)
        if (spelling->order == DATES_UNKNOWN || (spelling->order == order && (insist || !spelling->unusual)))
            rest = read_spelling(text, spelling->format, date);
    return rest;
}

const char *date_read(const char *text, DateOrder order, bool insist, Time *date) {
    const char *after_weekday = isalpha((unsigned char)*text) ? strptime(text, "%a", &(struct tm){0}) : NULL;
    return read_bare_date(after_weekday ? after_weekday + strspn(after_weekday, "., ") : text, order, insist, date);
}

/* Takes `fewest` to two digits, or returns -1. */
static int take_digits(const char **text, int fewest) {
    int value = 0, count = 0;
    for (; count < 2 && is_digit_at(*text); count++)
        value = value * 10 + *(*text)++ - '0';
    return count >= fewest ? value : -1;
}

static bool take_word(const char **text, const char *word) {
    const bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static Duration take_fraction(const char **text) {
    const bool marked = **text == '.' || **text == ',' || (**text == ':' && strspn(*text + 1, "0123456789") == 3);
    Duration fraction = 0;
    if (marked && is_digit_at(*text + 1))
        *text = fraction_read(*text + 1, &fraction);
    return fraction;
}

bool offset_read(const char *text, WrittenTime *time) {
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"Z", 0}, {"UTC", 0}, {"GMT", 0}, {"CET", 1}, {"CEST", 2}, {"EET", 2}, {"EEST", 3}};
    time->has_offset = *text != '\0';
    time->offset = 0;
    if (!time->has_offset)
        return true;
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        if (strcasecmp(text, zones[i].name) == 0) {
            time->offset = zones[i].hours * HOUR;
            return true;
        }
    if (!take_word(&text, "UTC"))
        take_word(&text, "GMT");
    struct tm zone = {0};
    const char *rest = strptime(text, "%z", &zone);
    time->offset = zone.tm_gmtoff * SECOND;
    return rest && !*rest && llabs(time->offset) <= 14 * HOUR;
}

/* Returns what follows the time of day, or NULL. */
static const char *take_clock(const char *text, bool may_be_compact, WrittenTime *time) {
    const bool compact =
        may_be_compact && text[0] && text[1] && is_digit_at(text + 2) && strspn(text, "0123456789") == 6;
    int hour = take_digits(&text, 1);
    const char separator = *text;
    if (hour < 0 || (!compact && separator != ':' && separator != '.'))
        return NULL;
    text += !compact;
    const int minute = take_digits(&text, 2);
    const bool has_seconds = compact || *text == separator;
    text += has_seconds && !compact;
    const int second = has_seconds ? take_digits(&text, 2) : 0;
    const Duration fraction = has_seconds ? take_fraction(&text) : 0;
    if (minute < 0 || minute > 59 || second < 0 || second > 60 || (separator == '.' && !has_seconds))
        return NULL;
    if (*text && *text != 'Z') {
        text += strspn(text, " ");
        take_word(&text, "\u202f");
        const bool afternoon = take_word(&text, "PM") || take_word(&text, "p.m.");
        if (afternoon || take_word(&text, "AM") || take_word(&text, "a.m.")) {
            if (hour > 12)
                return NULL;
            hour = hour % 12 + (afternoon ? 12 : 0);
        }
        text += strspn(text, " ");
    }
    time->clock = hour * HOUR + minute * MINUTE + second * SECOND + fraction;
    time->has_clock = true;
    return time->clock <= DAY ? text : NULL;
}

static bool take_dash(const char **text) {
    const bool taken = take_word(text, "-") || take_word(text, "–") || take_word(text, "~") || take_word(text, "to ");
    *text += strspn(*text, " ");
    return taken;
}

/* Whether the text is a dash and a second time, which may have a date. */
static bool ends_period(const char *text) {
    if (!take_dash(&text))
        return false;
    WrittenTime end;
    const char *rest = take_clock(text, false, &end);
    for (DateOrder order = DATES_DAY_FIRST; order <= DATES_YEAR_FIRST && !(rest && !*rest); order++) {
        rest = date_read(text, order, true, &end.date);
        rest = rest && *rest ? take_clock(rest + 1, false, &end) : NULL;
    }
    return rest && !*rest;
}

static bool read_clock(const char *text, bool may_be_compact, WrittenTime *time) {
    const char *rest = take_clock(text, may_be_compact, time);
    if (!rest)
        return false;
    time->period = PERIOD_NO;
    if (!*rest || (*rest == 'Z' && !rest[1]))
        return offset_read(rest, time);
    const bool is_offset = offset_read(rest, time) && time->offset % (15 * MINUTE) == 0;
    const bool has_seconds = rest - text > (ptrdiff_t)strlen("06:00 ");
    time->period = is_offset && *rest == '-' ? PERIOD_UNLIKELY : PERIOD_NO;
    if ((is_offset && has_seconds) || !ends_period(rest))
        return is_offset;
    /* No zone is behind UTC by more than 12 hours, or by a quarter. */
    time->has_offset = is_offset && time->offset >= -12 * HOUR && time->offset % (30 * MINUTE) == 0;
    time->period = time->has_offset ? PERIOD_MAYBE : PERIOD_YES;
    return true;
}

double hour_period_read(const char *text) {
    const int from = take_digits(&text, 1);
    text += strspn(text, " ");
    if (from < 0 || from > 24 || !take_dash(&text))
        return NAN;
    const int to = take_digits(&text, 1);
    return to >= 0 && to <= 24 && !*text ? (double)from : (double)NAN;
}

bool clock_read(const char *text, WrittenTime *time) {
    return read_clock(text, false, time);
}

bool clock_read_after_date(const char *rest, WrittenTime *time) {
    const size_t separators = *rest == 'T' || (*rest == ' ' && is_digit_at(rest + 1)) ? 1 : strspn(rest, " ,_-t");
    return !*rest || (separators && read_clock(rest + separators, true, time));
}

/* Its last digit limits a serial number, so take the roundest time that it can stand for. */
static Time from_serial(double days, size_t decimals) {
    const double exact = (days - SERIAL_OF_1970) * (double)DAY;
    const double leeway = MAX(pow(10, -(double)decimals) * (double)DAY / 2, 2);
    for (Duration unit = MINUTE; unit >= SECOND; unit /= 60)
        if (fabs(remainder(exact, (double)unit)) <= leeway)
            return llround(exact / (double)unit) * unit;
    return llround(exact / (double)MILLISECOND) * MILLISECOND;
}

bool numeric_time_read(const char *text, WrittenTime *time) {
    const double number = cell_read(text).value;
    const size_t digits = strspn(text, "0123456789");
    if (!text[digits] && (digits == 8 || digits == 12 || digits == 14)) {
        struct tm fields = {0};
        const char *rest = strptime(text,
                                    digits == 8    ? "%Y%m%d"
                                    : digits == 12 ? "%Y%m%d%H%M"
                                                   : "%Y%m%d%H%M%S",
                                    &fields);
        *time = (WrittenTime){.has_clock = digits > 8};
        if (!rest || *rest || !midnight_of(fields, &time->date))
            return false;
        time->clock = time->date % DAY;
        time->date -= time->clock;
        return true;
    }
    /* Each range runs from 1990 to 2100, so that counters and durations are not taken for times. */
    Time moment = NO_TIME;
    const bool serial = number >= 32874 && number < 73051;
    if (serial)
        moment = from_serial(number, text[digits] ? strlen(text + digits + 1) : 0);
    for (int64_t per_second = 1; per_second <= 1000000000; per_second *= 1000)
        if (number >= 631152000 * (double)per_second && number < 4102444800 * (double)per_second)
            moment = llround(number * ((double)SECOND / (double)per_second));
    *time = (WrittenTime){time_floor(moment, DAY), moment % DAY, !serial || moment % DAY != 0, !serial, 0, PERIOD_NO};
    return moment != NO_TIME;
}
