/* A surprise is a result's error in its expected deviations. A property's trend at some time is the sum of the
 * surprises that were known by then, fading with their age. Each property's relative errors are regressed on the
 * others' trends at the times when its samples were cut. */
#include "daemon/engine/lab/companions.h"

#include <math.h>

#include "models/columns.h"
#include "models/linear_algebra.h"

/* A surprise fades in so many gaps between the line's samples, and is learnt from for so many times that. */
static const double MEMORY_GAPS = 10, LEARNT_MEMORIES = 100;

/* In deviations. */
static const double LARGEST_SURPRISE = 3, LARGEST_SHIFT = 2;

/* Of the estimate, which so keeps its sign. */
static const double LARGEST_SHARE = 0.5;

/* The trends resemble each other, so each one's sum of squares is raised by this share. */
static const double RIDGE = 0.05;

/* The slopes count only as far as they explain more than this many times what chance would. */
static const double CHANCE_FACTOR = 2;

enum { FEWEST_RESULTS = 20, RESULTS_FOR_THE_GAP = 30 };

typedef struct {
    Time sampled, reported;
    double size;
    double precision; /* the estimate over its deviation */
    double weight;    /* what is left of it at the line's newest sample */
    double trend;     /* of it and those reported before, at that sample */
} Surprise;

typedef struct {
    ARRAY(Surprise) surprises; /* in reported order */
    IndexList others;          /* the line's other lab monitors */
    bool stale;                /* the rest is to be worked out again */
    Time newest;
    double memory; /* in microseconds */
    double share;  /* of the estimate, to be added at `newest` */
} Property;

struct Companions {
    Property *properties; /* for each monitor */
    size_t count;
};

Companions *companions_create(const Config *site) {
    const MonitorConfig *monitors = site->monitors.items;
    const Companions companions = {NEW(Property, site->monitors.count), site->monitors.count};
    for (size_t i = 0; i < companions.count; i++)
        for (size_t k = 0; monitors[i].kind == MONITOR_LAB && monitors[i].line != NONE && k < companions.count; k++)
            if (k != i && monitors[k].kind == MONITOR_LAB && monitors[k].line == monitors[i].line)
                PUSH(companions.properties[i].others, k);
    return COPY(&companions, 1);
}

void companions_destroy(Companions *companions) {
    for (size_t i = 0; i < companions->count; i++) {
        free(companions->properties[i].surprises.items);
        free(companions->properties[i].others.items);
    }
    free(companions->properties);
    free(companions);
}

/* The property's others, and after them itself. */
static Property *line_member(const Companions *companions, Property *property, size_t place) {
    return place < property->others.count ? &companions->properties[property->others.items[place]] : property;
}

void companions_take(Companions *companions, size_t monitor, const WatchedResult *results, size_t count) {
    Property *property = &companions->properties[monitor];
    if (!property->others.count)
        return;
    property->surprises.count = 0;
    for (const WatchedResult *result = results; result < results + count; result++) {
        const double size = (result->value - result->estimate) / result->deviation;
        if (!result->held && isfinite(size))
            PUSH(property->surprises, (Surprise){.sampled = result->sampled,
                                                 .reported = result->reported,
                                                 .size = CLAMP(size, -LARGEST_SURPRISE, LARGEST_SURPRISE),
                                                 .precision = fabs(result->estimate) / result->deviation});
    }
    for (size_t i = 0; i <= property->others.count; i++)
        line_member(companions, property, i)->stale = true;
}

/* NaN without two samples. */
static double usual_gap(const Property *property) {
    double times[RESULTS_FOR_THE_GAP];
    const size_t count = MIN(property->surprises.count, RESULTS_FOR_THE_GAP);
    for (size_t i = 0; i < count; i++)
        times[i] = (double)property->surprises.items[property->surprises.count - count + i].sampled;
    const double gap = median_gap_of(times, count);
    return gap > 0 ? gap : (double)NAN;
}

static void sum_trends(Property *property) {
    double trend = 0;
    for (size_t i = 0; i < property->surprises.count; i++) {
        Surprise *surprise = &property->surprises.items[i];
        const double age = (double)(property->newest - surprise->sampled) / property->memory;
        surprise->weight = age < LEARNT_MEMORIES ? exp(-age) : 0;
        surprise->trend = trend += surprise->weight * surprise->size;
    }
}

/* From the surprises that were reported before that time. `known` counts them, and is searched for from its value. */
static double trend_before(const Property *property, Time time, size_t *known) {
    const Surprise *surprises = property->surprises.items;
    while (*known < property->surprises.count && surprises[*known].reported < time)
        ++*known;
    while (*known && surprises[*known - 1].reported >= time)
        --*known;
    return *known ? surprises[*known - 1].trend : 0;
}

static double learn_share(const Companions *companions, Property *property) {
    const size_t others = property->others.count, width = others + 1;
    AUTO_FREE size_t *known = NEW(size_t, others);
    AUTO_FREE double *table = NEW(double, (property->surprises.count * width)), *sums = NEW(double, (width * width));
    double precisions = 0;
    size_t rows = 0;
    for (size_t k = 0; k < property->surprises.count; k++) {
        const Surprise *surprise = &property->surprises.items[k];
        if (surprise->weight == 0)
            continue;
        const double scale = surprise->precision / surprise->weight;
        double *row = table + rows++ * width;
        for (size_t i = 0; i < others; i++)
            row[i] = scale * trend_before(line_member(companions, property, i), surprise->sampled, &known[i]);
        row[others] = surprise->size;
        precisions += surprise->precision;
    }
    if (rows < FEWEST_RESULTS)
        return 0;
    gram_matrix(table, rows, width, sums);
    const double *with_own = sums + others * width, variance = with_own[others] / (double)rows;
    double chance = 0, share = 0;
    for (size_t i = 0; i < others; i++) {
        double *squares = &sums[i * width + i];
        chance += *squares > 0 ? CHANCE_FACTOR * variance : 0;
        *squares = *squares > 0 ? (1 + RIDGE) * *squares : 1;
    }
    AUTO_FREE double *slopes = COPY(with_own, others);
    if (!cholesky_factor(sums, others, width))
        return 0;
    cholesky_solve(sums, others, width, slopes);
    for (size_t i = 0; i < others; i++)
        share += slopes[i] * trend_before(line_member(companions, property, i), NEVER, &known[i]);
    const double explained = vector_dot(slopes, with_own, others),
                 most = fmin(LARGEST_SHIFT * (double)rows / precisions, LARGEST_SHARE);
    return explained > chance ? CLAMP(share * (1 - chance / explained), -most, most) : 0;
}

static void learn_line(const Companions *companions, Property *any) {
    const size_t count = any->others.count + 1;
    Time newest = NO_TIME;
    double gap = NAN;
    for (size_t i = 0; i < count; i++) {
        const Property *property = line_member(companions, any, i);
        gap = fmin(gap, usual_gap(property));
        for (size_t k = 0; k < property->surprises.count; k++)
            newest = MAX(newest, property->surprises.items[k].sampled);
    }
    for (size_t i = 0; i < count; i++) {
        Property *property = line_member(companions, any, i);
        property->stale = false;
        property->newest = newest;
        property->memory = MEMORY_GAPS * gap;
        sum_trends(property);
    }
    for (size_t i = 0; i < count; i++)
        line_member(companions, any, i)->share = learn_share(companions, line_member(companions, any, i));
}

double companions_share(Companions *companions, size_t monitor, Time time) {
    Property *property = &companions->properties[monitor];
    if (property->stale)
        learn_line(companions, property);
    if (property->share == 0 || time == NO_TIME)
        return 0;
    return property->share * exp(-fabs((double)(time - property->newest)) / property->memory);
}
