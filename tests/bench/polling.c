/* 100,000 float values a second from 10 links: the CPU time that the whole of millwatchd takes for each, beside a bare
 * libmodbus read loop and collectd's modbus plugin. The devices are simulated, and every value changes all the time. */
#include <libgen.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/wall_clock.h"
#include "daemon/service/control.h"
#include "drivers/modbus/server.h"

#include <modbus.h>

#include "tests/support/testing.h"

enum { LINKS = 10, VALUES_PER_SECOND = 100000, FLOATS_PER_READ = 62, COLLECTD_TAGS = 100, MEMORY_TARGET_MB = 64 };

typedef struct {
    RegisterServer *servers[LINKS];
    Random noise;
    _Atomic int64_t *requests; /* shared with the process that serves */
} Plant;

typedef struct {
    double microseconds, values_per_second, megabytes, lost;
} Cost;

static Duration period_for(int tags) {
    return SECOND * LINKS * tags / VALUES_PER_SECOND;
}

static void require(Status status, const Error *error) {
    if (status != OK) {
        fprintf(stderr, "bench-polling: %s\n", error->message);
        exit(1);
    }
}

/* Each value has its own level and 1% of noise, which fills the float's low bits as an analogue input's scaling does.
 */
static bool read_signals(void *context, AddressSpan span, uint16_t *words) {
    Plant *plant = context;
    ++*plant->requests;
    const Point format = {.scale = 1, .type = TYPE_FLOAT32, .width = 2, .bit = -1, .byte = -1};
    for (int i = 0; i + 1 < span.count; i += 2)
        point_encode(&format, (10 + (span.address + i) % 997) * random_between(&plant->noise, 0.99, 1.01), NULL,
                     words + i);
    return true;
}

static pid_t start_child(void) {
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static void end_child(pid_t child) {
    kill(child, SIGTERM);
    waitpid(child, NULL, 0);
}

static pid_t start_devices(Plant *plant) {
    struct pollfd watched[LINKS];
    Error error;
    for (int i = 0; i < LINKS; i++) {
        require(register_server_create(&(Endpoint){"127.0.0.1", 0}, read_signals, plant, &plant->servers[i], &error),
                &error);
        watched[i] = (struct pollfd){register_server_descriptor(plant->servers[i]), POLLIN, 0};
    }
    const pid_t child = start_child();
    while (child == 0 && poll(watched, LINKS, -1) > 0)
        for (int i = 0; i < LINKS; i++)
            if (watched[i].revents)
                register_server_serve(plant->servers[i], 0);
    return child;
}

static double cpu_microseconds(pid_t process) {
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

/* A number from /proc/PID/FILE, after its label. */
static double process_figure(pid_t process, const char *file, const char *label) {
    AUTO_FREE char *path = text_format("/proc/%d/%s", process, file);
    AUTO_FREE char *text = NULL;
    size_t size;
    Error error;
    require(file_read(path, 1 << 16, &text, &size, &error), &error);
    return strtod(strstr(text, label) + strlen(label), NULL);
}

/* Back to back, with nothing done with the words: the least that any libmodbus client can spend. */
static double bare_loop(const Plant *plant) {
    modbus_t *links[LINKS];
    for (int i = 0; i < LINKS; i++)
        modbus_connect(links[i] = modbus_new_tcp("127.0.0.1", register_server_port(plant->servers[i])));
    uint16_t words[2 * FLOATS_PER_READ];
    double values = 0;
    const double before = cpu_microseconds(0);
    for (const Time end = boot_clock_now() + 2 * SECOND; boot_clock_now() < end;)
        for (int i = 0; i < LINKS; i++)
            for (int read = 0; read < 16; read++)
                values += modbus_read_registers(links[i], read * 2 * FLOATS_PER_READ, 2 * FLOATS_PER_READ, words) / 2.0;
    const double used = cpu_microseconds(0) - before;
    for (int i = 0; i < LINKS; i++) {
        modbus_close(links[i]);
        modbus_free(links[i]);
    }
    return used / values;
}

typedef struct {
    int port, tags;
    Time start;
    double values;
} PacedLink;

static void *poll_at_pace(void *argument) {
    PacedLink *link = argument;
    modbus_t *modbus = modbus_new_tcp("127.0.0.1", link->port);
    modbus_connect(modbus);
    uint16_t words[2 * FLOATS_PER_READ];
    for (Time due = link->start; due < link->start + 4 * SECOND; due += period_for(link->tags)) {
        clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &(struct timespec){due / SECOND, due % SECOND * 1000}, NULL);
        for (int first = 0; first < link->tags; first += FLOATS_PER_READ)
            link->values +=
                modbus_read_registers(modbus, 2 * first, 2 * MIN(link->tags - first, FLOATS_PER_READ), words) / 2.0;
    }
    modbus_close(modbus);
    modbus_free(modbus);
    return NULL;
}

/* The same reads on the service's schedule, a thread to a link: this adds only what sleeping and waking cost. */
static double paced_loop(const Plant *plant, int tags) {
    PacedLink links[LINKS];
    pthread_t threads[LINKS];
    const Time start = boot_clock_now();
    const double before = cpu_microseconds(0);
    for (int i = 0; i < LINKS; i++) {
        links[i] = (PacedLink){register_server_port(plant->servers[i]), tags, start, 0};
        pthread_create(&threads[i], NULL, poll_at_pace, &links[i]);
    }
    double values = 0;
    for (int i = 0; i < LINKS; i++) {
        pthread_join(threads[i], NULL);
        values += links[i].values;
    }
    return (cpu_microseconds(0) - before) / values;
}

static void write_site(const char *path, const Plant *plant, int tags) {
    AUTO(FILE) file = memory_check(fopen(path, "w"));
    fprintf(file, "state_dir: state-%d\nlinks:\n", tags);
    for (int i = 0; i < LINKS; i++)
        fprintf(file, "  plc%d: {tcp: \"127.0.0.1:%d\", unit_id: 1, period: %dms}\n", i,
                register_server_port(plant->servers[i]), (int)(period_for(tags) / MILLISECOND));
    fputs("tags:\n", file);
    for (int i = 0; i < LINKS * tags; i++)
        fprintf(file, "  t%d: {link: plc%d, holding: %d, type: float32}\n", i, i / tags, 2 * (i % tags));
    fputs("monitors:\n", file);
    for (int i = 0; i < 4; i++)
        fprintf(file, "  m%d: {target: lab, period: 1s, inputs: [t%d, t%d, t%d, {tag: t%d, average: 30s}]}\n", i, i,
                tags + i, 2 * tags + i, 3 * tags + i);
}

/* Polls made so far, or NaN while the service does not answer. `*lost` counts faults and dropped samples. */
static double count_polls(const char *state_dir, double *lost) {
    AUTO(json_t) request = json_pack("{ss sb}", "command", "status", "tags", false);
    AUTO(json_t) status = NULL;
    Error error;
    if (control_call(state_dir, request, CONTROL_PATIENCE, &status, &error) != OK)
        return NAN;
    double polls = 0;
    const char *name;
    json_t *link;
    *lost = json_get_number(json_object_get(status, "service"), "dropped_samples");
    json_object_foreach (json_object_get(status, "links"), name, link) {
        polls += json_get_number(link, "polls");
        *lost += json_get_number(link, "timeouts") + json_get_number(link, "bad_replies") +
                 json_get_number(link, "exceptions");
    }
    return polls;
}

static Cost run_service(const char *program, const Plant *plant, int tags, unsigned seconds) {
    AUTO_FREE char *state = text_format("state-%d", tags);
    const char *config = scratch_path("site.yaml"), *state_dir = scratch_path(state);
    write_site(config, plant, tags);
    const pid_t service = start_child();
    if (service == 0 && freopen(scratch_path("log"), "w", stderr))
        _exit(execl(program, program, "-c", config, NULL));
    Cost cost = {0};
    while (isnan(count_polls(state_dir, &cost.lost)))
        if (usleep(100000) != 0 || waitpid(service, NULL, WNOHANG) != 0)
            require(FAILED, &(Error){"millwatchd did not start"});
    sleep(2);
    const double polls = count_polls(state_dir, &cost.lost), before = cpu_microseconds(service);
    const Time began = boot_clock_now();
    sleep(seconds);
    const double values = (count_polls(state_dir, &cost.lost) - polls) * tags;
    cost.microseconds = (cpu_microseconds(service) - before) / values;
    cost.values_per_second = values / duration_seconds(boot_clock_now() - began);
    cost.megabytes = process_figure(service, "status", "VmHWM:") / 1024;
    end_child(service);
    return cost;
}

static void write_collectd_config(const char *path, const Plant *plant) {
    AUTO(FILE) file = memory_check(fopen(path, "w"));
    /* Values need somewhere to go, and a filter that drops them all is the cheapest place. */
    fprintf(file,
            "BaseDir \"%s\"\nHostname bench\nFQDNLookup false\nTypesDB \"/usr/share/collectd/types.db\"\nInterval 0.1\n"
            "LoadPlugin modbus\n<Chain \"PostCache\">\nTarget stop\n</Chain>\n<Plugin modbus>\n",
            scratch_path("."));
    for (int k = 0; k < COLLECTD_TAGS; k++)
        fprintf(file, "<Data \"t%d\">\nRegisterBase %d\nRegisterType float\nType gauge\nInstance \"t%d\"\n</Data>\n", k,
                2 * k, k);
    for (int i = 0; i < LINKS; i++) {
        fprintf(file, "<Host \"plc%d\">\nAddress \"127.0.0.1\"\nPort \"%d\"\n<Slave 1>\nInstance \"unit\"\n", i,
                register_server_port(plant->servers[i]));
        for (int k = 0; k < COLLECTD_TAGS; k++)
            fprintf(file, "Collect \"t%d\"\n", k);
        fputs("</Slave>\n</Host>\n", file);
    }
    fputs("</Plugin>\n", file);
}

/* It makes one request a value, so the devices' count of requests is its count of values. */
static double run_collectd(const Plant *plant) {
    const char *config = scratch_path("collectd.conf");
    write_collectd_config(config, plant);
    const pid_t collectd = start_child();
    if (collectd == 0 && freopen(scratch_path("log"), "w", stderr) && freopen("/dev/null", "w", stdout))
        _exit(execl("/usr/sbin/collectd", "collectd", "-f", "-C", config, NULL));
    sleep(1);
    const double requests = (double)*plant->requests, before = cpu_microseconds(collectd);
    sleep(3);
    const double cost = (cpu_microseconds(collectd) - before) / ((double)*plant->requests - requests);
    end_child(collectd);
    return cost;
}

static void compare(const char *program, const Plant *plant, int tags, unsigned seconds, double collectd) {
    const double bare_before = bare_loop(plant);
    const Cost cost = run_service(program, plant, tags, seconds);
    const double bare = (bare_before + bare_loop(plant)) / 2, paced = paced_loop(plant, tags);
    printf("%d tags every %s: %.0f values a second, %.0f faults or drops\n", LINKS * tags,
           duration_text(period_for(tags)).text, cost.values_per_second, cost.lost);
    printf("  millwatchd %.3f us; bare libmodbus loop %.3f us; ratio %.2f (target: at most 2)\n", cost.microseconds,
           bare, cost.microseconds / bare);
    printf("  that loop on the same schedule %.3f us; ratio %.2f\n", paced, cost.microseconds / paced);
    printf("  collectd takes %.0f times as much\n", collectd / cost.microseconds);
    printf("  peak memory %.1f MB (target: at most %d)\n", cost.megabytes, MEMORY_TARGET_MB);
}

int main(int argc, char **argv) {
    const bool is_long = argc > 1 && text_equal(argv[1], "--long");
    AUTO_FREE char *program = text_format("%s/../bin/millwatchd", dirname(argv[0]));
    Plant plant = {.noise = random_seeded(1, 0)};
    plant.requests = mmap(NULL, sizeof *plant.requests, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t devices = start_devices(&plant);
    const double collectd = run_collectd(&plant);
    printf("CPU time a value, from %d simulated devices on loopback\n", LINKS);
    printf("collectd: %.1f us (one request a value, %d values a second, nothing stored)\n", collectd,
           10 * LINKS * COLLECTD_TAGS);
    for (int tags = 1000; tags <= 10000; tags *= 10)
        compare(program, &plant, tags, is_long ? 300 : 30, collectd);
    end_child(devices);
    return 0;
}
