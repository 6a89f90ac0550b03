#include "daemon/cli/replay/summary.h"

#include <math.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/replay/ranking.h"
#include "daemon/cli/replay/trial.h"

static void add_error_row(Columns *columns, const char *product, const json_t *errors) {
    static const char *const keys[] = {"rmse", "rmse_product_mean", "rmse_last_lab", "rmse_never_retrained"};
    const double coverage = json_get_number(errors, "coverage"), rmse = json_get_number(errors, "rmse");
    const double last_digit = rmse > 0 ? pow(10, floor(log10(rmse)) - 2) : 1;
    columns_text(columns, product);
    columns_number(columns, json_get_number(errors, "estimated"), 9);
    columns_number(columns, 0 + round(json_get_number(errors, "bias") / last_digit) * last_digit, 3);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        columns_number(columns, json_get_number(errors, keys[i]), 4);
    if (isnan(coverage))
        columns_text(columns, NULL);
    else
        columns_format(columns, "%.0f%%", 100 * coverage);
}

static void print_errors(const json_t *score, FILE *stream) {
    AUTO(Columns)
    columns = columns_create(
        "PRODUCT|>COMPARED|>BIAS|>RMSE|>PRODUCT'S MEAN|>LAST LAB VALUE|>NEVER RETRAINED|>IN 90% INTERVAL");
    const char *product;
    json_t *errors, *products = json_object_get(score, "products");
    add_error_row(columns, "all", score);
    json_object_foreach (products, product, errors)
        add_error_row(columns, product, errors);
    columns_print(columns, stream);
}

static void print_risks(const json_t *risks, FILE *stream) {
    AUTO(Columns) columns = columns_create(">limits.risk|>LIMIT ALERTS A WEEK|>FAILURES CAUGHT");
    for (size_t i = 0; i < json_array_size(risks); i++) {
        const json_t *row = json_array_get(risks, i);
        columns_number(columns, json_get_number(row, "risk"), 4);
        columns_format(columns, "%.2f", json_get_number(row, "alerts_a_week"));
        columns_format(columns, "%.0f of %.0f", json_get_number(row, "caught"), json_get_number(row, "failures"));
    }
    fputc('\n', stream);
    columns_print(columns, stream);
}

static void print_alert_rates(const char *heading, json_t *rates, FILE *stream) {
    const char *kind;
    json_t *rate;
    size_t listed = 0;
    fputs(heading, stream);
    json_object_foreach (rates, kind, rate)
        if (json_number_value(rate) > 0)
            fprintf(stream, "%s %s %s", listed++ ? "," : "", kind, number_rounded(json_number_value(rate), 2).text);
    fputs(listed ? "\n" : " none\n", stream);
}

static void print_inputs(const json_t *inputs, FILE *stream) {
    enum { MOST_LISTED = 5 };
    fputs("It moves most with", stream);
    for (size_t i = 0; i < MIN(json_array_size(inputs), MOST_LISTED); i++) {
        const json_t *input = json_array_get(inputs, i);
        AUTO_FREE char *label = ranked_input_label(input);
        fprintf(stream, "%s %s (%s)", i ? "," : "", label, number_rounded(json_get_number(input, "effect"), 2).text);
    }
    fputc('\n', stream);
}

static void print_monitor(const char *name, const json_t *score, FILE *stream) {
    const char *units = json_get_text(score, "units"), *reason = json_get_text(score, "last_reason");
    fprintf(stream, "\n%s%s%s: an estimate in %.0f of %.0f periods; sets of models: %.0f installed, %.0f refused\n",
            name, units ? ", in " : "", units ? units : "", json_get_number(score, "answered"),
            json_get_number(score, "periods"), json_get_number(score, "models_installed"),
            json_get_number(score, "models_refused"));
    if (json_object_get(score, "baseline"))
        fprintf(stream, "%s\n", json_get_text(score, "message"));
    if (reason)
        fprintf(stream, "No estimate at the end: %s\n", reason);
    if (json_get_number(score, "held") > 0)
        fprintf(stream, "Lab results held as likely slips: %.0f\n", json_get_number(score, "held"));
    if (json_get_number(score, "estimated") > 0)
        print_errors(score, stream);
    const json_t *sensors = json_object_get(score, "sensors"), *inputs = json_object_get(score, "inputs");
    if (sensors && json_get_number(score, "answered") > 0)
        fprintf(stream, "\n%s\n", json_get_text(sensors, "message"));
    if (json_array_size(inputs) && (!sensors || text_equal(json_get_text(sensors, "verdict"), "yes")))
        print_inputs(inputs, stream);
    if (json_array_size(json_object_get(score, "risks")))
        print_risks(json_object_get(score, "risks"), stream);
}

static void print_holds(const json_t *holds, FILE *stream) {
    const double volume = json_get_number(holds, "volume");
    if (!(json_get_number(holds, "count") > 0))
        return;
    fprintf(stream, "Holds that would have been made: %.0f, of which %.0f on a failed test; %s h of board",
            json_get_number(holds, "count"), json_get_number(holds, "after_a_failed_test"),
            number_rounded(json_get_number(holds, "hours"), 3).text);
    if (!isnan(volume))
        fprintf(stream, ", %s m3", number_rounded(volume, 3).text);
    fputc('\n', stream);
}

/* With several properties and many products, each verdict has long scrolled away. */
static void print_verdicts(json_t *monitors, FILE *stream) {
    const char *name, *heading = "\nVerdicts:\n";
    json_t *score;
    json_object_foreach (monitors, name, score) {
        const json_t *sensors = json_object_get(score, "sensors");
        if (!sensors || json_object_size(monitors) < 2)
            continue;
        fprintf(stream, "%s  %s: %s\n", heading, name, json_get_text(sensors, "message"));
        heading = "";
    }
}

void print_summary(const json_t *summary, FILE *stream) {
    const json_t *agreement = json_object_get(summary, "as_recorded");
    const char *name;
    json_t *score, *monitors = json_object_get(summary, "monitors");
    fprintf(stream, "Replayed from %s to %s\n", reply_time_local(summary, "start").text,
            reply_time_local(summary, "end").text);
    json_object_foreach (monitors, name, score) {
        print_monitor(name, score, stream);
        if (json_object_size(monitors) > 1)
            print_alert_rates("Its alerts a week:", json_object_get(score, "alerts_a_week"), stream);
    }
    print_machines(summary, stream);
    print_alert_rates("\nAlerts a week:", json_object_get(summary, "alerts_a_week"), stream);
    print_holds(json_object_get(summary, "holds"), stream);
    print_verdicts(monitors, stream);
    if (agreement)
        fprintf(stream, "%.0f of the %.0f stored estimates differ from this replay's\n",
                json_get_number(agreement, "different"), json_get_number(agreement, "compared"));
}
