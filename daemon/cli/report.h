/* One self-contained HTML page with SVG charts, and no script. Every text is escaped. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "daemon/cli/columns.h"

typedef struct Report Report;

Report *report_create(const char *title);
void report_destroy(Report *report);
DEFINE_AUTO(Report, report_destroy)

void report_heading(Report *report, const char *format, ...) PRINTF_LIKE(2);
void report_paragraph(Report *report, const char *format, ...) PRINTF_LIKE(2);
void report_warning(Report *report, const char *text);

/* Text in a fixed-width font, as a command prints it. */
void report_preformatted(Report *report, const char *text);

/* The same with what `print` writes of `subject`. */
void report_printed(Report *report, void (*print)(const json_t *, FILE *), const json_t *subject);

void report_table(Report *report, const Columns *columns);

typedef enum { SERIES_LINE, SERIES_DASHED, SERIES_DOTS, SERIES_BAND } SeriesStyle;

/* NaN leaves a gap. Lines and bands need ascending x. Any number of points will do: they are thinned to the pixels. */
typedef struct {
    const char *name; /* NULL keeps it out of the legend */
    SeriesStyle style;
    size_t count;
    const double *x;    /* NULL counts from 1 */
    const double *y;    /* of a band, its lower edge */
    const double *high; /* a band's upper edge */
} Series;

typedef struct {
    const char *title, *x_label, *y_label;
    bool x_is_time;       /* x holds Time values, and the axis shows local time */
    bool square;          /* half as wide, with equal axes and their diagonal: for predicted against measured */
    bool narrow;          /* half as wide */
    const Series *series; /* drawn in this order */
    size_t series_count;
} Chart;

void report_chart(Report *report, const Chart *chart);

typedef struct {
    const char *label;
    double value; /* not negative */
    bool muted;   /* drawn in grey */
} Bar;

void report_bars(Report *report, const char *title, const Bar *bars, size_t count);

/* Ends the page: call it last. */
Status report_save(Report *report, const char *path, Error *error);
