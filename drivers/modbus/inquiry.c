#include "drivers/modbus/inquiry.h"

#include <modbus.h>

enum {
    EXCEPTION_FLAG = 0x80,
    REPLY_HEAD_BYTES = 3, /* unit, function, and the byte count or the exception */
    MAX_LEADING_ZEROS = 3,
    LAST_RTU_UNIT = 247,
};

typedef struct {
    uint8_t bytes[TCP_PREFIX_BYTES + REPLY_HEAD_BYTES + UINT8_MAX + CRC_BYTES];
    size_t size;
    unsigned quirks; /* that it shows */
    bool hung_up;
} Frame;

static void put_word(uint8_t *bytes, uint16_t word) {
    bytes[0] = (uint8_t)(word >> 8);
    bytes[1] = (uint8_t)word;
}

/* 0 for a frame that ends in its own CRC. */
static uint16_t crc_of(const uint8_t *bytes, size_t size) {
    unsigned crc = 0xFFFF;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xA001 : 0);
    }
    return (uint16_t)crc;
}

Inquiry inquiry_create(AddressSpan span, const LinkConfig *link, uint16_t transaction) {
    const bool tcp = link->transport == TRANSPORT_TCP;
    Inquiry inquiry = {.span = span,
                       .quirks = link->quirks,
                       .prefix_size = tcp ? TCP_PREFIX_BYTES : 0,
                       .size = tcp ? TCP_PREFIX_BYTES + READ_BODY_BYTES : RTU_REQUEST_BYTES};
    uint8_t *body = inquiry.bytes + inquiry.prefix_size;
    body[0] = span.unit;
    body[1] = table_function(span.table);
    put_word(body + 2, span.address);
    put_word(body + 4, span.count);
    if (tcp) {
        put_word(inquiry.bytes, transaction);
        put_word(inquiry.bytes + 4, READ_BODY_BYTES);
    } else {
        put_word(body + READ_BODY_BYTES, __builtin_bswap16(crc_of(body, READ_BODY_BYTES)));
    }
    return inquiry;
}

/* The rest of a frame that has begun is mostly there already, so it is read without a wait. */
static bool fill(Frame *frame, size_t size, const Wire *wire, Time deadline) {
    for (bool wait = !frame->size; frame->size < size; wait = true) {
        if (wait && !wire_wait(wire, deadline))
            return false;
        const ssize_t got = wire_read(wire, frame->bytes + frame->size, size - frame->size);
        if ((frame->hung_up = got < 0))
            return false;
        frame->size += (size_t)got;
    }
    return true;
}

bool inquiry_receive_echo(const Inquiry *inquiry, const Wire *wire, Time deadline) {
    Frame echo = {0};
    return fill(&echo, inquiry->size, wire, deadline) && memcmp(echo.bytes, inquiry->bytes, READ_BODY_BYTES) == 0;
}

/* On a link that expects it, and no leading zero, a zero is the reply's unit id. */
static bool has_leading_zero(const Inquiry *inquiry, const Frame *frame) {
    const uint8_t *head = frame->bytes;
    if (inquiry->prefix_size || head[0] ||
        (inquiry->quirks & (QUIRK_ANY_UNIT_ID | QUIRK_LEADING_ZERO)) == QUIRK_ANY_UNIT_ID)
        return false;
    const bool is_unit = head[1] == inquiry->bytes[0] || inquiry->quirks & QUIRK_ANY_UNIT_ID;
    return !head[1] || (is_unit && (head[2] & ~EXCEPTION_FLAG) == inquiry->bytes[1]);
}

/* A frame's own function and byte count say where it ends. OUTCOME_ANSWERED stands for a sound one. */
static OutcomeKind receive_frame(const Inquiry *inquiry, const Wire *wire, Time deadline, Frame *frame) {
    const size_t head_size = inquiry->prefix_size + REPLY_HEAD_BYTES;
    bool whole = fill(frame, head_size, wire, deadline);
    for (int zeros = 0; whole && zeros < MAX_LEADING_ZEROS && has_leading_zero(inquiry, frame); zeros++) {
        memmove(frame->bytes, frame->bytes + 1, --frame->size);
        frame->quirks |= QUIRK_LEADING_ZERO;
        whole = fill(frame, head_size, wire, deadline);
    }
    if (!whole)
        return frame->size ? OUTCOME_CUT_SHORT : frame->hung_up ? OUTCOME_HUNG_UP : OUTCOME_SILENCE;
    const uint8_t *body = frame->bytes + inquiry->prefix_size;
    const int function = body[1] & ~EXCEPTION_FLAG;
    if (!function || function > MODBUS_FC_READ_INPUT_REGISTERS || (inquiry->prefix_size && word_at(frame->bytes + 2)))
        return OUTCOME_CORRUPT;
    const size_t data_size = body[1] & EXCEPTION_FLAG ? 0 : body[2];
    if (!fill(frame, head_size + data_size + (inquiry->prefix_size ? 0 : CRC_BYTES), wire, deadline))
        return OUTCOME_CUT_SHORT;
    return inquiry->prefix_size || !crc_of(frame->bytes, frame->size) ? OUTCOME_ANSWERED : OUTCOME_CORRUPT;
}

/* An echo has a sound CRC, and that of a read of 17 to 24 bits from 768 to 1023 even has the length of its reply. Of
 * other echoes five bytes or more are read. */
static bool is_echo(const Inquiry *inquiry, const Frame *frame, bool sound) {
    const size_t compared = sound ? READ_BODY_BYTES : 5;
    if (inquiry->prefix_size || frame->size < compared || (sound && frame->size != RTU_REQUEST_BYTES))
        return false;
    return memcmp(frame->bytes, inquiry->bytes, compared) == 0;
}

/* Whether the frame answers the request, but for the quirks that are then noted in it. */
static bool belongs(const Inquiry *inquiry, Frame *frame) {
    const bool tcp = inquiry->prefix_size;
    const uint8_t *asked = inquiry->bytes + inquiry->prefix_size, *body = frame->bytes + inquiry->prefix_size;
    if ((tcp && word_at(frame->bytes) != word_at(inquiry->bytes)) || (body[1] & ~EXCEPTION_FLAG) != asked[1])
        return false;
    if (tcp && word_at(frame->bytes + 4) != frame->size - TCP_PREFIX_BYTES)
        frame->quirks |= QUIRK_WRONG_LENGTH;
    if (body[0] != asked[0]) {
        /* On RTU, an id that a unit can have is more likely that unit's late reply than a slip. */
        if (!tcp && body[0] && body[0] <= LAST_RTU_UNIT && !(inquiry->quirks & QUIRK_ANY_UNIT_ID))
            return false;
        frame->quirks |= QUIRK_ANY_UNIT_ID;
    }
    const size_t expected = span_bytes(inquiry->span);
    if (body[1] & EXCEPTION_FLAG || body[2] == expected)
        return true;
    /* A zero hides no value, and on TCP the length is not needed to tell replies apart. */
    if (!tcp || body[REPLY_HEAD_BYTES + expected])
        frame->quirks |= QUIRK_PADDED_BITS;
    return table_holds_bits(inquiry->span.table) && body[2] == expected + 1;
}

static void unpack(AddressSpan span, const uint8_t *data, uint16_t *words) {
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

Outcome inquiry_receive(const Inquiry *inquiry, const Wire *wire, Time deadline, uint16_t *words) {
    Frame frame = {0};
    const OutcomeKind kind = receive_frame(inquiry, wire, deadline, &frame);
    if (is_echo(inquiry, &frame, kind == OUTCOME_ANSWERED))
        return (Outcome){.kind = OUTCOME_ECHO};
    if (kind != OUTCOME_ANSWERED)
        return (Outcome){.kind = kind};
    if (!belongs(inquiry, &frame))
        return (Outcome){.kind = OUTCOME_MISMATCHED};
    if (frame.quirks & ~inquiry->quirks)
        return (Outcome){.kind = OUTCOME_QUIRK, .quirks = (uint8_t)(frame.quirks | inquiry->quirks)};
    const uint8_t *body = frame.bytes + inquiry->prefix_size;
    if (body[1] & EXCEPTION_FLAG)
        return judge_exception(body[2]);
    unpack(inquiry->span, body + REPLY_HEAD_BYTES, words);
    return (Outcome){.kind = OUTCOME_ANSWERED};
}
