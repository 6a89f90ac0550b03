/* The read-only Modbus TCP server for the HMI, on a thread of its own so that it answers whatever else is stuck. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef struct Hmi Hmi;

/* The config must outlive it. */
Status hmi_start(const Config *config, Hmi **hmi, Error *error);
void hmi_stop(Hmi *hmi);
DEFINE_AUTO(Hmi, hmi_stop)

/* Serves a view (see view.h) until the next one comes, or until that is overdue. */
void hmi_show(Hmi *hmi, const json_t *view);
