#include "daemon/cli/notes.h"

#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/stored.h"

Status note_enter(const Invocation *invocation, const char *option, Note note, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO_FREE char *text = text_copy(note.text);
    bool runs;
    TRY(invocation_essentials(invocation, &config, error));
    note.time = wall_clock_now();
    TRY(option_time(invocation, option, &note.time, error));
    note.entered = wall_clock_now();
    note.author = command_author();
    note.gauge = note.kind == NOTE_GAUGE ? note.gauge : LINEAR_UNKNOWN;
    note.text = text_make_plain(text);
    TRY(note_check(&note, error));
    TRY(open_existing_store(config, &store, error));
    TRY(store_note_add(store, &note, &note.id, error));
    AUTO(json_t) shown = note_to_json(&note);
    if (invocation->json)
        json_print(shown, stdout);
    else
        printf("Note %jd, of %s: %s%s%s\n", (intmax_t)note.id, time_local(note.time).text,
               note.subject ? note.subject : "", note.subject ? " " : "", text);
    if (note.kind == NOTE_GAUGE && !invocation->json)
        puts("Its earlier readings now count as the present gauge would give them, and the models that use it are "
             "trained again.");
    return invocation->json || note.kind != NOTE_GAUGE ? refresh_service(config, &runs, error)
                                                       : refresh_and_report(config, error);
}

Status note_undo(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) undone = json_object();
    bool runs;
    TRY(request_set_id(undone, option_text(invocation, "undo"), error));
    TRY(invocation_essentials(invocation, &config, error));
    TRY(open_existing_store(config, &store, error));
    TRY(store_note_undo(store, json_get_integer(undone, "id", 0), wall_clock_now(), error));
    if (invocation->json)
        json_print(undone, stdout);
    else
        printf("Note %s is undone.\n", option_text(invocation, "undo"));
    return invocation->json ? refresh_service(config, &runs, error) : refresh_and_report(config, error);
}

typedef struct {
    bool only_gauges;
    json_t *notes;
} Listing;

static void collect(void *context, const Note *note) {
    const Listing *listing = context;
    if (!listing->only_gauges || note->kind == NOTE_GAUGE)
        json_array_append_new(listing->notes, note_to_json(note));
}

static void print_notes(const json_t *notes) {
    AUTO(Columns) table = columns_create(">ID|TIME|KIND|BY|CLOSED AT|SUBJECT|NOTE");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        columns_number(table, json_get_number(note, "id"), 15);
        columns_text(table, reply_time_local(note, "time").text);
        columns_text(table, json_get_text(note, "kind"));
        columns_text(table, json_get_text(note, "author"));
        columns_text(table, json_get_text(note, "closed") ? reply_time_local(note, "closed").text : NULL);
        columns_text(table, json_get_text(note, "subject"));
        columns_text(table, json_get_text(note, "text"));
    }
    columns_print(table, stdout);
}

Status notes_list(const Invocation *invocation, bool only_gauges, Error *error) {
    AUTO(Stored) stored = NULL;
    AUTO(json_t) notes = json_array();
    Time from, to;
    TRY(stored_open(invocation, NULL, &stored, error));
    TRY(option_period(invocation, &from, &to, error));
    if (stored->store)
        TRY(store_notes(stored->store, from, to, collect, &(Listing){only_gauges, notes}, error));
    if (invocation->json)
        json_print(notes, stdout);
    else if (json_array_size(notes))
        print_notes(notes);
    else
        puts(only_gauges ? "No gauge changes." : "No notes.");
    return OK;
}
