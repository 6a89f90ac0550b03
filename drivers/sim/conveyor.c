#include "drivers/sim/conveyor.h"

#include <math.h>

#define GRAVITY 9.81
#define LENGTH_M 400.0
#define LIFT_M 6.0
#define BELT_KG_PER_M 36.0 /* both strands */
#define FULL_KG_PER_M 110.0
#define RATED_KW 55.0
#define STALLED_KW (1.6 * RATED_KW)
#define MILD 15.0

const Signal conveyor_signals[CONVEYOR_SIGNAL_COUNT] = {
    {"speed", "m/s", 100, TYPE_INT16, 0.001, 0.004, 0},
    {"load", "t/h", 101, TYPE_INT16, 0.1, 5, 0},
    {"mode", NULL, 102, TYPE_UINT16, 1, 0, 0},
    {"ambient", "C", 103, TYPE_INT16, 0.01, 0.08, 0},
    {"power", "kW", 104, TYPE_INT16, 0.01, 0.25, 0},
    {"gearbox_temperature", "C", 105, TYPE_INT16, 0.01, 0.1, 0},
    {"drive_speed", "m/s", 106, TYPE_INT16, 0.001, 0.002, 1},
};

const BeltRange belt_ranges[BELT_SETTING_COUNT] = {
    {"speed", "m/s", {1.4, 3.6}, 3},
    {"feed", "t/h", {350, 750}, 600},
    {"tension", "kN", {20, 80}, 45},
    {"idler_spacing", "m", {0.8, 2}, 1.2},
};

/* In kW at the drive's terminals. Close idlers add bearings, far ones let the belt sag; tension cures sag, and loads
 * the pulleys. */
static double drive_power(const double *settings, double ambient) {
    const double speed = settings[BELT_SPEED], spacing = settings[BELT_IDLER_SPACING];
    const double material = settings[BELT_FEED] / 3.6 / speed, weight = GRAVITY * (BELT_KG_PER_M + material);
    const double stiffness = 1 + 0.16 * (exp((MILD - ambient) / 22) - 1);
    const double indentation = 0.011 * weight * LENGTH_M * (0.85 + 0.03 * speed);
    const double bearings = 5 * LENGTH_M / spacing * (0.7 + 0.1 * speed);
    const double sag = 1.1 * weight * LENGTH_M * weight * spacing / (8000 * settings[BELT_TENSION]);
    const double pulleys = 28 * settings[BELT_TENSION];
    const double force = (indentation + bearings) * stiffness + sag + pulleys + GRAVITY * material * LIFT_M;
    const double shaft = force * speed / 1000;
    return shaft + RATED_KW * (0.035 + 0.09 * pow(shaft / RATED_KW, 2));
}

double conveyor_energy_per_tonne(const double settings[BELT_SETTING_COUNT]) {
    const double fill = settings[BELT_FEED] / 3.6 / settings[BELT_SPEED] / FULL_KG_PER_M;
    const double delivered = settings[BELT_FEED] / (1 + 0.2 * pow(fill, 3));
    return 1000 * drive_power(settings, MILD) / delivered;
}

struct Conveyor {
    ConveyorSettings settings;
    Random plant, sensors[NOISE_STREAMS];
    Wander demand, surge, weather, dampness;
    Time step_start, stopped_until;
    bool fast;
    double chill; /* from 1 after a long stop, down to 0 once warm */
    double truth[CONVEYOR_SIGNAL_COUNT];
    ConveyorReading reading;
};

/* A cosine of the time that peaks at `peak` into each `cycle`. */
static double cycle_at(Time now, Duration cycle, Duration peak) {
    return cos(2 * M_PI * (double)(now - time_floor(now, cycle) - peak) / (double)cycle);
}

static double ambient_at(const Conveyor *conveyor, Time now) {
    const double season = conveyor->settings.seasons ? 7 + 15 * cycle_at(now, 365 * DAY + 6 * HOUR, 200 * DAY) : MILD;
    return season + 4 * cycle_at(now, DAY, 15 * HOUR) + conveyor->weather.value;
}

static void step_events(Conveyor *conveyor) {
    Random *random = &conveyor->plant;
    wander_step(&conveyor->demand, random);
    wander_step(&conveyor->surge, random);
    wander_step(&conveyor->weather, random);
    wander_step(&conveyor->dampness, random);
    conveyor->fast ^= happens(random, 8 * HOUR);
    if (happens(random, DAY)) {
        const Time until = conveyor->step_start + duration_between(random, 10 * MINUTE, 3 * HOUR);
        if (!conveyor->settings.never_stops)
            conveyor->stopped_until = MAX(conveyor->stopped_until, until);
    }
}

/* Turns a healthy belt's speed, load and power into what is measured under the faults. A healthy belt creeps behind its
 * drive by about 1%, and more under load. */
static void apply_faults(const ConveyorSettings *settings, Time now, double load_share, double *truth) {
    const double stall = fault_level(settings->stall, now), slip = fault_level(settings->slip, now);
    truth[CONVEYOR_DRIVE_SPEED] = truth[CONVEYOR_SPEED] * (1.005 + 0.005 * load_share) * (1 - stall);
    truth[CONVEYOR_SPEED] *= (1 - stall) * (1 - slip);
    truth[CONVEYOR_LOAD] *= (1 - stall) * (1 - slip) * (1 - fault_level(settings->spillage, now));
    truth[CONVEYOR_POWER] += stall * (STALLED_KW - truth[CONVEYOR_POWER]);
}

static void step(Conveyor *conveyor) {
    const Time now = conveyor->step_start += SIM_STEP;
    step_events(conveyor);
    double *truth = conveyor->truth;
    const bool running = now >= conveyor->stopped_until;
    const double ambient = truth[CONVEYOR_AMBIENT] = ambient_at(conveyor, now);
    conveyor->chill = running ? approach(conveyor->chill, 0, 3 * MINUTE) : approach(conveyor->chill, 1, HOUR);
    truth[CONVEYOR_SPEED] = truth[CONVEYOR_DRIVE_SPEED] = truth[CONVEYOR_MODE] = 0;
    truth[CONVEYOR_LOAD] = truth[CONVEYOR_POWER] = 0;
    if (running) {
        const double share = CLAMP(1 + conveyor->demand.value + conveyor->surge.value, 0.1, 1.7);
        double settings[BELT_SETTING_COUNT];
        for (size_t i = 0; i < BELT_SETTING_COUNT; i++)
            settings[i] = belt_ranges[i].usual;
        const double drag =
            fault_level(conveyor->settings.wear, now) * drive_power(settings, MILD) / settings[BELT_SPEED];
        settings[BELT_FEED] = truth[CONVEYOR_LOAD] = (conveyor->fast ? 600 : 420) * share;
        settings[BELT_SPEED] = truth[CONVEYOR_SPEED] = (conveyor->fast ? 3 : 2.2) * (1.01 - 0.01 * share);
        truth[CONVEYOR_MODE] = 1 + conveyor->fast;
        truth[CONVEYOR_POWER] =
            drive_power(settings, ambient) * (1 + conveyor->dampness.value + 0.06 * conveyor->chill) +
            drag * settings[BELT_SPEED];
        apply_faults(&conveyor->settings, now, share, truth);
    }
    const double rise = 0.9 * truth[CONVEYOR_POWER] * (1 + fault_level(conveyor->settings.hot_gearbox, now));
    truth[CONVEYOR_GEARBOX] = approach(truth[CONVEYOR_GEARBOX], ambient + rise, 40 * MINUTE);
}

Conveyor *conveyor_create(ConveyorSettings settings) {
    Conveyor *conveyor = NEW(Conveyor, 1);
    Random *random = &conveyor->plant;
    const Time start = time_floor(settings.start, SIM_STEP);
    conveyor->settings = settings;
    conveyor->plant = random_seeded(settings.seed, 11);
    for (size_t i = 0; i < NOISE_STREAMS; i++)
        conveyor->sensors[i] = random_seeded(settings.seed, 12 + i);
    conveyor->demand = wander_start(random, 0.22, 3 * HOUR);
    conveyor->surge = wander_start(random, 0.08, 4 * MINUTE);
    conveyor->weather = wander_start(random, 2.5, 2 * DAY);
    conveyor->dampness = wander_start(random, 0.008, 2 * HOUR);
    conveyor->fast = true;
    conveyor->stopped_until = NO_TIME;
    /* It has been running for some hours, so the gearbox is warm. */
    conveyor->settings.never_stops = true;
    for (conveyor->step_start = start - 4 * HOUR; conveyor->step_start < start;)
        step(conveyor);
    conveyor->settings.never_stops = settings.never_stops;
    memcpy(conveyor->reading.values, conveyor->truth, sizeof conveyor->truth);
    return conveyor;
}

void conveyor_destroy(Conveyor *conveyor) {
    free(conveyor);
}

ConveyorSettings *conveyor_settings(Conveyor *conveyor) {
    return &conveyor->settings;
}

const ConveyorReading *conveyor_read(Conveyor *conveyor, Time now) {
    while (now >= conveyor->step_start + SIM_STEP)
        step(conveyor);
    conveyor->reading.time = now;
    read_sensors(conveyor_signals, CONVEYOR_SIGNAL_COUNT, conveyor->truth, conveyor->settings.frozen, now,
                 conveyor->sensors, conveyor->reading.values);
    return &conveyor->reading;
}
