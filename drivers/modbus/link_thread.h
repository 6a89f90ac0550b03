/* A thread that polls one link for the service. It holds no pointer into the Config. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "drivers/modbus/health.h"
#include "drivers/sample.h"

typedef struct LinkThread LinkThread;

/* Called on the link's thread after each cycle, with bad samples too; copy what you keep. While the link is down it
 * is still called each period. It must not wait for a thread that may be inside one of the functions below. */
typedef void CycleSink(void *context, const SampleBatch *batch, const LinkHealth *health);

/* Polls at once, and then whenever boot_clock_now() + clock_offset is a multiple of the link's period. A batch's time
 * is that clock's reading as its cycle ended. The thread blocks all signals. */
LinkThread *link_thread_start(const Config *config, size_t link, Duration clock_offset, CycleSink *sink, void *context);

/* For a reload. If `link` of the new config polls the same tags in the same way, the connection and the counters are
 * kept, every call of the sink after this one returns has the new tag indexes and `context`, and the result is true.
 * Otherwise nothing changes: stop the thread before starting another, as a device may take only one connection. */
bool link_thread_adopt(LinkThread *thread, const Config *config, size_t link, void *context);

/* From any thread: {"address", "up", "reason", "period_s", "polls", "missed_polls", "late_polls", "requests",
 * "timeouts", "bad_replies", "exceptions", "connections", "cycle_ms", "round_trip_ms", "max_round_trip_ms",
 * "last_fault", "dead_units": [{"unit", "reason"}], "refused_tags": [NAME]}.
 * A poll is missed when the cycle before it was still running, and late when this machine woke the thread too late. */
json_t *link_thread_status(LinkThread *thread);

/* Interrupts a name look-up, a connection attempt or a read, joins the thread and frees it. Accepts NULL. */
void link_thread_stop(LinkThread *thread);
