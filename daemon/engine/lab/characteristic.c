#include "daemon/engine/lab/characteristic.h"

#include <math.h>

#include "models/statistics.h"

enum { RUN_LENGTH = 8 };

/* The Cornish-Fisher expansion, which is right to four digits from five degrees of freedom. */
static double student_95th_percentile(size_t freedom) {
    static const double few[] = {NAN, 6.313752, 2.919986, 2.353363, 2.131847};
    if (freedom < COUNT_OF(few))
        return few[freedom];
    const double z = NORMAL_95TH_PERCENTILE, q = z * z, n = (double)freedom;
    const double terms[] = {(q + 1) / 4, ((5 * q + 16) * q + 3) / 96, (((3 * q + 19) * q + 17) * q - 15) / 384,
                            ((((79 * q + 776) * q + 1482) * q - 1920) * q - 945) / 92160};
    return z * (1 + (terms[0] + (terms[1] + (terms[2] + terms[3] / n) / n) / n) / n);
}

Characteristic characteristic_of(const double *means, size_t count) {
    const double mean = mean_of(means, count), between = count > 1 ? deviation_of(means, count) : NAN;
    const double t = count > 1 ? student_95th_percentile(count - 1) : NAN;
    return (Characteristic){mean, between, t, {mean - t * between, mean + t * between}};
}

bool lab_passes(double value, Range limits) {
    const double rounding = 1e-12 * fabs(value);
    return value + rounding >= limits.low && value - rounding <= limits.high;
}

Range control_limits_of(const double *means, size_t count) {
    double ranges = 0;
    for (size_t i = 1; i < count; i++)
        ranges += fabs(means[i] - means[i - 1]);
    const double deviation = count > 1 ? ranges / (double)(count - 1) / M_2_SQRTPI : NAN, mean = mean_of(means, count);
    return (Range){mean - 3 * deviation, mean + 3 * deviation};
}

bool ends_a_run(const double *means, size_t place, double centre) {
    size_t length = 0;
    while (length < RUN_LENGTH && length <= place && !lab_passes(means[place - length], (Range){centre, centre}) &&
           (means[place - length] > centre) == (means[place] > centre))
        length++;
    return length == RUN_LENGTH;
}

double deviation_limit(double within, size_t specimens) {
    if (specimens < 2)
        return NAN;
    const double n = (double)specimens, c4 = sqrt(2 / (n - 1)) * tgamma(n / 2) / tgamma((n - 1) / 2);
    return within * (c4 + 3 * sqrt(1 - c4 * c4));
}
