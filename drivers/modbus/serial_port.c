#include "drivers/modbus/serial_port.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

modbus_t *serial_port_context(const SerialConfig *serial) {
    static const char parities[] = {[PARITY_NONE] = 'N', [PARITY_EVEN] = 'E', [PARITY_ODD] = 'O'};
    return memory_check(modbus_new_rtu(serial->device, serial->baud, parities[serial->parity], 8, serial->stop_bits));
}

static Status explain_open(Error *error) {
    if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
        return fail(error, "there is no such port: the adapter is unplugged, or came back under another name (those in "
                           "/dev/serial/by-id do not change)");
    if (errno == EPERM)
        return fail(error, "the service's sandbox does not allow this port: add 'DeviceAllow=PORT rw' with 'systemctl "
                           "edit millwatch'");
    if (errno == EACCES)
        return fail(error, "no permission to open the port: the user must be in its group, usually dialout");
    if (errno == EBUSY || errno == EWOULDBLOCK)
        return fail(error, "the port is in use by another program, such as millwatchd or another probe");
    if (errno == ENOTTY)
        return fail(error, "this is not a serial port");
    return fail(error, "cannot open the port: %m");
}

static Status configure(const SerialConfig *serial, modbus_t *modbus, Error *error) {
    if (modbus_connect(modbus) != 0)
        return fail(error, "the port does not take these settings (%m): check baud, parity and stop_bits");
    if (serial->rs485 && modbus_rtu_set_serial_mode(modbus, MODBUS_RTU_RS485) != 0) {
        modbus_close(modbus);
        return fail(error, "the port's driver has no RS-485 mode: leave out rs485, which a USB adapter does not need");
    }
    return OK;
}

/* The lock comes before the settings, which would disturb the port's present user. flock() holds against programs
 * that ask, even root's; TIOCEXCL holds against those that do not. */
Status serial_port_open(const SerialConfig *serial, modbus_t *modbus, int *lock, Error *error) {
    AUTO_CLOSE int held = open(serial->device, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (held < 0 || !isatty(held) || flock(held, LOCK_EX | LOCK_NB) != 0)
        return explain_open(error);
    TRY(configure(serial, modbus, error));
    ioctl(held, TIOCEXCL);
    modbus_flush(modbus);
    *lock = held;
    held = -1;
    return OK;
}

void serial_port_close(modbus_t *modbus, int lock) {
    ioctl(lock, TIOCNXCL);
    modbus_close(modbus);
    close(lock);
}
