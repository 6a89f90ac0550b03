#include "daemon/cli/demo/faults.h"

#include "daemon/web/demo_switches.h"

Status demo_faults_offer(const DemoSite *site, Error *error) {
    AUTO(json_t) switches = json_object();
    for (const PlantFault *fault = plant_faults; fault < plant_faults + PLANT_FAULT_COUNT; fault++)
        json_object_set_new(switches, fault->name, json_pack("{ss sb}", "effect", fault->effect, "on", false));
    return demo_switches_write(site->state_dir, switches, error);
}

Status demo_faults_follow(const DemoSite *site, bool *on, const PlantFault **changed, Error *error) {
    AUTO(json_t) switches = demo_switches_read(site->state_dir);
    if (!switches)
        return fail(error, "the demo's folder is gone");
    *changed = NULL;
    for (size_t i = 0; i < PLANT_FAULT_COUNT && !*changed; i++)
        if (on[i] != json_get_flag(json_object_get(switches, plant_faults[i].name), "on")) {
            *changed = &plant_faults[i];
            on[i] = !on[i];
            plant_server_set_fault(site->server, *changed, on[i] ? plant_faults[i].plain : 0);
        }
    return OK;
}
