#include <math.h>

#include "daemon/engine/signals/dependencies.h"
#include "daemon/engine/signals/walk.h"
#include "daemon/store/report/tally.h"

/* The line as it was at the last samples, which hold until the next or for a few of their periods. */
typedef struct {
    LineTally *tally;
    size_t line;
    IndexList tags;  /* that it rests on */
    Duration period; /* of the slowest tag */
    Time since, expires;
    size_t product; /* NONE while it stands */
    double code, volume, resin, dosed_resin, dose;
} LineOutput;

typedef ARRAY(LineOutput) LineOutputs;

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

static void follow_line(LineOutput *output, const Signals *signals, const SampleBatch *batch) {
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

static bool has_samples(const LineOutput *output, const Signals *signals, Time time) {
    for (size_t i = 0; i < output->tags.count; i++)
        if (signals_reading(signals, output->tags.items[i], time).time == time)
            return true;
    return false;
}

static void take_samples(void *context, const Signals *signals, const SampleBatch *batch, const SampleBatch *derived) {
    (void)derived;
    const LineOutputs *outputs = context;
    for (size_t i = 0; i < outputs->count; i++)
        if (has_samples(&outputs->items[i], signals, batch->time))
            follow_line(&outputs->items[i], signals, batch);
}

/* Flags its tags in `wanted`. */
static LineOutput output_of(LineTally *tally, bool *wanted) {
    const Config *config = tally->config;
    const MonitorConfig *first = &config->monitors.items[tally->properties.items[0]];
    LineOutput output = {.tally = tally, .line = first->line, .period = SECOND, .product = NONE};
    AUTO_FREE bool *own = NEW(bool, config->tags.count);
    mark_running_tags(config, first, own);
    mark_output_tags(tally->line, own);
    mark_source_tags(config, own);
    for (size_t i = 0; i < config->tags.count; i++)
        if (own[i]) {
            wanted[i] = true;
            PUSH(output.tags, i);
            output.period = MAX(output.period, config->tags.items[i].period);
        }
    return output;
}

Status tally_output(const LineTallies *tallies, Error *error) {
    const LineTally *any = tallies->items;
    AUTO_FREE bool *wanted = NEW(bool, any->config->tags.count);
    LineOutputs outputs = {0};
    for (size_t i = 0; i < tallies->count; i++)
        PUSH(outputs, output_of(&tallies->items[i], wanted));
    const Status status = signals_walk(any->config, &any->source->archive, wanted, any->query.from, any->query.to - 1,
                                       take_samples, &outputs, error);
    for (size_t i = 0; i < outputs.count; i++) {
        LineOutput *output = &outputs.items[i];
        output->expires = output->since + (output->expires - output->since) / 3;
        count_until(output, NEVER);
        free(output->tags.items);
    }
    free(outputs.items);
    return status;
}
