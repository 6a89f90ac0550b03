/* Whether the broker lets us publish to one topic. A topic that it refuses rests, so that the others go on. */
#pragma once

#include "base/wall_clock.h"
#include "daemon/publish/notice.h"
#include "drivers/mqtt/session.h"

#define REST_AFTER_REFUSAL (2 * SECOND)
#define REST_AFTER_HANG_UP (5 * MINUTE) /* as each try costs the connection */

/* Open when zeroed. */
typedef struct {
    Time rests_until;
    int hang_ups; /* in a row, with a message to this topic as the first unanswered */
    bool refused;
} Access;

static inline bool access_is_open(const Access *access) {
    return boot_clock_now() >= access->rests_until;
}

static inline void access_deny(Access *access, const char *topic, const char *cause, Duration rest) {
    if (!access->refused)
        fprintf(stderr,
                "MQTT topic %s: the broker refused a message (%s): check its access list for this user and topic\n",
                topic, cause);
    access->refused = true;
    access->rests_until = boot_clock_now() + rest;
}

static inline void access_take_receipt(Access *access, const MqttReceipt *receipt) {
    access->hang_ups = 0;
    if (receipt->refusal) {
        access_deny(access, receipt->topic, receipt->refusal, REST_AFTER_REFUSAL);
    } else if (access->refused) {
        fprintf(stderr, "MQTT topic %s: working again\n", receipt->topic);
        access->refused = false;
    }
}

/* Many brokers refuse a message by hanging up. Once may be a restart. */
static inline void access_take_hang_up(Access *access, const char *topic) {
    if (++access->hang_ups > 1)
        access_deny(access, topic, "it hangs up each time", REST_AFTER_HANG_UP);
}
