/* Whatever is accepted must be fit to use: indexes in range, sources before their tags, and formulas that run. */
#include "config/expression.h"

static void check_formula(const Formula *formula, size_t first_forbidden, const double *values) {
    if (!formula->text)
        return;
    for (size_t i = 0; i < formula->tags.count; i++)
        if (formula->tags.items[i] >= first_forbidden)
            abort();
    AUTO(Expression) expression = expression_create(formula);
    expression_evaluate(expression, values);
}

static void check_tag(const Config *config, size_t index, const double *values) {
    const TagConfig *tag = &config->tags.items[index];
    const bool polled = tag->source <= SOURCE_DISCRETE;
    if (config_find_tag(config, tag->name) != index ||
        (tag->source == SOURCE_RATE && tag->derivation->rate.counter >= index) ||
        (polled && (tag->link >= config->links.count || tag->address < 0 || tag->width < 1 || tag->unit_id < 0 ||
                    tag->address + tag->width > 65536 || tag->period <= 0)))
        abort();
    check_formula(&tag->derivation->expression, index, values);
    check_formula(&tag->derivation->when, index, values);
}

static void check_monitor(const Config *config, const MonitorConfig *monitor) {
    if (monitor->period <= 0 || (monitor->target == NONE && !monitor->inputs.count))
        abort();
    for (size_t i = 0; i < monitor->inputs.count; i++) {
        const InputConfig *input = &monitor->inputs.items[i];
        if (input->station == NONE ? input->tag == NONE : config->lines.items[monitor->line].speed == NONE)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* A tag list would open whatever file the input names. */
    if (memmem(bytes, size, "tag_lists", strlen("tag_lists")))
        return -1;
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (config_parse("fuzz.yaml", (const char *)bytes, size, &config, &mistakes) != OK)
        return 0;
    AUTO_FREE double *values = NEW(double, config->tags.count);
    for (size_t i = 0; i < config->tags.count; i++)
        check_tag(config, i, values);
    for (size_t i = 0; i < config->lines.count; i++)
        check_formula(&config->lines.items[i].running, config->tags.count, values);
    for (size_t i = 0; i < config->monitors.count; i++)
        check_monitor(config, &config->monitors.items[i]);
    return 0;
}
