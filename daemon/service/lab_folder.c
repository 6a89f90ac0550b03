#include "daemon/service/lab_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/plain_text.h"
#include "base/wall_clock.h"
#include "daemon/store/log.h"

/* Of the records that say in which state each file was last imported. No monitor can have this name. */
#define OWNER "\tlab files"

#define LOOK_PERIOD (2 * SECOND)
#define FIRST_RETRY (4 * SECOND)
#define LONGEST_RETRY (15 * MINUTE)
#define LONGEST_IMPORT (10 * MINUTE)

/* A file that is still being written fails at first, so only a failure that lasts is told. */
enum { FAILURES_TO_TELL = 3, MAX_FILES_WATCHED = 20000 };

struct LabFolders {
    Service *service;
    pthread_t thread;
    int stop, done; /* readable from then on */
    Site *site;
    json_t *imported; /* by path: the file's state when it was last imported whole */
    json_t *files;    /* by path: {"state", "monitors", "modified", "steady", "tried", "failures", "due", "trouble"} */
    size_t folder_failures;
    char *folder_trouble, *told;
    bool has_told;
};

/* False once the service stops. */
static bool pause_for(const LabFolders *folders, Duration duration) {
    return poll(&(struct pollfd){.fd = folders->stop, .events = POLLIN}, 1, (int)(duration / MILLISECOND)) <= 0;
}

typedef struct {
    Service *service;
    char *path, *text;
} Message;

static void deliver(void *argument) {
    Message *message = argument;
    Service *service = message->service;
    if (message->path)
        store_writer_keep(service->writer, &(Record){OWNER, message->path, message->text, strlen(message->text)});
    else
        engine_system(service->engine, service_stamp(service), "lab_files", message->text);
    free(message->path);
    free(message->text);
    free(message);
}

/* With a path, its imported state; without, what is wrong or NULL. */
static void post(const LabFolders *folders, const char *path, const char *text) {
    const Message message = {folders->service, text_copy(path), text_copy(text)};
    mailbox_post(folders->service->inbox, deliver, COPY(&message, 1));
}

/* Excel's lock files start with ~$, and LibreOffice's with a dot. */
static bool is_sheet(const char *name, const char *pattern) {
    return name[0] != '.' && name[0] != '~' &&
           fnmatch(pattern ? pattern : "*.@(xlsx|xlsm|xls|ods|csv|tsv|txt)", name, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static void note_file(json_t *found, const char *path, const char *monitors) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return;
    AUTO_FREE char *all = text_copy(json_get_text(json_object_get(found, path), "monitors"));
    text_append(&all, ",", monitors);
    AUTO_FREE char *state = text_format("%jd %jd.%09ld %s", (intmax_t)facts.st_size, (intmax_t)facts.st_mtim.tv_sec,
                                        facts.st_mtim.tv_nsec, all);
    json_object_set_new_nocheck(
        found, path,
        json_pack("{ss ss sI}", "state", state, "monitors", all, "modified", (json_int_t)facts.st_mtim.tv_sec));
}

static Status list_sheets(const char *watch, const char *monitors, json_t *found, Error *error) {
    const char *last = strrchr(watch, '/') + 1, *pattern = strpbrk(last, "*?") || is_sheet(last, NULL) ? last : NULL;
    AUTO_FREE char *folder = text_format("%.*s", (int)(pattern ? (size_t)(last - watch) - 1 : strlen(watch)), watch);
    DIR *listing = opendir(folder);
    if (!listing)
        return fail(error, "cannot read the folder %s: %m", folder);
    for (const struct dirent *item; json_object_size(found) <= MAX_FILES_WATCHED && (item = readdir(listing));) {
        AUTO_FREE char *path = text_format("%s%s%s", folder, *last ? "/" : "", item->d_name);
        if (is_sheet(item->d_name, pattern))
            note_file(found, path, monitors);
    }
    closedir(listing);
    if (json_object_size(found) > MAX_FILES_WATCHED)
        return fail(error, "%s is past the limit of %d sheets: move the old ones away", folder, MAX_FILES_WATCHED);
    return OK;
}

static Status list_all(const Config *config, json_t *found, Error *error) {
    AUTO(json_t) watchers = json_object();
    for (const MonitorConfig *monitor = config->monitors.items;
         monitor < config->monitors.items + config->monitors.count; monitor++) {
        if (!monitor->lab.watch)
            continue;
        AUTO_FREE char *names = text_copy(json_get_text(watchers, monitor->lab.watch));
        text_append(&names, ",", monitor->name);
        json_object_set_new_nocheck(watchers, monitor->lab.watch, json_string(names));
    }
    Status status = OK;
    const char *watch;
    json_t *monitors;
    json_object_foreach (watchers, watch, monitors) {
        if (list_sheets(watch, json_string_value(monitors), found, error) != OK)
            status = FAILED;
    }
    return status;
}

static Status spawn_import(const LabFolders *folders, char *lab, bool resaved, int errors, pid_t *child, Error *error) {
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return fail(error, "cannot find the program millwatch: %m");
    AUTO_FREE char *program = text_format("%s/millwatch", dirname(self));
    const char *words[] = {program, "-c", folders->service->config_path, "import", "--watched",
                           "--lab", lab,  resaved ? "--resaved" : NULL,  NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    errno = posix_spawn(child, program, &actions, NULL, (char *const *)words, environ);
    const Status status = errno ? fail(error, "cannot start %s: %m", program) : OK;
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

/* In a child, so that a bad file cannot harm the service, which also never loads the libraries for workbooks. */
static Status import_file(const LabFolders *folders, const char *path, const char *monitors, bool resaved,
                          Error *error) {
    AUTO_FREE char *lab = text_format("%s=%s", monitors, path);
    AUTO_CLOSE int errors = memfd_create("errors", MFD_CLOEXEC);
    pid_t child = 0;
    int ending = 0;
    TRY(spawn_import(folders, lab, resaved, errors, &child, error));
    for (const Time deadline = boot_clock_now() + LONGEST_IMPORT; waitpid(child, &ending, WNOHANG) == 0;)
        if (!pause_for(folders, 20 * MILLISECOND) || boot_clock_now() > deadline) {
            kill(child, SIGKILL);
            waitpid(child, &ending, 0);
            return fail(error, "%s was not read within %s", path, duration_text(LONGEST_IMPORT).text);
        }
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == 0)
        return OK;
    char said[600] = "";
    if (pread(errors, said, sizeof said - 1, 0) <= 0)
        return fail(error, "reading %s crashed", path);
    said[strcspn(said, "\n")] = '\0';
    const char *cause = text_make_plain(said) + (strncmp(said, "millwatch: ", 11) == 0 ? 11 : 0);
    return strstr(cause, path) ? fail(error, "%s", cause) : fail(error, "%s: %s", path, cause);
}

static void try_file(LabFolders *folders, const char *path, json_t *file) {
    const char *state = json_get_text(file, "state");
    const bool resaved = json_object_get(folders->imported, path) || json_get_flag(file, "tried");
    Error error;
    const Status status = import_file(folders, path, json_get_text(file, "monitors"), resaved, &error);
    const int64_t failures = status == OK ? 0 : json_get_integer(file, "failures", 0) + 1;
    json_object_set_new(file, "tried", json_true());
    json_object_set_new(file, "failures", json_integer(failures));
    json_object_set_new(file, "due",
                        json_integer(boot_clock_now() + MIN(FIRST_RETRY << MIN(failures, 20) >> 1, LONGEST_RETRY)));
    if (status != OK) {
        if (failures >= FAILURES_TO_TELL || json_get_text(file, "trouble"))
            json_object_set_new(file, "trouble", json_from_text(error.message));
        return;
    }
    json_object_del(file, "trouble");
    json_object_set_new_nocheck(folders->imported, path, json_string(state));
    post(folders, path, state);
    journal_note(folders->service->journal, LOG_INFO, "imported %s", path);
}

/* Carries over what is known of each file. One is read only once it has stayed the same from one look to the next. */
static void follow_files(LabFolders *folders, json_t *found, bool reloaded) {
    const char *path;
    json_t *file;
    json_object_foreach (found, path, file) {
        json_t *before = json_object_get(folders->files, path);
        const bool steady = text_equal(json_get_text(before, "state"), json_get_text(file, "state"));
        json_object_update_missing(file, before);
        json_object_set_new(file, "steady", json_boolean(steady));
        if (!steady || reloaded) {
            json_object_del(file, "due");
            json_object_del(file, "failures");
        }
    }
    json_decref(folders->files);
    folders->files = json_incref(found);
}

/* The oldest first, so that a later sheet corrects an earlier one. */
static const char *next_due(const LabFolders *folders, Time now) {
    const char *path, *chosen = NULL;
    json_t *file;
    int64_t oldest = INT64_MAX;
    json_object_foreach (folders->files, path, file) {
        if (json_get_flag(file, "steady") && json_get_integer(file, "due", 0) <= now &&
            json_get_integer(file, "modified", 0) < oldest &&
            !text_equal(json_get_text(folders->imported, path), json_get_text(file, "state"))) {
            chosen = path;
            oldest = json_get_integer(file, "modified", 0);
        }
    }
    return chosen;
}

static void tell_trouble(LabFolders *folders) {
    const char *path, *first = folders->folder_trouble;
    json_t *file;
    size_t count = first != NULL;
    bool undecided = folders->folder_failures && !first;
    json_object_foreach (folders->files, path, file) {
        const char *trouble = json_get_text(file, "trouble");
        first = first ? first : trouble;
        count += trouble != NULL;
        undecided |= !text_equal(json_get_text(folders->imported, path), json_get_text(file, "state"));
    }
    /* An alert from before a restart stands until its cause is known to be gone. */
    if (!first && undecided && !folders->has_told)
        return;
    AUTO_FREE char *more = count > 1 ? text_format(" (and %zu more)", count - 1) : text_copy("");
    const char *hint = first && strstr(first, " --") ? ". For a watched folder, options are keys under `lab:`" : "";
    AUTO_FREE char *text = first ? text_format("lab results are not arriving: %s%s%s", first, more, hint) : NULL;
    if (folders->has_told && text_equal(text, folders->told))
        return;
    post(folders, NULL, text);
    free(folders->told);
    folders->told = TAKE(text);
    folders->has_told = true;
}

static bool follow_site(LabFolders *folders) {
    Service *service = folders->service;
    if (pthread_mutex_trylock(&service->changing) != 0)
        return false;
    AUTO(Site) before = folders->site;
    folders->site = site_share(service->site);
    pthread_mutex_unlock(&service->changing);
    return before != folders->site;
}

/* Returns how long the listing took. */
static Duration look(LabFolders *folders) {
    const bool reloaded = follow_site(folders);
    const Time start = boot_clock_now();
    AUTO(json_t) found = json_object();
    Error error;
    const Status status = list_all(folders->site->config, found, &error);
    const Time now = boot_clock_now();
    folders->folder_failures = status == OK ? 0 : folders->folder_failures + 1;
    free(folders->folder_trouble);
    folders->folder_trouble = folders->folder_failures >= FAILURES_TO_TELL ? text_copy(error.message) : NULL;
    follow_files(folders, found, reloaded);
    for (const char *path; pause_for(folders, 0) && (path = next_due(folders, now));)
        try_file(folders, path, json_object_get(found, path));
    if (pause_for(folders, 0))
        tell_trouble(folders);
    return now - start;
}

static void recall_file(void *imported, const Record *record) {
    json_object_set_new_nocheck(imported, record->key, json_stringn(record->bytes, record->size));
}

static void *watch_folders(void *argument) {
    LabFolders *folders = argument;
    AUTO(Store) store = NULL;
    Error error;
    thread_set_pace(PACE_PATIENT);
    /* Without its records every file is read again, which changes nothing. */
    if (store_open(folders->service->state_dir, STORE_READ, &store, &error) == OK)
        store_recall(store, OWNER, recall_file, folders->imported, &error);
    store_close(TAKE(store));
    for (Duration taken = look(folders); pause_for(folders, CLAMP(20 * taken, LOOK_PERIOD, MINUTE));)
        taken = look(folders);
    eventfd_write(folders->done, 1);
    return NULL;
}

LabFolders *lab_folders_start(Service *service) {
    LabFolders *folders = NEW(LabFolders, 1);
    *folders = (LabFolders){.service = service,
                            .stop = eventfd(0, EFD_CLOEXEC),
                            .done = eventfd(0, EFD_CLOEXEC),
                            .site = site_share(service->site),
                            .imported = json_object()};
    folders->thread = thread_start("lab-folders", watch_folders, folders);
    return folders;
}

void lab_folders_stop(LabFolders *folders) {
    const int patience_ms = 5000;
    eventfd_write(folders->stop, 1);
    /* A share that hangs must not keep the service from saving its state. */
    if (poll(&(struct pollfd){.fd = folders->done, .events = POLLIN}, 1, patience_ms) != 1)
        return;
    pthread_join(folders->thread, NULL);
    close(folders->done);
    close(folders->stop);
    site_release(folders->site);
    json_decref(folders->imported);
    json_decref(folders->files);
    free(folders->folder_trouble);
    free(folders->told);
    free(folders);
}
