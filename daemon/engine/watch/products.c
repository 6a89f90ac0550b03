#include "daemon/engine/watch/products.h"

#include <math.h>

#include "daemon/engine/watch/guesses.h"
#include "daemon/engine/watch/words.h"
#include "models/detectors/risk.h"
#include "models/detectors/shift.h"
#include "models/detectors/slow_noise.h"

/* Estimates are averaged over a step. All durations here are of running. */
static const Duration SHORTEST_STEP = 5 * MINUTE, SHORTEST_DRIFT = 30 * MINUTE, KEEN_TIME = 8 * HOUR;

/* A product's usual inputs are the means of its recent past, and are trusted after a while. */
static const Duration NORMAL_MEMORY = 7 * DAY, NORMAL_TRUSTED = 6 * HOUR, NOISE_MEMORY = 30 * DAY;

/* Noise counts only after it has aged this long without an alert, or a drift would widen its own limits as it grew. */
static const Duration AGEING = 3 * DAY;

/* A level that has stood this long is how the product is now made. */
static const Duration ACCEPTED_AFTER = 14 * DAY;

enum { FEWEST_NORMAL_STEPS = 12, FEWEST_NOISE_STEPS = 144, STEPS_BETWEEN_FADINGS = 48, MOST_PRODUCTS = 500 };

/* Of the tolerated false alerts, for the estimate and for its inputs; the rest is for `model`. */
static const double BUDGET_SHARE = 0.3, INPUTS_BUDGET_SHARE = 0.2;

/* The causes of a drift are found afresh at least this often. */
static const Duration LONGEST_WORDED = 4 * HOUR;

/* Models may read an input's effect in others that follow it, and then understate its own by up to this factor. */
static const double MOST_UNDERSTATED = 4;

/* An input is back once its recent departure is under this share of its slow one. The slow means are then cut to a
 * share, and to a few deviations, so that the alert soon returns if the input does. */
static const double RETURNED = 0.2, LEFT_DEVIATIONS = 2, LEFT_SHARE = 0.4;

/* In deviations of a slow mean: from here on, a single reading tells whether the input is still out. */
static const double UNMISTAKABLE = 9;

/* A shift is worth no alert under this share of the interval's deviation, or of the normal itself. */
static const double LEAST_DEVIATIONS = 0.4, LEAST_FRACTION = 0.01;

/* The estimate for a product's usual inputs moves slowly. It is reused for up to so many steps, while at its last pace
 * it moves by under this share of the least shift that matters, and the live estimate by under that shift. */
enum { MOST_REUSED_STEPS = 6 };
static const double REUSE_SHARE = 0.02;

typedef struct {
    double value; /* NaN if it must be worked out */
    double mean;  /* of the live estimate then */
    double pace;  /* its change in a step; NaN until it has been worked out twice */
    int age;      /* in steps */
} UsualEstimate;

typedef struct {
    char name[PRODUCT_SIZE];
    double steps;
    double *inputs; /* their means */
    double offset;  /* the mean of the estimate less the estimate for those means */
} Product;

struct ProductWatch {
    const Monitor *monitor;
    Alert *alert;
    Duration step;
    ARRAY(Product) products;
    size_t current; /* the product of the step in hand, or NONE */
    double sum;
    UsualEstimate usual;
    double normal; /* of that product, at the last step */
    int64_t ticks, steps;
    Duration standing;
    SlowNoise noise, ageing, aged; /* as it is, and as it was at the last two checkpoints */
    int64_t checkpoint;            /* the step of the last */
    double least;                  /* allowance; 0 until there is enough noise to go by */
    CusumLimits limits;
    Cusum cusum;
    Cusum keen; /* raises nothing, but has followed a drift from nearer its start, so it knows the onset and the rate */
    Shift *shift;
    size_t shifted;  /* the input that has raised the alert, or NONE */
    Departure moved; /* of the estimate, by the inputs' slow means, while there is such an input */
    char *causes;    /* as last worded, which takes a prediction for each input; NULL if they must be found again */
    Time worded;

    /* Of the step in progress. */
    Attribution *attribution;
    const Frame *frame;
};

static size_t find_product(ProductWatch *watch, const char *name) {
    size_t rarest = 0;
    for (size_t i = 0; i < watch->products.count; i++) {
        if (text_equal(watch->products.items[i].name, name))
            return i;
        rarest = watch->products.items[i].steps < watch->products.items[rarest].steps ? i : rarest;
    }
    if (watch->products.count < MOST_PRODUCTS) {
        rarest = watch->products.count;
        PUSH(watch->products, (Product){0});
    }
    free(watch->products.items[rarest].inputs);
    watch->products.items[rarest] = (Product){.inputs = NEW(double, watch->monitor->config->inputs.count)};
    snprintf(watch->products.items[rarest].name, PRODUCT_SIZE, "%s", name);
    return rarest;
}

static void set_limits(ProductWatch *watch) {
    const double per_month = BUDGET_SHARE * watch->monitor->config->alerts.false_per_month;
    if (watch->least > 0)
        watch->limits =
            slow_noise_limits(&watch->aged, (Sensitivity){watch->step, per_month, 1, watch->least, SHORTEST_DRIFT});
}

static void restore(ProductWatch *watch, const json_t *saved) {
    const char *name = NULL, *current = json_get_text(saved, "current");
    json_t *entry = NULL;
    json_object_foreach (json_object_get(saved, "products"), name, entry) {
        const size_t index = find_product(watch, name);
        json_to_numbers(json_object_get(entry, "inputs"), watch->products.items[index].inputs,
                        watch->monitor->config->inputs.count);
        watch->products.items[index].offset = json_get_number(entry, "offset");
        watch->products.items[index].steps = json_get_number(entry, "steps");
    }
    watch->current = current ? find_product(watch, current) : NONE;
    watch->sum = json_get_number(saved, "sum");
    watch->ticks = json_get_integer(saved, "ticks", 0);
    watch->steps = json_get_integer(saved, "steps", 0);
    watch->standing = json_get_integer(saved, "standing", 0);
    watch->cusum = cusum_from_json(json_object_get(saved, "cusum"));
    watch->keen = cusum_from_json(json_object_get(saved, "keen"));
    watch->noise = slow_noise_from_json(json_object_get(saved, "noise"));
    watch->ageing = slow_noise_from_json(json_object_get(saved, "ageing"));
    watch->aged = slow_noise_from_json(json_object_get(saved, "aged"));
    watch->checkpoint = json_get_integer(saved, "checkpoint", 0);
    watch->least = json_get_number(saved, "least");
    const int64_t shifted = json_get_integer(saved, "shifted", -1);
    watch->shifted = shifted >= 0 && (size_t)shifted < watch->shift->inputs ? (size_t)shifted : NONE;
    watch->moved = (Departure){json_get_integer(saved, "since", 0), json_get_number(saved, "moved"), 0};
    set_limits(watch);
}

ProductWatch *product_watch_create(const Monitor *monitor, const json_t *saved) {
    const Duration period = monitor->config->period;
    ProductWatch *watch = NEW(ProductWatch, 1);
    *watch = (ProductWatch){.monitor = monitor,
                            .alert = alert_for(monitor->alerts, ALERT_DRIFT, SUBJECT_MONITOR, monitor->config->name),
                            .step = time_floor(SHORTEST_STEP + period - 1, period),
                            .current = NONE,
                            .usual.value = NAN,
                            .shifted = NONE};
    const bool same = json_get_number(saved, "definition") == text_code(monitor->definition);
    watch->shift =
        shift_create(monitor->config->inputs.count, watch->step, same ? json_object_get(saved, "shift") : NULL);
    if (same)
        restore(watch, saved);
    else
        alert_end(watch->alert, monitor->now, "the monitor's inputs changed");
    return watch;
}

void product_watch_destroy(ProductWatch *watch) {
    if (!watch)
        return;
    for (size_t i = 0; i < watch->products.count; i++)
        free(watch->products.items[i].inputs);
    free(watch->products.items);
    shift_destroy(watch->shift);
    free(watch->causes);
    free(watch);
}

json_t *product_watch_save(const ProductWatch *watch) {
    json_t *products = json_object();
    for (size_t i = 0; i < watch->products.count; i++) {
        const Product *product = &watch->products.items[i];
        json_object_set_new(products, product->name,
                            json_pack("{so so sf}", "inputs",
                                      json_from_numbers(product->inputs, watch->monitor->config->inputs.count),
                                      "offset", json_from_number(product->offset), "steps", product->steps));
    }

    return json_pack("{so so so so sI sI sI so so so so so sI so so sI sI so}", "definition",
                     json_from_number(text_code(watch->monitor->definition)), "products", products, "current",
                     json_from_text(watch->current == NONE ? NULL : watch->products.items[watch->current].name), "sum",
                     json_from_number(watch->sum), "ticks", (json_int_t)watch->ticks, "steps", (json_int_t)watch->steps,
                     "standing", (json_int_t)watch->standing, "cusum", cusum_to_json(&watch->cusum), "keen",
                     cusum_to_json(&watch->keen), "noise", slow_noise_to_json(&watch->noise), "ageing",
                     slow_noise_to_json(&watch->ageing), "aged", slow_noise_to_json(&watch->aged), "checkpoint",
                     (json_int_t)watch->checkpoint, "least", json_from_number(watch->least), "shift",
                     shift_to_json(watch->shift), "shifted", watch->shifted == NONE ? -1 : (json_int_t)watch->shifted,
                     "since", (json_int_t)watch->moved.since, "moved", json_from_number(watch->moved.size));
}

const Shift *product_watch_shift(const ProductWatch *watch) {
    return watch->shift;
}

static CusumLimits keen_limits(const ProductWatch *watch) {
    const double allowance = watch->limits.allowance / 4;
    return (CusumLimits){allowance, allowance * duration_seconds(MAX(KEEN_TIME, FEWEST_NORMAL_STEPS * watch->step)),
                         watch->limits.clip};
}

static Departure departure_of(const ProductWatch *watch) {
    const int sign = watch->cusum.tripped;
    if (!sign)
        return watch->moved;
    const CusumLimits keen = keen_limits(watch);
    const Departure near = cusum_departure(&watch->cusum, &watch->limits, sign);
    if (watch->keen.sides[sign > 0].sum == 0)
        return near;
    const Departure far = cusum_departure(&watch->keen, &keen, sign);
    return (Departure){MIN(far.since, near.since), near.size, far.slope != 0 ? far.slope : near.slope};
}

static char *outlook_text(const Monitor *monitor, Departure departure, double level, double limit) {
    const ShortText lasted = duration_text(monitor->now - departure.since);
    const char *course = departure.slope == 0 ? "" : departure.slope > 0 ? " rising" : " falling";
    if (!isfinite(limit))
        return text_format(",%s for %s", course, lasted.text);
    const double left = (limit - level) / departure.slope;
    if ((limit - level) * departure.size <= 0)
        return text_format(",%s for %s; already past the limit of %s", course, lasted.text, number_text(limit).text);
    if (departure.slope == 0 || left > duration_seconds(365 * DAY))
        return text_format(",%s for %s; no clear rate towards the limit of %s", course, lasted.text,
                           number_text(limit).text);
    return text_format(",%s for %s; at this rate it reaches the limit of %s in %s", course, lasted.text,
                       number_text(limit).text, duration_text(duration_from_seconds(left)).text);
}

/* The product's usual inputs plus these departures, if any, with every lag at the same level. Free its features. */
static Frame frame_near(const ProductWatch *watch, const Product *product, const double *departures) {
    const size_t inputs = watch->monitor->config->inputs.count;
    AUTO_FREE double *levels = COPY(product->inputs, inputs);
    for (size_t i = 0; departures && i < inputs; i++)
        levels[i] = isnan(watch->frame->features[i]) ? levels[i] : levels[i] + departures[i];
    const FeatureLayout layout = lags_layout(&watch->monitor->lags, inputs);
    Frame frame = *watch->frame;
    frame.features = steady_features(&layout, levels);
    return frame;
}

static double estimate_near(const ProductWatch *watch, const Product *product, const double *departures) {
    const Frame frame = frame_near(watch, product, departures);
    const double value = watch->monitor->policy->value_if(watch->monitor->self, &frame);
    free(frame.features);
    return value;
}

void product_watch_models_changed(ProductWatch *watch) {
    watch->usual.value = NAN;
}

static double usual_estimate(ProductWatch *watch, const Product *product, double mean) {
    UsualEstimate *usual = &watch->usual;
    usual->age++;
    if (isnan(usual->value) || usual->age >= MOST_REUSED_STEPS || product->steps < FEWEST_NOISE_STEPS ||
        fabs(mean - usual->mean) > watch->least || !(usual->pace * usual->age < REUSE_SHARE * watch->least)) {
        const double value = estimate_near(watch, product, NULL);
        *usual = (UsualEstimate){value, mean, fabs(value - usual->value) / usual->age, 0};
    }
    return usual->value;
}

/* By the inputs' means over the drift, as one moment's readings carry all the ordinary wander too. */
static void word_causes(ProductWatch *watch, const Product *product, Time since, double direction) {
    const Time now = watch->monitor->now;
    if (watch->causes && now - watch->worded < MIN((now - since) / 8, LONGEST_WORDED))
        return;
    const Frame frame = frame_near(watch, product, watch->cusum.tripped ? watch->shift->recent : watch->shift->slow);
    AUTO(json_t) causes = attribution_causes(watch->attribution, &frame, product->inputs);
    attribution_add_lasting(watch->attribution, &frame, watch->shift, causes);
    free(frame.features);
    free(watch->causes);
    watch->causes = causes_text(watch->monitor, causes, direction);
    watch->worded = now;
}

static void describe(ProductWatch *watch, const Product *product, const Estimate *estimate) {
    const Monitor *monitor = watch->monitor;
    const Departure departure = departure_of(watch);
    const Range limits = config_limits(monitor->config, product->name);
    const double direction = watch->cusum.tripped ? watch->cusum.tripped : departure.size;
    const double limit = direction > 0 ? limits.high : limits.low;
    AUTO_FREE char *interval = isnan(estimate->low)
                                   ? text_copy("no interval yet")
                                   : text_format("90%% interval %s to %s", number_rounded(estimate->low, 3).text,
                                                 number_rounded(estimate->high, 3).text);
    AUTO_FREE char *outlook = outlook_text(monitor, departure, watch->normal + departure.size, limit);
    word_causes(watch, product, departure.since, direction);
    AUTO_FREE char *text = text_format(
        "estimate %s (%s) has averaged %s %s the normal %s%s%s%s", amount_text(monitor, estimate->value).text, interval,
        number_rounded(fabs(departure.size), 2).text, departure.size > 0 ? "above" : "below",
        number_rounded(watch->normal, 3).text, *product->name ? " of this product" : "", outlook, watch->causes);
    alert_describe(watch->alert, monitor->now,
                   &(AlertDetails){text, product->name, estimate->value, isfinite(limit) ? limit : (double)NAN,
                                   estimate->model, departure.since});
}

/* While the record is young, all of this goes faster: the first models are rough, and their noise is best forgotten. */
static void learn_noise(ProductWatch *watch, double deviation, const Estimate *estimate) {
    slow_noise_add(&watch->noise, deviation);
    if (++watch->steps % STEPS_BETWEEN_FADINGS == 0) {
        const int64_t memory = MAX(MIN(NOISE_MEMORY / watch->step, watch->steps), 2 * FEWEST_NOISE_STEPS);
        slow_noise_fade(&watch->noise, exp(-STEPS_BETWEEN_FADINGS / (double)memory));
    }
    if (watch->steps < FEWEST_NOISE_STEPS ||
        watch->steps - watch->checkpoint < MIN(AGEING / watch->step, watch->steps / 5))
        return;
    watch->aged = watch->checkpoint ? watch->ageing : watch->noise;
    watch->ageing = watch->noise;
    watch->checkpoint = watch->steps;
    watch->least = fmax(LEAST_DEVIATIONS * interval_deviation(estimate->low, estimate->high),
                        fmax(LEAST_FRACTION * fabs(watch->normal), 1e-12));
    set_limits(watch);
}

static void accept_level(ProductWatch *watch) {
    alert_end(watch->alert, watch->monitor->now, "this level has stood so long that it is learnt as the new normal");
    for (size_t i = 0; i < watch->products.count; i++)
        watch->products.items[i].steps = 0;
    watch->cusum = watch->keen = (Cusum){0};
    watch->standing = 0;
    watch->shifted = NONE;
    shift_fade(watch->shift, 0);
}

static bool is_drifting(const ProductWatch *watch) {
    return watch->cusum.tripped || watch->shifted != NONE;
}

/* The input furthest past its threshold, if those that are past move the estimate and all the inputs together
 * move it the same way: the less the first, the more the second. */
static size_t find_shifted(const ProductWatch *watch, const Product *product, double usual) {
    const Shift *shift = watch->shift;
    const double threshold =
        shift_threshold(shift, INPUTS_BUDGET_SHARE * watch->monitor->config->alerts.false_per_month);
    AUTO_FREE double *departures = NEW(double, shift->inputs);
    size_t furthest = NONE;
    for (size_t i = 0; i < shift->inputs; i++) {
        if (!shift_is_past(shift, i, threshold) || isnan(watch->frame->features[i]) ||
            attribution_ignores(watch->attribution, watch->frame, i))
            continue;
        departures[i] = shift->slow[i];
        if (furthest == NONE || shift_is_past(shift, i, shift->slow[furthest] / sqrt(shift->variance[furthest])))
            furthest = i;
    }
    const double effect = furthest == NONE ? 0 : estimate_near(watch, product, departures) - usual;
    if (!(fabs(effect) > watch->least / MOST_UNDERSTATED))
        return NONE;
    const double total = copysign(1, effect) * (estimate_near(watch, product, shift->slow) - usual);
    return total > watch->least && total * fabs(effect) > watch->least * watch->least ? furthest : NONE;
}

/* The input must be back and the estimate with it, as either does that by chance now and then. When the estimate has
 * just come back from a large drift of its own, the present reading is enough. */
static bool shift_is_over(const ProductWatch *watch, const Product *product, const double *departures, double moved,
                          bool estimate_returned) {
    const Shift *shift = watch->shift;
    const size_t input = watch->shifted;
    if (!shift_is_past(shift, input, 1) || (estimate_returned && shift_is_past(shift, input, UNMISTAKABLE) &&
                                            departures[input] / shift->slow[input] < RETURNED))
        return true;
    const double usual = watch->normal - product->offset, sign = copysign(1, watch->moved.size);
    if (sign * moved < 0)
        return true;
    return shift->recent[input] / shift->slow[input] < RETURNED &&
           sign * (estimate_near(watch, product, shift->recent) - usual) < watch->least;
}

static void follow_inputs(ProductWatch *watch, const Product *product, bool estimate_returned) {
    Shift *shift = watch->shift;
    AUTO_FREE double *departures = NEW(double, shift->inputs);
    for (size_t i = 0; i < shift->inputs; i++)
        departures[i] = watch->frame->features[i] - product->inputs[i];
    if (watch->shifted == NONE && cusum_evidence(&watch->cusum, &watch->limits) == 0)
        shift->recent_steps = 0;
    shift_add(shift, departures, !is_drifting(watch));
    const double usual = watch->normal - product->offset;
    const size_t input = watch->shifted;
    if (input == NONE) {
        watch->shifted = find_shifted(watch, product, usual);
        watch->moved.since = watch->monitor->now;
        if (watch->shifted == NONE)
            return;
        memcpy(shift->recent, shift->slow, shift->inputs * sizeof *shift->recent);
        shift->recent_steps = INFINITY;
    }
    const double moved = estimate_near(watch, product, shift->slow) - usual;
    if (input != NONE && shift_is_over(watch, product, departures, moved, estimate_returned)) {
        watch->shifted = NONE;
        shift_fade(shift, fmin(LEFT_DEVIATIONS * sqrt(shift->variance[input]) / fabs(shift->slow[input]), LEFT_SHARE));
        return;
    }
    watch->moved.size = moved;
    const CusumSide *side = &watch->keen.sides[watch->moved.size > 0];
    watch->moved.since = side->sum > 0 ? MIN(side->since, watch->moved.since) : watch->moved.since;
}

static void judge(ProductWatch *watch, const Product *product, const Frame *frame, double deviation,
                  const Estimate *estimate) {
    const Time now = watch->monitor->now;
    const int was_tripped = watch->cusum.tripped;
    cusum_add(&watch->cusum, &watch->limits, deviation, duration_seconds(watch->step), now);
    const CusumLimits keen = keen_limits(watch);
    cusum_add(&watch->keen, &keen, deviation, duration_seconds(watch->step), now);
    follow_inputs(watch, product, was_tripped && !watch->cusum.tripped);
    if (!is_drifting(watch) || was_tripped != watch->cusum.tripped)
        free(TAKE(watch->causes));
    watch->standing = is_drifting(watch) ? watch->standing + watch->step : 0;
    if (is_drifting(watch) && alert_wants_details(watch->alert, now))
        describe(watch, product, estimate);
    alert_report(watch->alert, now, condition_on_inputs(watch->monitor, frame->features, is_drifting(watch)),
                 estimate->value);
    if (watch->standing >= MAX(ACCEPTED_AFTER, FEWEST_NOISE_STEPS * watch->step))
        accept_level(watch);
}

static void learn_product(const ProductWatch *watch, Product *product, const Frame *frame, double deviation) {
    const bool first = product->steps == 0;
    product->steps = fmin(product->steps + 1, (double)MAX(NORMAL_MEMORY / watch->step, FEWEST_NOISE_STEPS));
    for (size_t i = 0; i < watch->monitor->config->inputs.count; i++) {
        if (first || isnan(product->inputs[i]))
            product->inputs[i] = frame->features[i];
        else if (!isnan(frame->features[i]))
            product->inputs[i] += (frame->features[i] - product->inputs[i]) / product->steps;
    }
    product->offset = first ? 0 : product->offset + deviation / product->steps;
}

/* The normal is what the present models and bias say of the product's usual inputs. Measured from it, a retraining or a
 * lab result moves nothing: what the sensors do not show is for the `model` alert. Neither the normal nor the noise
 * learns from a drift that has been found. */
static void finish_step(ProductWatch *watch, const Frame *frame, double mean, const Estimate *estimate) {
    Product *product = &watch->products.items[watch->current];
    watch->normal = product->steps > 0 ? usual_estimate(watch, product, mean) + product->offset : mean;
    const bool known = !isnan(watch->normal);
    const bool trusted = known && product->steps >= (double)MAX(NORMAL_TRUSTED / watch->step, FEWEST_NORMAL_STEPS);
    if (trusted && watch->limits.threshold > 0)
        judge(watch, product, frame, mean - watch->normal, estimate);
    else
        alert_report(watch->alert, watch->monitor->now, CONDITION_UNKNOWN, NAN);
    if (is_drifting(watch)) {
        watch->noise = watch->ageing = watch->aged;
        return;
    }
    if (trusted)
        learn_noise(watch, mean - watch->normal, estimate);
    learn_product(watch, product, frame, known ? mean - watch->normal : 0);
}

void product_watch_tick(ProductWatch *watch, Attribution *attribution, const Frame *frame, const Estimate *estimate) {
    if (frame->line != LINE_RUNNING || isnan(estimate->value)) {
        watch->usual.value = NAN;
        alert_report(watch->alert, watch->monitor->now, CONDITION_UNKNOWN, NAN);
        return;
    }
    if (watch->current == NONE || !text_equal(watch->products.items[watch->current].name, estimate->product)) {
        watch->current = find_product(watch, estimate->product);
        watch->ticks = 0;
        watch->usual.value = NAN;
        free(TAKE(watch->causes));
    }
    watch->sum = estimate->value + (watch->ticks ? watch->sum : 0);
    if (++watch->ticks * watch->monitor->config->period < watch->step)
        return;
    const double mean = watch->sum / (double)watch->ticks;
    watch->ticks = 0;
    watch->attribution = attribution;
    watch->frame = frame;
    finish_step(watch, frame, mean, estimate);
}
