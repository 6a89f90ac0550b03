/* The requests that one RTU unit may yet answer. A reply names only its function and its length, but a unit answers in
 * order, so each reply rules out every request up to the oldest that it fits. No clock is involved. */
#pragma once

#include "drivers/modbus/protocol.h"

/* Older ones are forgotten: no device keeps so many waiting. */
enum { MAX_ARREARS = 64 };

/* Oldest first, and empty when zeroed. Free its `items`. */
typedef struct {
    AddressSpan *items;
    size_t count, capacity;
    bool padded_bits; /* a reply of bits may be one byte longer than it should */
} Arrears;

void arrears_add(Arrears *arrears, AddressSpan asked);

/* Takes a reply that fits the latest request, and returns whether it fits no other. An exception has no length. */
bool arrears_settle(Arrears *arrears, bool is_exception);

/* Whether values that would pass for those of `span` may yet come. */
bool arrears_resemble(const Arrears *arrears, AddressSpan span);

bool arrears_hold_only(const Arrears *arrears, AddressSpan span);

/* A short read at the same place, whose values cannot pass for those of `span`. */
AddressSpan arrears_marker(const Arrears *arrears, AddressSpan span);
