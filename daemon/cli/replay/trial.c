#include "daemon/cli/replay/trial.h"

#include <math.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/table_options.h"
#include "drivers/table/time_reader.h"

static const Duration MONTH = 30 * DAY;

typedef struct {
    Time from, to;
    char *label;
    size_t line; /* NONE for every machine */
} KnownEvent;

/* From its onset. It is `share` of the measurement plus `amount`, at once or for each month. */
typedef struct {
    size_t tag;
    double amount, share;
    bool creeps;
} AddedFault;

struct Trial {
    const Config *config;
    ARRAY(KnownEvent) events;
    ARRAY(AddedFault) faults;
    Time onset;
    SampleSink *sink;
    void *context;
    Sample *samples;
};

void trial_destroy(Trial *trial) {
    if (!trial)
        return;
    for (size_t i = 0; i < trial->events.count; i++)
        free(trial->events.items[i].label);
    free(trial->events.items);
    free(trial->faults.items);
    free(trial->samples);
    free(trial);
}
DEFINE_AUTO(Trial, trial_destroy)

static Status read_event_time(TimeReader *reader, const Row *row, const char *name, Time *time, Error *error) {
    Stamp stamp;
    TRY(time_reader_read(reader, row, &stamp, error));
    if (!stamp.count)
        return refuse(error, "%s:%zu: its %s is no time", rows_path(reader->rows), row->line, name);
    *time = stamp.readings[0];
    return OK;
}

static Status read_events(Trial *trial, const char *path, const TableOptions *table, Time last, Error *error) {
    AUTO(Rows) rows = NULL;
    size_t start, end;
    TRY(rows_open(path, &(TableOptions){.date_order = table->date_order}, &rows, error));
    TRY(rows_require(rows, "start", &start, error));
    TRY(rows_require(rows, "end", &end, error));
    const size_t label = rows_find(rows, "label"), line = rows_find(rows, "line");
    TimeReader starts, ends;
    const bool has_ends = rows_profile(rows, end)->filled > 0;
    if (!rows_profile(rows, start)->filled && !has_ends)
        return OK;
    TRY(time_reader_start(rows, time_columns_of(rows, start, NONE), DATES_UNKNOWN, &starts, error));
    if (has_ends)
        TRY(time_reader_start(rows, time_columns_of(rows, end, NONE), starts.order, &ends, error));
    for (const Row *row;;) {
        TRY(rows_next(rows, &row, error));
        if (!row)
            return OK;
        const char *line_name = line == NONE ? "" : row->cells[line];
        KnownEvent event = {.to = last, .line = config_find_line(trial->config, line_name)};
        TRY(read_event_time(&starts, row, "start", &event.from, error));
        if (has_ends && *row->cells[end])
            TRY(read_event_time(&ends, row, "end", &event.to, error));
        if (*row->cells[end] && event.to < event.from)
            return refuse(error, "%s:%zu: it ends before it starts", path, row->line);
        if (*line_name && event.line == NONE)
            return refuse(error, "%s:%zu: no line is called '%s'", path, row->line, line_name);
        event.label = text_copy(label == NONE ? "" : row->cells[label]);
        PUSH(trial->events, event);
    }
}

static Status find_target(const Config *config, const char *option, const char *name, size_t *monitor, Error *error) {
    size_t count = 0;
    for (size_t i = 0; i < config->monitors.count; i++)
        if (config->monitors.items[i].kind == MONITOR_MEASURED &&
            (!name || text_equal(name, config->monitors.items[i].name))) {
            *monitor = i;
            count++;
        }
    if (count > 1)
        return refuse(error, "--%s: there are several measured targets, so write MONITOR=SIZE", option);
    if (!count)
        return refuse(error, "--%s: no monitor%s%s has a measured target", option, name ? " called " : "",
                      name ? name : "");
    const TagConfig *tag = &config->tags.items[config->monitors.items[*monitor].target];
    return tag_is_derived(tag) ? refuse(error, "--%s: %s is worked out from other tags", option, tag->name) : OK;
}

static Status read_fault(Trial *trial, const char *option, const char *given, Time last, Error *error) {
    AUTO_FREE char *name = NULL;
    const char *size = lab_option_split(given, &name);
    AUTO_FREE char *digits = text_format("%.*s", (int)strcspn(size, "%"), size);
    const char *rest = size + strlen(digits);
    size_t index = NONE;
    double number;
    if (!number_parse(digits, &number) || (*rest && !text_equal(rest, "%")))
        return refuse(error, "--%s: '%s' is no size; write an amount or a share, such as 2.5 or 5%%", option, size);
    TRY(find_target(trial->config, option, name, &index, error));
    const MonitorConfig *monitor = &trial->config->monitors.items[index];
    PUSH(trial->faults,
         (AddedFault){monitor->target, *rest ? 0 : number, *rest ? number / 100 : 0, text_equal(option, "creep")});
    PUSH(trial->events, (KnownEvent){trial->onset, last, text_format("added %s of %s", option, given), monitor->line});
    return OK;
}

Status trial_create(const Invocation *invocation, const TableOptions *table, const Config *config, Time start,
                    Time last, Trial **trial, Error *error) {
    static const char *const shapes[] = {"step", "creep"};
    AUTO(Trial) made = NEW(Trial, 1);
    *made = (Trial){.config = config, .onset = start + (last - start) / 2, .samples = NEW(Sample, config->tags.count)};
    TRY(option_time(invocation, "onset", &made->onset, error));
    if (made->onset < start || made->onset > last)
        return refuse(error, "--onset must lie between %s and %s", time_local(start).text, time_local(last).text);
    if (option_given(invocation, "events"))
        TRY(read_events(made, option_text(invocation, "events"), table, last, error));
    const char *given;
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
        for (size_t i = 0; (given = option_repeat(invocation, shapes[shape], i)); i++)
            TRY(read_fault(made, shapes[shape], given, last, error));
    if (!made->faults.count && option_given(invocation, "onset"))
        return refuse(error, "--onset is the time of a --step or a --creep");
    if (made->faults.count && option_given(invocation, "as-recorded"))
        return refuse(error, "--as-recorded repeats what the service saw, so no fault can be added");
    *trial = TAKE(made);
    return OK;
}

void trial_connect(Trial *trial, SampleSink *sink, void *context) {
    trial->sink = sink;
    trial->context = context;
}

void trial_take(void *context, const SampleBatch *batch) {
    const Trial *trial = context;
    SampleBatch changed = *batch;
    if (trial->faults.count && batch->time >= trial->onset) {
        changed.samples = memcpy(trial->samples, batch->samples, batch->count * sizeof(Sample));
        const double months = (double)(batch->time - trial->onset) / (double)MONTH;
        for (Sample *sample = trial->samples; sample < trial->samples + batch->count; sample++)
            for (const AddedFault *fault = trial->faults.items; fault < trial->faults.items + trial->faults.count;
                 fault++)
                if (fault->tag == sample->tag)
                    sample->value += (fault->creeps ? months : 1) * (fault->amount + fault->share * sample->value);
    }
    trial->sink(trial->context, &changed);
}

/* One line's measured targets, or all that have no line. */
typedef struct {
    const Trial *trial;
    const Outcome *outcome;
    size_t line;
} Machine;

static bool concerns(const Machine *machine, const KnownEvent *event) {
    return event->line == NONE || event->line == machine->line;
}

static bool is_healthy(const Machine *machine, Time time) {
    for (size_t i = 0; i < machine->trial->events.count; i++) {
        const KnownEvent *event = &machine->trial->events.items[i];
        if (concerns(machine, event) && time >= event->from && time <= event->to)
            return false;
    }
    return true;
}

static bool is_own(const Machine *machine, const MachineAlert *alert) {
    return machine->outcome->config->monitors.items[alert->monitor].line == machine->line;
}

/* An alert that already stood is no catch, unless it escalates. */
static json_t *score_event(const Machine *machine, const KnownEvent *event) {
    Time told = NO_TIME;
    for (size_t i = 0; told == NO_TIME && i < machine->outcome->machine_alerts.count; i++) {
        const MachineAlert *alert = &machine->outcome->machine_alerts.items[i];
        if (is_own(machine, alert) && alert->kind == ALERT_DRIFT && change_calls_for_attention(alert->change) &&
            alert->time >= event->from && alert->time <= event->to)
            told = alert->time;
    }
    return json_pack("{so so so so so}", "label", json_from_text(event->label), "start", json_from_time(event->from),
                     "end", json_from_time(event->to), "alerted", json_from_time(told), "delay_s",
                     told == NO_TIME ? json_null() : json_real(duration_seconds(told - event->from)));
}

/* Running time is that of the machine's first monitor. */
static json_t *score_machine(const Machine *machine, size_t first) {
    const Outcome *outcome = machine->outcome;
    const MonitorOutcome *monitor = &outcome->monitors[first];
    size_t false_alerts = 0, healthy = 0, alerting = 0, next = 0;
    int standing = 0;
    for (size_t i = 0; i < outcome->machine_alerts.count; i++) {
        const MachineAlert *alert = &outcome->machine_alerts.items[i];
        false_alerts += is_own(machine, alert) && alert->change == CHANGE_RAISED && is_healthy(machine, alert->time);
    }
    for (const KeptEstimate *said = monitor->said.items; said < monitor->said.items + monitor->said.count; said++) {
        for (; next < outcome->machine_alerts.count && outcome->machine_alerts.items[next].time <= said->time; next++) {
            const MachineAlert *alert = &outcome->machine_alerts.items[next];
            if (is_own(machine, alert) && alert->kind == ALERT_DRIFT && alert->change != CHANGE_ESCALATED)
                standing += alert->change == CHANGE_RAISED ? 1 : -1;
        }
        const bool counts =
            said->state <= STATE_DEGRADED && !isnan(said->value - said->measured) && is_healthy(machine, said->time);
        healthy += counts;
        alerting += counts && standing > 0;
    }
    json_t *events = json_array();
    for (size_t i = 0; i < machine->trial->events.count; i++)
        if (concerns(machine, &machine->trial->events.items[i]))
            json_array_append_new(events, score_event(machine, &machine->trial->events.items[i]));
    const Duration running = (Duration)healthy * outcome->config->monitors.items[first].period;
    return json_pack(
        "{ss? sf sI so so so}", "line", machine->line == NONE ? NULL : outcome->config->lines.items[machine->line].name,
        "healthy_s", duration_seconds(running), "false_alerts", (json_int_t)false_alerts, "false_a_month",
        running ? json_real((double)false_alerts * (double)MONTH / (double)running) : json_null(), "time_in_drift",
        running ? json_real((double)alerting / (double)healthy) : json_null(), "events", events);
}

static void add_baseline(const Outcome *outcome, Playback *playback, const char *name, json_t *score) {
    AUTO(json_t) request = json_pack("{ss ss ss}", "command", "baseline", "action", "show", "subject", name);
    AUTO(json_t) reply = NULL;
    Error unknown;
    if (playback && playback_engine(playback) &&
        playback_request(playback, outcome->end, request, &reply, &unknown) == OK)
        json_object_update(score, reply);
}

void trial_score(const Trial *trial, const Outcome *outcome, Playback *playback, json_t *summary) {
    const Config *config = outcome->config;
    AUTO_FREE bool *scored = NEW(bool, config->lines.count + 1);
    json_t *machines = json_array();
    for (size_t i = 0; i < config->monitors.count; i++) {
        const MonitorConfig *monitor = &config->monitors.items[i];
        if (monitor->kind != MONITOR_MEASURED)
            continue;
        add_baseline(outcome, playback, monitor->name,
                     json_object_get(json_object_get(summary, "monitors"), monitor->name));
        bool *done = &scored[MIN(monitor->line, config->lines.count)];
        if (!*done)
            json_array_append_new(machines, score_machine(&(Machine){trial, outcome, monitor->line}, i));
        *done = true;
    }
    json_object_set_new(summary, "machines", machines);
}

static ShortText seconds_text(const json_t *object, const char *key) {
    return duration_text((Duration)(json_get_number(object, key) * SECOND));
}

static void print_events(const json_t *events, FILE *stream) {
    AUTO(Columns) columns = columns_create("EVENT|START|ALERTED AFTER");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        columns_text(columns, json_get_text(event, "label"));
        columns_text(columns, reply_time_local(event, "start").text);
        columns_text(columns, json_get_text(event, "alerted") ? seconds_text(event, "delay_s").text : "missed");
    }
    columns_print(columns, stream);
}

void print_machines(const json_t *summary, FILE *stream) {
    const json_t *machines = json_object_get(summary, "machines");
    for (size_t i = 0; i < json_array_size(machines); i++) {
        const json_t *machine = json_array_get(machines, i), *events = json_object_get(machine, "events");
        const char *line = json_get_text(machine, "line");
        if (json_get_number(machine, "healthy_s") > 0)
            fprintf(stream,
                    "\n%s%sin %s of running outside known events: %.0f false alerts (%.2f a month), and %.1f%% of "
                    "the time in drift\n",
                    line ? line : "Machine", line ? ", " : " ", seconds_text(machine, "healthy_s").text,
                    json_get_number(machine, "false_alerts"), json_get_number(machine, "false_a_month"),
                    100 * json_get_number(machine, "time_in_drift"));
        if (json_array_size(events))
            print_events(events, stream);
        else if (json_get_number(machine, "false_alerts") > 0)
            fputs("No fault is known, so every alert counts as false. If one was real, name it with --events FILE.\n",
                  stream);
    }
}
