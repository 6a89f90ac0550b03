/* Following the wall clock through its steps. Each one moves what a wrong clock recorded, and starts the engine afresh.
 */
#include "base/wall_clock.h"
#include "daemon/service/requests.h"
#include "daemon/store/notes.h"

/* Setting more than this aside is never what someone means. */
#define MOST_SET_ASIDE (7 * DAY)

typedef struct {
    TimeShift shift;
    Time now;
    const char *author;
    ClockMemory memory; /* afterwards */
    char *done;
} Move;

static Status move_record(void *context, Store *store, Error *error) {
    Move *move = context;
    const TimeShift shift = move->shift;
    bool set_aside = false;
    if (shift.from != NEVER)
        TRY(store_retime(store, &(TimeShifts){&move->shift, 1, 1}, RETIME_OWN, &set_aside, error));
    AUTO_FREE char *moved = shift.from < move->now ? text_format("; what was recorded from %s on moved with it",
                                                                 time_local(shift.from + shift.by).text)
                                                   : text_copy("");
    move->done = text_format(
        "the clock was set %s by %s%s%s", shift.by > 0 ? "forward" : "back", duration_text(llabs(shift.by)).text, moved,
        set_aside ? "; what was in the way is set aside: `millwatch export samples --set-aside` has it" : "");
    const Time now = move->now + shift.by;
    TRY(store_clock_memory_keep(store, &move->memory, error));
    return store_note_add(
        store, &(Note){.time = now, .entered = now, .kind = NOTE_CLOCK, .text = move->done, .author = move->author},
        NULL, error);
}

static Status follow_step(Service *service, TimeShift shift, const char *author, char **done, Error *error) {
    LiveClock stepped = service->clock;
    live_clock_step(&stepped, shift);
    Move move = {shift, service->clock.last, author, live_clock_memory(&stepped), NULL};
    engine_save(service->engine);
    const Status status = service_run_on_store(service, move_record, &move, error);
    AUTO_FREE char *said = move.done;
    TRY(status);
    live_clock_step(&service->clock, shift);
    service->started += shift.from <= service->started ? shift.by : 0;
    service->judged_error = 0;
    free(TAKE(service->clock_trouble));
    journal_note(service->journal, LOG_NOTICE, "%s", said);
    service_resume(service);
    if (done)
        *done = TAKE(said);
    return OK;
}

static Status keep_memory(void *memory, Store *store, Error *error) {
    return store_clock_memory_keep(store, memory, error);
}

static Status remember_clock(Service *service, Error *error) {
    ClockMemory memory = live_clock_memory(&service->clock);
    return service_run_on_store(service, keep_memory, &memory, error);
}

typedef struct {
    LiveClock *clock;
    Time last;
    ClockMemory memory;
} ClockStart;

/* No stop soon after a move back is as long as a week or more, so then the clock was set right again meanwhile. */
static Status move_forward_again(ClockStart *start, Store *store, Error *error) {
    const TimeShift undone = start->memory.undone;
    if (-undone.by <= MOST_SET_ASIDE || start->last - undone.from > MOST_SET_ASIDE ||
        wall_clock_now() - start->last < -undone.by)
        return OK;
    Move move = {{.from = undone.from, .by = -undone.by}, start->last, .memory = {.guessed_from = NO_TIME}};
    const Status status = move_record(&move, store, error);
    free(move.done);
    start->last -= undone.by;
    start->memory = move.memory;
    return status;
}

/* The count of an earlier boot is lost, and with it the only measure of how early its times are. */
static Status doubt_guess(const ClockStart *start, Store *store, Error *error) {
    AUTO_FREE char *text =
        text_format("what is stored from %s to %s was recorded while the clock was wrong, and the PC "
                    "restarted before it was set, so those times are too early by an unknown amount",
                    time_local(start->memory.guessed_from).text, time_local(start->last).text);
    return store_note_add(
        store, &(Note){.time = start->memory.guessed_from, .entered = start->last, .kind = NOTE_DOUBT, .text = text},
        NULL, error);
}

static Status start_clock(void *context, Store *store, Error *error) {
    ClockStart *start = context;
    TRY(store_last_time(store, &start->last, error));
    TRY(store_clock_memory(store, &start->memory, error));
    TRY(move_forward_again(start, store, error));
    *start->clock = live_clock_start(start->last, &start->memory);
    if (start->memory.guessed_from != NO_TIME && start->memory.guessed_from != start->clock->guessed_from)
        TRY(doubt_guess(start, store, error));
    const ClockMemory memory = live_clock_memory(start->clock);
    return store_clock_memory_keep(store, &memory, error);
}

Status service_start_clock(Service *service, Error *error) {
    TRY(service_run_on_store(service, start_clock, &(ClockStart){.clock = &service->clock}, error));
    service->started = service_stamp(service);
    return OK;
}

static Status judge(Service *service, Duration wall_error, ClockStep *step, Error *error) {
    RecordGap gap = {NO_TIME, 0};
    if (wall_error < 0) {
        AUTO(Store) store = NULL;
        TRY(store_writer_flush(service->writer, error));
        TRY(store_open(service->state_dir, STORE_READ, &store, error));
        TRY(store_latest_gap(store, clock_step_gap(wall_error), &gap, error));
    }
    *step = clock_step_judge(&service->clock, service_stamp(service), wall_error, gap);
    return OK;
}

static void set_trouble(Service *service, char *trouble) {
    free(service->clock_trouble);
    service->clock_trouble = trouble;
    engine_system(service->engine, service_stamp(service), "clock", trouble);
}

static char *behind_text(const Service *service, TimeShift shift) {
    AUTO_FREE char *proposal =
        shift.from < service->clock.last
            ? text_format("moves the record from %s on back by that", time_local(shift.from).text)
            : text_copy("sets that much of the record aside");
    return text_format(
        "the clock reads %s, which is %s behind the record, so the service counts the time by itself. If "
        "the clock is wrong, set it. If it is right, `millwatch settle --clock` %s",
        time_local(wall_clock_now()).text, duration_text(-shift.by).text, proposal);
}

static void follow(Service *service, Duration wall_error) {
    ClockStep step;
    Error error;
    if (judge(service, wall_error, &step, &error) != OK ||
        (step.certain && follow_step(service, step.shift, NULL, NULL, &error) != OK))
        set_trouble(service, text_format("the clock was set, and the record cannot follow it: %s", error.message));
    else if (!step.certain)
        set_trouble(service, behind_text(service, step.shift));
    service->judged_error = service->clock_trouble ? wall_error : 0;
}

void service_follow_wall_clock(Service *service) {
    /* With no `timezone`, this takes up a change of the system's zone. */
    zone_refresh();
    const Duration wall_error = live_clock_error(&service->clock);
    const bool guessed = service->clock.guessed_from != NO_TIME;
    if (live_clock_slew(&service->clock, wall_error)) {
        Error error;
        if (guessed && remember_clock(service, &error) != OK)
            journal_note(service->journal, LOG_WARNING, "that the clock is right could not be stored: %s",
                         error.message);
        service->judged_error = 0;
        if (service->clock_trouble)
            set_trouble(service, NULL);
        return;
    }
    /* A step waits for the disk, and for a change that a client is making. */
    if (llabs(wall_error - service->judged_error) < SECOND || service->store_trouble ||
        pthread_mutex_trylock(&service->changing) != 0)
        return;
    follow(service, wall_error);
    pthread_mutex_unlock(&service->changing);
}

static Status close_doubts(void *context, Store *store, Error *error) {
    AUTO_FREE char *doubt = NULL;
    TRY(store_open_note(store, NOTE_DOUBT, &doubt, error));
    if (!doubt)
        return refuse(error, "the clock is not behind the record, so there is nothing to settle");
    return store_accept_notes(store, NOTE_DOUBT, *(const Time *)context, error);
}

static Status accept_doubts(ClientRequest *request, Error *error) {
    Service *service = request->service;
    TRY(service_run_on_store(service, close_doubts, &request->now, error));
    engine_system(service->engine, service_stamp(service), "times", NULL);
    request_say(request,
                text_copy("Settled: the stored times stay as they are, and `millwatch note` keeps the doubt."));
    return OK;
}

static Status accept_clock(ClientRequest *request, void *argument, Error *error) {
    (void)argument;
    Service *service = request->service;
    ClockStep step;
    if (!service->clock_trouble)
        return accept_doubts(request, error);
    TRY(judge(service, live_clock_error(&service->clock), &step, error));
    const Time proposed = step.shift.from;
    step.shift.from = json_get_integer(request->members, "from", proposed);
    if (step.shift.from > service->clock.last)
        return refuse(error, "the record ends at %s", time_local(service->clock.last).text);
    if (-step.shift.by > MOST_SET_ASIDE && (step.shift.from != proposed || proposed == service->clock.last))
        return refuse(error, "that would set %s of the record aside: set the clock, which reads %s",
                      duration_text(-step.shift.by).text, time_local(wall_clock_now()).text);
    AUTO_FREE char *done = NULL;
    TRY(follow_step(service, step.shift, json_get_text(request->members, "author"), &done, error));
    request_say(request, text_format("Settled: %s.", done));
    return OK;
}

Status request_clock(ClientRequest *request, Error *error) {
    TRY(request_on_engine(request, accept_clock, NULL, error));
    return request_confirm(request, error);
}
