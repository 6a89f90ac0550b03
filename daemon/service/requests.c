#include "daemon/service/requests.h"

#include <semaphore.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "daemon/service/request_form.h"

#define PATIENCE_WITH_OTHERS (20 * SECOND)

/* A step that a client's thread waits for. */
typedef struct {
    ClientRequest *request;
    RequestStep *step;
    void *argument;
    Status status;
    Error *error;
} EngineCall;

static void run_step(void *argument) {
    EngineCall *call = argument;
    call->status = call->step(call->request, call->argument, call->error);
}

Status request_on_engine(ClientRequest *request, RequestStep *step, void *argument, Error *error) {
    EngineCall call = {.request = request, .step = step, .argument = argument, .error = error};
    mailbox_call(request->service->inbox, run_step, &call);
    return call.status;
}

typedef struct {
    Service *service;
    StoreWork *work;
    void (*stored)(Service *service, void *argument);
    void *argument;
    Status status;
    Error *error;
    sem_t done;
} Commit;

static Status commit_work(void *context, Store *store, Error *error) {
    const Commit *commit = context;
    return commit->work(commit->argument, store, error);
}

static void commit_done(void *context, Status status, const Error *error) {
    Commit *commit = context;
    commit->status = status;
    if (status != OK)
        *commit->error = *error;
    else if (commit->stored)
        commit->stored(commit->service, commit->argument);
    sem_post(&commit->done);
}

static void commit_start(void *argument) {
    Commit *commit = argument;
    store_writer_confirm(commit->service->writer, commit->work ? commit_work : NULL, commit_done, commit);
}

Status request_commit(ClientRequest *request, StoreWork *work, void (*stored)(Service *service, void *argument),
                      void *argument, Error *error) {
    Commit commit = {.service = request->service, .work = work, .stored = stored, .argument = argument, .error = error};
    sem_init(&commit.done, 0, 0);
    mailbox_post(request->service->inbox, commit_start, &commit);
    while (sem_wait(&commit.done) != 0)
        continue;
    sem_destroy(&commit.done);
    return commit.status;
}

Status request_confirm(ClientRequest *request, Error *error) {
    return error_context(request_commit(request, NULL, NULL, NULL, error), error,
                         "this is in effect, but would not survive a restart until the store can be written again");
}

Status request_monitor(const ClientRequest *request, size_t *monitor, Error *error) {
    const char *name = json_get_text(request->members, "monitor");
    *monitor = config_find_monitor(request->service->site->config, name);
    return *monitor == NONE ? refuse(error, "no monitor is called '%s'; 'millwatch status' lists them", name) : OK;
}

void request_say(ClientRequest *request, char *message) {
    json_object_set_new(request->result, "message", json_from_text(message));
    free(message);
}

/* While the service only guesses the date, a time of day could be any day's. */
static Status read_clock(ClientRequest *request, void *argument, Error *error) {
    (void)argument;
    Service *service = request->service;
    const char *at = json_get_text(request->members, "at");
    service_follow_wall_clock(service);
    request->now = MAX(live_clock_now(&service->clock), service->clock.last);
    if (service->clock.guessed_from != NO_TIME && at && strchr(at, ':') && !strchr(at, '-'))
        return refuse(
            error,
            "the PC's clock is wrong, so the date of '%.20s' is not known: set the clock, or give the time as in -3h",
            at);
    return OK;
}

/* A true time may well be later than the service's guess. */
static Status check_against_guess(ClientRequest *request, void *argument, Error *error) {
    (void)argument;
    if (request->service->clock.guessed_from == NO_TIME)
        return OK;
    return refuse(error,
                  "the PC's clock is wrong, so %s cannot be placed in the record yet: set the clock, or give the "
                  "time as in -3h",
                  time_local(json_get_integer(request->members, "at", 0)).text);
}

static Status ask_engine(ClientRequest *request, void *argument, Error *error) {
    (void)argument;
    Service *service = request->service;
    AUTO(json_t) reply = NULL;
    /* The engine may keep parts of either, and Jansson's values are not for two threads at once. */
    AUTO(json_t) members = json_deep_copy(request->members);
    if (text_equal(json_get_text(members, "command"), "status")) {
        json_decref(request->result);
        request->result = service_status(service);
        if (!json_is_false(json_object_get(members, "tags")))
            request->tags = tag_readings_take(service->site, service->engine);
        return OK;
    }
    TRY(engine_request(service->engine, service_stamp(service), members, &reply, error));
    json_decref(request->result);
    request->result = json_deep_copy(reply);
    return OK;
}

static bool only_reads(const json_t *members) {
    static const char *const queries[] = {"status", "exclusions", "advise"};
    return text_find(json_get_text(members, "command"), queries, COUNT_OF(queries)) != NONE ||
           text_equal(json_get_text(members, "action"), "show");
}

static Status pass_on(ClientRequest *request, Error *error) {
    if (text_equal(json_get_text(request->members, "command"), "flush"))
        return store_writer_flush(request->service->writer, error);
    TRY(request_on_engine(request, ask_engine, NULL, error));
    return only_reads(request->members) ? OK : request_confirm(request, error);
}

typedef Status Handler(ClientRequest *request, Error *error);

static Handler *own_handler(const char *command) {
    static const struct {
        const char *command;
        Handler *handle;
    } handlers[] = {{"lab_add", request_lab_add},
                    {"lab_correct", request_lab_correct},
                    {"lab_withdraw", request_lab_withdraw},
                    {"lab_confirm", request_lab_confirm},
                    {"lab_refresh", request_lab_refresh},
                    {"approve", request_approve},
                    {"rollback", request_rollback},
                    {"settle_clock", request_clock},
                    {"note", request_note},
                    {"reload", request_reload},
                    {"refresh", request_refresh}};
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (text_equal(handlers[i].command, command))
            return handlers[i].handle;
    return NULL;
}

static Status answer(ClientRequest *request, const char *account, Handler *handle, Error *error) {
    TRY(request_on_engine(request, read_clock, NULL, error));
    TRY(request_normalize(request->members, account, request->now, error));
    if (json_get_integer(request->members, "at", NO_TIME) > request->now)
        TRY(request_on_engine(request, check_against_guess, NULL, error));
    return handle(request, error);
}

static Status answer_alone(ClientRequest *request, const char *account, Handler *handle, Error *error) {
    /* A step of the clock cannot be followed once the lock is held. */
    TRY(request_on_engine(request, read_clock, NULL, error));
    /* A timed lock would go by the wall clock, whose steps are followed under this very lock. */
    const Time deadline = boot_clock_now() + PATIENCE_WITH_OTHERS;
    for (; pthread_mutex_trylock(&request->service->changing) != 0; usleep(MILLISECOND))
        if (boot_clock_now() > deadline)
            return fail(error, "nothing was changed, as an earlier change is still waiting for the disk");
    const Status status = answer(request, account, handle, error);
    pthread_mutex_unlock(&request->service->changing);
    return status;
}

Status request_handle(void *service, json_t *request, const char *account, ControlResult *made, Error *error) {
    ClientRequest client = {.service = service, .members = request, .result = json_object()};
    Handler *own = own_handler(json_get_text(request, "command"));
    const Status status = own ? answer_alone(&client, account, own, error) : answer(&client, account, pass_on, error);
    *made = (ControlResult){client.result, client.tags};
    return status;
}
