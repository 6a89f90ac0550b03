#include <ctype.h>

#include "base/wall_clock.h"
#include "daemon/cli/actions.h"
#include "daemon/cli/current_store.h"
#include "daemon/cli/report_page.h"
#include "daemon/cli/stored.h"
#include "daemon/store/report/report.h"

static Status month_start(long months, Time *time, Error *error) {
    char date[64];
    snprintf(date, sizeof date, "%04ld-%02ld-01", months / 12, months % 12 + 1);
    return time_parse(date, time, error);
}

/* "2027-01", or "this" or "last" by the local calendar. */
static Status read_month(const char *text, Time now, ReportQuery *query, Error *error) {
    const ShortText today = time_local(now);
    const bool last = text_equal(text, "last"), relative = last || text_equal(text, "this");
    char *end;
    const long year = strtol(relative ? today.text : text, &end, 10);
    const long month = *end == '-' && isdigit((unsigned char)end[1]) ? strtol(end + 1, &end, 10) : 0;
    if (year < 1970 || year > 9999 || month < 1 || month > 12 || (*end && !relative))
        return refuse(error, "--month takes a month such as 2027-01, or this or last, not '%s'", text);
    TRY(month_start(year * 12 + month - 1 - last, &query->from, error));
    return month_start(year * 12 + month - last, &query->to, error);
}

static Status read_period(const Invocation *invocation, ReportQuery *query, Error *error) {
    const Time now = wall_clock_now();
    Duration length = 8 * HOUR;
    if (option_given(invocation, "month") + option_given(invocation, "shift") + option_given(invocation, "from") != 1)
        return refuse(error, "give one period: --month 2027-01, --shift 06:00, or --from TIME");
    if (option_given(invocation, "to") && !option_given(invocation, "from"))
        return refuse(error, "--to goes with --from");
    if (option_given(invocation, "length") && !option_given(invocation, "shift"))
        return refuse(error, "--length goes with --shift");
    TRY(option_period(invocation, &query->from, &query->to, error));
    if (option_given(invocation, "month"))
        TRY(read_month(option_text(invocation, "month"), now, query, error));
    if (option_given(invocation, "shift")) {
        TRY(option_time(invocation, "shift", &query->from, error));
        TRY(option_duration(invocation, "length", &length, error));
        /* A shift ends by the clock on the wall, also in the night when that is changed. */
        query->to = query->from + length + zone_offset(query->from) - zone_offset(query->from + length);
    }
    query->to = MIN(query->to, now);
    return query->from < query->to ? OK : refuse(error, "the period from %s has no past", time_local(query->from).text);
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) report = NULL;
    ReportQuery query = {.line = operand_at(invocation, 0)};
    const char *path = option_text(invocation, "report");
    TRY(invocation_config(invocation, &config, error));
    TRY(refuse_site_file(path, config, error));
    TRY(read_period(invocation, &query, error));
    TRY(open_current_store(config, &store, error));
    TRY(require_settled(store, config, error));
    TRY(store_report(store, config, query, &report, error));
    if (path)
        TRY(show_production(report, false, path, error));
    if (!invocation->json)
        return show_production(report, false, NULL, error);
    json_print(report, stdout);
    return OK;
}

const Command command_report = {
    .name = "report",
    .summary = "Sum up a month or a shift by product: volume, margins, resin and holds",
    .usage =
        "[LINE] --month MONTH [--report FILE.html]\n[LINE] --shift START [--length DURATION] [--report FILE.html]\n"
        "[LINE] --from TIME [--to TIME] [--report FILE.html]",
    .description = "Sums up a period for each product: the volume and resin, the margin over each limit, the\n"
                   "accuracy of the estimates, the failures caught and missed, the holds and their outcome, and an\n"
                   "estimate of the resin that could be saved. The service does not need to be running. 'replay\n"
                   "--production' gives the same for a replay.",
    .options = (const Option[]){{"month", "MONTH", "such as 2027-01; or this, or last"},
                                {"shift", "START", "the shift that began then, such as 06:00 or \"2027-01-04 22:00\""},
                                {"length", "DURATION", "the length of the shift (default: 8h)"},
                                {"from", "TIME", "the start of any other period"},
                                {"to", "TIME", "its end (default: now)"},
                                {"report", "FILE.html", "write a page to print"},
                                {0}},
    .max_operands = 1,
    .run = run,
};
