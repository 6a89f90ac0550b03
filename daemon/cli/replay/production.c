#include "daemon/cli/replay/production.h"

#include <math.h>

#include "daemon/cli/report_page.h"
#include "daemon/store/report/report.h"

static Status replayed_estimate(void *context, size_t monitor, Time time, Estimate *estimate, Error *error) {
    (void)error;
    const KeptEstimate *said = outcome_said_at(context, monitor, time);
    *estimate = said ? (Estimate){.value = said->value, .low = said->low, .high = said->high}
                     : (Estimate){.value = NAN, .low = NAN, .high = NAN};
    return OK;
}

static Status replayed_models(void *context, size_t monitor, ModelSet **set, Error *error) {
    (void)error;
    *set = model_set_share(((const Outcome *)context)->monitors[monitor].last_set);
    return OK;
}

Status write_production(const Outcome *outcome, const Archive *archive, const char *path, Error *error) {
    const ReportSource source = {*archive,        &outcome->results, outcome->holds,
                                 (void *)outcome, replayed_estimate, replayed_models};
    AUTO(json_t) report = NULL;
    TRY(report_from(&source, outcome->config, (ReportQuery){NULL, outcome->start, outcome->end + 1}, &report, error));
    return show_production(report, true, path, error);
}
