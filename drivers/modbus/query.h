/* One read on the wire: sending it, and accepting only the reply that belongs to it. */
#pragma once

#include "drivers/modbus/outcome.h"

/* Last, as it brings in a MIN and a MAX of its own. */
#include <modbus.h>

typedef struct {
    Span span;
    size_t prefix_size; /* 0 for RTU */
    uint8_t bytes[TCP_PREFIX_BYTES + READ_BODY_BYTES];
} Query;

Query query_create(Span span, Transport transport, uint16_t transaction);
bool query_send(const Query *query, modbus_t *modbus);

/* Takes one frame within `timeout`. `words` is written only if the outcome is OUTCOME_ANSWERED. */
Outcome query_receive(const Query *query, modbus_t *modbus, Duration timeout, uint16_t *words);
