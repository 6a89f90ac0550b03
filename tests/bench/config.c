/* The time to load a config grows no faster than its tags, and stays close to what libyaml alone takes. */
#include <time.h>
#include <yaml.h>

#include "config/config.h"

static double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static char *register_map(size_t tags, size_t *size) {
    char *yaml;
    FILE *out = open_memstream(&yaml, size);
    fputs("links: {plc: {tcp: 127.0.0.1}}\ntags:\n", out);
    for (size_t i = 0; i < tags; i++)
        fprintf(out, "  tag%zu: {link: plc, unit_id: %zu, holding: %zu, type: float32}\n", i, i / 10000, i % 10000 * 2);
    fclose(out);
    return yaml;
}

static double load_seconds(const char *yaml, size_t size) {
    const double start = processor_seconds();
    AUTO(Config) config = NULL;
    char *mistakes;
    if (config_parse("bench.yaml", yaml, size, &config, &mistakes) != OK)
        abort();
    return processor_seconds() - start;
}

static double peer_seconds(const char *yaml, size_t size) {
    const double start = processor_seconds();
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)yaml, size);
    if (!yaml_parser_load(&parser, &document))
        abort();
    yaml_document_delete(&document);
    yaml_parser_delete(&parser);
    return processor_seconds() - start;
}

int main(void) {
    double first_rate = 0;
    for (size_t tags = 10000; tags <= 100000; tags *= 10) {
        size_t size;
        AUTO_FREE char *yaml = register_map(tags, &size);
        double ours = 1e9, peer = 1e9;
        for (int round = 0; round < 3; round++) {
            const double loaded = load_seconds(yaml, size), parsed = peer_seconds(yaml, size);
            ours = MIN(ours, loaded);
            peer = MIN(peer, parsed);
        }
        const double rate = ours / (double)tags;
        first_rate = first_rate ? first_rate : rate;
        printf("config of %6zu tags: %.3f s; libyaml's own tree, unchecked, %.3f s; ratio %.2f; "
               "a tag costs %.2f of what it does in the smallest (target: about 1)\n",
               tags, ours, peer, ours / peer, rate / first_rate);
    }
    return 0;
}
