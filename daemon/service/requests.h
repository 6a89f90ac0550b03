/* The control socket's requests. Each is answered on its client's thread, which calls on the engine's as needed. */
#pragma once

#include "daemon/service/control_server.h"
#include "daemon/service/service.h"

/* A RequestHandler whose context is the Service. */
Status request_handle(void *service, json_t *request, const char *account, ControlResult *made, Error *error);

/* For the handlers. */

typedef struct {
    Service *service;
    json_t *members; /* checked, with times as integers and with "author" */
    Time now;
    json_t *result;
    TagReadings *tags; /* for a status that lists them */
} ClientRequest;

typedef Status RequestStep(ClientRequest *request, void *argument, Error *error);

/* Runs a step on the engine's thread, and waits for it. */
Status request_on_engine(ClientRequest *request, RequestStep *step, void *argument, Error *error);

/* Waits until `work`, which may be NULL, and all before it are on disk. `stored`, which may be NULL too, then runs on
 * the engine's thread. Both get `argument`. */
Status request_commit(ClientRequest *request, StoreWork *work, void (*stored)(Service *service, void *argument),
                      void *argument, Error *error);

/* Waits until a change that the engine has made already is on disk. */
Status request_confirm(ClientRequest *request, Error *error);

/* The index of the monitor that the request names. */
Status request_monitor(const ClientRequest *request, size_t *monitor, Error *error);

/* Sets the result's message. Takes the text. */
void request_say(ClientRequest *request, char *message);

/* These run with the service's `changing` held. */
Status request_lab_add(ClientRequest *request, Error *error);
Status request_lab_correct(ClientRequest *request, Error *error);
Status request_lab_withdraw(ClientRequest *request, Error *error);
Status request_lab_confirm(ClientRequest *request, Error *error);
Status request_lab_refresh(ClientRequest *request, Error *error);
Status request_approve(ClientRequest *request, Error *error);
Status request_rollback(ClientRequest *request, Error *error);
Status request_clock(ClientRequest *request, Error *error);
Status request_note(ClientRequest *request, Error *error);
Status request_reload(ClientRequest *request, Error *error);
Status request_refresh(ClientRequest *request, Error *error);
