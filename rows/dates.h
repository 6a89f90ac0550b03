/* Dates and times of day as files spell them. */
#pragma once

#include <time.h>

#include "rows/options.h"

enum { SERIAL_OF_1970 = 25569, DAYS_TO_1904 = 1462 };

/* 06:00-07:00 is a period that starts at six, or six o'clock in a zone seven hours behind UTC. */
typedef enum { PERIOD_NO, PERIOD_UNLIKELY /* 06:00:00-0700 */, PERIOD_MAYBE, PERIOD_YES } PeriodSign;

/* A time as it is written: no zone has been applied yet. */
typedef struct {
    Time date; /* its midnight */
    Duration clock;
    bool has_clock, has_offset;
    Duration offset;
    PeriodSign period; /* where it may be one, `offset` is the other reading */
} WrittenTime;

/* Reads the date at the start of `text` and returns what follows, or NULL. DATES_UNKNOWN reads only the spellings that
 * leave no doubt about the order. `insist` also allows an order that is unusual for the spelling, as in 03.14.24. */
const char *date_read(const char *text, DateOrder order, bool insist, Time *date);

/* The whole of `text` as a time of day, with its offset if it has one. */
bool clock_read(const char *text, WrittenTime *time);

/* The first hour of a period of whole hours, such as 6-7 or 22 - 06; else NaN. */
double hour_period_read(const char *text);

/* The whole of `text` as an offset, such as +01:00, UTC or CET. It may be empty. */
bool offset_read(const char *text, WrittenTime *time);

/* The midnight of the fields' day. False if there is no such day, or not from 1970 to 2199. */
bool midnight_of(struct tm fields, Time *date);

/* What follows a date: nothing, or a separator and a time of day. */
bool clock_read_after_date(const char *rest, WrittenTime *time);

/* A spreadsheet's serial number, Unix time in s, ms, µs or ns, or digits as in 20240314 and 20240314061000. */
bool numeric_time_read(const char *text, WrittenTime *time);
