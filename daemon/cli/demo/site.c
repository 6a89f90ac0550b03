#include "daemon/cli/demo/site.h"

#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "daemon/cli/demo/plant_past.h"
#include "daemon/cli/sibling.h"

#define THIS_PROGRAM "/proc/self/exe"

/* While the socket is open, the kernel gives the port to nobody else, and our own server can still listen on it. */
static Status reserve_port(int *probe, int *port, Error *error) {
    *probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (setsockopt(*probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*probe, (struct sockaddr *)&address, size) != 0 || getsockname(*probe, (struct sockaddr *)&address, &size))
        return fail(error, "cannot find a free port: %m");
    *port = ntohs(address.sin_port);
    return OK;
}

/* The child works in the folder and writes to the log. It is out of Ctrl-C's reach, and ends if the demo is killed. */
static Status start_program(const DemoSite *site, const char *path, const char *const *words, int input, pid_t *child,
                            Error *error) {
    AUTO_CLOSE int log = open(site->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    const pid_t parent = getpid(), started = log < 0 ? -1 : fork();
    if (started < 0)
        return fail(error, "cannot start %s: %m", words[0]);
    if (started == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        if (setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent && chdir(site->folder) == 0 &&
            (input < 0 || dup2(input, STDIN_FILENO) >= 0) && dup2(log, STDOUT_FILENO) >= 0 &&
            dup2(log, STDERR_FILENO) >= 0)
            execv(path, (char *const *)words);
        _exit(127);
    }
    *child = started;
    return OK;
}

static Status fail_with_log(const DemoSite *site, const char *program, Error *error) {
    enum { SHOWN = 800 };
    AUTO_FREE char *log = NULL;
    size_t size;
    TRY(file_read(site->log_path, 1 << 26, &log, &size, error));
    return fail(error, "%s failed. The log ends:\n%s", program, log + (size > SHOWN ? size - SHOWN : 0));
}

/* Others on this PC can reach the dashboard too, so the password is new each time. */
static Status add_user(DemoSite *site, Error *error) {
    uint32_t secret;
    random_secret(&secret, sizeof secret);
    snprintf(site->password, sizeof site->password, "%08x", secret);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot make a pipe: %m");
    AUTO_CLOSE int input = ends[0];
    dprintf(ends[1], "%s\n", site->password);
    close(ends[1]);
    const char *words[] = {"millwatch", "-c", site->config_path, "web", "user", DEMO_USER, NULL};
    pid_t child = 0;
    int ending = 0;
    TRY(start_program(site, THIS_PROGRAM, words, input, &child, error));
    return waitpid(child, &ending, 0) == child && ending == 0 ? OK : fail_with_log(site, "millwatch web", error);
}

static Status prepare(DemoSite *site, int *plant_port, Error *error) {
    TRY(reserve_port(&site->plant_reservation, plant_port, error));
    TRY(reserve_port(&site->web_reservation, &site->web_port, error));
    AUTO_FREE char *text = demo_config_text(*plant_port, site->web_port), *mistakes = NULL;
    AUTO(Config) config = NULL;
    TRY(file_write(site->config_path, text, strlen(text), error));
    if (config_load(site->config_path, &config, &mistakes) != OK)
        return fail(error, "%s", mistakes);
    site->plant = demo_plant_create();
    TRY(demo_live_the_past(site->plant, config, text, error));
    return add_user(site, error);
}

static Status start_service(DemoSite *site, Error *error) {
    AUTO_FREE char *path = NULL;
    TRY(sibling_find("millwatchd", &path, error));
    return start_program(site, path, (const char *[]){"millwatchd", "-c", site->config_path, NULL}, -1, &site->service,
                         error);
}

Status demo_site_create(DemoSite **site, Error *error) {
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *pattern = text_format("%s/millwatch-demo-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    AUTO(DemoSite) made = NEW(DemoSite, 1);
    made->plant_reservation = made->web_reservation = -1;
    if (!mkdtemp(pattern) || !(made->folder = realpath(pattern, NULL)))
        return fail(error, "%s: %m", pattern);
    made->config_path = text_format("%s/millwatch.yaml", made->folder);
    made->state_dir = text_format("%s/state", made->folder);
    made->log_path = text_format("%s/log", made->folder);
    char loopback[] = "127.0.0.1";
    Endpoint plant_address = {.host = loopback};
    TRY(prepare(made, &plant_address.port, error));
    TRY(plant_server_start(made->plant, &plant_address, &made->server, error));
    TRY(start_service(made, error));
    TRY(start_program(made, THIS_PROGRAM, (const char *[]){"millwatch", "-c", made->config_path, "web", NULL}, -1,
                      &made->web, error));
    *site = TAKE(made);
    return OK;
}

static bool has_ended(pid_t *child) {
    if (waitpid(*child, NULL, WNOHANG) != 0)
        *child = 0;
    return !*child;
}

Status demo_site_check(DemoSite *site, Error *error) {
    if (has_ended(&site->service))
        return fail_with_log(site, "millwatchd", error);
    return has_ended(&site->web) ? fail_with_log(site, "millwatch web", error) : OK;
}

static void end_program(pid_t child) {
    if (child > 0 && kill(child, SIGTERM) == 0)
        waitpid(child, NULL, 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void demo_site_destroy(DemoSite *site) {
    if (!site)
        return;
    end_program(site->web);
    end_program(site->service);
    plant_server_stop(site->server);
    plant_destroy(site->plant);
    auto_close(&site->plant_reservation);
    auto_close(&site->web_reservation);
    if (site->folder)
        nftw(site->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(site->folder);
    free(site->config_path);
    free(site->state_dir);
    free(site->log_path);
    free(site);
}
