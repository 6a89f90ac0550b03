/* What a line made in a period and how good it was, product by product. docs/report.md has the method and the JSON. */
#pragma once

#include "daemon/engine/frame.h"
#include "daemon/engine/holds/hold.h"
#include "daemon/engine/model_set.h"
#include "daemon/store/store.h"
#include "drivers/lab_result.h"

typedef struct {
    const char *line; /* NULL for all that have lab monitors */
    Time from, to;    /* real times; the end is not included */
} ReportQuery;

/* What `millwatch report --json` prints. */
Status store_report(Store *store, const Config *config, ReportQuery query, json_t **report, Error *error);

/* A record other than the store, such as a replay's. */
typedef struct {
    Archive archive;
    const LabResults *results;
    const Holds *holds;
    void *context;

    /* What the monitor last said up to that time, with NaN for nothing. */
    Status (*estimate)(void *context, size_t monitor, Time time, Estimate *estimate, Error *error);

    /* A share of its latest models, or NULL. */
    Status (*models)(void *context, size_t monitor, ModelSet **set, Error *error);
} ReportSource;

Status report_from(const ReportSource *source, const Config *config, ReportQuery query, json_t **report, Error *error);
