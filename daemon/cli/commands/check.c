#include "daemon/cli/command.h"
#include "daemon/engine/model_set.h"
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
    const size_t models = set ? set->members.count : 0;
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

static void print_summary(const Invocation *invocation, const Config *config, const json_t *unpolled) {
    if (json_array_size(unpolled))
        printf("Tags with no address, which only files can fill: %zu, such as %s\n", json_array_size(unpolled),
               json_string_value(json_array_get(unpolled, 0)));
    if (!config->tags.count)
        puts("It has no tags, so the service would poll and watch nothing");
    else if (!config->monitors.count)
        puts("It has no monitors, so the service would record and watch the tags, but estimate nothing");
    printf("%s is right. Links: %zu; tags: %zu; lines: %zu; monitors: %zu\n", invocation->config_path,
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
    if (invocation->json)
        json_print(report, stdout);
    else
        print_summary(invocation, config, unpolled);
    return OK;
}

const Command command_check = {
    .name = "check",
    .summary = "Check the config and its model files, and print the poll plan",
    .usage = "",
    .description =
        "Lists every mistake as FILE:LINE: what is wrong, and then ends with status 2. It touches no device,\n"
        "and needs no running service.",
    .run = run,
};
