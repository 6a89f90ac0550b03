/* The sizes and timings of Modbus that the client, the server and the plan share. */
#pragma once

#include "config/config.h"

enum {
    MAX_READ_REGISTERS = 125,
    MAX_READ_BITS = 2000,
    UNIT_COUNT = 256,
    TCP_PREFIX_BYTES = 6, /* transaction, protocol and length, before the unit */
    READ_BODY_BYTES = 6,  /* unit, function, address and count */
    CRC_BYTES = 2,
    RTU_REQUEST_BYTES = READ_BODY_BYTES + CRC_BYTES,
};

/* `count` registers or bits from `address`. */
typedef struct {
    uint8_t unit, table; /* a TagSource */
    uint16_t address, count;
} AddressSpan;

static inline bool table_holds_bits(TagSource table) {
    return table == SOURCE_COIL || table == SOURCE_DISCRETE;
}

static inline uint16_t word_at(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

/* The function code that reads a table. These four are all that is ever sent. */
uint8_t table_function(TagSource table);

/* What is asked of the device in order to read `span`. */
AddressSpan span_on_wire(const LinkConfig *link, AddressSpan span);

/* The data in the reply to a read. */
size_t span_bytes(AddressSpan span);

/* How long the RTU reply to a read takes on the wire. */
Duration serial_reply_time(const SerialConfig *serial, AddressSpan span);
Duration serial_wire_time(const SerialConfig *serial, size_t bytes);

/* The silence that ends a frame. */
Duration serial_frame_gap(const SerialConfig *serial);

/* "127.0.0.1:502", "[::1]:502" or "/dev/ttyUSB0"; free it. */
char *link_address(const LinkConfig *link);
