#include "drivers/modbus/serial_port.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <modbus.h>

/* Most Modbus programs take no lock, TIOCEXCL stops only later opens, and the sandbox hides other users' processes. But
 * inotify tells of every read and write on the port. It does not say whose, so its queue is emptied around our own. */
struct SerialPort {
    const SerialConfig *serial;
    int descriptor, watch;
    uint32_t foreign; /* IN_ACCESS and IN_MODIFY, not yet told */
    bool taken;
    struct termios found, ours;
};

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

static void take_events(SerialPort *port, uint32_t own) {
    struct inotify_event events[16]; /* those of a single file carry no name */
    for (ssize_t size; (size = read(port->watch, events, sizeof events)) > 0;)
        for (size_t i = 0; i < (size_t)size / sizeof *events; i++)
            port->foreign |= events[i].mask & (IN_ACCESS | IN_MODIFY) & ~own;
}

/* flock() holds against programs that ask, even root's. */
Status serial_port_open(const SerialConfig *serial, SerialPort **port, Error *error) {
    AUTO(SerialPort) opened = NEW(SerialPort, 1);
    *opened = (SerialPort){.serial = serial, .watch = -1};
    opened->descriptor = open(serial->device, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (opened->descriptor < 0 || tcgetattr(opened->descriptor, &opened->found) != 0 ||
        flock(opened->descriptor, LOCK_EX | LOCK_NB) != 0)
        return explain_open(error);
    opened->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (opened->watch < 0 || inotify_add_watch(opened->watch, serial->device, IN_ACCESS | IN_MODIFY) < 0)
        return fail(error, "cannot watch the port for other users (%m): raise the sysctl limits under fs.inotify");
    *port = TAKE(opened);
    return OK;
}

void serial_port_close(SerialPort *port) {
    if (!port)
        return;
    serial_port_give_back(port);
    auto_close(&port->watch);
    auto_close(&port->descriptor);
    free(port);
}

int serial_port_descriptor(const SerialPort *port) {
    return port->descriptor;
}

bool serial_port_may_be_in_use(const SerialPort *port) {
    return !(port->found.c_lflag & ICANON);
}

static Status configure(SerialPort *port, modbus_t *modbus, Error *error) {
    if (tcgetattr(port->descriptor, &port->found) != 0 || modbus_connect(modbus) != 0)
        return fail(error, "the port does not take these settings (%m): check baud, parity and stop_bits");
    if (port->serial->rs485 && modbus_rtu_set_serial_mode(modbus, MODBUS_RTU_RS485) != 0) {
        modbus_close(modbus);
        return fail(error, "the port's driver has no RS-485 mode: leave out rs485, which a USB adapter does not need");
    }
    close(modbus_get_socket(modbus)); /* modbus_close() would put the old settings back */
    return OK;
}

Status serial_port_take(SerialPort *port, Error *error) {
    static const char parities[] = {[PARITY_NONE] = 'N', [PARITY_EVEN] = 'E', [PARITY_ODD] = 'O'};
    const SerialConfig *serial = port->serial;
    modbus_t *modbus =
        memory_check(modbus_new_rtu(serial->device, serial->baud, parities[serial->parity], 8, serial->stop_bits));
    const Status status = configure(port, modbus, error);
    modbus_free(modbus);
    TRY(status);
    /* With 0, as other programs set it, an empty port would read like one that has gone. */
    tcgetattr(port->descriptor, &port->ours);
    port->ours.c_cc[VMIN] = 1;
    tcsetattr(port->descriptor, TCSANOW, &port->ours);
    ioctl(port->descriptor, TIOCEXCL);
    tcflush(port->descriptor, TCIOFLUSH);
    port->taken = true;
    return OK;
}

static bool settings_changed(const SerialPort *port) {
    struct termios now;
    const struct termios *ours = &port->ours;
    return port->taken && tcgetattr(port->descriptor, &now) == 0 &&
           (now.c_cflag != ours->c_cflag || now.c_iflag != ours->c_iflag || now.c_oflag != ours->c_oflag ||
            now.c_lflag != ours->c_lflag || now.c_cc[VMIN] != ours->c_cc[VMIN] ||
            cfgetospeed(&now) != cfgetospeed(ours));
}

void serial_port_give_back(SerialPort *port) {
    if (!port->taken)
        return;
    if (!settings_changed(port))
        tcsetattr(port->descriptor, TCSANOW, &port->found);
    ioctl(port->descriptor, TIOCNXCL);
    port->taken = false;
}

ssize_t serial_port_read(SerialPort *port, uint8_t *bytes, size_t size) {
    take_events(port, 0);
    const ssize_t got = read(port->descriptor, bytes, size);
    if (got > 0)
        take_events(port, IN_ACCESS);
    return got;
}

ssize_t serial_port_write(SerialPort *port, const uint8_t *bytes, size_t size) {
    if (settings_changed(port))
        return -1;
    take_events(port, 0);
    const ssize_t sent = port->foreign ? -1 : write(port->descriptor, bytes, size);
    if (sent > 0)
        take_events(port, IN_MODIFY);
    return sent;
}

const char *serial_port_sharer(SerialPort *port) {
    take_events(port, 0);
    const uint32_t foreign = port->foreign;
    port->foreign = 0;
    if (foreign)
        return foreign & IN_MODIFY ? "writes to it" : "reads from it";
    return settings_changed(port) ? "has changed its settings" : NULL;
}
