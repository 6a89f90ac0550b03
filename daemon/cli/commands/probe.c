#include "drivers/modbus/probe.h"

#include <math.h>

#include "daemon/cli/columns.h"
#include "daemon/cli/command.h"
#include "daemon/cli/probe_derived.h"
#include "daemon/engine/signals/dependencies.h"
#include "daemon/service/control.h"
#include "drivers/modbus/point.h"

enum { SHOWN_WORDS = 4 };

static bool all_flagged(const IndexList *tags, const bool *flags) {
    for (size_t i = 0; i < tags->count; i++)
        if (!flags[tags->items[i]])
            return false;
    return true;
}

/* The tags of one link or of all, and the derived tags that rest on them alone. */
static size_t choose_readable(const Config *config, const char *link, bool *chosen) {
    size_t count = 0;
    for (size_t i = 0; i < config->tags.count; i++) {
        const TagConfig *tag = &config->tags.items[i];
        if (tag_is_polled(tag))
            chosen[i] = !link || text_equal(config->links.items[tag->link].name, link);
        else
            chosen[i] = tag_is_derived(tag) && (tag->source != SOURCE_RATE || chosen[tag->derivation->rate.counter]) &&
                        all_flagged(&tag->derivation->expression.tags, chosen) &&
                        all_flagged(&tag->derivation->when.tags, chosen);
        count += chosen[i];
    }
    return count;
}

static Status choose_named(const Invocation *invocation, const Config *config, bool *chosen, Error *error) {
    AUTO_FREE bool *readable = NEW(bool, config->tags.count);
    choose_readable(config, NULL, readable);
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *name = invocation->operands.items[i];
        const size_t tag = config_find_tag(config, name);
        if (tag == NONE)
            return refuse(error, "no tag is called '%s': 'millwatch check' lists the tags", name);
        if (!readable[tag])
            return refuse(error, "the tag '%s' is neither polled nor derived from polled tags: only files can fill it",
                          name);
        chosen[tag] = true;
    }
    mark_source_tags(config, chosen);
    return OK;
}

static Status choose_tags(const Invocation *invocation, const Config *config, bool *chosen, Error *error) {
    const char *link = option_text(invocation, "link");
    if (invocation->operands.count)
        return link ? refuse(error, "name either tags or a link, not both")
                    : choose_named(invocation, config, chosen, error);
    if (choose_readable(config, link, chosen))
        return OK;
    return link ? refuse(error, "no tag is on a link called '%s'", link)
                : refuse(error, "%s has no tag with an address to poll", config->path);
}

static void put_words(Columns *columns, const json_t *words) {
    char text[5 * SHOWN_WORDS + 4] = "";
    size_t used = 0;
    for (size_t i = 0; i < MIN(json_array_size(words), SHOWN_WORDS); i++)
        used += (size_t)sprintf(text + used, "%s%04X", i ? " " : "",
                                (uint16_t)json_integer_value(json_array_get(words, i)));
    columns_format(columns, "%s%s", text, json_array_size(words) > SHOWN_WORDS ? " ..." : "");
}

static void put_value(Columns *columns, const json_t *value) {
    const double number = json_number_value(value);
    if (json_is_number(value))
        columns_format(columns, "%.*g", number == trunc(number) && fabs(number) < 1e15 ? 15 : 7, number);
    else
        columns_text(columns, json_is_string(value) ? json_string_value(value) : "-");
}

static void put_tag(Columns *columns, const char *name, const json_t *tag) {
    columns_text(columns, name);
    columns_text(columns, json_get_text(tag, "link"));
    if (!json_get_text(tag, "link")) {
        columns_text(columns, NULL);
        columns_text(columns, json_get_text(tag, "expr") ? "expr" : "rate");
    } else {
        columns_format(columns, "%.0f", json_get_number(tag, "unit_id"));
        columns_format(columns, "%s %.0f", json_get_text(tag, "table"), json_get_number(tag, "address"));
    }
    put_words(columns, json_object_get(tag, "words"));
    put_value(columns, json_object_get(tag, "value"));
    columns_text(columns, json_get_text(tag, "units"));
    columns_text(columns, json_get_text(tag, "quality"));
    const double round_trip = json_get_number(tag, "round_trip_ms");
    if (isnan(round_trip))
        columns_text(columns, NULL);
    else
        columns_format(columns, "%.1f ms", round_trip);
}

/* Each cause once, however many tags it has spoilt. */
static void print_reasons(json_t *tags) {
    AUTO(json_t) by_reason = json_object();
    const char *key;
    json_t *entry;
    json_object_foreach (tags, key, entry) {
        const char *reason = json_get_text(entry, "reason");
        if (reason && !json_object_get(by_reason, reason))
            json_object_set_new(by_reason, reason, json_array());
        if (reason)
            json_array_append_new(json_object_get(by_reason, reason), json_from_text(key));
    }
    json_object_foreach (by_reason, key, entry) {
        printf("\n%s", json_string_value(json_array_get(entry, 0)));
        if (json_array_size(entry) > 1)
            printf(" and %zu more", json_array_size(entry) - 1);
        printf(": %s\n", key);
    }
}

static void print_survey(const json_t *tag) {
    AUTO(Columns) columns = columns_create(" |>Address|Raw words|>ABCD|>CDAB|>BADC|>DCBA|Note");
    const json_t *around = json_object_get(tag, "around");
    for (size_t i = 0; i < json_array_size(around); i++) {
        const json_t *place = json_array_get(around, i);
        columns_text(columns, json_get_number(place, "address") == json_get_number(tag, "address") ? ">" : NULL);
        columns_format(columns, "%.0f", json_get_number(place, "address"));
        put_words(columns, json_object_get(place, "words"));
        for (ByteOrder order = ORDER_ABCD; order <= ORDER_DCBA; order++) {
            const json_t *value = json_object_get(json_object_get(place, "values"), order_name(order));
            if (value)
                put_value(columns, value);
            else
                columns_text(columns, NULL);
        }
        const char *reason = json_get_text(place, "reason");
        columns_format(columns, "%.*s", reason ? (int)strcspn(reason, ";") : 0, reason ? reason : "");
    }
    puts("\nWhat it would read at the neighbouring addresses and in each byte order:");
    columns_print(columns, stdout);
}

static void print_cycle(json_t *tags) {
    AUTO(Columns) columns = columns_create("Tag|Link|>Unit|Wire address|Raw words|>Value|Units|Quality|>Round trip");
    const char *name;
    json_t *tag;
    json_object_foreach (tags, name, tag) {
        put_tag(columns, name, tag);
    }
    columns_print(columns, stdout);
    print_reasons(tags);
    json_object_foreach (tags, name, tag) {
        if (json_object_get(tag, "around"))
            print_survey(tag);
    }
}

/* A formula whose `when` is false has no value, and no fault; nor has a rate that needs more readings. */
static size_t count_bad(json_t *tags) {
    size_t count = 0;
    const char *name;
    json_t *tag;
    json_object_foreach (tags, name, tag) {
        const Quality quality = quality_named(json_get_text(tag, "quality"));
        count += quality != QUALITY_GOOD && !(quality == QUALITY_MISSING && !json_get_text(tag, "link"));
    }
    return count;
}

static Status run_probe(const Invocation *invocation, Error *error) {
    size_t cycles = 1, bad = 0, all = 0;
    AUTO(Config) config = NULL;
    TRY(option_count(invocation, "count", (Range){1, 100000}, &cycles, error));
    TRY(invocation_config(invocation, &config, error));
    AUTO_FREE bool *chosen = NEW(bool, config->tags.count);
    TRY(choose_tags(invocation, config, chosen, error));
    if (control_service_runs(config->state_dir))
        fputs("The service is polling too: a serial port, or a device that takes one connection, will be busy.\n",
              stderr);

    const bool survey = invocation->operands.count == 1 &&
                        tag_is_polled(&config->tags.items[config_find_tag(config, invocation->operands.items[0])]);
    AUTO(Probe) probe = probe_start(config, chosen, cycles, survey);
    AUTO(ProbeDerived) derived = probe_derived_create(config, chosen);
    for (size_t i = 0; i < cycles; i++) {
        AUTO(json_t) cycle = probe_next_cycle(probe);
        json_t *tags = json_object_get(cycle, "tags");
        probe_derived_add(derived, tags);
        if (invocation->json) {
            json_print(cycle, stdout);
        } else {
            if (cycles > 1)
                printf("%sCycle %zu of %zu\n", i ? "\n" : "", i + 1, cycles);
            print_cycle(tags);
        }
        if (fflush(stdout) != 0)
            return fail(error, "cannot write the output: %m");
        bad = count_bad(tags);
        all = json_object_size(tags);
    }
    return bad ? fail(error, "no good value for %zu of %zu tag%s", bad, all, all == 1 ? "" : "s") : OK;
}

const Command command_probe = {
    .name = "probe",
    .summary = "Poll the devices without the service, and show each tag's raw words and value",
    .usage = "[--count N] [--link NAME | TAG...]",
    .description = "Reads the devices without the service, and shows each tag's raw words and value. For a single\n"
                   "TAG, it also shows the value in all four byte orders and at the neighbouring addresses. Derived\n"
                   "tags are calculated from the polled ones.\n"
                   "The exit status is 1 if a tag has no good value in the last poll. That does not include a\n"
                   "derived tag whose `when` is false, or a rate that needs a larger --count.",
    .options = (const Option[]){{"count", "N", "poll N times, at each link's period (default 1)"},
                                {"link", "NAME", "only this link's tags"},
                                {0}},
    .max_operands = SIZE_MAX,
    .run = run_probe,
};
