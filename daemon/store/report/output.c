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
} LineOutput;

static void add_amount(double *sum, double rate, double hours) {
    if (rate >= 0)
        *sum = fmax(*sum, 0) + rate * hours;
}

static void count_until(LineOutput *output, Time time) {
    const double hours =
        (double)(MIN(MIN(time, output->expires), output->tally->query.to) - output->since) / (double)HOUR;
    if (output->product == NONE || hours <= 0)
        return;
    ProductTally *product = &output->tally->products.items[output->product];
    product->hours += hours;
    add_amount(&product->volume, output->volume, hours);
    add_amount(&product->resin, output->resin, hours);
    add_amount(&product->dosed_resin, output->dosed_resin, hours);
    if (isfinite(output->dose)) {
        product->dose += output->dose * hours;
        product->dose_hours += hours;
    }
}

static double value_of(const Signals *signals, size_t tag, Time time) {
    return tag == NONE ? (double)NAN : signals_reading(signals, tag, time).value;
}

static void take_samples(void *context, const Signals *signals, const SampleBatch *batch, const SampleBatch *derived) {
    (void)derived;
    LineOutput *output = context;
    LineTally *tally = output->tally;
    const LineConfig *line = tally->line;
    count_until(output, batch->time);
    output->since = batch->time;
    output->expires = batch->time + 3 * (batch->spacing ? batch->spacing : output->period);
    const double code = value_of(signals, line->product, batch->time);
    if (output->line != NONE && !signals_running(signals)[output->line]) {
        output->product = NONE;
    } else if (output->product == NONE || (!isnan(code) && code != output->code)) {
        char name[PRODUCT_SIZE] = "";
        if (!isnan(code))
            signals_product_name(signals, line, code, name, sizeof name);
        const ProductTally *product = tally_product(tally, name);
        output->product = (size_t)(product - tally->products.items);
        output->code = code;
    }
    output->volume = value_of(signals, line->volume, batch->time);
    output->resin = value_of(signals, line->resin.flow, batch->time);
    output->dosed_resin = value_of(signals, line->resin.dosed_flow, batch->time);
    output->dose = value_of(signals, line->resin.dose, batch->time);
}

Status tally_output(LineTally *tally, Error *error) {
    const Config *config = tally->config;
    const LineConfig *line = tally->line;
    AUTO_FREE bool *wanted = NEW(bool, config->tags.count);
    const MonitorConfig *first = &config->monitors.items[tally->properties.items[0]];
    mark_running_tags(config, first, wanted);
    mark_output_tags(line, wanted);
    LineOutput output = {.tally = tally, .line = first->line, .period = SECOND, .product = NONE};
    for (size_t i = 0; i < config->tags.count; i++)
        output.period = wanted[i] ? MAX(output.period, config->tags.items[i].period) : output.period;
    TRY(signals_walk(config, &tally->source->archive, wanted, tally->query.from, tally->query.to - 1, take_samples,
                     &output, error));
    output.expires = output.since + (output.expires - output.since) / 3;
    count_until(&output, NEVER);
    return OK;
}
