#include <getopt.h>
#include <malloc.h>
#include <sys/stat.h>

#include "base/wall_clock.h"
#include "daemon/service/loop.h"
#include "daemon/service/trainer.h"

static const char usage[] = "Usage: millwatchd [-c CONFIG]\n\n"
                            "The millwatch service: polls the devices, estimates, alerts and retrains.\n"
                            "It stays in the foreground, and stops on SIGTERM.\n\n"
                            "Options:\n"
                            "  -c, --config FILE  the config (default " DEFAULT_CONFIG_PATH ")\n"
                            "  --version          print the version\n"
                            "  --help             print this help\n";

static Status serve(Site *taken, Journal *journal, Error *error) {
    AUTO(Service) service = NULL;
    const Status status = service_create(taken, journal, &service, error);
    site_release(taken);
    TRY(status);
    TRY(loop_run(service, error));
    return service_stop(service, error);
}

/* What a round of training or a commit has freed should go back to the system, and not lie between what stays. Each
 * thread has a heap of its own, so glibc's usual reserves count several times. */
static void keep_heap_small(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 10);
    mallopt(M_TRIM_THRESHOLD, 32 << 10);
    mallopt(M_TOP_PAD, 0);
}

static Status run_service(const char *config_path) {
    AUTO(Site) site = NULL;
    Error error = {""};
    AUTO_FREE char *mistakes = NULL;
    if (site_load(config_path, &site, &mistakes) != OK) {
        fputs(mistakes, stderr);
        return REFUSED;
    }
    if (zone_use(site->config->timezone, &error) != OK) {
        fprintf(stderr, "millwatchd: %s\n", error.message);
        return REFUSED;
    }
    umask(S_IRWXO);
    keep_heap_small();
    loop_block_signals();
    Journal *journal = journal_create();
    const Status status = serve(TAKE(site), journal, &error);
    journal_note(journal, status == OK ? LOG_INFO : LOG_ERR, "%s", status == OK ? "stopped" : error.message);
    journal_destroy(journal);
    return status;
}

static Status run_trainer(const char *max_memory_bytes) {
    Error error = {""};
    const Status status = trainer_main(strtoll(max_memory_bytes, NULL, 10), &error);
    if (status != OK)
        fprintf(stderr, "%s\n", error.message);
    return status;
}

/* Jansson would otherwise leave members out in silence when memory runs short. */
static void *allocate_json(size_t size) {
    return memory_check(malloc(size));
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"config", required_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    json_set_alloc_funcs(allocate_json, free);
    if (argc == 3 && text_equal(argv[1], TRAINER_ARGUMENT))
        return (int)run_trainer(argv[2]);
    const char *config_path = DEFAULT_CONFIG_PATH;
    int option;
    while ((option = getopt_long(argc, argv, "c:h", options, NULL)) == 'c')
        config_path = optarg;
    if (option == 'h' || option == 'V')
        return fputs(option == 'h' ? usage : "millwatchd " MILLWATCH_VERSION "\n", stdout) < 0;
    if (option != -1 || optind < argc) {
        fputs(usage, stderr);
        return REFUSED;
    }
    return (int)run_service(config_path);
}
