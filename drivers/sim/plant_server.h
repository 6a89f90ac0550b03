/* The simulated plant behind a Modbus TCP server, on a thread of its own: the press line is unit 1, and the belts are
 * the units from 2 on. */
#pragma once

#include "drivers/sim/plant.h"

enum { PRESS_UNIT = 1, FIRST_BELT_UNIT = 2 };

typedef struct PlantServer PlantServer;

/* Port 0 takes a free one. The plant must outlive the server, and until then be used only through it. */
Status plant_server_start(Plant *plant, const Endpoint *listen, PlantServer **server, Error *error);
void plant_server_stop(PlantServer *server);
DEFINE_AUTO(PlantServer, plant_server_stop)

bool plant_server_lab_result(PlantServer *server, LabResult *result);

/* From now on, the fault has this size. 0 ends it. */
void plant_server_set_fault(PlantServer *server, const PlantFault *fault, double size);
