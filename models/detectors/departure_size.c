#include "models/detectors/departure_size.h"

#include <math.h>

/* In units of the scatter. */
static const double JUMP = 4;

enum { SIZE_NUMBERS = 8 };

static SizeSums added(SizeSums sums, double fading, SizeSums more) {
    return (SizeSums){fading * sums.seconds + more.seconds, fading * sums.amount + more.amount,
                      fading * sums.expected + more.expected, fading * sums.scatter + more.scatter};
}

void departure_size_add(DepartureSize *size, double amount, double expected, double scatter, Duration length,
                        Duration brief, Duration memory) {
    const double seconds = duration_seconds(length), before = departure_amount(size);
    const SizeSums more = {seconds, seconds * amount, seconds * expected, seconds * scatter};
    const bool far = fabs(amount - before) > JUMP * scatter;
    const bool goes_on = (amount - before) * (size->jump.amount - before * size->jump.seconds) > 0;
    size->jump = far ? added(size->jump, goes_on, more) : (SizeSums){0};
    size->all = added(size->all, exp(-(double)length / (double)memory), more);
    if (size->jump.seconds >= duration_seconds(brief))
        *size = (DepartureSize){.all = size->jump};
}

static double ratio(double amount, double unit) {
    return unit == 0 ? (double)NAN : amount / fabs(unit);
}

double departure_amount(const DepartureSize *size) {
    return ratio(size->all.amount, size->all.seconds);
}

double departure_percent(const DepartureSize *size) {
    return 100 * ratio(size->all.amount, size->all.expected);
}

double departure_in_scatters(const DepartureSize *size) {
    return ratio(size->all.amount, size->all.scatter);
}

json_t *departure_size_to_json(const DepartureSize *size) {
    const double numbers[SIZE_NUMBERS] = {size->all.seconds,   size->all.amount,   size->all.expected,
                                          size->all.scatter,   size->jump.seconds, size->jump.amount,
                                          size->jump.expected, size->jump.scatter};
    return json_from_numbers(numbers, SIZE_NUMBERS);
}

DepartureSize departure_size_from_json(const json_t *json) {
    double n[SIZE_NUMBERS];
    if (!json_to_numbers(json, n, SIZE_NUMBERS))
        return (DepartureSize){0};
    return (DepartureSize){{n[0], n[1], n[2], n[3]}, {n[4], n[5], n[6], n[7]}};
}
