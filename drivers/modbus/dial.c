#include "drivers/modbus/dial.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/wall_clock.h"

/* Long enough for the resolver to give up on its first name server and ask the second. */
#define LOOKUP_TIMEOUT (12 * SECOND)

/* getaddrinfo() cannot be interrupted, so it runs on a thread that may be left behind. The last holder frees this. */
typedef struct {
    atomic_int holders, outcome;
    int finished; /* an eventfd */
    char *host;
    char port[8];
    struct addrinfo *addresses;
} Lookup;

static void lookup_release(Lookup *lookup) {
    if (--lookup->holders > 0)
        return;
    if (lookup->addresses)
        freeaddrinfo(lookup->addresses);
    auto_close(&lookup->finished);
    free(lookup->host);
    free(lookup);
}
DEFINE_AUTO(Lookup, lookup_release)

static Lookup *lookup_create(const Endpoint *endpoint) {
    Lookup *lookup = NEW(Lookup, 1);
    lookup->holders = 1;
    lookup->finished = -1;
    lookup->host = text_copy(endpoint->host);
    snprintf(lookup->port, sizeof lookup->port, "%d", endpoint->port);
    return lookup;
}

static void resolve(Lookup *lookup, int flags) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | flags};
    lookup->outcome = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->addresses);
}

static void *resolve_name(void *argument) {
    Lookup *lookup = argument;
    resolve(lookup, 0);
    eventfd_write(lookup->finished, 1);
    lookup_release(lookup);
    return NULL;
}

static Status look_up(Lookup *lookup, const Interrupt *interrupt, Error *error) {
    resolve(lookup, AI_NUMERICHOST);
    if (lookup->outcome == 0)
        return OK;
    pthread_t thread;
    lookup->finished = eventfd(0, EFD_CLOEXEC);
    lookup->holders++;
    if (lookup->finished < 0 || (errno = pthread_create(&thread, NULL, resolve_name, lookup)) != 0) {
        lookup->holders--;
        return fail(error, "cannot start looking up the name: %m");
    }
    pthread_detach(thread);
    if (!interrupt_wait(interrupt, lookup->finished, POLLIN, boot_clock_now() + LOOKUP_TIMEOUT))
        return fail(error, "the name server does not answer: check it, or use the device's IP address");
    if (lookup->outcome != 0)
        return fail(error, "cannot look up the name (%s): check its spelling, or use the device's IP address",
                    gai_strerror(lookup->outcome));
    return OK;
}

/* Keep-alives stop a firewall from forgetting a connection between slow polls. */
static void tune(int socket) {
    const int on = 1, idle_seconds = 30;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
}

/* Returns 0 or an errno value. */
static int connect_within(int socket, const struct addrinfo *address, Duration timeout, const Interrupt *interrupt) {
    if (socket < 0 || (connect(socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return errno;
    int cause = ETIMEDOUT;
    if (interrupt_wait(interrupt, socket, POLLOUT, boot_clock_now() + timeout))
        getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    return cause;
}

static Status explain(int cause, Duration timeout, Error *error) {
    errno = cause;
    if (cause == ECONNREFUSED || cause == ECONNRESET)
        return fail(error,
                    "the connection was refused: the port is wrong, Modbus TCP is switched off on the device, or "
                    "all its connections are taken");
    if (cause == ETIMEDOUT)
        return fail(error,
                    "no connection within %s: the device is off or unplugged, the address is wrong, or a "
                    "firewall is in the way",
                    duration_text(timeout).text);
    if (cause == EHOSTUNREACH || cause == ENETUNREACH)
        return fail(error, "%m: the device is off or unplugged, or this machine has no address on its network");
    return fail(error, "cannot connect: %m");
}

Status dial(const Endpoint *endpoint, Duration timeout, const Interrupt *interrupt, int *connected, Error *error) {
    AUTO(Lookup) lookup = lookup_create(endpoint);
    TRY(look_up(lookup, interrupt, error));
    int cause = 0;
    for (const struct addrinfo *address = lookup->addresses; address; address = address->ai_next) {
        const int attempt = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        const int result = connect_within(attempt, address, timeout, interrupt);
        if (result == 0) {
            tune(attempt);
            *connected = attempt;
            return OK;
        }
        auto_close(&attempt);
        /* A refusal says more than another address family's being unreachable. */
        cause = cause == ECONNREFUSED ? cause : result;
    }
    return explain(cause, timeout, error);
}
