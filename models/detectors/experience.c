#include "models/detectors/experience.h"

#include <math.h>
#include <string.h>

#include "models/kernels/kernels.h"
#include "models/statistics.h"

enum { NEIGHBOURS = 5, FEWEST_ROWS = 2 * NEIGHBOURS, MOST_PROBES = 200 };

/* The share of the rows, judged against those of other times, that is familiar. */
static const double FAMILIAR_SHARE = 0.98;

/* A change under this fraction of a reading is no new condition, however still the reading used to be. */
static const double SMALLEST_UNIT = 0.01;

/* Distances are in units. The range of a column is taken for at least four of them. */
static const double LEAST_RADIUS = 0.25, NOVEL_BEYOND_RADIUS = 0.5, LEAST_RANGE = 4;
static const double NOVEL_RANGES = 0.5, WILD_RANGES = 3;

typedef struct {
    double mean, deviation, unit, low, high;
} Column;

struct Experience {
    size_t rows, width, stride; /* the stride of `points` is the width, padded */
    Column *columns;
    float *points; /* in units from the mean */
    float *query;
    float radius;
    size_t neighbours[NEIGHBOURS]; /* distinct rows that were near the last query */
};

static Column summarise(const double *values, size_t rows, size_t stride, size_t reference) {
    AUTO_FREE double *list = NEW(double, rows);
    Column column = {.low = INFINITY, .high = -INFINITY};
    for (size_t r = 0; r < rows; r++) {
        list[r] = values[r * stride];
        column.low = fmin(column.low, list[r]);
        column.high = fmax(column.high, list[r]);
    }
    /* No reading is outside a column that has no values. */
    if (column.low > column.high)
        column.low = column.high = NAN;
    column.mean = mean_of(list, reference);
    column.deviation = fmax(deviation_of(list, reference), 0);
    if (column.deviation == 0)
        column.deviation = fmax(deviation_of(list, rows), 0);
    column.unit = fmax(fmax(column.deviation, SMALLEST_UNIT * fabs(column.mean)), 1e-9);
    return column;
}

static void place(const Experience *experience, const double *row, float *point) {
    for (size_t c = 0; c < experience->width; c++) {
        const double units = (row[c] - experience->columns[c].mean) / experience->columns[c].unit;
        point[c] = isnan(units) ? NAN : (float)CLAMP(units, -1e12, 1e12);
    }
}

/* Squared. A column that either lacks adds nothing. */
static float distance_to(const Experience *experience, const float *point, size_t row) {
    return kernels()->squared_distance(point, experience->points + row * experience->stride, experience->stride);
}

static double reach_of_neighbours(const Experience *experience, size_t probe, size_t reference) {
    float nearest[NEIGHBOURS];
    for (size_t k = 0; k < NEIGHBOURS; k++)
        nearest[k] = INFINITY;
    const size_t same_time = reference / 40;
    for (size_t r = 0; r < reference; r++) {
        if (r + same_time >= probe && r <= probe + same_time)
            continue;
        float distance = distance_to(experience, experience->points + probe * experience->stride, r);
        for (size_t k = 0; k < NEIGHBOURS && distance < nearest[NEIGHBOURS - 1]; k++) {
            const float further = fmaxf(distance, nearest[k]);
            nearest[k] = fminf(distance, nearest[k]);
            distance = further;
        }
    }
    return sqrt((double)nearest[NEIGHBOURS - 1]);
}

Experience *experience_create(const double *values, size_t rows, size_t columns, size_t stride, size_t reference) {
    if (reference < FEWEST_ROWS || reference > rows || columns == 0)
        return NULL;
    Experience *experience = NEW(Experience, 1);
    *experience = (Experience){.rows = rows,
                               .width = columns,
                               .stride = padded(columns),
                               .columns = NEW(Column, columns),
                               .points = floats_zeroed(rows * padded(columns)),
                               .query = floats_zeroed(columns)};
    for (size_t c = 0; c < columns; c++)
        experience->columns[c] = summarise(values + c, rows, stride, reference);
    for (size_t r = 0; r < rows; r++)
        place(experience, values + r * stride, experience->points + r * experience->stride);
    for (size_t k = 0; k < NEIGHBOURS; k++)
        experience->neighbours[k] = k;
    double reaches[MOST_PROBES];
    const size_t probes = MIN(reference, MOST_PROBES);
    for (size_t p = 0; p < probes; p++)
        reaches[p] = reach_of_neighbours(experience, p * reference / probes, reference);
    experience->radius = (float)fmax(quantile_of(reaches, probes, FAMILIAR_SHARE), LEAST_RADIUS);
    return experience;
}

void experience_destroy(Experience *experience) {
    if (!experience)
        return;
    free(experience->columns);
    free(experience->points);
    free(experience->query);
    free(experience);
}

/* How many of its ranges a value lies outside a column's; negative inside, and NaN if unknown. */
static double ranges_outside(const Column *column, double value) {
    return MAX(column->low - value, value - column->high) / MAX(column->high - column->low, LEAST_RANGE * column->unit);
}

static bool neighbours_still_near(const Experience *experience) {
    for (size_t k = 0; k < NEIGHBOURS; k++)
        if (distance_to(experience, experience->query, experience->neighbours[k]) >
            experience->radius * experience->radius)
            return false;
    return true;
}

static Familiarity search(Experience *experience) {
    size_t found[NEIGHBOURS], count = 0, row = experience->neighbours[0];
    float nearest = INFINITY;
    for (size_t tried = 0; tried < experience->rows; tried++, row = row + 1 == experience->rows ? 0 : row + 1) {
        const float distance = distance_to(experience, experience->query, row);
        nearest = MIN(nearest, distance);
        if (distance <= experience->radius * experience->radius)
            found[count++] = row;
        if (count == NEIGHBOURS) {
            memcpy(experience->neighbours, found, sizeof found);
            return FAMILIAR;
        }
    }
    return sqrt((double)nearest) > (double)experience->radius + NOVEL_BEYOND_RADIUS ? NOVEL : FRINGE;
}

Familiarity experience_judge(Experience *experience, const double *row) {
    double outside = -1;
    for (size_t c = 0; c < experience->width; c++) {
        const Column *column = &experience->columns[c];
        if (row[c] < column->low || row[c] > column->high)
            outside = fmax(outside, ranges_outside(column, row[c]));
    }
    if (outside > NOVEL_RANGES)
        return outside > WILD_RANGES ? WILDLY_NOVEL : NOVEL;
    place(experience, row, experience->query);
    return neighbours_still_near(experience) ? FAMILIAR : search(experience);
}

static size_t nearest_row(const Experience *experience, const float *point) {
    size_t best = 0;
    float least = INFINITY;
    for (size_t r = 0; r < experience->rows; r++) {
        const float distance = distance_to(experience, point, r);
        best = distance < least ? r : best;
        least = MIN(least, distance);
    }
    return best;
}

NovelColumn experience_novel_column(const Experience *experience, const double *row) {
    AUTO_FREE float *point = floats_zeroed(experience->width);
    place(experience, row, point);
    const float *nearest = experience->points + nearest_row(experience, point) * experience->stride;
    size_t worst = 0;
    float widest = 0;
    for (size_t c = 0; c < experience->width; c++)
        if (fabsf(point[c] - nearest[c]) > widest) {
            widest = fabsf(point[c] - nearest[c]);
            worst = c;
        }
    double furthest = 0;
    for (size_t c = 0; c < experience->width; c++)
        if (ranges_outside(&experience->columns[c], row[c]) > fmax(furthest, NOVEL_RANGES)) {
            furthest = ranges_outside(&experience->columns[c], row[c]);
            worst = c;
        }
    return (NovelColumn){worst, experience->columns[worst].low, experience->columns[worst].high};
}

double experience_variety(const Experience *experience, size_t column) {
    return experience->columns[column].deviation / experience->columns[column].unit;
}

static void bring_nearer(const Experience *experience, size_t row, const bool *marked, float *gaps) {
    for (size_t r = 0; r < experience->rows; r++)
        if (!marked[r])
            gaps[r] = fminf(gaps[r], distance_to(experience, experience->points + row * experience->stride, r));
}

void experience_spread(const Experience *experience, size_t total, bool *marked) {
    AUTO_FREE float *gaps = NEW(float, experience->rows);
    size_t count = 0;
    for (size_t r = 0; r < experience->rows; r++)
        gaps[r] = INFINITY;
    for (size_t r = 0; r < experience->rows; r++)
        if (marked[r]) {
            bring_nearer(experience, r, marked, gaps);
            count++;
        }
    for (; count < MIN(total, experience->rows); count++) {
        size_t furthest = NONE;
        for (size_t r = 0; r < experience->rows; r++)
            if (!marked[r] && (furthest == NONE || gaps[r] > gaps[furthest]))
                furthest = r;
        marked[furthest] = true;
        bring_nearer(experience, furthest, marked, gaps);
    }
}
