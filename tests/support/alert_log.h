/* Collects alert events for a test, and aborts on one that no life cycle allows, such as a second raising. */
#pragma once

#include "daemon/engine/playback/playback.h"
#include "tests/support/configs.h"

typedef struct {
    ARRAY(AlertEvent) events; /* own their subject and message; the other texts are empty */
    ARRAY(Round) rounds;
} AlertLog;

void alert_log_clear(AlertLog *log);
#define AUTO_LOG __attribute__((cleanup(alert_log_clear))) AlertLog

/* An AlertSink. With MILLWATCH_SHOW set, it prints what it is given. */
void alert_log_add(void *context, const AlertEvent *event);

/* A playback that reports to the log. */
Playback *alert_log_playback(AlertLog *log, const Config *config);

/* ALERT_KIND_COUNT stands for any kind. */
size_t alert_log_count(const AlertLog *log, AlertKind kind, AlertChange change);

/* The first such event from `from` on, or NULL. */
const AlertEvent *alert_log_find(const AlertLog *log, AlertKind kind, AlertChange change, Time from);

/* How long after `from` that kind was raised, in hours; infinite if it never was. */
double alert_log_hours(const AlertLog *log, AlertKind kind, Time from);

/* How many of that kind have been raised and not closed. */
size_t alert_log_open(const AlertLog *log, AlertKind kind);

void print_delays(const char *title, const double *hours, size_t count);

/* `few`, or with MILLWATCH_LONG set, `many`. */
uint64_t seed_count(uint64_t few, uint64_t many);
