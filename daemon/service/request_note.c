/* A note from a client that cannot write to the store itself, such as the dashboard. */
#include "daemon/service/requests.h"
#include "daemon/store/notes.h"

/* A client whose reply was lost sends its request again. */
#define REPEAT_WITHIN (10 * MINUTE)

static Status write_note(void *context, Store *store, Error *error) {
    Note *note = context;
    TRY(store_note_find(store, note, note->entered - REPEAT_WITHIN, &note->id, error));
    return note->id ? OK : store_note_add(store, note, &note->id, error);
}

Status request_note(ClientRequest *request, Error *error) {
    Note note = {.time = json_get_integer(request->members, "from", request->now),
                 .entered = request->now,
                 .kind = NOTE_PLAIN,
                 .text = json_get_text(request->members, "text"),
                 .author = json_get_text(request->members, "author"),
                 .gauge = LINEAR_UNKNOWN};
    TRY(note_check(&note, error));
    TRY(request_commit(request, write_note, NULL, &note, error));
    json_object_set_new(request->result, "note", note_to_json(&note));
    return error_context(request_refresh(request, error), error, "the note is stored");
}
