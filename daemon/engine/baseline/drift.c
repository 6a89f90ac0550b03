/* From residuals to episodes. */
#include <math.h>

#include "daemon/engine/baseline/fleet.h"
#include "daemon/engine/baseline/state.h"
#include "daemon/engine/watch/words.h"

/* Outside its experience a model is less exact, and a residual counts for this much. */
static const double OUTSIDE_DISCOUNT = 0.5;

/* At the edge of its experience, this much of a residual may be the model's, in units of the scatter. While the mean of
 * the latest does not pass the allowance by more, they are no evidence either way. Single ones would, by noise alone.
 */
static const double FRINGE_DOUBT = 1;

/* In thresholds: less evidence of drift than this is ordinary noise. */
static const double SUSPECT_EVIDENCE = 0.25;

/* The error of a guess at a missing input may last for days, so this many of its deviations are taken off a residual.
 * If it is over the second, in units of the scatter, the tick is no evidence of health. */
static const double GUESS_DOUBT = 2.5, NEGLIGIBLE_GUESS = 0.2;

/* A jump of this many deviations is as sure as a sum at its threshold, at half a false alert a month. Innovations'
 * tails fall with about the fifth power. The others are in thresholds: lesser jumps are too common to count. */
static const double SURE_JUMP = 6.5, LEAST_WORTH = 0.5, MOST_HEAD_START = 1.5;

/* Of running: what an episode's size averages. */
static const Duration SIZE_MEMORY = 12 * HOUR;

static const char *const SUM_KEYS[DRIFT_SUMS] = {"inside", "slow", "sudden"};

void drift_restore(BaselineWatch *watch, const json_t *saved) {
    const double departure = json_get_number(saved, "departure");
    for (DriftSum sum = 0; sum < DRIFT_SUMS; sum++)
        watch->inside[sum] = cusum_from_json(json_object_get(saved, SUM_KEYS[sum]));
    watch->outside = cusum_from_json(json_object_get(saved, "outside"));
    watch->sizes[0] = departure_size_from_json(json_object_get(saved, "down"));
    watch->sizes[1] = departure_size_from_json(json_object_get(saved, "up"));
    watch->episode = episode_from_json(json_object_get(saved, "episode"));
    watch->announced = (PastEpisode){.amount = json_get_number(saved, "announced_amount"),
                                     .percent = json_get_number(saved, "announced_percent")};
    watch->departure = isnan(departure) ? 0 : departure;
    watch->judged = json_get_integer(saved, "judged", NO_TIME);
    watch->latest.value = NAN;

    /* millwatch 0.1 kept the sum alone. */
    const Cusum *sum = &watch->inside[SUM_LASTING];
    if (sum->tripped && !json_object_get(saved, "episode"))
        watch->episode = (Episode){.sign = sum->tripped, .since = sum->sides[sum->tripped > 0].since, .announced = NAN};
}

void drift_save(const BaselineWatch *watch, json_t *saved) {
    for (DriftSum sum = 0; sum < DRIFT_SUMS; sum++)
        json_object_set_new(saved, SUM_KEYS[sum], cusum_to_json(&watch->inside[sum]));
    json_object_update_new(saved, json_pack("{so so so so so so sf sI}", "outside", cusum_to_json(&watch->outside),
                                            "down", departure_size_to_json(&watch->sizes[0]), "up",
                                            departure_size_to_json(&watch->sizes[1]), "episode",
                                            episode_to_json(&watch->episode), "announced_amount",
                                            json_from_number(watch->announced.amount), "announced_percent",
                                            json_from_number(watch->announced.percent), "departure", watch->departure,
                                            "judged", (json_int_t)watch->judged));
}

static bool matters(const BaselineWatch *watch, int sign) {
    return watch->monitor->config->drift.direction != (sign > 0 ? DIRECTION_DOWN : DIRECTION_UP);
}

static double evidence_of(const BaselineWatch *watch, DriftSum sum, int side) {
    return watch->inside[sum].sides[side > 0].sum / reference_limits(watch->reference)[sum].threshold;
}

double drift_evidence(const BaselineWatch *watch) {
    double evidence = 0;
    for (DriftSum sum = 0; sum < DRIFT_SUMS; sum++)
        for (int sign = -1; sign <= 1; sign += 2)
            if (matters(watch, sign))
                evidence = fmax(evidence, evidence_of(watch, sum, sign));
    return evidence;
}

static int tripped_side(const BaselineWatch *watch) {
    const int sudden = watch->inside[SUM_SUDDEN].tripped, lasting = watch->inside[SUM_LASTING].tripped;
    return sudden ? sudden : lasting ? lasting : watch->inside[SUM_SLOW].tripped;
}

/* A slower sum may have been above zero by chance long before a large step. */
static DriftSum sharpest_sum(const BaselineWatch *watch, int side) {
    if (evidence_of(watch, SUM_SUDDEN, side) > SUSPECT_EVIDENCE)
        return SUM_SUDDEN;
    return evidence_of(watch, SUM_LASTING, side) < evidence_of(watch, SUM_SLOW, side) / 4 ? SUM_SLOW : SUM_LASTING;
}

double drift_suspicion(const BaselineWatch *watch) {
    double size = 0;
    for (int sign = -1; sign <= 1; sign += 2)
        if (matters(watch, sign) && sharpest_sum(watch, sign) == SUM_SUDDEN)
            size = fmax(size, sign * departure_in_scatters(&watch->sizes[sign > 0]));
    return size;
}

const DepartureSize *drift_size(const BaselineWatch *watch) {
    return &watch->sizes[watch->episode.sign > 0];
}

void drift_close(BaselineWatch *watch, Closing closing) {
    const Episode *episode = &watch->episode;
    const double amount = episode->sign ? departure_amount(drift_size(watch)) : (double)NAN;
    if (closing == CLOSED_BENIGN && !episode->recovering && !isnan(amount))
        reference_accept(watch->reference, amount);
    else if (closing == CLOSED_BENIGN)
        reference_trust(watch->reference);
    else if (closing != CLOSED_RECOVERED || !episode_was_slight(episode))
        reference_discard(watch->reference);
    if (episode->sign)
        long_trend_add_episode(watch->trend, (PastEpisode){episode->since, watch->monitor->now, closing,
                                                           watch->announced.amount, watch->announced.percent});
    watch->episode = (Episode){0};
    memset(watch->inside, 0, sizeof watch->inside);
    watch->outside = (Cusum){0};
    watch->sizes[0] = watch->sizes[1] = (DepartureSize){0};
}

static double towards_zero(double value, double by) {
    return copysign(fmax(fabs(value) - by, 0), value);
}

double drift_least_shift(const BaselineWatch *watch, double expected) {
    const DriftConfig *config = &watch->monitor->config->drift;
    return config->least_amount + config->least_share * fabs(expected);
}

/* The sudden sum looks for twice the least shift. */
CusumLimits drift_limits(const BaselineWatch *watch, DriftSum sum, double expected, double scatter) {
    const CusumLimits limits = reference_limits(watch->reference)[sum];
    const double raised =
        fmax((sum == SUM_SUDDEN ? 1 : 0.5) * drift_least_shift(watch, expected) / scatter - limits.allowance, 0);
    return (CusumLimits){limits.allowance + raised, limits.threshold, limits.clip + raised};
}

/* The part of a departure to that side that its sisters show too. */
static double shared_part(const BaselineWatch *watch, double departure) {
    const double shared = watch->episode.sign ? 0 : fleet_shared_departure(watch);
    return shared * departure > 0 ? fabs(shared) : 0;
}

/* Sizes are against the baseline's level, less what was accepted as benign. With an input guessed, only what is sure
 * counts, and an episode keeps its size unless that has surely doubled. */
static void follow_sizes(BaselineWatch *watch, const Estimate *estimate, const Normal *normal) {
    const Duration period = watch->monitor->config->period;
    const Duration brief = MAX(reference_briefest(watch->reference) / 3, 2 * period);
    const double expected = normal->value + reference_accepted(watch->reference);
    const double amount =
        towards_zero(estimate->measured - expected, watch->guessing ? GUESS_DOUBT * normal->guessed : 0);
    for (int sign = -1; sign <= 1; sign += 2) {
        DepartureSize *size = &watch->sizes[sign > 0];
        const bool is_open = watch->episode.sign == sign;
        if (!is_open && evidence_of(watch, sharpest_sum(watch, sign), sign) == 0 && tripped_side(watch) != sign)
            *size = (DepartureSize){0};
        else if (!is_open || !watch->guessing || sign * amount > 2 * sign * watch->announced.amount)
            departure_size_add(size, amount, expected, normal->scatter, period, brief,
                               reference_scaled(watch->reference, SIZE_MEMORY));
    }
}

static void follow_episode(BaselineWatch *watch, const Normal *normal, const CusumLimits *limits, double residual) {
    const Monitor *monitor = watch->monitor;
    const int tripped = tripped_side(watch), side = tripped ? tripped : watch->episode.sign;
    const DepartureSize *shift = &watch->sizes[side > 0];
    const bool counts =
        tripped && matters(watch, side) &&
        (watch->episode.sign == side || side * departure_amount(shift) >= drift_least_shift(watch, normal->value));
    const bool is_draining = watch->episode.sign == side && drift_evidence(watch) < 1;
    if (isnan(watch->episode.announced)) {
        watch->episode.announced = fabs(departure_in_scatters(shift));
        watch->announced = (PastEpisode){.amount = departure_amount(shift), .percent = departure_percent(shift)};
    }
    const EpisodeTick tick = {.tripped = counts && !is_draining ? side : 0,
                              .now = monitor->now,
                              .onset = watch->inside[sharpest_sum(watch, side)].sides[side > 0].since,
                              .size = departure_in_scatters(shift),
                              .size_lasted =
                                  shift->all.seconds >= duration_seconds(reference_briefest(watch->reference)),
                              .residual = residual,
                              .allowance = fmin(limits[SUM_LASTING].allowance, 2 * limits[SUM_SLOW].allowance),
                              .length = watch->guessing ? 0 : monitor->config->period,
                              .hold = reference_hold(watch->reference)};
    const EpisodeChange change = episode_tick(&watch->episode, &tick);
    if (change == EPISODE_OPENED || change == EPISODE_ESCALATED)
        watch->announced = (PastEpisode){.amount = departure_amount(shift), .percent = departure_percent(shift)};
    if (change != EPISODE_UNCHANGED)
        watch->news = change;
    if (change == EPISODE_OVER)
        drift_close(watch, CLOSED_RECOVERED);

    /* One that went away within the alert's on delay was never told, and so is none. */
    if (watch->episode.sign && !counts && !fleet_has_alert(watch))
        watch->episode = (Episode){0};
}

static void follow_recent(BaselineWatch *watch, const Estimate *estimate, double residual) {
    const CusumLimits *limits = reference_limits(watch->reference);
    const Duration period = watch->monitor->config->period;
    const double fading = 1 / (1 + duration_seconds(period) * limits->allowance / limits->threshold);
    watch->recent = (Comparison){fading * watch->recent.measured + estimate->measured,
                                 fading * watch->recent.expected + estimate->value};
    watch->departure +=
        (residual - watch->departure) * -expm1(-(double)period / (double)reference_briefest(watch->reference));
    watch->judged = watch->monitor->now;
}

/* A residual counts towards drift only in or near conditions that the baseline knows. Elsewhere it can only hasten
 * novelty. */
void drift_judge(BaselineWatch *watch, const Estimate *estimate, const Normal *normal, NoveltySight *sight) {
    const Monitor *monitor = watch->monitor;
    const double seconds = duration_seconds(monitor->config->period);
    CusumLimits limits[DRIFT_SUMS];
    for (DriftSum sum = 0; sum < DRIFT_SUMS; sum++)
        limits[sum] = drift_limits(watch, sum, normal->value, normal->scatter);
    const double residual =
        CLAMP((estimate->measured - normal->centre) / normal->scatter, -LARGEST_RESIDUAL, LARGEST_RESIDUAL);
    const double own =
        towards_zero(residual, GUESS_DOUBT * normal->guessed / normal->scatter + shared_part(watch, residual));
    const double sure = towards_zero(own, sight->familiarity == FRINGE ? FRINGE_DOUBT : 0);
    follow_recent(watch, estimate, residual);
    if (sight->familiarity < NOVEL) {
        watch->latest = *estimate;
        watch->guessing = normal->guessed >= NEGLIGIBLE_GUESS * normal->scatter;
        for (DriftSum sum = 0; sum < DRIFT_SUMS; sum++)
            if (sight->familiarity == FAMILIAR || fabs(watch->departure) - FRINGE_DOUBT > limits[sum].allowance ||
                watch->inside[sum].tripped)
                cusum_add(&watch->inside[sum], &limits[sum], watch->inside[sum].tripped ? own : sure, seconds,
                          monitor->now);
        cusum_add(&watch->outside, limits, 0, seconds, monitor->now);
        follow_sizes(watch, estimate, normal);
        follow_episode(watch, normal, limits, residual);
    } else {
        cusum_add(&watch->outside, limits, OUTSIDE_DISCOUNT * own, seconds, monitor->now);
    }
    const int side = watch->outside.tripped;
    if (side && matters(watch, side) && !watch->episode.sign && drift_evidence(watch) < SUSPECT_EVIDENCE)
        sight->unexplained_since = watch->outside.sides[side > 0].since;
}

void drift_jumped(BaselineWatch *watch, Jump jump, const Normal *normal, Familiarity familiarity) {
    if (jump.size == 0)
        return;
    const int side = jump.size > 0 ? 1 : -1;
    const double sure = SURE_JUMP * pow(0.5 / watch->monitor->config->alerts.false_per_month, 0.2);
    const double worth = pow(jump.deviations / sure, 2);
    const bool ends_a_departure =
        watch->episode.sign == -side ||
        fmax(evidence_of(watch, SUM_LASTING, -side), evidence_of(watch, SUM_SUDDEN, -side)) > SUSPECT_EVIDENCE;

    /* The sisters' departure is a fading mean, which by now shows over half of a jump that they share. */
    const double own = fabs(jump.size) - 2 * shared_part(watch, jump.size) - (familiarity == FRINGE ? FRINGE_DOUBT : 0);
    for (DriftSum sum = 0; sum < DRIFT_SUMS && worth > LEAST_WORTH; sum++) {
        const CusumLimits limits = drift_limits(watch, sum, normal->value, normal->scatter);
        if (own <= limits.allowance)
            continue;

        /* A sum looks for twice its allowance, and by the likelihood ratio a smaller jump says less for that. */
        const double ratio = fmax(limits.allowance / own, 0.5);
        const double fraction = fmin(worth * 4 * ratio * (1 - ratio), MOST_HEAD_START);
        cusum_set_back(&watch->inside[sum], &limits, -side, fraction);
        if (!ends_a_departure)
            cusum_head_start(&watch->inside[sum], &limits, side, fraction, jump.time);
    }
}

char *size_text(const Monitor *monitor, double amount, double percent) {
    const ShortText in_units = amount_text(monitor, fabs(amount));
    return fabs(percent) < 1000
               ? text_format("%s%% (%s)", number_rounded(fabs(percent), fabs(percent) < 100 ? 2 : 3).text,
                             in_units.text)
               : text_copy(in_units.text);
}

static const char *course_text(const BaselineWatch *watch) {
    const int sign = watch->episode.sign;
    const DriftSum sum = sharpest_sum(watch, sign);
    if (watch->inside[sum].sides[sign > 0].sum == 0)
        return "";
    const double slope = cusum_departure(&watch->inside[sum], &reference_limits(watch->reference)[sum], sign).slope;
    return slope == 0 ? "" : slope > 0 ? " rising" : " falling";
}

char *drift_text(const BaselineWatch *watch, bool whole) {
    const Monitor *monitor = watch->monitor;
    const Episode *episode = &watch->episode;
    const Estimate *estimate = &watch->latest;
    const DepartureSize *shift = drift_size(watch);
    const char *name = plain_name(monitor, monitor->site->tags.items[monitor->config->target].name);
    const bool was = episode->recovering || !(episode->sign * departure_amount(shift) > 0);
    AUTO_FREE char *size = was ? size_text(monitor, watch->announced.amount, watch->announced.percent)
                               : size_text(monitor, departure_amount(shift), departure_percent(shift));
    AUTO_FREE char *finding =
        text_format("%s %s%s %s normal", name, was ? "was " : "", size, episode->sign > 0 ? "above" : "below");
    if (episode->recovering)
        return text_format("%s, and has been normal for %s of running", finding, duration_text(episode->calm).text);
    if (!whole || isnan(estimate->value))
        return TAKE(finding);
    const bool has_main = watch->main_input != NONE;
    return text_format("%s%s%s,%s for %s; measured %s, normal %s to %s%s", finding, has_main ? " for this " : "",
                       has_main ? plain_name(monitor, monitor->config->inputs.items[watch->main_input].name) : "",
                       course_text(watch), duration_text(monitor->now - episode->since).text,
                       amount_text(monitor, estimate->measured).text, number_rounded(estimate->low, 3).text,
                       number_rounded(estimate->high, 3).text, watch->guessing ? ", with a missing input guessed" : "");
}
