#include "daemon/engine/lab/doubt.h"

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
    return fabs(value) > FAR * most || fabs(value) < least / FAR;
}

static Range expected_range(const double *earlier, size_t count, Range interval) {
    const double low = fmin(quantile_of(earlier, count, 0), interval.low);
    const double high = fmax(quantile_of(earlier, count, 1), interval.high);
    const double margin = MARGIN * fmax(high - low, fabs(median_of(earlier, count)));
    return (Range){low - fmin(margin, MARGIN * fabs(low)), high + margin};
}

static bool fits(double value, Range expected) {
    return value >= expected.low && value <= expected.high;
}

static char *typing_doubt(double value, const double *earlier, size_t count, Range interval) {
    if (count < FEWEST_EARLIER)
        return NULL;
    const double usual = median_of(earlier, count);
    if (fabs(value - usual) <= FAR * robust_deviation_of(earlier, count))
        return NULL;
    const Range expected = expected_range(earlier, count, interval);
    const ShortText typed = number_rounded(value, 6);
    if (quantile_of(earlier, count, 0) * quantile_of(earlier, count, 1) > 0 && value * usual < 0 &&
        fits(-value, expected) && !fits(value, expected))
        return text_format("%s is unlike all %zu earlier results, while %s would fit: is the sign right?", typed.text,
                           count, number_rounded(-value, 6).text);
    if (!is_far_outside(value, earlier, count))
        return NULL;
    if (value == 0)
        return text_format("0 is far outside all %zu earlier results: does it stand for no result?", count);
    const double places = round(log10(usual / value)), meant = value * pow(10, places);
    if (!(fabs(places) <= MOST_PLACES) || !fits(meant, expected))
        return NULL;
    return text_format("%s is far outside all %zu earlier results, while %s would fit: is the decimal point right?",
                       typed.text, count, number_rounded(meant, 6).text);
}

static char *value_doubt(const MonitorConfig *config, double value, const double *earlier, size_t count,
                         Range interval) {
    const Range valid = config->lab.valid;
    if (fits(value, valid))
        return typing_doubt(value, earlier, count, interval);
    const bool under = value < valid.low;
    return text_format("%s is %s %s, the %s that lab.valid allows", number_rounded(value, 6).text,
                       under ? "under" : "over", number_text(under ? valid.low : valid.high).text,
                       under ? "least" : "most");
}

char *lab_result_doubt(const MonitorConfig *config, const LabResult *result, const double *earlier, size_t count,
                       Range interval) {
    for (size_t i = 0; result->specimen_count > 1 && i < result->specimen_count; i++) {
        AUTO_FREE char *doubt = typing_doubt(result->specimens[i], earlier, count, interval);
        if (doubt)
            return text_format("specimen %zu: %s", i + 1, doubt);
    }
    return value_doubt(config, result->value, earlier, count, interval);
}
