#include "config/config.h"

#include <libgen.h>
#include <malloc.h>
#include <math.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/wall_clock.h"
#include "config/loader.h"

static Loader *loader_create(const char *path) {
    Config *config = NEW(Config, 1);
    config->memory = arena_create();
    config->tag_index = name_index_create();
    config->line_index = name_index_create();
    config->monitor_index = name_index_create();
    AUTO_FREE char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    AUTO_FREE char *whole = here ? text_format("%s/%s", here, path) : text_copy(path);
    config->path = arena_text(config->memory, whole);

    Loader *loader = NEW(Loader, 1);
    loader->config = config;
    loader->mistakes = mistakes_create(path);
    loader->scratch = arena_create();
    loader->folder = arena_text(loader->scratch, dirname(whole));
    loader->draft_index = name_index_create();
    loader->link_index = name_index_create();
    read_defaults(loader, config_keys, config);
    return loader;
}

static void loader_destroy(Loader *loader) {
    config_destroy(loader->config);
    mistakes_destroy(loader->mistakes);
    arena_destroy(loader->scratch);
    name_index_destroy(loader->draft_index);
    name_index_destroy(loader->link_index);
    free(loader->drafts.items);
    free(loader);
    malloc_trim(0); /* a large file's tree would otherwise stay resident for the life of the service */
}
DEFINE_AUTO(Loader, loader_destroy)

static void check_zone(Loader *loader, const Node *root) {
    const char *zone = loader->config->timezone;
    if (zone && !zone_exists(zone))
        COMPLAIN(loader, node_get(root, "timezone"),
                 "timezone '%.80s' is unknown; write one of `timedatectl list-timezones`, such as Europe/Warsaw", zone);
}

static void need_together(Loader *loader, const Node *section, const char *given, const char *needed) {
    if (node_get(section, given) && !node_get(section, needed))
        COMPLAIN(loader, node_get(section, given), "%s needs %s beside it", given, needed);
}

static void check_servers(Loader *loader, const Node *root) {
    const Node *web = node_get(root, "web"), *mqtt = node_get(root, "mqtt");
    need_together(loader, web, "certificate_file", "key_file");
    need_together(loader, web, "key_file", "certificate_file");
    need_together(loader, mqtt, "certificate_file", "key_file");
    need_together(loader, mqtt, "key_file", "certificate_file");
    need_together(loader, mqtt, "certificate_file", "ca_file");
    need_together(loader, mqtt, "password_file", "user");
    if (mqtt && mqtt->kind == NODE_MAP && mqtt->count)
        require_key(loader, mqtt, "broker", "give its HOST:PORT");
    loader->config->mqtt.source_line = mqtt ? mqtt->place.line : 0;
    const char *topic = loader->config->mqtt.topic;
    if (topic && strpbrk(topic, "+#"))
        COMPLAIN(loader, node_get(mqtt, "topic"), "topic is where messages are sent, so it cannot have + or #");
}

static void read_config(Loader *loader, const Node *root) {
    loader->weight = node_weight(root);
    read_section(loader, root, "the config", config_keys, loader->config);
    loader->config->alerts.delays_given = gives_alert_delays(root);
    check_zone(loader, root);
    check_servers(loader, root);
    read_links(loader, node_get(root, "links"));
    declare_lines(loader, node_get(root, "lines"), node_get(root, "templates"));
    declare_tags(loader, node_get(root, "tags"), NONE);
    declare_tag_lists(loader, node_get(root, "tag_lists"));
    for (size_t i = 0; i < loader->config->lines.count; i++)
        declare_tags(loader, node_get(loader->line_nodes[i], "tags"), i);
    read_tags(loader);
    finish_links(loader, node_get(root, "links"));
    read_lines(loader);
    read_monitors(loader, node_get(root, "monitors"));
    claim_sources(loader->config);
}

/* It comes with text pasted from a web page, and makes a right-looking line wrong. */
static void point_at_hard_space(Loader *loader, const char *yaml, size_t size) {
    const char *space = memmem(yaml, size, "\xC2\xA0", 2);
    if (space)
        mistakes_add(loader->mistakes, document_place(yaml, (size_t)(space - yaml)),
                     "this line has a non-breaking space, which YAML takes for a letter; type a plain one");
}

Status config_parse(const char *path, const char *yaml, size_t size, Config **config, char **mistakes) {
    AUTO(Loader) loader = loader_create(path);
    const Node *root = document_parse(yaml, size, loader->scratch, loader->mistakes);
    if (root)
        read_config(loader, root);
    if (MISTAKE_COUNT(loader)) {
        point_at_hard_space(loader, yaml, size);
        *mistakes = mistakes_text(loader->mistakes);
        return REFUSED;
    }
    *config = TAKE(loader->config);
    return OK;
}

Status config_load(const char *path, Config **config, char **mistakes) {
    AUTO_FREE char *yaml = NULL;
    size_t size;
    Error error;
    const Status status = file_read(path, MAX_CONFIG_BYTES, &yaml, &size, &error);
    if (status == OK)
        return config_parse(path, yaml, size, config, mistakes);
    *mistakes = text_format("%s\n", error.message);
    return status;
}

/* In a file that is not YAML as a whole, the line that starts with the key may still be. */
static const Node *parse_own_line(Loader *loader, const char *yaml, const char *key) {
    const char *line = yaml + (strncmp(yaml, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    for (; *line; line += strcspn(line, "\n"), line += *line == '\n')
        if (strncmp(line, key, strlen(key)) == 0)
            return document_parse(line, strcspn(line, "\n"), loader->scratch, loader->mistakes);
    return arena_allocate(loader->scratch, 1, sizeof(Node));
}

Status config_load_essentials(const char *path, Config **config, Error *error) {
    AUTO_FREE char *yaml = NULL;
    size_t size;
    TRY(file_read(path, MAX_CONFIG_BYTES, &yaml, &size, error));
    AUTO(Loader) loader = loader_create(path);
    const Node *root = document_parse(yaml, size, loader->scratch, loader->mistakes);
    const Node *with_folder = root ? root : parse_own_line(loader, yaml, "state_dir");
    const Node *folder = node_get(with_folder, "state_dir");
    const Node *zone = node_get(root ? root : parse_own_line(loader, yaml, "timezone"), "timezone");
    if (!with_folder || (folder && !(loader->config->state_dir = read_path(loader, folder, "state_dir"))))
        return refuse(error, "%s: state_dir cannot be read; `millwatch check` says why", path);
    const char *name = read_text(loader, zone, "timezone");
    loader->config->timezone = arena_text(loader->config->memory, name);
    *config = TAKE(loader->config);
    return OK;
}

void config_destroy(Config *config) {
    if (!config)
        return;
    arena_destroy(config->memory);
    name_index_destroy(config->tag_index);
    name_index_destroy(config->line_index);
    name_index_destroy(config->monitor_index);
    free(config);
}

size_t config_find_tag(const Config *config, const char *name) {
    return name_index_find(config->tag_index, name);
}

size_t config_find_line(const Config *config, const char *name) {
    return name_index_find(config->line_index, name);
}

size_t config_find_monitor(const Config *config, const char *name) {
    return name_index_find(config->monitor_index, name);
}

void text_list_free(TextList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

const char *config_unguarded(const Config *config, const MonitorConfig *monitor, const char *product) {
    const LimitsConfig *limits = &monitor->limits;
    if (limits->products.count == 0)
        return NULL;
    for (size_t i = 0; i < limits->products.count; i++)
        if (text_equal(limits->products.items[i].product, product))
            return NULL;
    const LineConfig *line = &config->lines.items[monitor->line];
    bool listed = line->products.count == 0;
    for (size_t i = 0; i < line->products.count; i++)
        listed |= text_equal(line->products.items[i].name, product);
    if (!range_is_bounded(limits->all))
        return listed ? "has no limit, though others have" : "is not under the line's products, and has no limit";
    return listed ? NULL : "is not under the line's products, so only the general limit guards it";
}

Range config_limits(const MonitorConfig *monitor, const char *product) {
    for (size_t i = 0; i < monitor->limits.products.count; i++)
        if (text_equal(monitor->limits.products.items[i].product, product))
            return monitor->limits.products.items[i].limits;
    return monitor->limits.all;
}

double text_code(const char *text) {
    double number;
    if (number_parse(text, &number))
        return number;
    /* Exact in a double, and far above the numbers that plants use as codes. */
    return 0x1p52 + (double)(XXH3_64bits(text, strlen(text)) >> 12);
}
