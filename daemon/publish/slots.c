#include "daemon/publish/slots.h"

#include "daemon/publish/state_file.h"

#define SLOTS_FILE "hmi-slots.json"

typedef const char *Owners[SLOT_COUNT];

static Status place_remembered(const Config *config, const json_t *remembered, Owners owners, Error *error) {
    const char *name;
    json_t *number;
    json_object_foreach ((json_t *)remembered, name, number) {
        const json_int_t slot = json_is_integer(number) ? json_integer_value(number) : -1;
        if (slot < 0 || slot >= SLOT_COUNT || owners[slot])
            return refuse(error, SLOTS_FILE " is damaged: the slot of '%s' is not a number of its own below %d", name,
                          SLOT_COUNT);
        const size_t monitor = config_find_monitor(config, name);
        if (monitor == NONE || config->monitors.items[monitor].hmi_slot < 0)
            owners[slot] = name;
    }
    return OK;
}

static Status place_fixed(const Config *config, const MonitorConfig *monitor, Owners owners, Error *error) {
    if (monitor->hmi_slot >= SLOT_COUNT)
        return refuse(error, "%s:%d: hmi_slot must be below %d", config->path, monitor->source_line, SLOT_COUNT);
    const char *owner = owners[monitor->hmi_slot];
    if (owner && config_find_monitor(config, owner) != NONE)
        return refuse(error,
                      "%s:%d: the HMI already knows slot %d as '%s': choose another hmi_slot for '%s', or give "
                      "'%s' a new one",
                      config->path, monitor->source_line, monitor->hmi_slot, owner, monitor->name, owner);
    owners[monitor->hmi_slot] = monitor->name;
    return OK;
}

static bool was_given(const json_t *remembered, size_t slot) {
    const char *name;
    json_t *number;
    json_object_foreach ((json_t *)remembered, name, number) {
        if (json_integer_value(number) == (json_int_t)slot)
            return true;
    }
    return false;
}

static Status place_new(const MonitorConfig *monitor, const json_t *remembered, Owners owners, Error *error) {
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        if (!owners[slot] && !was_given(remembered, slot)) {
            owners[slot] = monitor->name;
            return OK;
        }
    return refuse(error, "all %d HMI slots are given out: with hmi_slot, give '%s' that of a monitor that is gone",
                  SLOT_COUNT, monitor->name);
}

Status slots_assign(const Config *config, const json_t *remembered, json_t **slots, Error *error) {
    Owners owners = {0};
    const MonitorConfig *monitors = config->monitors.items;
    TRY(place_remembered(config, remembered, owners, error));
    for (size_t i = 0; i < config->monitors.count; i++)
        if (monitors[i].hmi_slot >= 0)
            TRY(place_fixed(config, &monitors[i], owners, error));
    for (size_t i = 0; i < config->monitors.count; i++)
        if (monitors[i].hmi_slot < 0 && !json_object_get(remembered, monitors[i].name))
            TRY(place_new(&monitors[i], remembered, owners, error));
    *slots = json_object();
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (owners[slot])
            json_object_set_new(*slots, owners[slot], json_integer(slot));
    return OK;
}

Status slots_load(const Config *config, bool keep, json_t **slots, Error *error) {
    AUTO(json_t) remembered = NULL;
    AUTO(json_t) assigned = NULL;
    TRY(state_file_read(config->state_dir, SLOTS_FILE, &remembered, error));
    TRY(slots_assign(config, remembered, &assigned, error));
    if (keep && !json_equal(assigned, remembered))
        TRY(state_file_write(config->state_dir, SLOTS_FILE, assigned, error));
    *slots = TAKE(assigned);
    return OK;
}

char *slots_path(const char *state_dir) {
    return state_file_path(state_dir, SLOTS_FILE);
}
