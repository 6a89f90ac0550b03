#include "daemon/cli/replay/charts.h"

#include <math.h>

#include "daemon/cli/replay/ranking.h"
#include "models/statistics.h"

/* The close-up covers this many of the last lab results, or this share of a measured target's record. */
enum { CLOSE_UP_RESULTS = 40, CLOSE_UP_SHARE = 20, RUNNING_RESULTS = 30, MOST_BARS = 15, FEW_RESULTS = 10 };

typedef struct {
    size_t count;
    double *time, *value, *low, *high, *measured, *limit_low, *limit_high;
} Curves;

/* `numbers` has room for seven for each estimate. */
static Curves curves_from(const MonitorConfig *config, const MonitorOutcome *monitor, Time from, double *numbers) {
    const size_t room = monitor->said.count;
    Curves curves = {0,
                     numbers,
                     numbers + room,
                     numbers + 2 * room,
                     numbers + 3 * room,
                     numbers + 4 * room,
                     numbers + 5 * room,
                     numbers + 6 * room};
    for (const KeptEstimate *said = monitor->said.items; said < monitor->said.items + room; said++) {
        if (said->time < from)
            continue;
        const Range limits = config_limits(config, monitor->products.items[said->product]);
        const size_t i = curves.count++;
        curves.time[i] = (double)said->time;
        curves.value[i] = said->value;
        curves.low[i] = said->low;
        curves.high[i] = said->high;
        curves.measured[i] = said->state == STATE_STOPPED ? NAN : said->measured;
        curves.limit_low[i] = isfinite(limits.low) ? limits.low : NAN;
        curves.limit_high[i] = isfinite(limits.high) ? limits.high : NAN;
    }
    return curves;
}

static Series limit_series(const char *name, const Curves *curves, const double *limits) {
    const bool ever_set = !isnan(mean_of(limits, curves->count));
    return (Series){ever_set ? name : NULL, SERIES_DASHED, curves->count, curves->time, limits, NULL};
}

static void chart_trend(Report *report, const char *title, const MonitorConfig *config, const MonitorOutcome *monitor,
                        const ScoredResults *verified, Time from) {
    AUTO_FREE double *numbers = NEW(double, 7 * monitor->said.count);
    AUTO_FREE double *times = NEW(double, verified->count), *values = NEW(double, verified->count);
    const Curves curves = curves_from(config, monitor, from, numbers);
    size_t results = 0;
    for (size_t i = 0; i < verified->count; i++)
        if (verified->items[i].time >= from) {
            times[results] = (double)verified->items[i].time;
            values[results++] = verified->items[i].value;
        }
    const bool lab = config->kind == MONITOR_LAB;
    const Series series[] = {
        {"90% interval", SERIES_BAND, curves.count, curves.time, curves.low, curves.high},
        {lab ? "estimate" : "expected", SERIES_LINE, curves.count, curves.time, curves.value, NULL},
        lab ? (Series){"lab", SERIES_DOTS, results, times, values, NULL}
            : (Series){"measured", SERIES_LINE, curves.count, curves.time, curves.measured, NULL},
        limit_series("low limit", &curves, curves.limit_low),
        limit_series("high limit", &curves, curves.limit_high)};
    report_chart(report, &(Chart){.title = title,
                                  .y_label = config->units,
                                  .x_is_time = true,
                                  .series = series,
                                  .series_count = COUNT_OF(series)});
}

/* Replaces each error by the RMSE of the last few. */
static void run_errors(double *errors, size_t count) {
    for (size_t i = count; i-- > 0;) {
        double squares = 0, known = 0;
        for (size_t k = i + 1 - MIN(i + 1, RUNNING_RESULTS); k <= i; k++)
            if (!isnan(errors[k])) {
                squares += errors[k] * errors[k];
                known++;
            }
        errors[i] = sqrt(squares / known);
    }
}

static void chart_errors(Report *report, const MonitorConfig *config, const ScoredResults *verified) {
    const size_t count = verified->count;
    AUTO_FREE double *numbers = NEW(double, 6 * count);
    double *times = numbers, *values = times + count, *estimates = values + count, *errors = estimates + count;
    for (size_t i = 0; i < count; i++) {
        const ScoredResult *result = &verified->items[i];
        times[i] = (double)result->time;
        values[i] = result->value;
        estimates[i] = result->said ? result->said->value : NAN;
        errors[i] = estimates[i] - result->value;
        errors[count + i] = result->product_mean - result->value;
        errors[2 * count + i] = result->never_retrained - result->value;
    }
    for (size_t k = 0; k < 3; k++)
        run_errors(errors + k * count, count);
    const Series running[] = {{"estimate", SERIES_LINE, count, times, errors, NULL},
                              {"product's recent mean", SERIES_LINE, count, times, errors + count, NULL},
                              {"never retrained", SERIES_LINE, count, times, errors + 2 * count, NULL}};
    report_chart(report, &(Chart){.title = "RMSE of the last 30 results",
                                  .y_label = config->units,
                                  .x_is_time = true,
                                  .series = running,
                                  .series_count = COUNT_OF(running)});
    report_chart(report, &(Chart){.title = "Predicted against measured",
                                  .x_label = "measured by the lab",
                                  .y_label = "estimate",
                                  .square = true,
                                  .series = &(Series){NULL, SERIES_DOTS, count, values, estimates, NULL},
                                  .series_count = 1});
}

static void chart_inputs(Report *report, const json_t *inputs) {
    Bar bars[MOST_BARS];
    const size_t count = MIN(json_array_size(inputs), MOST_BARS);
    for (size_t i = 0; i < count; i++) {
        const json_t *input = json_array_get(inputs, i);
        bars[i] = (Bar){ranked_input_label(input), json_get_number(input, "effect"), false};
    }
    report_bars(report, "Inputs, by how far each moves the estimate within a product", bars, count);
    for (size_t i = 0; i < count; i++)
        free((char *)bars[i].label);
}

static void chart_products(Report *report, json_t *products) {
    AUTO_FREE Bar *bars = NEW(Bar, json_object_size(products));
    size_t count = 0;
    const char *name;
    json_t *errors;
    json_object_foreach (products, name, errors)
        if (json_get_number(errors, "estimated") > 0)
            bars[count++] =
                (Bar){name, json_get_number(errors, "rmse"), json_get_number(errors, "estimated") < FEW_RESULTS};
    if (count > 1)
        report_bars(report, "RMSE by product; grey from under 10 results", bars, count);
}

void chart_monitor(Report *report, const Outcome *outcome, size_t index, const ScoredResults *verified,
                   const json_t *score) {
    const MonitorConfig *config = &outcome->config->monitors.items[index];
    const Time close_up = verified->count > CLOSE_UP_RESULTS
                              ? verified->items[verified->count - CLOSE_UP_RESULTS].time
                              : outcome->end - (outcome->end - outcome->start) / CLOSE_UP_SHARE;
    report_heading(report, "%s", config->name);
    const json_t *sensors = json_object_get(score, "sensors");
    if (text_equal(json_get_text(sensors, "verdict"), "yes"))
        report_paragraph(report, "%s", json_get_text(sensors, "message"));
    else if (sensors)
        report_warning(report, json_get_text(sensors, "message"));
    chart_trend(report, "The whole replay", config, &outcome->monitors[index], verified, outcome->start);
    chart_trend(report, "Its end, close up", config, &outcome->monitors[index], verified, close_up);
    if (verified->count)
        chart_errors(report, config, verified);
    if (json_array_size(json_object_get(score, "inputs")))
        chart_inputs(report, json_object_get(score, "inputs"));
    chart_products(report, json_object_get(score, "products"));
}
