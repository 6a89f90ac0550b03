#include "daemon/store/quality.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/quality_sheet.h"
#include "daemon/cli/stored.h"
#include "daemon/engine/lab/characteristic.h"

static char *describe_scope(const QualityQuery *query) {
    const bool from = query->from != NO_TIME, to = query->to != NEVER;
    AUTO_FREE char *boards = query->boards || !from
                                 ? text_format("The last %zu boards", query->boards ? query->boards : USUAL_BOARDS)
                                 : text_copy("All boards");
    return text_format("%s of each product%s%s%s%s%s", boards, from || to ? ", cut" : "", from ? " from " : "",
                       from ? time_local(query->from).text : "", to ? " up to " : "",
                       to ? time_local(query->to).text : "");
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) rows = NULL;
    QualityQuery query = {.subject = operand_at(invocation, 0), .product = option_text(invocation, "product")};
    const char *sheet = option_text(invocation, "report");
    TRY(invocation_config(invocation, &config, error));
    TRY(refuse_site_file(sheet, config, error));
    TRY(option_period(invocation, &query.from, &query.to, error));
    TRY(option_count(invocation, "boards", (Range){2, 1e6}, &query.boards, error));
    if (store_exists(config->state_dir))
        TRY(open_current_store(config, &store, error));
    TRY(store_quality(store, config, query, &rows, error));
    AUTO_FREE char *scope = describe_scope(&query);
    if (sheet)
        TRY(quality_sheet_save(rows, scope, sheet, error));
    if (invocation->json) {
        json_print(rows, stdout);
    } else if (json_array_size(rows)) {
        printf("%s. LOWER and UPPER are the 5%% values.\n\n", scope);
        quality_print(rows, stdout);
    } else {
        puts("No lab results.");
    }
    return OK;
}

const Command command_quality = {
    .name = "quality",
    .summary = "Give each product's means, deviations and 5% values, with control charts",
    .usage = "[MONITOR|LINE] [--product NAME] [--from TIME] [--to TIME] [--boards N] [--report FILE]",
    .description = "Gives the statistics of each product and property over its last 30 boards: the mean, the\n"
                   "standard deviations between and within boards, and the 5% values. The 5% values are the mean\n"
                   "minus and plus Student's one-sided 95% t times the deviation between boards. This is in the\n"
                   "manner of EN 326, but claims no conformity with it. Held and withdrawn results are not counted.\n"
                   "The service does not need to be running.",
    .options = (const Option[]){{"product", "NAME", "only this product"},
                                {"from", "TIME", "all boards cut from this time"},
                                {"to", "TIME", "boards cut up to this time"},
                                {"boards", "N", "the last N boards of each product"},
                                {"report", "FILE", "write a page to print, with control charts and every board"},
                                {0}},
    .max_operands = 1,
    .run = run,
};
