#include "daemon/service/trainer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/wall_clock.h"

/* The job and the outcome travel in memory files, so that neither side can block the other. */
typedef struct {
    int job, outcome, errors;
} Streams;

static Status write_json(json_t *taken, int file, Error *error) {
    AUTO(json_t) json = taken;
    AUTO(FILE) stream = fdopen(fcntl(file, F_DUPFD_CLOEXEC, 0), "w");
    if (!stream || json_dumpf(json, stream, JSON_COMPACT) != 0 || fflush(stream) != 0)
        return fail(error, "could not be given its data: %m");
    return OK;
}

static Status read_json(int file, json_t **json, Error *error) {
    AUTO(FILE) stream = lseek(file, 0, SEEK_SET) == 0 ? fdopen(fcntl(file, F_DUPFD_CLOEXEC, 0), "r") : NULL;
    json_error_t mistake;
    if (!stream)
        return fail(error, "left nothing to read: %m");
    *json = json_loadf(stream, 0, &mistake);
    return *json ? OK : fail(error, "left unreadable data: %s", mistake.text);
}

/* By /proc/self/exe the child is this very program, even after an upgrade has replaced its file. */
static Status spawn(Streams streams, const TrainerConfig *limits, pid_t *child, Error *error) {
    char name[] = "millwatchd", argument[] = TRAINER_ARGUMENT;
    AUTO_FREE char *memory = text_format("%jd", (intmax_t)limits->max_memory_bytes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, streams.job, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams.outcome, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    const int cause =
        posix_spawn(child, "/proc/self/exe", &actions, NULL, (char *[]){name, argument, memory, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = cause;
    return cause ? fail(error, "could not be started: %m") : OK;
}

/* Keeps the start of what the child says. Its end of the pipe closes as it exits. */
static Status read_errors(int pipe_end, int cancel, Duration timeout, Error *said, Error *error) {
    struct pollfd watched[] = {{.fd = pipe_end, .events = POLLIN}, {.fd = cancel, .events = POLLIN}};
    const Time deadline = boot_clock_now() + timeout;
    size_t used = 0;
    for (Duration left; (left = deadline - boot_clock_now()) > 0;) {
        if (poll(watched, COUNT_OF(watched), (int)(MIN(left, HOUR) / MILLISECOND) + 1) <= 0)
            continue;
        if (watched[1].revents)
            return fail(error, "was cancelled");
        char bytes[512];
        const ssize_t got = read(pipe_end, bytes, sizeof bytes);
        if (got <= 0)
            return OK;
        const size_t kept = MIN((size_t)got, sizeof said->message - 1 - used);
        memcpy(said->message + used, bytes, kept);
        used += kept;
    }
    return fail(error, "was stopped after %s, the limit that trainer.timeout sets", duration_text(timeout).text);
}

static Status judge_exit(int ending, const char *said, const TrainerConfig *limits, Error *error) {
    if (strstr(said, "out of memory"))
        return fail(error, "ran out of memory; trainer.max_memory allows it %s MB",
                    number_rounded((double)limits->max_memory_bytes / 0x1p20, 3).text);
    if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL)
        return fail(error, "was killed, perhaps because the machine ran out of memory");
    if (WIFSIGNALED(ending))
        return fail(error, "crashed: %s", sigdescr_np(WTERMSIG(ending)));
    if (WEXITSTATUS(ending) != 0)
        return fail(error, "ended with status %d: %.*s", WEXITSTATUS(ending), (int)strcspn(said, "\n"), said);
    return OK;
}

static Status run_child(int job, int outcome, const TrainerConfig *limits, int cancel, Error *error) {
    int ends[2], ending = 0;
    pid_t child;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "could not be started: %m");
    AUTO_CLOSE int errors = ends[0];
    Status status = spawn((Streams){job, outcome, ends[1]}, limits, &child, error);
    close(ends[1]);
    TRY(status);
    Error said = {""};
    status = read_errors(errors, cancel, limits->timeout, &said, error);
    if (status != OK)
        kill(child, SIGKILL);
    waitpid(child, &ending, 0);
    TRY(status);
    return judge_exit(ending, said.message, limits, error);
}

static Status train_in_child(const TrainingJob *job, const TrainerConfig *limits, int cancel, TrainingOutcome *outcome,
                             Error *error) {
    AUTO_CLOSE int job_file = memfd_create("job", MFD_CLOEXEC);
    AUTO_CLOSE int outcome_file = memfd_create("outcome", MFD_CLOEXEC);
    if (job_file < 0 || outcome_file < 0)
        return fail(error, "could not be started: %m");
    TRY(write_json(training_job_to_json(job), job_file, error));
    TRY(run_child(job_file, outcome_file, limits, cancel, error));
    AUTO(json_t) json = NULL;
    TRY(read_json(outcome_file, &json, error));
    return error_context(training_outcome_from_json(json, outcome, error), error, "left unreadable data");
}

TrainingOutcome trainer_run(const TrainingJob *job, const TrainerConfig *limits, int cancel) {
    TrainingOutcome outcome;
    Error error;
    if (train_in_child(job, limits, cancel, &outcome, &error) == OK)
        return outcome;
    AUTO_FREE char *reason = text_format("the trainer %s", error.message);
    return training_failure(reason);
}

/* The limit is on top of what the process has mapped before it starts to work. */
static Status cap_memory(int64_t bytes, Error *error) {
    AUTO(FILE) sizes = fopen("/proc/self/statm", "re");
    unsigned long data_pages;
    if (!sizes || fscanf(sizes, "%*u %*u %*u %*u %*u %lu", &data_pages) != 1)
        return fail(error, "cannot read /proc/self/statm: %m");
    const rlim_t limit = data_pages * (rlim_t)getpagesize() + (rlim_t)bytes;
    /* EPERM: a lower limit is in force already. */
    if (setrlimit(RLIMIT_DATA, &(struct rlimit){limit, limit}) != 0 && errno != EPERM)
        return fail(error, "cannot limit its memory: %m");
    return OK;
}

/* The child yields the processor and, if the machine runs short, is the first to give up its memory. */
static void lower_priority(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "millwatch-train");
    thread_set_pace(PACE_PATIENT);
    AUTO(FILE) score = fopen("/proc/self/oom_score_adj", "we");
    if (score)
        fputs("1000", score);
}

static Status read_job(TrainingJob **job, Error *error) {
    AUTO(json_t) json = NULL;
    TRY(read_json(STDIN_FILENO, &json, error));
    return training_job_from_json(json, job, error);
}

Status trainer_main(int64_t max_memory_bytes, Error *error) {
    lower_priority();
    TRY(cap_memory(max_memory_bytes, error));
    AUTO(TrainingJob) job = NULL;
    TRY(read_job(&job, error));
    const TrainingOutcome outcome = training_run(job);
    json_t *json = training_outcome_to_json(&outcome);
    model_set_release(outcome.set);
    return write_json(json, STDOUT_FILENO, error);
}
