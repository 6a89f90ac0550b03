/* The control socket: one line of JSON each way, one request a connection. docs/control.md lists the requests. */
#pragma once

#include <sys/un.h>

#include "base/json.h"

#define CONTROL_SOCKET_NAME "control.sock"

enum { MAX_REQUEST_BYTES = 65536 };

/* Longer than the service itself waits for the disk, so that its own message comes first. */
#define CONTROL_PATIENCE (60 * SECOND)

/* Sends `request` and waits at most `patience` for the result. The status and the message are the service's own, or
 * FAILED if it cannot be reached. Safe on any thread. */
Status control_call(const char *state_dir, const json_t *request, Duration patience, json_t **result, Error *error);

/* False only when nothing listens on the socket. */
bool control_service_runs(const char *state_dir);

/* The rest is shared by both ends. */

/* The socket's address by way of its open folder, as a path of its own may not fit. */
struct sockaddr_un control_address(int folder);

/* `deadline` is on boot_clock_now(). A peer that takes too long, or sends more than `limit` bytes, is an error. */
Status control_send(int socket, const char *bytes, size_t size, Time deadline, Error *error);
Status control_receive(int socket, size_t limit, Time deadline, json_t **message, Error *error);
