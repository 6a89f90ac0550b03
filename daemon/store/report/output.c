#include <math.h>

#include "daemon/engine/signals/dependencies.h"
#include "daemon/engine/signals/walk.h"
#include "daemon/store/report/tally.h"

/* The line as it was at the last samples, which hold until the next or for a few of their periods. */
typedef struct {
    LineTally *tally;
    size_t line;
    Duration period; /* of the slowest tag */
    Time since, expires;
    size_t product; /* NONE while it stands */
    double code, volume, resin, dosed_resin, dose;
} Making;

static void add_amount(double *sum, double rate, double hours) {
    if (rate >= 0)
        *sum = fmax(*sum, 0) + rate * hours;
}

static void count_until(Making *making, Time time) {
    const double hours =
        (double)(MIN(MIN(time, making->expires), making->tally->query.to) - making->since) / (double)HOUR;
    if (making->product == NONE || hours <= 0)
        return;
    ProductTally *product = &making->tally->products.items[making->product];
    product->hours += hours;
    add_amount(&product->volume, making->volume, hours);
    add_amount(&product->resin, making->resin, hours);
    add_amount(&product->dosed_resin, making->dosed_resin, hours);
    if (isfinite(making->dose)) {
        product->dose += making->dose * hours;
        product->dose_hours += hours;
    }
}

static double value_of(const Signals *signals, size_t tag, Time time) {
    return tag == NONE ? (double)NAN : signals_reading(signals, tag, time).value;
}

static void take_samples(void *context, const Signals *signals, const SampleBatch *batch, const SampleBatch *derived) {
    (void)derived;
    Making *making = context;
    LineTally *tally = making->tally;
    const LineConfig *line = tally->line;
    count_until(making, batch->time);
    making->since = batch->time;
    making->expires = batch->time + 3 * (batch->spacing ? batch->spacing : making->period);
    const double code = value_of(signals, line->product, batch->time);
    if (making->line != NONE && !signals_running(signals)[making->line]) {
        making->product = NONE;
    } else if (making->product == NONE || (!isnan(code) && code != making->code)) {
        char name[PRODUCT_SIZE] = "";
        if (!isnan(code))
            signals_product_name(signals, line, code, name, sizeof name);
        const ProductTally *product = tally_product(tally, name);
        making->product = (size_t)(product - tally->products.items);
        making->code = code;
    }
    making->volume = value_of(signals, line->volume, batch->time);
    making->resin = value_of(signals, line->resin.flow, batch->time);
    making->dosed_resin = value_of(signals, line->resin.dosed_flow, batch->time);
    making->dose = value_of(signals, line->resin.dose, batch->time);
}

Status tally_output(LineTally *tally, Error *error) {
    const Config *config = tally->config;
    const LineConfig *line = tally->line;
    AUTO_FREE bool *wanted = NEW(bool, config->tags.count);
    const MonitorConfig *first = &config->monitors.items[tally->properties.items[0]];
    mark_running_tags(config, first, wanted);
    mark_output_tags(line, wanted);
    Making making = {.tally = tally, .line = first->line, .period = SECOND, .product = NONE};
    for (size_t i = 0; i < config->tags.count; i++)
        making.period = wanted[i] ? MAX(making.period, config->tags.items[i].period) : making.period;
    TRY(signals_walk(config, &tally->source->archive, wanted, tally->query.from, tally->query.to - 1, take_samples,
                     &making, error));
    making.expires = making.since + (making.expires - making.since) / 3;
    count_until(&making, NEVER);
    return OK;
}
