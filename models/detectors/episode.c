#include "models/detectors/episode.h"

#include <math.h>

/* In units of the scatter. An episode escalates when it has doubled and grown by the first, which noise seldom does.
 * It gains a second step of priority only past the second. */
static const double LEAST_GROWTH = 3, SEVERE = 10;

/* In the same units, and of running. */
static const double SLIGHT = 4;
static const Duration BRIEF = DAY;

/* Running is normal if its mean residual is under this share of the allowance. */
static const double NORMAL_SHARE = 0.3;

/* It is called recovering after this part of the hold. */
enum { RECOVERY_PARTS = 6 };

static EpisodeChange go_on(Episode *episode, const EpisodeTick *tick) {
    const double size = fabs(tick->size);
    const bool turned = tick->tripped != episode->sign;
    const bool grown = tick->size_lasted && size >= fmax(2 * episode->announced, episode->announced + LEAST_GROWTH);
    episode->sign = tick->tripped;
    episode->recovering = false;
    episode->away += tick->length;
    episode->calm = 0;
    episode->residual = 0;
    if (grown)
        episode->urgency = MIN(episode->urgency + 1, size >= SEVERE ? 2 : MAX(episode->urgency, 1));
    if (grown || turned)
        episode->announced = size;
    return grown || turned ? EPISODE_ESCALATED : EPISODE_UNCHANGED;
}

static EpisodeChange calm_down(Episode *episode, const EpisodeTick *tick) {
    episode->calm += tick->length;
    const double share = (double)tick->length / (double)MAX(MIN(episode->calm, tick->hold), tick->length);
    episode->residual += share * (tick->residual - episode->residual);
    if (tick->hold > tick->length && episode->sign * episode->residual >= NORMAL_SHARE * tick->allowance)
        return EPISODE_UNCHANGED;
    if (episode->calm >= tick->hold)
        return EPISODE_OVER;
    if (episode->recovering || episode->calm < tick->hold / RECOVERY_PARTS)
        return EPISODE_UNCHANGED;
    episode->recovering = true;
    return EPISODE_RECOVERING;
}

EpisodeChange episode_tick(Episode *episode, const EpisodeTick *tick) {
    if (episode->sign)
        return tick->tripped ? go_on(episode, tick) : tick->length ? calm_down(episode, tick) : EPISODE_UNCHANGED;
    if (!tick->tripped)
        return EPISODE_UNCHANGED;
    *episode =
        (Episode){.sign = tick->tripped, .since = tick->onset, .opened = tick->now, .announced = fabs(tick->size)};
    return EPISODE_OPENED;
}

bool episode_was_slight(const Episode *episode) {
    return episode->announced < SLIGHT && episode->away < BRIEF;
}

json_t *episode_to_json(const Episode *episode) {
    return json_pack("{si sI sI so si sb sI sI so}", "sign", episode->sign, "since", (json_int_t)episode->since,
                     "opened", (json_int_t)episode->opened, "announced", json_from_number(episode->announced),
                     "urgency", episode->urgency, "recovering", episode->recovering, "away", (json_int_t)episode->away,
                     "calm", (json_int_t)episode->calm, "residual", json_from_number(episode->residual));
}

Episode episode_from_json(const json_t *json) {
    const int64_t sign = json_get_integer(json, "sign", 0);
    if (!sign)
        return (Episode){0};
    return (Episode){sign > 0 ? 1 : -1,
                     json_get_integer(json, "since", 0),
                     json_get_integer(json, "opened", 0),
                     json_get_number(json, "announced"),
                     (int)json_get_integer(json, "urgency", 0),
                     json_get_flag(json, "recovering"),
                     json_get_integer(json, "away", 0),
                     json_get_integer(json, "calm", 0),
                     json_get_number(json, "residual")};
}
