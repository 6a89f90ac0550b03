/* The store's alert events that the broker has not yet confirmed. The place is kept in a file, so none is lost while
 * the broker or the publisher is away. */
#pragma once

#include "base/json.h"

typedef struct AlertFeed AlertFeed;

/* The very first run starts at the present, not at the beginning of the store. */
Status alert_feed_open(const char *state_dir, AlertFeed **feed, Error *error);
void alert_feed_destroy(AlertFeed *feed);
DEFINE_AUTO(AlertFeed, alert_feed_destroy)

/* An array of the next events after the last confirmed one, oldest first, each with its "id". */
Status alert_feed_next(AlertFeed *feed, size_t limit, json_t **events, Error *error);

/* The first `count` events of the latest array have arrived. They are not sent again even if this fails. */
Status alert_feed_confirm(AlertFeed *feed, size_t count, Error *error);
