#include "drivers/modbus/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/wall_clock.h"

struct Interrupt {
    atomic_bool raised;
    int event; /* if there was no descriptor to be had, waits just run to their deadlines */
};

Interrupt *interrupt_create(void) {
    Interrupt *interrupt = NEW(Interrupt, 1);
    interrupt->event = eventfd(0, EFD_CLOEXEC);
    return interrupt;
}

void interrupt_destroy(Interrupt *interrupt) {
    if (!interrupt)
        return;
    auto_close(&interrupt->event);
    free(interrupt);
}

void interrupt_raise(Interrupt *interrupt) {
    interrupt->raised = true;
    eventfd_write(interrupt->event, 1);
}

bool interrupt_raised(const Interrupt *interrupt) {
    return interrupt->raised;
}

bool interrupt_wait(const Interrupt *interrupt, int descriptor, short events, Time deadline) {
    struct pollfd watched[] = {{descriptor, events, 0}, {interrupt->event, POLLIN, 0}};
    int ready;
    do {
        const Time now = boot_clock_now();
        const Duration left = MAX(deadline - now, 0);
        ready = ppoll(watched, COUNT_OF(watched), &(struct timespec){left / SECOND, left % SECOND * 1000}, NULL);
    } while (ready < 0 && errno == EINTR);
    return ready > 0 && !interrupt->raised;
}

void interrupt_sleep(const Interrupt *interrupt, Time deadline) {
    if (deadline > boot_clock_now())
        interrupt_wait(interrupt, -1, 0, deadline);
}
