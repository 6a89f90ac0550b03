#include <math.h>

#include "daemon/engine/holds/board_line.h"
#include "daemon/store/alerts.h"
#include "daemon/store/board/parts.h"
#include "daemon/store/holds.h"
#include "daemon/store/notes.h"
#include "daemon/store/past_model.h"
#include "daemon/store/samples.h"

/* Alerts and holds count if they come this near the board. A note may matter for longer. */
#define NEARBY HOUR
#define ALERT_AFTER_REPORT (5 * MINUTE)
#define NOTES_BEFORE (7 * DAY)
#define LONGEST_ALERT (90 * DAY)

static Status find_line(Board *board, const char *asked, Error *error) {
    const Config *config = board->config;
    const size_t named = asked ? config_find_monitor(config, asked) : NONE;
    const char *wanted = named == NONE || !board_line_name(config, named) ? asked : board_line_name(config, named);
    for (size_t i = 0; i < config->monitors.count; i++) {
        const char *name = board_line_name(config, i);
        if (!name || (wanted && !text_equal(name, wanted)))
            continue;
        if (board->name && !text_equal(board->name, name))
            return refuse(error, "both %s and %s make board: say which line", board->name, name);
        board->name = name;
        board->line = board_line(config, i);
    }
    if (!board->name)
        return asked ? refuse(error, "no line called '%s' has a lab monitor", asked)
                     : refuse(error, "the config has no lab monitor");
    board->properties = board_line_properties(config, board->name);
    return OK;
}

static Status add_making(Board *board, json_t *json, Error *error) {
    static const char *const states[] = {[LINE_RUNNING] = "running",
                                         [LINE_SETTLING] = "settling",
                                         [LINE_STOPPED] = "stopped",
                                         [LINE_UNKNOWN] = "unknown"};
    const size_t index = board->properties.items[0];
    AUTO(FrameJob) job = frame_job_create(index, &(Lags){0}, 1);
    AUTO(json_t) order = NULL;
    AUTO(json_t) stack = NULL;
    job->times[0] = board->time;
    TRY(store_fill_frames(board->store, board->config, job, error));
    bool recorded = job->frames->line == LINE_STOPPED;
    for (size_t i = 0; i < board->config->monitors.items[index].inputs.count; i++)
        recorded |= !isnan(job->frames->features[i]);
    strcpy(board->product, job->frames->product);
    TRY(board_label(board, board->line->order, &order, error));
    TRY(board_label(board, board->line->stack, &stack, error));
    json_object_update_new(json,
                           json_pack("{so ss ss so sO sO}", "time", json_from_time(board->time), "line", board->name,
                                     "state", states[recorded ? job->frames->line : LINE_UNKNOWN], "product",
                                     json_from_filled_text(board->product), "order", order, "stack", stack));
    return OK;
}

typedef struct {
    const Board *board;
    json_t *list;
    json_t *standing; /* the raising of each alert that stands, by kind and subject */
    const json_t *properties;
} Gathering;

/* What concerns another line's tags and monitors says nothing of this board. */
static bool concerns(const Board *board, const char *subject) {
    const Config *config = board->config;
    const size_t monitor = config_find_monitor(config, subject), tag = config_find_tag(config, subject);
    if (monitor != NONE)
        return board_line(config, monitor) == board->line &&
               (board->line->name || monitor == board->properties.items[0]);
    const size_t line = tag != NONE ? config->tags.items[tag].line : config_find_line(config, subject);
    return line == NONE || &config->lines.items[line] == board->line;
}

/* A failed test raises its alert when it is reported, which may be hours after its board was made. */
static bool tells_of_nearby_failure(const json_t *properties, const AlertEvent *event) {
    for (size_t i = 0; event->kind == ALERT_LAB && i < json_array_size(properties); i++) {
        const json_t *tests = json_object_get(json_array_get(properties, i), "tests");
        for (size_t k = 0; k < json_array_size(tests); k++) {
            const json_t *test = json_array_get(tests, k);
            const char *text = json_get_text(test, "reported");
            Time reported;
            if (json_is_false(json_object_get(test, "passes")) &&
                text_equal(json_get_text(test, "monitor"), event->subject) &&
                fabs(json_get_number(test, "after_s")) <= duration_seconds(NEARBY) && text &&
                time_parse(text, &reported, &(Error){""}) == OK && llabs(event->time - reported) <= ALERT_AFTER_REPORT)
                return true;
        }
    }
    return false;
}

static void gather_alert(void *context, int64_t id, const AlertEvent *event) {
    const Gathering *gathering = context;
    const Board *board = gathering->board;
    AUTO_FREE char *key = text_format("%d %s", event->kind, event->subject);
    json_t *raising = json_object_get(gathering->standing, key);
    if (event->change == CHANGE_RAISED && concerns(board, event->subject) &&
        (event->since <= board->time + NEARBY || tells_of_nearby_failure(gathering->properties, event))) {
        raising = alert_event_to_json(event);
        json_object_set_new(raising, "id", json_integer(id));
        json_object_set_new(raising, "until", json_null());
        json_object_set_new(gathering->standing, key, raising);
    } else if (raising && (event->change == CHANGE_CLEARED || event->change == CHANGE_ENDED)) {
        json_object_set_new(raising, "until", json_from_time(event->time));
        if (event->time >= board->time - NEARBY)
            json_array_append(gathering->list, raising);
        json_object_del(gathering->standing, key);
    }
}

static void gather_note(void *context, const Note *note) {
    const Gathering *gathering = context;
    if (!note->closed && concerns(gathering->board, note->subject))
        json_array_append_new(gathering->list, note_to_json(note));
}

static Status add_events(const Board *board, json_t *json, Error *error) {
    AUTO(json_t) standing = json_object();
    AUTO_HOLDS holds = {0};
    json_t *alerts = json_array(), *notes = json_array(), *held = json_array(), *raising;
    json_object_update_new(json, json_pack("{so so so}", "holds", held, "alerts", alerts, "notes", notes));
    const AlertQuery query = {.from = board->time - LONGEST_ALERT, .to = board->time + LONGEST_ALERT};
    TRY(store_alerts(board->store, query, gather_alert,
                     &(Gathering){board, alerts, standing, json_object_get(json, "properties")}, error));
    const char *key;
    json_object_foreach (standing, key, raising) {
        json_array_append(alerts, raising);
    }
    TRY(store_holds(board->store, (HoldQuery){board->name, board->time - NEARBY, board->time + NEARBY, false}, &holds,
                    error));
    for (const Hold *hold = holds.items; hold < holds.items + holds.count; hold++) {
        json_t *shown = hold_to_json(hold);
        json_object_set_new(shown, "covers", json_boolean(hold->from <= board->time && board->time < hold->to));
        json_array_append_new(held, shown);
    }
    return store_notes(board->store, board->time - NOTES_BEFORE, board->time + DAY, gather_note,
                       &(Gathering){board, notes, NULL, NULL}, error);
}

static Status describe(Board *board, BoardQuery query, json_t *json, Error *error) {
    Time first, last;
    TRY(find_line(board, query.line, error));
    TRY(store_sample_span(board->store, &first, &last, error));
    if (first > last)
        return refuse(error, "the store has no history yet");
    if (query.stack)
        TRY(board_find_stack(board, query.stack, &board->time, error));
    if (board->time < first || board->time > last + NEARBY)
        return refuse(error, "%s is outside the history, which runs from %s to %s", time_local(board->time).text,
                      time_local(first).text, time_local(last).text);
    TRY(add_making(board, json, error));
    TRY(board_add_properties(board, json, error));
    TRY(board_add_inputs(board, json, error));
    return add_events(board, json, error);
}

Status store_board(Store *store, const Config *config, BoardQuery query, json_t **board, Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    AUTO(json_t) json = json_object();
    Board asked = {.store = store, .config = config, .archive = store_archive(stored), .time = query.time};
    const Status status = describe(&asked, query, json, error);
    free(asked.properties.items);
    if (status == OK)
        *board = TAKE(json);
    return status;
}
