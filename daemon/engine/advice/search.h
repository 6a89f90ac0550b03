/* The search for the settings that keep every limit at the least cost. */
#pragma once

#include "daemon/engine/advice/properties.h"

/* The search runs on the engine's thread, so it is bounded by counts. */
enum { MOST_LEVERS = 8 };

typedef struct {
    Properties properties;
    Lever levers[MOST_LEVERS];   /* inputs of the first property */
    size_t held_by[MOST_LEVERS]; /* the property whose failed board narrowed each, or NONE */
    size_t count;
    double risk;
    bool minimize_target;
} Question;

static inline const InputConfig *lever_input(const Question *question, size_t lever) {
    return &property_config(question->properties.items)->inputs.items[question->levers[lever].input];
}

/* A prospect for each property. A lever in doubt stays as it is. */
void try_settings(const Question *question, const double *settings, Prospect *prospects);

/* Fills in a setting for each lever. No property ends with more risk than is allowed, unless it has more already, and
 * then it gets no worse. Returns the property that stood in the way of the last better settings tried, or NONE. */
size_t search_settings(const Question *question, double *settings);
