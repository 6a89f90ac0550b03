#include <math.h>

#include "daemon/store/estimates.h"
#include "daemon/store/holds.h"
#include "daemon/store/lab.h"
#include "daemon/store/past_model.h"
#include "daemon/store/report/report.h"
#include "daemon/store/samples.h"

typedef struct {
    Store *store;
    const Config *config;
} Site;

static Status stored_estimate(void *context, size_t monitor, Time time, Estimate *estimate, Error *error) {
    const Site *site = context;
    return store_estimate_in_force(site->store, &site->config->monitors.items[monitor], time, estimate, error);
}

static Status stored_models(void *context, size_t monitor, ModelSet **set, Error *error) {
    const Site *site = context;
    return store_current_models(site->store, site->config, monitor, set, error);
}

Status store_report(Store *store, const Config *config, ReportQuery query, json_t **report, Error *error) {
    AUTO(StoreArchive) stored = store_archive_create(store, config);
    AUTO_HOLDS holds = {0};
    AUTO_RESULTS results = {0};
    const ReportSource source = {store_archive(stored),  &results,        &holds,
                                 &(Site){store, config}, stored_estimate, stored_models};
    TRY(store_holds(store, (HoldQuery){.from = query.from - DAY, .to = query.to}, &holds, error));
    TRY(store_lab_list(store, config, (LabQuery){.from = query.from, .to = query.to, .current = true}, &results,
                       error));
    return report_from(&source, config, query, report, error);
}
