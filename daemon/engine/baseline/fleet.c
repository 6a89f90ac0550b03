#include "daemon/engine/baseline/fleet.h"

#include <math.h>

#include "daemon/engine/baseline/state.h"
#include "daemon/engine/watch/words.h"
#include "models/statistics.h"

enum { FEWEST_SISTERS = 3, MOST_NAMED = 4 };

/* A sister that has not been judged for this long has no say. */
static const Duration SISTER_SILENCE = HOUR;

/* In units of the scatter. Whatever all sisters show beyond this is a fault of them all. */
static const double MOST_SHARED = 4;

/* Noise makes the least of several departures understate what they share, by up to this factor. */
static const double NOISE_ALLOWED = 1.5;

/* An episode that opens later than this after its machine's first is news of its own. */
static const Duration SAME_FAULT = DAY;

typedef struct {
    ARRAY(BaselineWatch *) members;
    double shared; /* of sisters */
} Group;

typedef ARRAY(Group *) Groups;

struct Fleet {
    Group all;
    Groups machines, families;
    Group **machine_of, **family_of; /* for each monitor; NULL for a lab's */
};

Fleet *fleet_create(const Config *config) {
    const Fleet fleet = {.machine_of = NEW(Group *, config->monitors.count),
                         .family_of = NEW(Group *, config->monitors.count)};
    return COPY(&fleet, 1);
}

static void groups_free(Groups *groups) {
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i]->members.items);
        free(groups->items[i]);
    }
    free(groups->items);
}

void fleet_destroy(Fleet *fleet) {
    groups_free(&fleet->machines);
    groups_free(&fleet->families);
    free(fleet->all.members.items);
    free(fleet->machine_of);
    free(fleet->family_of);
    free(fleet);
}

static bool reads_tag(const MonitorConfig *monitor, size_t tag) {
    bool reads = monitor->target == tag;
    for (size_t i = 0; i < monitor->inputs.count; i++)
        reads |= monitor->inputs.items[i].tag == tag;
    return reads;
}

/* A machine is a line. Without lines, it is the monitors that read each other's targets. */
static bool same_machine(const Monitor *a, const Monitor *b) {
    return a->config->line == b->config->line && (a->config->line != NONE || reads_tag(a->config, b->config->target) ||
                                                  reads_tag(b->config, a->config->target));
}

/* As a template makes them: on different lines, with the same name and inputs. */
static bool are_sisters(const Monitor *a, const Monitor *b) {
    const MonitorConfig *one = a->config, *other = b->config;
    bool same = one->line != NONE && other->line != NONE && one->line != other->line &&
                one->inputs.count == other->inputs.count &&
                text_equal(plain_name(a, one->name), plain_name(b, other->name));
    for (size_t i = 0; same && i < one->inputs.count; i++)
        same = text_equal(plain_name(a, one->inputs.items[i].name), plain_name(b, other->inputs.items[i].name));
    return same;
}

static Group *join(Groups *groups, BaselineWatch *watch, bool (*belong)(const Monitor *, const Monitor *)) {
    size_t found = 0;
    while (found < groups->count && !belong(groups->items[found]->members.items[0]->monitor, watch->monitor))
        found++;
    if (found == groups->count)
        PUSH(*groups, NEW(Group, 1));
    PUSH(groups->items[found]->members, watch);
    return groups->items[found];
}

void fleet_join(BaselineWatch *watch) {
    Fleet *fleet = watch->monitor->fleet;
    PUSH(fleet->all.members, watch);
    fleet->machine_of[watch->monitor->index] = join(&fleet->machines, watch, same_machine);
    fleet->family_of[watch->monitor->index] = join(&fleet->families, watch, are_sisters);
}

static const Group *machine_of(const BaselineWatch *watch) {
    return watch->monitor->fleet->machine_of[watch->monitor->index];
}

static const Group *family_of(const BaselineWatch *watch) {
    return watch->monitor->fleet->family_of[watch->monitor->index];
}

/* The member whose alert stands, or NULL. */
static BaselineWatch *holder_of(const Group *machine) {
    for (size_t i = 0; i < machine->members.count; i++)
        if (alert_is_open(machine->members.items[i]->drift))
            return machine->members.items[i];
    return NULL;
}

bool fleet_has_alert(const BaselineWatch *watch) {
    return holder_of(machine_of(watch)) != NULL;
}

bool fleet_is_alerting(const BaselineWatch *watch) {
    const Group *machine = machine_of(watch);
    for (size_t i = 0; i < machine->members.count; i++) {
        const BaselineWatch *member = machine->members.items[i];
        if (alert_is_open(member->drift) || alert_is_open(member->limit.alert) ||
            (member != watch && alert_is_open(member->novelty.alert)))
            return true;
    }
    return false;
}

bool fleet_is_past_a_limit(const BaselineWatch *watch) {
    const Group *machine = machine_of(watch);
    for (size_t i = 0; i < machine->members.count; i++)
        if (alert_is_open(machine->members.items[i]->limit.alert))
            return true;
    return false;
}

/* How far it stands out from its own noise; under zero without an episode. */
static double telling(const BaselineWatch *watch) {
    if (!watch->episode.sign)
        return -1;
    return watch->episode.recovering ? 0 : fmax(watch->episode.sign * departure_in_scatters(drift_size(watch)), 0);
}

static int compare_telling(const void *left, const void *right) {
    const BaselineWatch *a = *(BaselineWatch *const *)left, *b = *(BaselineWatch *const *)right;
    if (telling(a) != telling(b))
        return telling(a) < telling(b) ? 1 : -1;
    return a->monitor->index > b->monitor->index ? 1 : -1;
}

static size_t episodes_of(const Group *machine) {
    size_t count = 0;
    for (size_t i = 0; i < machine->members.count; i++)
        count += machine->members.items[i]->episode.sign != 0;
    return count;
}

static BaselineWatch *most_telling(const Group *machine) {
    BaselineWatch *best = machine->members.items[0];
    for (size_t i = 1; i < machine->members.count; i++)
        best = compare_telling(&machine->members.items[i], &best) < 0 ? machine->members.items[i] : best;
    return best;
}

static void describe(const Group *machine, Alert *alert, Time now) {
    AUTO_FREE BaselineWatch **order = COPY(machine->members.items, machine->members.count);
    qsort(order, machine->members.count, sizeof *order, compare_telling);
    const size_t count = episodes_of(machine);
    AUTO_FREE char *text = drift_text(order[0], true);
    for (size_t i = 1; i < MIN(count, MOST_NAMED + 1); i++) {
        AUTO_FREE char *earlier = text;
        AUTO_FREE char *next = i < MOST_NAMED ? drift_text(order[i], false) : text_format("%zu more", count - i);
        text = text_format("%s%s %s", earlier, i == 1 ? ". Also" : ";", next);
    }
    const Estimate *estimate = &order[0]->latest;
    alert_describe(alert, now,
                   &(AlertDetails){text, estimate->product, estimate->measured,
                                   order[0]->episode.sign > 0 ? estimate->high : estimate->low, estimate->model,
                                   order[0]->episode.since});
}

/* What a machine's episodes add up to at this tick. */
typedef struct {
    int urgency;
    bool recovering; /* all of them */
    bool worse, eased;
} Standing;

static Standing take_news(const Group *machine, const BaselineWatch *holder, Time now) {
    Standing standing = {.recovering = true};
    const bool is_old = holder && now - alert_since(holder->drift) > SAME_FAULT;
    for (size_t i = 0; i < machine->members.count; i++) {
        BaselineWatch *member = machine->members.items[i];
        standing.urgency = MAX(standing.urgency, member->episode.urgency);
        standing.recovering &= !member->episode.sign || member->episode.recovering;
        standing.eased |= member->news == EPISODE_RECOVERING;
        standing.worse |= member->news == EPISODE_OPENED && is_old;
        standing.worse |= member->news == EPISODE_ESCALATED && member == most_telling(machine);
        member->news = EPISODE_UNCHANGED;
    }
    return standing;
}

/* The alert takes its subject and its action from the first member, so that waits briefly for a more telling one. */
static bool should_wait(const Group *machine, const BaselineWatch *first, Time now) {
    bool waits = false;
    for (size_t i = 0; i < machine->members.count; i++)
        waits |=
            !machine->members.items[i]->episode.sign && drift_suspicion(machine->members.items[i]) > telling(first);
    return waits && now - first->episode.opened < reference_briefest(first->reference);
}

static void report_machine(const Group *machine, Time now) {
    BaselineWatch *holder = holder_of(machine);
    const Standing standing = take_news(machine, holder, now);
    BaselineWatch *speaker = !episodes_of(machine) ? NULL : holder ? holder : most_telling(machine);

    if (speaker && !holder && !alert_is_pending(speaker->drift) && should_wait(machine, speaker, now))
        return;

    /* While the on delay runs, the member that began it goes on. */
    for (size_t i = 0; speaker && !holder && i < machine->members.count; i++)
        if (alert_is_pending(machine->members.items[i]->drift))
            speaker = machine->members.items[i];
    for (size_t i = 0; i < machine->members.count; i++)
        if (machine->members.items[i] != speaker)
            alert_report(machine->members.items[i]->drift, now, CONDITION_ABSENT, NAN);
    if (!speaker)
        return;
    const bool has_news = standing.worse || (standing.eased && standing.recovering);
    const Estimate *latest = &most_telling(machine)->latest;
    if (has_news || !holder || (!isnan(latest->value) && alert_wants_details(speaker->drift, now)))
        describe(machine, speaker->drift, now);
    alert_grade(speaker->drift, standing.urgency, standing.recovering);
    alert_report(speaker->drift, now, CONDITION_PRESENT, isnan(latest->value) ? (double)NAN : latest->measured);
    if (holder && has_news)
        alert_tell(speaker->drift, now, standing.worse ? CHANGE_ESCALATED : CHANGE_RECOVERING);
}

size_t fleet_episode_closed(const BaselineWatch *watch, const char *why) {
    const Group *machine = machine_of(watch);
    const size_t left = episodes_of(machine);
    const BaselineWatch *holder = holder_of(machine);
    if (left && holder)
        describe(machine, holder->drift, watch->monitor->now);
    for (size_t i = 0; !left && i < machine->members.count; i++)
        alert_end(machine->members.items[i]->drift, watch->monitor->now, why);
    return left;
}

static bool has_a_say(const BaselineWatch *sister, Time now) {
    return !sister->episode.sign && sister->judged >= now - MAX(SISTER_SILENCE, 2 * sister->monitor->config->period);
}

/* Their median, as far as two thirds of them bear it out, so that a fault on some of them hides nothing. */
static double shared_by(const Group *family, Time now) {
    if (family->members.count < FEWEST_SISTERS)
        return 0;
    AUTO_FREE double *departures = NEW(double, family->members.count);
    size_t count = 0;
    for (size_t i = 0; i < family->members.count; i++)
        if (has_a_say(family->members.items[i], now))
            departures[count++] = family->members.items[i]->departure;
    if (count < FEWEST_SISTERS)
        return 0;
    sort_numbers(departures, count);
    const size_t others = (count - 1) / 3;
    const double high = CLAMP(NOISE_ALLOWED * departures[others], 0, MOST_SHARED);
    const double low = CLAMP(NOISE_ALLOWED * departures[count - 1 - others], -MOST_SHARED, 0);
    return CLAMP(departures[count / 2], low, high);
}

void fleet_tick(Fleet *fleet, Time now) {
    for (size_t i = 0; i < fleet->machines.count; i++)
        report_machine(fleet->machines.items[i], now);
    for (size_t i = 0; i < fleet->families.count; i++)
        fleet->families.items[i]->shared = shared_by(fleet->families.items[i], now);
}

double fleet_shared_departure(const BaselineWatch *watch) {
    return family_of(watch)->shared;
}

/* Open episodes by their size, and then the others by their drift sum. */
static double concern(const BaselineWatch *watch) {
    return watch->episode.sign ? 1 + telling(watch) : CLAMP(fmax(drift_evidence(watch), 0), 0, 1);
}

static int compare_concern(const void *left, const void *right) {
    const BaselineWatch *a = *(BaselineWatch *const *)left, *b = *(BaselineWatch *const *)right;
    if (concern(a) != concern(b))
        return concern(a) < concern(b) ? 1 : -1;
    return (a->monitor->index > b->monitor->index) - (a->monitor->index < b->monitor->index);
}

void fleet_status(const BaselineWatch *watch, json_t *summary) {
    const Fleet *fleet = watch->monitor->fleet;
    const BaselineWatch *holder = watch->episode.sign ? holder_of(machine_of(watch)) : NULL;
    json_int_t rank = 1;
    for (size_t i = 0; i < fleet->all.members.count; i++)
        rank += compare_concern(&fleet->all.members.items[i], &watch) < 0;
    json_object_update_new(summary, json_pack("{ss? sI sf sI}", "alert", holder ? holder->monitor->config->name : NULL,
                                              "sisters", (json_int_t)family_of(watch)->members.count - 1, "shared",
                                              family_of(watch)->shared, "rank", rank));
}

Status fleet_list(const Fleet *fleet, json_t *reply, Error *error) {
    const size_t count = fleet->all.members.count;
    if (!count)
        return refuse(error, "no monitor has a measured target");
    AUTO_FREE BaselineWatch **order = COPY(fleet->all.members.items, count);
    qsort(order, count, sizeof *order, compare_concern);
    AUTO_FREE char *lines = NULL;
    json_t *monitors = json_object();
    for (size_t i = 0; i < count; i++) {
        const char *name = order[i]->monitor->config->name;
        AUTO_FREE char *brief = baseline_brief(order[i]), *line = text_format("%2zu. %s: %s", i + 1, name, brief);
        text_append(&lines, "\n", line);
        json_object_set_new(monitors, name, json_pack("{so}", "baseline", baseline_summary(order[i])));
    }
    json_object_set_new(reply, "monitors", monitors);
    json_object_set_new(reply, "message", json_from_text(lines));
    return OK;
}
