/* The whole simulated plant: a press line and twelve belts, on a clock that may run fast. All times here, those of
 * the faults aside, are the outside world's. */
#pragma once

#include "drivers/sim/conveyor.h"
#include "drivers/sim/press.h"

enum { PLANT_BELTS = 12 };

typedef struct {
    PressSettings press;
    ConveyorSettings conveyor; /* its faults befall only the first belt */
    double speedup;            /* the plant's clock runs this much faster, from `press.start` on */
} PlantSettings;

typedef struct {
    Press *press;
    Conveyor *belts[PLANT_BELTS];
    Time start;
    double speedup;
} Plant;

Plant *plant_create(PlantSettings settings);
void plant_destroy(Plant *plant);
DEFINE_AUTO(Plant, plant_destroy)

/* What the plant's own clock shows. */
Time plant_time(const Plant *plant, Time now);

/* Takes the next lab result that was reported by the press's last reading. */
bool plant_lab_result(Plant *plant, LabResult *result);

typedef struct {
    const char *name, *effect;
    double plain, largest; /* sizes: one that nobody could miss, and the most that is simulated */
    bool of_belt;
    size_t offset; /* in its machine's settings */
} PlantFault;

enum { PLANT_FAULT_COUNT = 9 };
extern const PlantFault plant_faults[PLANT_FAULT_COUNT];

/* Where the fault is set, in one of the two. */
Fault *plant_fault_in(const PlantFault *fault, PressSettings *press, ConveyorSettings *belt);
