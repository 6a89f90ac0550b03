#include "drivers/modbus/inquiry.h"

#include <errno.h>
#include <sys/socket.h>

enum { EXCEPTION_FLAG = 0x80 };

static void put_word(uint8_t *bytes, uint16_t word) {
    bytes[0] = (uint8_t)(word >> 8);
    bytes[1] = (uint8_t)word;
}

Inquiry inquiry_create(Span span, Transport transport, uint16_t transaction) {
    Inquiry inquiry = {.span = span};
    if (transport == TRANSPORT_TCP) {
        inquiry.prefix_size = TCP_PREFIX_BYTES;
        put_word(inquiry.bytes, transaction);
        put_word(inquiry.bytes + 4, READ_BODY_BYTES);
    }
    uint8_t *body = inquiry.bytes + inquiry.prefix_size;
    body[0] = span.unit;
    body[1] = table_function(span.table);
    put_word(body + 2, span.address);
    put_word(body + 4, span.count);
    return inquiry;
}

bool inquiry_send(const Inquiry *inquiry, modbus_t *modbus) {
    /* libmodbus would give every raw TCP request the transaction id 0, and a repeated reply would pass. */
    if (inquiry->prefix_size)
        return send(modbus_get_socket(modbus), inquiry->bytes, sizeof inquiry->bytes, MSG_NOSIGNAL) ==
               sizeof inquiry->bytes;
    return modbus_set_slave(modbus, inquiry->span.unit) == 0 &&
           modbus_send_raw_request(modbus, inquiry->bytes, READ_BODY_BYTES) == RTU_REQUEST_BYTES;
}

static void unpack(Span span, const uint8_t *data, uint16_t *words) {
    if (table_holds_bits(span.table))
        for (size_t i = 0; i < span.count; i++)
            words[i] = data[i / 8] >> i % 8 & 1;
    else
        for (size_t i = 0; i < span.count; i++)
            words[i] = word_at(data + 2 * i);
}

static Outcome judge_exception(uint8_t code) {
    const bool from_gateway = code == MODBUS_EXCEPTION_GATEWAY_PATH || code == MODBUS_EXCEPTION_GATEWAY_TARGET;
    return (Outcome){.kind = from_gateway ? OUTCOME_GATEWAY_SILENCE : OUTCOME_EXCEPTION, .exception = code};
}

/* libmodbus has checked an RTU frame's CRC, and that the frame is as long as its own byte count says. */
static Outcome judge(const Inquiry *inquiry, const uint8_t *frame, size_t size, uint16_t *words) {
    const uint8_t *asked = inquiry->bytes + inquiry->prefix_size, *body = frame + inquiry->prefix_size;
    if (inquiry->prefix_size && (word_at(frame + 2) != 0 || word_at(frame + 4) != size - TCP_PREFIX_BYTES))
        return (Outcome){.kind = OUTCOME_CORRUPT};
    if ((inquiry->prefix_size && word_at(frame) != word_at(inquiry->bytes)) || body[0] != asked[0])
        return (Outcome){.kind = OUTCOME_MISMATCHED};
    if (body[1] == (asked[1] | EXCEPTION_FLAG))
        return judge_exception(body[2]);
    if (body[1] != asked[1] || body[2] != span_bytes(inquiry->span))
        return (Outcome){.kind = OUTCOME_MISMATCHED};
    unpack(inquiry->span, body + 3, words);
    return (Outcome){.kind = OUTCOME_ANSWERED};
}

/* An echo has a sound CRC, and that of a read of 17 to 24 bits from 768 to 1023 even has the length of its reply. Of
 * other echoes libmodbus takes five bytes or more. */
static bool is_echo(const Inquiry *inquiry, const uint8_t *frame, int size) {
    if (inquiry->prefix_size || (size > 0 && size != RTU_REQUEST_BYTES))
        return false;
    return memcmp(frame, inquiry->bytes, size > 0 ? READ_BODY_BYTES : 5) == 0;
}

static OutcomeKind classify_failure(int cause, bool began) {
    if (cause == EMBBADCRC || cause == EMBBADDATA)
        return OUTCOME_CORRUPT;
    if (began)
        return OUTCOME_CUT_SHORT;
    return cause == ETIMEDOUT ? OUTCOME_SILENCE : OUTCOME_HUNG_UP;
}

Outcome inquiry_receive(const Inquiry *inquiry, modbus_t *modbus, Duration timeout, uint16_t *words) {
    /* Without a byte timeout, the response timeout is a deadline for the whole frame. */
    modbus_set_byte_timeout(modbus, 0, 0);
    modbus_set_response_timeout(modbus, (uint32_t)(timeout / SECOND), (uint32_t)(timeout % SECOND));
    /* libmodbus does not say how much came before a failure; a first byte that no reply has shows whether any did. */
    const uint8_t untouched = (uint8_t)~inquiry->bytes[0];
    uint8_t frame[MODBUS_MAX_ADU_LENGTH] = {untouched};
    const int size = modbus_receive_confirmation(modbus, frame);
    if (is_echo(inquiry, frame, size))
        return (Outcome){.kind = OUTCOME_ECHO};
    if (size < 0)
        return (Outcome){.kind = classify_failure(errno, frame[0] != untouched)};
    return size == 0 ? (Outcome){.kind = OUTCOME_MISMATCHED} : judge(inquiry, frame, (size_t)size, words);
}
