#include "daemon/cli/replay/outcome.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/search.h"
#include "drivers/table/writer.h"

enum { WRITTEN_DIGITS = 9, PARKED_AT_ONCE = 2000 };

Outcome *outcome_create(const Config *config, Time start, FILE *estimates, FILE *alerts) {
    static const char *const estimate_header[] = {"time", "monitor", "estimate", "low", "high", "measured", "state"};
    static const char *const alert_header[] = {"time", "kind", "subject", "event", "change", "message"};
    Outcome *outcome = NEW(Outcome, 1);
    *outcome = (Outcome){.config = config,
                         .start = start,
                         .end = start,
                         .estimates = estimates,
                         .alerts = alerts,
                         .monitors = NEW(MonitorOutcome, config->monitors.count)};
    if (estimates)
        writer_row(&(CsvWriter){.stream = estimates}, estimate_header, COUNT_OF(estimate_header));
    if (alerts)
        writer_row(&(CsvWriter){.stream = alerts}, alert_header, COUNT_OF(alert_header));
    return outcome;
}

void outcome_destroy(Outcome *outcome) {
    if (!outcome)
        return;
    for (size_t i = 0; i < outcome->config->monitors.count; i++) {
        MonitorOutcome *monitor = &outcome->monitors[i];
        text_list_free(&monitor->products);
        if (monitor->mapped)
            munmap(monitor->said.items, monitor->said.count * sizeof(KeptEstimate));
        else
            free(monitor->said.items);
        parked_set_clear(&monitor->first_set);
        model_set_release(monitor->last_set);
    }
    if (outcome->parking)
        fclose(outcome->parking);
    free(outcome->monitors);
    free(outcome->machine_alerts.items);
    free(outcome->results.items);
    free(outcome);
}

static uint16_t product_index(MonitorOutcome *monitor, const char *product) {
    const uint16_t last = monitor->said.count ? monitor->said.items[monitor->said.count - 1].product : 0;
    if (monitor->said.count && text_equal(monitor->products.items[last], product))
        return last;
    const size_t found = text_find(product, (const char *const *)monitor->products.items, monitor->products.count);
    if (found == NONE && monitor->products.count <= UINT16_MAX)
        PUSH(monitor->products, text_copy(product));
    return (uint16_t)(found == NONE ? monitor->products.count - 1 : found);
}

Status outcome_park_estimates(Outcome *outcome, Time last, Error *error) {
    const size_t page = (size_t)getpagesize();
    for (size_t i = 0; i < outcome->config->monitors.count; i++) {
        const size_t most = (size_t)((last - outcome->start) / outcome->config->monitors.items[i].period) + 2;
        outcome->region = MAX(outcome->region, (most * sizeof(KeptEstimate) / page + 1) * page);
    }
    return temporary_file_open(&outcome->parking, error);
}

static void park(Outcome *outcome, size_t index) {
    MonitorOutcome *monitor = &outcome->monitors[index];
    const off_t end = (off_t)(index * outcome->region + monitor->parked * sizeof(KeptEstimate));
    if (fseeko(outcome->parking, end, SEEK_SET) != 0 ||
        fwrite(monitor->said.items, sizeof(KeptEstimate), monitor->said.count, outcome->parking) <
            monitor->said.count ||
        fflush(outcome->parking) != 0)
        outcome->parking_error = errno;
    monitor->parked += monitor->said.count;
    monitor->said.count = 0;
}

Status outcome_recall_estimates(Outcome *outcome, Error *error) {
    for (size_t i = 0; i < outcome->config->monitors.count; i++) {
        MonitorOutcome *monitor = &outcome->monitors[i];
        if (!monitor->parked)
            continue;
        park(outcome, i);
        if (outcome->parking_error)
            return fail(error, "cannot write the estimates to a temporary file (TMPDIR names another folder): %s",
                        strerror(outcome->parking_error));
        void *all = mmap(NULL, monitor->parked * sizeof(KeptEstimate), PROT_READ, MAP_SHARED, fileno(outcome->parking),
                         (off_t)(i * outcome->region));
        if (all == MAP_FAILED)
            return fail(error, "cannot read the estimates back from their temporary file: %m");
        free(monitor->said.items);
        monitor->said.items = all;
        monitor->said.count = monitor->parked;
        monitor->mapped = true;
    }
    return OK;
}

void outcome_page_out(const Outcome *outcome, size_t index) {
    const MonitorOutcome *monitor = &outcome->monitors[index];
    if (monitor->mapped)
        madvise(monitor->said.items, monitor->said.count * sizeof(KeptEstimate), MADV_DONTNEED);
}

const KeptEstimate *outcome_said_at(const Outcome *outcome, size_t index, Time time) {
    const MonitorOutcome *monitor = &outcome->monitors[index];
    const size_t count = COUNT_UP_TO(monitor->said, time, time);
    const KeptEstimate *said = count ? &monitor->said.items[count - 1] : NULL;
    return said && time - said->time < outcome->config->monitors.items[index].period ? said : NULL;
}

static void take_estimate(void *context, size_t index, const Estimate *estimate) {
    Outcome *outcome = context;
    MonitorOutcome *monitor = &outcome->monitors[index];
    if (estimate->time < outcome->start)
        return;
    outcome->end = estimate->time;
    strcpy(monitor->last_reason, isnan(estimate->value) ? estimate->reason : "");
    const uint16_t product = product_index(monitor, estimate->product);
    if (outcome->parking && monitor->said.count == PARKED_AT_ONCE)
        park(outcome, index);
    PUSH(monitor->said,
         (KeptEstimate){estimate->time, (float)estimate->value, (float)estimate->low, (float)estimate->high,
                        (float)estimate->measured, product, (uint8_t)estimate->state});
    if (!outcome->estimates)
        return;
    CsvWriter writer = {.stream = outcome->estimates};
    const double numbers[] = {estimate->value, estimate->low, estimate->high, estimate->measured};
    writer_time(&writer, estimate->time);
    writer_text(&writer, outcome->config->monitors.items[index].name);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        writer_rounded(&writer, numbers[i], WRITTEN_DIGITS);
    writer_text(&writer, monitor_state_name(estimate->state));
    writer_end_row(&writer);
}

static void take_alert(void *context, const AlertEvent *event) {
    Outcome *outcome = context;
    const bool raised = event->change == CHANGE_RAISED;
    const bool stands = raised || event->change == CHANGE_ESCALATED;
    if (event->time < outcome->start || !(stands || event->change == CHANGE_CLEARED || event->change == CHANGE_ENDED))
        return;
    const size_t monitor =
        event->subject_type == SUBJECT_MONITOR ? config_find_monitor(outcome->config, event->subject) : NONE;
    outcome->raised[event->kind] += raised;
    if (monitor != NONE)
        outcome->monitors[monitor].raised[event->kind] += raised;
    if (monitor != NONE && outcome->config->monitors.items[monitor].kind == MONITOR_MEASURED &&
        (event->kind == ALERT_DRIFT || event->kind == ALERT_NOVELTY))
        PUSH(outcome->machine_alerts, (MachineAlert){event->time, monitor, event->kind, event->change});
    if (!outcome->alerts)
        return;
    const ShortText time = time_iso(event->time);
    const char *const cells[] = {time.text,
                                 alert_kind_name(event->kind),
                                 event->subject,
                                 stands ? "raised" : "cleared",
                                 alert_change_name(event->change),
                                 event->message};
    writer_row(&(CsvWriter){.stream = outcome->alerts}, cells, COUNT_OF(cells));
}

static void take_round(void *context, size_t index, const Round *round, ModelSet *set) {
    MonitorOutcome *monitor = &((Outcome *)context)->monitors[index];
    monitor->refused += round->verdict == VERDICT_REFUSED;
    if (!round->model)
        return;
    if (++monitor->installed == 2)
        monitor->first_set = parked_set_create(monitor->last_set);
    model_set_release(monitor->last_set);
    monitor->last_set = model_set_share(set);
}

PlaybackOptions outcome_listener(Outcome *outcome) {
    return (PlaybackOptions){.context = outcome,
                             .estimated = take_estimate,
                             .alerted = take_alert,
                             .reviewed = take_round,
                             .start = outcome->start};
}
