#include "daemon/publish/alert_feed.h"

#include <sys/stat.h>

#include "daemon/publish/state_file.h"
#include "daemon/store/alerts.h"
#include "daemon/store/state_dir.h"

#define CURSOR_FILE "mqtt-cursor.json"

/* The rest shows whether the id still means the same event: a store may be restored or replaced. A step of the clock
 * changes an event's time, but not its message's code. */
typedef struct {
    int64_t id;
    Time time;
    double message_code;
} Mark;

struct AlertFeed {
    const char *state_dir;
    Store *store;
    ino_t store_inode;
    Mark confirmed;
    ARRAY(Mark) offered;
    json_t *events; /* being gathered */
};

static Mark mark_of(int64_t id, const AlertEvent *event) {
    return (Mark){id, event->time, text_code(event->message)};
}

static void take_mark(void *context, int64_t id, const AlertEvent *event) {
    *(Mark *)context = mark_of(id, event);
}

/* Leaves no store open while there is none, and opens it anew when its file has been replaced. */
static Status follow_store(AlertFeed *feed, Error *error) {
    AUTO_FREE char *path = state_dir_store_path(feed->state_dir);
    struct stat file;
    const bool exists = stat(path, &file) == 0;
    if (feed->store && (!exists || file.st_ino != feed->store_inode))
        store_close(TAKE(feed->store));
    if (feed->store)
        return OK;
    feed->store_inode = exists ? file.st_ino : 0;
    return exists ? store_open(feed->state_dir, STORE_READ, &feed->store, error) : OK;
}

static Status save_mark(const AlertFeed *feed, Error *error) {
    const Mark *mark = &feed->confirmed;
    AUTO(json_t) cursor = json_pack("{sI sI sI}", "id", (json_int_t)mark->id, "time", (json_int_t)mark->time,
                                    "message_code", (json_int_t)mark->message_code);
    return state_file_write(feed->state_dir, CURSOR_FILE, cursor, error);
}

static Status start_at_present(AlertFeed *feed, Error *error) {
    TRY(follow_store(feed, error));
    if (feed->store)
        TRY(store_alerts(feed->store, (AlertQuery){.limit = 1, .newest_first = true}, take_mark, &feed->confirmed,
                         error));
    return save_mark(feed, error);
}

Status alert_feed_open(const char *state_dir, AlertFeed **feed, Error *error) {
    AUTO(json_t) cursor = NULL;
    TRY(state_file_read(state_dir, CURSOR_FILE, &cursor, error));
    AUTO(AlertFeed) opened = NEW(AlertFeed, 1);
    opened->state_dir = state_dir;
    opened->confirmed = (Mark){json_get_integer(cursor, "id", 0), json_get_integer(cursor, "time", 0),
                               json_get_number(cursor, "message_code")};
    if (!json_object_size(cursor))
        TRY(start_at_present(opened, error));
    *feed = TAKE(opened);
    return OK;
}

void alert_feed_destroy(AlertFeed *feed) {
    if (!feed)
        return;
    store_close(feed->store);
    free(feed->offered.items);
    free(feed);
}

/* In another store, goes on from its last event that is no later than the confirmed one. */
static Status find_place(AlertFeed *feed, Error *error) {
    if (!feed->confirmed.id)
        return OK;
    Mark found = {0};
    TRY(store_alerts(feed->store, (AlertQuery){.after_id = feed->confirmed.id - 1, .limit = 1}, take_mark, &found,
                     error));
    if (found.id == feed->confirmed.id &&
        (found.time == feed->confirmed.time || found.message_code == feed->confirmed.message_code))
        return OK;
    found = (Mark){0};
    const AlertQuery earlier = {.to = feed->confirmed.time, .limit = 1, .newest_first = true};
    TRY(store_alerts(feed->store, earlier, take_mark, &found, error));
    feed->confirmed = found;
    return OK;
}

static void offer(void *context, int64_t id, const AlertEvent *event) {
    AlertFeed *feed = context;
    json_t *shown = json_pack("{sI}", "id", (json_int_t)id);
    json_object_update_new(shown, alert_event_to_json(event));
    json_array_append_new(feed->events, shown);
    PUSH(feed->offered, mark_of(id, event));
}

Status alert_feed_next(AlertFeed *feed, size_t limit, json_t **events, Error *error) {
    AUTO(json_t) gathered = feed->events = json_array();
    feed->offered.count = 0;
    TRY(follow_store(feed, error));
    if (feed->store) {
        TRY(find_place(feed, error));
        TRY(store_alerts(feed->store, (AlertQuery){.after_id = feed->confirmed.id, .limit = limit}, offer, feed,
                         error));
    }
    *events = TAKE(gathered);
    return OK;
}

Status alert_feed_confirm(AlertFeed *feed, size_t count, Error *error) {
    if (!count)
        return OK;
    feed->confirmed = feed->offered.items[count - 1];
    return save_mark(feed, error);
}
