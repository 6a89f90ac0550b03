#include "rows/names.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "base/text.h"

static bool is_ascii(const char *text) {
    while (*text && isascii(*text))
        text++;
    return !*text;
}

static wchar_t half_width(wchar_t letter) {
    return letter >= L'！' && letter <= L'～' ? letter - L'！' + L'!' : letter;
}

/* The programs run in the C locale, which knows the cases of ASCII alone. */
static char *lower_case(const char *name) {
    const locale_t unicode = is_ascii(name) ? NULL : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const locale_t before = uselocale(unicode);
    const size_t size = strlen(name) + 1;
    AUTO_FREE wchar_t *letters = NEW(wchar_t, size);
    char *lowered = NEW(char, size * 2);
    const size_t count = mbstowcs(letters, name, size);
    for (size_t i = 0; count != NONE && i < count; i++)
        letters[i] = letters[i] == L'\u00a0' ? L' ' : (wchar_t)towlower((wint_t)half_width(letters[i]));
    if (count == NONE || wcstombs(lowered, letters, size * 2 - 1) == NONE)
        memcpy(lowered, name, size);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return lowered;
}

char *column_key(const char *name) {
    char *key = lower_case(name), *end = key;
    for (const char *letter = key; *letter; letter++)
        if (!isspace((unsigned char)*letter))
            *end++ = *letter;
        else if (end > key && end[-1] != ' ')
            *end++ = ' ';
    end[end > key && end[-1] == ' ' ? -1 : 0] = '\0';
    for (char *space = key; (space = strchr(space, ' '));)
        *space = '_';
    return key;
}

bool column_names_match(const char *a, const char *b) {
    AUTO_FREE char *key_a = column_key(a), *key_b = column_key(b);
    return text_equal(key_a, key_b);
}

static size_t count_matches(const char *name, const char *const *names, size_t count, size_t *found) {
    size_t matches = 0;
    for (int exact = 1; exact >= 0 && !matches; exact--)
        for (size_t i = 0; i < count; i++)
            if (exact ? text_equal(name, names[i]) : column_names_match(name, names[i])) {
                *found = i;
                matches++;
            }
    return matches;
}

size_t column_find(const char *name, const char *const *names, size_t count) {
    size_t found = NONE;
    return count_matches(name, names, count, &found) == 1 ? found : NONE;
}

Status column_require(const char *path, const char *name, const char *const *names, size_t count, size_t *column,
                      Error *error) {
    size_t found = NONE;
    const size_t matches = count_matches(name, names, count, &found);
    if (matches > 1)
        return refuse(error, "%s: %zu columns are called '%.80s': rename all but one", path, matches, name);
    if (matches == 1) {
        *column = found;
        return OK;
    }
    char list[600] = "";
    size_t listed = 0;
    for (size_t used = 0; listed < count && used < sizeof list - 70; listed++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%.60s", listed ? ", " : "", names[listed]);
    return refuse(error, "%s: no column is called '%.80s'; the columns are %s%s", path, name, list,
                  listed < count ? " and more" : "");
}

bool is_one_of(const char *text, const char *words) {
    char word[40] = "";
    size_t length = 0;
    for (; *text && length < sizeof word; text++)
        if (*text != ' ' && *text != '_' && *text != ':')
            word[length++] = (char)tolower((unsigned char)*text);
    while (*words) {
        const size_t span = strcspn(words, "|");
        if (span == length && memcmp(words, word, length) == 0)
            return true;
        words += span + (words[span] == '|');
    }
    return false;
}

bool is_time_name(const char *name) {
    AUTO_FREE char *bare = text_format("%.*s", (int)strcspn(name, "([.0123456789"), name);
    return is_one_of(bare, "time|timestamp|datetime|date|date/time|ts|timems|timestampms|timeutc|unixtime|epoch|"
                           "timestring|tstamp|localtime|localtimestamp|zeit|zeitstempel|zeitpunkt|datum|uhrzeit|czas|"
                           "fecha|hora|heure|时间|日期");
}

ShortText heading_take_units(char *heading) {
    ShortText units = {""};
    for (char *open = heading; (open = strpbrk(open, "([")) && strpbrk(open, ")]");) {
        const size_t length = strcspn(open + 1, ")]");
        snprintf(units.text, sizeof units.text, "%.*s", (int)length, open + 1);
        memset(open, ' ', length + 2);
    }
    return units;
}
