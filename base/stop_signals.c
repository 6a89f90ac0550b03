#include "base/stop_signals.h"

#include <stddef.h>

sigset_t stop_signals_block(void) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    return stops;
}
