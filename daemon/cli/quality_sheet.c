#include "daemon/cli/quality_sheet.h"

#include <math.h>

#include "base/wall_clock.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/columns.h"
#include "daemon/cli/report.h"
#include "daemon/engine/lab/characteristic.h"

static ShortText limits_text(const json_t *row) {
    const double low = json_get_number(row, "low_limit"), high = json_get_number(row, "high_limit");
    ShortText out = {""};
    if (!isnan(low) && !isnan(high))
        snprintf(out.text, sizeof out.text, "%.20s to %.20s", number_text(low).text, number_text(high).text);
    else if (!isnan(low) || !isnan(high))
        snprintf(out.text, sizeof out.text, "%s %.30s", isnan(low) ? "<=" : ">=", number_text(fmax(low, high)).text);
    return out;
}

static const char *verdict_of(const json_t *row) {
    const json_t *conforms = json_object_get(row, "conforms");
    const bool few = json_get_integer(row, "boards", 0) < FEWEST_BOARDS_TO_ALERT;
    if (json_is_null(conforms))
        return limits_text(row).text[0] ? "too few boards" : "no limit";
    return json_is_true(conforms) ? "within" : few ? "past, on few boards" : "PAST THE LIMIT";
}

static const json_t *points_of(const json_t *row) {
    return json_object_get(json_object_get(row, "chart"), "points");
}

static size_t count_signals(const json_t *row) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(points_of(row)); i++)
        count += json_array_size(json_object_get(json_array_get(points_of(row), i), "signals")) > 0;
    return count;
}

static void add_count(Columns *table, double count) {
    columns_number(table, count > 0 ? count : NAN, 9);
}

static Columns *summary_of(const json_t *rows) {
    Columns *table = columns_create("MONITOR|PRODUCT|>BOARDS|>MEAN|>BETWEEN|>WITHIN|>LOWER|>UPPER|LIMIT|5% VALUES|"
                                    ">FAILED|>HELD|>SIGNALS");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        columns_text(table, json_get_text(row, "monitor"));
        columns_text(table, json_get_text(row, "product"));
        columns_number(table, json_get_number(row, "boards"), 9);
        columns_number(table, json_get_number(row, "mean"), 4);
        columns_number(table, json_get_number(row, "between"), 3);
        columns_number(table, json_get_number(row, "within"), 3);
        columns_number(table, json_get_number(row, "lower"), 4);
        columns_number(table, json_get_number(row, "upper"), 4);
        columns_text(table, limits_text(row).text);
        columns_text(table, verdict_of(row));
        add_count(table, json_get_number(row, "failed"));
        add_count(table, json_get_number(row, "held"));
        add_count(table, (double)count_signals(row));
    }
    return table;
}

void quality_print(const json_t *rows, FILE *stream) {
    AUTO(Columns) table = summary_of(rows);
    columns_print(table, stream);
}

static void add_boards(Report *report, const json_t *row) {
    AUTO(Columns) table = columns_create(">BOARD|CUT AT|SAMPLE|>ID|>MEAN|>SPECIMENS|>DEVIATION|REMARKS");
    for (size_t i = 0; i < json_array_size(points_of(row)); i++) {
        const json_t *point = json_array_get(points_of(row), i), *signals = json_object_get(point, "signals");
        AUTO_FREE char *remarks = text_copy(json_get_flag(point, "failed") ? "FAILED" : NULL);
        for (size_t k = 0; k < json_array_size(signals); k++)
            text_append(&remarks, ", ", json_string_value(json_array_get(signals, k)));
        columns_format(table, "%zu", i + 1);
        columns_text(table, reply_time_local(point, "sampled").text);
        columns_text(table, json_get_text(point, "sample_id"));
        columns_text(table, number_text(json_get_number(point, "id")).text);
        columns_number(table, json_get_number(point, "mean"), 4);
        columns_number(table, json_get_number(point, "specimens"), 9);
        columns_number(table, json_get_number(point, "deviation"), 3);
        columns_text(table, remarks);
    }
    report_table(report, table);
}

/* The points' `key`, or with `flagged` only that of the boards with a remark. Free it. */
static double *values_of(const json_t *points, const char *key, bool flagged) {
    double *values = NEW(double, json_array_size(points));
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        const bool remarked = json_get_flag(point, "failed") || json_array_size(json_object_get(point, "signals"));
        values[i] = !flagged || remarked ? json_get_number(point, key) : NAN;
    }
    return values;
}

static void chart_means(Report *report, const json_t *row) {
    const json_t *chart = json_object_get(row, "chart"), *points = points_of(row);
    const size_t count = json_array_size(points);
    AUTO_FREE double *means = values_of(points, "mean", false), *flagged = values_of(points, "mean", true);
    const double ends[] = {1, (double)count}, low = json_get_number(chart, "low"),
                 high = json_get_number(chart, "high");
    const double centre = json_get_number(chart, "centre");
    const double least = json_get_number(row, "low_limit"), most = json_get_number(row, "high_limit");
    const Series series[] = {{"control limits", SERIES_BAND, 2, ends, (double[]){low, low}, (double[]){high, high}},
                             {"board", SERIES_LINE, count, NULL, means, NULL},
                             {"failed or signal", SERIES_DOTS, count, NULL, flagged, NULL},
                             {isnan(least) && isnan(most) ? NULL : "limit", SERIES_DASHED, 5,
                              (double[]){1, ends[1], ends[1], 1, ends[1]}, (double[]){least, least, NAN, most, most},
                              NULL},
                             {"mean", SERIES_LINE, 2, ends, (double[]){centre, centre}, NULL}};
    report_chart(report, &(Chart){"Means of the boards", "board", json_get_text(row, "units"), .narrow = true,
                                  .series = series, .series_count = COUNT_OF(series)});
}

static void chart_deviations(Report *report, const json_t *row) {
    const json_t *points = points_of(row);
    const size_t count = json_array_size(points);
    AUTO_FREE double *deviations = values_of(points, "deviation", false), *zeros = NEW(double, count);
    AUTO_FREE double *limits = values_of(points, "deviation_limit", false);
    const Series series[] = {{"control limits", SERIES_BAND, count, NULL, zeros, limits},
                             {"board", SERIES_DOTS, count, NULL, deviations, NULL}};
    report_chart(report, &(Chart){"Deviations within the boards", "board", json_get_text(row, "units"), .narrow = true,
                                  .series = series, .series_count = COUNT_OF(series)});
}

static void add_section(Report *report, const json_t *row) {
    const char *product = json_get_text(row, "product"), *units = json_get_text(row, "units");
    const int64_t boards = json_get_integer(row, "boards", 0), held = json_get_integer(row, "held", 0);
    report_heading(report, "%s%s%s%s%s%s", json_get_text(row, "monitor"), units ? " (" : "", units ? units : "",
                   units ? ")" : "", product ? ", " : "", product ? product : "");
    if (boards > 1)
        report_paragraph(report, "%jd boards, cut from %s to %s. Mean %s; 5%% values %s and %s, with t = %.3f%s%s: %s.",
                         (intmax_t)boards, reply_time_local(row, "from").text, reply_time_local(row, "to").text,
                         number_rounded(json_get_number(row, "mean"), 4).text,
                         number_rounded(json_get_number(row, "lower"), 4).text,
                         number_rounded(json_get_number(row, "upper"), 4).text, json_get_number(row, "t"),
                         limits_text(row).text[0] ? ". Limit " : "", limits_text(row).text, verdict_of(row));
    if (held) {
        AUTO_FREE char *warning = text_format("Held for review, and not counted: %jd.", (intmax_t)held);
        report_warning(report, warning);
    }
    if (boards > 1)
        chart_means(report, row);
    if (boards > 1 && !isnan(json_get_number(row, "within")))
        chart_deviations(report, row);
    if (boards)
        add_boards(report, row);
}

Status quality_sheet_save(const json_t *rows, const char *scope, const char *path, Error *error) {
    AUTO(Report) report = report_create("Quality sheet");
    report_paragraph(report, "%s. Made at %s by millwatch " MILLWATCH_VERSION ".", scope,
                     time_local(wall_clock_now()).text);
    AUTO(Columns) summary = summary_of(rows);
    report_table(report, summary);
    report_paragraph(
        report, "A board's result is the mean of its specimens. BETWEEN is the standard deviation of those means, "
                "and WITHIN the pooled deviation of specimens. The lower and upper 5%% values are the mean less "
                "and plus t times BETWEEN, where t is Student's, one-sided at 95%%, for one less than the number "
                "of boards. This is in the manner of EN 326, and is no statement of conformity with any standard.");
    report_paragraph(report,
                     "Signals: outside, a mean outside the control limits; run, the eighth or later in a row on "
                     "one side of the mean; scatter, specimens that differ more than usual.");
    report_paragraph(report, "Checked by: ______________________   Date: ______________");
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_section(report, json_array_get(rows, i));
    return report_save(report, path, error);
}
