#include "daemon/web/server.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <netdb.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "daemon/web/accounts.h"
#include "daemon/web/clients.h"
#include "daemon/web/routes.h"

enum { LARGEST_BODY = 16384, IDLE_SECONDS = 30, LARGEST_PEM = 1 << 20 };

/* A client that was replaced takes a moment to go. */
enum { MAX_CONNECTIONS = 4 * MAX_CLIENTS };

typedef struct addrinfo Addresses;
DEFINE_AUTO(Addresses, freeaddrinfo)

struct WebServer {
    WebSite site;
    struct MHD_Daemon *daemon;
    Clients *clients;
    char *certificate, *key;
    char *host, *address;
    char *cookie_name; /* has the port in it, as cookies do not tell ports apart */
};

typedef struct {
    size_t size;
    char bytes[LARGEST_BODY];
} Body;

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Of "HOST:PORT" or "[IPV6]:PORT", where the port may be left out; free it. */
static char *name_of(const char *host) {
    const bool bracketed = host[0] == '[';
    return text_format("%.*s", (int)strcspn(host + bracketed, bracketed ? "]" : ":"), host + bracketed);
}

static bool is_listed(const WebServer *server, const char *host) {
    AUTO_FREE char *name = name_of(host);
    const TextList *names = &server->site.config->web.host_names;
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(name, names->items[i]) == 0)
            return true;
    return false;
}

/* Another site can point its own name at us, but it cannot be known to a browser by a bare address. */
static bool host_is_ours(const WebServer *server, const char *host) {
    if (!host)
        return false;
    AUTO_FREE char *name = name_of(host);
    struct in6_addr address;
    return is_listed(server, host) || inet_pton(host[0] == '[' ? AF_INET6 : AF_INET, name, &address) == 1 ||
           strcasecmp(name, "localhost") == 0 || strcasecmp(name, server->host) == 0;
}

/* Browsers send JSON to another origin only after asking, and we never agree. A proxy may have rewritten the Host. */
static bool post_is_ours(const WebServer *server, struct MHD_Connection *connection) {
    const char *origin = header(connection, "Origin"), *type = header(connection, "Content-Type");
    const char *after_scheme = origin ? strstr(origin, "://") : NULL;
    return type && strncasecmp(type, "application/json", strlen("application/json")) == 0 &&
           (!origin || (after_scheme && (strcasecmp(after_scheme + 3, header(connection, "Host")) == 0 ||
                                         is_listed(server, after_scheme + 3))));
}

static char *basic_user(const WebServer *server, struct MHD_Connection *connection) {
    char *password = NULL, *name = MHD_basic_auth_get_username_password(connection, &password);
    char *user =
        name && logins_try(server->site.logins, name, password, NULL) == LOGIN_ACCEPTED ? text_copy(name) : NULL;
    MHD_free(name);
    MHD_free(password);
    return user;
}

static enum MHD_Result add_argument(void *arguments, enum MHD_ValueKind kind, const char *key, const char *value) {
    (void)kind;
    json_object_set_new(arguments, key, json_from_text(value ? value : ""));
    return MHD_YES;
}

static WebReply guarded_answer(const WebServer *server, struct MHD_Connection *connection, const char *path,
                               const char *method, const Body *body) {
    const bool is_post = text_equal(method, "POST");
    if (!host_is_ours(server, header(connection, "Host")))
        return reply_error(MHD_HTTP_MISDIRECTED_REQUEST, "this host name is not among the config's web.host_names");
    if (path[0] != '/' || (!is_post && !text_equal(method, "GET") && !text_equal(method, "HEAD")))
        return reply_error(MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and POST are served");
    if (is_post && !post_is_ours(server, connection))
        return reply_error(MHD_HTTP_FORBIDDEN,
                           "changes must be JSON, from the dashboard's own pages; behind a proxy, put the name in the "
                           "browser's address bar among the config's web.host_names");
    if (body->size > LARGEST_BODY)
        return reply_error(MHD_HTTP_CONTENT_TOO_LARGE, "the request is larger than 16 kB");
    AUTO(json_t) arguments =
        is_post ? json_loadb(body->bytes, body->size, JSON_REJECT_DUPLICATES, NULL) : json_object();
    if (!json_is_object(arguments))
        return reply_error(MHD_HTTP_BAD_REQUEST, "the request is not a JSON object");
    if (!is_post)
        MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, arguments);
    const char *token = MHD_lookup_connection_value(connection, MHD_COOKIE_KIND, server->cookie_name);
    AUTO_FREE char *user = text_equal(path, "/metrics") && !token ? basic_user(server, connection)
                                                                  : logins_user(server->site.logins, token);
    return site_answer(&server->site, &(WebRequest){path, arguments, is_post, token, user});
}

/* A proxy may have taken the TLS off. */
static bool browser_uses_tls(const WebServer *server, struct MHD_Connection *connection) {
    const char *origin = header(connection, "Origin");
    return server->certificate || (origin && strncmp(origin, "https:", strlen("https:")) == 0) ||
           text_equal(header(connection, "X-Forwarded-Proto"), "https");
}

static enum MHD_Result send_reply(const WebServer *server, struct MHD_Connection *connection, const char *path,
                                  WebReply reply) {
    static const char *const headers[][2] = {
        /* dygraphs measures its legend with a style attribute. */
        {"Content-Security-Policy", "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
                                    "form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"}};
    struct MHD_Response *response =
        memory_check(MHD_create_response_from_buffer(reply.size, reply.body, MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, "Content-Type", reply.type);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    /* Basic would make a browser put up its own login box over the dashboard's. */
    if (reply.code == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate",
                                text_equal(path, "/metrics") ? "Basic realm=\"millwatch\", charset=\"UTF-8\""
                                                             : "Cookie realm=\"millwatch\"");
    if (reply.token) {
        AUTO_FREE char *cookie = text_format(
            "%s=%s; Path=/; HttpOnly; SameSite=Strict; Max-Age=%.0f%s", server->cookie_name, reply.token,
            reply.token[0] ? duration_seconds(LOGIN_LASTS) : 0, browser_uses_tls(server, connection) ? "; Secure" : "");
        MHD_add_response_header(response, "Set-Cookie", cookie);
        free(reply.token);
    }
    const enum MHD_Result queued = MHD_queue_response(connection, reply.code, response);
    MHD_destroy_response(response);
    return queued;
}

static int socket_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void follow_connection(void *clients, struct MHD_Connection *connection, void **state,
                              enum MHD_ConnectionNotificationCode event) {
    (void)state;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        clients_add(clients, socket_of(connection));
    else
        clients_remove(clients, socket_of(connection));
}

static enum MHD_Result serve(const WebServer *server, struct MHD_Connection *connection, const char *path,
                             const char *method, const Body *body) {
    clients_set_served(server->clients, socket_of(connection), true);
    const WebReply reply = guarded_answer(server, connection, path, method, body);
    clients_set_served(server->clients, socket_of(connection), false);
    return send_reply(server, connection, path, reply);
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *piece, size_t *piece_size, void **request_state) {
    (void)version;
    Body *body = *request_state;
    if (!body) {
        *request_state = NEW(Body, 1);
        return MHD_YES;
    }
    if (*piece_size == 0)
        return serve(server, connection, path, method, body);
    if (body->size + *piece_size <= LARGEST_BODY)
        memcpy(body->bytes + body->size, piece, *piece_size);
    body->size += *piece_size;
    *piece_size = 0;
    return body->size <= 64 * LARGEST_BODY ? MHD_YES : MHD_NO;
}

static void finish_request(void *context, struct MHD_Connection *connection, void **request_state,
                           enum MHD_RequestTerminationCode why) {
    (void)context, (void)connection, (void)why;
    free(TAKE(*request_state));
}

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static Status load_certificate(WebServer *server, bool required, Error *error) {
    const WebConfig *web = &server->site.config->web;
    size_t size;
    if (!web->certificate_file || !web->key_file)
        return required ? refuse(error,
                                 "%s is not a loopback address, so the dashboard needs TLS: set "
                                 "web.certificate_file and web.key_file",
                                 server->host)
                        : OK;
    TRY(file_read(web->certificate_file, LARGEST_PEM, &server->certificate, &size, error));
    return file_read(web->key_file, LARGEST_PEM, &server->key, &size, error);
}

static Status start_daemon(WebServer *server, const Addresses *address, int port, Error *error) {
    const int yes = 1;
    AUTO_CLOSE int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0)
        return fail(error, "cannot listen on %s port %d: %m", server->host, port);
    const struct MHD_OptionItem tls[] = {
        {server->certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, server->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key},
        {MHD_OPTION_END, 0, NULL}};
    server->daemon =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                             (server->certificate ? MHD_USE_TLS : 0u),
                         0, NULL, NULL, handle, server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                         (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                         MHD_OPTION_NOTIFY_COMPLETED, finish_request, NULL, MHD_OPTION_NOTIFY_CONNECTION,
                         follow_connection, server->clients, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    if (!server->daemon)
        return server->certificate
                   ? refuse(error, "web.certificate_file and web.key_file are not a matching pair in PEM")
                   : fail(error, "cannot start the HTTP server");
    listener = -1;
    return OK;
}

Status web_server_start(const Config *config, const Endpoint *listen, WebServer **server, Error *error) {
    AUTO(Addresses) addresses = NULL;
    const int looked_up =
        getaddrinfo(listen->host, number_text(listen->port).text, &(Addresses){.ai_socktype = SOCK_STREAM}, &addresses);
    /* No refusal, after which systemd would not try again: at boot the name may only be unknown as yet. */
    if (looked_up != 0)
        return fail(error, "cannot look up %s to listen on: %s", listen->host, gai_strerror(looked_up));
    AUTO_FREE char *users = accounts_path(config);
    AUTO(WebServer) started = NEW(WebServer, 1);
    const bool remote = !is_loopback(addresses->ai_addr);
    /* Names for a loopback server mean that a proxy brings the network to it. */
    started->site = (WebSite){config, logins_create(users), remote || config->web.host_names.count > 0};
    started->clients = clients_create();
    started->host = text_copy(listen->host);
    started->cookie_name = text_format("millwatch_%d", listen->port);
    TRY(load_certificate(started, remote, error));
    const bool bracket = strchr(listen->host, ':');
    started->address = text_format("%s://%s%s%s:%d/", started->certificate ? "https" : "http", bracket ? "[" : "",
                                   listen->host, bracket ? "]" : "", listen->port);
    TRY(start_daemon(started, addresses, listen->port, error));
    *server = TAKE(started);
    return OK;
}

void web_server_stop(WebServer *server) {
    if (!server)
        return;
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    clients_destroy(server->clients);
    logins_destroy(server->site.logins);
    free(server->cookie_name);
    free(server->address);
    free(server->host);
    free(server->key);
    free(server->certificate);
    free(server);
}

const char *web_server_address(const WebServer *server) {
    return server->address;
}
