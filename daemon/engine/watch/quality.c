#include "daemon/engine/watch/quality.h"

#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/watch/words.h"

/* A product that is no longer made could never clear its alert. */
#define LAST_MADE_WITHIN (30 * DAY)

/* To clear, a 5% value must be back inside by this many deviations between boards. */
#define DEADBAND 0.1

/* The standard error of a 5% value of 30 boards is 0.3 of that deviation, so one near its limit crosses it by chance.
 * Unless it is past by half of that, it must have been past after each of the last few boards. */
#define CLEARLY_PAST 0.15
enum { LASTING_BOARDS = 6, KEPT_BOARDS = USUAL_BOARDS + LASTING_BOARDS - 1 };

QualityWatch quality_watch_start(const Monitor *monitor, const json_t *saved) {
    return (QualityWatch){monitor, alert_for(monitor->alerts, ALERT_QUALITY, SUBJECT_MONITOR, monitor->config->name),
                          json_is_object(saved) ? json_deep_copy(saved) : json_object()};
}

void quality_watch_release(QualityWatch *watch) {
    json_decref(watch->told);
}

json_t *quality_watch_save(const QualityWatch *watch) {
    return json_deep_copy(watch->told);
}

/* A product's last boards, the latest first. */
typedef struct {
    const char *product;
    size_t count;
    Time cuts[KEPT_BOARDS + 1];
    double means[KEPT_BOARDS + 1];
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
    boards->count = MIN(boards->count + 1, KEPT_BOARDS);
}

/* As it was before the newest `skipped` boards. */
static Characteristic characteristic_before(const Boards *boards, size_t skipped) {
    return characteristic_of(boards->means + skipped, MIN(boards->count - skipped, USUAL_BOARDS));
}

/* `room` is in deviations between boards. */
static bool is_inside(Characteristic found, Range limits, double room) {
    return lab_passes(found.five_percent.low - room * found.between, limits) &&
           lab_passes(found.five_percent.high + room * found.between, limits);
}

static bool has_stayed_past(const Boards *boards, Range limits) {
    for (size_t skipped = 0; skipped < LASTING_BOARDS; skipped++)
        if (is_inside(characteristic_before(boards, skipped), limits, 0))
            return false;
    return true;
}

/* What is wrong with the product, as a text to free, or NULL. */
static char *judge_product(const QualityWatch *watch, const Boards *boards, bool told, AlertDetails *details) {
    if (boards->count < FEWEST_BOARDS_TO_ALERT || boards->cuts[0] < watch->monitor->now - LAST_MADE_WITHIN)
        return NULL;
    const Characteristic found = characteristic_before(boards, 0);
    const Range limits = config_limits(watch->monitor->config, *boards->product ? boards->product : NULL);
    const double room = told ? DEADBAND : 0;
    if (is_inside(found, limits, room) ||
        (!told && is_inside(found, limits, -CLEARLY_PAST) && !has_stayed_past(boards, limits)))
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
                       under ? "lower" : "upper", MIN(boards->count, USUAL_BOARDS), *boards->product ? " of " : "",
                       boards->product, amount_text(watch->monitor, value).text, side, number_text(limit).text);
}

/* A further product ends the alert and raises it anew, so that an acknowledgement of the old one cannot hide it. */
void quality_watch_judge(QualityWatch *watch, const WatchedResult *results, size_t count) {
    const Time now = watch->monitor->now;
    Products products = {0};
    for (size_t i = count; i-- > 0;)
        if (!results[i].held)
            add_board(&products, &results[i]);
    AUTO(json_t) before = watch->told;
    AUTO_FREE char *text = NULL;
    AlertDetails details = {.value = NAN, .limit = NAN};
    watch->told = json_object();
    for (const Boards *boards = products.items; boards < products.items + products.count; boards++) {
        const bool told = json_object_get(before, boards->product);
        AUTO_FREE char *own = judge_product(watch, boards, told, &details);
        if (!own)
            continue;
        if (!told)
            alert_end(watch->alert, now, "there is a further product for it");
        json_object_set_new_nocheck(watch->told, boards->product, json_true());
        text_append(&text, "; ", own);
    }
    free(products.items);
    details.text = text;
    if (text)
        alert_describe(watch->alert, now, &details);
    alert_report(watch->alert, now, text ? CONDITION_PRESENT : CONDITION_ABSENT, NAN);
}
