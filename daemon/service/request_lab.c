/* Entering, correcting, withdrawing and confirming lab results. The engine hears of an entry once it is on disk. */
#include <math.h>

#include "daemon/service/request_form.h"
#include "daemon/service/requests.h"
#include "daemon/store/estimates.h"
#include "daemon/store/lab.h"
#include "daemon/store/samples.h"

/* Within this time, the same values with the same "-3h" are one result entered twice. */
#define REPEAT_WINDOW (2 * MINUTE)

typedef struct {
    ClientRequest *request;
    const Config *config;
    LabResult result;
    LabResult replaced; /* with id 0 for none */
    char *doubt;
    bool repeated;
} LabEntry;

static const MonitorConfig *monitor_of(const LabEntry *entry) {
    return &entry->config->monitors.items[entry->result.monitor];
}

/* What the monitor said when that board passed its last input. Without one, the estimate's time is NO_TIME. */
static Estimate estimate_of_board(const LabEntry *entry, Store *store) {
    const Estimate none = {.time = NO_TIME};
    const MonitorConfig *monitor = monitor_of(entry);
    AUTO(StoreArchive) stored = store_archive_create(store, entry->config);
    const Archive archive = store_archive(stored);
    Time made = entry->result.sampled;
    Estimate estimate;
    Error error;
    if (trace_samples(entry->config, entry->result.monitor, &archive, &made, 1, &error) != OK || made == NO_TIME ||
        store_estimate_at(store, monitor->name, made, MAX(monitor->period, MINUTE), &estimate, &error) != OK)
        return none;
    return isnan(estimate.value) ? none : estimate;
}

static char *describe_entry(const LabEntry *entry) {
    const LabResult *result = &entry->result;
    const char *units = monitor_of(entry)->units;
    return text_format("%s%s%s for %s, cut at %s", number_rounded(result->value, 6).text, units ? " " : "",
                       units ? units : "", monitor_of(entry)->name, time_local(result->sampled).text);
}

static bool precedes_history(const LabEntry *entry, Store *store) {
    Time first, last;
    Error error;
    return store_sample_span(store, &first, &last, &error) == OK && entry->result.sampled < first;
}

static void say_what_was_stored(const LabEntry *entry, const Estimate *estimate, Store *store) {
    const LabResult *result = &entry->result;
    AUTO_FREE char *described = describe_entry(entry);
    char *message = NULL;
    size_t size;
    FILE *stream = memory_check(open_memstream(&message, &size));
    fprintf(stream, "Result %jd %s: %s.", (intmax_t)result->id, entry->repeated ? "was on record already" : "is stored",
            described);
    if (result->replaces)
        fprintf(stream, " It replaces result %jd.", (intmax_t)result->replaces);
    if (estimate->time == NO_TIME && precedes_history(entry, store))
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
    if (result->standing == LAB_HELD)
        fprintf(stream, " It is held out of learning until it is confirmed or corrected%s%s", entry->doubt ? ": " : ".",
                entry->doubt ? entry->doubt : "");
    fclose(stream);
    request_say(entry->request, message);
}

static void reply_with_entry(const LabEntry *entry, Store *store) {
    const Estimate estimate = estimate_of_board(entry, store);
    json_t *reply = entry->request->result;
    json_object_update_new(reply, lab_entry_to_json(&entry->result, monitor_of(entry)->name));
    json_object_set_new(reply, "repeated", json_boolean(entry->repeated));
    json_object_set_new(reply, "doubt", json_from_text(entry->doubt));
    json_object_set_new(reply, "estimated",
                        estimate.time == NO_TIME
                            ? json_null()
                            : json_pack("{so so so so si}", "time", json_from_time(estimate.time), "estimate",
                                        json_from_number(estimate.value), "low", json_from_number(estimate.low), "high",
                                        json_from_number(estimate.high), "model", estimate.model));
    say_what_was_stored(entry, &estimate, store);
}

static Status weigh_doubt(ClientRequest *request, void *argument, Error *error) {
    (void)error;
    LabEntry *entry = argument;
    entry->doubt = engine_lab_doubt(request->service->engine, &entry->result);
    entry->result.standing = entry->doubt ? LAB_HELD : LAB_ACCEPTED;
    return OK;
}

static Status write_entry(void *context, Store *store, Error *error) {
    LabEntry *entry = context;
    entry->result.id = 0;
    return store_lab_add(store, entry->config, &entry->result, error);
}

static void give_to_engine(Service *service, void *argument) {
    const LabEntry *entry = argument;
    if (entry->replaced.id)
        engine_lab(service->engine, service_stamp(service), &entry->replaced);
    engine_lab(service->engine, service_stamp(service), &entry->result);
}

static Status enter(LabEntry *entry, Store *store, Error *error) {
    TRY(request_on_engine(entry->request, weigh_doubt, entry, error));
    const Status status = request_commit(entry->request, write_entry, give_to_engine, entry, error);
    if (status == OK)
        reply_with_entry(entry, store);
    free(entry->doubt);
    return error_context(status, error, "the result was not stored");
}

static bool same_values(const LabResult *a, const LabResult *b) {
    bool same = a->specimen_count == b->specimen_count;
    for (size_t i = 0; same && i < a->specimen_count; i++)
        same = a->specimens[i] == b->specimens[i];
    return same;
}

static bool repeats(const LabResult *result, const LabResult *earlier) {
    const Duration age = result->reported - result->sampled;
    const bool same_time = result->sampled == earlier->sampled || (age && age == earlier->reported - earlier->sampled);
    const bool other_sample = result->sample_id[0] && earlier->sample_id[0];
    const bool other_product =
        result->product[0] && earlier->product[0] && !text_equal(result->product, earlier->product);
    return same_time && same_values(result, earlier) && !other_sample && !other_product;
}

/* Replaces the entry's result with the one on record that it repeats, if there is one. */
static Status find_repeat(LabEntry *entry, Store *store, Error *error) {
    const LabResult *result = &entry->result;
    LabResults named = {0}, near = {0};
    const LabQuery by_name = {.monitor = monitor_of(entry)->name, .sample_id = result->sample_id, .current = true};
    const LabQuery by_time = {
        .monitor = by_name.monitor, .from = result->sampled - REPEAT_WINDOW, .to = result->sampled, .current = true};
    Status status = result->sample_id[0] ? store_lab_list(store, entry->config, by_name, &named, error) : OK;
    if (status == OK)
        status = store_lab_list(store, entry->config, by_time, &near, error);
    const LabResult *found = NULL;
    for (size_t i = 0; i < near.count; i++)
        found = repeats(result, &near.items[i]) ? &near.items[i] : found;
    /* Labs reuse their numbers, so one counts only for a day. */
    for (size_t i = 0; i < named.count; i++)
        found = llabs(named.items[i].sampled - result->sampled) < DAY / 2 ? &named.items[i] : found;
    if (status == OK && found && !same_values(result, found))
        status = refuse(error, "sample '%s' is on record as result %jd, with the value %s: correct that one instead",
                        found->sample_id, (intmax_t)found->id, number_rounded(found->value, 6).text);
    if (status == OK && found)
        entry->result = *found;
    entry->repeated = found != NULL;
    free(named.items);
    free(near.items);
    return status;
}

static bool names_product(const char *typed, const ProductConfig *product) {
    bool same = strcasecmp(typed, product->name) == 0;
    for (size_t i = 0; i < product->codes.count; i++)
        same |= product->codes.items[i] == text_code(typed);
    return same;
}

/* Where the line lists its products, a typed one must be among them, by name or by code. */
static Status settle_product(LabEntry *entry, Error *error) {
    const char *typed = json_get_text(entry->request->members, "product");
    const LineConfig *line =
        monitor_of(entry)->line == NONE ? NULL : &entry->config->lines.items[monitor_of(entry)->line];
    const char *found = NULL;
    if (!typed || !typed[0] || !line || !line->products.count)
        return OK;
    for (size_t i = 0; i < line->products.count && !text_equal(found, typed); i++)
        found = names_product(typed, &line->products.items[i]) ? line->products.items[i].name : found;
    if (!found)
        return refuse(error, "%s lists no product '%s', but for instance %s; without one, the line's own record tells",
                      line->name, typed, line->products.items[0].name);
    snprintf(entry->result.product, sizeof entry->result.product, "%s", found);
    return OK;
}

Status request_lab_add(ClientRequest *request, Error *error) {
    LabEntry entry = {.request = request, .config = request->service->site->config};
    TRY(request_monitor(request, &entry.result.monitor, error));
    if (monitor_of(&entry)->kind == MONITOR_MEASURED)
        return refuse(error, "%s watches the tag %s, and takes no lab results", monitor_of(&entry)->name,
                      entry.config->tags.items[monitor_of(&entry)->target].name);
    TRY(request_read_lab(request->members, request->now, &entry.result, error));
    TRY(settle_product(&entry, error));
    AUTO(Store) store = NULL;
    TRY(store_open(request->service->state_dir, STORE_READ, &store, error));
    if (!json_get_flag(request->members, "again"))
        TRY(find_repeat(&entry, store, error));
    if (!entry.repeated)
        return enter(&entry, store, error);
    reply_with_entry(&entry, store);
    return OK;
}

static Status open_entry(ClientRequest *request, Store **store, LabEntry *entry, Error *error) {
    *entry = (LabEntry){.request = request, .config = request->service->site->config};
    const intmax_t id = json_get_integer(request->members, "id", 0);
    TRY(store_open(request->service->state_dir, STORE_READ, store, error));
    TRY(store_lab_get(*store, entry->config, id, &entry->result, error));
    if (entry->result.monitor == NONE || monitor_of(entry)->kind == MONITOR_MEASURED)
        return refuse(error, "result %jd is of a lab monitor that the config no longer has", id);
    if (entry->result.standing == LAB_CORRECTED)
        return refuse(error, "result %jd was corrected already: use the id of the entry that replaces it", id);
    return OK;
}

Status request_lab_correct(ClientRequest *request, Error *error) {
    AUTO(Store) store = NULL;
    LabEntry entry;
    TRY(open_entry(request, &store, &entry, error));
    LabResult *old = &entry.replaced, *result = &entry.result;
    *old = *result;
    TRY(request_read_lab(request->members, request->now, result, error));
    TRY(settle_product(&entry, error));
    if (same_values(result, old) && result->sampled == old->sampled && text_equal(result->product, old->product) &&
        text_equal(result->sample_id, old->sample_id) && text_equal(result->note, old->note))
        return refuse(error, "that would leave result %jd as it is: give new values, a new time or another detail",
                      (intmax_t)old->id);
    old->standing = LAB_CORRECTED;
    result->replaces = old->id;
    result->id = 0;
    return enter(&entry, store, error);
}

static Status write_standing(void *context, Store *store, Error *error) {
    const LabEntry *entry = context;
    return store_lab_set_standing(store, entry->result.id, entry->result.standing, entry->request->now,
                                  json_get_text(entry->request->members, "author"), error);
}

static Status change_standing(ClientRequest *request, LabStanding standing, Error *error) {
    AUTO(Store) store = NULL;
    LabEntry entry;
    TRY(open_entry(request, &store, &entry, error));
    const bool changes = entry.result.standing != standing;
    entry.result.standing = standing;
    if (changes)
        TRY(error_context(request_commit(request, write_standing, give_to_engine, &entry, error), error,
                          "nothing was changed"));
    AUTO_FREE char *described = describe_entry(&entry);
    json_object_update_new(request->result, lab_entry_to_json(&entry.result, monitor_of(&entry)->name));
    request_say(request, text_format("Result %jd %s %s%s: %s.", (intmax_t)entry.result.id, changes ? "is now" : "was",
                                     lab_standing_name(standing), changes ? "" : " already", described));
    return OK;
}

Status request_lab_withdraw(ClientRequest *request, Error *error) {
    return change_standing(request, LAB_WITHDRAWN, error);
}

Status request_lab_confirm(ClientRequest *request, Error *error) {
    return change_standing(request, LAB_ACCEPTED, error);
}
