#include "daemon/store/raw.h"

#include "daemon/store/sql.h"

/* A longer gap in the record does not age the data, so that a clock set years ahead erases nothing. */
#define LONGEST_AGEING_GAP (7 * DAY)

void raw_put_estimates(Bytes *block, int64_t monitor, const EstimateRows *rows) {
    if (rows->rows.count == 0)
        return;
    AUTO_BYTES section = {0};
    put_signed(block, monitor);
    estimate_rows_pack(&section, rows, false);
    put_section(block, &section);
}

static Bytes pack_estimates(const Roster *roster, const EstimateRows *estimates, TimeRange *range) {
    Bytes block = {0};
    for (size_t i = 0; i < roster->monitors.count; i++) {
        const size_t count = estimates[i].rows.count;
        if (count == 0)
            continue;
        range_include(range, estimates[i].rows.items[0].time);
        range_include(range, estimates[i].rows.items[count - 1].time);
        raw_put_estimates(&block, roster->monitors.items[i].id, &estimates[i]);
    }
    put_checksum(&block);
    return block;
}

/* The id is the last time, or just after the id before. */
Status raw_insert(Store *store, TimeRange range, const Bytes *estimates, const Bytes *samples, Error *error) {
    Time id = range.last;
    int64_t bytes_before = 0, gap = 0;
    AUTO(Query)
    last = QUERY(store, "SELECT id, bytes_before + length(estimates) + length(samples) FROM raw"
                        " ORDER BY id DESC LIMIT 1");
    while (query_next(last)) {
        id = MAX(id, query_integer(last, 0) + 1);
        gap = range.last - query_integer(last, 0);
        bytes_before = query_integer(last, 1);
    }
    TRY(query_status(last, error));
    if (gap > LONGEST_AGEING_GAP)
        TRY(EXECUTE(store, error, "INSERT INTO pauses VALUES(?, ?)", INTEGER(id), INTEGER(gap)));
    return EXECUTE(store, error, "INSERT INTO raw VALUES(?, ?, ?, ?, ?, ?)", INTEGER(id), INTEGER(range.first),
                   INTEGER(range.last), INTEGER(bytes_before), BLOB(*estimates), BLOB(*samples));
}

Status raw_add(Store *store, Roster *roster, const SampleRows *samples, const EstimateRows *estimates, Error *error) {
    TRY(roster_enrol(roster, store, samples, true, error));
    TimeRange range = {NEVER, NO_TIME};
    for (size_t i = 0; i < samples->rows.count; i++)
        range_include(&range, samples->rows.items[i].time);
    AUTO_BYTES packed_estimates = pack_estimates(roster, estimates, &range);
    if (range.first == NEVER)
        return OK;
    AUTO_BYTES packed_samples = sample_block_pack(samples, 0, samples->rows.count, roster->columns);
    return raw_insert(store, range, &packed_estimates, &packed_samples, error);
}

static const char *const mark_names[] = {"raw", "summaries", "means"};

Status mark_get(Store *store, Mark mark, Time *time, Error *error) {
    *time = NO_TIME;
    return SELECT_INTEGER(store, time, error, "SELECT time FROM marks WHERE name = ?", TEXT(mark_names[mark]));
}

Status mark_set(Store *store, Mark mark, Time time, Error *error) {
    return EXECUTE(store, error, "REPLACE INTO marks VALUES(?, ?)", TEXT(mark_names[mark]), INTEGER(time));
}
