#include <float.h>
#include <math.h>

#include "daemon/store/condense.h"
#include "daemon/store/cursor.h"
#include "daemon/store/sql.h"

/* One tag's samples in one minute. */
typedef struct {
    double sum, least, most, last;
    size_t good, changes;
    char *text;
    uint8_t bad_quality; /* the last one; QUALITY_GOOD if there was none */
    bool stepwise;
} Tally;

typedef ARRAY(Tally) Tallies;

static Status load_tags(Store *store, Tallies *tallies, Error *error) {
    AUTO(Query) tags = QUERY(store, "SELECT id, stepwise FROM tags ORDER BY id");
    while (query_next(tags)) {
        while ((int64_t)tallies->count < query_integer(tags, 0))
            PUSH(*tallies, (Tally){0});
        PUSH(*tallies, (Tally){.stepwise = query_integer(tags, 1)});
    }
    return query_status(tags, error);
}

static void tally_add(Tally *tally, Sample sample, const char *text) {
    if (sample.quality != QUALITY_GOOD) {
        tally->bad_quality = sample.quality;
        return;
    }
    if (tally->good++ == 0)
        tally->least = tally->most = tally->last = sample.value;
    tally->changes += sample.value != tally->last;
    tally->least = MIN(tally->least, sample.value);
    tally->most = MAX(tally->most, sample.value);
    tally->sum += sample.value;
    tally->last = sample.value;
    if (text && !text_equal(text, tally->text)) {
        free(tally->text);
        tally->text = text_copy(text);
    }
}

/* One step between whole numbers may be a state word, or a product code that no line has named yet. */
static bool looks_like_a_code(const Tally *tally) {
    return tally->changes == 1 && tally->least == trunc(tally->least) && tally->most == trunc(tally->most);
}

/* A float takes half the room, and is used where its rounding is lost in the minute's own spread. */
static double tally_value(const Tally *tally) {
    if (tally->stepwise || tally->text || tally->changes == 0 || looks_like_a_code(tally))
        return tally->last;
    const double mean = tally->sum / (double)tally->good;
    const double rounded = fabs(mean) < FLT_MAX ? (float)mean : mean;
    return fabs(rounded - mean) <= (tally->most - tally->least) / 100 ? rounded : mean;
}

static void end_minute(Tallies *tallies, Time minute, SampleRows *means) {
    for (uint32_t id = 0; id < tallies->count; id++) {
        Tally *tally = &tallies->items[id];
        if (tally->good)
            sample_rows_add_one(means, minute, MINUTE, (Sample){tally_value(tally), id, QUALITY_GOOD}, tally->text);
        else if (tally->bad_quality != QUALITY_GOOD)
            sample_rows_add_one(means, minute, MINUTE, (Sample){NAN, id, tally->bad_quality}, NULL);
        free(tally->text);
        *tally = (Tally){.stepwise = tally->stepwise};
    }
}

static Status average(Store *store, Time from, Time until, Tallies *tallies, SampleRows *means, Error *error) {
    TRY(load_tags(store, tallies, error));
    AUTO(Cursor) cursor = cursor_create(store, FROM_RAW | SKIP_DAMAGED, NULL, NULL, from, until - 1);
    Time minute = from;
    for (SampleBatch batch; cursor_next(cursor, &batch);) {
        if (batch.time >= minute + MINUTE) {
            end_minute(tallies, minute, means);
            minute = time_floor(batch.time, MINUTE);
        }
        for (size_t i = 0; i < batch.count; i++)
            if (batch.samples[i].tag < tallies->count)
                tally_add(&tallies->items[batch.samples[i].tag], batch.samples[i], batch.texts ? batch.texts[i] : NULL);
    }
    end_minute(tallies, minute, means);
    return cursor_status(cursor, error);
}

Status condense_samples(Store *store, Time from, Time until, Error *error) {
    Tallies tallies = {0};
    AUTO_ROWS means = {0};
    const Status status = average(store, from, until, &tallies, &means, error);
    free(tallies.items);
    if (status != OK || means.rows.count == 0)
        return status;
    AUTO_BYTES block = sample_block_pack(&means, 0, means.rows.count, NULL);
    return EXECUTE(store, error, "INSERT INTO means VALUES(?, ?, ?)",
                   INTEGER(means.rows.items[means.rows.count - 1].time), INTEGER(means.rows.items[0].time),
                   BLOB(block));
}
