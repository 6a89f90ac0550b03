/* A link's one socket or serial port. It opens on demand, and sees to it that no reply is taken for another's. */
#pragma once

#include "drivers/modbus/interrupt.h"
#include "drivers/modbus/outcome.h"

typedef struct Connection Connection;

typedef struct {
    int64_t connections, requests, replies, exceptions, timeouts, bad_replies;
    Duration round_trip, max_round_trip;
} Traffic;

/* Both arguments must outlive it. Read only on a thread from thread_start(). */
Connection *connection_create(const LinkConfig *link, Interrupt *interrupt);
void connection_destroy(Connection *connection);

/* `words` gets a word for each register or bit, and means something only if the outcome is OUTCOME_ANSWERED. */
Outcome connection_read(Connection *connection, AddressSpan span, uint16_t *words);

/* Closes a socket. A serial port stays open, and so locked. */
void connection_hang_up(Connection *connection);

/* Whether the port is open, but another master or another program forbids sending. */
bool connection_is_yielding(const Connection *connection);

/* The likely cause of an outcome of this connection. */
Reason connection_reason(const Connection *connection, Outcome outcome);

const Traffic *connection_traffic(const Connection *connection);
