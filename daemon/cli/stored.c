#include "daemon/cli/stored.h"

#include "daemon/cli/ask.h"
#include "daemon/store/estimates.h"

static void keep_only(TextList *names, const char *wanted) {
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (text_equal(names->items[i], wanted))
            names->items[kept++] = names->items[i];
        else
            free(names->items[i]);
    }
    names->count = kept;
}

/* A name with nothing on record is either new or mistyped. */
static Status check_configured(const Invocation *invocation, const char *monitor, Error *error) {
    AUTO(Config) config = NULL;
    size_t index;
    TRY(invocation_config(invocation, &config, error));
    return named_monitor(config, monitor, &index, error);
}

Status stored_open(const Invocation *invocation, const char *monitor, Stored **stored, Error *error) {
    AUTO(Stored) opened = NEW(Stored, 1);
    TRY(invocation_essentials(invocation, &opened->essentials, error));
    if (store_exists(opened->essentials->state_dir)) {
        TRY(store_open(opened->essentials->state_dir, STORE_READ, &opened->store, error));
        TRY(store_monitor_names(opened->store, &opened->monitors, error));
    }
    if (monitor)
        keep_only(&opened->monitors, monitor);
    if (monitor && !opened->monitors.count)
        TRY(check_configured(invocation, monitor, error));
    *stored = TAKE(opened);
    return OK;
}

void stored_destroy(Stored *stored) {
    if (!stored)
        return;
    text_list_free(&stored->monitors);
    store_close(stored->store);
    config_destroy(stored->essentials);
    free(stored);
}

Status option_period(const Invocation *invocation, Time *from, Time *to, Error *error) {
    Time start = NO_TIME, end = NEVER;
    TRY(option_time(invocation, "from", &start, error));
    TRY(option_time(invocation, "to", &end, error));
    if (start > end)
        return refuse(error, "--from, %s, is after --to, %s", time_local(start).text, time_local(end).text);
    *from = start;
    *to = end;
    return OK;
}
