#include "drivers/modbus/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/select.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "drivers/modbus/arrears.h"
#include "drivers/modbus/dial.h"
#include "drivers/modbus/inquiry.h"
#include "drivers/modbus/serial_port.h"

/* Long enough to hear a master that polls once a second. */
#define LISTENING_TIME (1100 * MILLISECOND)

/* Whoever polled an RTU line before us may have left a reply on its way. */
#define HANDOVER_TIME (500 * MILLISECOND)

/* How long a serial frame that has begun may stall in an adapter. This wait alone cannot be interrupted. */
#define ADAPTER_DELAY (250 * MILLISECOND)

enum {
    SHORTEST_FRAME = 4,     /* fewer stray bytes are noise */
    STRAYS_OF_A_MASTER = 3, /* so many stray frames close together are no accident */
    MARKER_TRIES = 2,
};

struct Connection {
    const LinkConfig *link;
    Interrupt *interrupt;
    modbus_t *modbus;
    int descriptor, port_lock;
    bool unsettled; /* the unit last asked may still owe a reply, so stray input is no surprise */
    uint16_t transaction;
    Time quiet_until;    /* nothing is sent before */
    Time yielding_until; /* another master was heard; 0 if none was */
    int stray_frames;
    Time last_stray_frame;
    uint64_t discards;           /* how often input was dropped unread */
    Arrears arrears[UNIT_COUNT]; /* on RTU. They outlast a hang-up, as a gateway may pass a reply to the next socket */
    Error failure;               /* why it is not connected */
    Traffic traffic;
};

static bool is_serial(const Connection *connection) {
    return connection->link->transport == TRANSPORT_SERIAL;
}

static modbus_t *create_context(const LinkConfig *link) {
    if (link->transport == TRANSPORT_SERIAL)
        return serial_port_context(&link->serial);
    /* These only frame: they are handed a socket, and their own addresses are never used. */
    return memory_check(link->transport == TRANSPORT_TCP ? modbus_new_tcp(NULL, 0)
                                                         : modbus_new_rtu("socket", 9600, 'N', 8, 1));
}

Connection *connection_create(const LinkConfig *link, Interrupt *interrupt) {
    Connection *connection = NEW(Connection, 1);
    connection->link = link;
    connection->interrupt = interrupt;
    connection->modbus = create_context(link);
    connection->descriptor = -1;
    return connection;
}

static void disconnect(Connection *connection) {
    if (connection->descriptor < 0)
        return;
    interrupt_watch_socket(connection->interrupt, -1);
    if (is_serial(connection))
        serial_port_close(connection->modbus, connection->port_lock);
    else
        close(connection->descriptor);
    connection->descriptor = -1;
    connection->yielding_until = 0;
}

void connection_destroy(Connection *connection) {
    if (!connection)
        return;
    disconnect(connection);
    for (size_t unit = 0; unit < UNIT_COUNT; unit++)
        free(connection->arrears[unit].items);
    modbus_free(connection->modbus);
    free(connection);
}

void connection_hang_up(Connection *connection) {
    if (!is_serial(connection))
        disconnect(connection);
}

static void keep_quiet_for(Connection *connection, Duration duration) {
    const Time until = boot_clock_now() + duration;
    connection->quiet_until = MAX(connection->quiet_until, until);
}

static Duration frame_gap(const Connection *connection) {
    return is_serial(connection) ? serial_frame_gap(&connection->link->serial) : 0;
}

/* Reads and drops input until `quiet_until` has passed in silence, or until `give_up`. Returns how many bytes came, and
 * disconnects if the other end has gone. */
static size_t discard_input(Connection *connection, Time give_up) {
    size_t discarded = 0;
    while (interrupt_wait(connection->interrupt, connection->descriptor, POLLIN, connection->quiet_until)) {
        uint8_t bytes[4096];
        const ssize_t size = read(connection->descriptor, bytes, sizeof bytes);
        if (size == 0 || (size < 0 && errno != EAGAIN)) {
            disconnect(connection);
            break;
        }
        discarded += (size_t)MAX(size, 0);
        /* USB adapters and gateways deliver a frame in pieces some milliseconds apart. */
        keep_quiet_for(connection, frame_gap(connection) + 20 * MILLISECOND);
        if (boot_clock_now() > give_up)
            break;
    }
    connection->discards += discarded >= SHORTEST_FRAME;
    return discarded;
}

static size_t listen_for(Connection *connection, Duration duration) {
    keep_quiet_for(connection, duration);
    return connection->descriptor < 0 ? 0 : discard_input(connection, connection->quiet_until);
}

static void yield_to_master(Connection *connection) {
    connection->yielding_until = boot_clock_now() + MAX(connection->link->max_backoff, LISTENING_TIME);
    fail(&connection->failure, "another master is using this bus, so nothing is sent: two masters corrupt each other's "
                               "frames. Read the values from that master, or through a gateway that both can share");
}

static Status open_port(Connection *connection) {
    TRY(serial_port_open(&connection->link->serial, connection->modbus, &connection->port_lock, &connection->failure));
    connection->descriptor = modbus_get_socket(connection->modbus);
    listen_for(connection, MIN(connection->link->timeout, HANDOVER_TIME));
    if (listen_for(connection, LISTENING_TIME) >= SHORTEST_FRAME && connection->descriptor >= 0)
        yield_to_master(connection);
    return connection->descriptor < 0 ? fail(&connection->failure, "the port has gone: the adapter was unplugged") : OK;
}

static Status open_socket(Connection *connection) {
    const LinkConfig *link = connection->link;
    TRY(dial(&link->endpoint, link->timeout, connection->interrupt, &connection->descriptor, &connection->failure));
    modbus_set_socket(connection->modbus, connection->descriptor);
    interrupt_watch_socket(connection->interrupt, connection->descriptor);
    if (link->transport == TRANSPORT_RTU_OVER_TCP && !connection->traffic.connections)
        keep_quiet_for(connection, MIN(link->timeout, HANDOVER_TIME));
    return OK;
}

static Status open_link(Connection *connection) {
    TRY(is_serial(connection) ? open_port(connection) : open_socket(connection));
    /* libmodbus would overrun its fd_set. */
    if (connection->descriptor >= FD_SETSIZE) {
        disconnect(connection);
        return fail(&connection->failure, "this process has too many files open");
    }
    connection->traffic.connections++;
    keep_quiet_for(connection, connection->link->pause_after_connect);
    return OK;
}

/* Another master's bus is ours only after it has been silent for a long time. */
static bool still_yielding(Connection *connection) {
    if (!connection->yielding_until)
        return false;
    if (discard_input(connection, 0) >= SHORTEST_FRAME && connection->descriptor >= 0)
        yield_to_master(connection);
    if (boot_clock_now() >= connection->yielding_until)
        connection->yielding_until = 0;
    return connection->yielding_until || connection->descriptor < 0;
}

bool connection_is_yielding(const Connection *connection) {
    return connection->yielding_until != 0;
}

/* A master may also start after we have. */
static void note_stray_frame(Connection *connection) {
    const Time now = boot_clock_now();
    const Duration close_together = MAX(10 * SECOND, 3 * connection->link->period);
    connection->stray_frames = now - connection->last_stray_frame < close_together ? connection->stray_frames + 1 : 1;
    connection->last_stray_frame = now;
    if (connection->stray_frames >= STRAYS_OF_A_MASTER)
        yield_to_master(connection);
}

/* OUTCOME_ANSWERED stands for a clear line. */
static OutcomeKind await_clear_line(Connection *connection) {
    if (connection->link->transport == TRANSPORT_TCP) {
        interrupt_sleep(connection->interrupt, connection->quiet_until);
        return OUTCOME_ANSWERED;
    }
    const Time now = boot_clock_now();
    const size_t strays = discard_input(connection, MAX(now, connection->quiet_until) + connection->link->timeout);
    if (connection->descriptor < 0)
        return OUTCOME_HUNG_UP;
    if (is_serial(connection) && strays >= SHORTEST_FRAME && !connection->unsettled)
        note_stray_frame(connection);
    if (connection->yielding_until)
        return OUTCOME_NOT_CONNECTED;
    return strays && boot_clock_now() < connection->quiet_until ? OUTCOME_NOISE : OUTCOME_ANSWERED;
}

static bool consume_echo(Connection *connection, const Inquiry *inquiry, Time deadline) {
    uint8_t echo[RTU_REQUEST_BYTES];
    for (size_t have = 0; have < sizeof echo;) {
        if (!interrupt_wait(connection->interrupt, connection->descriptor, POLLIN, deadline))
            return false;
        const ssize_t size = read(connection->descriptor, echo + have, sizeof echo - have);
        if (size <= 0)
            return false;
        have += (size_t)size;
    }
    return memcmp(echo, inquiry->bytes, READ_BODY_BYTES) == 0;
}

/* The timeout is the device's time to begin its reply: the time on the wire comes on top. */
static Outcome receive_from_port(Connection *connection, const Inquiry *inquiry, uint16_t *words) {
    const LinkConfig *link = connection->link;
    const Time deadline = boot_clock_now() + serial_wire_time(&link->serial, RTU_REQUEST_BYTES + 1) + link->timeout;
    if (link->serial.echo && !consume_echo(connection, inquiry, deadline))
        return (Outcome){.kind = OUTCOME_NO_ECHO};
    if (!interrupt_wait(connection->interrupt, connection->descriptor, POLLIN, deadline))
        return (Outcome){.kind = OUTCOME_SILENCE};
    const Duration rest = serial_reply_time(&link->serial, inquiry->span) * 3 / 2 + MIN(link->timeout, ADAPTER_DELAY);
    return inquiry_receive(inquiry, connection->modbus, rest, words);
}

static void count_outcome(Traffic *traffic, Outcome outcome) {
    const Quality quality = outcome_quality(outcome);
    traffic->requests++;
    traffic->replies += outcome.round_trip > 0;
    traffic->exceptions += quality == QUALITY_REFUSED;
    traffic->timeouts += quality == QUALITY_TIMEOUT;
    traffic->bad_replies += quality == QUALITY_BAD_REPLY;
    if (outcome.round_trip > 0) {
        traffic->round_trip = outcome.round_trip;
        traffic->max_round_trip = MAX(traffic->max_round_trip, outcome.round_trip);
    }
}

static Outcome ask(Connection *connection, Span span, uint16_t *words) {
    const LinkConfig *link = connection->link;
    const Inquiry inquiry = inquiry_create(span, link->transport, ++connection->transaction);
    const Time sent = boot_clock_now();
    if (!inquiry_send(&inquiry, connection->modbus))
        return (Outcome){.kind = OUTCOME_HUNG_UP};
    Outcome outcome = is_serial(connection) ? receive_from_port(connection, &inquiry, words)
                                            : inquiry_receive(&inquiry, connection->modbus, link->timeout, words);
    const Time ended = boot_clock_now();
    if (outcome_is_reply(outcome) || outcome.kind == OUTCOME_GATEWAY_SILENCE)
        outcome.round_trip = MAX(ended - sent, 1);
    connection->quiet_until = ended + frame_gap(connection) + link->pause_between_requests;
    count_outcome(&connection->traffic, outcome);
    return outcome;
}

/* Whatever is still on its way must not meet the next request. On TCP a new connection sees to that. On RTU the line
 * is left alone for a further timeout, except after the expected silence of a unit that is known not to answer. */
static void recover(Connection *connection, Span span, Outcome outcome) {
    if (connection->link->transport == TRANSPORT_TCP || outcome.kind == OUTCOME_HUNG_UP)
        disconnect(connection);
    else if (outcome.kind != OUTCOME_SILENCE || connection->arrears[span.unit].count == 1)
        keep_quiet_for(connection, connection->link->timeout);
}

static Outcome exchange(Connection *connection, Span span, uint16_t *words) {
    if ((connection->descriptor < 0 && open_link(connection) != OK) || still_yielding(connection))
        return (Outcome){.kind = OUTCOME_NOT_CONNECTED};
    const OutcomeKind line = await_clear_line(connection);
    if (interrupt_raised(connection->interrupt))
        return (Outcome){.kind = OUTCOME_NOT_CONNECTED};
    if (line != OUTCOME_ANSWERED)
        return (Outcome){.kind = line};
    Outcome outcome = ask(connection, span, words);
    if (connection->link->transport != TRANSPORT_TCP) {
        Arrears *arrears = &connection->arrears[span.unit];
        arrears_add(arrears, span);
        outcome.in_doubt = outcome_is_reply(outcome) && !arrears_settle(arrears, outcome.kind == OUTCOME_EXCEPTION);
        connection->unsettled = arrears->count > 0;
    }
    if (!outcome.round_trip)
        recover(connection, span, outcome);
    return outcome;
}

/* Devices drop idle connections. That is no fault unless a new one is dropped too. */
static Outcome exchange_or_reconnect(Connection *connection, Span span, uint16_t *words) {
    const bool may_have_idled = connection->descriptor >= 0 || !connection->traffic.connections;
    const Outcome outcome = exchange(connection, span, words);
    return outcome.kind == OUTCOME_HUNG_UP && may_have_idled ? exchange(connection, span, words) : outcome;
}

/* Sends markers until nothing that is owed can pass for the values of `span`. After a long silence that may take many,
 * so only failures in a row end it; the result is then a timeout only if they all were. */
static Outcome send_markers(Connection *connection, Span span) {
    Outcome result = {.kind = OUTCOME_ANSWERED};
    for (int failures = 0; failures < MARKER_TRIES && arrears_resemble(&connection->arrears[span.unit], span);) {
        uint16_t unwanted[MAX_READ_REGISTERS];
        const Outcome outcome = exchange_or_reconnect(connection, arrears_marker(span), unwanted);
        failures = outcome_is_reply(outcome) ? 0 : failures + 1;
        if (failures <= 1 || outcome_quality(outcome) != QUALITY_TIMEOUT)
            result = outcome;
    }
    return result;
}

/* After values that may be an earlier request's. Once the unit has answered a marker, all before it is over. If it
 * is silent instead, the request is repeated until the replies have provably passed the markers. Only if theirs never
 * came, and the unit is not merely slow, is the silence after the last reply taken as a sign that it is in step. */
static Outcome regain_step(Connection *connection, Span span, uint16_t *words) {
    Arrears *arrears = &connection->arrears[span.unit];
    const uint64_t discards = connection->discards;
    Outcome outcome = send_markers(connection, span);
    bool ignores_markers = outcome_quality(outcome) == QUALITY_TIMEOUT;
    if (!ignores_markers && !outcome_is_reply(outcome))
        return outcome;
    do {
        outcome = exchange_or_reconnect(connection, span, words);
        if (!outcome.in_doubt)
            return outcome;
        ignores_markers &= outcome.kind == OUTCOME_ANSWERED;
    } while (!arrears_hold_only(arrears, span));
    if (outcome.kind == OUTCOME_EXCEPTION)
        return outcome;
    listen_for(connection, connection->link->timeout);
    if (!ignores_markers || connection->discards != discards || connection->descriptor < 0)
        return (Outcome){.kind = OUTCOME_MISMATCHED};
    arrears->count = 0;
    outcome.in_doubt = false;
    return outcome;
}

Outcome connection_read(Connection *connection, Span span, uint16_t *words) {
    if (interrupt_raised(connection->interrupt))
        return (Outcome){.kind = OUTCOME_NOT_CONNECTED};
    const Outcome outcome = exchange_or_reconnect(connection, span, words);
    return outcome.in_doubt && outcome.kind == OUTCOME_ANSWERED ? regain_step(connection, span, words) : outcome;
}

Reason connection_reason(const Connection *connection, Outcome outcome) {
    if (outcome.kind != OUTCOME_NOT_CONNECTED)
        return outcome_reason(outcome, connection->link, connection->traffic.replies > 0);
    Reason reason;
    snprintf(reason.text, sizeof reason.text, "%s", connection->failure.message);
    return reason;
}

const Traffic *connection_traffic(const Connection *connection) {
    return &connection->traffic;
}
