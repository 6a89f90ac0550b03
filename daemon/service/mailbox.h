/* Work handed from any thread to one thread, which does it in order. */
#pragma once

#include "base/memory.h"
#include "base/thread.h"

typedef struct Mailbox Mailbox;

/* A task owns its argument. */
typedef void Task(void *argument);

Mailbox *mailbox_create(void);

/* Does what is left first. */
void mailbox_destroy(Mailbox *mailbox);

/* Never waits for the receiver. */
void mailbox_post(Mailbox *mailbox, Task *task, void *argument);

/* Returns when the task is done. Callers take turns, so that many of them cannot crowd out the receiver's own work. */
void mailbox_call(Mailbox *mailbox, Task *task, void *argument);

/* For an event loop: readable when mailbox_work() has something to do. */
int mailbox_descriptor(const Mailbox *mailbox);

/* Does the tasks that are waiting now. */
void mailbox_work(Mailbox *mailbox);

/* A mailbox with a thread of its own as the receiver. */
Mailbox *mailbox_with_thread(const char *name, Pace pace);
