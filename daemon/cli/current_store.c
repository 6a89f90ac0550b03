#include "daemon/cli/current_store.h"

#include "daemon/service/control.h"

Status open_current_store(const Config *config, Store **store, Error *error) {
    AUTO(json_t) request = json_pack("{ss}", "command", "flush");
    AUTO(json_t) result = NULL;
    /* What is on disk is still worth reading when the service cannot write. */
    if (control_service_runs(config->state_dir) &&
        control_call(config->state_dir, request, CONTROL_PATIENCE, &result, error) != OK)
        fprintf(stderr, "millwatch: the latest samples may be missing: %s\n", error->message);
    return store_open(config->state_dir, STORE_READ, store, error);
}
