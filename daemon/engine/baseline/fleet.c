#include "daemon/engine/baseline/fleet.h"

struct Fleet {
    const Config *config;
    Time now;
};

Fleet *fleet_create(const Config *config) {
    return COPY(&(Fleet){.config = config}, 1);
}

void fleet_destroy(Fleet *fleet) {
    free(fleet);
}

void fleet_tick(Fleet *fleet, Time now) {
    fleet->now = now;
}
