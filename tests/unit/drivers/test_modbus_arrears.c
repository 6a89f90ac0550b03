/* The account of an RTU unit's unanswered requests, against a unit that loses, delays and refuses at random. */
#include "drivers/modbus/arrears.h"

#include "base/random.h"

#include "tests/support/testing.h"

typedef struct {
    AddressSpan span;
    int number;
    bool is_exception;
} Reply;

static bool fits(Reply reply, AddressSpan span) {
    return reply.span.table == span.table && (reply.is_exception || span_bytes(reply.span) == span_bytes(span));
}

TEST(a_reply_is_believed_only_from_the_latest_request) {
    static const AddressSpan spans[] = {{1, SOURCE_HOLDING, 0, 1}, {1, SOURCE_HOLDING, 9, 1}, {1, SOURCE_HOLDING, 0, 2},
                                        {1, SOURCE_INPUT, 0, 1},   {1, SOURCE_COIL, 0, 3},    {1, SOURCE_COIL, 20, 8}};
    enum { REQUESTS = 20000, LONGEST_QUEUE = 6 };
    Random random = random_seeded(1, 0);
    Arrears arrears = {0};
    AUTO_FREE Reply *queue = NEW(Reply, REQUESTS);
    int first = 0, end = 0, believed = 0, impostors = 0;
    for (int number = 0; number < REQUESTS; number++) {
        const AddressSpan span = spans[random_below(&random, COUNT_OF(spans))];
        arrears_add(&arrears, span);
        if (random_below(&random, 10))
            queue[end++] = (Reply){span, number, !random_below(&random, 10)};
        if (first == end || (end - first < LONGEST_QUEUE && !random_below(&random, 5)))
            continue;
        const Reply reply = queue[first++];
        first += first < end && !random_below(&random, 2); /* dropped between two requests */
        if (!fits(reply, span))
            continue;
        impostors += reply.number != number;
        if (arrears_settle(&arrears, reply.is_exception)) {
            believed++;
            assert_int_equal(reply.number, number);
        }
    }
    assert_true(believed > REQUESTS / 4 && impostors > REQUESTS / 100);
    free(arrears.items);
}

TEST(markers_end_the_doubt_however_long_the_unit_was_silent) {
    const AddressSpan span = {1, SOURCE_HOLDING, 10, 1};
    for (int refused = 0; refused < 2; refused++) {
        Arrears arrears = {0};
        for (int i = 0; i < 1000; i++)
            arrears_add(&arrears, span);
        assert_false(arrears_settle(&arrears, false));
        int markers = 0;
        for (; arrears_resemble(&arrears, span) && markers < 1000; markers++) {
            arrears_add(&arrears, arrears_marker(&arrears, span));
            arrears_settle(&arrears, refused);
        }
        assert_int_equal(markers, refused ? MAX_ARREARS - 1 : 1);
        arrears_add(&arrears, span);
        assert_true(arrears_settle(&arrears, false));
        free(arrears.items);
    }
}

TEST(a_marker_has_another_length_and_stays_in_the_table) {
    for (int table = SOURCE_HOLDING; table <= SOURCE_DISCRETE; table++)
        for (int count = 1; count <= MAX_READ_REGISTERS; count++) {
            const AddressSpan span = {1, (uint8_t)table, (uint16_t)(65536 - count), (uint16_t)count},
                              marker = arrears_marker(&(Arrears){0}, span);
            assert_int_not_equal(span_bytes(marker), span_bytes(span));
            assert_true(marker.table == table && marker.address + marker.count <= 65536);
        }
}

TEST(padded_bits_pass_for_no_neighbouring_length_and_no_marker) {
    for (uint16_t count = 1; count < 100; count++) {
        Arrears arrears = {.padded_bits = true};
        const AddressSpan span = {1, SOURCE_COIL, 0, count};
        arrears_add(&arrears, span);
        assert_true(arrears_resemble(&arrears, (AddressSpan){1, SOURCE_COIL, 500, (uint16_t)(count + 8)}));
        assert_false(arrears_resemble(&arrears, arrears_marker(&arrears, span)));
        free(arrears.items);
    }
}

RUN_TESTS(CASE(padded_bits_pass_for_no_neighbouring_length_and_no_marker),
          CASE(a_reply_is_believed_only_from_the_latest_request),
          CASE(markers_end_the_doubt_however_long_the_unit_was_silent),
          CASE(a_marker_has_another_length_and_stays_in_the_table))
