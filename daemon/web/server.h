/* The dashboard's HTTP server, and the guards that every request passes. */
#pragma once

#include "config/config.h"

typedef struct WebServer WebServer;

/* Serves on threads of its own. Any address but loopback needs a certificate, and then a login for everything. */
Status web_server_start(const Config *config, const Endpoint *listen, WebServer **server, Error *error);
void web_server_stop(WebServer *server);
DEFINE_AUTO(WebServer, web_server_stop)

const char *web_server_address(const WebServer *server);
