/* One training of a soft sensor: bound the rows, fit without the newest, try the fit on them, and refit on all. It is a
 * pure function of its arguments. */
#pragma once

#include "models/soft_sensor/members.h"

enum { FEWEST_RESULTS = 15 };

typedef struct {
    Layout layout;
    TrainSettings train;
    size_t most_rows;
    bool afresh;    /* retune, and work out again what would have been said of the newest results */
    bool replacing; /* the models in use learnt from rows that no longer stand, so they are no yardstick */

    /* Of the models in use, if they came from a lesson. */
    const json_t *recipe;
    const Members *members;
} LessonPlan;

typedef struct {
    bool accepted;
    char reason[256];
    size_t row_count;
    double error_before, error_after; /* RMSE on results that neither the old models nor the trial fit had seen */

    /* If it is accepted. */
    Recipe *recipe;
    Members members;
    Dataset *rows;
} Lesson;

/* `rows` are evidence, and may have holes. */
Lesson *lesson_learn(const LessonPlan *plan, const Dataset *rows);
void lesson_destroy(Lesson *lesson);
DEFINE_AUTO(Lesson, lesson_destroy)
