#include "daemon/web/visitors.h"

#include <pthread.h>
#include <sys/socket.h>

#include "base/memory.h"

typedef struct {
    int socket;
    bool served;
    uint64_t turn; /* of its arrival or its latest request */
} Visitor;

struct Visitors {
    pthread_mutex_t lock;
    Visitor present[MAX_VISITORS];
    size_t count;
    uint64_t turn;
};

Visitors *visitors_create(void) {
    Visitors *visitors = NEW(Visitors, 1);
    pthread_mutex_init(&visitors->lock, NULL);
    return visitors;
}

void visitors_destroy(Visitors *visitors) {
    if (!visitors)
        return;
    pthread_mutex_destroy(&visitors->lock);
    free(visitors);
}

static Visitor *make_room(Visitors *visitors) {
    if (visitors->count < MAX_VISITORS)
        return &visitors->present[visitors->count++];
    Visitor *idlest = visitors->present;
    for (Visitor *visitor = idlest; visitor < visitors->present + MAX_VISITORS; visitor++)
        if (visitor->served == idlest->served ? visitor->turn < idlest->turn : idlest->served)
            idlest = visitor;
    shutdown(idlest->socket, SHUT_RDWR);
    return idlest;
}

void visitors_arrive(Visitors *visitors, int socket) {
    pthread_mutex_lock(&visitors->lock);
    *make_room(visitors) = (Visitor){socket, false, ++visitors->turn};
    pthread_mutex_unlock(&visitors->lock);
}

/* NULL for one that has been replaced. */
static Visitor *find(Visitors *visitors, int socket) {
    for (size_t i = 0; i < visitors->count; i++)
        if (visitors->present[i].socket == socket)
            return &visitors->present[i];
    return NULL;
}

void visitors_leave(Visitors *visitors, int socket) {
    pthread_mutex_lock(&visitors->lock);
    Visitor *visitor = find(visitors, socket);
    if (visitor)
        *visitor = visitors->present[--visitors->count];
    pthread_mutex_unlock(&visitors->lock);
}

void visitors_set_served(Visitors *visitors, int socket, bool served) {
    pthread_mutex_lock(&visitors->lock);
    Visitor *visitor = find(visitors, socket);
    if (visitor)
        *visitor = (Visitor){socket, served, ++visitors->turn};
    pthread_mutex_unlock(&visitors->lock);
}
