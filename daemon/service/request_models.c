/* Putting a stored set of models to work by hand. */
#include "daemon/service/requests.h"
#include "daemon/store/rounds.h"

/* How a rollback's reason starts. The next rollback reads it, to go further back instead of to and fro. */
#define BACK_TO_MODEL "back to model %d"

typedef struct {
    size_t monitor;
    const char *name;
    StoredRounds rounds;
    const StoredRound *chosen;
    ModelSet *set;
    Verdict verdict;
    char reason[sizeof((Round){0}).reason];
} Activation;

typedef Status Chooser(const ClientRequest *request, Activation *activation, Error *error);

/* The activation with the highest number up to `most`, or NULL. */
static const StoredRound *activation_up_to(const Activation *activation, int64_t most) {
    for (size_t i = activation->rounds.count; i-- > 0;) {
        const StoredRound *stored = &activation->rounds.items[i];
        if (stored->round.model && stored->round.model <= most)
            return stored;
    }
    return NULL;
}

static const StoredRound *first_activation_of_set(const Activation *activation, const StoredRound *stored) {
    int origin;
    while (stored && stored->round.verdict == VERDICT_ROLLED_BACK &&
           sscanf(stored->round.reason, BACK_TO_MODEL, &origin) == 1 && origin < stored->round.model)
        stored = activation_up_to(activation, origin);
    return stored;
}

static Status choose_earlier(const ClientRequest *request, Activation *activation, Error *error) {
    const StoredRound *in_use = activation_up_to(activation, INT64_MAX);
    const StoredRound *origin = first_activation_of_set(activation, in_use);
    const int64_t asked = json_get_integer(request->members, "model", 0);
    if (!origin)
        return refuse(error, "%s has no models yet", activation->name);
    const StoredRound *chosen = activation_up_to(activation, asked ? asked : origin->round.model - 1);
    if (asked && (!chosen || chosen->round.model != asked))
        return refuse(error, "%s has no model %jd; the latest is %d", activation->name, (intmax_t)asked,
                      in_use->round.model);
    if (!chosen)
        return refuse(error, "%s uses its first models, so there is nothing to go back to", activation->name);
    if (chosen == in_use)
        return refuse(error, "model %d of %s is in use already", chosen->round.model, activation->name);
    activation->chosen = chosen;
    activation->verdict = VERDICT_ROLLED_BACK;
    snprintf(activation->reason, sizeof activation->reason, BACK_TO_MODEL, chosen->round.model);
    return OK;
}

static Status choose_awaiting(const ClientRequest *request, Activation *activation, Error *error) {
    (void)request;
    for (size_t i = activation->rounds.count; i-- > 0 && !activation->rounds.items[i].round.model;) {
        const StoredRound *stored = &activation->rounds.items[i];
        if (stored->round.verdict == VERDICT_AWAITING) {
            activation->chosen = stored;
            activation->verdict = VERDICT_APPROVED;
            snprintf(activation->reason, sizeof activation->reason, "trained at %s",
                     time_iso(time_floor(stored->round.time, SECOND)).text);
            return OK;
        }
    }
    return refuse(error, "no models of %s await approval", activation->name);
}

static Status activate(ClientRequest *request, void *argument, Error *error) {
    const Activation *activation = argument;
    Service *service = request->service;
    const char *why = json_get_text(request->members, "reason");
    AUTO_FREE char *reason = text_format("%s, by %s%s%s", activation->reason, json_get_text(request->members, "author"),
                                         why ? ": " : "", why ? why : "");
    return engine_activate(service->engine, service_stamp(service), activation->monitor, activation->set,
                           activation->verdict, reason, error);
}

static Status choose_and_activate(ClientRequest *request, Chooser *choose, Activation *activation, Error *error) {
    Service *service = request->service;
    AUTO(Store) store = NULL;
    StoredRound in_use;
    TRY(request_monitor(request, &activation->monitor, error));
    activation->name = service->site->config->monitors.items[activation->monitor].name;
    TRY(error_context(store_writer_flush(service->writer, error), error, "nothing was changed"));
    TRY(store_open(service->state_dir, STORE_READ, &store, error));
    TRY(store_rounds(store, activation->name, NO_TIME, NEVER, &activation->rounds, error));
    TRY(choose(request, activation, error));
    TRY(store_round_set(store, activation->chosen->id, &activation->set, error));
    if (!activation->set)
        return refuse(error, "the store does not hold those models");
    AUTO_STANDING standing = {0};
    TRY(store_monitor_standing(store, activation->name, &standing, error));
    /* The engine refuses a set that was made for other inputs. */
    if (text_equal(standing.definition, activation->set->definition))
        model_set_prepare(activation->set);
    TRY(request_on_engine(request, activate, activation, error));
    TRY(request_confirm(request, error));
    TRY(store_round_in_use(store, activation->name, NEVER, &in_use, error));
    json_object_set_new(request->result, "model", json_integer(in_use.round.model));
    request_say(request,
                text_format("%s now uses model %d (%s).%s", activation->name, in_use.round.model, activation->reason,
                            activation->verdict == VERDICT_ROLLED_BACK
                                ? " Unless it is pinned, the next retraining may replace it."
                                : ""));
    return OK;
}

static Status activate_chosen(ClientRequest *request, Chooser *choose, Error *error) {
    Activation activation = {0};
    const Status status = choose_and_activate(request, choose, &activation, error);
    model_set_release(activation.set);
    free(activation.rounds.items);
    return status;
}

Status request_approve(ClientRequest *request, Error *error) {
    return activate_chosen(request, choose_awaiting, error);
}

Status request_rollback(ClientRequest *request, Error *error) {
    return activate_chosen(request, choose_earlier, error);
}
