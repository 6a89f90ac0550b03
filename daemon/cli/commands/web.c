#include <unistd.h>

#include "daemon/cli/command.h"
#include "daemon/cli/sibling.h"
#include "daemon/web/accounts.h"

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

static Status manage_user(const Invocation *invocation, Error *error) {
    AUTO(Config) config = NULL;
    TRY(invocation_config(invocation, &config, error));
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

static Status run(const Invocation *invocation, Error *error) {
    if (invocation->operands.count || option_given(invocation, "remove"))
        return manage_user(invocation, error);
    return sibling_become(
        (const char *[]){"millwatch-web", invocation->config_path, option_text(invocation, "listen"), NULL}, error);
}

const Command command_web = {
    .name = "web",
    .summary = "Serve the dashboard and Prometheus metrics",
    .usage = "[--listen HOST:PORT]\nuser NAME [--remove]",
    .description = "Serves the dashboard at / and Prometheus metrics at /metrics until it is stopped. Changing\n"
                   "anything needs a login. On an address other than loopback, reading also needs a login, and TLS\n"
                   "is required. 'web user' adds a user or sets a password, which it asks for or reads from\n"
                   "standard input.",
    .options = (const Option[]){{"listen", "HOST:PORT", "instead of the config's web.listen"},
                                {"remove", NULL, "remove the user"},
                                {0}},
    .max_operands = 2,
    .run = run,
};
