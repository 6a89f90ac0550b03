#include "daemon/service/client_main.h"

#include "base/wall_clock.h"

int client_main(int argc, char **argv, ClientRun *run) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (argc < 2 || argc > 3 || argv[1][0] == '-') {
        fprintf(stderr, "%s is started by millwatch: see 'millwatch --help'\n", argv[0]);
        return REFUSED;
    }
    if (config_load(argv[1], &config, &mistakes) != OK) {
        fputs(mistakes, stderr);
        return REFUSED;
    }
    Error error;
    Status status = zone_use(config->timezone, &error);
    if (status == OK)
        status = run(config, argv[2], &error);
    if (status != OK)
        fprintf(stderr, "millwatch: %s\n", error.message);
    return (int)status;
}
