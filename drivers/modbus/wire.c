#include "drivers/modbus/wire.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

bool wire_send(const Wire *wire, const uint8_t *bytes, size_t size) {
    return (wire->port ? serial_port_write(wire->port, bytes, size)
                       : send(wire->descriptor, bytes, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool wire_wait(const Wire *wire, Time deadline) {
    return interrupt_wait(wire->interrupt, wire->descriptor, POLLIN, deadline);
}

ssize_t wire_read(const Wire *wire, uint8_t *bytes, size_t size) {
    const ssize_t got = wire->port ? serial_port_read(wire->port, bytes, size) : read(wire->descriptor, bytes, size);
    return got > 0 ? got : got < 0 && errno == EAGAIN ? 0 : -1;
}
