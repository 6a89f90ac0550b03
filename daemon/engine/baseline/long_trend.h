/* A machine's long record against its baseline: a mean for each day, and its past episodes. */
#pragma once

#include "daemon/engine/monitor.h"

typedef enum { CLOSED_RECOVERED, CLOSED_REPAIRED, CLOSED_BENIGN, CLOSED_SENSOR, CLOSED_REPLACED, CLOSINGS } Closing;

const char *closing_name(Closing closing);

typedef struct {
    Time from, to;
    Closing closing;
    double amount, percent; /* when it was last announced */
} PastEpisode;

typedef struct {
    Time time;                          /* of its first tick */
    double seconds, measured, expected; /* the last two are summed over the first */
} TrendDays;

typedef struct {
    ARRAY(TrendDays) points; /* of whole days; the oldest are merged */
    TrendDays today;
    ARRAY(PastEpisode) episodes;
    bool changed; /* since its record was kept */
} LongTrend;

LongTrend *long_trend_create(const Monitor *monitor, const json_t *saved, const EnginePast *past);
void long_trend_destroy(LongTrend *trend);
void long_trend_clear(LongTrend *trend);

/* All but today goes to a record of its own. */
json_t *long_trend_save(LongTrend *trend, const Monitor *monitor);

void long_trend_add(LongTrend *trend, Time now, double measured, double expected, Duration length);

/* The days of a sensor's fault leave the trend. */
void long_trend_add_episode(LongTrend *trend, PastEpisode episode);

/* Whether that time lies in a past episode that was not benign. */
bool long_trend_was_faulty(const LongTrend *trend, Time time);

/* Over the last week of running since that time. */
TrendDays long_trend_lately(const LongTrend *trend, Time since);

/* NaN for a point with no running. */
double long_trend_amount(TrendDays point);
double long_trend_percent(TrendDays point);

/* Oldest first: [{"time", "hours", "amount", "percent"}] and [{"from", "to", "closed", "amount", "percent"}]. */
json_t *long_trend_points_shown(const LongTrend *trend);
json_t *long_trend_episodes_shown(const LongTrend *trend);
