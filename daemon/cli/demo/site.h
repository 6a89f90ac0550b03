/* The demo's site: a temporary folder, a simulated plant with a past, and the real programs at work on it. */
#pragma once

#include "base/json.h"
#include "daemon/cli/demo/config_text.h"
#include "drivers/sim/plant_server.h"

#define DEMO_PRESS DEMO_LINE ".internal_bond"
#define DEMO_BELT "cv01.power"
#define DEMO_USER "demo"

typedef struct {
    char *folder, *config_path, *state_dir, *log_path;
    Plant *plant;
    PlantServer *server;
    pid_t service, web;
    int web_port;
    int plant_reservation, web_reservation; /* sockets that hold the two ports */
    char password[16];
} DemoSite;

/* Stores the plant's past, then starts the plant's server, millwatchd and the dashboard. */
Status demo_site_create(DemoSite **site, Error *error);

/* Ends the programs, and removes the folder. */
void demo_site_destroy(DemoSite *site);
DEFINE_AUTO(DemoSite, demo_site_destroy)

/* Fails, with the end of their log, if one of the programs has ended. */
Status demo_site_check(DemoSite *site, Error *error);
