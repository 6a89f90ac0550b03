#include "daemon/engine/watch/failures.h"

#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/watch/words.h"

/* A failure that was reported longer ago than this when it first comes in is imported history. */
#define NEWS_AGE (7 * DAY)

/* Saved by number. */
typedef enum { FAILURE_UNSEEN, FAILURE_HELD, FAILURE_OPEN, FAILURE_ACKNOWLEDGED } FailureState;

FailureWatch failure_watch_start(const Monitor *monitor, const json_t *saved) {
    return (FailureWatch){monitor, json_is_object(saved) ? json_deep_copy(saved) : json_object(), NULL, NULL, NAN, NAN};
}

void failure_watch_release(FailureWatch *watch) {
    json_decref(watch->states);
    free(watch->open_text);
    free(watch->latest_text);
}

json_t *failure_watch_save(const FailureWatch *watch) {
    return json_deep_copy(watch->states);
}

static const char *product_of(const WatchedResult *result) {
    return result->product && *result->product ? result->product : NULL;
}

static bool fails(const FailureWatch *watch, const WatchedResult *result) {
    return !result->held && !lab_passes(result->value, config_limits(watch->monitor->config, product_of(result)));
}

static char *describe(FailureWatch *watch, const WatchedResult *result, size_t others) {
    const Range limits = config_limits(watch->monitor->config, product_of(result));
    AUTO_FREE char *more =
        others ? text_format(", and %zu other board%s failed", others, others == 1 ? "" : "s") : text_copy("");
    watch->value = result->value;
    watch->limit = result->value < limits.low ? limits.low : limits.high;
    return text_format("the lab measured %s in %s cut at %s, %s the limit of %s%s",
                       amount_text(watch->monitor, result->value).text,
                       product_of(result) ? product_of(result) : "the sample", time_local(result->sampled).text,
                       result->value < limits.low ? "under" : "over", number_text(watch->limit).text, more);
}

bool failure_watch_judge(FailureWatch *watch, const WatchedResult *results, size_t count) {
    AUTO(json_t) before = watch->states;
    const WatchedResult *latest = NULL, *named = NULL;
    size_t open = 0;
    bool news = false;
    watch->states = json_object();
    for (const WatchedResult *result = results; result < results + count; result++) {
        latest = !result->held && (!latest || result->sampled >= latest->sampled) ? result : latest;
        if (!result->held && !fails(watch, result))
            continue;
        const ShortText key = number_text((double)result->id);
        FailureState state = (FailureState)json_get_integer(before, key.text, FAILURE_UNSEEN);
        if (state == FAILURE_UNSEEN && !result->held && result->reported < watch->monitor->now - NEWS_AGE)
            continue;
        news |= !result->held && state < FAILURE_OPEN;
        state = result->held ? FAILURE_HELD : MAX(state, FAILURE_OPEN);
        if (state != FAILURE_ACKNOWLEDGED || result->reported >= watch->monitor->now - NEWS_AGE)
            json_object_set_new(watch->states, key.text, json_integer(state));
        open += state == FAILURE_OPEN;
        named = state == FAILURE_OPEN ? result : named;
    }
    free(watch->latest_text);
    free(watch->open_text);
    watch->value = watch->limit = NAN;
    watch->latest_text = latest && fails(watch, latest) ? describe(watch, latest, 0) : NULL;
    watch->open_text = named ? describe(watch, named, open - 1) : NULL;
    return news;
}

void failure_watch_acknowledge(FailureWatch *watch) {
    const char *key;
    json_t *state;
    json_object_foreach (watch->states, key, state) {
        if (json_integer_value(state) == FAILURE_OPEN)
            json_integer_set(state, FAILURE_ACKNOWLEDGED);
    }
    free(TAKE(watch->open_text));
}
