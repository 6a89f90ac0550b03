#include "daemon/cli/current_store.h"

#include <pwd.h>
#include <unistd.h>

#include "base/plain_text.h"
#include "daemon/service/control.h"
#include "daemon/store/definitions/definitions.h"

Status open_current_store(const Config *config, Store **store, Error *error) {
    AUTO(json_t) request = json_pack("{ss}", "command", "flush");
    AUTO(json_t) result = NULL;
    /* What is on disk is still worth reading when the service cannot write. */
    if (control_service_runs(config->state_dir) &&
        control_call(config->state_dir, request, CONTROL_PATIENCE, &result, error) != OK)
        fprintf(stderr, "millwatch: the latest samples may be missing: %s\n", error->message);
    return store_open(config->state_dir, STORE_READ, store, error);
}

Status open_existing_store(const Config *config, Store **store, Error *error) {
    AUTO(Store) current = NULL;
    TRY(open_current_store(config, &current, error));
    return store_open(config->state_dir, STORE_WRITE, store, error);
}

Status require_settled(Store *store, const Config *config, Error *error) {
    AUTO_EFFECTS effects = {0};
    TRY(store_follow_config(store, config, FOLLOW_PREVIEW, 0, &effects, error));
    if (effects.withholds)
        return refuse(error,
                      "a definition has changed, and it is not settled what the stored numbers mean: see 'millwatch "
                      "check' and 'millwatch settle'");
    return OK;
}

static Status refresh(const Config *config, bool *runs, json_t **result, Error *error) {
    AUTO(json_t) request = json_pack("{ss}", "command", "refresh");
    *runs = control_service_runs(config->state_dir);
    if (!*runs)
        return OK;
    return error_context(control_call(config->state_dir, request, CONTROL_PATIENCE, result, error), error,
                         "all is stored, but the service has not loaded it, so restart it");
}

Status refresh_service(const Config *config, bool *runs, Error *error) {
    AUTO(json_t) result = NULL;
    return refresh(config, runs, &result, error);
}

Status refresh_and_report(const Config *config, Error *error) {
    AUTO(json_t) result = NULL;
    bool runs;
    TRY(refresh(config, &runs, &result, error));
    const json_t *effects = json_object_get(result, "effects");
    for (size_t i = 0; i < json_array_size(effects); i++)
        print_line("%s.", json_string_value(json_array_get(effects, i)));
    return OK;
}

const char *command_author(void) {
    const struct passwd *user = getpwuid(geteuid());
    return user ? user->pw_name : "unknown";
}
