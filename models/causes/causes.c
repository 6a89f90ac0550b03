#include "models/causes/causes.h"

#include <math.h>
#include <string.h>

/* Shares of the target's scatter within a product. A smaller effect is not worth naming; and an input has weight if one
 * of its deviations moves the value by LEAST_WEIGHT, and by CHANCE_WEIGHT over the root of the rows' number. */
static const double LEAST_EFFECT = 0.02, LEAST_WEIGHT = 0.05, CHANCE_WEIGHT = 0.7;

/* An input that is at its best when usual shows its weight only some way out. */
static const double PROBED_DEVIATIONS = 2;

/* To drive another, a cause must be so many deviations out, and so many times as far as the other. */
static const double LEAST_DRIVING = 1, DRIVING_FACTOR = 1.5;

double *steady_features(const FeatureLayout *layout, const double *levels) {
    double *features = NEW(double, layout_width(layout));
    for (size_t window = 0; window < layout->windows; window++)
        memcpy(features + window * layout->inputs, levels, layout->inputs * sizeof *levels);
    return features;
}

static double value_at(const Response *response, const double *features) {
    return response->value(response->context, features);
}

static double probe(const Response *response, const double *features, size_t leader, double deviations) {
    const FeatureLayout *layout = &response->usual->rows->layout;
    const InputSummary *inputs = response->usual->inputs;
    AUTO_FREE double *moved = COPY(features, layout_width(layout));
    for (size_t input = leader; input != NONE; input = inputs[input].next)
        for (size_t i = input; i < layout_width(layout); i += layout->inputs)
            moved[i] += (inputs[input].opposed ? -deviations : deviations) * inputs[input].deviation;
    return value_at(response, moved);
}

static bool group_has_weight(const Response *response, const double *features, double value, size_t leader) {
    const Usual *usual = response->usual;
    const double share = fmax(LEAST_WEIGHT, CHANCE_WEIGHT / sqrt((double)usual->rows->count));
    const double least = PROBED_DEVIATIONS * share * usual->scatter;
    return fabs(probe(response, features, leader, PROBED_DEVIATIONS) - value) > least ||
           fabs(probe(response, features, leader, -PROBED_DEVIATIONS) - value) > least;
}

bool input_has_weight(const Response *response, const double *features, size_t input) {
    return group_has_weight(response, features, value_at(response, features), response->usual->inputs[input].leader);
}

/* A lag that the reference lacks takes its current value. */
static void replace_input(const FeatureLayout *layout, double *features, const double *reference, size_t input) {
    for (size_t i = input; i < layout_width(layout); i += layout->inputs)
        features[i] = isnan(reference[i]) ? reference[input] : reference[i];
}

/* In deviations within a product: the mean over the group, signed as its leader. */
static double departure_of(const Usual *usual, const double *features, const double *reference, size_t leader) {
    double sum = 0, count = 0;
    for (size_t i = leader; i != NONE; i = usual->inputs[i].next) {
        const double departure = (features[i] - reference[i]) / sqrt(usual->inputs[i].within);
        if (isfinite(departure)) {
            sum += usual->inputs[i].opposed ? -departure : departure;
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

/* Wet chips lower the press forces too, and a model may read their harm there. So a cause that is clearly further out
 * than another takes over as much of that one's effect as usually comes with it. */
static void credit_drivers(const Usual *usual, const double *features, const double *reference, double *shares) {
    const size_t inputs = usual->rows->layout.inputs;
    AUTO_FREE Cause *causes = NEW(Cause, inputs);
    const size_t count = rank_causes(usual, shares, causes);
    AUTO_FREE double *departures = NEW(double, count);
    for (size_t k = 0; k < count; k++)
        departures[k] = departure_of(usual, features, reference, usual->inputs[causes[k].input].leader);
    AUTO_FREE double *credits = NEW(double, inputs);
    for (size_t follower = 0; follower < count; follower++) {
        const size_t leader = usual->inputs[causes[follower].input].leader;
        const double least = fmax(LEAST_DRIVING, DRIVING_FACTOR * fabs(departures[follower]));
        size_t driver = NONE;
        double taken = 0;
        for (size_t k = 0; departures[follower] != 0 && k < count; k++) {
            if (fabs(departures[k]) < least || causes[k].effect * causes[follower].effect < 0)
                continue;
            const double share = usual_correlation(usual, usual->inputs[causes[k].input].leader, leader) *
                                 departures[k] / departures[follower];
            driver = share > taken ? causes[k].input : driver;
            taken = fmax(taken, share);
        }
        for (size_t i = leader; driver != NONE && i != NONE; i = usual->inputs[i].next) {
            credits[driver] += fmin(taken, 1) * shares[i];
            shares[i] *= 1 - fmin(taken, 1);
        }
    }
    for (size_t i = 0; i < inputs; i++)
        shares[i] += credits[i];
}

void find_shares(const Response *response, const double *features, const double *reference, double *shares) {
    const Usual *usual = response->usual;
    const FeatureLayout *layout = &usual->rows->layout;
    const size_t width = layout_width(layout);
    AUTO_FREE double *trial = NEW(double, width), *centre = COPY(features, width);
    for (size_t input = 0; input < layout->inputs; input++)
        if (!isnan(reference[input]))
            replace_input(layout, centre, reference, input);
    const double value = value_at(response, features), at_centre = value_at(response, centre);
    for (size_t leader = 0; leader < layout->inputs; leader++) {
        if (usual->inputs[leader].leader != leader)
            continue;
        memcpy(trial, features, width * sizeof *trial);
        double left = value;
        for (size_t input = leader; input != NONE; input = usual->inputs[input].next) {
            shares[input] = 0;
            if (isnan(features[input] + reference[input]))
                continue;
            replace_input(layout, trial, reference, input);
            shares[input] = left - value_at(response, trial);
            left -= shares[input];
        }
        if (!(fabs(value - left) > LEAST_EFFECT * usual->scatter) ||
            !group_has_weight(response, centre, at_centre, leader))
            for (size_t input = leader; input != NONE; input = usual->inputs[input].next)
                shares[input] = 0;
    }
    credit_drivers(usual, features, reference, shares);
}

static int compare_causes(const void *left, const void *right) {
    const Cause *a = left, *b = right;
    const double x = fabs(a->effect), y = fabs(b->effect);
    return x != y ? (x < y) - (x > y) : (a->input > b->input) - (a->input < b->input);
}

size_t rank_causes(const Usual *usual, const double *shares, Cause *causes) {
    size_t count = 0;
    for (size_t leader = 0; leader < usual->rows->layout.inputs; leader++) {
        if (usual->inputs[leader].leader != leader)
            continue;
        Cause cause = {leader, 0};
        for (size_t input = leader; input != NONE; input = usual->inputs[input].next)
            cause.effect += shares[input];
        for (size_t input = leader; input != NONE; input = usual->inputs[input].next)
            if (shares[input] * cause.effect > shares[cause.input] * cause.effect)
                cause.input = input;
        if (cause.effect != 0)
            causes[count++] = cause;
    }
    qsort(causes, count, sizeof *causes, compare_causes);
    return count;
}
