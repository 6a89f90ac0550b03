/* millwatch-web CONFIG [HOST:PORT], which `millwatch web` becomes. */
#include <systemd/sd-daemon.h>

#include "base/stop_signals.h"
#include "daemon/service/client_main.h"
#include "daemon/web/server.h"

static Status serve(const Config *config, const char *address, Error *error) {
    Endpoint given = {0};
    if (address)
        TRY(error_context(endpoint_parse(address, config->web.listen.port, &given, error), error, "--listen"));
    AUTO_FREE char *host = given.host;
    const sigset_t stops = stop_signals_block();
    int received;
    signal(SIGPIPE, SIG_IGN);
    AUTO(WebServer) server = NULL;
    TRY(web_server_start(config, host ? &given : &config->web.listen, &server, error));
    printf("The dashboard is at %s\n", web_server_address(server));
    fflush(stdout);
    sd_notify(false, "READY=1");
    sigwait(&stops, &received);
    return OK;
}

int main(int argc, char **argv) {
    return client_main(argc, argv, serve);
}
