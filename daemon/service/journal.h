/* The service's log: the journal under systemd, else standard error. Writing either can block, so a thread does it, and
 * nothing is dropped. Every function is safe on any thread. */
#pragma once

#include <syslog.h>

#include "daemon/engine/alerts/event.h"
#include "daemon/engine/training.h"

typedef struct Journal Journal;

Journal *journal_create(void);

/* Writes what is left first. */
void journal_destroy(Journal *journal);

void journal_alert(Journal *journal, const AlertEvent *event);
void journal_round(Journal *journal, const char *monitor, const Round *round);

/* For what happens seldom, or only when someone asks: the unit has no rate limit. `priority` is syslog's. */
void journal_note(Journal *journal, int priority, const char *format, ...) PRINTF_LIKE(3);
