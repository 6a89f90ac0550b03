#include "drivers/modbus/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/wall_clock.h"

struct Interrupt {
    atomic_bool raised;
    int event; /* if there was no descriptor to be had, waits just run to their deadlines */
    pthread_mutex_t socket_lock;
    int socket;
};

Interrupt *interrupt_create(void) {
    Interrupt *interrupt = NEW(Interrupt, 1);
    interrupt->event = eventfd(0, EFD_CLOEXEC);
    interrupt->socket = -1;
    pthread_mutex_init(&interrupt->socket_lock, NULL);
    return interrupt;
}

void interrupt_destroy(Interrupt *interrupt) {
    if (!interrupt)
        return;
    auto_close(&interrupt->event);
    pthread_mutex_destroy(&interrupt->socket_lock);
    free(interrupt);
}

void interrupt_raise(Interrupt *interrupt) {
    interrupt->raised = true;
    eventfd_write(interrupt->event, 1);
    pthread_mutex_lock(&interrupt->socket_lock);
    if (interrupt->socket >= 0)
        shutdown(interrupt->socket, SHUT_RDWR);
    pthread_mutex_unlock(&interrupt->socket_lock);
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

void interrupt_watch_socket(Interrupt *interrupt, int socket) {
    pthread_mutex_lock(&interrupt->socket_lock);
    interrupt->socket = socket;
    pthread_mutex_unlock(&interrupt->socket_lock);
}
