/* Whatever is accepted must be fit to use: indexes in range, sources before their tags, and formulas that run. Bytes
 * that start with a NUL are a sheet, which is tried as a tag list and as a specification. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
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

static void check_config(const char *yaml, size_t size) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (config_parse("fuzz.yaml", yaml, size, &config, &mistakes) != OK)
        return;
    AUTO_FREE double *values = NEW(double, config->tags.count);
    for (size_t i = 0; i < config->tags.count; i++)
        check_tag(config, i, values);
    for (size_t i = 0; i < config->lines.count; i++)
        check_formula(&config->lines.items[i].running, config->tags.count, values);
    for (size_t i = 0; i < config->monitors.count; i++)
        check_monitor(config, &config->monitors.items[i]);
}

static void check_sheet(const uint8_t *bytes, size_t size) {
    AUTO_CLOSE int file = memfd_create("sheet", 0);
    if (write(file, bytes, size) != (ssize_t)size)
        abort();
    AUTO_FREE char *list = text_format("{links: {p: {tcp: '127.0.0.1:502', unit_id: 1}}, "
                                       "tag_lists: [{file: /proc/self/fd/%d, defaults: {link: p}}]}",
                                       file);
    AUTO_FREE char *limits = text_format("{tags: {a: , b: }, lines: {l: {product: {tag: a}, inputs: [b], properties: "
                                         "{IB: {}, swelling: {}}, specification: /proc/self/fd/%d}}}",
                                         file);
    check_config(list, strlen(list));
    check_config(limits, strlen(limits));
}

static bool mentions(const uint8_t *bytes, size_t size, const char *key) {
    return memmem(bytes, size, key, strlen(key));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size && !bytes[0]) {
        check_sheet(bytes + 1, size - 1);
        return 0;
    }
    /* These would open whatever file the input names. */
    if (mentions(bytes, size, "tag_lists") || (mentions(bytes, size, "specification") && mentions(bytes, size, "/")))
        return -1;
    check_config((const char *)bytes, size);
    return 0;
}
