#include <math.h>

#include "daemon/engine/holds/board_line.h"
#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/store/report/tally.h"
#include "models/detectors/risk.h"

/* A 5% value from fewer boards is too uncertain to give a spare margin. */
enum { FEWEST_FOR_SPARE = 8 };

ProductTally *tally_product(LineTally *tally, const char *name) {
    for (size_t i = 0; i < tally->products.count; i++)
        if (text_equal(tally->products.items[i].name, name))
            return &tally->products.items[i];
    ProductTally product = {
        .volume = NAN, .resin = NAN, .dosed_resin = NAN, .properties = NEW(PropertyTally, tally->properties.count)};
    snprintf(product.name, sizeof product.name, "%s", name);
    PUSH(tally->products, product);
    return &tally->products.items[tally->products.count - 1];
}

static void tally_free(LineTally *tally) {
    for (size_t i = 0; i < tally->products.count; i++) {
        for (size_t k = 0; k < tally->properties.count; k++)
            free(tally->products.items[i].properties[k].values.items);
        free(tally->products.items[i].properties);
    }
    free(tally->products.items);
    free(tally->properties.items);
}

static void tallies_free(LineTallies *tallies) {
    for (size_t i = 0; i < tallies->count; i++)
        tally_free(&tallies->items[i]);
    free(tallies->items);
}

static bool was_held_before(const LineTally *tally, Time made, Time reported) {
    const Holds *holds = tally->source->holds;
    for (const Hold *hold = holds->items; hold < holds->items + holds->count; hold++)
        if (hold->from <= made && made < hold->to && hold->placed < reported && text_equal(hold->line, tally->name) &&
            (hold->closed == NO_TIME || hold->state != HOLD_CLEARED))
            return true;
    return false;
}

static Status count_result(LineTally *tally, size_t property, const LabResult *result, Time made, Error *error) {
    const Range limits = config_limits(&tally->config->monitors.items[result->monitor], result->product);
    PropertyTally *sum = &tally_product(tally, result->product)->properties[property];
    Estimate said;
    TRY(tally->source->estimate(tally->source->context, result->monitor, MIN(made, result->reported - 1), &said,
                                error));
    PUSH(sum->values, result->value);
    if (!isnan(said.value)) {
        sum->scored++;
        sum->error += said.value - result->value;
        sum->squared_error += pow(said.value - result->value, 2);
        sum->with_interval += isnan(said.low) ? 0 : 1;
        sum->inside += said.low <= result->value && result->value <= said.high;
    }
    if (lab_passes(result->value, limits))
        return OK;
    /* A hold that the failure itself stretched over its board is no warning. */
    const bool warned =
        limit_risk(said.value, said.low, said.high, limits.low, limits.high) > tally->line->holds.risk &&
        was_held_before(tally, made, result->reported);
    sum->failed++;
    sum->caught += warned;
    sum->missed += !warned && !isnan(said.value);
    return OK;
}

static Status count_results(LineTally *tally, size_t property, Error *error) {
    const LabResults *all = tally->source->results;
    const size_t monitor = tally->properties.items[property];
    AUTO_FREE LabResult *own = NEW(LabResult, all->count);
    AUTO_FREE Time *made = NEW(Time, all->count);
    size_t count = 0;
    for (const LabResult *result = all->items; result < all->items + all->count; result++)
        if (result->monitor == monitor && result->standing == LAB_ACCEPTED && result->sampled >= tally->query.from &&
            result->sampled < tally->query.to) {
            made[count] = result->sampled;
            own[count++] = *result;
        }
    if (!count)
        return OK;
    TRY(lab_fill_products(tally->config, &tally->source->archive, own, count, error));
    TRY(trace_samples(tally->config, monitor, &tally->source->archive, made, count, error));
    for (size_t i = 0; i < count; i++)
        TRY(count_result(tally, property, &own[i], made[i] == NO_TIME ? own[i].sampled : made[i], error));
    return OK;
}

static json_t *ratio(double amount, double whole) {
    return json_from_number(whole > 0 ? amount / whole : (double)NAN);
}

/* Also fills in the tally's spare margin. */
static json_t *property_to_json(const MonitorConfig *monitor, const char *product, PropertyTally *sum) {
    const Range limits = config_limits(monitor, product);
    const size_t count = sum->values.count;
    const Characteristic tests =
        count ? characteristic_of(sum->values.items, count) : (Characteristic){NAN, NAN, NAN, {NAN, NAN}};
    const bool lower = isinf(limits.high) || tests.mean - limits.low < limits.high - tests.mean;
    const double limit = lower ? limits.low : limits.high;
    const double five_percent = lower ? tests.five_percent.low : tests.five_percent.high;
    const Range known = count >= FEWEST_FOR_SPARE ? tests.five_percent : (Range){NAN, NAN};
    sum->spare = (Range){isinf(limits.low) ? (double)INFINITY : known.low - limits.low,
                         isinf(limits.high) ? (double)INFINITY : limits.high - known.high};
    return json_pack(
        "{ss ss? sI so s{so so} so so so sI sI sI sI so so so}", "monitor", monitor->name, "units", monitor->units,
        "tests", (json_int_t)count, "mean", json_from_number(tests.mean), "limits", "low", json_from_number(limits.low),
        "high", json_from_number(limits.high), "margin",
        json_from_number(lower ? tests.mean - limit : limit - tests.mean), "five_percent",
        json_from_number(count >= FEWEST_FOR_SPARE && isfinite(limit) ? five_percent : (double)NAN), "spare",
        json_from_number(lower ? sum->spare.low : sum->spare.high), "failed", (json_int_t)sum->failed, "caught",
        (json_int_t)sum->caught, "missed", (json_int_t)sum->missed, "scored", (json_int_t)sum->scored, "rmse",
        json_from_number(sum->scored ? sqrt(sum->squared_error / (double)sum->scored) : (double)NAN), "bias",
        ratio(sum->error, (double)sum->scored), "coverage", ratio((double)sum->inside, (double)sum->with_interval));
}

/* A hold counts in the period in which its board began, so that periods add up. */
static bool counts(const LineTally *tally, const Hold *hold) {
    return text_equal(hold->line, tally->name) && hold->from >= tally->query.from && hold->from < tally->query.to &&
           hold->state != HOLD_CLEARED;
}

static json_t *outcomes_to_json(const LineTally *tally, const char *product) {
    const Holds *holds = tally->source->holds;
    json_t *outcomes = json_object();
    for (HoldState state = HOLD_HELD; state < HOLD_STATE_COUNT; state++) {
        json_int_t count = 0;
        double hours = 0, volume = NAN;
        for (const Hold *hold = holds->items; hold < holds->items + holds->count; hold++)
            if (MAX(hold->state, HOLD_HELD) == state && counts(tally, hold) && text_equal(hold->product, product)) {
                count++;
                hours += (double)(hold->to - hold->from) / (double)HOUR;
                volume = isnan(hold->volume) ? volume : fmax(volume, 0) + hold->volume;
            }
        if (state != HOLD_CLEARED)
            json_object_set_new(
                outcomes, state == HOLD_HELD ? "open" : hold_state_name(state),
                json_pack("{sI sf so}", "count", count, "hours", hours, "volume", json_from_number(volume)));
    }
    return outcomes;
}

static json_t *product_to_json(const LineTally *tally, const ProductTally *product) {
    json_t *properties = json_array();
    for (size_t i = 0; i < tally->properties.count; i++)
        json_array_append_new(properties, property_to_json(&tally->config->monitors.items[tally->properties.items[i]],
                                                           product->name, &product->properties[i]));
    return json_pack("{so sf so so so so so so}", "product", json_from_filled_text(product->name), "hours",
                     product->hours, "volume", json_from_number(product->volume), "resin",
                     json_from_number(product->resin), "resin_per_m3", ratio(product->resin, product->volume), "dose",
                     ratio(product->dose, product->dose_hours), "properties", properties, "holds",
                     outcomes_to_json(tally, product->name));
}

static Status add_spare_resin(const LineTally *tally, json_t *products, Error *error) {
    AUTO_FREE double *shares = NEW(double, tally->products.count);
    AUTO_FREE size_t *binding = NEW(size_t, tally->products.count);
    TRY(tally_spare_resin(tally, shares, binding, error));
    for (size_t i = 0; i < tally->products.count; i++) {
        const double resin = shares[i] * tally->products.items[i].dosed_resin;
        const char *bound_by =
            binding[i] == NONE ? NULL : tally->config->monitors.items[tally->properties.items[binding[i]]].name;
        json_object_set_new(json_array_get(products, i), "spare_resin",
                            isnan(shares[i])
                                ? json_null()
                                : json_pack("{sb sf so so ss?}", "estimated", true, "share", shares[i], "kg",
                                            json_from_number(resin), "worth",
                                            json_from_number(resin * tally->line->resin.price), "bound_by", bound_by));
    }
    return OK;
}

static int compare_by_hours(const void *left, const void *right) {
    const ProductTally *a = left, *b = right;
    return a->hours != b->hours ? (a->hours < b->hours) - (a->hours > b->hours) : strcmp(a->name, b->name);
}

static Status report_line(LineTally *tally, json_t *lines, Error *error) {
    json_t *products = json_array(), *holds = json_array();
    json_array_append_new(lines,
                          json_pack("{ss so so so}", "line", tally->name, "resin_price",
                                    json_from_number(tally->line->resin.price), "products", products, "holds", holds));
    for (size_t i = 0; i < tally->properties.count; i++)
        TRY(count_results(tally, i, error));
    for (size_t i = 0; i < tally->source->holds->count; i++) {
        const Hold *hold = &tally->source->holds->items[i];
        if (!counts(tally, hold))
            continue;
        tally_product(tally, hold->product);
        json_array_append_new(holds, hold_to_json(hold));
    }
    if (tally->products.count)
        qsort(tally->products.items, tally->products.count, sizeof(ProductTally), compare_by_hours);
    for (size_t i = 0; i < tally->products.count; i++)
        json_array_append_new(products, product_to_json(tally, &tally->products.items[i]));
    return add_spare_resin(tally, products, error);
}

Status report_from(const ReportSource *source, const Config *config, ReportQuery query, json_t **report, Error *error) {
    AUTO(json_t) lines = json_array();
    __attribute__((cleanup(tallies_free))) LineTallies tallies = {0};
    for (size_t i = 0; i < config->monitors.count; i++) {
        LineTally tally = {.source = source, .config = config, .query = query};
        tally.name = board_line_name(config, i);
        tally.line = board_line(config, i);
        if (!tally.name || (query.line && !text_equal(tally.name, query.line)))
            continue;
        tally.properties = board_line_properties(config, tally.name);
        if (tally.properties.items[0] == i)
            PUSH(tallies, tally);
        else
            tally_free(&tally);
    }
    if (!tallies.count)
        return query.line ? refuse(error, "no line called '%s' has a lab monitor", query.line)
                          : refuse(error, "the config has no lab monitor");
    TRY(tally_output(&tallies, error));
    for (size_t i = 0; i < tallies.count; i++)
        TRY(report_line(&tallies.items[i], lines, error));
    *report =
        json_pack("{so so sO}", "from", json_from_time(query.from), "to", json_from_time(query.to), "lines", lines);
    return OK;
}
