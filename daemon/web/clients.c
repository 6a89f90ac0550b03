#include "daemon/web/clients.h"

#include <pthread.h>
#include <sys/socket.h>

#include "base/memory.h"

typedef struct {
    int socket;
    bool served;
    uint64_t turn; /* of its arrival or its latest request */
} Client;

struct Clients {
    pthread_mutex_t lock;
    Client present[MAX_CLIENTS];
    size_t count;
    uint64_t turn;
};

Clients *clients_create(void) {
    Clients *clients = NEW(Clients, 1);
    pthread_mutex_init(&clients->lock, NULL);
    return clients;
}

void clients_destroy(Clients *clients) {
    if (!clients)
        return;
    pthread_mutex_destroy(&clients->lock);
    free(clients);
}

static Client *make_room(Clients *clients) {
    if (clients->count < MAX_CLIENTS)
        return &clients->present[clients->count++];
    Client *idlest = clients->present;
    for (Client *client = idlest; client < clients->present + MAX_CLIENTS; client++)
        if (client->served == idlest->served ? client->turn < idlest->turn : idlest->served)
            idlest = client;
    shutdown(idlest->socket, SHUT_RDWR);
    return idlest;
}

void clients_add(Clients *clients, int socket) {
    pthread_mutex_lock(&clients->lock);
    *make_room(clients) = (Client){socket, false, ++clients->turn};
    pthread_mutex_unlock(&clients->lock);
}

/* NULL for one that has been replaced. */
static Client *find(Clients *clients, int socket) {
    for (size_t i = 0; i < clients->count; i++)
        if (clients->present[i].socket == socket)
            return &clients->present[i];
    return NULL;
}

void clients_remove(Clients *clients, int socket) {
    pthread_mutex_lock(&clients->lock);
    Client *client = find(clients, socket);
    if (client)
        *client = clients->present[--clients->count];
    pthread_mutex_unlock(&clients->lock);
}

void clients_set_served(Clients *clients, int socket, bool served) {
    pthread_mutex_lock(&clients->lock);
    Client *client = find(clients, socket);
    if (client)
        *client = (Client){socket, served, ++clients->turn};
    pthread_mutex_unlock(&clients->lock);
}
