/* A simulated particleboard line, as config/examples/press.yaml maps it. No clock and no I/O: it is a function of its
 * settings and the time. */
#pragma once

#include "drivers/lab_result.h"
#include "drivers/sim/process.h"

typedef enum {
    PRESS_CORE_GLUE,
    PRESS_CORE_FEED,
    PRESS_CORE_PRESSURE,
    PRESS_CORE_CURRENT,
    PRESS_SURFACE_GLUE,
    PRESS_SURFACE_FEED,
    PRESS_SURFACE_PRESSURE,
    PRESS_SURFACE_CURRENT,
    PRESS_MOISTURE,
    PRESS_TEMPERATURE,
    PRESS_THICKNESS,
    PRESS_SPEED,
    PRESS_RECIPE,
    PRESS_RUN,
    PRESS_HARDENER,
    PRESS_ORDER, /* of the mat at the former */
    PRESS_STACK, /* that the saw is filling */
    PRESS_SIGNAL_COUNT
} PressSignal;

extern const Signal press_signals[PRESS_SIGNAL_COUNT];

typedef enum { BOND, BENDING, SWELLING, DENSITY, FORMALDEHYDE, PROPERTY_COUNT } BoardProperty;

/* How the lab tests a property. */
typedef struct {
    const char *name, *units;
    double resolution;
    size_t specimens;
    double within, noise;  /* relative scatter: of the specimens, and of their mean around the truth */
    size_t one_in;         /* of so many boards, one is tested */
    Duration conditioning; /* added to the lab's usual delay */
} PropertyTest;

extern const PropertyTest property_tests[PROPERTY_COUNT];

typedef struct {
    const char *name;
    int code;
    double thickness_mm, speed_m_per_s;
    double usual_bond, low_limit;         /* N/mm2 */
    double usual_bending, least_bending;  /* N/mm2 */
    double usual_swelling, most_swelling; /* percent */
} PressProduct;

enum { PRESS_PRODUCT_COUNT = 4 };
extern const PressProduct press_products[PRESS_PRODUCT_COUNT];

/* A side with no limit is infinite. */
Range product_limits(const PressProduct *product, BoardProperty property);

/* But for the first two, they may be changed between readings. Zeroed, it is a healthy line. */
typedef struct {
    uint64_t seed;
    Time start;
    Duration lab_every;     /* 0 for 4 h */
    Duration lab_delay;     /* 0 for 2 h */
    bool all_properties;    /* the lab tests more than the bond, and gives specimens and sample ids */
    bool never_stops;       /* and never changes product */
    bool changing_speed;    /* the line is slowed to as little as 45% of its speed, for an hour or so at a time */
    bool changing_hardener; /* its dose wanders by 8%; otherwise it is exact */
    bool wary_operator;     /* adds resin when the wood is poor */
    double resin_percent;   /* a set point for the core that overrides the operator's; 0 for none */
    Fault glue_loss;        /* the fraction of the core's glue flow that is lost; the flow meter shows it */
    Fault bad_resin;        /* the fraction of the resin's strength that is lost; no sensor shows it */
    Fault wet_core;         /* the fraction by which the chips' moisture rises; the gauge shows it */
    Fault hardener_loss;    /* the fraction of the hardener that is lost; its meter shows it */
    FrozenSensor frozen;
} PressSettings;

typedef struct {
    Time time;
    double values[PRESS_SIGNAL_COUNT]; /* what the sensors show */

    /* The truth about the board at the saw, which no sensor shows. While the line stands the numbers are NaN. */
    const PressProduct *product;
    double bond, resin_percent;
    double properties[PROPERTY_COUNT]; /* the bond among them */
    int order;
} PressReading;

typedef struct Press Press;

Press *press_create(PressSettings settings);
void press_destroy(Press *press);
DEFINE_AUTO(Press, press_destroy)

PressSettings *press_settings(Press *press);

/* Runs the line on to `now`, which must not go back. The reading is valid until the next call. */
const PressReading *press_read(Press *press, Time now);

/* Takes the next lab result that was reported by the last reading's time, if there is one. Its `monitor` is a
 * BoardProperty. */
bool press_lab_result(Press *press, LabResult *result);
