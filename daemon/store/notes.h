/* Dated notes on the plant and on its record: what people write down, and what millwatch did to the history. */
#pragma once

#include "base/json.h"
#include "base/linear.h"
#include "daemon/store/store.h"
#include "models/changes.h"

/* Stored by number: add only at the end. */
typedef enum {
    NOTE_PLAIN,
    NOTE_GAUGE,      /* from `time` on the subject reads `gauge` of what it would have read before */
    NOTE_DEFINITION, /* of a tag or a monitor */
    NOTE_CLOCK,
    NOTE_LOSS,     /* raises an alert until it is closed */
    NOTE_DOUBT,    /* on stored times; the same */
    NOTE_RECODING, /* one code of a renumbering, which the catalog keeps; a NOTE_DEFINITION tells people of it */
    NOTE_KIND_COUNT
} NoteKind;

/* Texts are borrowed. They may be NULL when given, and are then empty when read. */
typedef struct {
    int64_t id;
    Time time, entered;
    Time closed; /* when it was undone or accepted, or 0 */
    NoteKind kind;
    const char *subject, *text, *author;
    Linear gauge;
} Note;

enum { LONGEST_NOTE = 1000 };

/* For one that a person wrote. */
Status note_check(const Note *note, Error *error);

/* The id of the same plain note, if that was entered from `since` on; else 0. Its time may have been typed as -3h. */
Status store_note_find(Store *store, const Note *note, Time since, int64_t *id, Error *error);

/* `id` may be NULL. A gauge's subject must be a stored tag. */
Status store_note_add(Store *store, const Note *note, int64_t *id, Error *error);

/* Refuses one that is unknown, closed already, or of another kind than people write. */
Status store_note_undo(Store *store, int64_t id, Time now, Error *error);

typedef void NoteVisitor(void *context, const Note *note);

/* In the order of their times. */
Status store_notes(Store *store, Time from, Time to, NoteVisitor *visit, void *context, Error *error);

/* The first loss or doubt that nobody has accepted, as a text to free, or NULL. */
Status store_open_note(Store *store, NoteKind kind, char **text, Error *error);
Status store_accept_notes(Store *store, NoteKind kind, Time now, Error *error);

/* The times of the plain notes that stood at `known_at`, which is NEVER for now. */
Status store_changes(Store *store, Time known_at, Changes *changes, Error *error);

json_t *note_to_json(const Note *note);
