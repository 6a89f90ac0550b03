#include "daemon/service/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/wall_clock.h"

enum { MAX_REPLY_BYTES = 256 << 20 };

struct sockaddr_un control_address(int folder) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" CONTROL_SOCKET_NAME, folder);
    return address;
}

static bool await_socket(int socket, short events, Time deadline) {
    struct pollfd watch = {.fd = socket, .events = events};
    for (Duration left; (left = deadline - boot_clock_now()) > 0;)
        if (poll(&watch, 1, (int)(MIN(left, HOUR) / MILLISECOND) + 1) > 0)
            return true;
    return false;
}

Status control_send(int socket, const char *bytes, size_t size, Time deadline, Error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t sent = send(socket, bytes + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN && errno != EINTR)
            return fail(error, "%m");
        else if (!await_socket(socket, POLLOUT, deadline))
            return fail(error, "the time ran out");
    }
    return OK;
}

static Status parse_line(const char *line, size_t size, json_t **message, Error *error) {
    json_error_t mistake;
    AUTO(json_t) parsed = json_loadb(line, size, JSON_REJECT_DUPLICATES, &mistake);
    if (!json_is_object(parsed))
        return refuse(error, "not a JSON object: %s", parsed ? "it is an array" : mistake.text);
    *message = TAKE(parsed);
    return OK;
}

Status control_receive(int socket, size_t limit, Time deadline, json_t **message, Error *error) {
    AUTO_FREE char *line = NULL;
    for (size_t used = 0, capacity = 0; used <= limit;) {
        if (used == capacity) {
            capacity = MIN(capacity * 2 + 4096, limit + 1);
            RESIZE(line, capacity);
        }
        if (!await_socket(socket, POLLIN, deadline))
            return fail(error, "the time ran out");
        const ssize_t got = recv(socket, line + used, capacity - used, MSG_DONTWAIT);
        if (got == 0)
            return fail(error, "the connection closed before the end of the line");
        if (got < 0 && errno != EAGAIN && errno != EINTR)
            return fail(error, "%m");
        const char *end = got > 0 ? memchr(line + used, '\n', (size_t)got) : NULL;
        if (end)
            return parse_line(line, (size_t)(end - line), message, error);
        used += (size_t)MAX(got, 0);
    }
    return refuse(error, "longer than the limit of %zu bytes", limit);
}

/* A socket, or minus an errno. */
static int connect_to(const char *state_dir) {
    AUTO_CLOSE int folder = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int connection = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return -errno;
    const struct sockaddr_un address = control_address(folder);
    if (connect(connection, (const struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    const int cause = errno;
    close(connection);
    return -cause;
}

static bool means_absent(int connection) {
    return connection == -ENOENT || connection == -ECONNREFUSED;
}

bool control_service_runs(const char *state_dir) {
    AUTO_CLOSE int connection = connect_to(state_dir);
    return !means_absent(connection);
}

static Status describe_unreachable(const char *state_dir, int connection, Error *error) {
    if (means_absent(connection))
        return fail(error, "the service is not running: nothing listens on %s/" CONTROL_SOCKET_NAME, state_dir);
    errno = -connection;
    return fail(error, "cannot reach the service at %s/" CONTROL_SOCKET_NAME ": %m%s", state_dir,
                connection == -EACCES ? " (only root and the members of its group, usually millwatch, may)" : "");
}

Status control_call(const char *state_dir, const json_t *request, Duration patience, json_t **result, Error *error) {
    const Time deadline = boot_clock_now() + patience;
    AUTO_CLOSE int connection = connect_to(state_dir);
    if (connection < 0)
        return describe_unreachable(state_dir, connection, error);
    AUTO_FREE char *line = json_exact_text(request);
    const size_t size = strlen(line) + 1;
    line[size - 1] = '\n';
    /* A service that refuses a request midway still says why, so a failure to send is left for the reply to explain. */
    control_send(connection, line, size, deadline, error);
    AUTO(json_t) reply = NULL;
    if (control_receive(connection, MAX_REPLY_BYTES, deadline, &reply, error) != OK)
        return error_context(FAILED, error, "no answer from the service, which may yet do what was asked");
    const char *message = json_get_text(reply, "error");
    if (message)
        return (json_get_integer(reply, "status", FAILED) == REFUSED ? refuse : fail)(error, "%s", message);
    *result = json_incref(json_object_get(reply, "result"));
    return OK;
}
