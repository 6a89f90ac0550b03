#include "daemon/cli/actions.h"
#include "daemon/cli/notes.h"

static Status run(const Invocation *invocation, Error *error) {
    const char *text = operand_at(invocation, 0);
    const bool period = option_given(invocation, "from") || option_given(invocation, "to");
    if ((text != NULL) + option_given(invocation, "undo") + period > 1 || (!text && option_given(invocation, "at")))
        return refuse(error, "a note is a text in quotes, dated by --at: see 'millwatch note --help'");
    if (text)
        return note_enter(invocation, "at", (Note){.kind = NOTE_PLAIN, .text = text}, error);
    return option_given(invocation, "undo") ? note_undo(invocation, error) : notes_list(invocation, false, error);
}

const Command command_note = {
    .name = "note",
    .summary = "Write down a change in the plant, or list what changed",
    .usage = "TEXT [--at TIME]\n[--from TIME] [--to TIME]\n--undo ID",
    .description = "Records a change in the plant, such as a new resin supplier. The first lab results after it\n"
                   "count for more. With no text, it lists the notes, and the changes of gauges, tag definitions\n"
                   "and the clock.",
    .options = (const Option[]){{"at", "TIME", "when it happened: ISO 8601, 06:10 or -3d (default now)"},
                                {"from", "TIME", "list from this time"},
                                {"to", "TIME", "list up to this time"},
                                {"undo", "ID", "take a note back"},
                                {0}},
    .max_operands = 1,
    .run = run,
};
