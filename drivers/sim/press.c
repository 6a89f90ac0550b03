#include "drivers/sim/press.h"

#include <math.h>

#include "drivers/sim/lab.h"

#define RESIN_PERCENT_PER_FLOW 5.07 /* for L/min of glue on t/h of wood: 1.28 kg/L at 66% solids */
#define TONNES_AN_HOUR 4.9          /* for each mm of thickness and m/s of speed: 2.1 m wide at 650 kg/m3 */
#define HARDENER_PERCENT 2.5        /* of the resin */
#define STACK_M3 24.0
#define WIDTH_M 2.1
enum { FIRST_ORDER = 4101, LAST_STACK = 9999 };

const Signal press_signals[PRESS_SIGNAL_COUNT] = {
    {"core_glue", "L/min", 0, TYPE_FLOAT32, 1, 0.25, 0},
    {"core_feed", "t/h", 2, TYPE_FLOAT32, 1, 0.15, 0},
    {"core_pressure", "bar", 4, TYPE_FLOAT32, 1, 0.06, 0},
    {"core_current", "A", 6, TYPE_FLOAT32, 1, 1.5, 0},
    {"surface_glue", "L/min", 8, TYPE_FLOAT32, 1, 0.2, 0},
    {"surface_feed", "t/h", 10, TYPE_FLOAT32, 1, 0.1, 0},
    {"surface_pressure", "bar", 12, TYPE_FLOAT32, 1, 0.06, 0},
    {"surface_current", "A", 14, TYPE_FLOAT32, 1, 1.2, 0},
    {"moisture", "%", 16, TYPE_INT16, 0.01, 0.1, 0},
    {"press_temperature", "C", 17, TYPE_INT16, 0.1, 0.4, 0},
    {"thickness", "mm", 18, TYPE_UINT16, 0.01, 0.03, 0},
    {"line_speed", "mm/s", 19, TYPE_UINT16, 0.1, 0.5, 0},
    {"recipe", NULL, 20, TYPE_UINT16, 1, 0, 0},
    {"run", NULL, 21, TYPE_UINT16, 1, 0, 0},
    {"hardener", "%", 22, TYPE_UINT16, 0.001, 0.02, 1},
    {"order", NULL, 23, TYPE_UINT16, 1, 0, 1},
    {"stack", NULL, 24, TYPE_UINT16, 1, 0, 1},
};

const PressProduct press_products[PRESS_PRODUCT_COUNT] = {
    {"P2-18", 104, 18, 0.39, 0.50, 0.35, 13.6, 11, 13, 16},
    {"P2-12", 102, 12, 0.60, 0.57, 0.40, 14.2, 11, 14, 17},
    {"P2-22", 106, 22, 0.31, 0.43, 0.30, 12.9, 10.5, 12.2, 15},
    {"P2-28", 108, 28, 0.23, 0.36, 0.25, 11.8, 9.5, 12, 15},
};

typedef enum {
    WOOD,
    RESIN_AGE,
    CORE_DOSING,
    SURFACE_DOSING,
    CORE_CLOG,
    SURFACE_CLOG,
    BLENDER_WEAR,
    DRYER,
    DRYER_SURGE,
    HEATING,
    MAT_WEIGHT,
    GAP,
    PACE,
    OPERATOR_HUNCH,
    FORMING,
    WANDER_COUNT
} Disturbance;

static const struct {
    double deviation;
    Duration memory;
} disturbances[WANDER_COUNT] = {
    [WOOD] = {0.07, 12 * HOUR},          [RESIN_AGE] = {0.03, 10 * DAY},
    [CORE_DOSING] = {0.045, 4 * MINUTE}, [SURFACE_DOSING] = {0.04, 4 * MINUTE},
    [CORE_CLOG] = {0.12, 8 * HOUR},      [SURFACE_CLOG] = {0.12, 8 * HOUR},
    [BLENDER_WEAR] = {0.01, 3 * DAY},    [DRYER] = {0.5, 3 * HOUR},
    [DRYER_SURGE] = {0.4, 5 * MINUTE},   [HEATING] = {3, 2 * HOUR},
    [MAT_WEIGHT] = {0.012, 10 * MINUTE}, [GAP] = {0.007, HOUR},
    [PACE] = {0.025, 2 * HOUR},          [OPERATOR_HUNCH] = {0.02, 4 * HOUR},
    [FORMING] = {0.05, MINUTE},
};

struct Press {
    PressSettings settings;
    Random plant, dosing, sensors[NOISE_STREAMS];
    Wander wanders[WANDER_COUNT], hardener;
    Time step_start, stopped_until, next_change;
    const PressProduct *product;
    double resin_batch, shift_habit, slowdown, speed, upset;
    int order, stacked_order, stack;
    double stacked_m3;
    LineHistory history;
    double truth[PRESS_SIGNAL_COUNT];
    SimulatedLab lab;
    PressReading reading;
};

static double disturbance(const Press *press, Disturbance which) {
    return press->wanders[which].value;
}

/* Every draw is made whatever the settings, so a fault or an operator changes nothing else about a seed's plant. */
static void step_events(Press *press) {
    Random *random = &press->plant;
    const Time now = press->step_start;
    const bool eventful = !press->settings.never_stops && press->history.count >= LINE_MEMORY;
    for (size_t i = 0; i < WANDER_COUNT; i++)
        wander_step(&press->wanders[i], random);
    wander_step(&press->hardener, &press->dosing);
    if (happens(random, 2 * DAY))
        press->resin_batch = 0.025 * random_normal(random);
    if ((now - time_floor(press->settings.start, SIM_STEP)) % (8 * HOUR) == 0)
        press->shift_habit = 0.025 * random_normal(random);
    if (happens(random, HOUR))
        press->slowdown = random_between(random, 0, 0.55);
    if (happens(random, 30 * HOUR)) {
        const Duration length = duration_between(random, 10 * MINUTE, 2 * HOUR);
        press->stopped_until = eventful ? MAX(press->stopped_until, now + length) : press->stopped_until;
    }
    if (now >= press->next_change) {
        press->next_change = now + duration_between(random, 3 * HOUR, 14 * HOUR);
        const size_t drawn = random_below(random, PRESS_PRODUCT_COUNT + 1) % PRESS_PRODUCT_COUNT;
        press->order += eventful;
        if (eventful && press->product != &press_products[drawn]) {
            press->product = &press_products[drawn];
            press->upset = 1;
        }
    }
}

static double resin_set_point(const Press *press) {
    if (press->settings.resin_percent > 0)
        return press->settings.resin_percent;
    const double wood_as_judged = disturbance(press, WOOD) + disturbance(press, OPERATOR_HUNCH);
    return 8 * (1 + press->shift_habit - (press->settings.wary_operator ? 0.7 * wood_as_judged : 0));
}

static LineStep next_line_step(Press *press) {
    const PressSettings *settings = &press->settings;
    const LineStep *last = line_step(&press->history, press->history.count - 1);
    const double pace = (1 + disturbance(press, PACE)) * (1 - (settings->changing_speed ? press->slowdown : 0));
    press->speed = approach(press->speed, press->product->speed_m_per_s * pace, MINUTE);
    return (LineStep){
        .product = press->product,
        .order = press->order,
        .odometer_m = last->odometer_m + last->speed_m_per_s * duration_seconds(SIM_STEP),
        .speed_m_per_s = press->speed,
        .core_resin = resin_set_point(press) * (1 + disturbance(press, CORE_DOSING)) *
                      (1 - fault_level(settings->glue_loss, press->step_start)),
        .surface_resin = 10.5 * (1 + disturbance(press, SURFACE_DOSING)),
        .hardener = (1 + (settings->changing_hardener ? press->hardener.value : 0)) *
                    (1 - fault_level(settings->hardener_loss, press->step_start)),
        .moisture = (7 + disturbance(press, DRYER) + disturbance(press, DRYER_SURGE)) *
                    (1 + fault_level(settings->wet_core, press->step_start)),
        .temperature = 210 + disturbance(press, HEATING),
        .thickness_mm = press->product->thickness_mm * (1 + disturbance(press, GAP)),
        .mat_weight = 1 + disturbance(press, MAT_WEIGHT),
        .forming = disturbance(press, FORMING),
        .wood = disturbance(press, WOOD),
        .nozzle_clog = disturbance(press, CORE_CLOG),
        .resin_strength = exp(press->resin_batch + disturbance(press, RESIN_AGE)) *
                          (1 - fault_level(settings->bad_resin, press->step_start)),
        .upset = press->upset,
    };
}

/* Glue flow, feed, pressure and current. Poor wood is full of fines, which make the blender work harder. */
static void show_blender(const Press *press, double feed, double resin, double clog, double *truth) {
    const double glue = resin * feed / RESIN_PERCENT_PER_FLOW;
    truth[PRESS_CORE_GLUE] = glue;
    truth[PRESS_CORE_FEED] = feed;
    truth[PRESS_CORE_PRESSURE] = (1.5 + 0.08 * glue) * (1 + clog);
    truth[PRESS_CORE_CURRENT] =
        (60 + 4 * feed) * (1 - 0.25 * disturbance(press, WOOD) + disturbance(press, BLENDER_WEAR));
}

static void run_step(Press *press) {
    const LineStep step = next_line_step(press);
    press->history.steps[press->history.count++ % LINE_MEMORY] = step;
    press->upset = approach(press->upset, 0, MINUTE);

    double *truth = press->truth;
    const double feed = TONNES_AN_HOUR * step.product->thickness_mm * step.speed_m_per_s * step.mat_weight;
    show_blender(press, feed * CORE_SHARE, step.core_resin, step.nozzle_clog, truth);
    show_blender(press, feed * (1 - CORE_SHARE), step.surface_resin, disturbance(press, SURFACE_CLOG),
                 truth + PRESS_SURFACE_GLUE);
    truth[PRESS_MOISTURE] = step.moisture;
    truth[PRESS_TEMPERATURE] = step.temperature;
    truth[PRESS_THICKNESS] = step.thickness_mm;
    truth[PRESS_SPEED] = 1000 * step.speed_m_per_s;
    truth[PRESS_RECIPE] = step.product->code;
    truth[PRESS_RUN] = 1;
    truth[PRESS_HARDENER] = HARDENER_PERCENT * step.hardener;
    truth[PRESS_ORDER] = step.order;
}

static void stand_step(Press *press) {
    for (size_t i = PRESS_CORE_GLUE; i <= PRESS_SURFACE_CURRENT; i++)
        press->truth[i] = 0;
    press->truth[PRESS_SPEED] = press->truth[PRESS_RUN] = 0;
    press->upset = 1;
}

/* A stack holds one order. */
static void stack_board(Press *press, const Board *board) {
    if (press->stacked_m3 >= STACK_M3 || board->order != press->stacked_order) {
        press->truth[PRESS_STACK] = press->stack = press->stack % LAST_STACK + 1;
        press->stacked_order = board->order;
        press->stacked_m3 = 0;
    }
    press->stacked_m3 += WIDTH_M * board->product->thickness_mm / 1000 * press->speed * duration_seconds(SIM_STEP);
}

static void step(Press *press) {
    press->step_start += SIM_STEP;
    step_events(press);
    if (press->step_start < press->stopped_until) {
        stand_step(press);
        return;
    }
    run_step(press);
    if (press->step_start < time_floor(press->settings.start, SIM_STEP))
        return;
    const Board board = board_at_saw(&press->history, 0);
    stack_board(press, &board);
    simulated_lab_visit(&press->lab, &press->settings, &board, press->step_start);
}

Press *press_create(PressSettings settings) {
    Press *press = NEW(Press, 1);
    const Time start = time_floor(settings.start, SIM_STEP);
    press->settings = settings;
    press->plant = random_seeded(settings.seed, 1);
    press->sensors[0] = random_seeded(settings.seed, 2);
    press->sensors[1] = random_seeded(settings.seed, 5);
    press->dosing = random_seeded(settings.seed, 6);
    press->lab = simulated_lab_start(settings.seed, start);
    press->hardener = wander_start(&press->dosing, 0.08, 10 * HOUR);
    press->order = FIRST_ORDER;
    for (size_t i = 0; i < WANDER_COUNT; i++)
        press->wanders[i] = wander_start(&press->plant, disturbances[i].deviation, disturbances[i].memory);
    press->product = &press_products[0];
    press->speed = press->product->speed_m_per_s;
    press->stopped_until = NO_TIME;
    press->next_change = start + 6 * HOUR;
    /* The line is already full of board at the start. */
    for (press->step_start = start - LINE_MEMORY * SIM_STEP; press->step_start < start;)
        step(press);
    read_sensors(press_signals, PRESS_SIGNAL_COUNT, press->truth, (FrozenSensor){0}, start, press->sensors,
                 press->reading.values);
    return press;
}

void press_destroy(Press *press) {
    if (!press)
        return;
    free(press->lab.pending.items);
    free(press);
}

PressSettings *press_settings(Press *press) {
    return &press->settings;
}

const PressReading *press_read(Press *press, Time now) {
    while (now >= press->step_start + SIM_STEP)
        step(press);
    PressReading *reading = &press->reading;
    const bool running = press->truth[PRESS_RUN] > 0;
    const Board board = board_at_saw(&press->history, running ? (double)(now - press->step_start) / SIM_STEP : 1);
    reading->time = now;
    reading->product = board.product;
    reading->order = board.order;
    for (size_t i = 0; i < PROPERTY_COUNT; i++)
        reading->properties[i] = running ? board.properties[i] : NAN;
    reading->bond = reading->properties[BOND];
    reading->resin_percent = running ? board.resin_percent : NAN;
    read_sensors(press_signals, PRESS_SIGNAL_COUNT, press->truth, press->settings.frozen, now, press->sensors,
                 reading->values);
    return reading;
}

bool press_lab_result(Press *press, LabResult *result) {
    return simulated_lab_take(&press->lab, press->reading.time, result);
}
