#include "tests/support/served.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>

#include "base/thread.h"

#include "tests/support/testing.h"

static bool read_words(void *context, AddressSpan span, uint16_t *words) {
    Served *served = context;
    if (span.address + span.count > SERVED_WORDS)
        return false;
    served->reads[span.address]++;
    for (size_t i = 0; i < span.count; i++)
        words[i] = served->words[span.address + i];
    return true;
}

static void *serve(void *argument) {
    Served *served = argument;
    while (interrupt_wait(served->interrupt, register_server_descriptor(served->server), POLLIN, NEVER))
        register_server_serve(served->server, 0);
    return NULL;
}

Served *served_start(int port) {
    Served *served = NEW(Served, 1);
    for (int i = 0; i < SERVED_WORDS; i++)
        served->words[i] = (uint16_t)i;
    assert_ok(register_server_create(&(Endpoint){"127.0.0.1", port}, read_words, served, &served->server, &error));
    served->port = register_server_port(served->server);
    served->interrupt = interrupt_create();
    served->thread = thread_start("server", serve, served);
    return served;
}

void served_stop(Served *served) {
    interrupt_raise(served->interrupt);
    pthread_join(served->thread, NULL);
    register_server_destroy(served->server);
    interrupt_destroy(served->interrupt);
    free(served);
}

int loopback_socket(int port) {
    const struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    const int client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    (void)connect(client, (const struct sockaddr *)&address, sizeof address);
    fcntl(client, F_SETFL, 0);
    return client;
}
