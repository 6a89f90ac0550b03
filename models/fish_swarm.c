/* The fish live in the unit cube, which stands for the caller's box. */
#include "models/fish_swarm.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

/* A fish joins no place where it sees more than this share of the school. */
static const double crowding_limit = 0.62;

typedef struct {
    const FishSwarm *task;
    size_t dimensions, count, spent;
    double *places, *costs; /* of each fish */
    double *trial, *point;  /* one place, in the cube and in the box */
    double *best, best_cost;
    Random random;
} School;

static double *place_of(const School *school, size_t fish) {
    return school->places + fish * school->dimensions;
}

static double progress(const School *school) {
    return (double)school->spent / (double)school->task->evaluations;
}

/* It shrinks as the evaluations are spent, for a wide search and then a fine one: the finer, the more there are. */
static double sight(const School *school) {
    const double first = 0.5, last = fmin(0.3, 18 / (double)school->task->evaluations);
    return first * pow(last / first, progress(school));
}

/* Along the dimension where they differ most, so that sight means the same in any number of dimensions. */
static double distance(const School *school, const double *a, const double *b) {
    double widest = 0;
    for (size_t k = 0; k < school->dimensions; k++)
        widest = fmax(widest, fabs(a[k] - b[k]));
    return widest;
}

/* Moves the fish to the trial place if that is better. The best place ever met is kept aside. */
static bool try_place(School *school, size_t fish) {
    const FishSwarm *task = school->task;
    if (school->spent == task->evaluations)
        return false;
    for (size_t k = 0; k < school->dimensions; k++) {
        school->trial[k] = CLAMP(school->trial[k], 0, 1);
        school->point[k] = fmin(task->low[k] + school->trial[k] * (task->high[k] - task->low[k]), task->high[k]);
    }
    const double found = task->cost(task->context, school->point), cost = isnan(found) ? INFINITY : found;
    if (school->spent++ == 0 || cost < school->best_cost) {
        school->best_cost = cost;
        memcpy(school->best, school->point, school->dimensions * sizeof(double));
    }
    if (cost > school->costs[fish])
        return false;
    school->costs[fish] = cost;
    memcpy(place_of(school, fish), school->trial, school->dimensions * sizeof(double));
    return true;
}

static bool is_crowded(const School *school, const double *place) {
    size_t near = 0;
    for (size_t fish = 0; fish < school->count; fish++)
        near += distance(school, place_of(school, fish), place) < sight(school) / 2;
    return (double)near > crowding_limit * (double)school->count;
}

/* The step may carry the fish past the goal, and a little aside, so that the school does not collapse onto a line. */
static bool swim_towards(School *school, size_t fish, const double *goal) {
    if (is_crowded(school, goal))
        return false;
    const double *place = place_of(school, fish), reach = random_between(&school->random, 0.5, 1.4);
    const double wobble = 0.2 * distance(school, place, goal);
    for (size_t k = 0; k < school->dimensions; k++)
        school->trial[k] = place[k] + reach * (goal[k] - place[k]) + random_between(&school->random, -wobble, wobble);
    return try_place(school, fish);
}

static size_t leader(const School *school) {
    size_t best = 0;
    for (size_t fish = 1; fish < school->count; fish++)
        best = school->costs[fish] < school->costs[best] ? fish : best;
    return best;
}

/* Follows the best fish in sight or, with no better one there, the best of all. */
static bool follow(School *school, size_t fish) {
    size_t best = fish;
    for (size_t other = 0; other < school->count; other++)
        if (school->costs[other] < school->costs[best] &&
            distance(school, place_of(school, fish), place_of(school, other)) <= sight(school))
            best = other;
    best = best == fish ? leader(school) : best;
    return best != fish && swim_towards(school, fish, place_of(school, best));
}

/* The neighbours' mean cost stands in for the cost at their centre, which saves an evaluation. */
static bool swarm(School *school, size_t fish) {
    AUTO_FREE double *centre = NEW(double, school->dimensions);
    double seen = 0, total_cost = 0;
    for (size_t other = 0; other < school->count; other++) {
        if (other == fish || distance(school, place_of(school, fish), place_of(school, other)) > sight(school))
            continue;
        seen++;
        total_cost += school->costs[other];
        for (size_t k = 0; k < school->dimensions; k++)
            centre[k] += (place_of(school, other)[k] - centre[k]) / seen;
    }
    return seen >= 2 && total_cost / seen < school->costs[fish] && swim_towards(school, fish, centre);
}

/* Tastes a place in sight or, if that is worse, the opposite way, and goes on while the way leads down. */
static void prey(School *school, size_t fish) {
    const double *place = place_of(school, fish);
    AUTO_FREE double *way = NEW(double, school->dimensions);
    const double reach = sight(school) * random_between(&school->random, 0.1, 1);
    for (size_t k = 0; k < school->dimensions; k++)
        way[k] = random_between(&school->random, -reach, reach);
    for (size_t attempt = 0; attempt < 2; attempt++) {
        for (size_t k = 0; k < school->dimensions; k++)
            way[k] = -way[k];
        const double before = school->costs[fish];
        for (double last = INFINITY; school->costs[fish] < last;) {
            last = school->costs[fish];
            for (size_t k = 0; k < school->dimensions; k++)
                school->trial[k] = place[k] + way[k];
            try_place(school, fish);
        }
        if (school->costs[fish] < before)
            return;
    }
}

/* A Latin hypercube: along every dimension, each slice holds one fish. */
static void release(School *school) {
    const FishSwarm *task = school->task;
    AUTO_FREE size_t *slices = NEW(size_t, school->count);
    for (size_t fish = 0; fish < school->count; fish++)
        slices[fish] = fish;
    for (size_t k = 0; k < school->dimensions; k++) {
        random_shuffle(&school->random, slices, school->count);
        for (size_t fish = 0; fish < school->count; fish++)
            place_of(school, fish)[k] =
                ((double)slices[fish] + random_uniform(&school->random)) / (double)school->count;
        if (task->start && task->high[k] > task->low[k])
            place_of(school, 0)[k] = (task->start[k] - task->low[k]) / (task->high[k] - task->low[k]);
    }
    for (size_t fish = 0; fish < school->count; fish++) {
        school->costs[fish] = INFINITY;
        memcpy(school->trial, place_of(school, fish), school->dimensions * sizeof(double));
        try_place(school, fish);
    }
}

static void scatter(School *school, size_t fish) {
    for (size_t k = 0; k < school->dimensions; k++)
        school->trial[k] = random_uniform(&school->random);
    try_place(school, fish);
}

double fish_swarm_minimize(const FishSwarm *task, double *best) {
    const size_t count = task->fish ? task->fish : CLAMP((size_t)sqrt((double)task->evaluations), 3, 30);
    AUTO_FREE double *places = NEW(double, ((count + 2) * task->dimensions)), *costs = NEW(double, count);
    School school = {.task = task,
                     .dimensions = task->dimensions,
                     .count = count,
                     .places = places,
                     .costs = costs,
                     .trial = places + count * task->dimensions,
                     .point = places + (count + 1) * task->dimensions,
                     .best = best,
                     .best_cost = INFINITY,
                     .random = random_seeded(task->seed, 0)};
    release(&school);
    for (size_t turn = 0; school.spent < task->evaluations;) {
        /* The leader, who has nobody to follow, gets ever more of the turns to hunt. */
        const bool leads = random_uniform(&school.random) < 1.3 * progress(&school);
        const size_t fish = leads ? leader(&school) : turn++ % count;
        if (costs[fish] == INFINITY)
            scatter(&school, fish);
        else if (!follow(&school, fish) && !swarm(&school, fish))
            prey(&school, fish);
    }
    return school.best_cost;
}
