/* Any bytes as the reply to a read, through the checks and the decoding of every type. The first four bytes
 * choose the request. Words that are accepted must be the reply's own, under the request's header. */
#include <math.h>
#include <sys/socket.h>
#include <unistd.h>

#include "drivers/modbus/inquiry.h"
#include "drivers/modbus/point.h"

static void require(bool holds) {
    if (!holds)
        abort();
}

static void decode_as_every_type(const uint16_t *words, size_t count, uint8_t choice) {
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 4, 2, 4, 0};
    for (TagType type = TYPE_UINT16; type <= TYPE_TEXT; type++) {
        const Point point = {.scale = 1,
                             .valid = {-INFINITY, INFINITY},
                             .type = (uint8_t)type,
                             .width = type == TYPE_TEXT ? (uint8_t)count : widths[type],
                             .order = choice & 3,
                             .bit = (int8_t)(type < TYPE_FLOAT32 && choice & 4 ? choice >> 4 : -1),
                             .byte = (int8_t)(type < TYPE_FLOAT32 && (choice & 12) == 8 ? choice >> 7 : -1)};
        AUTO_FREE char *text = NEW(char, 2 * count + 1);
        if (point.width > count)
            continue;
        const Sample sample = point_decode(&point, words, text);
        require((sample.quality == QUALITY_GOOD) == (bool)isfinite(sample.value));
    }
}

static void check_accepted(const Inquiry *inquiry, const uint8_t *reply, size_t size, const uint16_t *words) {
    const AddressSpan span = inquiry->span;
    const uint8_t *body = reply + inquiry->prefix_size;
    require(size >= inquiry->prefix_size + 3 + span_bytes(span));
    require(!inquiry->prefix_size || memcmp(reply, inquiry->bytes, 4) == 0);
    require(body[0] == span.unit && body[1] == table_function(span.table) && body[2] >= span_bytes(span));
    require(body[2] <= span_bytes(span) + (inquiry->prefix_size && table_holds_bits(span.table)));
    for (size_t i = 0; i < span.count; i++)
        require(words[i] == (table_holds_bits(span.table) ? body[3 + i / 8] >> i % 8 & 1 : word_at(body + 3 + 2 * i)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4 || size > 1024)
        return 0;
    const bool tcp = data[0] & 4;
    const uint8_t table = data[0] & 3;
    const int count = 1 + (table_holds_bits(table) ? word_at(data + 1) % MAX_READ_BITS : data[2] % MAX_READ_REGISTERS);
    const LinkConfig link = {
        .transport = tcp ? TRANSPORT_TCP : TRANSPORT_SERIAL, .quirks = data[0] >> 4, .timeout = SECOND};
    const Inquiry inquiry = inquiry_create((AddressSpan){1, table, 768, (uint16_t)count}, &link, 1);
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], data + 4, size - 4) >= 0);
    close(ends[1]);

    AUTO(Interrupt) interrupt = interrupt_create();
    AUTO_FREE uint16_t *words = NEW(uint16_t, (size_t)count);
    const Outcome outcome = inquiry_receive(&inquiry, &(Wire){interrupt, ends[0], NULL}, 0, words);
    if (outcome.kind == OUTCOME_ANSWERED) {
        if (!link.quirks)
            check_accepted(&inquiry, data + 4, size - 4, words);
        decode_as_every_type(words, (size_t)MIN(count, MAX_READ_REGISTERS), data[3]);
    } else {
        require(outcome_reason(outcome, &link, true).text[0] != '\0');
    }
    close(ends[0]);
    return 0;
}
