#include <math.h>

#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/cli/ask.h"
#include "daemon/cli/causes.h"
#include "daemon/cli/current_store.h"
#include "daemon/engine/frame.h"
#include "daemon/store/explanation.h"
#include "daemon/store/samples.h"

static void print_inputs(const json_t *explanation) {
    AUTO(Columns) columns = columns_create("INPUT|>VALUE|UNITS");
    const char *name;
    json_t *input, *inputs = json_object_get(explanation, "inputs");
    json_object_foreach (inputs, name, input) {
        columns_text(columns, name);
        columns_text(columns, number_rounded(json_get_number(input, "value"), 5).text);
        columns_text(columns, json_get_text(input, "units"));
    }
    print_causes(json_object_get(explanation, "influences"));
    putchar('\n');
    columns_print(columns, stdout);
}

static void print_members(const json_t *members) {
    AUTO(Columns) columns = columns_create("MEMBER|>ESTIMATE");
    for (size_t i = 0; i < json_array_size(members); i++) {
        columns_text(columns, json_get_text(json_array_get(members, i), "name"));
        columns_text(columns, number_rounded(json_get_number(json_array_get(members, i), "estimate"), 4).text);
    }
    putchar('\n');
    columns_print(columns, stdout);
}

static void print_explanation(const MonitorConfig *monitor, const Estimate *said, const json_t *explanation) {
    const char *units = monitor->units ? monitor->units : "";
    const json_t *models = json_object_get(explanation, "models");
    print_line("%s at %s", monitor->name, time_local(said->time).text);
    print_line("State     %s%s%s", monitor_state_name(said->state), said->reason[0] ? ": " : "", said->reason);
    if (said->product[0])
        print_line("Product   %s", said->product);
    if (!isnan(said->value))
        printf("Estimate  %s %s\n", number_rounded(said->value, 4).text, units);
    if (!isnan(said->low))
        printf("Interval  %s to %s (90%%)\n", number_rounded(said->low, 4).text, number_rounded(said->high, 4).text);
    if (!isnan(said->measured))
        printf("Measured  %s %s\n", number_rounded(said->measured, 4).text, units);
    if (!isnan(said->bias))
        printf("Bias      %+.3g, from recent lab results\n", said->bias);
    if (models)
        printf("Model     %d, %s at %s\n", said->model, json_get_text(models, "verdict"),
               reply_time_local(models, "since").text);
    if (json_get_text(explanation, "note"))
        print_line("Note      %s", json_get_text(explanation, "note"));
    else
        print_inputs(explanation);
    if (json_array_size(json_object_get(explanation, "members")))
        print_members(json_object_get(explanation, "members"));
}

static Status asked_time(const Invocation *invocation, Store *store, const Config *config, size_t monitor, Time *time,
                         Error *error) {
    *time = wall_clock_now();
    TRY(option_time(invocation, "at", time, error));
    if (!option_given(invocation, "cut"))
        return OK;
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    TRY(trace_samples(config, monitor, &archive, time, 1, error));
    return *time != NO_TIME ? OK
                            : fail(error, "the line's speed then is not on record, so that sample cannot be traced");
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    AUTO(Store) store = NULL;
    size_t index;
    Time time;
    Estimate said;
    TRY(invocation_config(invocation, &config, error));
    TRY(named_monitor(config, invocation->operands.items[0], &index, error));
    const MonitorConfig *monitor = &config->monitors.items[index];
    TRY(open_current_store(config, &store, error));
    TRY(asked_time(invocation, store, config, index, &time, error));
    AUTO(json_t) explanation = json_object();
    TRY(store_explain(store, config, index, time, &said, explanation, error));
    if (said.time == NO_TIME)
        return fail(error, "%s said nothing at %s: the service was not running", monitor->name, time_local(time).text);
    if (invocation->json)
        json_print(explanation, stdout);
    else
        print_explanation(monitor, &said, explanation);
    return OK;
}

const Command command_explain = {
    .name = "explain",
    .summary = "Show a monitor's estimate at some time, and what is behind it",
    .usage = "MONITOR [--at TIME] [--cut]",
    .description = "Shows a monitor's estimate at some time, with the causes, inputs and models behind it.",
    .options = (const Option[]){{"at", "TIME", "ISO 8601, 06:10, -3h or now (the default)"},
                                {"cut", NULL, "TIME is when a sample was cut: explain that board"},
                                {0}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_short_name = true,
    .run = run,
};
