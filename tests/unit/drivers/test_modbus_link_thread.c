#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "drivers/modbus/link_thread.h"
#include "tests/support/served.h"

#include "tests/support/testing.h"

/* A stop that waited for one of these links' timeouts would take a minute. */
#define PROMPTLY (10 * SECOND)

static sem_t lookup_began, lookup_may_end;
static atomic_int lookups;

/* Stands in for the name server: "plc.test" is loopback, "stuck.test" hangs, and no name leaves this process. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req, struct addrinfo **pai) {
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **) =
        dlsym(RTLD_NEXT, "getaddrinfo");
    if (!strstr(name, ".test") || req->ai_flags & AI_NUMERICHOST)
        return real(name, service, req, pai);
    lookups++;
    if (text_equal(name, "stuck.test")) {
        sem_post(&lookup_began);
        sem_wait(&lookup_may_end);
    }
    return text_equal(name, "plc.test") ? real("127.0.0.1", service, req, pai) : EAI_NONAME;
}

/* What one config's sink has been given. */
typedef struct {
    atomic_int cycles;
    _Atomic double values[4];
    atomic_bool up;
    Duration dawdle;
} Heard;

static void hear(void *context, const SampleBatch *batch, const LinkHealth *health) {
    Heard *heard = context;
    for (size_t i = 0; i < batch->count; i++)
        heard->values[batch->samples[i].tag] = batch->samples[i].value;
    heard->up = health->up;
    heard->cycles++;
    usleep((useconds_t)heard->dawdle);
}

static void await_cycles(const Heard *heard, int more) {
    for (const int wanted = heard->cycles + more; heard->cycles < wanted;)
        usleep(1000);
}

static Config *config_with(const char *host, int port, const char *keys, const char *tags) {
    return config_formatted("links: {l: {tcp: \"%s:%d\", unit_id: 1, timeout: 60s, %s}}\ntags: {%s}", host, port, keys,
                            tags);
}

#define TAG_A "a: {holding: 5, type: uint16},"
#define TAG_B "b: {holding: 6, type: uint16},"

static int64_t counter(LinkThread *thread, const char *name) {
    AUTO(json_t) status = link_thread_status(thread);
    return json_get_integer(status, name, -1);
}

TEST(a_reload_that_only_moves_indexes_keeps_the_connection) {
    AUTO(Served) served = served_start(0);
    Heard before = {0}, after = {0};
    Config *first = config_with("127.0.0.1", served->port, "period: 10ms", TAG_A TAG_B);
    LinkThread *thread = link_thread_start(first, 0, 0, hear, &before);
    config_destroy(first);
    await_cycles(&before, 2);

    AUTO(Config) rescaled =
        config_with("127.0.0.1", served->port, "period: 10ms", TAG_A "b: {holding: 6, type: int16}");
    AUTO(Config) slower = config_with("127.0.0.1", served->port, "period: 20ms", TAG_A TAG_B);
    AUTO(Config) moved = config_with("127.0.0.1", served->port, "period: 10ms", "from_a_file: ," TAG_B TAG_A);
    assert_false(link_thread_adopt(thread, rescaled, 0, &after));
    assert_false(link_thread_adopt(thread, slower, 0, &after));
    assert_true(link_thread_adopt(thread, moved, 0, &after));
    const int heard_before = before.cycles;
    await_cycles(&after, 2);
    assert_int_equal(counter(thread, "connections"), 1);
    link_thread_stop(thread);
    assert_int_equal(before.cycles, heard_before);
    assert_true(before.values[0] == 5 && before.values[1] == 6);
    assert_true(after.values[0] == 0 && after.values[config_find_tag(moved, "a")] == 5 &&
                after.values[config_find_tag(moved, "b")] == 6);
}

TEST(polls_that_did_not_fit_are_counted) {
    AUTO(Served) served = served_start(0);
    AUTO(Config) config = config_with("127.0.0.1", served->port, "period: 10ms", TAG_A);
    Heard heard = {.dawdle = 30 * MILLISECOND};
    LinkThread *thread = link_thread_start(config, 0, 0, hear, &heard);
    await_cycles(&heard, 5);
    assert_true(counter(thread, "missed_polls") >= 6);
    link_thread_stop(thread);
}

TEST(polls_fall_on_multiples_of_the_period_of_the_given_clock) {
    AUTO(Served) served = served_start(0);
    AUTO(Config) config = config_with("127.0.0.1", served->port, "period: 1d", TAG_A);
    Heard heard = {0};
    const Time midnight = boot_clock_now() + 300 * MILLISECOND;
    LinkThread *thread = link_thread_start(config, 0, 100 * DAY - midnight, hear, &heard);
    await_cycles(&heard, 1);
    if (boot_clock_now() < midnight) {
        while (heard.cycles < 2)
            usleep(1000);
        assert_true(boot_clock_now() >= midnight);
    }
    link_thread_stop(thread);
    assert_true(heard.cycles <= 2);
}

TEST(a_name_is_looked_up_at_each_connection) {
    AUTO(Served) served = served_start(0);
    AUTO(Config) known = config_with("plc.test", served->port, "period: 10ms, close_after_poll: true", TAG_A);
    AUTO(Config) unknown = config_with("typo.test", served->port, "period: 10ms", TAG_A);
    Heard heard = {0};
    LinkThread *thread = link_thread_start(known, 0, 0, hear, &heard);
    await_cycles(&heard, 3);
    link_thread_stop(thread);
    assert_true(heard.up && lookups >= 3);

    thread = link_thread_start(unknown, 0, 0, hear, &heard);
    await_cycles(&heard, 2);
    AUTO(json_t) status = link_thread_status(thread);
    link_thread_stop(thread);
    assert_contains(json_get_text(status, "reason"), "cannot look up the name");
    assert_true(!heard.up && isnan(heard.values[0]));
}

static void assert_stops_promptly(LinkThread *thread, const Heard *heard) {
    const Time began = boot_clock_now();
    link_thread_stop(thread);
    assert_true(boot_clock_now() - began < PROMPTLY);
    assert_int_equal(heard->cycles, 0);
}

TEST(it_stops_during_a_lookup) {
    sem_init(&lookup_began, 0, 0);
    sem_init(&lookup_may_end, 0, 0);
    AUTO(Config) config = config_with("stuck.test", 502, "", TAG_A);
    Heard heard = {0};
    LinkThread *thread = link_thread_start(config, 0, 0, hear, &heard);
    sem_wait(&lookup_began);
    assert_stops_promptly(thread, &heard);
    sem_post(&lookup_may_end);
}

/* It takes one connection into its queue, and leaves later ones unanswered. */
static int deaf_listener(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 0) == 0);
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    *port = ntohs(address.sin_port);
    return listener;
}

TEST(it_stops_while_connecting) {
    int port;
    AUTO_CLOSE int listener = deaf_listener(&port), filler = loopback_socket(port);
    assert_true(filler >= 0 && poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1) == 1);
    AUTO(Config) config = config_with("127.0.0.1", port, "", TAG_A);
    Heard heard = {0};
    LinkThread *thread = link_thread_start(config, 0, 0, hear, &heard);
    usleep(50000);
    assert_stops_promptly(thread, &heard);
}

TEST(it_stops_in_the_middle_of_a_reply) {
    int port;
    AUTO_CLOSE int listener = deaf_listener(&port);
    AUTO(Config) config = config_with("127.0.0.1", port, "", TAG_A);
    Heard heard = {0};
    LinkThread *thread = link_thread_start(config, 0, 0, hear, &heard);
    AUTO_CLOSE int peer = accept(listener, NULL, NULL);
    uint8_t request[12];
    assert_true(read(peer, request, sizeof request) > 0 && write(peer, request, 4) == 4);
    assert_stops_promptly(thread, &heard);
}

RUN_TESTS(CASE(a_reload_that_only_moves_indexes_keeps_the_connection), CASE(polls_that_did_not_fit_are_counted),
          CASE(polls_fall_on_multiples_of_the_period_of_the_given_clock), CASE(a_name_is_looked_up_at_each_connection),
          CASE(it_stops_during_a_lookup), CASE(it_stops_while_connecting), CASE(it_stops_in_the_middle_of_a_reply))
