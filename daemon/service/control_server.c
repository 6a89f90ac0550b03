#include "daemon/service/control_server.h"

#include <errno.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "daemon/service/control.h"

enum { MAX_CLIENTS = 64 };

/* For sending a request, and again for taking the reply. */
#define CLIENT_PATIENCE (10 * SECOND)

typedef enum { SLOT_FREE, SLOT_WAITING, SLOT_SERVED, SLOT_FINISHED } SlotState;

/* A client is waited for while it sends its request or takes its reply, and served in between. */
typedef struct {
    ControlServer *server;
    SlotState state;
    Time since;
    int socket;
    pthread_t thread;
} Slot;

struct ControlServer {
    RequestHandler *handler;
    void *context;
    int folder, listener;
    pthread_t acceptor;
    pthread_mutex_t lock;
    Slot slots[MAX_CLIENTS];
};

static char *account_of(int socket) {
    struct ucred peer;
    struct passwd entry, *found = NULL;
    char texts[4096];
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return text_copy("unknown");
    getpwuid_r(peer.uid, &entry, texts, sizeof texts, &found);
    return found ? text_copy(found->pw_name) : text_format("uid %u", peer.uid);
}

static void set_state(Slot *slot, SlotState state) {
    pthread_mutex_lock(&slot->server->lock);
    slot->state = state;
    slot->since = boot_clock_now();
    if (state == SLOT_FINISHED)
        close(slot->socket);
    pthread_mutex_unlock(&slot->server->lock);
}

static Status answer_request(Slot *slot, ControlResult *answer, Error *error) {
    AUTO(json_t) request = NULL;
    if (control_receive(slot->socket, MAX_REQUEST_BYTES, boot_clock_now() + CLIENT_PATIENCE, &request, error) != OK)
        return error_context(REFUSED, error, "unreadable request");
    set_state(slot, SLOT_SERVED);
    AUTO_FREE char *account = account_of(slot->socket);
    return slot->server->handler(slot->server->context, request, account, answer, error);
}

typedef struct {
    int socket;
    Time deadline;
} Client;

static ssize_t write_to_client(void *cookie, const char *bytes, size_t size) {
    const Client *client = cookie;
    Error gone;
    return control_send(client->socket, bytes, size, client->deadline, &gone) == OK ? (ssize_t)size : 0;
}

static void send_reply(int socket, Status status, ControlResult answer, const Error *error, Duration patience) {
    Client client = {socket, boot_clock_now() + patience};
    AUTO(FILE) stream = memory_check(fopencookie(&client, "w", (cookie_io_functions_t){.write = write_to_client}));
    fprintf(stream, "{\"status\":%d,", (int)status);
    if (status != OK) {
        AUTO(json_t) message = json_from_text(error->message);
        fputs("\"error\":", stream);
        json_dumpf(message, stream, JSON_ENCODE_ANY);
    } else {
        fputs("\"result\":{", stream);
        json_dumpf(answer.result, stream, JSON_COMPACT | JSON_EMBED);
        if (answer.tags) {
            fputs(",\"tags\":", stream);
            tag_readings_write(answer.tags, stream);
        }
        putc('}', stream);
    }
    fputs("}\n", stream);
}

static void *serve(void *argument) {
    Slot *slot = argument;
    ControlResult answer = {0};
    Error error = {""};
    const Status status = answer_request(slot, &answer, &error);
    set_state(slot, SLOT_WAITING);
    send_reply(slot->socket, status, answer, &error, CLIENT_PATIENCE);
    json_decref(answer.result);
    tag_readings_destroy(answer.tags);
    set_state(slot, SLOT_FINISHED);
    return NULL;
}

/* When all slots are taken, the client that has kept the service waiting longest is dropped, and one is `coming`.
 */
static Slot *find_slot(ControlServer *server, bool *coming) {
    Slot *free_slot = NULL, *slowest = NULL;
    pthread_mutex_lock(&server->lock);
    for (Slot *slot = server->slots; slot < server->slots + MAX_CLIENTS; slot++) {
        if (slot->state == SLOT_FINISHED) {
            pthread_join(slot->thread, NULL);
            slot->state = SLOT_FREE;
        }
        if (slot->state == SLOT_FREE)
            free_slot = slot;
        if (slot->state == SLOT_WAITING && (!slowest || slot->since < slowest->since))
            slowest = slot;
    }
    *coming = !free_slot && slowest && boot_clock_now() - slowest->since > SECOND / 2;
    if (*coming)
        shutdown(slowest->socket, SHUT_RDWR);
    pthread_mutex_unlock(&server->lock);
    return free_slot;
}

static void admit(ControlServer *server, int socket) {
    const Time deadline = boot_clock_now() + SECOND;
    Slot *slot;
    for (bool coming; !(slot = find_slot(server, &coming)) && (coming || boot_clock_now() < deadline);)
        usleep(MILLISECOND);
    if (!slot) {
        Error error;
        send_reply(socket, fail(&error, "the service is busy with %d other requests", MAX_CLIENTS), (ControlResult){0},
                   &error, 0);
        close(socket);
        return;
    }
    pthread_mutex_lock(&server->lock);
    *slot = (Slot){.server = server, .state = SLOT_WAITING, .since = boot_clock_now(), .socket = socket};
    slot->thread = thread_start("client", serve, slot);
    pthread_mutex_unlock(&server->lock);
}

static void *accept_clients(void *argument) {
    ControlServer *server = argument;
    for (;;) {
        const int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket >= 0)
            admit(server, socket);
        else if (errno == EINVAL)
            return NULL;
        else
            usleep(100 * MILLISECOND); /* out of descriptors, which may pass */
    }
}

Status control_server_create(int folder, RequestHandler *handler, void *context, ControlServer **server, Error *error) {
    const struct sockaddr_un address = control_address(folder);
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unlink(address.sun_path);
    if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(address.sun_path, 0660) != 0 || listen(listener, SOMAXCONN) != 0)
        return fail(error, "cannot open " CONTROL_SOCKET_NAME ": %m");
    ControlServer *made = NEW(ControlServer, 1);
    *made = (ControlServer){.handler = handler, .context = context, .folder = folder, .listener = listener};
    listener = -1;
    pthread_mutex_init(&made->lock, NULL);
    made->acceptor = thread_start("control", accept_clients, made);
    *server = made;
    return OK;
}

void control_server_close(ControlServer *server) {
    unlinkat(server->folder, CONTROL_SOCKET_NAME, 0);
    shutdown(server->listener, SHUT_RD);
    pthread_join(server->acceptor, NULL);
    close(server->listener);
    pthread_mutex_lock(&server->lock);
    for (Slot *slot = server->slots; slot < server->slots + MAX_CLIENTS; slot++)
        if (slot->state == SLOT_WAITING)
            shutdown(slot->socket, SHUT_RD);
    pthread_mutex_unlock(&server->lock);
}

bool control_server_busy(ControlServer *server) {
    bool busy = false;
    pthread_mutex_lock(&server->lock);
    for (const Slot *slot = server->slots; slot < server->slots + MAX_CLIENTS; slot++)
        busy |= slot->state == SLOT_WAITING || slot->state == SLOT_SERVED;
    pthread_mutex_unlock(&server->lock);
    return busy;
}

void control_server_destroy(ControlServer *server) {
    if (!server)
        return;
    for (const Slot *slot = server->slots; slot < server->slots + MAX_CLIENTS; slot++)
        if (slot->state == SLOT_FINISHED)
            pthread_join(slot->thread, NULL);
    free(server);
}
