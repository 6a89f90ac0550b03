/* For tests of Modbus: a register server on a thread. */
#pragma once

#include <stdatomic.h>

#include "drivers/modbus/interrupt.h"
#include "drivers/modbus/server.h"
#include "tests/support/configs.h"

enum { SERVED_WORDS = 1000 };

/* Every table of every unit is `words`, each of which starts as its own address. */
typedef struct {
    int port;
    _Atomic uint16_t words[SERVED_WORDS];
    atomic_int reads[SERVED_WORDS]; /* by first address */
    RegisterServer *server;
    Interrupt *interrupt;
    pthread_t thread;
} Served;

/* On loopback; port 0 takes a free one. */
Served *served_start(int port);
void served_stop(Served *served);
DEFINE_AUTO(Served, served_stop)

/* A blocking socket whose connection to a loopback port has at least begun. */
int loopback_socket(int port);
