#include "daemon/store/estimate_scan.h"

#include "daemon/store/raw.h"
#include "daemon/store/sql.h"

typedef void BlockVisitor(const EstimateScan *scan, Reader in, EstimateRows *rows);

static void visit_rows(const EstimateScan *scan, Reader in, bool summaries, EstimateRows *rows) {
    estimate_rows_unpack(&in, rows, summaries);
    for (size_t i = 0; i < rows->rows.count; i++)
        if (rows->rows.items[i].time >= scan->from && rows->rows.items[i].time <= scan->to)
            scan->visit(scan->context, &rows->rows.items[i]);
}

static void visit_raw(const EstimateScan *scan, Reader in, EstimateRows *rows) {
    while (has_more(&in)) {
        const int64_t monitor = take_signed(&in);
        const Reader section = take_section(&in);
        if (monitor == scan->monitor)
            visit_rows(scan, section, false, rows);
    }
}

static void visit_summaries(const EstimateScan *scan, Reader in, EstimateRows *rows) {
    visit_rows(scan, in, true, rows);
}

static void sort_raw(const EstimateScan *scan, Reader in, EstimateRows *rows) {
    (void)rows;
    while (has_more(&in)) {
        const int64_t monitor = take_signed(&in);
        sorted_estimates_add(scan->sorted, monitor, take_section(&in));
    }
}

static Status visit_blocks(Query *blocks, const EstimateScan *scan, BlockVisitor *visit, Error *error) {
    AUTO_ESTIMATES rows = {0};
    while (scan->from <= scan->to && query_next(blocks) && query_integer(blocks, 0) - RAW_DISORDER <= scan->to) {
        bool damaged = false;
        size_t size;
        const void *bytes = query_blob(blocks, 1, &size);
        visit(scan, read_block(bytes, size, &damaged), &rows);
        if (damaged && !scan->skip_damaged) {
            AUTO_FREE char *what =
                text_format("the estimates from %s fail their checksum", time_iso(query_integer(blocks, 0)).text);
            query_damaged(blocks, what);
        }
    }
    return query_status(blocks, error);
}

static Status visit_raw_table(Store *store, const EstimateScan *scan, BlockVisitor *visit, Error *error) {
    AUTO(Query) raw = QUERY(store, "SELECT first, estimates FROM raw WHERE id >= ? ORDER BY id", INTEGER(scan->from));
    return visit_blocks(raw, scan, visit, error);
}

static Status visit_sorted(const EstimateScan *scan, Error *error) {
    AUTO_ESTIMATES rows = {0};
    AUTO_BYTES block = {0};
    bool damaged = false;
    for (size_t i = 0; !damaged; i++) {
        TRY(sorted_estimates_block(scan->sorted, scan->monitor, i, &block, error));
        if (!block.count)
            return OK;
        visit_raw(scan, read_block(block.items, block.count, &damaged), &rows);
    }
    return fail(error, "the temporary copy of the estimates is damaged");
}

Status estimate_scan_sort(Store *store, Time from, Time to, SortedEstimates **sorted, Error *error) {
    AUTO(SortedEstimates) made = NULL;
    TRY(sorted_estimates_create(&made, error));
    TRY(visit_raw_table(store, &(EstimateScan){.from = from, .to = to, .sorted = made}, sort_raw, error));
    TRY(sorted_estimates_finish(made, error));
    *sorted = TAKE(made);
    return OK;
}

Status estimate_scan(Store *store, EstimateScan scan, Error *error) {
    if (scan.set_aside) {
        AUTO(Query) aside =
            QUERY(store, "SELECT first, estimates FROM set_aside WHERE last >= ? ORDER BY first", INTEGER(scan.from));
        return visit_blocks(aside, &scan, visit_raw, error);
    }
    EstimateScan older = scan, newer = scan;
    older.to = MIN(scan.to, scan.exact_from - 1);
    newer.from = MAX(scan.from, scan.exact_from);
    AUTO(Query)
    summaries = QUERY(store, "SELECT first, estimates FROM summaries WHERE monitor = ? AND last >= ? ORDER BY last",
                      INTEGER(scan.monitor), INTEGER(older.from));
    TRY(visit_blocks(summaries, &older, visit_summaries, error));
    return scan.sorted ? visit_sorted(&newer, error) : visit_raw_table(store, &newer, visit_raw, error);
}
