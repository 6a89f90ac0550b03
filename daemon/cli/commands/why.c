#include "daemon/store/why.h"

#include <math.h>

#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/causes.h"
#include "daemon/cli/current_store.h"

static void print_products(const json_t *products) {
    AUTO(Columns)
    columns = columns_create("PRODUCT|>SHARE|>CHANGE|>UNEXPLAINED|>LAB MEAN|>TESTS|>BEFORE|>TESTS|MOST BY");
    for (size_t i = 0; i < json_array_size(products); i++) {
        const json_t *product = json_array_get(products, i), *lab = json_object_get(product, "lab");
        const json_t *first = json_array_get(json_object_get(product, "causes"), 0);
        columns_text(columns, json_get_text(product, "product"));
        columns_format(columns, "%.0f%%", 100 * json_get_number(product, "share"));
        columns_text(columns, effect_text(json_get_number(product, "change")).text);
        columns_text(columns, effect_text(json_get_number(product, "unexplained")).text);
        columns_number(columns, json_get_number(lab, "mean"), 3);
        columns_number(columns, json_get_number(lab, "results"), 6);
        columns_number(columns, json_get_number(lab, "mean_before"), 3);
        columns_number(columns, json_get_number(lab, "results_before"), 6);
        if (first)
            columns_format(columns, "%s (%s)", json_get_text(first, "input"),
                           effect_text(json_get_number(first, "effect")).text);
        else
            columns_text(columns, isnan(json_get_number(product, "change")) ? "not made in the time before" : NULL);
    }
    putchar('\n');
    columns_print(columns, stdout);
}

static void print_notes(const json_t *notes) {
    AUTO(Columns) columns = columns_create("NOTED|KIND|SUBJECT|TEXT");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        columns_text(columns, reply_time_local(note, "time").text);
        columns_text(columns, json_get_text(note, "kind"));
        columns_text(columns, json_get_text(note, "subject"));
        columns_text(columns, json_get_text(note, "text"));
    }
    putchar('\n');
    columns_print(columns, stdout);
}

static void print_why(const json_t *why, Duration against) {
    printf("From %s to %s, against the %s before:\n", reply_time_local(why, "from").text,
           reply_time_local(why, "to").text, duration_text(against).text);
    print_line("%s", json_get_text(why, "message"));
    print_causes(json_object_get(why, "causes"));
    if (!isnan(json_get_number(why, "uncertainty")))
        printf("\nUnexplained: %s, give or take %s (90%%)\n", effect_text(json_get_number(why, "unexplained")).text,
               number_rounded(json_get_number(why, "uncertainty"), 2).text);
    print_products(json_object_get(why, "products"));
    if (json_array_size(json_object_get(why, "notes")))
        print_notes(json_object_get(why, "notes"));
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    AUTO(json_t) why = NULL;
    size_t monitor;
    const char *given;
    WhyQuery query = {.to = wall_clock_now(), .against = WHY_AGAINST};
    TRY(option_required(invocation, "from", &given, error));
    TRY(invocation_config(invocation, &config, error));
    TRY(named_monitor(config, invocation->operands.items[0], &monitor, error));
    TRY(option_time(invocation, "from", &query.from, error));
    TRY(option_time(invocation, "to", &query.to, error));
    TRY(option_duration(invocation, "against", &query.against, error));
    if (query.against <= 0)
        return refuse(error, "--against must be longer than nothing, such as 4w");
    TRY(open_current_store(config, &store, error));
    TRY(store_why(store, config, monitor, query, &why, error));
    if (invocation->json)
        json_print(why, stdout);
    else
        print_why(why, query.against);
    return OK;
}

const Command command_why = {
    .name = "why",
    .summary = "Tell why a period differed from the weeks before it",
    .usage = "MONITOR --from TIME [--to TIME] [--against DURATION]",
    .description = "Compares a period with the weeks before it, product by product. It says how far a lab property\n"
                   "moved, how much each input accounts for, and how much is unexplained. It also lists the notes\n"
                   "and gauge changes of that time. The service does not need to be running.",
    .options = (const Option[]){{"from", "TIME", "the period's start: ISO 8601, 06:10 or -7d"},
                                {"to", "TIME", "its end (default now)"},
                                {"against", "DURATION", "how much of the time before to compare with (default 4w)"},
                                {0}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
