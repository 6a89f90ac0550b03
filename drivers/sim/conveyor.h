/* A simulated belt conveyor, as config/examples/conveyor.yaml maps it. No clock and no I/O. */
#pragma once

#include "drivers/sim/process.h"

typedef enum {
    CONVEYOR_SPEED,
    CONVEYOR_LOAD,
    CONVEYOR_MODE, /* 0 stopped, 1 slow, 2 fast */
    CONVEYOR_AMBIENT,
    CONVEYOR_POWER,
    CONVEYOR_GEARBOX,
    CONVEYOR_DRIVE_SPEED, /* of the drive pulley's rim */
    CONVEYOR_SIGNAL_COUNT
} ConveyorSignal;

extern const Signal conveyor_signals[CONVEYOR_SIGNAL_COUNT];

/* But for the first two, they may be changed between readings. Zeroed, it is a healthy belt in a mild climate. */
typedef struct {
    uint64_t seed;
    Time start;
    bool never_stops;
    bool seasons;      /* from about 22 C in July to -8 C in January, when cold grease and rubber take more power */
    Fault wear;        /* drag, as of a seizing idler: the fraction that it adds to the power at the usual load */
    Fault stall;       /* a jam: the fraction of their speed that the drive and the belt lose */
    Fault slip;        /* the fraction of the drive's speed that does not reach the belt */
    Fault hot_gearbox; /* as from lost oil: the fraction that it adds to the gearbox's rise over the air */
    Fault spillage;    /* the fraction of the load that is carried, but falls off before the scale */
    FrozenSensor frozen;
} ConveyorSettings;

typedef struct {
    Time time;
    double values[CONVEYOR_SIGNAL_COUNT];
} ConveyorReading;

typedef struct Conveyor Conveyor;

Conveyor *conveyor_create(ConveyorSettings settings);
void conveyor_destroy(Conveyor *conveyor);
DEFINE_AUTO(Conveyor, conveyor_destroy)

ConveyorSettings *conveyor_settings(Conveyor *conveyor);

/* Runs the belt on to `now`, which must not go back. The reading is valid until the next call. */
const ConveyorReading *conveyor_read(Conveyor *conveyor, Time now);

typedef enum { BELT_SPEED, BELT_FEED, BELT_TENSION, BELT_IDLER_SPACING, BELT_SETTING_COUNT } BeltSetting;

typedef struct {
    const char *name, *units;
    Range range;
    double usual;
} BeltRange;

extern const BeltRange belt_ranges[BELT_SETTING_COUNT];

/* Wh for each tonne delivered by a healthy belt, without noise. The settings must be within their ranges. */
double conveyor_energy_per_tonne(const double settings[BELT_SETTING_COUNT]);
