#include "daemon/cli/hold_table.h"

#include "daemon/cli/ask.h"
#include "daemon/store/holds.h"

/* "17, 18" or "17 to 31". */
static void add_labels(Columns *table, const json_t *labels) {
    const size_t count = json_array_size(labels);
    if (count <= 3)
        columns_list(table, labels, ", ");
    else
        columns_format(table, "%s to %s", json_string_value(json_array_get(labels, 0)),
                       json_string_value(json_array_get(labels, count - 1)));
}

Columns *hold_table(const json_t *holds) {
    Columns *table = columns_create(">ID|STATE|LINE|FROM|TO|PRODUCT|ORDERS|STACKS|>M3|RETEST|BY|NOTE|PROPERTY|REASON");
    for (size_t i = 0; i < json_array_size(holds); i++) {
        const json_t *hold = json_array_get(holds, i), *retest = json_object_get(hold, "retest");
        const ShortText from = reply_time_local(hold, "from"), to = reply_time_local(hold, "to");
        const int date = sizeof "2027-01-04", minute = sizeof "2027-01-04 06:10" - 1;
        const int shared = strncmp(from.text, to.text, (size_t)date) == 0 ? date : 0;
        columns_number(table, json_get_number(hold, "id"), 15);
        columns_text(table, json_get_text(hold, "state"));
        columns_text(table, json_get_text(hold, "line"));
        columns_format(table, "%.*s", minute, from.text);
        columns_format(table, "%.*s", minute - shared, to.text + shared);
        columns_text(table, json_get_text(hold, "product"));
        add_labels(table, json_object_get(hold, "orders"));
        add_labels(table, json_object_get(hold, "stacks"));
        columns_number(table, json_get_number(hold, "volume"), 3);
        if (json_get_text(hold, "closed"))
            columns_text(table, NULL);
        else if (json_get_text(retest, "stack"))
            columns_format(table, "stack %s", json_get_text(retest, "stack"));
        else
            columns_format(table, "%.*s", minute - date, reply_time_local(retest, "time").text + date);
        columns_text(table, json_get_text(hold, "closed_by"));
        columns_text(table, json_get_text(hold, "note"));
        columns_text(table, json_get_text(hold, "property"));
        columns_text(table, json_get_text(hold, "reason"));
    }
    return table;
}

static void write_header(CsvWriter *writer) {
    static const char *const header[] = {"from",         "to",          "line",   "product",  "id",     "state",
                                         "orders",       "stacks",      "volume", "property", "reason", "risk",
                                         "retest_stack", "retest_time", "placed", "closed",   "by",     "note"};
    writer_row(writer, header, COUNT_OF(header));
}

static void write_hold(CsvWriter *writer, const Hold *hold, Time from, Time to) {
    writer_time(writer, from);
    writer_time(writer, to);
    writer_text(writer, hold->line);
    writer_text(writer, hold->product);
    writer_number(writer, (double)hold->id);
    writer_text(writer, hold_state_name(hold->state));
    for (LabelKind kind = 0; kind < LABEL_KINDS; kind++) {
        AUTO_FREE char *labels = json_join(hold->labels[kind], "; ");
        writer_text(writer, labels);
    }
    writer_rounded(writer, hold->volume, 4);
    writer_text(writer, hold->property);
    AUTO_FREE char *reason = hold_reason(hold);
    writer_text(writer, reason);
    writer_rounded(writer, hold->risk, 2);
    writer_text(writer, hold->worst_stack);
    writer_time(writer, hold->worst);
    writer_time(writer, hold->placed);
    writer_time(writer, hold->closed);
    writer_text(writer, hold->closed_by);
    writer_text(writer, hold->note);
    writer_end_row(writer);
}

void write_holds(CsvWriter *writer, const Holds *holds) {
    write_header(writer);
    for (const Hold *hold = holds->items; hold < holds->items + holds->count; hold++)
        write_hold(writer, hold, hold->from, hold->to);
}

void write_timely_holds(CsvWriter *writer, const Holds *holds, Time start) {
    write_header(writer);
    for (const Hold *hold = holds->items; hold < holds->items + holds->count; hold++)
        if (hold->state != HOLD_CLEARED && hold->timely_to > start)
            write_hold(writer, hold, MAX(hold->timely_from, start), hold->timely_to);
}

Status check_line_of_holds(const Invocation *invocation, Store *store, const char *line, Error *error) {
    AUTO_HOLDS holds = {0};
    AUTO(Config) config = NULL;
    if (store && line)
        TRY(store_holds(store, (HoldQuery){.line = line}, &holds, error));
    if (!line || holds.count)
        return OK;
    TRY(invocation_config(invocation, &config, error));
    const size_t monitor = config_find_monitor(config, line);
    if (config_find_line(config, line) != NONE || (monitor != NONE && config->monitors.items[monitor].line == NONE))
        return OK;
    return refuse(error, "no line is called '%s'", line);
}
