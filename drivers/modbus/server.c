#include "drivers/modbus/server.h"

#include <errno.h>
#include <modbus.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { MAX_CLIENTS = 128, EVENTS_AT_ONCE = 16 };

/* Requests are gathered here, as modbus_receive() would wait for the rest of one. */
typedef struct {
    int socket;         /* -1 for a free place */
    uint64_t last_turn; /* when it last made a request; 0 if it never did */
    uint64_t arrival;
    size_t size;
    uint8_t bytes[MODBUS_TCP_MAX_ADU_LENGTH];
} Client;

struct RegisterServer {
    int listener, events;
    modbus_t *modbus;
    RegisterReader *reader;
    void *context;
    uint64_t turn;
    Client clients[MAX_CLIENTS];
};

typedef struct addrinfo AddressInfo;
DEFINE_AUTO(AddressInfo, freeaddrinfo)

static Status start_listening(RegisterServer *server, const Endpoint *endpoint, Error *error) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    AUTO_FREE char *port = text_format("%d", endpoint->port);
    AUTO(AddressInfo) address = NULL;
    const int problem = getaddrinfo(endpoint->host, port, &hints, &address);
    if (problem)
        return fail(error, "%s", gai_strerror(problem));
    server->listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    server->events = epoll_create1(EPOLL_CLOEXEC);
    const int on = 1;
    /* Accepted sockets inherit TCP_NODELAY. */
    if (setsockopt(server->listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(server->listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(server->listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(server->listener, MAX_CLIENTS) != 0 ||
        epoll_ctl(server->events, EPOLL_CTL_ADD, server->listener, &(struct epoll_event){.events = EPOLLIN}) != 0)
        return fail(error, "%m%s", errno == EACCES ? " (a port below 1024 takes CAP_NET_BIND_SERVICE)" : "");
    return OK;
}

Status register_server_create(const Endpoint *listen, RegisterReader *reader, void *context, RegisterServer **server,
                              Error *error) {
    AUTO(RegisterServer) created = NEW(RegisterServer, 1);
    created->listener = created->events = -1;
    created->modbus = memory_check(modbus_new_tcp(NULL, 0));
    created->reader = reader;
    created->context = context;
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        created->clients[i].socket = -1;
    TRY(error_context(start_listening(created, listen, error), error, "cannot listen on %s port %d", listen->host,
                      listen->port));
    *server = TAKE(created);
    return OK;
}

static void dismiss(Client *client) {
    auto_close(&client->socket);
    *client = (Client){.socket = -1};
}

void register_server_destroy(RegisterServer *server) {
    if (!server)
        return;
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        dismiss(&server->clients[i]);
    auto_close(&server->listener);
    auto_close(&server->events);
    modbus_free(server->modbus);
    free(server);
}

int register_server_port(const RegisterServer *server) {
    /* The port stands at the same place in both families' addresses. */
    struct sockaddr_in6 address = {0};
    getsockname(server->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin6_port);
}

int register_server_descriptor(const RegisterServer *server) {
    return server->events;
}

/* A free place, else that of the client which has been idle longest, so abandoned connections lock nobody out. */
static Client *find_place(RegisterServer *server) {
    Client *place = server->clients;
    for (Client *client = server->clients; client < server->clients + MAX_CLIENTS; client++)
        if (client->last_turn != place->last_turn ? client->last_turn < place->last_turn
                                                  : client->arrival < place->arrival)
            place = client;
    return place;
}

static void admit(RegisterServer *server) {
    const int socket = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0)
        return;
    Client *client = find_place(server);
    dismiss(client);
    client->socket = socket;
    client->arrival = ++server->turn;
    if (epoll_ctl(server->events, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLIN, {.ptr = client}}) != 0)
        dismiss(client);
}

/* Returns 0, or the exception that refuses the request. */
static unsigned parse_request(const uint8_t *body, size_t size, AddressSpan *span) {
    TagSource table = SOURCE_HOLDING;
    while (table <= SOURCE_DISCRETE && table_function(table) != body[1])
        table++;
    if (table > SOURCE_DISCRETE)
        return MODBUS_EXCEPTION_ILLEGAL_FUNCTION;
    if (size != READ_BODY_BYTES)
        return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
    *span = (AddressSpan){body[0], (uint8_t)table, word_at(body + 2), word_at(body + 4)};
    if (span->count < 1 || span->count > (table_holds_bits(table) ? MAX_READ_BITS : MAX_READ_REGISTERS))
        return MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE;
    return span->address + span->count > UINT16_MAX + 1 ? MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS : 0;
}

/* False if the reply did not fit in the socket: the client has stopped reading. */
static bool answer(RegisterServer *server, const Client *client, size_t size) {
    AddressSpan span = {0};
    uint16_t words[MAX_READ_BITS];
    uint8_t bits[MAX_READ_BITS];
    unsigned exception = parse_request(client->bytes + TCP_PREFIX_BYTES, size - TCP_PREFIX_BYTES, &span);
    if (!exception) {
        memset(words, 0, span.count * sizeof *words);
        exception = server->reader(server->context, span, words) ? 0 : MODBUS_EXCEPTION_ILLEGAL_DATA_ADDRESS;
    }
    modbus_set_socket(server->modbus, client->socket);
    if (exception)
        return modbus_reply_exception(server->modbus, client->bytes, exception) > 0;
    for (size_t i = 0; table_holds_bits(span.table) && i < span.count; i++)
        bits[i] = words[i] != 0;
    const int count = span.count, start = span.address;
    modbus_mapping_t window = {count, start, count, start, count, start, count, start, bits, bits, words, words};
    return modbus_reply(server->modbus, client->bytes, (int)size, &window) > 0;
}

/* False if the client has left, or does not speak Modbus TCP. */
static bool attend(RegisterServer *server, Client *client) {
    const ssize_t got = recv(client->socket, client->bytes + client->size, sizeof client->bytes - client->size, 0);
    if (got <= 0)
        return got < 0 && errno == EAGAIN;
    client->size += (size_t)got;
    while (client->size >= TCP_PREFIX_BYTES) {
        const size_t size = TCP_PREFIX_BYTES + (size_t)word_at(client->bytes + 4);
        if (word_at(client->bytes + 2) != 0 || size < TCP_PREFIX_BYTES + 2 || size > sizeof client->bytes)
            return false;
        if (client->size < size)
            break;
        if (!answer(server, client, size))
            return false;
        client->last_turn = ++server->turn;
        client->size -= size;
        memmove(client->bytes, client->bytes + size, client->size);
    }
    return true;
}

void register_server_serve(RegisterServer *server, Duration wait) {
    struct epoll_event events[EVENTS_AT_ONCE];
    const int milliseconds = (int)((CLAMP(wait, 0, HOUR) + MILLISECOND - 1) / MILLISECOND);
    const int count = epoll_wait(server->events, events, EVENTS_AT_ONCE, milliseconds);
    for (int i = 0; i < count; i++) {
        Client *client = events[i].data.ptr;
        if (!client)
            admit(server);
        else if (!attend(server, client))
            dismiss(client);
    }
}
