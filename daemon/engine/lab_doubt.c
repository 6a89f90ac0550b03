#include "daemon/engine/lab_doubt.h"

#include <math.h>

#include "models/statistics.h"

/* Far outside is this many times the largest or the smallest, and this many deviations from the median. */
#define FAR 3.0

/* What is expected reaches this share of its span beyond the earlier values and the interval. */
#define MARGIN 0.25

enum { FEWEST_EARLIER = 3, MOST_PLACES = 6 };

static bool is_far_outside(double value, const double *earlier, size_t count) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, fabs(earlier[i]));
        most = fmax(most, fabs(earlier[i]));
    }
    return (fabs(value) > FAR * most || fabs(value) < least / FAR) &&
           fabs(value - median_of(earlier, count)) > FAR * robust_deviation_of(earlier, count);
}

static Range expected_range(const double *earlier, size_t count, Range interval) {
    const double low = fmin(quantile_of(earlier, count, 0), interval.low);
    const double high = fmax(quantile_of(earlier, count, 1), interval.high);
    const double margin = MARGIN * fmax(high - low, fabs(median_of(earlier, count)));
    return (Range){low - fmin(margin, MARGIN * fabs(low)), high + margin};
}

char *lab_slip_doubt(const MonitorConfig *config, double value, const double *earlier, size_t count, Range interval) {
    const Range valid = config->lab.valid;
    if (value < valid.low || value > valid.high)
        return text_format("%s is %s %s, the %s that lab.valid allows", number_rounded(value, 6).text,
                           value < valid.low ? "under" : "over",
                           number_text(value < valid.low ? valid.low : valid.high).text,
                           value < valid.low ? "least" : "most");
    if (count < FEWEST_EARLIER || !is_far_outside(value, earlier, count))
        return NULL;
    const double usual = median_of(earlier, count), places = round(log10(usual / value));
    const double meant = value * pow(10, places);
    const Range expected = expected_range(earlier, count, interval);
    if (!(fabs(places) <= MOST_PLACES) || meant < expected.low || meant > expected.high)
        return NULL;
    return text_format("%s is far outside all %zu earlier results, while %s would fit: is the decimal point right?",
                       number_rounded(value, 6).text, count, number_rounded(meant, 6).text);
}
