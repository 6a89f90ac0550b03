/* Bytes to and from a socket or a serial port, neither of which blocks. */
#pragma once

#include "drivers/modbus/interrupt.h"
#include "drivers/modbus/serial_port.h"

typedef struct {
    const Interrupt *interrupt;
    int descriptor;   /* -1 while it is closed */
    SerialPort *port; /* NULL for a socket */
} Wire;

bool wire_send(const Wire *wire, const uint8_t *bytes, size_t size);

/* Whether there is input, or an error, before the deadline. */
bool wire_wait(const Wire *wire, Time deadline);

/* How many bytes were there to be read, or -1 if the other end has gone. */
ssize_t wire_read(const Wire *wire, uint8_t *bytes, size_t size);
