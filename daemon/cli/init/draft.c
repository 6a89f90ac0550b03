#include "daemon/cli/init/draft.h"

#include <stdarg.h>

#include "base/plain_text.h"
#include "rows/names.h"

enum { MOST_LISTED = 8 };

Draft *draft_create(void) {
    Draft *draft = NEW(Draft, 1);
    *draft = (Draft){.arena = arena_create(),
                     .product = NONE,
                     .order = NONE,
                     .stack = NONE,
                     .volume = NONE,
                     .reading = json_object(),
                     .guesses = json_array()};
    return draft;
}

void draft_destroy(Draft *draft) {
    if (!draft)
        return;
    for (size_t i = 0; i < draft->properties.count; i++) {
        json_decref(draft->properties.items[i].limits);
        free(draft->properties.items[i].results.items);
    }
    free(draft->properties.items);
    json_decref(draft->guesses);
    json_decref(draft->reading);
    arena_destroy(draft->arena);
    free(draft);
}

__attribute__((format(printf, 2, 0))) static char *format_in(Arena *arena, const char *format, va_list arguments) {
    AUTO_FREE char *text = text_vformat(format, arguments);
    return arena_text(arena, text);
}

char *draft_text(Draft *draft, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_in(draft->arena, format, arguments);
    va_end(arguments);
    return text;
}

bool draft_ignores(Draft *draft, const char *column) {
    bool ignored = false;
    for (size_t i = 0; i < draft->ignored.count; i++)
        if (column_names_match(column, draft->ignored.items[i]))
            ignored = draft->ignored_found[i] = true;
    return ignored;
}

void draft_guess(Draft *draft, const char *about, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_make_plain(format_in(draft->arena, format, arguments));
    va_end(arguments);
    json_array_append_new(draft->guesses, json_pack("{ss so}", "about", about, "guess", json_from_text(text)));
}

const char *draft_list(Draft *draft, const char *const *texts, size_t count) {
    const char *list = "";
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        list = draft_text(draft, "%s%s%s", list, i ? ", " : "", texts[i]);
    return count > MOST_LISTED ? draft_text(draft, "%s and %zu more", list, count - MOST_LISTED) : list;
}
