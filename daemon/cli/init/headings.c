#include "daemon/cli/init/headings.h"

#include <ctype.h>

#include "base/text.h"
#include "rows/heading.h"
#include "rows/names.h"

enum { LONGEST_NAME = 80, LONGEST_UNITS = 24 };

static char *trimmed(Arena *arena, const char *text, size_t length) {
    while (length && isspace((unsigned char)*text))
        text++, length--;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return memcpy(arena_allocate(arena, length + 1, 1), text, length);
}

/* Round brackets also hold remarks, as in "TS (24 h)", and square ones an array's index. */
static bool is_units(const char *text, char bracket) {
    if (!*text || strlen(text) > LONGEST_UNITS || isdigit((unsigned char)*text))
        return false;
    return bracket == '[' || strchr(text, '/') || looks_like_unit(text) ||
           is_one_of(text, "a|c|v|m|n|kn|t|g|l|psi|ppm");
}

Label heading_label(Arena *arena, const char *heading) {
    for (const char *open = heading; (open = strpbrk(open, "[(")); open++) {
        const char *close = strchr(open, *open == '[' ? ']' : ')');
        if (!close)
            break;
        char *units = trimmed(arena, open + 1, (size_t)(close - open - 1));
        if (open == heading || !is_units(units, *open))
            continue;
        AUTO_FREE char *rest = text_format("%s%s", trimmed(arena, heading, (size_t)(open - heading)), close + 1);
        return (Label){arena_text(arena, rest), text_equal(units, "-") ? NULL : units};
    }
    return (Label){arena_text(arena, heading), NULL};
}

static bool is_letter(char byte) {
    return isalpha((unsigned char)byte) || !isascii(byte);
}

/* Moves `*text` past its next run of letters or of digits, and returns a copy of that, or NULL. Free it. */
static char *next_word(const char **text) {
    const char *start = *text;
    while (*start && !is_letter(*start) && !isdigit((unsigned char)*start))
        start++;
    if (!*start)
        return NULL;
    const char *end = start + 1;
    while (is_letter(*start) ? is_letter(*end) && !(islower((unsigned char)end[-1]) && isupper((unsigned char)*end))
                             : isdigit((unsigned char)*end))
        end++;
    *text = end;
    AUTO_FREE char *word = text_format("%.*s", (int)(end - start), start);
    return column_key(word);
}

bool heading_has(const char *heading, const char *words) {
    for (;;) {
        AUTO_FREE char *word = next_word(&heading);
        if (!word || is_one_of(word, words))
            return word != NULL;
    }
}

char *heading_without(Arena *arena, const char *heading, const char *words) {
    char *rest = arena_allocate(arena, 3 * strlen(heading) + 1, 1), *end = rest;
    for (char *word; (word = next_word(&heading)); free(word))
        if (!is_one_of(word, words))
            end = stpcpy(stpcpy(end, end > rest ? "_" : ""), word);
    return rest;
}

bool is_plain_name(const char *text) {
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '.')
        end++;
    return isalpha((unsigned char)*text) && !*end && end - text <= LONGEST_NAME;
}

/* Lower case, with an underscore for each run of other signs than letters and digits. */
static char *simplified(const char *label) {
    char *name = column_key(label), *end = name;
    for (const char *byte = name; *byte; byte++) {
        const bool starts_letter = ((unsigned char)*byte & 0xC0) != 0x80;
        if (starts_letter && end - name >= LONGEST_NAME)
            break;
        if (is_letter(*byte) || isdigit((unsigned char)*byte))
            *end++ = *byte;
        else if (end > name && end[-1] != '_')
            *end++ = '_';
    }
    end[end > name && end[-1] == '_' ? -1 : 0] = '\0';
    return name;
}

const char *name_for(Arena *arena, const char *label, NameIndex *taken) {
    AUTO_FREE char *simple = is_plain_name(label) ? text_copy(label) : simplified(label);
    const char *stem = arena_text(arena, *simple ? simple : "unnamed"), *name = stem;
    /* A name's entry counts its uses, so that the next free number is found at once. */
    for (size_t uses; name_index_find(taken, name) != NONE;) {
        name_index_set(taken, stem, uses = name_index_find(taken, stem) + 1);
        AUTO_FREE char *numbered = text_format("%s_%zu", stem, uses);
        name = arena_text(arena, numbered);
    }
    name_index_set(taken, name, 1);
    return name;
}
