#include <math.h>

#include "base/wall_clock.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/hold_table.h"
#include "daemon/cli/page.h"
#include "daemon/store/board/board.h"

static void show_estimates(Page page, const json_t *properties) {
    Columns *table = columns_create("PROPERTY|>ESTIMATE|90% INTERVAL|UNITS|LIMITS|SOURCE|REMARK");
    bool recomputed = false;
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        const double estimate = json_get_number(property, "estimate");
        recomputed |= json_get_flag(property, "recomputed");
        columns_text(table, json_get_text(property, "monitor"));
        columns_text(table, number_rounded(estimate, 3).text);
        columns_range(table, property, 3);
        columns_text(table, json_get_text(property, "units"));
        columns_range(table, json_object_get(property, "limits"), 4);
        columns_text(table, isnan(estimate)                         ? NULL
                            : json_get_flag(property, "recomputed") ? "recomputed"
                                                                    : "given then");
        columns_text(table, json_get_text(property, "reason"));
    }
    page_heading(page, "Estimates");
    page_table(page, table);
    if (recomputed)
        page_text(page, "Recomputed: no estimate was given then. This one is by today's models and lab results.");
}

static void show_tests(Page page, const json_t *properties) {
    Columns *table = columns_create("PROPERTY|CUT|FROM THIS BOARD|SAMPLE|PRODUCT|>RESULT|VERDICT|NOTE");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *tests = json_object_get(json_array_get(properties, i), "tests");
        for (size_t k = 0; k < json_array_size(tests); k++, count++) {
            const json_t *test = json_array_get(tests, k), *passes = json_object_get(test, "passes");
            const double after = json_get_number(test, "after_s");
            columns_text(table, json_get_text(test, "monitor"));
            columns_text(table, reply_time_local(test, "sampled").text);
            columns_format(table, "%s %s", duration_text(duration_from_seconds(round(fabs(after)))).text,
                           after > 0 ? "after" : "before");
            columns_text(table, json_get_text(test, "sample_id"));
            columns_text(table, json_get_text(test, "product"));
            columns_number(table, json_get_number(test, "value"), 4);
            columns_text(table, !text_equal(json_get_text(test, "standing"), "accepted") ? "awaits review"
                                : json_is_boolean(passes) ? (json_is_true(passes) ? "passed" : "FAILED")
                                                          : NULL);
            columns_text(table, json_get_text(test, "note"));
        }
    }
    page_heading(page, count ? "Nearest lab tests" : "There is no lab test within 90 days.");
    page_table(page, table);
}

static void show_alerts(Page page, const json_t *alerts) {
    Columns *table = columns_create("SINCE|UNTIL|KIND|MESSAGE");
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        columns_text(table, reply_time_local(alert, "since").text);
        columns_text(table, reply_time_local(alert, "until").text);
        columns_text(table, json_get_text(alert, "kind"));
        columns_text(table, json_get_text(alert, "message"));
    }
    page_heading(page, json_array_size(alerts) ? "Alerts within an hour, or of a test within an hour"
                                               : "No alert is on record within an hour.");
    page_table(page, table);
}

static void show_holds(Page page, const json_t *holds) {
    bool covered = false;
    for (size_t i = 0; i < json_array_size(holds); i++)
        covered |= json_get_flag(json_array_get(holds, i), "covers");
    page_heading(page, covered                  ? "This board was on hold"
                       : json_array_size(holds) ? "This board was not on hold, but board near it was"
                                                : "No hold is on record within an hour.");
    page_table(page, hold_table(holds));
}

static void show_notes(Page page, const json_t *notes) {
    Columns *table = columns_create("TIME|ABOUT|NOTE|BY");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        columns_text(table, reply_time_local(note, "time").text);
        columns_text(table, json_get_text(note, "subject"));
        columns_text(table, json_get_text(note, "text"));
        columns_text(table, json_get_text(note, "author"));
    }
    page_heading(page, json_array_size(notes) ? "Notes of that week" : "There is no note from that week.");
    page_table(page, table);
}

static void show_inputs(Page page, const json_t *board) {
    const json_t *inputs = json_object_get(board, "inputs");
    Columns *table = columns_create("INPUT|>THIS BOARD|>USUAL|USUAL RANGE (90%)|UNITS|REMARK");
    for (int unusual = 1; unusual >= 0; unusual--)
        for (size_t i = 0; i < json_array_size(inputs); i++) {
            const json_t *input = json_array_get(inputs, i);
            const double value = json_get_number(input, "value"), usual = json_get_number(input, "usual");
            if (json_get_flag(input, "unusual") != unusual)
                continue;
            columns_text(table, json_get_text(input, "input"));
            columns_text(table, number_rounded(value, 4).text);
            columns_number(table, usual, 4);
            columns_range(table, input, 4);
            columns_text(table, json_get_text(input, "units"));
            columns_text(table, !unusual ? NULL : value < usual ? "unusually low" : "unusually high");
        }
    page_heading(page, "Inputs, beside those of %jd other boards of the product",
                 (intmax_t)json_get_integer(board, "usual_boards", 0));
    page_table(page, table);
}

static Status show(const json_t *board, const char *path, Error *error) {
    static const char *const facts[] = {"product", "order", "stack", "state"};
    AUTO_FREE char *title =
        text_format("The board made on %s at %s", json_get_text(board, "line"), reply_time_local(board, "time").text);
    const Page page = page_start(path, title);
    Columns *table = columns_create("PRODUCT|ORDER|STACK|THE LINE WAS");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        columns_text(table, json_get_text(board, facts[i]));
    page_table(page, table);
    show_estimates(page, json_object_get(board, "properties"));
    show_tests(page, json_object_get(board, "properties"));
    show_holds(page, json_object_get(board, "holds"));
    show_alerts(page, json_object_get(board, "alerts"));
    show_notes(page, json_object_get(board, "notes"));
    show_inputs(page, board);
    return page_finish(page, path, error);
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) board = NULL;
    BoardQuery query = {operand_at(invocation, 0), wall_clock_now(), option_text(invocation, "stack")};
    const char *path = option_text(invocation, "report");
    if (!query.stack && !option_given(invocation, "at"))
        return refuse(error, "say which board: --at TIME, or --stack NUMBER");
    TRY(invocation_config(invocation, &config, error));
    TRY(refuse_site_file(path, config, error));
    TRY(option_time(invocation, "at", &query.time, error));
    TRY(open_current_store(config, &store, error));
    TRY(require_settled(store, config, error));
    TRY(store_board(store, config, query, &board, error));
    if (path)
        TRY(show(board, path, error));
    if (!invocation->json)
        return show(board, NULL, error);
    json_print(board, stdout);
    return OK;
}

const Command command_board = {
    .name = "board",
    .summary = "Show all that is on record about the board of one time or stack",
    .usage = "[LINE] --at TIME [--report FILE.html]\n[LINE] --stack NUMBER [--at TIME] [--report FILE.html]",
    .description = "Shows what is on record about one board, for answering a complaint: its estimates, nearest lab\n"
                   "tests, holds, alerts and notes, and its inputs beside the product's usual ones. If no estimate\n"
                   "was given at the time, one is calculated and marked as recomputed. It also works on imported\n"
                   "history. The service does not need to be running.",
    .options = (const Option[]){{"at", "TIME", "when it was made, such as \"2027-01-04 06:10\" or -3h"},
                                {"stack", "NUMBER", "the last stack of that number, up to --at if that is given"},
                                {"report", "FILE.html", "write a page to print"},
                                {0}},
    .max_operands = 1,
    .run = run,
};
