/* What operators do to alerts: acknowledge them, and shelve them for a while. */
#include "daemon/engine/alerts/board.h"

#include <math.h>

static const Duration LONGEST_SHELF = 366 * DAY;

/* A line stands for its monitors and tags, and a link for its units. */
static bool selects(const char *subject, AlertKind kind, const Alert *alert) {
    return (kind == ALERT_KIND_COUNT || kind == alert->kind) &&
           (text_equal(subject, alert->subject) || text_equal(subject, alert->line) ||
            text_equal(subject, alert->link));
}

const Shelf *shelf_over(const Alert *alert) {
    const Shelf *longest = NULL;
    for (size_t i = 0; i < alert->board->shelves.count; i++) {
        const Shelf *shelf = &alert->board->shelves.items[i];
        if (selects(shelf->subject, shelf->kind, alert) && (!longest || shelf->until > longest->until))
            longest = shelf;
    }
    return longest;
}

void shelf_free(Shelf *shelf) {
    free(shelf->subject);
    free(shelf->reason);
    free(shelf->author);
}

static SubjectType type_of(const Config *config, const char *subject) {
    if (config_find_line(config, subject) != NONE)
        return SUBJECT_LINE;
    if (config_find_monitor(config, subject) != NONE)
        return SUBJECT_MONITOR;
    if (config_find_tag(config, subject) != NONE)
        return SUBJECT_TAG;
    return link_of_subject(config, subject) != NONE ? SUBJECT_LINK : SUBJECT_SYSTEM;
}

static bool is_known(const AlertBoard *board, const char *subject) {
    return name_index_find(board->subjects, subject) != NONE || type_of(board->config, subject) != SUBJECT_SYSTEM;
}

static ShortText kinds_text(AlertKind kind) {
    ShortText kinds = {"alerts"};
    if (kind != ALERT_KIND_COUNT)
        snprintf(kinds.text, sizeof kinds.text, "%s alerts", alert_kind_name(kind));
    return kinds;
}

/* A shelf that touches no standing alert is put on record by itself. */
static void announce_shelf(const AlertBoard *board, const Shelf *shelf, Time now, AlertChange change,
                           const char *author, const char *remark) {
    AUTO_FREE char *message = text_format("%s: %s %s", shelf->subject, kinds_text(shelf->kind).text, remark);
    const AlertEvent event = {.time = now,
                              .since = shelf->from,
                              .kind = shelf->kind == ALERT_KIND_COUNT ? ALERT_SYSTEM : shelf->kind,
                              .change = change,
                              .subject_type = type_of(board->config, shelf->subject),
                              .priority = PRIORITY_LOW,
                              .shelved = true,
                              .value = NAN,
                              .limit = NAN,
                              .subject = shelf->subject,
                              .product = "",
                              .message = message,
                              .author = author};
    board->sink(board->sink_context, &event);
}

static Shelf take_shelf(AlertBoard *board, size_t index) {
    const Shelf shelf = board->shelves.items[index];
    board->shelves.count--;
    memmove(&board->shelves.items[index], &board->shelves.items[index + 1],
            (board->shelves.count - index) * sizeof shelf);
    board_schedule(board);
    return shelf;
}

static void lift_shelf(AlertBoard *board, size_t index, Time now, const char *author) {
    Shelf shelf = take_shelf(board, index);
    size_t back = 0;
    for (size_t i = 0; i < board->alerts.count; i++) {
        const Alert *alert = board->alerts.items[i];
        if (alert->phase == PHASE_RAISED && selects(shelf.subject, shelf.kind, alert) && !shelf_over(alert)) {
            alert_announce(alert, now, CHANGE_UNSHELVED, author, "It is no longer shelved.");
            back++;
        }
    }
    if (back == 0)
        announce_shelf(board, &shelf, now, CHANGE_UNSHELVED, author, "are off this shelf again");
    shelf_free(&shelf);
}

void shelves_expire(AlertBoard *board, Time now) {
    for (size_t i = board->shelves.count; i-- > 0;)
        if (board->shelves.items[i].until <= now)
            lift_shelf(board, i, now, "");
}

typedef struct {
    const char *subject, *author;
    AlertKind kind;
    bool exact; /* the kind was given, if only as "all" */
} Selection;

static void answer(json_t *reply, size_t count, char *message) {
    json_object_set_new(reply, "count", json_integer((json_int_t)count));
    json_object_set_new(reply, "message", json_from_text(message));
    free(message);
}

static Status acknowledge(AlertBoard *board, Time now, Selection chosen, json_t *reply, Error *error) {
    size_t open = 0, fresh = 0;
    AUTO_FREE char *remark = text_format("acknowledged%s%s", *chosen.author ? " by " : "", chosen.author);
    for (size_t i = 0; i < board->alerts.count; i++) {
        Alert *alert = board->alerts.items[i];
        if (!alert_is_open(alert) || !selects(chosen.subject, chosen.kind, alert))
            continue;
        open++;
        if (alert->acknowledged_by)
            continue;
        fresh++;
        alert->acknowledged_by = text_copy(chosen.author);
        alert_announce(alert, now, CHANGE_ACKNOWLEDGED, chosen.author, remark);
    }
    if (open == 0)
        return refuse(error, "%s has no standing %s", chosen.subject, kinds_text(chosen.kind).text);
    answer(reply, fresh,
           fresh ? text_format("%s: acknowledged %zu alert%s", chosen.subject, fresh, fresh == 1 ? "" : "s")
                 : text_format("%s: already acknowledged", chosen.subject));
    return OK;
}

static Status shelve(AlertBoard *board, Time now, Selection chosen, const json_t *request, json_t *reply,
                     Error *error) {
    const char *reason = json_get_text(request, "reason");
    const Time until = json_get_integer(request, "until", NO_TIME);
    if (!reason || !reason[strspn(reason, " \t")])
        return refuse(error, "shelving needs a reason");
    if (until <= now || until > now + LONGEST_SHELF)
        return refuse(error, "a shelf must expire in the future, and within a year");
    for (size_t i = board->shelves.count; i-- > 0;)
        if (text_equal(board->shelves.items[i].subject, chosen.subject) &&
            board->shelves.items[i].kind == chosen.kind) {
            Shelf replaced = take_shelf(board, i);
            shelf_free(&replaced);
        }
    const Shelf shelf = {
        text_copy(chosen.subject), text_copy(reason), text_copy(chosen.author), chosen.kind, now, until};
    PUSH(board->shelves, shelf);
    board_schedule(board);

    AUTO_FREE char *remark = text_format("shelved until %s: %s", time_local(until).text, reason);
    size_t standing = 0;
    for (size_t i = 0; i < board->alerts.count; i++)
        if (alert_is_open(board->alerts.items[i]) && selects(chosen.subject, chosen.kind, board->alerts.items[i])) {
            alert_announce(board->alerts.items[i], now, CHANGE_SHELVED, chosen.author, remark);
            standing++;
        }
    if (standing == 0)
        announce_shelf(board, &shelf, now, CHANGE_SHELVED, chosen.author, remark);
    answer(reply, standing, text_format("%s: %s %s", chosen.subject, kinds_text(chosen.kind).text, remark));
    return OK;
}

static Status unshelve(AlertBoard *board, Time now, Selection chosen, json_t *reply, Error *error) {
    size_t lifted = 0;
    for (size_t i = board->shelves.count; i-- > 0;) {
        const Shelf *shelf = &board->shelves.items[i];
        if (text_equal(shelf->subject, chosen.subject) && (!chosen.exact || chosen.kind == shelf->kind)) {
            lift_shelf(board, i, now, chosen.author);
            lifted++;
        }
    }
    if (lifted == 0)
        return refuse(error, "there is no shelf for the %s of %s; give the subject and kind as they were shelved",
                      kinds_text(chosen.kind).text, chosen.subject);
    answer(reply, lifted, text_format("%s: %s are no longer shelved", chosen.subject, kinds_text(chosen.kind).text));
    return OK;
}

Status alerts_request(AlertBoard *board, Time now, const json_t *request, json_t *reply, Error *error) {
    const char *command = json_get_text(request, "command"), *kind = json_get_text(request, "kind");
    const char *author = json_get_text(request, "author");
    const Selection chosen = {json_get_text(request, "subject"), author ? author : "", alert_kind_named(kind),
                              kind != NULL};
    if (!chosen.subject)
        return refuse(error, "name a monitor, tag, link or line");
    if (kind && chosen.kind == ALERT_KIND_COUNT && !text_equal(kind, "all"))
        return refuse(error, "'%s' is no kind of alert; a kind is " ALERT_KIND_NAMES, kind);
    alerts_advance(board, now);
    if (text_equal(command, "unshelve"))
        return unshelve(board, now, chosen, reply, error);
    if (!is_known(board, chosen.subject))
        return refuse(error, "there is no monitor, tag, link or line named '%s'", chosen.subject);
    if (text_equal(command, "shelve"))
        return shelve(board, now, chosen, request, reply, error);
    return acknowledge(board, now, chosen, reply, error);
}
