/* A healthy baseline: what a measured target should be, how far it wanders, and in which conditions that is known.
 * This is the reading of a ModelSet whose notes baseline_train() wrote, or of plain model files. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/engine/training.h"
#include "models/detectors/experience.h"
#include "models/detectors/slow_noise.h"

/* A baseline's rows have the monitor's inputs, and these outputs. The product is a text_code(), or NaN. */
enum { ROW_TARGET, ROW_TIME, ROW_PRODUCT, ROW_OUTPUTS };

enum { BASELINE_FEWEST_ROWS = 30, BASELINE_MOST_MEMBERS = 2, BASELINE_MOST_PRODUCTS = 32 };

/* The scatter of a measurement, which is linear in the expected value between two ends and level beyond them. */
typedef struct {
    double from, to, at_from, at_to;
} Scatter;

double scatter_at(const Scatter *scatter, double expected);

/* A residual in units of its scatter counts for no more than this, in calibration and in use. */
#define BASELINE_LARGEST_RESIDUAL 25.0

typedef struct {
    double level, weights[BASELINE_MOST_MEMBERS]; /* expected = level + the members' weighted sum */
    size_t product_count;
    double products[BASELINE_MOST_PRODUCTS]; /* each is a further input of the members, 1 or 0 */
    size_t core_rows;                        /* from the baseline's own period; the rest were added later */
    Time from, to;
    Duration step, running;
    Scatter scatter;
    double low, high; /* the 90% interval, in units of the scatter */
    SlowNoise noise;  /* in the same units */
} BaselineNotes;

json_t *baseline_notes_to_json(const BaselineNotes *notes);

/* The members' view of rows: the inputs, then a column for each product, and only the target as output. */
Dataset *baseline_widen(const Dataset *rows, const BaselineNotes *notes);

typedef struct {
    ModelSet *set;
    BaselineNotes notes;
    bool calibrated;        /* false for plain model files, whose scatter is their own cross-validated error or NaN */
    Dataset *rows;          /* may be NULL */
    Experience *experience; /* may be NULL */
    size_t inputs;
    size_t *sources; /* for each input of each member, its place in `wide`, or NONE */
    double *wide;    /* the row last given to baseline_expect() */
    double *arranged;
} Baseline;

/* Shares the set. `columns` names the inputs; its rows are not read. */
Baseline *baseline_create(ModelSet *set, const Dataset *columns);
void baseline_destroy(Baseline *baseline);
DEFINE_AUTO(Baseline, baseline_destroy)

/* Zeroed rows for this monitor. */
Dataset *baseline_rows_create(const MonitorConfig *monitor, size_t rows);

double baseline_product_code(const Frame *frame);

/* NaN if an input that it needs is missing. */
double baseline_expect(const Baseline *baseline, const double *inputs, double product);

/* These two are about the row last given to baseline_expect(). */
double baseline_member_says(const Baseline *baseline, size_t member);
Familiarity baseline_familiarity(const Baseline *baseline);

/* [{"input", "effect"}], the largest first: how far each input moves the expected value from where its mean would. */
json_t *baseline_influences(const Baseline *baseline, const MonitorConfig *monitor, const Frame *frame);

/* The input that moves the expected value most over the baseline's rows, or NONE. */
size_t baseline_main_input(const Baseline *baseline);
