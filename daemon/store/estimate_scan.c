#include "daemon/store/estimate_scan.h"

#include "daemon/store/raw.h"
#include "daemon/store/sql.h"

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

static Status visit_blocks(Query *blocks, const EstimateScan *scan, bool summaries, Error *error) {
    AUTO_ESTIMATES rows = {0};
    while (scan->from <= scan->to && query_next(blocks) && query_integer(blocks, 0) - RAW_DISORDER <= scan->to) {
        bool damaged = false;
        size_t size;
        const void *bytes = query_blob(blocks, 1, &size);
        const Reader in = read_block(bytes, size, &damaged);
        if (summaries)
            visit_rows(scan, in, true, &rows);
        else
            visit_raw(scan, in, &rows);
        if (damaged && !scan->skip_damaged) {
            AUTO_FREE char *what =
                text_format("the estimates from %s fail their checksum", time_iso(query_integer(blocks, 0)).text);
            query_damaged(blocks, what);
        }
    }
    return query_status(blocks, error);
}

Status estimate_scan(Store *store, EstimateScan scan, Error *error) {
    if (scan.set_aside) {
        AUTO(Query) aside =
            QUERY(store, "SELECT first, estimates FROM set_aside WHERE last >= ? ORDER BY first", INTEGER(scan.from));
        return visit_blocks(aside, &scan, false, error);
    }
    EstimateScan older = scan, newer = scan;
    older.to = MIN(scan.to, scan.exact_from - 1);
    newer.from = MAX(scan.from, scan.exact_from);
    AUTO(Query)
    summaries = QUERY(store, "SELECT first, estimates FROM summaries WHERE monitor = ? AND last >= ? ORDER BY last",
                      INTEGER(scan.monitor), INTEGER(older.from));
    TRY(visit_blocks(summaries, &older, true, error));
    AUTO(Query) raw = QUERY(store, "SELECT first, estimates FROM raw WHERE id >= ? ORDER BY id", INTEGER(newer.from));
    return visit_blocks(raw, &newer, false, error);
}
