#include "daemon/service/mailbox.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    Task *task;
    void *argument;
} Letter;

typedef ARRAY(Letter) Letters;

struct Mailbox {
    pthread_mutex_t lock, turn;
    Letters waiting, taken;
    int bell;
    bool has_thread, closing;
    Pace pace;
    pthread_t thread;
};

Mailbox *mailbox_create(void) {
    Mailbox *mailbox = NEW(Mailbox, 1);
    pthread_mutex_init(&mailbox->lock, NULL);
    pthread_mutex_init(&mailbox->turn, NULL);
    mailbox->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return memory_check(mailbox->bell < 0 ? NULL : mailbox);
}

int mailbox_descriptor(const Mailbox *mailbox) {
    return mailbox->bell;
}

void mailbox_post(Mailbox *mailbox, Task *task, void *argument) {
    pthread_mutex_lock(&mailbox->lock);
    const bool was_empty = mailbox->waiting.count == 0;
    PUSH(mailbox->waiting, (Letter){task, argument});
    pthread_mutex_unlock(&mailbox->lock);
    if (was_empty)
        eventfd_write(mailbox->bell, 1);
}

void mailbox_work(Mailbox *mailbox) {
    eventfd_t rings;
    eventfd_read(mailbox->bell, &rings);
    pthread_mutex_lock(&mailbox->lock);
    const Letters letters = mailbox->waiting;
    mailbox->waiting = mailbox->taken;
    pthread_mutex_unlock(&mailbox->lock);
    for (size_t i = 0; i < letters.count; i++)
        letters.items[i].task(letters.items[i].argument);
    mailbox->taken = letters;
    mailbox->taken.count = 0;
}

typedef struct {
    Letter letter;
    sem_t done;
} Call;

static void answer_call(void *argument) {
    Call *call = argument;
    call->letter.task(call->letter.argument);
    sem_post(&call->done);
}

void mailbox_call(Mailbox *mailbox, Task *task, void *argument) {
    Call call = {.letter = {task, argument}};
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
        poll(&(struct pollfd){.fd = mailbox->bell, .events = POLLIN}, 1, -1);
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
    close(mailbox->bell);
    free(mailbox->waiting.items);
    free(mailbox->taken.items);
    free(mailbox);
}
