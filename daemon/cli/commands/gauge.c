#include "daemon/cli/actions.h"
#include "daemon/cli/notes.h"

static char *change_text(Linear change, const char *reason) {
    AUTO_FREE char *times =
        change.gain == 1 ? text_copy("") : text_format(" %s times as much", number_text(change.gain).text);
    AUTO_FREE char *apart =
        change.shift == 0 ? text_copy("")
                          : text_format("%s %s %s", *times ? ", and then" : "", number_text(fabs(change.shift)).text,
                                        change.shift > 0 ? "higher" : "lower");
    return text_format("reads%s%s%s%s", times, apart, reason ? ": " : "", reason ? reason : "");
}

static Status record(const Invocation *invocation, Error *error) {
    Linear change = LINEAR_SAME;
    double lower = 0;
    const char *given;
    TRY(option_required(invocation, "from", &given, error));
    TRY(option_number(invocation, "factor", (Range){-1e12, 1e12}, &change.gain, error));
    TRY(option_number(invocation, "higher", (Range){0, 1e15}, &change.shift, error));
    TRY(option_number(invocation, "lower", (Range){0, 1e15}, &lower, error));
    if (lower != 0 && change.shift != 0)
        return refuse(error, "give --higher or --lower, not both");
    change.shift -= lower;
    if (linear_is_same(change) || change.gain == 0)
        return refuse(error, "say how it reads now, by --higher, --lower or a --factor other than 0 and 1");
    AUTO_FREE char *text = change_text(change, option_text(invocation, "reason"));
    return note_enter(invocation, "from",
                      (Note){.kind = NOTE_GAUGE, .subject = operand_at(invocation, 0), .text = text, .gauge = change},
                      error);
}

static Status run(const Invocation *invocation, Error *error) {
    const bool changes =
        option_given(invocation, "higher") || option_given(invocation, "lower") || option_given(invocation, "factor");
    if (operand_at(invocation, 0) ? option_given(invocation, "undo") : changes)
        return refuse(error, "name a tag and how it reads now, or give --undo alone");
    if (operand_at(invocation, 0))
        return record(invocation, error);
    return option_given(invocation, "undo") ? note_undo(invocation, error) : notes_list(invocation, true, error);
}

const Command command_gauge = {
    .name = "gauge",
    .summary = "Record that a gauge reads differently from some time on",
    .usage = "TAG --from TIME [--higher AMOUNT | --lower AMOUNT] [--factor NUMBER]\n--undo ID",
    .description = "Records that a gauge reads differently from some time on. The models then learn from its\n"
                   "earlier readings as the present gauge would have given them. The stored readings do not change.\n"
                   "With no arguments, it lists such changes.",
    .options = (const Option[]){{"from", "TIME", "when it changed: ISO 8601, 06:10 or -3d"},
                                {"higher", "AMOUNT", "it now reads this much higher, in the tag's units"},
                                {"lower", "AMOUNT", "it now reads this much lower"},
                                {"factor", "NUMBER", "it now reads this many times as much"},
                                {"reason", "TEXT", "why; it stays on record"},
                                {"undo", "ID", "take a change back"},
                                {0}},
    .max_operands = 1,
    .run = run,
};
