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

/* Takes the next lab result that is reported by `now`. */
bool plant_lab_result(Plant *plant, Time now, LabResult *result);

/* Runs from the start to `end`, and writes history.csv, lab.csv and truth.csv into a folder that exists. */
Status plant_write_files(Plant *plant, const char *folder, Time end, Duration every, size_t belts, Error *error);
