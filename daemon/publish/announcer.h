/* Keeps an MQTT broker up to date, on a thread of its own, and reconnects for ever. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef struct Announcer Announcer;

/* The config must outlive it. It does not wait for the broker. */
Status announcer_start(const Config *config, Announcer **announcer, Error *error);

/* Withdraws the estimates and says goodbye, if the broker can be reached. */
void announcer_stop(Announcer *announcer);
DEFINE_AUTO(Announcer, announcer_stop)

/* The latest view (see view.h). */
void announcer_show(Announcer *announcer, const json_t *view);
