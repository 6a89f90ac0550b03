/* Entering, correcting, withdrawing and confirming lab results. The engine hears of an entry once it is on disk. */
#include <math.h>

#include "daemon/engine/lab/admission.h"
#include "daemon/engine/lab/ledger.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/service/lab_reply.h"
#include "daemon/service/request_form.h"
#include "daemon/service/requests.h"
#include "daemon/store/samples.h"

/* How far back a sample is found by its id alone. */
#define SAMPLE_MEMORY (14 * DAY)

typedef struct {
    ClientRequest *request;
    const Config *config;
    Store *store;
    LabResults offered;
    LabAdmission admission;
    LabResults stored; /* the admission's entries with their ids, or those whose standing changes */
    LabResults replaced;
} LabChangeSet;

static void change_release(LabChangeSet *change) {
    store_close(change->store);
    admission_release(&change->admission);
    free(change->offered.items);
    free(change->stored.items);
    free(change->replaced.items);
}
#define AUTO_CHANGE __attribute__((cleanup(change_release))) LabChangeSet

static Status change_open(ClientRequest *request, LabChangeSet *change, Error *error) {
    *change = (LabChangeSet){.request = request, .config = request->service->site->config};
    return store_open(request->service->state_dir, STORE_READ, &change->store, error);
}

static const char *member(const LabChangeSet *change, const char *name) {
    return json_get_text(change->request->members, name);
}

/* One result is answered with its entry, and has the rest of its sample beside it. */
static void reply_with(const LabChangeSet *change, json_t *entries) {
    json_t *reply = change->request->result;
    char *message = NULL;
    for (size_t i = 0; i < json_array_size(entries); i++)
        text_append(&message, "\n", json_get_text(json_array_get(entries, i), "message"));
    if (!json_object_get(change->request->members, "results"))
        json_object_update(reply, json_array_get(entries, 0));
    json_object_set_new(reply, "entries", entries);
    request_say(change->request, message);
}

static void reply_with_entries(const LabChangeSet *change) {
    json_t *entries = json_array();
    const LabResults *const lists[] = {&change->stored, &change->admission.repeats};
    for (size_t repeated = 0; repeated < COUNT_OF(lists); repeated++)
        for (size_t i = 0; i < lists[repeated]->count; i++)
            json_array_append_new(entries,
                                  lab_entry_reply(change->store, change->config, &lists[repeated]->items[i], repeated));
    reply_with(change, entries);
}

/* A client that lost the reply sends the same request_id again. */
static Status answer_retry(LabChangeSet *change, bool *answered, Error *error) {
    const char *id = member(change, "request_id");
    AUTO_RESULTS earlier = {0};
    if (id && *id)
        TRY(store_lab_list(change->store, change->config, (LabQuery){.request = id}, &earlier, error));
    for (size_t i = 0; i < earlier.count; i++)
        if (earlier.items[i].monitor != NONE)
            PUSH(change->admission.repeats, earlier.items[i]);
    *answered = change->admission.repeats.count > 0;
    if (*answered)
        reply_with_entries(change);
    return OK;
}

/* The writer may run this again after a failure. */
static Status write_entries(void *context, Store *store, Error *error) {
    LabChangeSet *change = context;
    change->stored.count = 0;
    for (size_t i = 0; i < change->admission.entries.count; i++)
        PUSH(change->stored, change->admission.entries.items[i]);
    return store_lab_enter(store, change->config, &change->stored, member(change, "request_id"), error);
}

static void give_to_engine(Service *service, void *argument) {
    const LabChangeSet *change = argument;
    for (size_t i = 0; i < change->replaced.count; i++)
        engine_lab(service->engine, service_stamp(service), &change->replaced.items[i]);
    for (size_t i = 0; i < change->stored.count; i++)
        if (change->stored.items[i].monitor != NONE)
            engine_lab(service->engine, service_stamp(service), &change->stored.items[i]);
}

static Status find_replaced(LabChangeSet *change, const LabResults *entries, Error *error) {
    for (size_t i = 0; i < entries->count; i++) {
        LabResult old;
        if (entries->items[i].replaces <= 0 || entries->items[i].monitor == NONE)
            continue;
        TRY(store_lab_get(change->store, change->config, entries->items[i].replaces, &old, error));
        old.standing = LAB_CORRECTED;
        PUSH(change->replaced, old);
    }
    return OK;
}

/* A history that cannot be read has its own alert, and must not keep a result out. */
static void question_products(LabChangeSet *change) {
    LabResults *entries = &change->admission.entries;
    Error ignored;
    if (!entries->items[0].product[0] || store_writer_flush(change->request->service->writer, &ignored) != OK)
        return;
    AUTO(StoreArchive) stored = store_archive_create(change->store, change->config);
    const Archive archive = store_archive(stored);
    lab_question_products(change->config, &archive, entries->items, entries->count, &ignored);
}

/* `before` is the entry that is corrected, or NULL. */
static Status enter(LabChangeSet *change, bool alone, const LabResult *before, Error *error) {
    AUTO_RESULTS record = {0};
    const LabResult *first = &change->offered.items[0];
    TRY(store_lab_around(change->store, change->config, &change->offered, DAY, &record, error));
    if (before)
        TRY(store_lab_around(change->store, change->config, &(LabResults){(LabResult *)before, 1, 1}, DAY, &record,
                             error));
    TRY(lab_admit(change->config, &record, &change->offered, alone ? OFFER_TYPED_ALONE : OFFER_TYPED,
                  change->request->now, &change->admission, error));
    if (change->admission.entries.count) {
        if (!before || before->standing != LAB_ACCEPTED || before->sampled != first->sampled ||
            !text_equal(before->product, first->product))
            question_products(change);
        TRY(find_replaced(change, &change->admission.entries, error));
        TRY(error_context(request_commit(change->request, write_entries, give_to_engine, change, error), error,
                          "the result was not stored"));
    }
    reply_with_entries(change);
    return OK;
}

/* Where the line lists its products, a typed one must be among them, by name or by code. */
static Status check_product(const LabChangeSet *change, size_t monitor, Error *error) {
    const char *typed = member(change, "product");
    const size_t index = change->config->monitors.items[monitor].line;
    const LineConfig *line = index == NONE ? NULL : &change->config->lines.items[index];
    if (!typed || !typed[0] || !line || !line->products.count || product_listed(change->config, monitor, typed))
        return OK;
    return refuse(error, "%s lists no product '%s', but for instance %s; without one, the line's own record tells",
                  line->name, typed, line->products.items[0].name);
}

/* By its whole name, or by its short one among those of the sample's line. */
static Status find_property(const LabChangeSet *change, const char *name, size_t *found, Error *error) {
    const Config *config = change->config;
    const size_t source = change->offered.count ? sample_source(config, change->offered.items[0].monitor) : NONE;
    const size_t exact = *found = config_find_monitor(config, name);
    for (size_t i = 0; i < config->monitors.count && exact == NONE; i++) {
        const MonitorConfig *monitor = &config->monitors.items[i];
        if (monitor->kind != MONITOR_LAB || strcasecmp(monitor->short_name, name) != 0 ||
            (source != NONE && sample_source(config, i) != source))
            continue;
        if (*found != NONE)
            return refuse(error, "'%s' may be %s or %s: write the whole name", name,
                          config->monitors.items[*found].name, monitor->name);
        *found = i;
    }
    if (*found == NONE)
        return refuse(error, "no monitor is called '%.80s'; 'millwatch status' lists them", name);
    const MonitorConfig *monitor = &config->monitors.items[*found];
    if (monitor->kind == MONITOR_MEASURED)
        return refuse(error, "%s watches the tag %s, and takes no lab results", monitor->name,
                      config->tags.items[monitor->target].name);
    if (source != NONE && sample_source(config, *found) != source)
        return refuse(error, "a sample's properties must be of one line, and %s is not", monitor->name);
    for (size_t i = 0; i < change->offered.count; i++)
        if (change->offered.items[i].monitor == *found)
            return refuse(error, "%s is given twice", monitor->name);
    return OK;
}

static Status offer(LabChangeSet *change, const char *name, const json_t *values, Error *error) {
    LabResult result = {0};
    TRY(find_property(change, name, &result.monitor, error));
    TRY(check_product(change, result.monitor, error));
    TRY(request_read_lab(change->request->members, change->request->now, &result, error));
    TRY(error_context(request_read_specimens(values, &result, error), error, "%s", name));
    PUSH(change->offered, result);
    return OK;
}

/* For a later test of a board that is on record. */
static Status find_cut_by_id(LabChangeSet *change, Error *error) {
    const LabResult *typed = &change->offered.items[0], *found = NULL;
    const LabQuery query = {.sample_id = typed->sample_id, .from = typed->reported - SAMPLE_MEMORY, .current = true};
    AUTO_RESULTS named = {0};
    if (!typed->sample_id[0])
        return refuse(error, "lab_add needs 'at'");
    TRY(store_lab_list(change->store, change->config, query, &named, error));
    for (const LabResult *entry = named.items; entry < named.items + named.count; entry++) {
        if (entry->monitor == NONE ||
            sample_source(change->config, entry->monitor) != sample_source(change->config, typed->monitor))
            continue;
        if (found && !lab_same_sample(found, entry))
            return refuse(error, "samples '%s' were cut at %s and at %s: give the time too", typed->sample_id,
                          time_local(found->sampled).text, time_local(entry->sampled).text);
        found = entry;
    }
    if (!found)
        return refuse(error, "no sample '%s' is on record from the last %s: give the time at which it was cut",
                      typed->sample_id, duration_text(SAMPLE_MEMORY).text);
    for (size_t i = 0; i < change->offered.count; i++)
        change->offered.items[i].sampled = found->sampled;
    return OK;
}

static Status read_offers(LabChangeSet *change, Error *error) {
    json_t *results = json_object_get(change->request->members, "results");
    json_t *values = json_object_get(change->request->members, "values");
    const char *name = member(change, "monitor");
    if (results ? name || values || !json_object_size(results) : !name || !values)
        return refuse(error, "lab_add needs 'monitor' and 'values', or else 'results'");
    if (!results)
        TRY(offer(change, name, values, error));
    json_object_foreach (results, name, values) {
        TRY(offer(change, name, values, error));
    }
    return json_object_get(change->request->members, "at") ? OK : find_cut_by_id(change, error);
}

Status request_lab_add(ClientRequest *request, Error *error) {
    AUTO_CHANGE change;
    bool answered = false;
    TRY(change_open(request, &change, error));
    TRY(answer_retry(&change, &answered, error));
    if (answered)
        return OK;
    TRY(read_offers(&change, error));
    return enter(&change, json_get_flag(request->members, "again"), NULL, error);
}

static Status find_entry(const LabChangeSet *change, LabResult *entry, Error *error) {
    const intmax_t id = json_get_integer(change->request->members, "id", 0);
    TRY(store_lab_get(change->store, change->config, id, entry, error));
    if (entry->monitor == NONE || change->config->monitors.items[entry->monitor].kind == MONITOR_MEASURED)
        return refuse(error, "result %jd is of a lab monitor that the config no longer has", id);
    if (entry->standing == LAB_CORRECTED)
        return refuse(error, "result %jd was corrected already: use the id of the entry that replaces it", id);
    return OK;
}

static Status refuse_withdrawn(const LabChangeSet *change, const LabResult *entry, Error *error) {
    LabChanges changes = {0};
    const Status status = store_lab_changes(change->store, entry->id, &changes, error);
    const LabChange last = changes.count ? changes.items[changes.count - 1] : (LabChange){0};
    free(changes.items);
    TRY(status);
    return refuse(error, "result %jd was %s by %s at %s: to bring it back, confirm it first", (intmax_t)entry->id,
                  lab_standing_name(entry->standing), last.author, time_local(last.time).text);
}

Status request_lab_correct(ClientRequest *request, Error *error) {
    AUTO_CHANGE change;
    LabResult old;
    bool answered = false;
    TRY(change_open(request, &change, error));
    TRY(answer_retry(&change, &answered, error));
    if (answered)
        return OK;
    TRY(find_entry(&change, &old, error));
    if (old.standing > LAB_HELD)
        return refuse_withdrawn(&change, &old, error);
    LabResult result = old;
    TRY(request_read_lab(request->members, request->now, &result, error));
    TRY(check_product(&change, result.monitor, error));
    bool same = result.specimen_count == old.specimen_count && text_equal(result.unclear, old.unclear);
    for (size_t i = 0; same && i < old.specimen_count; i++)
        same = result.specimens[i] == old.specimens[i];
    if (same && result.sampled == old.sampled && text_equal(result.product, old.product) &&
        text_equal(result.sample_id, old.sample_id) && text_equal(result.note, old.note))
        return refuse(error, "that would leave result %jd as it is: give new values, a new time or another detail",
                      (intmax_t)old.id);
    result.replaces = old.id;
    PUSH(change.offered, result);
    return enter(&change, json_get_flag(request->members, "alone"), &old, error);
}

static Status set_standings(const LabChangeSet *change, Store *store, Error *error) {
    for (const LabResult *entry = change->stored.items; entry < change->stored.items + change->stored.count; entry++)
        TRY(store_lab_set_standing(store, entry->id, entry->standing, change->request->now, member(change, "author"),
                                   member(change, "note"), error));
    return OK;
}

static Status write_standings(void *context, Store *store, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, set_standings(context, store, error), error);
}

/* Confirming a sample brings back its withdrawn results only if the one that is named is such. */
static Status add_rest_of_sample(LabChangeSet *change, LabResult named, Error *error) {
    AUTO_RESULTS near = {0};
    TRY(store_lab_around(change->store, change->config, &change->offered, SAMPLE_ID_REACH, &near, error));
    for (const LabResult *entry = near.items; entry < near.items + near.count; entry++)
        if (entry->id != named.id && lab_same_sample(entry, &named) &&
            (entry->standing <= LAB_HELD || (entry->standing == LAB_WITHDRAWN && named.standing == LAB_WITHDRAWN)))
            PUSH(change->offered, *entry);
    return OK;
}

static Status change_standing(ClientRequest *request, LabStanding standing, Error *error) {
    AUTO_CHANGE change;
    AUTO(json_t) entries = json_array();
    LabResult named;
    TRY(change_open(request, &change, error));
    TRY(find_entry(&change, &named, error));
    PUSH(change.offered, named);
    if (json_get_flag(request->members, "sample"))
        TRY(add_rest_of_sample(&change, named, error));
    for (LabResult *entry = change.offered.items; entry < change.offered.items + change.offered.count; entry++) {
        const bool changes = entry->standing != standing;
        if (standing == LAB_ACCEPTED && isnan(entry->value))
            return refuse(error, "result %jd has no number, only '%s': correct it with a value, or withdraw it",
                          (intmax_t)entry->id, entry->unclear);
        entry->standing = standing;
        if (changes)
            PUSH(change.stored, *entry);
        AUTO_FREE char *described = lab_entry_text(change.config, entry);
        AUTO_FREE char *message =
            text_format("Result %jd %s %s%s: %s.", (intmax_t)entry->id, changes ? "is now" : "was",
                        lab_standing_name(standing), changes ? "" : " already", described);
        json_t *reply = lab_entry_to_json(entry, change.config->monitors.items[entry->monitor].name);
        json_object_set_new(reply, "message", json_from_text(message));
        json_array_append_new(entries, reply);
    }
    if (change.stored.count)
        TRY(error_context(request_commit(request, write_standings, give_to_engine, &change, error), error,
                          "nothing was changed"));
    reply_with(&change, TAKE(entries));
    return OK;
}

Status request_lab_withdraw(ClientRequest *request, Error *error) {
    return change_standing(request, LAB_WITHDRAWN, error);
}

Status request_lab_confirm(ClientRequest *request, Error *error) {
    return change_standing(request, LAB_ACCEPTED, error);
}

Status request_lab_refresh(ClientRequest *request, Error *error) {
    AUTO_CHANGE change;
    TRY(change_open(request, &change, error));
    const LabQuery query = {.after_id = json_get_integer(request->members, "id", 0) - 1};
    TRY(store_lab_list(change.store, change.config, query, &change.stored, error));
    TRY(find_replaced(&change, &change.stored, error));
    request_say(request, text_copy("The service has loaded the new lab results."));
    return request_commit(request, NULL, give_to_engine, &change, error);
}
