/* The chance of being past a limit. */
#pragma once

/* The standard deviation of the normal distribution that has this 90% interval. */
double interval_deviation(double low, double high);

/* The chance that the next measurement is under `limit_low` or over `limit_high`, either of which may be infinite.
 * `low` and `high` bound a 90% interval around `estimate`, and each side keeps its own width. With no interval (NaN)
 * the chance is 0 or 1, by the estimate itself. With no estimate it is NaN. */
double limit_risk(double estimate, double low, double high, double limit_low, double limit_high);
