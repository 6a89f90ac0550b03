#include "daemon/engine/advice/advice.h"

#include "daemon/engine/advice/search.h"
#include "daemon/engine/attribution.h"

#define USUAL_RISK 0.01

/* What is advised or asked about, and what comes of it. */
typedef struct {
    double settings[MOST_LEVERS];
    Prospect *prospects; /* one for each property */
    size_t binding;      /* a property, or NONE */
} Answer;

static const Monitor *asked_monitor(const Question *question) {
    return question->properties.items[0].what_if->monitor;
}

static json_t *prospect_json(const Prospect *prospect) {
    const Estimate *estimate = &prospect->estimate;
    return json_pack("{so so so so}", "estimate", json_from_number(estimate->value), "low",
                     json_from_number(estimate->low), "high", json_from_number(estimate->high), "risk",
                     json_from_number(prospect->risk));
}

static json_t *lever_json(const Lever *lever, double setting) {
    return json_pack("{so so so so so}", "now", json_from_number(lever->now), "setting",
                     json_from_number(lever->doubt[0] ? NAN : setting), "seen",
                     json_from_numbers((double[]){lever->seen.low, lever->seen.high}, 2), "effect",
                     json_from_number(lever->effect), "doubt", json_from_filled_text(lever->doubt));
}

static json_t *properties_json(const Question *question, const Answer *answer) {
    json_t *properties = json_object();
    for (size_t i = 0; i < question->properties.count; i++) {
        const Property *property = &question->properties.items[i];
        json_object_set_new(
            properties, property_config(property)->name,
            json_pack("{so so so so sb so}", "low_limit", json_from_number(property->limits.low), "high_limit",
                      json_from_number(property->limits.high), "now", prospect_json(&property->now), "then",
                      *property->unchecked ? json_null() : prospect_json(&answer->prospects[i]), "failed_board",
                      property->failed != 0, "unchecked", json_from_filled_text(property->unchecked)));
    }
    return properties;
}

static void write_prospect(FILE *out, const Property *property, const Prospect *prospect) {
    const Estimate *estimate = &prospect->estimate;
    const char *units = property_config(property)->units;
    fprintf(out, "%s%s%s", number_rounded(estimate->value, 3).text, units ? " " : "", units ? units : "");
    if (!isnan(estimate->low))
        fprintf(out, " (%s to %s)", number_rounded(estimate->low, 3).text, number_rounded(estimate->high, 3).text);
    if (range_is_bounded(property->limits) && !isnan(estimate->low))
        fprintf(out, ", with a %.1f%% chance of being past the limit", 100 * prospect->risk);
}

static void write_properties(FILE *out, const Question *question, const Answer *answer) {
    for (size_t i = 0; i < question->properties.count; i++) {
        const Property *property = &question->properties.items[i];
        if (i > 0)
            fprintf(out, "\n%s", property_config(property)->name);
        if (*property->unchecked) {
            fprintf(out, " could not be checked, as %s", property->unchecked);
            continue;
        }
        fputs(i ? "\n  Now:  " : "\nNow:  ", out);
        write_prospect(out, property, &property->now);
        fputs(i ? "\n  Then: " : "\nThen: ", out);
        write_prospect(out, property, &answer->prospects[i]);
    }
}

static bool is_held(const Question *question, size_t lever, double setting) {
    return question->held_by[lever] != NONE && setting == question->levers[lever].now;
}

static void write_lever(FILE *out, const Question *question, size_t index, double setting) {
    const Lever *lever = &question->levers[index];
    const InputConfig *input = lever_input(question, index);
    const char *units = input_units(asked_monitor(question)->site, input);
    if (lever->doubt[0]) {
        fprintf(out, "\n  %s: no advice, as %s", input->name, lever->doubt);
        return;
    }
    fprintf(out, "\n  %s: from %s to %s%s%s", input->name, number_rounded(lever->now, 4).text,
            number_rounded(setting, 4).text, units ? " " : "", units ? units : "");
    if (is_held(question, index, setting))
        fprintf(out, ", held there while the alert on a failed board of %s stands",
                property_config(&question->properties.items[question->held_by[index]])->name);
    else if (setting == lever->trusted.low || setting == lever->trusted.high)
        fputs(setting == input->adjust.range.low || setting == input->adjust.range.high
                  ? ", the end of its allowed range"
                  : ", as far as the models' experience goes",
              out);
}

static void write_binding(FILE *out, const Property *property, const Prospect *prospect) {
    const double value = prospect->estimate.value;
    const bool low = !isfinite(property->limits.high) || value - property->limits.low < property->limits.high - value;
    fprintf(out, "\nThe limit that binds: %s of at %s %s", property_config(property)->name, low ? "least" : "most",
            number_text(low ? property->limits.low : property->limits.high).text);
}

static void reply_with(const Question *question, const char *heading, const Answer *answer, json_t *reply) {
    const Monitor *monitor = asked_monitor(question);
    const Property *binding = answer->binding == NONE ? NULL : &question->properties.items[answer->binding];
    const char *product = monitor->frame.product;
    AUTO_FREE char *message = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&message, &size));
    fprintf(out, "%s%s%s: %s", monitor->config->name, product[0] ? ", product " : "", product, heading);
    json_t *inputs = json_object();
    for (size_t i = 0; i < question->count; i++) {
        json_object_set_new(inputs, lever_input(question, i)->name,
                            lever_json(&question->levers[i], answer->settings[i]));
        write_lever(out, question, i, answer->settings[i]);
    }
    if (binding)
        write_binding(out, binding, &answer->prospects[answer->binding]);
    write_properties(out, question, answer);
    fclose(out);
    json_object_update_new(
        reply, json_pack("{ss so si so so so so ss? so}", "monitor", monitor->config->name, "product",
                         json_from_filled_text(product), "model", monitor->model, "inputs", inputs, "now",
                         prospect_json(&question->properties.items[0].now), "then", prospect_json(answer->prospects),
                         "properties", properties_json(question, answer), "binding",
                         binding ? property_config(binding)->name : NULL, "message", json_from_text(message)));
}

static void add_lever(Question *question, Lever lever) {
    const size_t index = question->count++;
    question->levers[index] = lever;
    question->held_by[index] = NONE;
    for (size_t i = 0; i < question->properties.count; i++)
        if (property_meet_lever(&question->properties.items[i], lever_input(question, index), &question->levers[index]))
            question->held_by[index] = i;
}

static Status examine_adjustable(Question *question, Error *error) {
    const MonitorConfig *config = asked_monitor(question)->config;
    bool any_sound = false;
    for (size_t i = 0; i < config->inputs.count; i++) {
        const AdjustConfig *adjust = &config->inputs.items[i].adjust;
        if (!adjust->allowed)
            continue;
        if (question->count == MOST_LEVERS)
            return refuse(error, "advice takes at most %d inputs marked adjust", MOST_LEVERS);
        add_lever(question, lever_examine(question->properties.items[0].what_if, i, adjust->range));
        any_sound |= !question->levers[question->count - 1].doubt[0];
    }
    if (!question->count)
        return refuse(error, "no input of %s is adjustable: mark one with adjust: {range: [LOW, HIGH], effect: up}",
                      config->name);
    if (!any_sound)
        return fail(error, "no advice on %s, as %s", lever_input(question, 0)->name, question->levers[0].doubt);
    return OK;
}

static Status read_goal(Question *question, const json_t *request, Error *error) {
    const Monitor *monitor = asked_monitor(question);
    const bool risk_given = json_object_get(request, "risk");
    question->risk = risk_given ? json_get_number(request, "risk") : fmin(USUAL_RISK, monitor->config->limits.risk);
    if (!(question->risk > 0 && question->risk <= 0.5))
        return refuse(error, "risk must be a fraction over 0 and up to 0.5, such as 0.01");
    const char *goal = json_get_text(request, "minimize");
    if (json_object_get(request, "minimize") && !text_equal(goal, "cost") && !text_equal(goal, "target"))
        return refuse(error, "minimize must be cost or target");
    question->minimize_target = goal ? text_equal(goal, "target") : monitor->config->kind == MONITOR_MEASURED;
    if (!question->minimize_target && !range_is_bounded(question->properties.items->limits))
        return refuse(error, "%s has no limit%s%s, so nothing would stop the saving: set one under limits",
                      monitor->config->name, monitor->frame.product[0] ? " for " : "", monitor->frame.product);
    return OK;
}

/* The properties that are left at more than the allowed risk, or that could not be checked; free the text. */
static char *unmet_names(const Question *question, const Answer *answer) {
    char *names = NULL;
    for (size_t i = 0; i < question->properties.count; i++) {
        const Property *property = &question->properties.items[i];
        if (*property->unchecked ? !property->moved : !(answer->prospects[i].risk > question->risk))
            continue;
        text_append(&names, ", ", property_config(property)->name);
    }
    return names;
}

static Status find_settings(Question *question, const json_t *request, Answer *answer, json_t *reply, Error *error) {
    TRY(read_goal(question, request, error));
    TRY(examine_adjustable(question, error));
    answer->binding = search_settings(question, answer->settings);
    try_settings(question, answer->settings, answer->prospects);
    if (!answer->prospects[0].familiar)
        return fail(error, "no advice, as every setting tried is outside what the models have seen: %s",
                    answer->prospects[0].estimate.reason);
    for (size_t i = 0; answer->binding == NONE && i < question->count; i++)
        if (is_held(question, i, answer->settings[i]))
            answer->binding = question->held_by[i];
    AUTO_FREE char *unmet = unmet_names(question, answer);
    AUTO_FREE char *heading =
        unmet ? text_format("no settings are known to keep the risk under %g%% for %s; these are the safest%s",
                            100 * question->risk, unmet,
                            question->properties.count > 1 ? " that keep the other limits" : "")
              : text_format("the settings with the least %s, at a risk of at most %g%%",
                            question->minimize_target ? "estimate" : "cost", 100 * question->risk);
    reply_with(question, heading, answer, reply);
    json_object_set_new(reply, "risk_allowed", json_real(question->risk));
    json_object_set_new(reply, "meets_risk", json_boolean(!unmet));
    return OK;
}

static Status add_setting(Question *question, const char *name, const json_t *value, Answer *answer, Error *error) {
    const Monitor *monitor = asked_monitor(question);
    const MonitorConfig *config = monitor->config;
    size_t input = 0;
    while (input < config->inputs.count && !text_equal(config->inputs.items[input].name, name))
        input++;
    if (input == config->inputs.count)
        return refuse(error, "%s has no input '%.80s'", config->name, name);
    if (!json_is_number(value))
        return refuse(error, "%s must be set to a number", name);
    const double setting = json_number_value(value);
    const Lever lever = lever_examine(question->properties.items[0].what_if, input, (Range){-INFINITY, INFINITY});
    if (lever.seen.low < lever.seen.high && (setting < lever.seen.low || setting > lever.seen.high))
        return refuse(error, "%s=%s is outside what the models have seen%s%s, which is %s to %s", name,
                      number_text(setting).text, *monitor->frame.product ? " of " : "", monitor->frame.product,
                      number_rounded(lever.seen.low, 4).text, number_rounded(lever.seen.high, 4).text);
    if (lever.doubt[0])
        return fail(error, "no answer on %s, as %s", name, lever.doubt);
    if (setting < lever.trusted.low || setting > lever.trusted.high)
        return refuse(
            error,
            "the models have seen %s from %s to %s, but on the way to %s their estimate turns against its `effect`",
            name, number_rounded(lever.seen.low, 4).text, number_rounded(lever.seen.high, 4).text,
            number_text(setting).text);
    answer->settings[question->count] = setting;
    add_lever(question, lever);
    question->held_by[question->count - 1] = NONE;
    return OK;
}

static Status answer_what_if(Question *question, json_t *settings, Answer *answer, json_t *reply, Error *error) {
    if (!json_object_size(settings) || json_object_size(settings) > MOST_LEVERS)
        return refuse(error, "a what-if sets from 1 to %d inputs", MOST_LEVERS);
    const char *name;
    json_t *value;
    json_object_foreach (settings, name, value)
        TRY(add_setting(question, name, value, answer, error));
    try_settings(question, answer->settings, answer->prospects);
    if (!answer->prospects[0].familiar)
        return refuse(error, "with the other inputs as they are, that is outside what the models have seen: %s",
                      answer->prospects[0].estimate.reason);
    reply_with(question, "what if", answer, reply);
    return OK;
}

Status advise(const Monitor *monitor, const Monitor *const *all, size_t count, const json_t *request, json_t *reply,
              Error *error) {
    const Estimate *live = &monitor->estimate;
    if (!monitor->models || live->state != STATE_OK)
        return fail(error, "no advice while %s is in the state %s%s%s", monitor->config->name,
                    monitor_state_name(live->state), live->reason[0] ? ": " : "", live->reason);
    if (!(live->low < live->high))
        return fail(error, "no advice yet: %s has no interval, so no risk can be told", monitor->config->name);
    Question question = {.properties = properties_gather(monitor, all, count)};
    AUTO_FREE Prospect *prospects = NEW(Prospect, question.properties.count);
    Answer answer = {.prospects = prospects, .binding = NONE};
    json_t *settings = json_object_get(request, "set");
    const Status status =
        *question.properties.items[0].unchecked
            ? fail(error, "no advice on %s, as %s", monitor->config->name, question.properties.items[0].unchecked)
        : settings ? answer_what_if(&question, settings, &answer, reply, error)
                   : find_settings(&question, request, &answer, reply, error);
    properties_clear(&question.properties);
    return status;
}

const Monitor *first_property(const Config *config, const char *name, const Monitor *const *all) {
    const size_t line = name && config_find_monitor(config, name) == NONE ? config_find_line(config, name) : NONE;
    const Monitor *first = NULL;
    for (size_t i = 0; line != NONE && i < config->monitors.count; i++) {
        if (all[i]->config->line != line || all[i]->config->kind != MONITOR_LAB)
            continue;
        const Range limits = config_limits(all[i]->config, all[i]->frame.product);
        if (range_is_bounded(limits))
            return all[i];
        first = first ? first : all[i];
    }
    return first;
}
