#include "daemon/engine/baseline/long_trend.h"

#include <math.h>

#include "daemon/engine/monitor_core.h"

enum { MOST_POINTS = 400, MOST_EPISODES = 50 };

const char *closing_name(Closing closing) {
    static const char *const names[CLOSINGS] = {"recovered", "repaired", "benign", "sensor", "new_baseline"};
    return names[closing];
}

static json_t *point_to_json(TrendDays point) {
    return json_pack("[I f f f]", (json_int_t)point.time, point.seconds, point.measured, point.expected);
}

static TrendDays point_from_json(const json_t *json) {
    return (TrendDays){json_integer_value(json_array_get(json, 0)), json_number_value(json_array_get(json, 1)),
                       json_number_value(json_array_get(json, 2)), json_number_value(json_array_get(json, 3))};
}

LongTrend *long_trend_create(const Monitor *monitor, const json_t *saved, const EnginePast *past) {
    LongTrend trend = {.today = point_from_json(saved)};
    AUTO(json_t) record = saved ? state_recall(past, monitor->config->name, "trend") : NULL;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(record, "points"), index, item) {
        PUSH(trend.points, point_from_json(item));
    }
    json_array_foreach (json_object_get(record, "episodes"), index, item) {
        const int64_t closing = json_get_integer(item, "closing", 0);
        PUSH(trend.episodes, (PastEpisode){json_get_integer(item, "from", 0), json_get_integer(item, "to", 0),
                                           (Closing)CLAMP(closing, 0, CLOSINGS - 1), json_get_number(item, "amount"),
                                           json_get_number(item, "percent")});
    }
    return COPY(&trend, 1);
}

void long_trend_clear(LongTrend *trend) {
    free(trend->points.items);
    free(trend->episodes.items);
    *trend = (LongTrend){.changed = true};
}

void long_trend_destroy(LongTrend *trend) {
    long_trend_clear(trend);
    free(trend);
}

static void keep_record(const LongTrend *trend, const Monitor *monitor) {
    json_t *points = json_array(), *episodes = json_array();
    for (size_t i = 0; i < trend->points.count; i++)
        json_array_append_new(points, point_to_json(trend->points.items[i]));
    for (size_t i = 0; i < trend->episodes.count; i++) {
        const PastEpisode *episode = &trend->episodes.items[i];
        json_array_append_new(episodes, json_pack("{sI sI si so so}", "from", (json_int_t)episode->from, "to",
                                                  (json_int_t)episode->to, "closing", (int)episode->closing, "amount",
                                                  json_from_number(episode->amount), "percent",
                                                  json_from_number(episode->percent)));
    }
    state_keep(monitor->outputs, monitor->config->name, "trend",
               json_pack("{so so}", "points", points, "episodes", episodes), &(uint64_t){0});
}

json_t *long_trend_save(LongTrend *trend, const Monitor *monitor) {
    if (trend->changed)
        keep_record(trend, monitor);
    trend->changed = false;
    return point_to_json(trend->today);
}

static TrendDays joined(TrendDays first, TrendDays second) {
    return (TrendDays){first.seconds > 0 ? first.time : second.time, first.seconds + second.seconds,
                       first.measured + second.measured, first.expected + second.expected};
}

/* The neighbours that span the least time for their age. */
static void merge_two(LongTrend *trend, Time now) {
    TrendDays *points = trend->points.items;
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i + 2 < trend->points.count; i++) {
        const double span = (double)(points[i + 2].time - points[i].time) / (double)MAX(now - points[i].time, 1);
        best = span < least ? i : best;
        least = fmin(least, span);
    }
    points[best] = joined(points[best], points[best + 1]);
    trend->points.count--;
    memmove(points + best + 1, points + best + 2, (trend->points.count - best - 1) * sizeof *points);
}

void long_trend_add(LongTrend *trend, Time now, double measured, double expected, Duration length) {
    if (trend->today.seconds > 0 && time_floor(now, DAY) > trend->today.time) {
        PUSH(trend->points, trend->today);
        trend->today = (TrendDays){0};
        trend->changed = true;
        if (trend->points.count > MOST_POINTS)
            merge_two(trend, now);
    }
    const double seconds = duration_seconds(length);
    trend->today = joined(trend->today, (TrendDays){now, seconds, seconds * measured, seconds * expected});
}

void long_trend_add_episode(LongTrend *trend, PastEpisode episode) {
    if (trend->episodes.count == MOST_EPISODES)
        memmove(trend->episodes.items, trend->episodes.items + 1, --trend->episodes.count * sizeof episode);
    PUSH(trend->episodes, episode);
    trend->changed = true;
    if (episode.closing != CLOSED_SENSOR)
        return;
    trend->today = (TrendDays){0};
    while (trend->points.count && trend->points.items[trend->points.count - 1].time >= time_floor(episode.from, DAY))
        trend->points.count--;
}

bool long_trend_was_faulty(const LongTrend *trend, Time time) {
    for (size_t i = 0; i < trend->episodes.count; i++) {
        const PastEpisode *episode = &trend->episodes.items[i];
        if (episode->closing != CLOSED_BENIGN && time >= episode->from && time <= episode->to)
            return true;
    }
    return false;
}

TrendDays long_trend_lately(const LongTrend *trend, Time since) {
    TrendDays sum = trend->today.time >= since ? trend->today : (TrendDays){0};
    for (size_t i = trend->points.count; i-- > 0 && trend->points.items[i].time >= since;)
        if (sum.seconds < duration_seconds(7 * DAY))
            sum = joined(trend->points.items[i], sum);
    return sum;
}

double long_trend_amount(TrendDays point) {
    return point.seconds > 0 ? (point.measured - point.expected) / point.seconds : (double)NAN;
}

double long_trend_percent(TrendDays point) {
    return point.expected == 0 ? (double)NAN : 100 * (point.measured - point.expected) / fabs(point.expected);
}

json_t *long_trend_points_shown(const LongTrend *trend) {
    json_t *shown = json_array();
    for (size_t i = 0; i < trend->points.count + (trend->today.seconds > 0); i++) {
        const TrendDays point = i < trend->points.count ? trend->points.items[i] : trend->today;
        json_array_append_new(shown,
                              json_pack("{so sf so so}", "time", json_from_time(point.time), "hours",
                                        point.seconds / 3600, "amount", json_from_number(long_trend_amount(point)),
                                        "percent", json_from_number(long_trend_percent(point))));
    }
    return shown;
}

json_t *long_trend_episodes_shown(const LongTrend *trend) {
    json_t *shown = json_array();
    for (size_t i = 0; i < trend->episodes.count; i++) {
        const PastEpisode *episode = &trend->episodes.items[i];
        json_array_append_new(shown, json_pack("{so so ss so so}", "from", json_from_time(episode->from), "to",
                                               json_from_time(episode->to), "closed", closing_name(episode->closing),
                                               "amount", json_from_number(episode->amount), "percent",
                                               json_from_number(episode->percent)));
    }
    return shown;
}
