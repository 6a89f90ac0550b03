/* What each of the HMI's registers holds. docs/publishing.md shows the same to people; add only at the ends. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "daemon/publish/slots.h"

enum {
    HMI_FIRST_SLOT = 100,
    HMI_SLOT_REGISTERS = 50,
    HMI_REGISTER_COUNT = HMI_FIRST_SLOT + SLOT_COUNT * HMI_SLOT_REGISTERS,
};

/* Writes all the registers from a view (see view.h). Slots without a monitor read as unknown. */
void hmi_map_fill(const json_t *view, const json_t *slots, ByteOrder order, uint16_t heartbeat, uint16_t *registers);

/* For the person who sets the HMI up: [{"address", "type", "registers", "monitor", "name"}]. */
json_t *hmi_map_list(const Config *config, const json_t *slots);
