#include "base/file.h"
#include "base/wall_clock.h"
#include "daemon/cli/report.h"

#include "tests/support/testing.h"

static char *page_of(Report *report) {
    char *text = NULL;
    size_t size = 0;
    assert_ok(report_save(report, scratch_path("report.html"), &error));
    assert_ok(file_read(scratch_path("report.html"), 1 << 24, &text, &size, &error));
    return text;
}

TEST(a_long_series_is_thinned_but_keeps_its_spike_and_shows_local_dates) {
    enum { COUNT = 200000 };
    AUTO_FREE double *times = NEW(double, COUNT), *values = NEW(double, COUNT), *high = NEW(double, COUNT);
    Time start = 0;
    assert_ok(zone_use("Europe/Warsaw", &error));
    assert_ok(time_parse("2027-03-24T12:00", &start, &error));
    for (size_t i = 0; i < COUNT; i++) {
        times[i] = (double)(start + (Time)i * 3 * SECOND);
        values[i] = i == 777 ? 100 : i / 1000 == 50 ? NAN : (double)(i % 2);
        high[i] = 2;
    }
    const Series series[] = {{"band", SERIES_BAND, COUNT, times, values, high},
                             {"line", SERIES_LINE, COUNT, times, values, NULL},
                             {"dots", SERIES_DOTS, COUNT, times, values, NULL}};
    AUTO(Report) report = report_create("A week");
    report_chart(report, &(Chart){"Bond", .x_is_time = true, .series = series, .series_count = COUNT_OF(series)});
    AUTO_FREE char *page = page_of(report);
    assert_between(strlen(page), 10000, 200000);
    assert_contains(page, ">2027-03-27<");
    assert_contains(page, ">2027-03-29<");
    assert_contains(page, "V19.1"); /* the spike, 4% below the top */
    assert_null(strstr(page, "nan"));
}

TEST(empty_and_flat_series_draw_and_all_text_is_escaped) {
    static const char text[] = "<b x=\"&\">";
    const Series series[] = {{text, SERIES_DASHED, 2, .y = (double[]){5e20, 5e20}}, {text, SERIES_DOTS, .count = 0}};
    AUTO(Report) report = report_create(text);
    report_chart(report, &(Chart){text, text, text, .series = series, .series_count = 2});
    report_chart(report, &(Chart){text, .x_is_time = true, .series = series + 1, .series_count = 1});
    report_bars(report, text, &(Bar){text, 0, false}, 1);
    report_heading(report, "%s", text);
    report_paragraph(report, "%s", text);
    report_warning(report, text);
    report_preformatted(report, text);
    AUTO_FREE char *page = page_of(report);
    assert_contains(page, "<td>&#60;b x=&#34;&#38;&#34;&#62;</td>");
    assert_null(strstr(page, "<b "));
    assert_null(strstr(page, "nan"));
}

TEST(numbers_at_the_ends_of_a_double_do_not_break_an_axis) {
    static const double values[][3] = {{-1.79e308, 1.79e308, 1}, {0, 5e-324, 1e-323}};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        AUTO(Report) report = report_create("Extremes");
        const Series series = {"dots", SERIES_DOTS, 3, .x = values[i], .y = values[i]};
        report_chart(report, &(Chart){"Fit", .square = true, .series = &series, .series_count = 1});
        AUTO_FREE char *page = page_of(report);
        assert_contains(page, "<circle");
        assert_null(strstr(page, "nan"));
    }
}

RUN_TESTS(CASE(numbers_at_the_ends_of_a_double_do_not_break_an_axis),
          CASE(a_long_series_is_thinned_but_keeps_its_spike_and_shows_local_dates),
          CASE(empty_and_flat_series_draw_and_all_text_is_escaped))
