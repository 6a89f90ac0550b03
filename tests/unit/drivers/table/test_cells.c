/* Single cells: numbers and times in, and text, numbers and times out. */
#include "base/random.h"
#include "drivers/table/writer.h"
#include "rows/cell.h"
#include "rows/dates.h"
#include "rows/names.h"

#include "rows/time_pattern.h"
#include "tests/support/testing.h"

TEST(numbers_read_however_they_are_spelt) {
    static const struct {
        const char *text;
        double value;
        CellForm form;
    } cases[] = {{"12", 12, CELL_WHOLE},
                 {"-0.5", -0.5, CELL_POINT},
                 {"0,456", 0.456, CELL_COMMA},
                 {"1234,567", 1234.567, CELL_COMMA},
                 {"1,234", 1.234, CELL_COMMA_OR_GROUP},
                 {"+1.234", 1.234, CELL_POINT_OR_GROUP},
                 {"1,234.5", 1234.5, CELL_POINT},
                 {"1.234,5", 1234.5, CELL_COMMA},
                 {"1.234.567", 1234567, CELL_COMMA},
                 {"1 234,567", 1234.567, CELL_COMMA},
                 {"1'234", 1234, CELL_WHOLE},
                 {"1,234E+02", 123.4, CELL_COMMA},
                 {"−2.5", -2.5, CELL_POINT},
                 {"(2.5)", -2.5, CELL_POINT},
                 {"2.5-", -2.5, CELL_POINT},
                 {"１２．５", 12.5, CELL_POINT},
                 {".5", 0.5, CELL_POINT},
                 {"0.12345678901234567", 0.12345678901234567, CELL_POINT},
                 {"TRUE", 1, CELL_FLAG}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Cell cell = cell_read(cases[i].text);
        if (cell.value != cases[i].value || cell.form != cases[i].form)
            fail_msg("'%s' gives %.17g in form %d", cases[i].text, cell.value, cell.form);
    }
}

TEST(nothing_else_is_a_number) {
    static const char *const texts[] = {"1 2", "1.2.3", "12,34,56", "1,234,5", "0x10", "1e999",   "inf",       "NaN",
                                        "--5", "-5-",   "5 kg",     "<0.1",    "e5",   "(",       "()",        ".",
                                        "-",   "1e",    "3-4",      "+-3",     "- 3",  "#DIV/0!", "14.03.2024"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!isnan(cell_read(texts[i]).value))
            fail_msg("'%s' gives %g", texts[i], cell_read(texts[i]).value);
}

TEST(plain_numbers_read_exactly_as_the_c_library_reads_them) {
    Random random = random_seeded(1, 0);
    for (int i = 0; i < 50000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%.*f", (int)random_below(&random, 14),
                 random_normal(&random) * pow(10, random_between(&random, -4, 9)));
        assert_true(cell_read(text).value == strtod(text, NULL));
    }
}

static ShortText iso_of(const char *text, DateOrder order) {
    WrittenTime time = {0};
    const char *rest = date_read(text, order, false, &time.date);
    if (rest ? clock_read_after_date(rest, &time) : numeric_time_read(text, &time))
        return time_iso(time.date + time.clock - time.offset);
    return (ShortText){"unreadable"};
}

TEST(times_read_however_they_are_spelt) {
    static const char *const spellings[] = {"2024-03-14T18:10:00Z",
                                            "2024-03-14 18:10",
                                            "2024/3/14 18:10:00.000",
                                            "14.03.2024 18:10",
                                            "14.3.24 18.10.00",
                                            "14/03/2024, 6:10 pm",
                                            "14-Mar-24 18:10:00",
                                            "14 March 2024 18:10",
                                            "Mar 14, 2024 6:10:00 PM",
                                            "2024-03-14T23:40:00+05:30",
                                            "2024-03-14 13:10:00 -0500",
                                            "2024-03-14 19:10 CET",
                                            "Thu, 14 Mar 2024 18:10:00 GMT",
                                            "2024年3月14日 18:10",
                                            "20240314T181000Z",
                                            "20240314181000",
                                            "1710439800",
                                            "1710439800000",
                                            "45365.75694",
                                            "45365,756944444"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (!text_equal(iso_of(spellings[i], DATES_DAY_FIRST).text, "2024-03-14T18:10:00Z"))
            fail_msg("'%s' gives %s", spellings[i], iso_of(spellings[i], DATES_DAY_FIRST).text);
    assert_string_equal(iso_of("3/14/2024 12:00:01,25 AM", DATES_MONTH_FIRST).text, "2024-03-14T00:00:01.250Z");
    assert_string_equal(iso_of("24-03-14 24:00", DATES_YEAR_FIRST).text, "2024-03-15T00:00:00Z");
    static const char *const wrong[] = {"2023-02-29",          "2024-03-14 25:00",     "2024-03-14 18:60",
                                        "2024-03-14 13:00 PM", "2024-03-14 18",        "03/14/2024",
                                        "1899-12-30",          "2024-03-14 18:10 XYZ", "180"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_string_equal(iso_of(wrong[i], DATES_DAY_FIRST).text, "unreadable");
}

TEST(an_exact_name_wins_over_one_in_another_case) {
    const char *const names[] = {"p", "P", " Wilgotność  wiórów"};
    assert_int_equal(column_find("P", names, 3), 1);
    assert_int_equal(column_find("WILGOTNOŚĆ WIÓRÓW", names, 3), 2);
    assert_int_equal(column_find("p ", names, 3), NONE);
}

#define WRITTEN(buffer, ...)                                                                                           \
    do {                                                                                                               \
        CsvWriter writer = {.stream = fmemopen(buffer, sizeof buffer, "w")};                                           \
        __VA_ARGS__;                                                                                                   \
        fclose(writer.stream);                                                                                         \
    } while (0)

TEST(written_text_cannot_turn_into_a_formula) {
    char text[200];
    WRITTEN(text, writer_row(&writer, (const char *[]){"=1+1", " @a", "-b", "a;+c", "x \"y\", z", NULL, "P2-18"}, 7));
    assert_string_equal(text, "\"'=1+1\",\"' @a\",\"'-b\",\"a;'+c\",\"x \"\"y\"\", z\",,P2-18\n");
}

TEST(a_float32_reading_has_only_its_own_digits) {
    char text[200];
    WRITTEN(text, writer_reading(&writer, 34.88F); writer_reading(&writer, 123456792); writer_reading(&writer, 0.1));
    assert_string_equal(text, "34.88,123456792,0.1");
}

TEST(written_numbers_and_times_read_back) {
    Random random = random_seeded(2, 0);
    for (int i = 0; i < 20000; i++) {
        char text[200], expected[200];
        const double any = random_normal(&random) * pow(10, random_between(&random, -8, 18));
        snprintf(expected, sizeof expected, "%.6g", any);
        const double number = i % 2 ? any : strtod(expected, NULL);
        WRITTEN(text, writer_number(&writer, number));
        assert_string_equal(text, number_text(number).text);
        WRITTEN(text, writer_rounded(&writer, any, 6));
        assert_string_equal(text, expected);
        WRITTEN(text, writer_reading(&writer, number));
        assert_string_equal(text, number_text(number).text);
        WRITTEN(text, writer_reading(&writer, (float)any));
        assert_true(strtof(text, NULL) == (float)any);
        const Time first = (Time)random_below(&random, 2000000000) * SECOND;
        const Time second = first + (Time)random_below(&random, 2000) * (i % 3 ? SECOND : MILLISECOND);
        WRITTEN(text, writer_time(&writer, first); writer_time(&writer, second); writer_time(&writer, NO_TIME));
        snprintf(expected, sizeof expected, "%s,%s,", time_iso(first).text, time_iso(second).text);
        assert_string_equal(text, expected);
    }
}

TEST(a_pattern_reads_am_and_pm_wherever_they_stand) {

    const char *const cases[][3] = {{"%F %I:%M:%S %p", "2024-03-14 06:10:00 PM", "2024-03-14T18:10:00Z"},
                                    {"%F %I:%M:%S.%f %p", "2024-03-14 06:10:00.25 PM", "2024-03-14T18:10:00.250Z"},
                                    {"%F %I:%M:%S.%f%p", "2024-03-14 12:10:00.5am", "2024-03-14T00:10:00.500Z"},
                                    {"%F %l:%M %Z %p", "2024-03-14 12:10 CET pm", "2024-03-14T11:10:00Z"},
                                    {"%p %I:%M:%S.%f %F", "PM 06:10:00.0 2024-03-14", "2024-03-14T18:10:00Z"}};
    WrittenTime time;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(time_pattern_read(cases[i][0], cases[i][1], &time));
        assert_string_equal(time_iso(time.date + time.clock - time.offset).text, cases[i][2]);
    }
    assert_false(time_pattern_read("%F %I:%M %p", "2024-03-14 06:10 XM", &time));
    assert_false(time_pattern_read("%F %I:%M %p", "2024-03-14 06:10", &time));
}

RUN_TESTS(CASE(numbers_read_however_they_are_spelt), CASE(nothing_else_is_a_number),
          CASE(plain_numbers_read_exactly_as_the_c_library_reads_them), CASE(times_read_however_they_are_spelt),
          CASE(an_exact_name_wins_over_one_in_another_case), CASE(written_text_cannot_turn_into_a_formula),
          CASE(a_float32_reading_has_only_its_own_digits), CASE(written_numbers_and_times_read_back),
          CASE(a_pattern_reads_am_and_pm_wherever_they_stand))
