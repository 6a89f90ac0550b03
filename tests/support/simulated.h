/* The simulated plant, fed to an engine in simulated time:
 *
 *     AUTO(Config) config = press_example(MINUTE);
 *     for (Time now = start; now < end; now += MINUTE)
 *         feed_press(playback, config, press, now);
 */
#pragma once

#include "daemon/engine/playback/playback.h"
#include "drivers/sim/conveyor.h"
#include "drivers/sim/press.h"

/* 2026-07-01 00:00 UTC: with seasons, winter is half a year away. */
#define SIMULATED_START (INT64_C(1782864000) * SECOND)

/* The example configs, with every period set to `period`. The press has the monitor internal_bond; the conveyor is
 * cut down to the line cv01 and its monitor cv01.power. */
Config *press_example(Duration period);
Config *press_example_with_hardener(Duration period);
Config *conveyor_example(Duration period);

/* The conveyor example whole: three belts with four monitors each. */
Config *belts_example(Duration period);

/* Give the engine a reading, and the press's lab results that are due. Tags are matched by the signals' names, with or
 * without "cv01."; signals that the config lacks are left out. */
const PressReading *feed_press(Playback *playback, const Config *config, Press *press, Time now);
const ConveyorReading *feed_conveyor(Playback *playback, const Config *config, Conveyor *conveyor, Time now);
