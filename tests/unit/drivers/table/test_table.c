#include "base/file.h"
#include "drivers/table/table.h"
#include "rows/rows.h"

#include "tests/support/testing.h"

static Status read_text(const char *text, TableOptions options, Table **table, Error *error) {
    return table_read(scratch_file("table.csv", text), &options, table, error);
}

/* Such as "a=1 2;b=3 ", of the number columns. */
static void assert_numbers(const char *text, TableOptions options, const char *expected) {
    AUTO(Table) table = NULL;
    assert_ok(read_text(text, options, &table, &error));
    char found[400] = "", *end = found;
    for (const Column *column = table->columns; column < table->columns + table->column_count; column++)
        for (size_t row = 0; row < table->row_count && column->kind == COLUMN_NUMBER; row++) {
            end += row ? sprintf(end, " ") : sprintf(end, "%s%s=", end > found ? ";" : "", column->name);
            end = stpcpy(end, number_text(column->values[row]).text);
        }
    if (!text_equal(found, expected))
        fail_msg("%s\ngives '%s', not '%s'", text, found, expected);
}

static void assert_refused(const char *text, const char *words) {
    AUTO(Table) table = NULL;
    assert_error(read_text(text, (TableOptions){0}, &table, &error), REFUSED, words);
}

TEST(files_as_plants_save_them_read_like_a_clean_one) {
    static const char *const files[] = {
        "a,b\n1.5,1200\n-2,130.25\n",
        "\ufeff\"a\";\"b\"\r\n1,5;1200\r\n-2;130,25",
        "a\tb\t\r1.5\t1200\t\r\t\t\r-2\t130.25\t\r",
        "sep=;\nPress 1, trial run;\nRows:;2\n\n a ;b\u00a0\n[kg];mm/s\n1,5;1.200\n-2;130,25\nTotal;1230,25\n",
        "```csv\na, b\n1.5, \"1,200\"\n  \na,b\n# restarted\n-2, 130.25\n```\n",
        "Gluing,\na,b\n1.5,1200\n-2,130.25\n(2 rows affected)\n",
        ",time,a,grade,b\n0,2024-03-14 06:10,1.5,P2,1200\n1,2024-03-14 06:20,-2,\"P2,\nthin\",130.25\n",
        "# a|b|Timestamp\n1.5|1200|1710439800\n-2|130.25|1710439860\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_numbers(files[i], (TableOptions){0}, "a=1.5 -2;b=1200 130.25");
}

TEST(text_and_codes_among_numbers_are_missing_and_reported) {
    char notes[1000] = "";
    TableOptions options = {.notes = fmemopen(notes, sizeof notes, "w")};
    const char *text = "a,b,run\n1,-200,true\nComm Fail,5,false\n3,6,TRUE\noff,,false\n";
    assert_numbers(text, options, "a=1  3 ;b=-200 5 6 ;run=1 0 1 0");
    fclose(options.notes);
    assert_contains(notes, ":3: 'a' has text instead of a number in 2 rows");
    assert_contains(notes, "give --missing -200");
    assert_numbers(text, (TableOptions){.missing = {-200}, .missing_count = 1}, "a=1  3 ;b= 5 6 ;run=1 0 1 0");
}

TEST(the_whole_file_settles_the_decimal_mark_or_the_user_must) {
    assert_numbers("a;b\n1,234;0,5\n", (TableOptions){0}, "a=1.234;b=0.5");
    assert_numbers("a,b\n1.234,5\n", (TableOptions){0}, "a=1.234;b=5");
    assert_numbers("a\n1.234\n\"1,5\"\n2.5\n", (TableOptions){0}, "a=1.234 1.5 2.5");
    assert_refused("a;b\n7;1\n1,234;5\n", ":3: '1,234' in column 'a' may mean 1.234 or 1234");
    assert_refused("a;b\n1.234;5\n", "--decimal");
    assert_refused("a;b\n0,45;1\n1.234;2\n", "--decimal");
    assert_numbers("a;b\n1,234;5\n", (TableOptions){.decimal_mark = '.'}, "a=1234;b=5");
    assert_numbers("a;b\n1,234;5\n", (TableOptions){.decimal_mark = ','}, "a=1.234;b=5");
}

TEST(a_broken_file_is_refused_with_its_line) {
    assert_refused("", "empty");
    assert_refused("1,2\n3,4\n5,6\n", "no row of column names");
    assert_refused("a,b\n1,2\n3,4\n\n5,6,7\n8,9\n", ":5: the row has 3 cells");
    assert_refused("a,b\n1,2\n\"3,4\n5,6\n", ":3: a quote opens");
    assert_refused("a,b,c\n1,2,x\n1,2,\"x\n3,4,y\n5,6,z\"\n7,8,w\n", ":3: a quote opens");
    assert_refused("a,b\n1,2\n3,4\n5,6\n7;8\n", ":5: the row is not split by ','");
    assert_refused("a,b,a\n1,2,3\n", "2 columns are called 'a'");
    assert_refused("a,b\n1,2\n3,\xb0\n", ":3: this is not UTF-8");
    assert_refused("PK\3\4....", "the file is not whole");
}

TEST(other_encodings_go_through_their_option) {
    assert_numbers("\260C\n20\n", (TableOptions){.encoding = "windows-1252"}, "°C=20");
    static const char wide[] = "\xff\xfe"
                               "a\0\t\0b\0\n\0"
                               "1\0\t\0"
                               "2\0";
    AUTO(Table) table = NULL;
    assert_ok(file_write(scratch_path("wide.txt"), wide, sizeof wide - 1, &error));
    assert_error(table_read(scratch_path("wide.txt"), NULL, &table, &error), REFUSED, "--encoding");
    assert_ok(table_read(scratch_path("wide.txt"), &(TableOptions){.encoding = "UTF-16"}, &table, &error));
    assert_near(table->columns[table_find(table, "B")].values[0], 2, 0);
}

TEST(a_time_is_no_input_but_a_duration_called_time_is) {
    assert_numbers("time,a\n0,5\n60,7\n120,6\n", (TableOptions){0}, "a=5 7 6");
    assert_numbers("time,a\n180,5\n150,7\n210,6\n", (TableOptions){0}, "time=180 150 210;a=5 7 6");
    AUTO(Table) table = NULL;
    assert_ok(read_text("Date;Time;a\n02.01.2024;00:10;1\n01.01.2024;23:10;2\n", (TableOptions){0}, &table, &error));
    assert_true(table->newest_first);
}

TEST(lines_and_letters_survive_the_edges_of_the_pieces_read) {
    enum { ROWS = 9000 };
    FILE *file = fopen(scratch_path("long.csv"), "w");
    fputs("row,note\r\n", file);
    for (int i = 0; i < ROWS; i++)
        fprintf(file, "%d,\"żółć\r\n%.*s\"\r\n", i, 1 + i % 7, "abcdefg");
    fclose(file);
    AUTO(Rows) rows = NULL;
    const Row *row = NULL;
    assert_ok(rows_open(scratch_path("long.csv"), NULL, &rows, &error));
    for (size_t i = 0; i < ROWS; i++) {
        assert_ok(rows_next(rows, &row, &error));
        assert_int_equal(row->line, 2 + 2 * i);
        assert_int_equal(strtol(row->cells[0], NULL, 10), i);
        assert_contains(row->cells[1], "żółć\r\na");
    }
    assert_ok(rows_next(rows, &row, &error));
    assert_null(row);
}

RUN_TESTS(CASE(files_as_plants_save_them_read_like_a_clean_one),
          CASE(text_and_codes_among_numbers_are_missing_and_reported),
          CASE(the_whole_file_settles_the_decimal_mark_or_the_user_must), CASE(a_broken_file_is_refused_with_its_line),
          CASE(other_encodings_go_through_their_option), CASE(a_time_is_no_input_but_a_duration_called_time_is),
          CASE(lines_and_letters_survive_the_edges_of_the_pieces_read))
