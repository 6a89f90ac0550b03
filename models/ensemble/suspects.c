#include "models/ensemble/suspects.h"

#include <math.h>
#include <string.h>

#include "models/statistics.h"

/* A briefer surge is part of the noise, and trips nothing. */
static const Duration SHORTEST = 30 * MINUTE;

/* A measurement that mostly repeats exactly has no scatter to go by, so a stretch is also off by this share of it. */
static const double LEAST_SHARE = 0.02;

double robust_scatter(const double *residuals, size_t count) {
    static const double SHARE = 0.85;
    const double middle = median_of(residuals, count);
    AUTO_FREE double *sizes = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = fabs(residuals[i] - middle);
    return quantile_of(sizes, count, SHARE) / normal_quantile((1 + SHARE) / 2);
}

static void list(Suspects *suspects, Suspect found) {
    if (suspects->count == MOST_LISTED_SUSPECTS)
        return;
    size_t place = suspects->count++;
    for (; place && suspects->listed[place - 1].from > found.from; place--)
        suspects->listed[place] = suspects->listed[place - 1];
    suspects->listed[place] = found;
}

TrainingRows *drop_suspects(const TrainingRows *period, const double *held_out, Duration step, Suspects *suspects) {
    const size_t count = period->count;
    AUTO_FREE double *residuals = training_rows_values(period);
    const double least = LEAST_SHARE * fabs(median_of(residuals, count));
    for (size_t row = 0; row < count; row++)
        residuals[row] -= held_out[row];
    const double middle = median_of(residuals, count);
    const double far = fmax(SUSPECT_RESIDUAL * robust_scatter(residuals, count), least);
    AUTO_FREE bool *kept = NEW(bool, count);
    memset(kept, true, count);
    const Duration before = suspects->running;

    /* A stretch goes on for as long as it is half as far out, so that noise does not cut it up. */
    for (size_t first = 0, end; far > 0 && first < count; first = MAX(end, first + 1)) {
        const double side = residuals[first] > middle ? 1 : -1;
        Duration far_out = 0;
        for (end = first; end < count && side * (residuals[end] - middle) > far / 2; end++)
            far_out += side * (residuals[end] - middle) > far ? step : 0;
        if (far_out < SHORTEST)
            continue;
        memset(kept + first, false, end - first);
        suspects->running += (Duration)(end - first) * step;
        list(suspects, (Suspect){period->observations[first].time, period->observations[end - 1].time + step,
                                 mean_of(residuals + first, end - first)});
    }
    return suspects->running > before ? training_rows_copy(period, kept) : NULL;
}

json_t *suspects_to_json(const Suspects *suspects) {
    json_t *listed = json_array();
    for (const Suspect *suspect = suspects->listed; suspect < suspects->listed + suspects->count; suspect++)
        json_array_append_new(listed, json_pack("{sI sI so}", "from", (json_int_t)suspect->from, "to",
                                                (json_int_t)suspect->to, "amount", json_from_number(suspect->amount)));
    return json_pack("{sI so}", "running", (json_int_t)suspects->running, "listed", listed);
}

Suspects suspects_from_json(const json_t *json) {
    const json_t *listed = json_object_get(json, "listed");
    Suspects suspects = {.running = json_get_integer(json, "running", 0)};
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *item = json_array_get(listed, i);
        list(&suspects, (Suspect){json_get_integer(item, "from", 0), json_get_integer(item, "to", 0),
                                  json_get_number(item, "amount")});
    }
    return suspects;
}
