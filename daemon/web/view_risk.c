/* The stretches of board whose chance of being past a limit was above the configured risk. */
#include "daemon/store/estimates.h"
#include "daemon/web/views.h"
#include "models/detectors/risk.h"

/* Stretches at risk that are closer than this are listed as one. */
#define RISK_GAP (2 * MINUTE)

typedef struct {
    const MonitorConfig *monitor;
    json_t *stretches;
    Estimate worst; /* of the open stretch */
    double worst_risk;
    Time from, to;  /* NO_TIME while none is open */
    bool recovered; /* the latest estimate is not at risk */
} RiskScan;

static void close_stretch(RiskScan *scan, bool ongoing) {
    const Range limits = config_limits(scan->monitor, scan->worst.product);
    if (scan->from != NO_TIME)
        json_array_append_new(scan->stretches,
                              json_pack("{so so so sf sf so so}", "from", milliseconds(scan->from), "to",
                                        ongoing ? json_null() : milliseconds(scan->to + scan->monitor->period),
                                        "product", json_from_text(scan->worst.product), "estimate", scan->worst.value,
                                        "risk", scan->worst_risk, "low", json_from_number(limits.low), "high",
                                        json_from_number(limits.high)));
    scan->from = NO_TIME;
}

static void scan_estimate(void *context, const Estimate *estimate) {
    RiskScan *scan = context;
    const Range limits = config_limits(scan->monitor, estimate->product);
    const double risk = limit_risk(estimate->value, estimate->low, estimate->high, limits.low, limits.high);
    scan->recovered = !(risk > scan->monitor->limits.risk);
    if (scan->recovered)
        return;
    if (estimate->time - scan->to > scan->monitor->period + RISK_GAP ||
        !text_equal(estimate->product, scan->worst.product))
        close_stretch(scan, false);
    if (scan->from == NO_TIME || risk > scan->worst_risk) {
        scan->worst = *estimate;
        scan->worst_risk = risk;
    }
    scan->from = scan->from == NO_TIME ? estimate->time : scan->from;
    scan->to = estimate->time;
}

Status view_risk(const ViewQuery *query, json_t *answer, Error *error) {
    RiskScan scan = {.monitor = monitor_of(query), .stretches = json_array(), .from = NO_TIME, .to = NO_TIME};
    json_object_set_new(answer, "stretches", scan.stretches);
    TRY(store_estimates(query->store, scan.monitor->name, query->from, query->to, scan_estimate, &scan, error));
    close_stretch(&scan,
                  scan.from != NO_TIME && query->now - scan.to <= scan.monitor->period + RISK_GAP && !scan.recovered);
    return OK;
}
