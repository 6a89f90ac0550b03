#include "daemon/cli/demo/site.h"

#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/wall_clock.h"
#include "daemon/cli/sibling.h"
#include "drivers/sim/plant_files.h"

#define THIS_PROGRAM "/proc/self/exe"

/* The example configs, with times divided and speeds multiplied by DEMO_SPEEDUP. */
#define CONFIG_HEAD                                                                                                    \
    "# A simulated plant, whose clock runs 120 times as fast.\n"                                                       \
    "state_dir: state\n"                                                                                               \
    "web: {listen: \"127.0.0.1:%d\"}\n"                                                                                \
    "alerts: {on_delay: 1s, off_delay: 1s}\n"                                                                          \
    "links:\n"                                                                                                         \
    "  simulated_plc: {tcp: \"127.0.0.1:%d\", unit_id: 1, period: 100ms, timeout: 2s}\n"                               \
    "tags:\n"

static const char config_lines[] =
    "  core_resin: {expr: 5.07 * core_glue / core_feed, when: core_feed > 2, units: \"%\"}\n"
    "monitors:\n"
    "  " DEMO_PRESS ":\n"
    "    line: simulated_press\n"
    "    target: lab\n"
    "    units: N/mm2\n"
    "    sampled_at: saw\n"
    "    period: 500ms\n"
    "    inputs:\n"
    "      - {tag: core_resin, at: blender, adjust: {range: [6, 10], effect: up}}\n"
    "      - {tag: core_current, at: blender}\n"
    "      - {tag: core_feed, at: blender}\n"
    "      - {tag: moisture, at: blender}\n"
    "      - {tag: press_temperature, at: press}\n"
    "      - {time_in: press}\n"
    "    limits: {products: {P2-12: {low: 0.40}, P2-18: {low: 0.35}, P2-22: {low: 0.30}, P2-28: {low: 0.25}}}\n"
    "    alerts: {action: Check the core blender's glue flow.}\n"
    "lines:\n"
    "  simulated_press:\n"
    "    speed: {tag: line_speed, to_m_per_s: 0.12}\n"
    "    running: run\n"
    "    settle: {start: 2500ms, change: 1s}\n"
    "    stations:\n"
    "      {blender: {at_m: 0, plus: 3s}, former: {at_m: 0}, press: {from_m: 50, to_m: 92}, saw: {at_m: 120}}\n"
    "    product: {tag: recipe, at: former}\n"
    "    products: {P2-12: {codes: 102}, P2-18: {codes: 104}, P2-22: {codes: 106}, P2-28: {codes: 108}}\n"
    "  cv01:\n"
    "    unit_id: 2\n"
    "    running: speed > 0.2\n"
    "    settle: {start: 5s}\n"
    "    monitors:\n"
    "      power: {target: {tag: power}, inputs: [speed, load, ambient], period: 500ms, baseline: {learn: 150min}}\n"
    "    tags:\n";

/* Those without noise are codes, which stand still. */
static void write_tags(FILE *out, const char *indent, const Signal *signals, size_t count) {
    for (const Signal *signal = signals; signal < signals + count; signal++) {
        const char *type = signal->type == TYPE_FLOAT32 ? "float32" : signal->type == TYPE_INT16 ? "int16" : "uint16";
        fprintf(out, "%s%s: {holding: %d, type: %s, scale: %g, ", indent, signal->name, signal->address, type,
                signal->scale);
        if (signal->noise > 0)
            fprintf(out, "units: \"%s\"}\n", signal->units);
        else
            fputs("steady: true}\n", out);
    }
}

static Status write_config(const DemoSite *site, Error *error) {
    AUTO(OutputFile) file = NULL;
    TRY(output_file_open(site->config_path, &file, error));
    fprintf(file->stream, CONFIG_HEAD, site->web_port, plant_server_port(site->server));
    write_tags(file->stream, "  ", press_signals, PRESS_SIGNAL_COUNT);
    fputs(config_lines, file->stream);
    write_tags(file->stream, "      ", conveyor_signals, CONVEYOR_SIGNAL_COUNT);
    return output_file_commit(file, error);
}

/* The past has a slow loss of glue in it, so that the models know what one does. */
static Status live_the_past(DemoSite *site, Error *error) {
    const Time now = wall_clock_now(), start = time_floor(now - DEMO_HISTORY_DAYS * DAY / DEMO_SPEEDUP, SECOND);
    const Fault blockage = {.size = 0.6, .from = start + 8 * DAY, .ramp = 2 * DAY, .until = start + 10 * DAY};
    site->plant = plant_create((PlantSettings){
        .press = {.seed = 1, .start = start, .lab_every = HOUR, .lab_delay = 8 * MINUTE, .glue_loss = blockage},
        .speedup = DEMO_SPEEDUP});
    TRY(plant_write_files(site->plant, site->folder, now, SIM_STEP / DEMO_SPEEDUP, 1, error));
    PressSettings *press = press_settings(site->plant->press);
    press->never_stops = conveyor_settings(site->plant->belts[0])->never_stops = true;
    press->lab_every = 10 * MINUTE;
    return OK;
}

static Status find_free_port(int *port, Error *error) {
    AUTO_CLOSE int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (bind(probe, (struct sockaddr *)&address, size) != 0 || getsockname(probe, (struct sockaddr *)&address, &size))
        return fail(error, "cannot find a port for the dashboard: %m");
    *port = ntohs(address.sin_port);
    return OK;
}

/* The child works in the folder and writes to the log. It is out of Ctrl-C's reach, and ends if the demo is killed. */
static Status start_program(const DemoSite *site, const char *path, const char *const *words, pid_t *child,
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
            dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0)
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

static Status import_history(const DemoSite *site, Error *error) {
    const char *words[] = {"millwatch", "-c", site->config_path, "import", "history.csv", "--lab", "lab.csv", NULL};
    pid_t child = 0;
    int ending = 0;
    TRY(start_program(site, THIS_PROGRAM, words, &child, error));
    return waitpid(child, &ending, 0) == child && ending == 0 ? OK : fail_with_log(site, "millwatch import", error);
}

static Status start_service(DemoSite *site, Error *error) {
    AUTO_FREE char *path = NULL;
    TRY(sibling_find("millwatchd", &path, error));
    return start_program(site, path, (const char *[]){"millwatchd", "-c", site->config_path, NULL}, &site->service,
                         error);
}

Status demo_site_create(DemoSite **site, Error *error) {
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *pattern = text_format("%s/millwatch-demo-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    AUTO(DemoSite) made = NEW(DemoSite, 1);
    if (!mkdtemp(pattern) || !(made->folder = realpath(pattern, NULL)))
        return fail(error, "%s: %m", pattern);
    made->config_path = text_format("%s/millwatch.yaml", made->folder);
    made->state_dir = text_format("%s/state", made->folder);
    made->log_path = text_format("%s/log", made->folder);
    char loopback[] = "127.0.0.1";
    TRY(live_the_past(made, error));
    TRY(plant_server_start(made->plant, &(Endpoint){loopback, 0}, &made->server, error));
    TRY(find_free_port(&made->web_port, error));
    TRY(write_config(made, error));
    TRY(import_history(made, error));
    TRY(start_service(made, error));
    TRY(start_program(made, THIS_PROGRAM, (const char *[]){"millwatch", "-c", made->config_path, "web", NULL},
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
    if (site->folder)
        nftw(site->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(site->folder);
    free(site->config_path);
    free(site->state_dir);
    free(site->log_path);
    free(site);
}
