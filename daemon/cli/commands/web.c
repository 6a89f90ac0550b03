#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/stop_signals.h"
#include "daemon/cli/command.h"
#include "daemon/web/accounts.h"
#include "daemon/web/server.h"

static Status read_password(char **password, Error *error) {
    size_t room = 0;
    if (!isatty(STDIN_FILENO)) {
        if (getline(password, &room, stdin) < 0)
            return refuse(error, "no password came on standard input");
        (*password)[strcspn(*password, "\r\n")] = '\0';
        return OK;
    }
    *password = text_copy(getpass("Password: "));
    return *password && text_equal(*password, getpass("Again: ")) ? OK : refuse(error, "the two passwords differ");
}

static Status manage_user(const Invocation *invocation, const Config *config, Error *error) {
    const bool removing = option_given(invocation, "remove");
    if (invocation->operands.count != 2 || !text_equal(invocation->operands.items[0], "user"))
        return refuse(error, "write 'millwatch web user NAME' to add a user");
    const char *name = invocation->operands.items[1];
    AUTO_FREE char *path = accounts_path(config), *password = NULL;
    if (!removing)
        TRY(read_password(&password, error));
    TRY(accounts_set(path, name, password, error));
    printf("%s can %s\n", name, removing ? "no longer log in" : "log in");
    return OK;
}

static Status serve(const Config *config, const Endpoint *listen, Error *error) {
    const sigset_t stops = stop_signals_block();
    int received;
    signal(SIGPIPE, SIG_IGN);
    AUTO(WebServer) server = NULL;
    TRY(web_server_start(config, listen, &server, error));
    printf("The dashboard is at %s\n", web_server_address(server));
    fflush(stdout);
    sd_notify(false, "READY=1");
    sigwait(&stops, &received);
    return OK;
}

static Status run(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    TRY(invocation_config(invocation, &config, error));
    if (invocation->operands.count || option_given(invocation, "remove"))
        return manage_user(invocation, config, error);
    if (!option_given(invocation, "listen"))
        return serve(config, &config->web.listen, error);
    Endpoint listen = {0};
    TRY(error_context(endpoint_parse(option_text(invocation, "listen"), config->web.listen.port, &listen, error), error,
                      "--listen"));
    const Status status = serve(config, &listen, error);
    free(listen.host);
    return status;
}

const Command command_web = {
    .name = "web",
    .summary = "Serve the dashboard and Prometheus metrics",
    .usage = "[--listen HOST:PORT]\nuser NAME [--remove]",
    .description = "Serves the dashboard at / and metrics at /metrics, until it is stopped.\n"
                   "Changing anything takes a login. 'web user NAME' adds a user or sets a password, which it asks\n"
                   "for or reads from standard input. Beyond loopback, everything takes a login and TLS.",
    .options = (const Option[]){{"listen", "HOST:PORT", "instead of the config's web.listen"},
                                {"remove", NULL, "remove the user"},
                                {0}},
    .max_operands = 2,
    .run = run,
};
