#include "daemon/service/mailbox.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    Task *task;
    void *argument;
} Entry;

typedef ARRAY(Entry) Entries;

struct Mailbox {
    pthread_mutex_t lock, turn;
    Entries waiting, taken;
    int event;
    bool has_thread, closing;
    Pace pace;
    pthread_t thread;
};

Mailbox *mailbox_create(void) {
    Mailbox *mailbox = NEW(Mailbox, 1);
    pthread_mutex_init(&mailbox->lock, NULL);
    pthread_mutex_init(&mailbox->turn, NULL);
    mailbox->event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return memory_check(mailbox->event < 0 ? NULL : mailbox);
}

int mailbox_descriptor(const Mailbox *mailbox) {
    return mailbox->event;
}

void mailbox_post(Mailbox *mailbox, Task *task, void *argument) {
    pthread_mutex_lock(&mailbox->lock);
    const bool was_empty = mailbox->waiting.count == 0;
    PUSH(mailbox->waiting, (Entry){task, argument});
    pthread_mutex_unlock(&mailbox->lock);
    if (was_empty)
        eventfd_write(mailbox->event, 1);
}

void mailbox_work(Mailbox *mailbox) {
    eventfd_t signals;
    eventfd_read(mailbox->event, &signals);
    pthread_mutex_lock(&mailbox->lock);
    const Entries entries = mailbox->waiting;
    mailbox->waiting = mailbox->taken;
    pthread_mutex_unlock(&mailbox->lock);
    for (size_t i = 0; i < entries.count; i++)
        entries.items[i].task(entries.items[i].argument);
    mailbox->taken = entries;
    mailbox->taken.count = 0;
}

typedef struct {
    Entry entry;
    sem_t done;
} Call;

static void answer_call(void *argument) {
    Call *call = argument;
    call->entry.task(call->entry.argument);
    sem_post(&call->done);
}

void mailbox_call(Mailbox *mailbox, Task *task, void *argument) {
    Call call = {.entry = {task, argument}};
    sem_init(&call.done, 0, 0);
    pthread_mutex_lock(&mailbox->turn);
    mailbox_post(mailbox, answer_call, &call);
    while (sem_wait(&call.done) != 0)
        continue;
    pthread_mutex_unlock(&mailbox->turn);
    sem_destroy(&call.done);
}

static void *receive(void *argument) {
    Mailbox *mailbox = argument;
    thread_set_pace(mailbox->pace);
    while (!mailbox->closing) {
        poll(&(struct pollfd){.fd = mailbox->event, .events = POLLIN}, 1, -1);
        mailbox_work(mailbox);
    }
    return NULL;
}

Mailbox *mailbox_with_thread(const char *name, Pace pace) {
    Mailbox *mailbox = mailbox_create();
    mailbox->has_thread = true;
    mailbox->pace = pace;
    mailbox->thread = thread_start(name, receive, mailbox);
    return mailbox;
}

static void close_mailbox(void *argument) {
    ((Mailbox *)argument)->closing = true;
}

void mailbox_destroy(Mailbox *mailbox) {
    if (!mailbox)
        return;
    if (mailbox->has_thread) {
        mailbox_post(mailbox, close_mailbox, mailbox);
        pthread_join(mailbox->thread, NULL);
    }
    while (mailbox->waiting.count)
        mailbox_work(mailbox);
    close(mailbox->event);
    free(mailbox->waiting.items);
    free(mailbox->taken.items);
    free(mailbox);
}
