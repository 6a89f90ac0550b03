#include <float.h>
#include <math.h>

#include "daemon/store/condense.h"
#include "daemon/store/estimate_scan.h"
#include "daemon/store/sql.h"

typedef struct {
    EstimateRows rows;
    Summary open;
    Estimate latest; /* gives the open summary its texts */
} Summaries;

static void end_summary(Summaries *summaries) {
    if (summary_is_empty(&summaries->open))
        return;
    EstimateRow row = summary_take(&summaries->open);
    for (size_t field = 0; field < FIELD_COUNT; field++)
        if (fabs(row.numbers[field]) < FLT_MAX)
            row.numbers[field] = (float)row.numbers[field];
    row.product = summaries->latest.product;
    row.reason = summaries->latest.reason;
    estimate_rows_add(&summaries->rows, row);
}

/* A new product or model starts a new summary, so the times of those changes stay exact. */
static void summarise(void *context, const EstimateRow *row) {
    Summaries *summaries = context;
    const Estimate *latest = &summaries->latest;
    if (row->time >= time_floor(latest->time, MINUTE) + MINUTE || row->model != latest->model ||
        !text_equal(row->product, latest->product))
        end_summary(summaries);
    if (summary_add(&summaries->open, row))
        summaries->latest = estimate_from_row(row);
}

static Status condense_monitor(Store *store, int64_t monitor, Time from, Time until, Error *error) {
    Summaries summaries = {0};
    const EstimateScan scan = {monitor, from, until - 1, NO_TIME, true, summarise, &summaries, false, NULL};
    const Status status = estimate_scan(store, scan, error);
    end_summary(&summaries);
    AUTO_ESTIMATES made = summaries.rows;
    if (status != OK || made.rows.count == 0)
        return status;
    AUTO_BYTES block = {0};
    estimate_rows_pack(&block, &made, true);
    put_checksum(&block);
    return EXECUTE(store, error, "INSERT INTO summaries VALUES(?, ?, ?, ?)", INTEGER(monitor),
                   INTEGER(made.rows.items[made.rows.count - 1].time), INTEGER(made.rows.items[0].time), BLOB(block));
}

Status condense_estimates(Store *store, Time from, Time until, Error *error) {
    AUTO(Query) monitors = QUERY(store, "SELECT id FROM monitors");
    while (query_next(monitors))
        TRY(condense_monitor(store, query_integer(monitors, 0), from, until, error));
    return query_status(monitors, error);
}
