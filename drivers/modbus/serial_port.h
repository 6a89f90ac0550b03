/* Opening a serial port so that nobody else can use it meanwhile. */
#pragma once

#include "config/config.h"

/* Last, as it brings in a MIN and a MAX of its own. */
#include <modbus.h>

/* An RTU context with the port's settings, not yet open. */
modbus_t *serial_port_context(const SerialConfig *serial);

/* Opens by path, so a replugged adapter is found again. `*lock` is a descriptor for serial_port_close(). */
Status serial_port_open(const SerialConfig *serial, modbus_t *modbus, int *lock, Error *error);
void serial_port_close(modbus_t *modbus, int lock);
