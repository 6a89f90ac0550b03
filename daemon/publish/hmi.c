#include "daemon/publish/hmi.h"

#include <poll.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "daemon/publish/hmi_map.h"
#include "daemon/publish/notice.h"
#include "daemon/publish/view.h"
#include "drivers/modbus/interrupt.h"
#include "drivers/modbus/server.h"

#define VIEW_LIFETIME (3 * SECOND)
#define PLACING_INTERVAL (2 * SECOND)

struct Hmi {
    const Config *config;
    RegisterServer *server;
    Interrupt *interrupt;
    pthread_t thread;
    Time next_placing;
    Notice placing;

    pthread_mutex_t lock; /* for all below */
    json_t *slots, *view;
    Time expires;
    uint16_t heartbeat;
    uint16_t registers[HMI_REGISTER_COUNT];
};

static void serve_view(Hmi *hmi, json_t *view, Time expires) {
    json_decref(hmi->view);
    hmi->view = view;
    hmi->expires = expires;
    /* It steps once a second, and stands still without the service. */
    if (json_get_flag(view, "service"))
        hmi->heartbeat = (uint16_t)(boot_clock_now() / SECOND);
    hmi_map_fill(view, hmi->slots, hmi->config->hmi.order, hmi->heartbeat, hmi->registers);
}

static bool read_registers(void *context, AddressSpan span, uint16_t *words) {
    Hmi *hmi = context;
    if (table_holds_bits(span.table) || span.address + span.count > HMI_REGISTER_COUNT)
        return false;
    pthread_mutex_lock(&hmi->lock);
    if (boot_clock_now() > hmi->expires)
        serve_view(hmi, view_create(NULL, hmi->view), NEVER);
    memcpy(words, hmi->registers + span.address, span.count * sizeof *words);
    pthread_mutex_unlock(&hmi->lock);
    return true;
}

static void *serve(void *argument) {
    Hmi *hmi = argument;
    while (interrupt_wait(hmi->interrupt, register_server_descriptor(hmi->server), POLLIN, NEVER))
        register_server_serve(hmi->server, 0);
    return NULL;
}

Status hmi_start(const Config *config, Hmi **hmi, Error *error) {
    AUTO(json_t) slots = NULL;
    AUTO_FREE Hmi *started = NEW(Hmi, 1);
    TRY(slots_load(config, true, &slots, error));
    TRY(register_server_create(&config->hmi.listen, read_registers, started, &started->server, error));
    started->config = config;
    started->slots = TAKE(slots);
    started->placing.subject = "HMI";
    started->interrupt = interrupt_create();
    pthread_mutex_init(&started->lock, NULL);
    started->thread = thread_start("hmi", serve, started);
    *hmi = TAKE(started);
    return OK;
}

void hmi_stop(Hmi *hmi) {
    if (!hmi)
        return;
    interrupt_raise(hmi->interrupt);
    pthread_join(hmi->thread, NULL);
    register_server_destroy(hmi->server);
    interrupt_destroy(hmi->interrupt);
    pthread_mutex_destroy(&hmi->lock);
    json_decref(hmi->slots);
    json_decref(hmi->view);
    free(hmi);
}

static bool all_have_slots(const Hmi *hmi, const json_t *view) {
    const char *name;
    json_t *monitor;
    json_object_foreach (json_object_get(view, "monitors"), name, monitor) {
        if (!json_object_get(hmi->slots, name))
            return false;
    }
    return true;
}

/* The service has been reloaded with a new monitor, whose hmi_slot is in the config. */
static Status place_new_monitors(Hmi *hmi, Error *error) {
    AUTO(Config) config = NULL;
    AUTO_FREE char *mistakes = NULL;
    if (config_load(hmi->config->path, &config, &mistakes) != OK)
        return fail(error, "a new monitor gets no registers while the config has mistakes: %.*s",
                    (int)strcspn(mistakes, "\n"), mistakes);
    json_t *slots;
    TRY(slots_load(config, true, &slots, error));
    pthread_mutex_lock(&hmi->lock);
    json_decref(hmi->slots);
    hmi->slots = slots;
    pthread_mutex_unlock(&hmi->lock);
    return OK;
}

void hmi_show(Hmi *hmi, const json_t *view) {
    const Time now = boot_clock_now();
    if (now >= hmi->next_placing && !all_have_slots(hmi, view)) {
        Error error;
        hmi->next_placing = now + PLACING_INTERVAL;
        notice(&hmi->placing, place_new_monitors(hmi, &error), &error);
    }
    pthread_mutex_lock(&hmi->lock);
    serve_view(hmi, json_deep_copy(view), now + VIEW_LIFETIME);
    pthread_mutex_unlock(&hmi->lock);
}
