#include "daemon/service/site.h"

#include "base/file.h"
#include "config/size_limits.h"
#include "daemon/engine/model_set.h"
#include "drivers/modbus/plan.h"

static Status check_plans_and_models(const Config *config, char **mistakes) {
    AUTO_FREE char *found = NULL;
    size_t size = 0;
    FILE *stream = memory_check(open_memstream(&found, &size));
    Error error;
    for (size_t link = 0; link < config->links.count; link++) {
        AUTO(PollPlan) plan = poll_plan_create(config, link);
        if (poll_plan_check(plan, &error) != OK)
            fprintf(stream, "%s:%d: %s\n", config->path, config->links.items[link].source_line, error.message);
    }
    for (size_t monitor = 0; monitor < config->monitors.count; monitor++) {
        AUTO(ModelSet) set = NULL;
        if (model_set_preload(config, monitor, &set, &error) != OK)
            fprintf(stream, "%s\n", error.message);
    }
    fclose(stream);
    if (size == 0)
        return OK;
    *mistakes = TAKE(found);
    return REFUSED;
}

Status site_load(const char *path, Site **site, char **mistakes) {
    AUTO(Site) loaded = site_share(NEW(Site, 1));
    size_t size;
    Error error;
    if (file_read(path, MAX_CONFIG_BYTES, &loaded->text, &size, &error) != OK) {
        *mistakes = text_format("%s\n", error.message);
        return REFUSED;
    }
    TRY(config_parse(path, loaded->text, size, &loaded->config, mistakes));
    TRY(check_plans_and_models(loaded->config, mistakes));
    *site = TAKE(loaded);
    return OK;
}

Site *site_share(Site *site) {
    site->references++;
    return site;
}

void site_release(Site *site) {
    if (!site || --site->references > 0)
        return;
    config_destroy(site->config);
    free(site->text);
    free(site);
}
