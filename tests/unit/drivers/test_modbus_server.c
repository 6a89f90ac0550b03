#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/served.h"

#include "tests/support/testing.h"

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define READ_7 0, 9, 0, 0, 0, 6, 1, 3, 0, 7, 0, 1
#define VALUE_7 0, 9, 0, 0, 0, 5, 1, 3, 2, 0, 7

static void say(int client, const uint8_t *bytes, size_t size) {
    assert_int_equal(send(client, bytes, size, MSG_NOSIGNAL), size);
}

static void expect(int client, const uint8_t *bytes, size_t size) {
    uint8_t reply[64];
    assert_int_equal(recv(client, reply, size, MSG_WAITALL), size);
    assert_memory_equal(reply, bytes, size);
}

static void expect_service(int client) {
    say(client, BYTES(READ_7));
    expect(client, BYTES(VALUE_7));
}

TEST(it_reads_registers_and_bits_for_any_unit) {
    AUTO(Served) served = served_start(0);
    AUTO_CLOSE int client = loopback_socket(served->port);
    say(client, BYTES(1, 2, 0, 0, 0, 6, 0, 4, 1, 0, 0, 2));
    expect(client, BYTES(1, 2, 0, 0, 0, 7, 0, 4, 4, 1, 0, 1, 1));
    say(client, BYTES(1, 3, 0, 0, 0, 6, 255, 1, 0, 0, 0, 10));
    expect(client, BYTES(1, 3, 0, 0, 0, 5, 255, 1, 2, 0xFE, 3));
}

TEST(it_refuses_everything_but_sound_reads) {
    AUTO(Served) served = served_start(0);
    AUTO_CLOSE int client = loopback_socket(served->port);
    for (uint8_t function = 5; function < 128; function++) {
        say(client, BYTES(0, 1, 0, 0, 0, 9, 1, function, 0, 7, 0, 1, 2, 0xAB, 0xCD));
        expect(client, BYTES(0, 1, 0, 0, 0, 3, 1, 0x80 | function, 1));
    }
    say(client, BYTES(0, 1, 0, 0, 0, 6, 1, 3, 0, 0, 0, 126));
    expect(client, BYTES(0, 1, 0, 0, 0, 3, 1, 0x83, 3));
    say(client, BYTES(0, 1, 0, 0, 0, 2, 1, 3));
    expect(client, BYTES(0, 1, 0, 0, 0, 3, 1, 0x83, 3));
    say(client, BYTES(0, 1, 0, 0, 0, 6, 1, 3, 255, 255, 0, 2));
    expect(client, BYTES(0, 1, 0, 0, 0, 3, 1, 0x83, 2));
    expect_service(client);
}

TEST(requests_may_come_in_pieces_or_together) {
    AUTO(Served) served = served_start(0);
    AUTO_CLOSE int slow = loopback_socket(served->port), other = loopback_socket(served->port);
    say(slow, BYTES(0, 9, 0, 0, 0, 6, 1));
    expect_service(other);
    say(slow, BYTES(3, 0, 7, 0, 1, READ_7));
    expect(slow, BYTES(VALUE_7, VALUE_7));
}

TEST(a_client_that_never_reads_or_speaks_another_protocol_is_dropped) {
    AUTO(Served) served = served_start(0);
    AUTO_CLOSE int deaf = loopback_socket(served->port), browser = loopback_socket(served->port);
    AUTO_CLOSE int other = loopback_socket(served->port);
    while (send(deaf, BYTES(0, 9, 0, 0, 0, 6, 1, 3, 0, 0, 0, 125), MSG_NOSIGNAL) > 0)
        continue;
    say(browser, (const uint8_t *)"GET / HTTP/1.1\r\n\r\n", 18);
    assert_true(recv(browser, (char[1]){0}, 1, 0) <= 0);
    expect_service(other);
}

TEST(abandoned_connections_push_out_neither_a_working_client_nor_a_new_one) {
    AUTO(Served) served = served_start(0);
    AUTO_CLOSE int panel = loopback_socket(served->port);
    int abandoned[300];
    for (size_t i = 0; i < COUNT_OF(abandoned); i++) {
        expect_service(panel);
        abandoned[i] = loopback_socket(served->port);
    }
    AUTO_CLOSE int newcomer = loopback_socket(served->port);
    expect_service(newcomer);
    expect_service(panel);
    for (size_t i = 0; i < COUNT_OF(abandoned); i++)
        close(abandoned[i]);
}

TEST(a_port_in_use_is_named) {
    AUTO(Served) served = served_start(0);
    RegisterServer *second;
    assert_error(register_server_create(&(Endpoint){"127.0.0.1", served->port}, NULL, NULL, &second, &error), FAILED,
                 "in use");
}

RUN_TESTS(CASE(it_reads_registers_and_bits_for_any_unit), CASE(it_refuses_everything_but_sound_reads),
          CASE(requests_may_come_in_pieces_or_together),
          CASE(a_client_that_never_reads_or_speaks_another_protocol_is_dropped),
          CASE(abandoned_connections_push_out_neither_a_working_client_nor_a_new_one), CASE(a_port_in_use_is_named))
