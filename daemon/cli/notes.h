/* What `millwatch note` and `millwatch gauge` share. */
#pragma once

#include "daemon/cli/command.h"
#include "daemon/store/notes.h"

/* Fills in the author and the time of entry. `option` gives the note's own time, by default now. */
Status note_enter(const Invocation *invocation, const char *option, Note note, Error *error);

/* The id is that of --undo. */
Status note_undo(const Invocation *invocation, Error *error);

Status notes_list(const Invocation *invocation, bool only_gauges, Error *error);
