#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/cli/command.h"
#include "daemon/engine/model_set.h"
#include "daemon/store/definitions/definitions.h"
#include "drivers/modbus/plan.h"
#include "drivers/mqtt/privacy.h"

static bool check_link(const Invocation *invocation, const Config *config, size_t index, json_t *report) {
    const LinkConfig *link = &config->links.items[index];
    AUTO(PollPlan) plan = poll_plan_create(config, index);
    if (invocation->json)
        json_object_set_new(report, link->name, poll_plan_json(plan));
    else
        poll_plan_print(plan, stdout);
    Error error;
    const bool fits = poll_plan_check(plan, &error) == OK;
    if (!fits)
        fprintf(stderr, "%s:%d: %s\n", invocation->config_path, link->source_line, error.message);
    return fits;
}

static bool check_monitor(const Invocation *invocation, const Config *config, size_t index, json_t *report) {
    const MonitorConfig *monitor = &config->monitors.items[index];
    AUTO(ModelSet) set = NULL;
    Error error;
    if (model_set_preload(config, index, &set, &error) != OK) {
        fprintf(stderr, "%s\n", error.message);
        return false;
    }
    const size_t models = set ? model_set_model_count(set) : 0;
    const char *target = monitor->kind == MONITOR_LAB ? "lab" : config->tags.items[monitor->target].name;
    json_object_set_new(report, monitor->name,
                        json_pack("{ss sI sf sI}", "target", target, "inputs", (json_int_t)monitor->inputs.count,
                                  "period_s", duration_seconds(monitor->period), "models", (json_int_t)models));
    if (!invocation->json)
        printf("Monitor %s: target %s; every %s; inputs: %zu; preloaded models: %zu\n", monitor->name, target,
               duration_text(monitor->period).text, monitor->inputs.count, models);
    return true;
}

/* The loader lets this pass, so that it stops only the publisher and not the service. */
static bool check_mqtt(const Invocation *invocation, const MqttConfig *mqtt) {
    Error error;
    const bool safe = mqtt_check_password_safety(mqtt, &error) == OK;
    if (!safe)
        fprintf(stderr, "%s:%d: %s\n", invocation->config_path, mqtt->source_line, error.message);
    return safe;
}

/* Such a tag is right for a replay, and a forgotten address for the service. */
static json_t *tags_without_address(const Config *config) {
    json_t *names = json_array();
    for (size_t i = 0; i < config->tags.count; i++)
        if (config->tags.items[i].source == SOURCE_FILE)
            json_array_append_new(names, json_from_text(config->tags.items[i].name));
    return names;
}

static void add_sentence(json_t *sentences, char *text) {
    json_array_append_new(sentences, json_from_text(text));
    free(text);
}

static json_t *unguarded_products(const Config *config) {
    json_t *sentences = json_array();
    for (const MonitorConfig *monitor = config->monitors.items;
         monitor < config->monitors.items + config->monitors.count; monitor++) {
        const LineConfig *line = monitor->limits.products.count ? &config->lines.items[monitor->line] : NULL;
        const char *cause;
        for (size_t i = 0; line && i < line->products.count; i++)
            if ((cause = config_unguarded(config, monitor, line->products.items[i].name)))
                add_sentence(sentences,
                             text_format("%s: product %s %s", monitor->name, line->products.items[i].name, cause));
    }
    return sentences;
}

/* Commissioning goes on without a store, and whoever may not read it can still check the config. */
static void add_effects_on_store(const Config *config, json_t *report) {
    AUTO(Store) store = NULL;
    AUTO_EFFECTS effects = {0};
    json_t *sentences = json_array();
    Error error;
    if (store_exists(config->state_dir) &&
        (store_open(config->state_dir, STORE_PEEK, &store, &error) != OK ||
         store_follow_config(store, config, FOLLOW_PREVIEW, wall_clock_now(), &effects, &error) != OK))
        add_sentence(sentences, text_format("its effect on the stored history is not known: %s", error.message));
    for (size_t i = 0; i < effects.sentences.count; i++)
        add_sentence(sentences, TAKE(effects.sentences.items[i]));
    json_object_set_new(report, "effects", sentences);
    json_object_set_new(report, "asks", json_boolean(effects.withholds));
}

static void print_sentences(const char *heading, const json_t *sentences) {
    if (json_array_size(sentences))
        puts(heading);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        print_line("  %s", json_string_value(json_array_get(sentences, i)));
}

static bool has_limits_by_product(const Config *config) {
    for (size_t i = 0; i < config->monitors.count; i++)
        if (config->monitors.items[i].limits.products.count)
            return true;
    return false;
}

static void print_summary(const Invocation *invocation, const Config *config, const json_t *report) {
    const json_t *unpolled = json_object_get(report, "tags_without_address"),
                 *unguarded = json_object_get(report, "unguarded");
    if (json_array_size(unpolled))
        printf("Tags with no address, which only files can fill: %zu, such as %s\n", json_array_size(unpolled),
               json_string_value(json_array_get(unpolled, 0)));
    if (!config->tags.count)
        puts("It has no tags, so the service would poll and watch nothing");
    else if (!config->monitors.count)
        puts("It has no monitors, so the service would record and watch the tags, but estimate nothing");
    if (has_limits_by_product(config))
        puts("Limits go by product, so a recipe code that is not listed is unguarded, and raises an alert while it "
             "runs");
    print_sentences("Unguarded, with an alert while they run; list one as {} if it is meant to have no limit:",
                    unguarded);
    print_sentences("When the service loads this config:", json_object_get(report, "effects"));
    printf("%s %s. Links: %zu; tags: %zu; lines: %zu; monitors: %zu\n", invocation->config_path,
           json_array_size(unguarded)      ? "can run, but leaves products unguarded"
           : json_get_flag(report, "asks") ? "can run, but leaves a question to settle"
                                           : "is right",
           config->links.count, config->tags.count, config->lines.count, config->monitors.count);
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    TRY(invocation_config(invocation, &config, error));
    json_t *links = json_object(), *monitors = json_object(), *unpolled = tags_without_address(config);
    AUTO(json_t) report = json_pack("{sI so so so}", "tags", (json_int_t)config->tags.count, "tags_without_address",
                                    unpolled, "links", links, "monitors", monitors);
    bool right = check_mqtt(invocation, &config->mqtt);
    for (size_t i = 0; i < config->links.count; i++)
        right &= check_link(invocation, config, i, links);
    for (size_t i = 0; i < config->monitors.count; i++)
        right &= check_monitor(invocation, config, i, monitors);
    if (!right) {
        error->message[0] = '\0';
        return REFUSED;
    }
    json_object_set_new(report, "unguarded", unguarded_products(config));
    add_effects_on_store(config, report);
    if (invocation->json)
        json_print(report, stdout);
    else
        print_summary(invocation, config, report);
    return OK;
}

const Command command_check = {
    .name = "check",
    .summary = "Check the config and its model files, and print the poll plan",
    .usage = "",
    .description = "Checks the config and its model files, and prints the poll plan. It lists every mistake with\n"
                   "its file and line, and then ends with status 2. It also lists the products that have no limit,\n"
                   "and says what an edit will do to the history, models and baselines. It contacts no device. The\n"
                   "service does not need to be running.",
    .run = run,
};
