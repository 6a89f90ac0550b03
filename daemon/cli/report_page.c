#include "daemon/cli/report_page.h"

#include <math.h>

#include "daemon/cli/ask.h"
#include "daemon/cli/hold_table.h"
#include "daemon/cli/page.h"

static void add_product(Columns *table, const json_t *product) {
    const char *name = json_get_text(product, "product");
    columns_text(table, name ? name : "-");
}

static void add_amount(Columns *table, double amount, int decimals) {
    if (isnan(amount))
        columns_text(table, NULL);
    else
        columns_format(table, "%.*f", decimals, amount);
}

static void add_percent(Columns *table, double share) {
    if (isfinite(share))
        columns_format(table, "%.*f%%", fabs(share) < 0.0995 ? 1 : 0, 100 * share);
    else
        columns_text(table, NULL);
}

/* NaN if no product has it. */
static double total(const json_t *products, const char *within, const char *key) {
    double sum = NAN;
    for (size_t i = 0; i < json_array_size(products); i++) {
        const json_t *product = json_array_get(products, i);
        const double amount = json_get_number(within ? json_object_get(product, within) : product, key);
        sum = isnan(amount) ? sum : fmax(sum, 0) + amount;
    }
    return sum;
}

static void show_output(Page page, const json_t *products) {
    Columns *table = columns_create("PRODUCT|>HOURS|>M3|>RESIN (KG)|>KG/M3|>DOSE");
    for (size_t i = 0; i < json_array_size(products); i++) {
        const json_t *product = json_array_get(products, i);
        add_product(table, product);
        add_amount(table, json_get_number(product, "hours"), 1);
        add_amount(table, json_get_number(product, "volume"), 0);
        add_amount(table, json_get_number(product, "resin"), 0);
        add_amount(table, json_get_number(product, "resin_per_m3"), 1);
        columns_number(table, json_get_number(product, "dose"), 3);
    }
    columns_text(table, "all");
    add_amount(table, total(products, NULL, "hours"), 1);
    add_amount(table, total(products, NULL, "volume"), 0);
    add_amount(table, total(products, NULL, "resin"), 0);
    add_amount(table, total(products, NULL, "resin") / total(products, NULL, "volume"), 1);
    columns_text(table, NULL);
    page_table(page, table);
}

static void add_margins(Columns *table, const json_t *property) {
    const json_t *limits = json_object_get(property, "limits");
    const double low = json_get_number(limits, "low"), high = json_get_number(limits, "high");
    const double mean = json_get_number(property, "mean");
    const bool lower = isnan(high) || mean - low < high - mean;
    const double limit = lower ? low : high;
    columns_number(table, mean, 3);
    columns_text(table, json_get_text(property, "units"));
    if (isnan(limit))
        columns_text(table, NULL);
    else
        columns_format(table, "%s %s", lower ? "min" : "max", number_text(limit).text);
    add_percent(table, json_get_number(property, "margin") / fabs(limit));
    columns_number(table, json_get_number(property, "five_percent"), 3);
    add_percent(table, json_get_number(property, "spare") / fabs(limit));
}

static void show_tests(Page page, const json_t *products) {
    static const char *const counts[] = {"failed", "caught", "missed"};
    Columns *table =
        columns_create("PRODUCT|PROPERTY|>TESTS|>MEAN|UNITS|LIMIT|>MARGIN|>5% VALUE|>SPARE|>FAILED|>CAUGHT|"
                       ">MISSED|>ERROR|>BIAS|>IN INTERVAL");
    intmax_t sums[COUNT_OF(counts)] = {0}, tests = 0, scored = 0;
    for (size_t i = 0; i < json_array_size(products); i++) {
        const json_t *product = json_array_get(products, i), *properties = json_object_get(product, "properties");
        for (size_t k = 0; k < json_array_size(properties); k++) {
            const json_t *property = json_array_get(properties, k);
            if (!json_get_integer(property, "tests", 0))
                continue;
            tests += json_get_integer(property, "tests", 0);
            scored += json_get_integer(property, "scored", 0);
            add_product(table, product);
            columns_text(table, json_get_text(property, "monitor"));
            columns_number(table, json_get_number(property, "tests"), 15);
            add_margins(table, property);
            for (size_t c = 0; c < COUNT_OF(counts); c++) {
                sums[c] += json_get_integer(property, counts[c], 0);
                columns_number(
                    table, json_get_integer(property, "failed", 0) ? json_get_number(property, counts[c]) : NAN, 15);
            }
            columns_number(table, json_get_number(property, "rmse"), 2);
            columns_number(table, json_get_number(property, "bias"), 2);
            add_percent(table, json_get_number(property, "coverage"));
        }
    }
    page_heading(page, "Lab tests: %jd, of which %jd failed", tests, sums[0]);
    page_table(page, table);
    if (sums[0])
        page_text(page,
                  "Of the failures, %jd had their board on hold before the result came, %jd were missed, and %jd "
                  "had no estimate.",
                  sums[1], sums[2], sums[0] - sums[1] - sums[2]);
    if (tests)
        page_text(page, "Margin is the mean's distance from the limit, and spare that of the 5%% value. Error (RMS) "
                        "and bias are those of the estimates that were given before each result.");
    if (tests && !scored)
        page_text(page, "No estimate was given for any of these boards, so this says nothing of accuracy or of holds. "
                        "`millwatch replay --production FILE` shows what would have been said.");
}

static void show_holds(Page page, const json_t *line) {
    static const char *const outcomes[] = {"open", "released", "downgraded", "scrapped"};
    const json_t *products = json_object_get(line, "products"), *holds = json_object_get(line, "holds");
    Columns *table = columns_create("PRODUCT|OPEN|RELEASED|DOWNGRADED|SCRAPPED");
    for (size_t i = 0; i < json_array_size(products); i++) {
        const json_t *product = json_array_get(products, i), *own = json_object_get(product, "holds");
        int64_t count = 0;
        for (size_t k = 0; k < COUNT_OF(outcomes); k++)
            count += json_get_integer(json_object_get(own, outcomes[k]), "count", 0);
        if (count)
            add_product(table, product);
        for (size_t k = 0; count && k < COUNT_OF(outcomes); k++) {
            const json_t *outcome = json_object_get(own, outcomes[k]);
            const double volume = json_get_number(outcome, "volume");
            if (json_get_integer(outcome, "count", 0))
                columns_format(table, "%jd (%.1f %s)", (intmax_t)json_get_integer(outcome, "count", 0),
                               isnan(volume) ? json_get_number(outcome, "hours") : volume, isnan(volume) ? "h" : "m3");
            else
                columns_text(table, NULL);
        }
    }
    page_heading(page, "Holds: %zu", json_array_size(holds));
    page_table(page, table);
    if (page.report)
        page_table(page, hold_table(holds));
}

static void show_spare_resin(Page page, const json_t *line) {
    const json_t *products = json_object_get(line, "products");
    if (isnan(total(products, "spare_resin", "share"))) {
        page_heading(page, "The spare margin's worth is not estimated: that takes `resin: {tag, dose, price}`, models "
                           "that use the dose, and 8 tests of each property that it affects.");
        return;
    }
    Columns *table = columns_create("PRODUCT|>LESS RESIN|>KG|>WORTH|UP TO");
    for (size_t i = 0; i < json_array_size(products); i++) {
        const json_t *product = json_array_get(products, i), *spare = json_object_get(product, "spare_resin");
        if (!json_is_object(spare))
            continue;
        add_product(table, product);
        add_percent(table, json_get_number(spare, "share"));
        add_amount(table, json_get_number(spare, "kg"), 0);
        add_amount(table, json_get_number(spare, "worth"), 0);
        if (json_get_text(spare, "bound_by"))
            columns_format(table, "the limit of %s", json_get_text(spare, "bound_by"));
        else
            columns_text(table, "the lowest doses on record");
    }
    page_heading(page, "What the spare margin is worth: an estimate");
    page_table(page, table);
    const double worth = total(products, "spare_resin", "worth");
    if (!isnan(worth))
        page_text(page, "About %s in all, at %s a kg.", number_rounded(worth, 2).text,
                  number_text(json_get_number(line, "resin_price")).text);
    page_text(page, "This is the resin that could go, by the models, before a 5%% value met its limit. It is no "
                    "measured saving: try it in small steps.");
}

Status show_production(const json_t *report, bool replayed, const char *path, Error *error) {
    AUTO_FREE char *title = text_format("Production from %.16s to %.16s", reply_time_local(report, "from").text,
                                        reply_time_local(report, "to").text);
    const Page page = page_start(path, title);
    const json_t *lines = json_object_get(report, "lines");
    if (replayed)
        page_text(page, "From a replay: the estimates and holds are those that would have been made.");
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i), *products = json_object_get(line, "products");
        page_heading(page, json_array_size(products) ? "Made on %s" : "Nothing is on record of %s in that time.",
                     json_get_text(line, "line"));
        if (!json_array_size(products))
            continue;
        show_output(page, products);
        show_tests(page, products);
        show_holds(page, line);
        show_spare_resin(page, line);
    }
    return page_finish(page, path, error);
}
