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
