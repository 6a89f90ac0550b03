#include "daemon/service/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>
#include <unistd.h>

#include "base/wall_clock.h"
#include "daemon/service/control_server.h"
#include "daemon/service/jobs.h"
#include "daemon/service/lab_folder.h"
#include "daemon/service/links.h"
#include "daemon/service/requests.h"

#define UNUSED __attribute__((unused))
#define SAVE_PERIOD (30 * SECOND)

/* After this long SIGALRM ends a stop that hangs on the disk or the journal. */
enum { SECONDS_TO_STOP = 30 };

DEFINE_AUTO(sd_event, sd_event_unref)
DEFINE_AUTO(sd_event_source, sd_event_source_unref)

typedef struct {
    Service *service;
    Time next_save; /* on the boot clock */
    bool trim_due;
    bool stopping;
} Loop;

static const int signals[] = {SIGTERM, SIGINT, SIGHUP};

void loop_block_signals(void) {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&blocked, signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

static int on_signal(UNUSED sd_event_source *source, const struct signalfd_siginfo *info, void *context) {
    Loop *loop = context;
    if (info->ssi_signo == SIGHUP)
        journal_note(loop->service->journal, LOG_NOTICE,
                     "SIGHUP is ignored: 'millwatch reload' applies a new config, and tells whether that worked");
    else
        loop->stopping = true;
    return 0;
}

static int on_mail(UNUSED sd_event_source *source, UNUSED int descriptor, UNUSED uint32_t events, void *context) {
    mailbox_work(((Loop *)context)->service->inbox);
    return 0;
}

static int on_store_news(UNUSED sd_event_source *source, UNUSED int descriptor, UNUSED uint32_t events, void *context) {
    store_writer_dispatch(((Loop *)context)->service->writer);
    return 0;
}

static void run_due_ticks(Service *service) {
    const Time boot = boot_clock_now();
    /* What was polled before the tick belongs to it. A request in the inbox may step the clock. */
    mailbox_work(service->inbox);
    service_advance(service, boot + service->clock.offset);
}

static int on_tick(UNUSED sd_event_source *source, UNUSED uint64_t due, void *context) {
    run_due_ticks(((Loop *)context)->service);
    return 0;
}

static void report_summary(Service *service) {
    const Config *config = service->site->config;
    sd_notifyf(0, "STATUS=Links up: %zu of %zu. Monitors: %zu. Alerts: %zu.",
               config->links.count - links_down(service->links), config->links.count, config->monitors.count,
               engine_alerts_raised(service->engine));
    service->summary_stale = false;
}

/* A save, and a second later a trim. A trim locks this thread's heap, so on a thread of lower priority it could hold
 * up a tick for as long as that waits for a processor. */
static void do_chore(Loop *loop, Time now) {
    run_due_ticks(loop->service);
    if (loop->trim_due) {
        malloc_trim(0);
    } else {
        engine_save(loop->service->engine);
        loop->next_save = now + SAVE_PERIOD;
    }
    loop->trim_due = !loop->trim_due;
}

static int on_second(sd_event_source *source, UNUSED uint64_t due, void *context) {
    Loop *loop = context;
    Service *service = loop->service;
    const Time now = boot_clock_now();
    service_follow_wall_clock(service);
    store_writer_dispatch(service->writer);
    if (service->summary_stale)
        report_summary(service);
    if (now >= loop->next_save || loop->trim_due)
        do_chore(loop, now);
    /* On Time's whole seconds, where it usually shares a tick's wake-up. */
    const Time next = time_floor(now + service->clock.offset, SECOND) + SECOND;
    sd_event_source_set_time(source, (uint64_t)(next - service->clock.offset));
    return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

static Status check(int result, Error *error) {
    errno = -result;
    return result < 0 ? fail(error, "the event loop failed: %m") : OK;
}

static Status add_sources(sd_event *events, Loop *loop, sd_event_source **tick, Error *error) {
    const Service *service = loop->service;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        TRY(check(sd_event_add_signal(events, NULL, signals[i], on_signal, loop), error));
    TRY(check(sd_event_add_io(events, NULL, mailbox_descriptor(service->inbox), EPOLLIN, on_mail, loop), error));
    TRY(check(sd_event_add_io(events, NULL, store_writer_descriptor(service->writer), EPOLLIN, on_store_news, loop),
              error));
    TRY(check(sd_event_add_time(events, NULL, CLOCK_BOOTTIME, 0, 100 * MILLISECOND, on_second, loop), error));
    TRY(check(sd_event_add_time(events, tick, CLOCK_BOOTTIME, 0, 1, on_tick, loop), error));
    /* sd-event feeds the watchdog between its turns, so a loop that hangs starves it. */
    return check(sd_event_set_watchdog(events, true), error);
}

static Status turn(sd_event *events, sd_event_source *tick, const Service *service, Error *error) {
    const Time due = engine_next_tick(service->engine) - service->clock.offset;
    sd_event_source_set_time(tick, (uint64_t)MAX(due, 0));
    sd_event_source_set_enabled(tick, SD_EVENT_ONESHOT);
    return check(sd_event_run(events, UINT64_MAX), error);
}

Status loop_run(Service *service, Error *error) {
    Loop loop = {.service = service, .next_save = boot_clock_now() + SAVE_PERIOD};
    AUTO(sd_event) events = NULL;
    AUTO(sd_event_source) tick = NULL;
    TRY(check(sd_event_new(&events), error));
    TRY(add_sources(events, &loop, &tick, error));
    AUTO_CLOSE int folder = open(service->state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    ControlServer *server;
    TRY(error_context(control_server_create(folder, request_handle, service, &server, error), error, "%s",
                      service->state_dir));
    journal_note(service->journal, LOG_INFO, "millwatchd " MILLWATCH_VERSION " runs %s", service->config_path);
    sd_notify(0, "READY=1");
    LabFolders *folders = lab_folders_start(service);

    thread_set_pace(PACE_PROMPT);
    Status status = OK;
    while (status == OK && !loop.stopping)
        status = turn(events, tick, service, error);

    alarm(SECONDS_TO_STOP);
    sd_notify(0, "STOPPING=1");
    /* The signal may have reached the trainer too, whose end is then no failure. */
    jobs_drop(service->jobs);
    lab_folders_stop(folders);
    control_server_close(server);
    while (control_server_busy(server)) {
        mailbox_work(service->inbox);
        store_writer_dispatch(service->writer);
        usleep(MILLISECOND);
    }
    control_server_destroy(server);
    return status;
}
