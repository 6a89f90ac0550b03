#include "daemon/cli/replay/holds.h"

#include "daemon/cli/hold_table.h"

enum { MOST_LISTED = 300 };

static Duration timely_length(const Outcome *outcome, const Hold *hold) {
    return hold->state == HOLD_CLEARED || hold->timely_to <= outcome->start
               ? 0
               : hold->timely_to - MAX(hold->timely_from, outcome->start);
}

json_t *score_holds(const Outcome *outcome) {
    json_int_t count = 0, failed = 0;
    double hours = 0, volume = 0;
    for (size_t i = 0; i < outcome->holds->count; i++) {
        const Hold *hold = &outcome->holds->items[i];
        const Duration length = timely_length(outcome, hold);
        if (length <= 0)
            continue;
        count++;
        failed += hold->test != 0;
        hours += (double)length / (double)HOUR;
        volume += hold->volume * (double)length / (double)(hold->to - hold->from);
    }
    return json_pack("{sI sI sf so}", "count", count, "after_a_failed_test", failed, "hours", hours, "volume",
                     json_from_number(volume));
}

void report_holds(Report *report, const Outcome *outcome) {
    AUTO(json_t) listed = json_array();
    size_t count = 0;
    for (size_t i = 0; i < outcome->holds->count; i++)
        if (timely_length(outcome, &outcome->holds->items[i]) > 0 && count++ < MOST_LISTED)
            json_array_append_new(listed, hold_to_json(&outcome->holds->items[i]));
    if (!count)
        return;
    report_heading(report, "The holds that would have been made");
    if (count > MOST_LISTED)
        report_paragraph(report, "These are the first %d of %zu; --holds writes them all.", MOST_LISTED, count);
    AUTO(Columns) table = hold_table(listed);
    report_table(report, table);
}
