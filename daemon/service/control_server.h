/* The service's end of the control socket. Each client has a thread, so one that stalls holds up nobody. */
#pragma once

#include "daemon/service/tag_readings.h"

typedef struct ControlServer ControlServer;

typedef struct {
    json_t *result;    /* an object */
    TagReadings *tags; /* a further member of it, or NULL */
} ControlResult;

/* Called on the client's thread; it may wait. The server frees the answer, whatever the status.
 * `account` is the name of the connecting user. */
typedef Status RequestHandler(void *context, json_t *request, const char *account, ControlResult *answer, Error *error);

/* Replaces any socket that is in the folder, so hold the folder's lock first. */
Status control_server_create(int folder, RequestHandler *handler, void *context, ControlServer **server, Error *error);

/* Takes no more requests. Those that have arrived are still answered. */
void control_server_close(ControlServer *server);
bool control_server_busy(ControlServer *server);

/* Only once it is closed and no longer busy. */
void control_server_destroy(ControlServer *server);
