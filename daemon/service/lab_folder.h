/* Watches the folders under `lab: watch`, and has `millwatch import` read each sheet that is saved there. It looks
 * rather than waits for events, which a network share does not give. */
#pragma once

#include "daemon/service/service.h"

typedef struct LabFolders LabFolders;

/* On a thread of its own. The control socket must be open. */
LabFolders *lab_folders_start(Service *service);

/* Ends an import that is under way; the next start repeats it. */
void lab_folders_stop(LabFolders *folders);
