/* The simulated press line's lab: it cuts boards at the saw, tests them, and reports late and with noise. */
#pragma once

#include "drivers/sim/board.h"

typedef struct {
    Random bond, others; /* apart, so that the bond's results are the same whatever else is tested */
    Time next_cut, last_bond_report;
    size_t boards;
    LabResults pending; /* in reported order; free its items */
} SimulatedLab;

SimulatedLab simulated_lab_start(uint64_t seed, Time start);

/* Cuts the board that is at the saw, if one is due. */
void simulated_lab_visit(SimulatedLab *lab, const PressSettings *settings, const Board *board, Time now);

/* Takes the next result that is reported by `now`. */
bool simulated_lab_take(SimulatedLab *lab, Time now, LabResult *result);
