#include "models/soft_sensor/thinning.h"

#include "models/soft_sensor/columns.h"

#define NEWEST_SHARE 0.75

enum { ROWS_FOR_A_PRODUCT = 12 };

typedef struct {
    const Dataset *rows;
    size_t inputs, older, room;
    bool *kept;
    double *standard; /* rows by inputs */
    double *nearest;  /* for each older row, the squared distance to a kept one */
} Thinning;

static void keep(Thinning *thinning, size_t row) {
    const size_t inputs = thinning->inputs;
    thinning->kept[row] = true;
    thinning->room--;
    for (size_t other = 0; other < thinning->older; other++) {
        double distance = 0;
        for (size_t i = 0; i < inputs && distance < thinning->nearest[other]; i++) {
            const double step = thinning->standard[row * inputs + i] - thinning->standard[other * inputs + i];
            distance += step * step;
        }
        thinning->nearest[other] = MIN(distance, thinning->nearest[other]);
    }
}

typedef struct {
    double product;
    size_t rows;
} Tally;

/* For each row, how many newer ones there are of its product. */
static size_t *rank_within_products(const Dataset *rows) {
    size_t *ranks = NEW(size_t, rows->rows);
    ARRAY(Tally) tallies = {0};
    for (size_t row = rows->rows; row-- > 0;) {
        const double product = evidence_results(rows)[row].product;
        size_t i = 0;
        while (i < tallies.count && tallies.items[i].product != product)
            i++;
        if (i == tallies.count)
            PUSH(tallies, (Tally){.product = product});
        ranks[row] = tallies.items[i].rows++;
    }
    free(tallies.items);
    return ranks;
}

static void keep_rare_products(Thinning *thinning) {
    AUTO_FREE size_t *ranks = rank_within_products(thinning->rows);
    for (size_t rank = 0; rank < ROWS_FOR_A_PRODUCT; rank++)
        for (size_t row = thinning->older; thinning->room && row-- > 0;)
            if (ranks[row] == rank)
                keep(thinning, row);
}

static void keep_rare_conditions(Thinning *thinning) {
    while (thinning->room) {
        size_t rarest = NONE;
        for (size_t row = 0; row < thinning->older; row++)
            if (!thinning->kept[row] && (rarest == NONE || thinning->nearest[row] >= thinning->nearest[rarest]))
                rarest = row;
        keep(thinning, rarest);
    }
}

static double *standard_inputs(const Dataset *rows, size_t inputs) {
    double *standard = NEW(double, rows->rows *inputs);
    for (size_t row = 0; row < rows->rows; row++)
        memcpy(standard + row * inputs, rows->x + row * rows->inputs, inputs * sizeof *standard);
    AUTO_FREE double *means = NEW(double, inputs);
    AUTO_FREE double *gains = NEW(double, inputs);
    standardise_columns(standard, rows->rows, inputs, means, gains);
    for (size_t i = 0; i < rows->rows * inputs; i++)
        standard[i] = isfinite(standard[i]) ? (standard[i] - means[i % inputs]) * gains[i % inputs] : 0;
    return standard;
}

Dataset *thin_rows(const Dataset *rows, size_t inputs, size_t most) {
    if (rows->rows <= most)
        return dataset_copy(rows);
    AUTO_FREE bool *kept = NEW(bool, rows->rows);
    AUTO_FREE double *standard = standard_inputs(rows, inputs);
    AUTO_FREE double *nearest = NEW(double, rows->rows);
    Thinning thinning = {rows,     inputs, rows->rows - (size_t)((double)most * NEWEST_SHARE), most, kept,
                         standard, nearest};
    for (size_t row = 0; row < thinning.older; row++)
        nearest[row] = INFINITY;
    for (size_t row = thinning.older; row < rows->rows; row++)
        keep(&thinning, row);
    keep_rare_products(&thinning);
    keep_rare_conditions(&thinning);
    return evidence_keep(rows, kept);
}
