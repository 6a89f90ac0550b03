/* Waiting that another thread can cut short. All deadlines are on boot_clock_now(). */
#pragma once

#include "base/memory.h"
#include "base/timestamp.h"

typedef struct Interrupt Interrupt;

Interrupt *interrupt_create(void);
void interrupt_destroy(Interrupt *interrupt);
DEFINE_AUTO(Interrupt, interrupt_destroy)

/* From any thread. It ends the present wait and every later one. */
void interrupt_raise(Interrupt *interrupt);
bool interrupt_raised(const Interrupt *interrupt);

/* Whether `descriptor` had one of poll()'s `events`, or an error, before the deadline and the interrupt. */
bool interrupt_wait(const Interrupt *interrupt, int descriptor, short events, Time deadline);
void interrupt_sleep(const Interrupt *interrupt, Time deadline);
