/* A read-only Modbus TCP server. It has no thread of its own and never waits for a client, so a stalled one holds up
 * nobody. Writes are answered with exception 1. */
#pragma once

#include "drivers/modbus/plan.h"

typedef struct RegisterServer RegisterServer;

/* Fills `span.count` words, one for each register or bit, or returns false to refuse the address (exception 2). */
typedef bool RegisterReader(void *context, AddressSpan span, uint16_t *words);

/* Port 0 takes a free one. */
Status register_server_create(const Endpoint *listen, RegisterReader *reader, void *context, RegisterServer **server,
                              Error *error);
void register_server_destroy(RegisterServer *server);
DEFINE_AUTO(RegisterServer, register_server_destroy)

int register_server_port(const RegisterServer *server);

/* Readable when register_server_serve() has work, for an event loop. */
int register_server_descriptor(const RegisterServer *server);

/* Waits up to `wait` for work or a signal, does what there is, and returns. The reader is called only from here. */
void register_server_serve(RegisterServer *server, Duration wait);
