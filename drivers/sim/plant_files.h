/* The simulated plant's past, as a historian and a lab would export it. */
#pragma once

#include "drivers/sim/plant.h"

/* Runs from the start to `end`, and writes history.csv, lab.csv, boards.csv and truth.csv into a folder that exists. */
Status plant_write_files(Plant *plant, const char *folder, Time end, Duration every, size_t belts, Error *error);
