#include <arpa/inet.h>
#include <strings.h>

#include "config/config.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static bool host_is_sound(const char *host, bool bracketed) {
    unsigned char address[16];
    if (bracketed) {
        AUTO_FREE char *without_scope = memory_check(strndup(host, strcspn(host, "%")));
        return inet_pton(AF_INET6, without_scope, address) == 1;
    }
    /* The resolver would read 127.0.0.010 as octal, and fill 127.1 out with zeros. */
    if (!host[strspn(host, "0123456789.")])
        return inet_pton(AF_INET, host, address) == 1;
    return !host[strspn(host, HOST_LETTERS)];
}

Status endpoint_parse(const char *text, int usual_port, Endpoint *endpoint, Error *error) {
    const bool bracketed = text[0] == '[';
    const size_t length = strcspn(text + bracketed, bracketed ? "]" : ":");
    AUTO_FREE char *host = memory_check(strndup(text + bracketed, length));
    const char *rest = text + bracketed + length;
    const bool closed = !bracketed || *rest++ == ']';
    if (!closed || !host_is_sound(host, bracketed) || (*rest && (*rest != ':' || strchr(rest + 1, ':'))))
        return refuse(error, "'%.80s' is not an address: write HOST:PORT, as in 127.0.0.1:502 or [::1]:502", text);
    long port = usual_port;
    if (*rest)
        port = rest[1] == '0' || rest[1 + strspn(rest + 1, "0123456789")] ? 0 : strtol(rest + 1, NULL, 10);
    if (port < 1 || port > 65535)
        return refuse(error, "'%.80s' needs a port from 1 to 65535 after a colon", text);
    *endpoint = (Endpoint){TAKE(host), (int)port};
    return OK;
}

bool endpoint_is_loopback(const Endpoint *endpoint) {
    struct in6_addr address;
    if (inet_pton(AF_INET, endpoint->host, &address) == 1)
        return address.s6_addr[0] == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, endpoint->host, &address) == 1)
        return IN6_IS_ADDR_LOOPBACK(&address) ||
               (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == IN_LOOPBACKNET);
    return strcasecmp(endpoint->host, "localhost") == 0;
}
