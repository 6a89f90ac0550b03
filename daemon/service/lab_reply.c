#include "daemon/service/lab_reply.h"

#include <math.h>

#include "daemon/engine/lab/characteristic.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/store/estimates.h"
#include "daemon/store/samples.h"

/* What the monitor said when that board passed its last input. Without one, the estimate's time is NO_TIME. */
static Estimate estimate_of_board(Store *store, const Config *config, const LabResult *result) {
    const Estimate none = {.time = NO_TIME};
    const MonitorConfig *monitor = &config->monitors.items[result->monitor];
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    Time made = result->sampled;
    Estimate estimate;
    Error error;
    if (trace_samples(config, result->monitor, &archive, &made, 1, &error) != OK || made == NO_TIME ||
        store_estimate_in_force(store, monitor, made, &estimate, &error) != OK)
        return none;
    return isnan(estimate.value) ? none : estimate;
}

char *lab_entry_text(const Config *config, const LabResult *result) {
    const MonitorConfig *monitor = &config->monitors.items[result->monitor];
    return text_format("%s%s%s for %s, cut at %s", number_rounded(result->value, 6).text, monitor->units ? " " : "",
                       monitor->units ? monitor->units : "", monitor->name, time_local(result->sampled).text);
}

static bool precedes_history(Store *store, const LabResult *result) {
    Time first, last;
    Error error;
    return store_sample_span(store, &first, &last, &error) == OK && result->sampled < first;
}

/* Whoever mends one specimen may type only that one. */
static void say_replaced(FILE *stream, Store *store, const Config *config, const LabResult *result) {
    LabResult old;
    Error error;
    fprintf(stream, " It replaces result %jd.", (intmax_t)result->replaces);
    if (store_lab_get(store, config, result->replaces, &old, &error) == OK &&
        old.specimen_count > MAX(result->specimen_count, 1))
        fprintf(
            stream,
            " That had %zu specimens, and this has only %zu: to keep the others, correct it again with all of them.",
            (size_t)old.specimen_count, (size_t)MAX(result->specimen_count, 1));
}

static void say_estimate(FILE *stream, Store *store, const LabResult *result, const Estimate *estimate) {
    if (estimate->time == NO_TIME && precedes_history(store, result))
        fputs(" That is before the first stored sample, so there was no estimate, and nothing can be learnt from it"
              " until its history is imported. If the time is wrong, correct it.",
              stream);
    else if (estimate->time == NO_TIME)
        fputs(" There was no estimate for that board.", stream);
    else if (isnan(estimate->low))
        fprintf(stream, " The estimate was %s.", number_rounded(estimate->value, 3).text);
    else
        fprintf(stream, " The estimate was %s (%s to %s).", number_rounded(estimate->value, 3).text,
                number_rounded(estimate->low, 3).text, number_rounded(estimate->high, 3).text);
}

static void say_standing(FILE *stream, Store *store, const Config *config, const LabResult *result) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    const Archive archive = store_archive(stored);
    LabResult made = *result;
    Error error;
    if (result->standing == LAB_HELD)
        fprintf(stream, " It is held out of learning until it is confirmed or corrected%s%s",
                result->doubt[0] ? ": " : ".", result->doubt);
    else if (result->standing != LAB_ACCEPTED)
        fprintf(stream, " It was %s since.", lab_standing_name(result->standing));
    if (result->standing != LAB_ACCEPTED || lab_fill_products(config, &archive, &made, 1, &error) != OK)
        return;
    const MonitorConfig *monitor = &config->monitors.items[result->monitor];
    const Range limits = config_limits(monitor, made.product);
    if (!*made.product && monitor->limits.products.count && lab_passes(result->value, limits))
        fprintf(stream,
                " Its product is not known, so no product's limit was applied: name it with"
                " 'millwatch lab correct %jd --product NAME'.",
                (intmax_t)result->id);
    const bool under = result->value < limits.low;
    if (!lab_passes(result->value, limits))
        fprintf(stream, " It is %s the limit of %s.", under ? "UNDER" : "OVER",
                number_text(under ? limits.low : limits.high).text);
}

json_t *lab_entry_reply(Store *store, const Config *config, const LabResult *result, bool repeated) {
    const Estimate estimate = estimate_of_board(store, config, result);
    AUTO_FREE char *described = lab_entry_text(config, result), *message = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&message, &size));
    fprintf(stream, "Result %jd %s: %s.", (intmax_t)result->id, repeated ? "was on record already" : "is stored",
            described);
    if (result->replaces)
        say_replaced(stream, store, config, result);
    say_estimate(stream, store, result, &estimate);
    say_standing(stream, store, config, result);
    fclose(stream);
    json_t *reply = lab_entry_to_json(result, config->monitors.items[result->monitor].name);
    json_object_set_new(reply, "repeated", json_boolean(repeated));
    json_object_set_new(reply, "estimated",
                        estimate.time == NO_TIME
                            ? json_null()
                            : json_pack("{so so so so si}", "time", json_from_time(estimate.time), "estimate",
                                        json_from_number(estimate.value), "low", json_from_number(estimate.low), "high",
                                        json_from_number(estimate.high), "model", estimate.model));
    json_object_set_new(reply, "message", json_from_text(message));
    return reply;
}
