#include "drivers/modbus/protocol.h"

#include <modbus.h>

uint8_t table_function(TagSource table) {
    static const uint8_t functions[] = {
        [SOURCE_HOLDING] = MODBUS_FC_READ_HOLDING_REGISTERS,
        [SOURCE_INPUT] = MODBUS_FC_READ_INPUT_REGISTERS,
        [SOURCE_COIL] = MODBUS_FC_READ_COILS,
        [SOURCE_DISCRETE] = MODBUS_FC_READ_DISCRETE_INPUTS,
    };
    return functions[table];
}

AddressSpan span_on_wire(const LinkConfig *link, AddressSpan span) {
    const int end = span.address + span.count;
    if (link->quirks & QUIRK_BITS_FROM_ZERO && table_holds_bits(span.table) && end <= MAX_READ_BITS)
        return (AddressSpan){span.unit, span.table, 0, (uint16_t)end};
    return span;
}

size_t span_bytes(AddressSpan span) {
    return table_holds_bits(span.table) ? (span.count + 7U) / 8 : 2U * span.count;
}

Duration serial_wire_time(const SerialConfig *serial, size_t bytes) {
    const int bits_per_byte = 1 + 8 + (serial->parity != PARITY_NONE) + serial->stop_bits;
    return (Duration)bytes * bits_per_byte * SECOND / serial->baud;
}

Duration serial_reply_time(const SerialConfig *serial, AddressSpan span) {
    return serial_wire_time(serial, 3 + span_bytes(span) + CRC_BYTES);
}

/* 3.5 characters; above 19200 baud the standard fixes it at 1.75 ms. */
Duration serial_frame_gap(const SerialConfig *serial) {
    return MAX(serial_wire_time(serial, 7) / 2, 1750);
}

char *link_address(const LinkConfig *link) {
    if (link->transport == TRANSPORT_SERIAL)
        return text_copy(link->serial.device);
    const Endpoint *endpoint = &link->endpoint;
    return text_format(strchr(endpoint->host, ':') ? "[%s]:%d" : "%s:%d", endpoint->host, endpoint->port);
}
