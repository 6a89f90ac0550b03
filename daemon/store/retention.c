#include "daemon/store/retention.h"

#include "daemon/store/condense.h"
#include "daemon/store/raw.h"
#include "daemon/store/sql.h"

/* History is kept for good from a day before each lab sample until an hour after it. */
#define BEFORE_SAMPLE DAY
#define AFTER_SAMPLE HOUR

enum { MOST_BYTES_A_STEP = 64 << 20 };

typedef struct {
    Time raw, summaries, means; /* the marks */
    Time newest;
    int64_t bytes_end; /* of the raw table, counted from its beginning */
} Progress;

static Status load_progress(Store *store, Progress *progress, Error *error) {
    TRY(mark_get(store, MARK_RAW, &progress->raw, error));
    TRY(mark_get(store, MARK_SUMMARIES, &progress->summaries, error));
    TRY(mark_get(store, MARK_MEANS, &progress->means, error));
    AUTO(Query)
    last = QUERY(store, "SELECT last, bytes_before + length(estimates) + length(samples) FROM raw"
                        " ORDER BY id DESC LIMIT 1");
    progress->newest = query_next(last) ? query_integer(last, 0) : NO_TIME;
    progress->bytes_end = progress->newest == NO_TIME ? 0 : query_integer(last, 1);
    return query_status(last, error);
}

/* The time before which data is older than `age`, long pauses in the record aside. */
static Status cutoff_for(Store *store, Time newest, Duration age, Time *cutoff, Error *error) {
    AUTO(Query) pauses = QUERY(store, "SELECT until, length FROM pauses ORDER BY until DESC");
    *cutoff = newest - age;
    while (query_next(pauses) && query_integer(pauses, 0) > *cutoff)
        *cutoff -= query_integer(pauses, 1);
    return query_status(pauses, error);
}

/* The end of the first hour that has raw rows at or after `mark`. */
static Status next_hour(Store *store, Time mark, Time *until, Error *error) {
    Time first = NEVER;
    TRY(SELECT_INTEGER(store, &first, error, "SELECT first FROM raw WHERE id >= ? ORDER BY id LIMIT 1", INTEGER(mark)));
    *until = time_floor(MAX(first, mark), HOUR) + HOUR;
    return OK;
}

static Status summarise_until(Store *store, const Progress *progress, Time until, Error *error) {
    TRY(condense_estimates(store, progress->summaries, until, error));
    return mark_set(store, MARK_SUMMARIES, until, error);
}

static Status expire_raw_until(Store *store, const Progress *progress, Time until, Error *error) {
    if (progress->summaries < until)
        TRY(summarise_until(store, progress, until, error));
    TRY(condense_samples(store, progress->raw, until, error));
    TRY(EXECUTE(store, error, "DELETE FROM raw WHERE id < ?", INTEGER(until)));
    return mark_set(store, MARK_RAW, until, error);
}

/* These give the time up to which there is work, or NO_TIME. */

static Status due_for_summaries(Store *store, const StoreConfig *limits, const Progress *progress, Time *until,
                                Error *error) {
    (void)limits;
    TRY(next_hour(store, progress->summaries, until, error));
    if (*until > progress->newest - RAW_DISORDER)
        *until = NO_TIME;
    return OK;
}

static Status due_for_raw(Store *store, const StoreConfig *limits, const Progress *progress, Time *until,
                          Error *error) {
    Time hour, cutoff, enough = NEVER;
    int64_t bytes_start = 0;
    TRY(next_hour(store, progress->raw, &hour, error));
    TRY(cutoff_for(store, progress->newest, limits->keep_raw, &cutoff, error));
    TRY(SELECT_INTEGER(store, &bytes_start, error, "SELECT bytes_before FROM raw ORDER BY id LIMIT 1"));
    *until = NO_TIME;
    if (hour > cutoff && progress->bytes_end - bytes_start <= limits->max_raw_bytes)
        return OK;
    const int64_t step = MIN(limits->max_raw_bytes / 16, MOST_BYTES_A_STEP);
    TRY(SELECT_INTEGER(store, &enough, error,
                       "SELECT id FROM raw WHERE id < ? AND bytes_before >= ? ORDER BY id LIMIT 1", INTEGER(hour),
                       INTEGER(bytes_start + step)));
    const Time end = MIN(hour, time_floor(MAX(enough, progress->raw), MINUTE) + MINUTE);
    if (end <= progress->newest - RAW_DISORDER)
        *until = end;
    return OK;
}

static Status due_for_means(Store *store, const StoreConfig *limits, const Progress *progress, Time *until,
                            Error *error) {
    Time cutoff, oldest = NEVER;
    TRY(cutoff_for(store, progress->newest, limits->keep_means, &cutoff, error));
    TRY(SELECT_INTEGER(store, &oldest, error, "SELECT min(id) FROM means WHERE id >= ?", INTEGER(progress->means)));
    /* A lab result can come days late, and must still find its history. */
    cutoff = MIN(MIN(cutoff, progress->raw), progress->newest - 14 * DAY);
    *until = time_floor(oldest, DAY) + DAY;
    if (*until > cutoff)
        *until = NO_TIME;
    return OK;
}

static Status expire_means_until(Store *store, const Progress *progress, Time until, Error *error) {
    TRY(EXECUTE(store, error,
                "DELETE FROM means WHERE id >= ? AND id < ?"
                " AND NOT EXISTS (SELECT 1 FROM lab WHERE sampled BETWEEN means.first - ? AND means.id + ?)",
                INTEGER(progress->means), INTEGER(until), INTEGER(AFTER_SAMPLE), INTEGER(BEFORE_SAMPLE + MINUTE)));
    TRY(EXECUTE(store, error, "DELETE FROM summaries WHERE monitor IN (SELECT id FROM monitors) AND last < ?",
                INTEGER(until)));
    return mark_set(store, MARK_MEANS, until, error);
}

static const struct {
    Status (*due)(Store *store, const StoreConfig *limits, const Progress *progress, Time *until, Error *error);
    Status (*run)(Store *store, const Progress *progress, Time until, Error *error);
} steps[] = {
    {due_for_summaries, summarise_until},
    {due_for_raw, expire_raw_until},
    {due_for_means, expire_means_until},
};

/* Only the service's one writer changes what is read here, so that needs no transaction. */
Status retention_step(Store *store, const StoreConfig *limits, bool *worked, Error *error) {
    Progress progress;
    TRY(load_progress(store, &progress, error));
    *worked = false;
    for (size_t i = 0; i < COUNT_OF(steps) && progress.newest != NO_TIME; i++) {
        Time until;
        TRY(steps[i].due(store, limits, &progress, &until, error));
        if (until == NO_TIME)
            continue;
        *worked = true;
        TRY(store_begin(store, error));
        return store_end(store, steps[i].run(store, &progress, until, error), error);
    }
    return OK;
}
