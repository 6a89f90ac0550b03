#include "drivers/modbus/outcome.h"

#include "config/keys.h"

#include <modbus.h>

bool outcome_refuses_span(Outcome outcome) {
    return outcome.kind == OUTCOME_EXCEPTION && (outcome.exception == MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS ||
                                                 outcome.exception == MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE);
}

Quality outcome_quality(Outcome outcome) {
    switch (outcome.kind) {
    case OUTCOME_ANSWERED:
        return QUALITY_GOOD;
    case OUTCOME_EXCEPTION:
        return QUALITY_REFUSED;
    case OUTCOME_SILENCE:
    case OUTCOME_GATEWAY_SILENCE:
        return QUALITY_TIMEOUT;
    case OUTCOME_HUNG_UP:
    case OUTCOME_NOT_CONNECTED:
        return QUALITY_NO_LINK;
    default:
        return QUALITY_BAD_REPLY;
    }
}

static const char *exception_cause(uint8_t exception) {
    switch (exception) {
    case MODBUS_EXCEPTION_ILLEGAL_FUNCTION:
        return "the device has no such table; holding and input may be mixed up";
    case MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS:
        return "the device has no such address; wire addresses start at 0, and its manual may count from 1. Check "
               "holding against input, and unit_id, too";
    case MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE:
        return "the device does not take a read of this length here; check the address and the type";
    case MODBUS_EXCEPTION_ACKNOWLEDGE:
    case MODBUS_EXCEPTION_SLAVE_OR_SERVER_BUSY:
        return "the device is busy; try a longer period or pause_between_requests";
    case MODBUS_EXCEPTION_GATEWAY_PATH:
        return "the gateway has no route to this unit_id";
    case MODBUS_EXCEPTION_GATEWAY_TARGET:
        return "the gateway got no answer from the unit; it is off or unplugged, or unit_id is wrong";
    default:
        return "the device reports a fault of its own";
    }
}

static const char *silence_cause(Transport transport, bool ever_answered) {
    if (ever_answered)
        return "the unit is off, unplugged or too slow for the timeout, or unit_id is wrong";
    if (transport == TRANSPORT_SERIAL)
        return "check unit_id, baud and parity, and that wires A and B are not swapped";
    if (transport == TRANSPORT_RTU_OVER_TCP)
        return "check unit_id and the gateway's serial settings; if it converts to Modbus TCP, use tcp";
    return "it takes the connection but stays mute. Check unit_id (some devices want 0 or 255); a gateway that passes "
           "raw RTU needs rtu_over_tcp; a device that ignores the first request needs pause_after_connect";
}

static const char *fault_cause(OutcomeKind kind, Transport transport) {
    const bool tcp = transport == TRANSPORT_TCP;
    switch (kind) {
    case OUTCOME_CUT_SHORT:
        return tcp ? "the reply broke off: the network loses packets, or this is not Modbus TCP"
                   : "the reply broke off: check baud, parity, wiring and termination";
    case OUTCOME_CORRUPT:
        return tcp ? "the reply is not Modbus TCP: check the port"
                   : "the reply is corrupt: check baud, parity, wiring and termination, and that no two units share an "
                     "id";
    case OUTCOME_MISMATCHED:
        return "the reply does not belong to the request: an earlier one came late (lengthen the timeout), or another "
               "unit answered";
    case OUTCOME_ECHO:
        return transport == TRANSPORT_SERIAL ? "the adapter repeats each request: set echo: true"
                                             : "the gateway repeats each request: switch its echo off";
    case OUTCOME_NO_ECHO:
        return "the adapter did not repeat the request: leave out echo";
    case OUTCOME_NOISE:
        return "the line never falls silent: a device talks unasked, or the bus lacks bias resistors";
    case OUTCOME_HUNG_UP:
        return transport == TRANSPORT_SERIAL
                   ? "the port has gone: the adapter was unplugged"
                   : "the device closed the connection: it may take only one client, or only listed addresses";
    default:
        return "";
    }
}

static Reason quirk_reason(unsigned needed, unsigned allowed) {
    static const char *const slips[] = {
        "a zero byte comes before the reply, as on a bus without bias resistors",
        "the reply names another unit id, which is harmless unless a gateway mixes units up",
        "the length in the reply's header is wrong",
        "the reply has a byte more than the bits need",
        "the device gives other bits here than in a read from address 0",
    };
    const char *const *names = keys_find(link_keys, "quirks")->choices;
    char list[128] = "";
    for (size_t i = 0, used = 0; names[i]; i++)
        if (needed >> i & 1)
            used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", names[i]);
    Reason reason;
    snprintf(reason.text, sizeof reason.text, "%s: give the link quirks: [%s]", slips[__builtin_ctz(needed & ~allowed)],
             list);
    return reason;
}

Reason outcome_reason(Outcome outcome, const LinkConfig *link, bool ever_answered) {
    if (outcome.kind == OUTCOME_QUIRK)
        return quirk_reason(outcome.quirks, link->quirks);
    Reason reason;
    if (outcome.kind == OUTCOME_EXCEPTION || outcome.kind == OUTCOME_GATEWAY_SILENCE)
        snprintf(reason.text, sizeof reason.text, "exception %d: %s", outcome.exception,
                 exception_cause(outcome.exception));
    else if (outcome.kind == OUTCOME_SILENCE)
        snprintf(reason.text, sizeof reason.text, "no answer within %s: %s", duration_text(link->timeout).text,
                 silence_cause(link->transport, ever_answered));
    else
        snprintf(reason.text, sizeof reason.text, "%s", fault_cause(outcome.kind, link->transport));
    return reason;
}
