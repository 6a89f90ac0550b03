/* What the files behind report.h share. */
#pragma once

#include "daemon/store/report/report.h"

/* One property of one product. */
typedef struct {
    NumberList values;
    size_t failed, caught, missed; /* a failure without an estimate is neither of the last two */
    size_t scored, inside, with_interval;
    double error, squared_error;
    Range spare; /* how far each 5% value is inside its limit: infinite without one, NaN with too few tests */
} PropertyTally;

typedef struct {
    char name[PRODUCT_SIZE];
    double hours;
    double volume, resin, dosed_resin; /* m3 and kg, or NaN */
    double dose, dose_hours;
    PropertyTally *properties;
} ProductTally;

typedef struct {
    const ReportSource *source;
    const Config *config;
    ReportQuery query;
    const char *name; /* the line's, or that of a monitor without one */
    const LineConfig *line;
    IndexList properties; /* its lab monitors */
    ARRAY(ProductTally) products;
} LineTally;

typedef ARRAY(LineTally) LineTallies;

/* Adds it if it is new, which moves the others. */
ProductTally *tally_product(LineTally *tally, const char *name);

/* Fills in the hours, volume, resin and dose, in one reading of the history. There is at least one tally. */
Status tally_output(const LineTallies *tallies, Error *error);

/* For each product: the share of its resin that could go before a 5% value met its limit, or NaN; and the property
 * that would, or NONE if the doses on record end first. */
Status tally_spare_resin(const LineTally *tally, double *shares, size_t *binding, Error *error);
