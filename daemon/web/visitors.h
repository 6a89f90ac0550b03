/* The open connections. There is room for only so many, and a client that trickles bytes never times out, so a newcomer
 * replaces the one that has gone longest without a whole request. Safe on any thread. */
#pragma once

#include <stdbool.h>

enum { MAX_VISITORS = 128 };

typedef struct Visitors Visitors;

Visitors *visitors_create(void);
void visitors_destroy(Visitors *visitors);

/* Each is known by its socket, which must stay open until it has left. */
void visitors_arrive(Visitors *visitors, int socket);
void visitors_leave(Visitors *visitors, int socket);

/* One whose answer is being worked out is replaced last. */
void visitors_set_served(Visitors *visitors, int socket, bool served);
