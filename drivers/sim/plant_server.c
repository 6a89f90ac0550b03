#include "drivers/sim/plant_server.h"

#include <stdatomic.h>

#include "base/thread.h"
#include "base/wall_clock.h"
#include "drivers/modbus/server.h"

enum { REGISTERS_A_UNIT = 128 };

struct PlantServer {
    Plant *plant;
    RegisterServer *registers;
    Duration clock_offset; /* the plant's time must not go back when the wall clock does */
    pthread_t thread;
    pthread_mutex_t lock; /* of the plant */
    atomic_bool stopping;
};

static Time server_now(const PlantServer *server) {
    return MAX(boot_clock_now() + server->clock_offset, server->plant->start);
}

/* Refuses a span that reaches past the signals, as a real device would. */
static bool encode_span(const Signal *signals, size_t count, const double *values, AddressSpan span, uint16_t *words) {
    uint16_t registers[REGISTERS_A_UNIT] = {0};
    int end = 0;
    for (size_t i = 0; i < count; i++) {
        const Point point = {.scale = signals[i].scale,
                             .width = signals[i].type == TYPE_FLOAT32 ? 2 : 1,
                             .table = SOURCE_HOLDING,
                             .type = (uint8_t)signals[i].type,
                             .bit = -1,
                             .byte = -1};
        point_encode(&point, values[i], NULL, &registers[signals[i].address]);
        end = signals[i].address + point.width;
    }
    if (span.table != SOURCE_HOLDING || span.address < signals[0].address || span.address + span.count > end)
        return false;
    memcpy(words, &registers[span.address], span.count * sizeof *words);
    return true;
}

static bool read_unit(const PlantServer *server, AddressSpan span, uint16_t *words) {
    const Plant *plant = server->plant;
    const Time now = plant_time(plant, server_now(server));
    if (span.unit == PRESS_UNIT)
        return encode_span(press_signals, PRESS_SIGNAL_COUNT, press_read(plant->press, now)->values, span, words);
    if (span.unit < FIRST_BELT_UNIT || span.unit >= FIRST_BELT_UNIT + PLANT_BELTS)
        return false;
    const ConveyorReading *belt = conveyor_read(plant->belts[span.unit - FIRST_BELT_UNIT], now);
    return encode_span(conveyor_signals, CONVEYOR_SIGNAL_COUNT, belt->values, span, words);
}

static bool read_registers(void *context, AddressSpan span, uint16_t *words) {
    PlantServer *server = context;
    pthread_mutex_lock(&server->lock);
    const bool served = read_unit(server, span, words);
    pthread_mutex_unlock(&server->lock);
    return served;
}

static void *serve(void *context) {
    PlantServer *server = context;
    while (!server->stopping)
        register_server_serve(server->registers, 100 * MILLISECOND);
    return NULL;
}

Status plant_server_start(Plant *plant, const Endpoint *listen, PlantServer **server, Error *error) {
    AUTO_FREE PlantServer *started = NEW(PlantServer, 1);
    started->plant = plant;
    started->clock_offset = wall_clock_now() - boot_clock_now();
    pthread_mutex_init(&started->lock, NULL);
    TRY(register_server_create(listen, read_registers, started, &started->registers, error));
    started->thread = thread_start("plant", serve, started);
    *server = TAKE(started);
    return OK;
}

void plant_server_stop(PlantServer *server) {
    if (!server)
        return;
    server->stopping = true;
    pthread_join(server->thread, NULL);
    register_server_destroy(server->registers);
    free(server);
}

bool plant_server_lab_result(PlantServer *server, LabResult *result) {
    pthread_mutex_lock(&server->lock);
    press_read(server->plant->press, plant_time(server->plant, server_now(server)));
    const bool taken = plant_lab_result(server->plant, result);
    pthread_mutex_unlock(&server->lock);
    return taken;
}

void plant_server_set_fault(PlantServer *server, const PlantFault *fault, double size) {
    pthread_mutex_lock(&server->lock);
    *plant_fault_in(fault, press_settings(server->plant->press), conveyor_settings(server->plant->belts[0])) =
        (Fault){.size = size};
    pthread_mutex_unlock(&server->lock);
}
