/* One read on the wire: sending it, and accepting only the reply that belongs to it. */
#pragma once

#include "drivers/modbus/outcome.h"

/* Last, as it brings in a MIN and a MAX of its own. */
#include <modbus.h>

typedef struct {
    Span span;
    size_t prefix_size; /* 0 for RTU */
    uint8_t bytes[TCP_PREFIX_BYTES + READ_BODY_BYTES];
} Inquiry;

Inquiry inquiry_create(Span span, Transport transport, uint16_t transaction);
bool inquiry_send(const Inquiry *inquiry, modbus_t *modbus);

/* Takes one frame within `timeout`. `words` is written only if the outcome is OUTCOME_ANSWERED. */
Outcome inquiry_receive(const Inquiry *inquiry, modbus_t *modbus, Duration timeout, uint16_t *words);
