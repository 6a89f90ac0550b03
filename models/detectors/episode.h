/* A fault as one episode, from the drift sum's first trip until the machine has run normally for days. */
#pragma once

#include "base/json.h"

/* There is none when it is zeroed. */
typedef struct {
    int sign; /* of the departure; 0 while there is none */
    Time since, opened;
    double announced; /* the size when it opened or last escalated, in units of the scatter */
    int urgency;      /* steps of priority that it has gained */
    bool recovering;
    Duration away;   /* running with a drift sum tripped */
    Duration calm;   /* running since the drift sum was last tripped */
    double residual; /* a fading mean of the residuals over that time */
} Episode;

typedef struct {
    int tripped;      /* the side on which a drift sum is past its threshold, if that is one that matters */
    Time now, onset;  /* the latter by the drift sum */
    double size;      /* of the departure to that side, or else to the episode's; in units of the scatter */
    bool size_lasted; /* for longer than a surge does */
    double residual, allowance;
    Duration length; /* of this tick; 0 if it is no evidence of health, as when an input is guessed */
    Duration hold;   /* the normal running that ends an episode */
} EpisodeTick;

typedef enum { EPISODE_UNCHANGED, EPISODE_OPENED, EPISODE_ESCALATED, EPISODE_RECOVERING, EPISODE_OVER } EpisodeChange;

/* After EPISODE_OVER the caller zeroes it. */
EpisodeChange episode_tick(Episode *episode, const EpisodeTick *tick);

/* Whether one that is over was so small and brief that it was the machine's own noise. If that were never learnt, it
 * would be raised again each time. */
bool episode_was_slight(const Episode *episode);

json_t *episode_to_json(const Episode *episode);
Episode episode_from_json(const json_t *json);
