#include "daemon/cli/chart.h"

#include <math.h>

#include "base/timestamp.h"
#include "base/wall_clock.h"

enum { MARGIN_LEFT = 72, MARGIN_RIGHT = 20, MARGIN_TOP = 10, MARGIN_BOTTOM = 44 };

/* Maps values to pixels. */
typedef struct {
    double low, high;
    int from, to;
} Axis;

typedef struct {
    FILE *stream;
    int width, height;
    Axis x, y;
} Plot;

static double pixel(const Axis *axis, double value) {
    return axis->from + (value - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
}

static double x_of(const Series *series, size_t i) {
    return series->x ? series->x[i] : (double)i + 1;
}

static double top_of(const Series *series, size_t i) {
    return series->style == SERIES_BAND ? series->high[i] : series->y[i];
}

/* Beyond this size, or below its inverse, an axis's span or step would overflow or vanish. */
static const double largest = 1e200;

static bool is_drawable(double value) {
    return fabs(value) < largest;
}

static bool is_drawn(const Series *series, size_t i) {
    return is_drawable(x_of(series, i)) && is_drawable(series->y[i]) && is_drawable(top_of(series, i));
}

static void take_in(Axis *axis, double low, double high) {
    axis->low = fmin(axis->low, low);
    axis->high = fmax(axis->high, high);
}

static void add_room(Axis *axis, double share) {
    if (axis->low > axis->high)
        axis->low = axis->high = 0;
    const double span = axis->high - axis->low, size = fabs(axis->high);
    const double room = span > fmax(1e-9 * size, 1 / largest) ? share * span : size > 1 / largest ? 1e-3 * size : 1;
    take_in(axis, axis->low - room, axis->high + room);
}

static Plot lay_out(FILE *stream, const Chart *chart) {
    const int width = chart->square || chart->narrow ? 470 : 960, height = chart->square ? 430 : 300;
    Plot plot = {stream, width, height, .x = {INFINITY, -INFINITY, MARGIN_LEFT, width - MARGIN_RIGHT},
                 .y = {INFINITY, -INFINITY, height - MARGIN_BOTTOM, MARGIN_TOP}};
    for (const Series *series = chart->series; series < chart->series + chart->series_count; series++)
        for (size_t i = 0; i < series->count; i++) {
            if (is_drawable(x_of(series, i)))
                take_in(&plot.x, x_of(series, i), x_of(series, i));
            if (is_drawn(series, i))
                take_in(&plot.y, series->y[i], top_of(series, i));
        }
    if (chart->square) {
        take_in(&plot.x, plot.y.low, plot.y.high);
        take_in(&plot.y, plot.x.low, plot.x.high);
    }
    add_room(&plot.x, chart->square ? 0.04 : 0.01);
    add_room(&plot.y, 0.04);
    return plot;
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double least) {
    const double power = pow(10, floor(log10(least))), leading = least / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

static void draw_x_tick(const Plot *plot, double value, const char *label) {
    const double x = pixel(&plot->x, value);
    fprintf(plot->stream, "<path d=\"M%.0f %dV%d\" stroke=\"#e6e9ee\"/>", x, plot->y.from, plot->y.to);
    fprintf(plot->stream, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", x, plot->y.from + 16, label);
}

static void draw_y_tick(const Plot *plot, double value, const char *label) {
    const double y = pixel(&plot->y, value);
    fprintf(plot->stream, "<path d=\"M%d %.0fH%d\" stroke=\"#e6e9ee\"/>", plot->x.from, y, plot->x.to);
    fprintf(plot->stream, "<text x=\"%d\" y=\"%.0f\" text-anchor=\"end\">%s</text>\n", plot->x.from - 6, y + 4, label);
}

static void draw_number_ticks(const Plot *plot, const Axis *axis, void (*draw)(const Plot *, double, const char *)) {
    const double step = round_step((axis->high - axis->low) * 45 / abs(axis->to - axis->from));
    for (int64_t tick = (int64_t)ceil(axis->low / step); (double)tick * step <= axis->high; tick++)
        draw(plot, (double)tick * step, number_rounded((double)tick * step, 12).text);
}

/* On round local times, with labels cut to the step. */
static void draw_time_ticks(const Plot *plot) {
    static const Duration steps[] = {SECOND, 10 * SECOND, MINUTE,   5 * MINUTE, 15 * MINUTE,
                                     HOUR,   3 * HOUR,    6 * HOUR, 12 * HOUR};
    const double least = (plot->x.high - plot->x.low) * 115 / (plot->x.to - plot->x.from);
    Duration step = (Duration)round_step(ceil(least / (double)DAY)) * DAY;
    for (size_t i = COUNT_OF(steps); i-- > 0 && (double)steps[i] >= least;)
        step = steps[i];
    const Time first = (Time)plot->x.low, last = (Time)plot->x.high;
    for (Time local = time_floor(first + zone_offset(first), step);; local += step) {
        const Time tick = local - zone_offset(local - zone_offset(local));
        if (tick > last)
            return;
        ShortText label = time_local(tick);
        label.text[step >= DAY      ? strlen("2027-01-04")
                   : step >= MINUTE ? strlen("2027-01-04 06:00")
                                    : strlen(label.text)] = '\0';
        if (tick >= first)
            draw_x_tick(plot, (double)tick, label.text);
    }
}

static void draw_axes(const Plot *plot, const Chart *chart) {
    if (chart->x_is_time)
        draw_time_ticks(plot);
    else
        draw_number_ticks(plot, &plot->x, draw_x_tick);
    draw_number_ticks(plot, &plot->y, draw_y_tick);
    fprintf(plot->stream, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#8793a3\"/>\n", plot->x.from, plot->y.to,
            plot->y.from, plot->x.to);
    if (chart->square)
        fprintf(plot->stream, "<path d=\"M%d %dL%d %d\" stroke=\"#8793a3\" stroke-dasharray=\"5 4\"/>\n", plot->x.from,
                plot->y.from, plot->x.to, plot->y.to);
    fprintf(plot->stream, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">", (plot->x.from + plot->x.to) / 2,
            plot->height - 6);
    html_write_text(plot->stream, chart->x_label);
    fprintf(plot->stream, "</text><text transform=\"translate(13 %d) rotate(-90)\" text-anchor=\"middle\">",
            (plot->y.from + plot->y.to) / 2);
    html_write_text(plot->stream, chart->y_label);
    fputs("</text>\n", plot->stream);
}

static void draw_dots(const Plot *plot, const Series *series, const char *colour) {
    enum { CELL = 2 };
    const size_t across = (size_t)plot->width / CELL + 1;
    AUTO_FREE bool *taken = NEW(bool, (across * ((size_t)plot->height / CELL + 1)));
    fprintf(plot->stream, "<g fill=\"%s\" fill-opacity=\".6\">", colour);
    for (size_t i = 0; i < series->count; i++) {
        if (!is_drawn(series, i))
            continue;
        const double x = pixel(&plot->x, x_of(series, i)), y = pixel(&plot->y, series->y[i]);
        bool *cell = &taken[(size_t)y / CELL * across + (size_t)x / CELL];
        if (!*cell)
            fprintf(plot->stream, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.3\"/>", x, y);
        *cell = true;
    }
    fputs("</g>\n", plot->stream);
}

/* The points that fall in one column of pixels. Drawing only these values looks the same as drawing all. */
typedef struct {
    double x, first, lowest, highest, last;
    bool after_gap;
} Slice;

typedef ARRAY(Slice) Slices;

static Slices slice_series(const Plot *plot, const Series *series) {
    Slices slices = {0};
    bool gap = true;
    for (size_t i = 0; i < series->count; i++) {
        if (!is_drawn(series, i)) {
            gap = true;
            continue;
        }
        const double x = round(pixel(&plot->x, x_of(series, i))), y = series->y[i];
        if (slices.count == 0 || slices.items[slices.count - 1].x != x)
            PUSH(slices, (Slice){x, y, y, y, y, gap});
        Slice *slice = &slices.items[slices.count - 1];
        slice->lowest = fmin(slice->lowest, y);
        slice->highest = fmax(slice->highest, top_of(series, i));
        slice->last = y;
        gap = false;
    }
    return slices;
}

static void draw_line(const Plot *plot, const Slices *slices, bool dashed, const char *colour) {
    fprintf(plot->stream, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.4\" stroke-linejoin=\"round\" %s d=\"",
            colour, dashed ? "stroke-dasharray=\"6 4\"" : "stroke-linecap=\"round\"");
    for (size_t i = 0; i < slices->count; i++) {
        const Slice *slice = &slices->items[i];
        fprintf(plot->stream, "%c%.0f %.1f", slice->after_gap ? 'M' : 'L', slice->x, pixel(&plot->y, slice->first));
        if (slice->highest > slice->lowest || slice->after_gap)
            fprintf(plot->stream, "V%.1fV%.1fV%.1f", pixel(&plot->y, slice->lowest), pixel(&plot->y, slice->highest),
                    pixel(&plot->y, slice->last));
    }
    fputs("\"/>\n", plot->stream);
}

/* Each unbroken stretch is one outline: along the top, and back along the bottom. */
static void draw_band(const Plot *plot, const Slices *slices, const char *colour) {
    fprintf(plot->stream, "<path fill=\"%s\" stroke=\"%s\" d=\"", colour, colour);
    for (size_t start = 0, i = 0; i < slices->count; i++) {
        fprintf(plot->stream, "%c%.0f %.1f", i == start ? 'M' : 'L', slices->items[i].x,
                pixel(&plot->y, slices->items[i].highest));
        if (i + 1 < slices->count && !slices->items[i + 1].after_gap)
            continue;
        for (size_t back = i + 1; back-- > start;)
            fprintf(plot->stream, "L%.0f %.1f", slices->items[back].x, pixel(&plot->y, slices->items[back].lowest));
        fputc('Z', plot->stream);
        start = i + 1;
    }
    fputs("\"/>\n", plot->stream);
}

static const char *colour_of(const Chart *chart, size_t index) {
    static const char *const colours[] = {"#1f6fb2", "#d9822b", "#b3262e", "#2e8b57", "#7b52ab", "#5b6675"};
    size_t earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += chart->series[i].style != SERIES_BAND;
    return chart->series[index].style == SERIES_BAND ? "#cfe1f2" : colours[earlier % COUNT_OF(colours)];
}

static void draw_series(const Plot *plot, const Series *series, const char *colour) {
    if (series->style == SERIES_DOTS) {
        draw_dots(plot, series, colour);
        return;
    }
    const Slices slices = slice_series(plot, series);
    if (series->style == SERIES_BAND)
        draw_band(plot, &slices, colour);
    else
        draw_line(plot, &slices, series->style == SERIES_DASHED, colour);
    free(slices.items);
}

void chart_write(FILE *stream, const Chart *chart) {
    const Plot plot = lay_out(stream, chart);
    fprintf(stream, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", plot.width, plot.height);
    html_write_text(stream, chart->title);
    fputs("\">\n", stream);
    draw_axes(&plot, chart);
    for (size_t i = 0; i < chart->series_count; i++)
        draw_series(&plot, &chart->series[i], colour_of(chart, i));
    fputs("</svg>\n<div class=\"legend\">", stream);
    for (size_t i = 0; i < chart->series_count; i++) {
        if (!chart->series[i].name)
            continue;
        fprintf(stream, "<span><i style=\"background:%s\"></i>", colour_of(chart, i));
        html_write_text(stream, chart->series[i].name);
        fputs("</span>", stream);
    }
    fputs("</div>\n", stream);
}
