#include "base/wall_clock.h"
#include "daemon/cli/command.h"

Status invocation_config(const Invocation *invocation, Config **config, Error *error) {
    AUTO(Config) loaded = NULL;
    AUTO_FREE char *mistakes = NULL;
    const Status status = config_load(invocation->config_path, &loaded, &mistakes);
    if (status != OK) {
        fputs(mistakes, stderr);
        error->message[0] = '\0';
        return status;
    }
    if (!option_given(invocation, "timezone"))
        TRY(zone_use(loaded->timezone, error));
    *config = TAKE(loaded);
    return OK;
}

Status named_monitor(const Config *config, const char *name, size_t *monitor, Error *error) {
    const size_t found = config_find_monitor(config, name);
    if (found != NONE) {
        *monitor = found;
        return OK;
    }
    char known[512] = "none";
    for (size_t i = 0, used = 0; i < config->monitors.count && used < sizeof known; i++)
        used +=
            (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", config->monitors.items[i].name);
    return refuse(error, "no monitor is called '%s'; the config has %s", name, known);
}

Status whole_monitor_name(const Invocation *invocation, const char *name, char **whole, Error *error) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (strchr(name, '.') || config_load(invocation->config_path, &config, &mistakes) != OK ||
        config_find_monitor(config, name) != NONE || config_find_line(config, name) != NONE ||
        config_find_tag(config, name) != NONE)
        return OK;
    for (size_t i = 0; i < config->links.count; i++)
        if (text_equal(config->links.items[i].name, name))
            return OK;
    const char *found = NULL;
    for (size_t i = 0; i < config->monitors.count; i++) {
        const MonitorConfig *monitor = &config->monitors.items[i];
        if (!text_equal(monitor->short_name, name))
            continue;
        if (found)
            return refuse(error, "'%s' may be %s or %s: write the whole name", name, found, monitor->name);
        found = monitor->name;
    }
    *whole = text_copy(found);
    return OK;
}
