/* One read on the wire: sending it, and accepting only the reply that belongs to it. The frames are checked here, as
 * libmodbus neither says what was wrong with one nor lets a known slip pass. */
#pragma once

#include "drivers/modbus/outcome.h"
#include "drivers/modbus/wire.h"

typedef struct {
    AddressSpan span;
    unsigned quirks;
    size_t prefix_size; /* 0 for RTU */
    size_t size;
    uint8_t bytes[TCP_PREFIX_BYTES + READ_BODY_BYTES];
} Inquiry;

Inquiry inquiry_create(AddressSpan span, const LinkConfig *link, uint16_t transaction);

/* Whether the request itself comes back before the deadline. */
bool inquiry_receive_echo(const Inquiry *inquiry, const Wire *wire, Time deadline);

/* Takes one frame, and no byte after it. `words` is written only if the outcome is OUTCOME_ANSWERED. */
Outcome inquiry_receive(const Inquiry *inquiry, const Wire *wire, Time deadline, uint16_t *words);
