#include "drivers/sim/plant.h"

#define OF_PRESS(member) false, offsetof(PressSettings, member)
#define OF_BELT(member) true, offsetof(ConveyorSettings, member)

const PlantFault plant_faults[PLANT_FAULT_COUNT] = {
    {"glue-loss", "the core's glue flow falls", 0.65, 0.9, OF_PRESS(glue_loss)},
    {"wet-core", "the chips' moisture rises", 0.45, 0.9, OF_PRESS(wet_core)},
    {"hardener-loss", "the hardener's flow falls", 0.6, 0.9, OF_PRESS(hardener_loss)},
    {"bad-resin", "the resin is weak, which no sensor sees", 0.4, 0.9, OF_PRESS(bad_resin)},
    {"wear", "the first belt's power rises, as by a seizing idler", 0.2, 0.9, OF_BELT(wear)},
    {"stall", "the first belt jams, and loses speed at full power", 1, 1, OF_BELT(stall)},
    {"slip", "the first belt slips on its drive pulley", 0.1, 1, OF_BELT(slip)},
    {"hot-gearbox", "the first belt's gearbox runs hot", 0.5, 1, OF_BELT(hot_gearbox)},
    {"spillage", "the first belt spills, so a tonne takes more energy", 0.3, 0.9, OF_BELT(spillage)},
};

Fault *plant_fault_in(const PlantFault *fault, PressSettings *press, ConveyorSettings *belt) {
    return (void *)((fault->of_belt ? (char *)belt : (char *)press) + fault->offset);
}

Plant *plant_create(PlantSettings settings) {
    Plant *plant = NEW(Plant, 1);
    plant->start = settings.press.start;
    plant->speedup = settings.speedup;
    plant->press = press_create(settings.press);
    ConveyorSettings belt = settings.conveyor;
    belt.start = plant->start;
    for (size_t i = 0; i < PLANT_BELTS; i++) {
        belt.seed = settings.press.seed * PLANT_BELTS + i;
        plant->belts[i] = conveyor_create(belt);
        belt = (ConveyorSettings){.start = belt.start, .never_stops = belt.never_stops, .seasons = belt.seasons};
    }
    return plant;
}

void plant_destroy(Plant *plant) {
    if (!plant)
        return;
    press_destroy(plant->press);
    for (size_t i = 0; i < PLANT_BELTS; i++)
        conveyor_destroy(plant->belts[i]);
    free(plant);
}

Time plant_time(const Plant *plant, Time now) {
    return plant->start + (Duration)((double)(now - plant->start) * plant->speedup);
}

static Time outside_time(const Plant *plant, Time time) {
    return time_floor(plant->start + (Duration)((double)(time - plant->start) / plant->speedup), MILLISECOND);
}

bool plant_lab_result(Plant *plant, LabResult *result) {
    if (!press_lab_result(plant->press, result))
        return false;
    result->sampled = outside_time(plant, result->sampled);
    result->reported = outside_time(plant, result->reported);
    return true;
}
