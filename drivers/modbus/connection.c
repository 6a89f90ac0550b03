#include "drivers/modbus/connection.h"

#include <unistd.h>

#include "base/wall_clock.h"
#include "drivers/modbus/arrears.h"
#include "drivers/modbus/dial.h"
#include "drivers/modbus/inquiry.h"

/* Long enough to hear a master that polls once a second. */
#define LISTENING_TIME (1100 * MILLISECOND)

/* Whoever polled an RTU line before us may have left a reply on its way. */
#define HANDOVER_TIME (500 * MILLISECOND)

/* How long a serial frame that has begun may stall in an adapter. */
#define ADAPTER_DELAY (250 * MILLISECOND)

/* A program that uses the port at least this often is taken to go on doing so. */
#define SLOWEST_SHARER (5 * MINUTE)

enum {
    SHORTEST_FRAME = 4,     /* fewer stray bytes are noise */
    STRAYS_OF_A_MASTER = 3, /* so many stray frames close together are no accident */
    MARKER_TRIES = 2,
};

struct Connection {
    const LinkConfig *link;
    Interrupt *interrupt;
    Wire wire;
    bool unsettled; /* the unit last asked may still owe a reply, so stray input is no surprise */
    uint16_t transaction;
    Time quiet_until;    /* nothing is sent before */
    Time yielding_until; /* another master was heard; 0 if none was */
    Time shared_until;   /* another program used the port, which is given back; 0 if none did */
    Time last_shared;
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

Connection *connection_create(const LinkConfig *link, Interrupt *interrupt) {
    Connection *connection = NEW(Connection, 1);
    connection->link = link;
    connection->interrupt = interrupt;
    connection->wire = (Wire){.interrupt = interrupt, .descriptor = -1};
    connection->last_shared = -SLOWEST_SHARER;
    for (size_t unit = 0; unit < UNIT_COUNT; unit++)
        connection->arrears[unit].padded_bits = link->quirks & QUIRK_PADDED_BITS;
    return connection;
}

static void disconnect(Connection *connection) {
    if (connection->wire.descriptor < 0)
        return;
    if (is_serial(connection))
        serial_port_close(TAKE(connection->wire.port));
    else
        close(connection->wire.descriptor);
    connection->wire.descriptor = -1;
    connection->yielding_until = connection->shared_until = 0;
}

void connection_destroy(Connection *connection) {
    if (!connection)
        return;
    disconnect(connection);
    for (size_t unit = 0; unit < UNIT_COUNT; unit++)
        free(connection->arrears[unit].items);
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
    while (wire_wait(&connection->wire, connection->quiet_until)) {
        uint8_t bytes[4096];
        const ssize_t size = wire_read(&connection->wire, bytes, sizeof bytes);
        if (size < 0) {
            disconnect(connection);
            break;
        }
        discarded += (size_t)size;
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
    return connection->wire.descriptor < 0 ? 0 : discard_input(connection, connection->quiet_until);
}

static void yield_to_master(Connection *connection) {
    connection->yielding_until = boot_clock_now() + MAX(connection->link->max_backoff, LISTENING_TIME);
    fail(&connection->failure, "another master is using this bus, so nothing is sent: two masters corrupt each other's "
                               "frames. Read the values from that master, or through a gateway that both can share");
}

/* The port is left alone for long enough to raise the link's alert, and to meet a slow program's next turn. */
static bool notice_sharer(Connection *connection) {
    const LinkConfig *link = connection->link;
    const char *sign = connection->wire.port ? serial_port_sharer(connection->wire.port) : NULL;
    if (!sign)
        return false;
    serial_port_give_back(connection->wire.port);
    const Time now = boot_clock_now();
    const Duration since = now - connection->last_shared;
    const Duration least = MAX(MAX(link->max_backoff, LISTENING_TIME), link->alert_delay + link->period + SECOND);
    const Duration pause = MAX(least, since < SLOWEST_SHARER ? since * 3 / 2 : 0);
    connection->shared_until = MAX(connection->shared_until, now + pause);
    connection->last_shared = now;
    fail(&connection->failure,
         "the port is in use by another program, which %s, so nothing is sent: each would take the other's replies. "
         "Stop that program; 'sudo fuser -v PORT' names it",
         sign);
    return true;
}

static Status take_port(Connection *connection, Duration handover) {
    connection->shared_until = 0;
    if (serial_port_take(connection->wire.port, &connection->failure) != OK) {
        disconnect(connection);
        return FAILED;
    }
    listen_for(connection, handover);
    const size_t heard = listen_for(connection, LISTENING_TIME);
    if (connection->wire.descriptor < 0)
        return fail(&connection->failure, "the port has gone: the adapter was unplugged");
    if (!notice_sharer(connection) && heard >= SHORTEST_FRAME)
        yield_to_master(connection);
    return connection->shared_until ? FAILED : OK;
}

/* A port that may be in use is only watched at first: settings and reads would disturb its user. Taking it drops the
 * input so far, which may be the reply to an earlier run's last request. */
static Status open_port(Connection *connection) {
    TRY(serial_port_open(&connection->link->serial, &connection->wire.port, &connection->failure));
    connection->wire.descriptor = serial_port_descriptor(connection->wire.port);
    const bool used = serial_port_may_be_in_use(connection->wire.port);
    if (used)
        interrupt_sleep(connection->interrupt, boot_clock_now() + LISTENING_TIME);
    return notice_sharer(connection) ? FAILED
                                     : take_port(connection, used ? 0 : MIN(connection->link->timeout, HANDOVER_TIME));
}

static Status open_socket(Connection *connection) {
    const LinkConfig *link = connection->link;
    TRY(dial(&link->endpoint, link->timeout, connection->interrupt, &connection->wire.descriptor,
             &connection->failure));
    if (link->transport == TRANSPORT_RTU_OVER_TCP && !connection->traffic.connections)
        keep_quiet_for(connection, MIN(link->timeout, HANDOVER_TIME));
    return OK;
}

static Status open_link(Connection *connection) {
    TRY(is_serial(connection) ? open_port(connection) : open_socket(connection));
    connection->traffic.connections++;
    keep_quiet_for(connection, connection->link->pause_after_connect);
    return OK;
}

/* Another master's bus is ours only after it has been silent for a long time. */
static bool still_yielding(Connection *connection) {
    if (!connection->yielding_until)
        return false;
    if (discard_input(connection, 0) >= SHORTEST_FRAME && connection->wire.descriptor >= 0)
        yield_to_master(connection);
    if (boot_clock_now() >= connection->yielding_until)
        connection->yielding_until = 0;
    return connection->yielding_until || connection->wire.descriptor < 0;
}

static bool still_shared(Connection *connection) {
    if (!connection->shared_until)
        return false;
    return notice_sharer(connection) || boot_clock_now() < connection->shared_until || take_port(connection, 0) != OK;
}

bool connection_is_yielding(const Connection *connection) {
    return connection->yielding_until || connection->shared_until;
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
    /* A wrong length may count bytes that follow the reply. */
    if (connection->link->transport == TRANSPORT_TCP && !(connection->link->quirks & QUIRK_WRONG_LENGTH)) {
        interrupt_sleep(connection->interrupt, connection->quiet_until);
        return OUTCOME_ANSWERED;
    }
    const Time now = boot_clock_now();
    const size_t strays = discard_input(connection, MAX(now, connection->quiet_until) + connection->link->timeout);
    if (connection->wire.descriptor < 0)
        return OUTCOME_HUNG_UP;
    if (is_serial(connection) && strays >= SHORTEST_FRAME && !connection->unsettled)
        note_stray_frame(connection);
    if (connection->yielding_until)
        return OUTCOME_NOT_CONNECTED;
    return strays && boot_clock_now() < connection->quiet_until ? OUTCOME_NOISE : OUTCOME_ANSWERED;
}

/* The timeout is the device's time to begin its reply: the time on the wire comes on top. */
static Outcome receive_from_port(Connection *connection, const Inquiry *inquiry, uint16_t *words) {
    const LinkConfig *link = connection->link;
    const Time deadline = boot_clock_now() + serial_wire_time(&link->serial, RTU_REQUEST_BYTES + 1) + link->timeout;
    if (link->serial.echo && !inquiry_receive_echo(inquiry, &connection->wire, deadline))
        return (Outcome){.kind = OUTCOME_NO_ECHO};
    if (!wire_wait(&connection->wire, deadline))
        return (Outcome){.kind = OUTCOME_SILENCE};
    const Duration rest = serial_reply_time(&link->serial, inquiry->span) * 3 / 2 + MIN(link->timeout, ADAPTER_DELAY);
    return inquiry_receive(inquiry, &connection->wire, boot_clock_now() + rest, words);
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

static Outcome ask(Connection *connection, AddressSpan span, uint16_t *words) {
    const LinkConfig *link = connection->link;
    const Inquiry inquiry = inquiry_create(span, link, ++connection->transaction);
    const Time sent = boot_clock_now();
    if (!wire_send(&connection->wire, inquiry.bytes, inquiry.size))
        return (Outcome){.kind = OUTCOME_HUNG_UP};
    Outcome outcome = is_serial(connection) ? receive_from_port(connection, &inquiry, words)
                                            : inquiry_receive(&inquiry, &connection->wire, sent + link->timeout, words);
    const Time ended = boot_clock_now();
    if (outcome_is_reply(outcome) || outcome.kind == OUTCOME_GATEWAY_SILENCE)
        outcome.round_trip = MAX(ended - sent, 1);
    connection->quiet_until = ended + frame_gap(connection) + link->pause_between_requests;
    count_outcome(&connection->traffic, outcome);
    return outcome;
}

/* Whatever is still on its way must not meet the next request. On TCP a new connection sees to that. On RTU the line
 * is left alone for a further timeout, except after the expected silence of a unit that is known not to answer. */
static void recover(Connection *connection, AddressSpan span, Outcome outcome) {
    if (connection->link->transport == TRANSPORT_TCP || outcome.kind == OUTCOME_HUNG_UP)
        disconnect(connection);
    else if (outcome.kind != OUTCOME_SILENCE || connection->arrears[span.unit].count == 1)
        keep_quiet_for(connection, connection->link->timeout);
}

static Outcome exchange(Connection *connection, AddressSpan span, uint16_t *words) {
    if ((connection->wire.descriptor < 0 && open_link(connection) != OK) || still_shared(connection) ||
        still_yielding(connection))
        return (Outcome){.kind = OUTCOME_NOT_CONNECTED};
    const OutcomeKind line = await_clear_line(connection);
    if (interrupt_raised(connection->interrupt) || notice_sharer(connection))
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
    if (notice_sharer(connection))
        return (Outcome){.kind = OUTCOME_NOT_CONNECTED};
    if (!outcome.round_trip)
        recover(connection, span, outcome);
    return outcome;
}

/* Devices drop idle connections. That is no fault unless a new one is dropped too. */
static Outcome exchange_or_reconnect(Connection *connection, AddressSpan span, uint16_t *words) {
    const bool may_have_idled = connection->wire.descriptor >= 0 || !connection->traffic.connections;
    const Outcome outcome = exchange(connection, span, words);
    return outcome.kind == OUTCOME_HUNG_UP && may_have_idled ? exchange(connection, span, words) : outcome;
}

/* Sends markers until nothing that is owed can pass for the values of `span`. After a long silence that may take many,
 * so only failures in a row end it; the result is then a timeout only if they all were. */
static Outcome send_markers(Connection *connection, AddressSpan span) {
    Outcome result = {.kind = OUTCOME_ANSWERED};
    for (int failures = 0; failures < MARKER_TRIES && arrears_resemble(&connection->arrears[span.unit], span);) {
        uint16_t unwanted[MAX_READ_REGISTERS];
        const AddressSpan marker = arrears_marker(&connection->arrears[span.unit], span);
        const Outcome outcome = exchange_or_reconnect(connection, marker, unwanted);
        failures = outcome_is_reply(outcome) ? 0 : failures + 1;
        if (failures <= 1 || outcome_quality(outcome) != QUALITY_TIMEOUT)
            result = outcome;
    }
    return result;
}

/* After values that may be an earlier request's. Once the unit has answered a marker, all before it is over. If it
 * is silent instead, the request is repeated until the replies have provably passed the markers. Only if theirs never
 * came, and the unit is not merely slow, is the silence after the last reply taken as a sign that it is in step. */
static Outcome regain_step(Connection *connection, AddressSpan span, uint16_t *words) {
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
    if (!ignores_markers || connection->discards != discards || connection->wire.descriptor < 0)
        return (Outcome){.kind = OUTCOME_MISMATCHED};
    arrears->count = 0;
    outcome.in_doubt = false;
    return outcome;
}

static Outcome read_in_step(Connection *connection, AddressSpan span, uint16_t *words) {
    if (interrupt_raised(connection->interrupt))
        return (Outcome){.kind = OUTCOME_NOT_CONNECTED};
    const Outcome outcome = exchange_or_reconnect(connection, span, words);
    return outcome.in_doubt && outcome.kind == OUTCOME_ANSWERED ? regain_step(connection, span, words) : outcome;
}

Outcome connection_read(Connection *connection, AddressSpan span, uint16_t *words) {
    const AddressSpan asked = span_on_wire(connection->link, span);
    if (asked.address == span.address)
        return read_in_step(connection, span, words);
    uint16_t from_zero[MAX_READ_BITS];
    const Outcome outcome = read_in_step(connection, asked, from_zero);
    if (outcome.kind == OUTCOME_ANSWERED)
        memcpy(words, from_zero + span.address, span.count * sizeof *words);
    return outcome;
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
