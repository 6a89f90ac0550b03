#include "config/mistakes.h"

#include <ctype.h>
#include <stdarg.h>

#include "base/text.h"
#include "config/size_limits.h"

enum { MOST_TOLD = 200, LONGEST_COMPARED = 64, MOST_EDITS = 2, MOST_LISTED = 30 };

_Static_assert(1 + MAX_TAG_LISTS + MAX_LINES <= MAX_FILES, "each line may have a specification sheet");

typedef struct {
    Place place;
    size_t order;
    char *message;
} Mistake;

struct Mistakes {
    ARRAY(char *) files;
    ARRAY(Mistake) told;
    size_t count;
    bool overflowed;
};

Mistakes *mistakes_create(const char *path) {
    Mistakes *mistakes = NEW(Mistakes, 1);
    mistakes_add_file(mistakes, path);
    return mistakes;
}

void mistakes_destroy(Mistakes *mistakes) {
    if (!mistakes)
        return;
    for (size_t i = 0; i < mistakes->files.count; i++)
        free(mistakes->files.items[i]);
    for (size_t i = 0; i < mistakes->told.count; i++)
        free(mistakes->told.items[i].message);
    free(mistakes->files.items);
    free(mistakes->told.items);
    free(mistakes);
}

unsigned mistakes_add_file(Mistakes *mistakes, const char *path) {
    PUSH(mistakes->files, text_copy(path));
    return (unsigned)mistakes->files.count - 1;
}

const char *mistakes_file(const Mistakes *mistakes, Place place) {
    return mistakes->files.items[place.file];
}

Place place_at(unsigned file, size_t line) {
    return (Place){.line = MIN(line, LAST_LINE) & LAST_LINE, .file = file & (MAX_FILES - 1)};
}

static int compare_places(Place a, Place b) {
    return a.file != b.file ? (int)a.file - (int)b.file : (int)a.line - (int)b.line;
}

void mistakes_add(Mistakes *mistakes, Place place, const char *format, ...) {
    mistakes->count++;
    if (mistakes->overflowed)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *letter = message; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            *letter = '?';
    for (size_t i = 0; i < mistakes->told.count; i++)
        if (!compare_places(mistakes->told.items[i].place, place) &&
            text_equal(mistakes->told.items[i].message, message))
            return;
    mistakes->overflowed = mistakes->told.count == MOST_TOLD;
    if (!mistakes->overflowed)
        PUSH(mistakes->told, (Mistake){place, mistakes->count, text_copy(message)});
}

size_t mistakes_count(const Mistakes *mistakes) {
    return mistakes->count;
}

static int compare_mistakes(const void *left, const void *right) {
    const Mistake *a = left, *b = right;
    const int by_place = compare_places(a->place, b->place);
    return by_place ? by_place : (a->order > b->order) - (a->order < b->order);
}

char *mistakes_text(Mistakes *mistakes) {
    char *text = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&text, &size));
    if (mistakes->told.count)
        qsort(mistakes->told.items, mistakes->told.count, sizeof(Mistake), compare_mistakes);
    for (size_t i = 0; i < mistakes->told.count; i++) {
        const Mistake *mistake = &mistakes->told.items[i];
        fprintf(stream, "%s:%u: %s\n", mistakes_file(mistakes, mistake->place), (unsigned)mistake->place.line,
                mistake->message);
    }
    if (mistakes->overflowed)
        fprintf(stream, "%s: there are more mistakes; only %d are listed\n", mistakes->files.items[0], MOST_TOLD);
    fclose(stream);
    return memory_check(text);
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Whether at most `edits` insertions, deletions, replacements and swaps turn one into the other, case aside. */
static bool within_edits(const char *a, const char *b, size_t edits) {
    while (*a && same_letter(*a, *b))
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= edits;
    if (!edits)
        return false;
    const bool swapped = a[1] && b[1] && same_letter(a[0], b[1]) && same_letter(a[1], b[0]);
    return within_edits(a + 1, b + 1, edits - 1) || within_edits(a + 1, b, edits - 1) ||
           within_edits(a, b + 1, edits - 1) || (swapped && within_edits(a + 2, b + 2, edits - 1));
}

void alternatives_offer(Alternatives *alternatives, const char *name) {
    if (alternatives->count++ < MOST_LISTED) {
        const size_t used = strlen(alternatives->list);
        snprintf(alternatives->list + used, sizeof alternatives->list - used, "%s%s", used ? ", " : "", name);
    }
    const size_t length = strnlen(alternatives->written, LONGEST_COMPARED);
    const size_t worst = alternatives->nearest ? alternatives->distance : MIN(length / 3, MOST_EDITS) + 1;
    for (size_t edits = 0; edits < worst && length < LONGEST_COMPARED; edits++)
        if (within_edits(alternatives->written, name, edits)) {
            alternatives->nearest = name;
            alternatives->distance = edits;
            return;
        }
}

const char *alternatives_text(Alternatives *alternatives, const char *plural) {
    const Alternatives offered = *alternatives;
    char *text = alternatives->list;
    const size_t room = sizeof alternatives->list;
    if (offered.nearest)
        snprintf(text, room, "did you mean '%s'?", offered.nearest);
    else if (!offered.count)
        snprintf(text, room, "there are no %s", plural);
    else
        snprintf(text, room, "the %s are %.340s%s", plural, offered.list,
                 offered.count > MOST_LISTED || strlen(offered.list) > 340 ? "..." : "");
    return text;
}
