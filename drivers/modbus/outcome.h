/* What came of one request, and what that means to a tag and to a person. */
#pragma once

#include "drivers/modbus/health.h"
#include "drivers/modbus/protocol.h"
#include "drivers/sample.h"

typedef enum {
    OUTCOME_ANSWERED,
    OUTCOME_EXCEPTION,
    OUTCOME_SILENCE,
    OUTCOME_GATEWAY_SILENCE, /* a gateway's exception: the unit behind it did not answer */
    OUTCOME_CUT_SHORT,
    OUTCOME_CORRUPT,
    OUTCOME_MISMATCHED, /* whole, but not the answer to this request */
    OUTCOME_QUIRK,      /* the answer, but with a slip that the link's `quirks` do not allow */
    OUTCOME_ECHO,
    OUTCOME_NO_ECHO,
    OUTCOME_NOISE, /* the line never fell silent, so nothing was sent */
    OUTCOME_HUNG_UP,
    OUTCOME_NOT_CONNECTED,
} OutcomeKind;

typedef struct {
    OutcomeKind kind;
    uint8_t exception;
    uint8_t quirks;      /* for OUTCOME_QUIRK, all that the link needs */
    bool in_doubt;       /* an RTU reply that may be an earlier request's; connection_read() gives no such values */
    Duration round_trip; /* 0 if nothing whole came back */
} Outcome;

/* The unit is there, though it may have refused. */
static inline bool outcome_is_reply(Outcome outcome) {
    return outcome.kind == OUTCOME_ANSWERED || outcome.kind == OUTCOME_EXCEPTION;
}

/* The unit objects to where the request starts or ends, so a part of it may be accepted. */
bool outcome_refuses_span(Outcome outcome);

Quality outcome_quality(Outcome outcome);

/* Silence from a link that has never answered suggests other causes than silence from one that has. */
Reason outcome_reason(Outcome outcome, const LinkConfig *link, bool ever_answered);
