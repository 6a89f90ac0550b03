/* The open connections. There is room for only so many, and a client that trickles bytes never times out, so a new one
 * replaces the one that has gone longest without a whole request. Safe on any thread. */
#pragma once

#include <stdbool.h>

enum { MAX_CLIENTS = 128 };

typedef struct Clients Clients;

Clients *clients_create(void);
void clients_destroy(Clients *clients);

/* Each is known by its socket, which must stay open until it is removed. */
void clients_add(Clients *clients, int socket);
void clients_remove(Clients *clients, int socket);

/* One whose answer is being worked out is replaced last. */
void clients_set_served(Clients *clients, int socket, bool served);
