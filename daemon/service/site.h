/* A config that the service can run, with its text. It is shared, as jobs on other threads may outlast a reload. */
#pragma once

#include <stdatomic.h>

#include "config/config.h"

typedef struct {
    atomic_int references;
    Config *config;
    char *text; /* until the store has it */
} Site;

/* Also checks the poll plans and the model files. On failure `*mistakes` is a text to free, with a line for each. */
Status site_load(const char *path, Site **site, char **mistakes);

Site *site_share(Site *site);
void site_release(Site *site);
DEFINE_AUTO(Site, site_release)
