/* A serial port, kept from other programs as far as they allow, and watched for those that use it all the same. */
#pragma once

#include <sys/types.h>

#include "config/config.h"

typedef struct SerialPort SerialPort;

/* Opens by path, so a replugged adapter is found again. It changes no setting and reads nothing yet. */
Status serial_port_open(const SerialConfig *serial, SerialPort **port, Error *error);
void serial_port_close(SerialPort *port);
DEFINE_AUTO(SerialPort, serial_port_close)

/* For waiting only: serial_port_sharer() would take a read or a write on it for another program's. */
int serial_port_descriptor(const SerialPort *port);

/* False for the settings that the kernel starts with, which are of no use to a Modbus program. */
bool serial_port_may_be_in_use(const SerialPort *port);

/* Applies the settings, and bars later opens. */
Status serial_port_take(SerialPort *port, Error *error);

/* Undoes that, unless another program has changed the settings since. The port is still watched. */
void serial_port_give_back(SerialPort *port);

ssize_t serial_port_read(SerialPort *port, uint8_t *bytes, size_t size);

/* Sends nothing if serial_port_sharer() has something to tell. */
ssize_t serial_port_write(SerialPort *port, const uint8_t *bytes, size_t size);

/* What another program has done to the port since the last call, as in "writes to it", or NULL. */
const char *serial_port_sharer(SerialPort *port);
