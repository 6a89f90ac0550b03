#include "daemon/engine/advice/advice.h"

#include <math.h>

#include "base/random.h"
#include "daemon/engine/advice/what_if.h"

#define USUAL_RISK 0.01
#define FINEST_STEP 0.002

/* The search runs on the engine's thread, so it is bounded by counts. */
enum { MOST_LEVERS = 8, TRIES_FOR_ONE = 50, MOST_TRIES = 1000 };

typedef struct {
    double settings[MOST_LEVERS];
    Prospect prospect;
    double cost;
} Candidate;

typedef struct {
    WhatIf *what_if;
    Lever levers[MOST_LEVERS];
    size_t count;
    double risk;
    bool minimize_target;
} Question;

static const InputConfig *input_of(const Question *question, size_t lever) {
    return &question->what_if->monitor->config->inputs.items[question->levers[lever].input];
}

/* A lever in doubt stays as it is. */
static void evaluate(const Question *question, Candidate *candidate) {
    candidate->cost = 0;
    for (size_t i = 0; i < question->count; i++) {
        const Lever *lever = &question->levers[i];
        what_if_set(question->what_if, lever->input, lever->doubt[0] ? NAN : candidate->settings[i]);
        candidate->cost += input_of(question, i)->adjust.cost * candidate->settings[i];
    }
    candidate->prospect = what_if_run(question->what_if);
    if (question->minimize_target)
        candidate->cost = candidate->prospect.estimate.value;
}

/* First what is familiar, then what is safe enough or safer, then what is cheaper. */
static bool is_better(const Question *question, const Candidate *a, const Candidate *b) {
    if (!a->prospect.familiar || !b->prospect.familiar)
        return a->prospect.familiar;
    if (a->prospect.risk > question->risk || b->prospect.risk > question->risk)
        return a->prospect.risk < b->prospect.risk;
    return a->cost < b->cost;
}

/* Random steps from the best so far, which shrink from the whole range to a small part of it. A step that
 * fails is what_if the other way. */
static Candidate search(const Question *question) {
    Random random = random_seeded(1, 0);
    Candidate best = {0};
    for (size_t i = 0; i < question->count; i++) {
        const Lever *lever = &question->levers[i];
        best.settings[i] = lever->doubt[0] ? lever->now : CLAMP(lever->now, lever->trusted.low, lever->trusted.high);
    }
    evaluate(question, &best);
    const size_t tries = MIN(TRIES_FOR_ONE * question->count * question->count, MOST_TRIES);
    double steps[MOST_LEVERS] = {0};
    bool mirror = false;
    for (size_t attempt = 0; attempt < tries; attempt++) {
        const double reach = best.prospect.familiar ? pow(FINEST_STEP, (double)attempt / (double)tries) : 1;
        Candidate next = best;
        for (size_t i = 0; i < question->count; i++) {
            const Range range = question->levers[i].trusted;
            steps[i] = mirror ? -steps[i] : reach * (range.high - range.low) * random_normal(&random);
            if (!question->levers[i].doubt[0])
                next.settings[i] = CLAMP(best.settings[i] + steps[i], range.low, range.high);
        }
        evaluate(question, &next);
        const bool better = is_better(question, &next, &best);
        mirror = !better && !mirror;
        if (better)
            best = next;
    }
    return best;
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

static bool has_limit(const Monitor *monitor) {
    const Range limits = config_limits(monitor->config, monitor->frame.product);
    return isfinite(limits.low) || isfinite(limits.high);
}

static void write_prospect(FILE *out, const char *label, const Monitor *monitor, const Prospect *prospect) {
    const Estimate *estimate = &prospect->estimate;
    const char *units = monitor->config->units;
    fprintf(out, "\n%-5s %s%s%s (%s to %s)", label, number_rounded(estimate->value, 3).text, units ? " " : "",
            units ? units : "", number_rounded(estimate->low, 3).text, number_rounded(estimate->high, 3).text);
    if (has_limit(monitor))
        fprintf(out, ", with a %.1f%% chance of being past the limit", 100 * prospect->risk);
}

static void write_lever(FILE *out, const Question *question, size_t index, double setting) {
    const Lever *lever = &question->levers[index];
    const InputConfig *input = input_of(question, index);
    const char *units = input->tag == NONE ? "s" : question->what_if->monitor->site->tags.items[input->tag].units;
    if (lever->doubt[0]) {
        fprintf(out, "\n  %s: no advice, as %s", input->name, lever->doubt);
        return;
    }
    fprintf(out, "\n  %s: from %s to %s%s%s", input->name, number_rounded(lever->now, 4).text,
            number_rounded(setting, 4).text, units ? " " : "", units ? units : "");
    if (setting == lever->trusted.low || setting == lever->trusted.high)
        fputs(setting == input->adjust.range.low || setting == input->adjust.range.high
                  ? ", the end of its allowed range"
                  : ", as far as the models' experience goes",
              out);
}

static void answer(const Question *question, const char *heading, const Prospect *now, const Candidate *then,
                   json_t *reply) {
    const Monitor *monitor = question->what_if->monitor;
    const char *product = monitor->frame.product;
    AUTO_FREE char *message = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&message, &size));
    fprintf(out, "%s%s%s: %s", monitor->config->name, product[0] ? ", product " : "", product, heading);
    json_t *inputs = json_object();
    for (size_t i = 0; i < question->count; i++) {
        json_object_set_new(inputs, input_of(question, i)->name, lever_json(&question->levers[i], then->settings[i]));
        write_lever(out, question, i, then->settings[i]);
    }
    write_prospect(out, "Now:", monitor, now);
    write_prospect(out, "Then:", monitor, &then->prospect);
    fclose(out);
    json_object_update_new(reply, json_pack("{ss so si so so so so}", "monitor", monitor->config->name, "product",
                                            json_from_filled_text(product), "model", monitor->model, "inputs", inputs,
                                            "now", prospect_json(now), "then", prospect_json(&then->prospect),
                                            "message", json_from_text(message)));
}

static Status examine_adjustable(Question *question, Error *error) {
    const MonitorConfig *config = question->what_if->monitor->config;
    bool any_sound = false;
    for (size_t i = 0; i < config->inputs.count; i++) {
        const AdjustConfig *adjust = &config->inputs.items[i].adjust;
        if (!adjust->allowed)
            continue;
        if (question->count == MOST_LEVERS)
            return refuse(error, "advice takes at most %d inputs marked adjust", MOST_LEVERS);
        question->levers[question->count] = lever_examine(question->what_if, i, adjust->range);
        any_sound |= !question->levers[question->count++].doubt[0];
    }
    if (!question->count)
        return refuse(error, "no input of %s is adjustable: mark one with adjust: {range: [LOW, HIGH], effect: up}",
                      config->name);
    if (!any_sound)
        return fail(error, "no advice on %s, as %s", input_of(question, 0)->name, question->levers[0].doubt);
    return OK;
}

static Status read_goal(Question *question, const json_t *request, Error *error) {
    const Monitor *monitor = question->what_if->monitor;
    const bool risk_given = json_object_get(request, "risk");
    question->risk = risk_given ? json_get_number(request, "risk") : fmin(USUAL_RISK, monitor->config->limits.risk);
    if (!(question->risk > 0 && question->risk <= 0.5))
        return refuse(error, "risk must be a fraction over 0 and up to 0.5, such as 0.01");
    const char *goal = json_get_text(request, "minimize");
    if (json_object_get(request, "minimize") && !text_equal(goal, "cost") && !text_equal(goal, "target"))
        return refuse(error, "minimize must be cost or target");
    question->minimize_target = goal ? text_equal(goal, "target") : monitor->config->kind == MONITOR_MEASURED;
    if (!question->minimize_target && !has_limit(monitor))
        return refuse(error, "%s has no limit%s%s, so nothing would stop the saving: set one under limits",
                      monitor->config->name, monitor->frame.product[0] ? " for " : "", monitor->frame.product);
    return OK;
}

static Status find_settings(Question *question, const json_t *request, const Prospect *now, json_t *reply,
                            Error *error) {
    TRY(read_goal(question, request, error));
    TRY(examine_adjustable(question, error));
    const Candidate best = search(question);
    if (!best.prospect.familiar)
        return fail(error, "no advice, as every setting tried is outside what the models have seen: %s",
                    best.prospect.estimate.reason);
    const bool safe = best.prospect.risk <= question->risk;
    AUTO_FREE char *heading =
        safe ? text_format("the settings with the least %s, at a risk of at most %g%%",
                           question->minimize_target ? "estimate" : "cost", 100 * question->risk)
             : text_format("no settings that the models know keep the risk under %g%%; these are the safest",
                           100 * question->risk);
    answer(question, heading, now, &best, reply);
    json_object_set_new(reply, "risk_allowed", json_real(question->risk));
    json_object_set_new(reply, "meets_risk", json_boolean(safe));
    return OK;
}

static Status add_setting(Question *question, const char *name, const json_t *value, Candidate *what_if, Error *error) {
    const MonitorConfig *config = question->what_if->monitor->config;
    size_t input = 0;
    while (input < config->inputs.count && !text_equal(config->inputs.items[input].name, name))
        input++;
    if (input == config->inputs.count)
        return refuse(error, "%s has no input '%.80s'", config->name, name);
    if (!json_is_number(value))
        return refuse(error, "%s must be set to a number", name);
    const double setting = json_number_value(value);
    const Lever lever = lever_examine(question->what_if, input, (Range){-INFINITY, INFINITY});
    if (lever.doubt[0])
        return fail(error, "no answer on %s, as %s", name, lever.doubt);
    if (setting < lever.trusted.low || setting > lever.trusted.high)
        return refuse(error, "%s=%s is outside what the models have seen, which is %s to %s", name,
                      number_text(setting).text, number_rounded(lever.trusted.low, 4).text,
                      number_rounded(lever.trusted.high, 4).text);
    what_if->settings[question->count] = setting;
    question->levers[question->count++] = lever;
    return OK;
}

static Status answer_what_if(Question *question, json_t *settings, const Prospect *now, json_t *reply, Error *error) {
    if (!json_object_size(settings) || json_object_size(settings) > MOST_LEVERS)
        return refuse(error, "a what-if sets from 1 to %d inputs", MOST_LEVERS);
    Candidate what_if = {0};
    const char *name;
    json_t *value;
    json_object_foreach (settings, name, value)
        TRY(add_setting(question, name, value, &what_if, error));
    evaluate(question, &what_if);
    if (!what_if.prospect.familiar)
        return refuse(error, "with the other inputs as they are, that is outside what the models have seen: %s",
                      what_if.prospect.estimate.reason);
    answer(question, "what if", now, &what_if, reply);
    return OK;
}

Status advise(const Monitor *monitor, const json_t *request, json_t *reply, Error *error) {
    const Estimate *live = &monitor->estimate;
    if (!monitor->models || live->state != STATE_OK)
        return fail(error, "no advice while %s is in the state %s%s%s", monitor->config->name,
                    monitor_state_name(live->state), live->reason[0] ? ": " : "", live->reason);
    if (!(live->low < live->high))
        return fail(error, "no advice yet: %s has no interval, so no risk can be told", monitor->config->name);
    AUTO(WhatIf) what_if = what_if_create(monitor);
    Question question = {.what_if = what_if};
    const Prospect now = what_if_run(what_if);
    json_t *settings = json_object_get(request, "set");
    return settings ? answer_what_if(&question, settings, &now, reply, error)
                    : find_settings(&question, request, &now, reply, error);
}
