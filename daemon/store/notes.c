#include "daemon/store/notes.h"

#include <inttypes.h>

#include "base/wall_clock.h"
#include "daemon/store/sql.h"

Status note_check(const Note *note, Error *error) {
    if (!note->text[strspn(note->text, " ")] || strlen(note->text) > LONGEST_NOTE)
        return refuse(error, "a note has from 1 to %d bytes", LONGEST_NOTE);
    if (note->time > note->entered)
        return refuse(error, "%s is in the future: record a change once it is made", time_local(note->time).text);
    return OK;
}

Status store_note_find(Store *store, const Note *note, Time since, int64_t *id, Error *error) {
    *id = 0;
    return SELECT_INTEGER(store, id, error,
                          "SELECT id FROM notes WHERE kind = ? AND text = ? AND author = ? AND entered >= ?"
                          " AND (time = ? OR entered - time = ?) AND closed IS NULL",
                          INTEGER(NOTE_PLAIN), TEXT(note->text), TEXT(note->author), INTEGER(since),
                          INTEGER(note->time), INTEGER(note->entered - note->time));
}

static Status insert(Store *store, const Note *note, int64_t *id, Error *error) {
    int64_t tag = 0;
    if (note->kind == NOTE_GAUGE)
        TRY(SELECT_INTEGER(store, &tag, error, "SELECT id FROM tags WHERE name = ? AND heir IS NULL",
                           TEXT(note->subject)));
    if (note->kind == NOTE_GAUGE && !tag)
        return refuse(error, "the store has no tag called '%s'; for a derived tag, name the gauge behind it",
                      note->subject);
    const Linear gauge = tag ? note->gauge : LINEAR_UNKNOWN;
    return SELECT_INTEGER(store, id, error,
                          "INSERT INTO notes VALUES(NULL, ?, ?, NULL, ?, ?, ?, ?, nullif(?, 0), ?, ?) RETURNING id",
                          INTEGER(note->time), INTEGER(note->entered), INTEGER(note->kind), TEXT(note->subject),
                          TEXT(note->text), TEXT(note->author), INTEGER(tag), LINEAR(gauge));
}

Status store_note_add(Store *store, const Note *note, int64_t *id, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, insert(store, note, id ? id : &(int64_t){0}, error), error);
}

static Status close_note(Store *store, int64_t id, Time now, Error *error) {
    int64_t closed = 0;
    TRY(SELECT_INTEGER(store, &closed, error,
                       "UPDATE notes SET closed = ? WHERE id = ? AND closed IS NULL AND kind <= ? RETURNING id",
                       INTEGER(now), INTEGER(id), INTEGER(NOTE_GAUGE)));
    return closed ? OK : refuse(error, "no note or gauge change %" PRId64 " stands: 'millwatch note' lists them", id);
}

Status store_note_undo(Store *store, int64_t id, Time now, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, close_note(store, id, now, error), error);
}

Status store_notes(Store *store, Time from, Time to, NoteVisitor *visit, void *context, Error *error) {
    AUTO(Query)
    query = QUERY(store, "SELECT * FROM notes WHERE time BETWEEN ? AND ? AND kind <> ? ORDER BY time, id",
                  INTEGER(from), INTEGER(to), INTEGER(NOTE_RECODING));
    while (query_next(query))
        visit(context,
              &(Note){query_integer(query, 0), query_integer(query, 1), query_integer(query, 2),
                      query_integer(query, 3), (NoteKind)query_choice(query, 4, NOTE_KIND_COUNT), query_text(query, 5),
                      query_text(query, 6), query_text(query, 7), query_linear(query, 9)});
    return query_status(query, error);
}

Status store_changes(Store *store, Time known_at, Changes *changes, Error *error) {
    AUTO(Query)
    query = QUERY(store,
                  "SELECT DISTINCT time FROM notes WHERE kind = ? AND entered <= ? AND (closed IS NULL OR closed > ?) "
                  "ORDER BY time",
                  INTEGER(NOTE_PLAIN), INTEGER(known_at), INTEGER(known_at));
    *changes = (Changes){0};
    while (query_next(query))
        changes_add(changes, query_integer(query, 0));
    return query_status(query, error);
}

Status store_open_note(Store *store, NoteKind kind, char **text, Error *error) {
    AUTO(Query)
    query = QUERY(store, "SELECT text FROM notes WHERE kind = ? AND closed IS NULL ORDER BY id", INTEGER(kind));
    *text = query_next(query) ? text_copy(query_text(query, 0)) : NULL;
    return query_status(query, error);
}

Status store_accept_notes(Store *store, NoteKind kind, Time now, Error *error) {
    return EXECUTE(store, error, "UPDATE notes SET closed = ? WHERE kind = ? AND closed IS NULL", INTEGER(now),
                   INTEGER(kind));
}

json_t *note_to_json(const Note *note) {
    static const char *const kinds[NOTE_KIND_COUNT] = {"note", "gauge", "definition", "clock", "loss", "doubt"};
    return json_pack("{sI so ss so so so so so so so}", "id", (json_int_t)note->id, "time", json_from_time(note->time),
                     "kind", kinds[note->kind], "subject", json_from_filled_text(note->subject), "text",
                     json_from_text(note->text), "author", json_from_filled_text(note->author), "entered",
                     json_from_time(note->entered), "closed", json_from_time(note->closed ? note->closed : NO_TIME),
                     "factor", json_from_number(note->gauge.gain), "higher", json_from_number(note->gauge.shift));
}
