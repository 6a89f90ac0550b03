#include "daemon/engine/lab/doubt.h"

#include <math.h>

#include "models/statistics.h"

/* Far outside is this many times the usual extreme, and this many deviations from the median. */
#define FAR 3.0

/* No board is so many times higher or lower than the usual extreme, however bad it is. */
#define IMPOSSIBLY_HIGH 5.0
#define IMPOSSIBLY_LOW 30.0

/* For a property that scatters little, twice the usual is far outside too if it is this many deviations. */
#define WILD_DEVIATIONS 20.0

/* What is expected reaches this share of its span beyond the usual values. */
#define MARGIN 0.25

enum { MOST_PLACES = 6 };

/* The other results, without the few most extreme, so that one slip that got in cannot vouch for the next. */
typedef struct {
    size_t count;
    double median, deviation;
    Range range;
    double peak; /* the largest size among those left out too, unless it is far outside itself */
} Usual;

static Usual usual_of(const double *values, size_t count) {
    if (count < FEWEST_WITNESSES)
        return (Usual){0};
    AUTO_FREE double *sorted = COPY(values, count);
    sort_numbers(sorted, count);
    const size_t trimmed = MAX(MIN(2, (count - 1) / 2), count / 40);
    const Range range = {sorted[trimmed], sorted[count - 1 - trimmed]};
    const double extreme = fmax(fabs(range.low), fabs(range.high));
    /* A skewed property shows its reach only in its few highest results. */
    double peak = extreme;
    for (size_t i = 0; i < count; i++)
        peak = fabs(sorted[i]) <= FAR * extreme ? fmax(peak, fabs(sorted[i])) : peak;
    return (Usual){count, median_of(sorted, count), robust_deviation_of(sorted, count), range, peak};
}

static bool within(double value, Range range) {
    return value >= range.low && value <= range.high;
}

static bool would_fit(double value, const Usual *usual) {
    const Range range = usual->range;
    const double margin = MARGIN * fmax(range.high - range.low, fabs(usual->median));
    return within(value, (Range){range.low - fmin(margin, MARGIN * fabs(range.low)), range.high + margin});
}

/* `rise_is_good`: the property has only a low limit, so a high value is not bad news. */
static char *typing_doubt(double value, const Usual *usual, bool rise_is_good) {
    if (!usual->count || fabs(value - usual->median) <= FAR * usual->deviation)
        return NULL;
    const ShortText typed = number_rounded(value, 6), median = number_rounded(usual->median, 3);
    const bool one_sign = usual->range.low * usual->range.high > 0;
    const double most = usual->peak;
    const double least = one_sign ? fmin(fabs(usual->range.low), fabs(usual->range.high)) : 0, size = fabs(value);
    if (one_sign && value * usual->median < 0)
        return text_format("%s is unlike the others, near %s: is the sign right?", typed.text, median.text);
    if (value == 0 && one_sign)
        return text_format("0 is far from the others, near %s: does it stand for no result?", median.text);
    const double places = round(log10(fabs(usual->median) / size)), meant = value * pow(10, places);
    if ((size > FAR * most || size < least / FAR) && fabs(places) <= MOST_PLACES && would_fit(meant, usual))
        return text_format("%s is far from the others, near %s, while %s would fit: is the decimal point right?",
                           typed.text, median.text, number_rounded(meant, 6).text);
    const bool wild = size > FAR * most || (size > 2 * most && most > WILD_DEVIATIONS * usual->deviation);
    if (most > 0 && (size > IMPOSSIBLY_HIGH * most || size < least / IMPOSSIBLY_LOW || (wild && rise_is_good)))
        return text_format("%s is far from the others, near %s: is it the right number, in the right units?",
                           typed.text, median.text);
    return NULL;
}

static char *validity_doubt(Range valid, double value) {
    const bool under = value < valid.low;
    if (within(value, valid))
        return NULL;
    return text_format("%s is %s %s, the %s that lab.valid allows", number_rounded(value, 6).text,
                       under ? "under" : "over", number_text(under ? valid.low : valid.high).text,
                       under ? "least" : "most");
}

static bool has_high_limit(const LimitsConfig *limits) {
    bool found = isfinite(limits->all.high);
    for (size_t i = 0; i < limits->products.count; i++)
        found |= isfinite(limits->products.items[i].limits.high);
    return found;
}

char *lab_doubt(const MonitorConfig *config, const LabResult *result, const double *others, size_t count) {
    if (result->unclear[0])
        return text_format("not every specimen is a plain number: %s", result->unclear);
    const Usual usual = usual_of(others, count);
    /* A site's first results have only their own specimens to go by. */
    const Usual for_specimens = usual.count ? usual : usual_of(result->specimens, result->specimen_count);
    const bool rise_is_good = !has_high_limit(&config->limits);
    for (size_t i = 0; result->specimen_count > 1 && i < result->specimen_count; i++) {
        AUTO_FREE char *doubt = typing_doubt(result->specimens[i], &for_specimens, rise_is_good);
        if (doubt)
            return text_format("specimen %zu: %s", i + 1, doubt);
    }
    char *invalid = validity_doubt(config->lab.valid, result->value);
    return invalid ? invalid : typing_doubt(result->value, &usual, rise_is_good);
}
