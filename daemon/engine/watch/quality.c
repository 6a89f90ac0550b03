#include "daemon/engine/watch/quality.h"

#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/watch/words.h"

/* A product that is no longer made could never clear its alert. */
#define LAST_MADE_WITHIN (30 * DAY)

/* To clear, a 5% value must be back inside by this many deviations between boards. */
#define DEADBAND 0.1

/* The standard error of a 5% value of 30 boards is 0.3 of that deviation, so one near its limit crosses it by chance.
 * Unless it is past by half of that, a value that was seen inside must stay past for a few boards. */
#define CLEARLY_PAST 0.15
enum { LASTING_BOARDS = 6 };

QualityWatch quality_watch_start(const Monitor *monitor, const json_t *saved) {
    return (QualityWatch){monitor, alert_for(monitor->alerts, ALERT_QUALITY, SUBJECT_MONITOR, monitor->config->name),
                          json_is_object(saved) ? json_deep_copy(saved) : json_object()};
}

void quality_watch_release(QualityWatch *watch) {
    json_decref(watch->standings);
}

json_t *quality_watch_save(const QualityWatch *watch) {
    return json_deep_copy(watch->standings);
}

/* A product's last boards, the latest first. */
typedef struct {
    const char *product;
    size_t count;
    Time cuts[USUAL_BOARDS + 1];
    double means[USUAL_BOARDS + 1];
} Boards;

typedef ARRAY(Boards) Products;

static void add_board(Products *products, const WatchedResult *result) {
    const char *product = result->product ? result->product : "";
    size_t found = 0;
    while (found < products->count && !text_equal(products->items[found].product, product))
        found++;
    if (found == products->count)
        PUSH(*products, (Boards){.product = product});
    Boards *boards = &products->items[found];
    size_t place = boards->count;
    for (; place > 0 && boards->cuts[place - 1] < result->sampled; place--) {
        boards->cuts[place] = boards->cuts[place - 1];
        boards->means[place] = boards->means[place - 1];
    }
    boards->cuts[place] = result->sampled;
    boards->means[place] = result->value;
    boards->count = MIN(boards->count + 1, USUAL_BOARDS);
}

/* `room` is in deviations between boards. */
static bool is_inside(Characteristic found, Range limits, double room) {
    return lab_passes(found.five_percent.low - room * found.between, limits) &&
           lab_passes(found.five_percent.high + room * found.between, limits);
}

/* What is wrong with the product, as a text to free, or NULL. `before` is its entry in the last standings. */
static char *judge_product(QualityWatch *watch, const Boards *boards, json_t *before, AlertDetails *details) {
    if (boards->count < FEWEST_BOARDS_TO_ALERT || boards->cuts[0] < watch->monitor->now - LAST_MADE_WITHIN)
        return NULL;
    const Characteristic found = characteristic_of(boards->means, boards->count);
    const Range limits = config_limits(watch->monitor->config, *boards->product ? boards->product : NULL);
    const bool told = json_is_true(before);
    const double room = told ? DEADBAND : 0;
    if (is_inside(found, limits, room)) {
        json_object_set_new_nocheck(watch->standings, boards->product, json_integer(boards->cuts[0]));
        return NULL;
    }
    const bool waits = json_is_integer(before) && json_integer_value(before) >= boards->cuts[LASTING_BOARDS - 1] &&
                       is_inside(found, limits, -CLEARLY_PAST);
    json_object_set_nocheck(watch->standings, boards->product, waits ? before : json_true());
    if (waits)
        return NULL;
    const bool under = !is_inside(found, (Range){limits.low, INFINITY}, room);
    const double value = under ? found.five_percent.low : found.five_percent.high;
    const double limit = under ? limits.low : limits.high;
    if (!told || isnan(details->value)) {
        details->value = value;
        details->limit = limit;
    }
    const char *side = lab_passes(value, limits) ? "only just inside" : under ? "under" : "over";
    return text_format("the %s 5%% value of the last %zu boards%s%s is %s, %s the limit of %s",
                       under ? "lower" : "upper", boards->count, *boards->product ? " of " : "", boards->product,
                       amount_text(watch->monitor, value).text, side, number_text(limit).text);
}

/* A further product ends the alert and raises it anew, so that an acknowledgement of the old one cannot hide it. */
void quality_watch_judge(QualityWatch *watch, const WatchedResult *results, size_t count) {
    const Time now = watch->monitor->now;
    Products products = {0};
    for (size_t i = count; i-- > 0;)
        if (!results[i].held)
            add_board(&products, &results[i]);
    AUTO(json_t) before = watch->standings;
    AUTO_FREE char *text = NULL;
    AlertDetails details = {.value = NAN, .limit = NAN};
    watch->standings = json_object();
    for (const Boards *boards = products.items; boards < products.items + products.count; boards++) {
        json_t *standing = json_object_get(before, boards->product);
        AUTO_FREE char *own = judge_product(watch, boards, standing, &details);
        if (!own)
            continue;
        if (!json_is_true(standing))
            alert_end(watch->alert, now, "there is a further product for it");
        text_append(&text, "; ", own);
    }
    free(products.items);
    details.text = text;
    if (text)
        alert_describe(watch->alert, now, &details);
    alert_report(watch->alert, now, text ? CONDITION_PRESENT : CONDITION_ABSENT, NAN);
}
