#include "daemon/engine/lab/result_log.h"

#include <inttypes.h>
#include <xxhash.h>

#include "daemon/engine/lab/frame_record.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/engine/predictions.h"
#include "models/columns.h"

#define RECORD_PREFIX "result "

/* The log holds this many results for each row of the training set, for the trainer to choose from. */
enum { ENTRIES_FOR_A_ROW = 5, RESULTS_FOR_THE_STEP = 200 };

typedef enum { FETCH_MISSING, FETCH_AGAIN } Purpose;

const char *lab_entry_product(const ResultLog *results, const LabEntry *entry) {
    return result_product(results->monitor->site, results->monitor->index, entry->product, entry->frame.product);
}

static bool has_current_values(const ResultLog *results, const LabEntry *entry) {
    return entry->frame.definition == results->definition_hash &&
           entry->feature_count >= results->monitor->config->inputs.count;
}

static bool has_frame(const ResultLog *results, const LabEntry *entry) {
    return has_current_values(results, entry) && entry->frame.lags == results->lags_hash &&
           entry->feature_count == feature_count(results->monitor->config, &results->lags);
}

double *without_excluded(const ResultLog *results, Time time, const double *features, size_t width) {
    const Monitor *monitor = results->monitor;
    const Duration reach = lags_reach(&results->lags);
    if (!features || !exclusions_cover(monitor->exclusions, monitor->index, time, reach))
        return NULL;
    AUTO_FREE double *copy = COPY(features, width);
    return exclusions_blank(monitor->exclusions, monitor->index, time, reach, copy, width) ? TAKE(copy) : NULL;
}

static uint64_t exclusion_hash(const LabEntry *entry) {
    return entry->unexcluded ? XXH3_64bits(entry->unexcluded, entry->feature_count * sizeof(double)) : 0;
}

/* Returns whether that changed what is learnt from it. */
static bool judge(ResultLog *results, LabEntry *entry) {
    const Monitor *monitor = results->monitor;
    const bool was_usable = entry->usable;
    free(entry->unexcluded);
    entry->unexcluded = without_excluded(results, entry->frame.time, entry->features, entry->feature_count);
    const bool other_exclusions = entry->exclusions != exclusion_hash(entry);
    entry->exclusions = exclusion_hash(entry);
    entry->usable =
        entry->standing == LAB_ACCEPTED && has_frame(results, entry) &&
        frame_is_usable(entry->frame.time, entry->frame.line, lab_entry_features(entry), monitor->config->inputs.count);
    results->revision += was_usable && other_exclusions;
    observation_set_product(&entry->observation, monitor->site, monitor->index, lab_entry_product(results, entry));
    entry->observation.time = entry->frame.time;
    return entry->usable != was_usable || (was_usable && other_exclusions);
}

/* The key goes by what a lab's sheet says, not by the id, so that a result is known in models from elsewhere. */
static LabEntry entry_for(const LabResult *result) {
    LabEntry entry = {.id = result->id,
                      .sampled = result->sampled,
                      .reported = result->reported,
                      .value = result->value,
                      .standing = result->standing};
    snprintf(entry.product, sizeof entry.product, "%s", result->product);
    const double facts[] = {(double)result->sampled, (double)result->reported, result->value,
                            *result->product ? text_code(result->product) : INFINITY};
    entry.observation = result_observation(row_key(facts, COUNT_OF(facts)), result);
    return entry;
}

static void set_features(const ResultLog *results, LabEntry *entry, const double *features, size_t count) {
    feature_pool_drop(results->monitor->feature_pool, entry->features);
    entry->features = feature_pool_hold(results->monitor->feature_pool, features, count);
    entry->feature_count = count;
}

static void entry_clear(const ResultLog *results, LabEntry *entry) {
    feature_pool_drop(results->monitor->feature_pool, entry->features);
    free(entry->unexcluded);
}

static void keep_entry(const ResultLog *results, const LabEntry *entry, bool wanted) {
    ShortText key;
    snprintf(key.text, sizeof key.text, RECORD_PREFIX "%" PRId64, entry->id);
    StoredFrame frame = entry->frame;
    frame.key = entry->observation.key;
    size_t size;
    AUTO_FREE void *bytes = frame_record_write(&frame, entry->features, entry->feature_count, &size);
    monitor_keep(results->monitor, key.text, bytes, wanted ? size : 0);
}

/* Entries are mostly asked for in their order, so the search goes on from the last one found. */
static LabEntry *find_entry(ResultLog *results, int64_t id) {
    for (size_t tried = 0; tried < results->entries.count; tried++, results->cursor++) {
        if (results->cursor >= results->entries.count)
            results->cursor = 0;
        if (results->entries.items[results->cursor].id == id)
            return &results->entries.items[results->cursor];
    }
    return NULL;
}

/* A record whose result no longer stands is all that is left of one that was corrected or withdrawn. */
static void recall_frame(void *context, const Record *record) {
    ResultLog *results = context;
    StoredFrame frame;
    AUTO_FREE double *features = NULL;
    size_t count;
    if (!text_starts_with(record->key, RECORD_PREFIX) ||
        !frame_record_read(record->bytes, record->size, &frame, &features, &count))
        return;
    const int64_t id = strtoll(record->key + strlen(RECORD_PREFIX), NULL, 10);
    LabEntry *entry = find_entry(results, id);
    if (!entry) {
        PUSH(results->entries, (LabEntry){.id = id,
                                          .reported = NO_TIME,
                                          .standing = LAB_WITHDRAWN,
                                          .observation = observation_of(frame.key, NAN, NO_TIME, NO_TIME, NO_PRODUCT)});
    } else if (frame.key == entry->observation.key) {
        entry->frame = frame;
        set_features(results, entry, features, count);
    }
}

static int compare_entries(const void *left, const void *right) {
    const LabEntry *a = left, *b = right;
    return a->reported != b->reported ? (a->reported > b->reported) - (a->reported < b->reported)
                                      : (a->id > b->id) - (a->id < b->id);
}

static size_t most_entries(const ResultLog *results) {
    return ENTRIES_FOR_A_ROW * (size_t)results->monitor->config->retrain.max_rows;
}

/* Those that no longer stand are small, and rare, and must be remembered. */
static void forget_oldest(ResultLog *results) {
    size_t excess = results->entries.count - MIN(results->entries.count, most_entries(results)), left = 0;
    for (size_t i = 0; excess && i < results->entries.count; i++)
        excess -= results->entries.items[i].standing != LAB_ACCEPTED;
    if (!excess)
        return;
    for (size_t i = 0; i < results->entries.count; i++) {
        LabEntry *entry = &results->entries.items[i];
        if (excess && entry->standing == LAB_ACCEPTED) {
            excess--;
            if (entry->features)
                keep_entry(results, entry, false);
            entry_clear(results, entry);
        } else {
            results->entries.items[left++] = *entry;
        }
    }
    results->entries.count = left;
}

ResultLog *result_log_create(const Monitor *monitor, const EnginePast *past) {
    ResultLog *results = NEW(ResultLog, 1);
    *results = (ResultLog){.monitor = monitor,
                           .changes = past->changes,
                           .definition_hash = XXH3_64bits(monitor->definition, strlen(monitor->definition))};
    for (size_t i = 0; past->results && i < past->results->count; i++)
        if (past->results->items[i].monitor == monitor->index)
            PUSH(results->entries, entry_for(&past->results->items[i]));
    if (past->recall)
        past->recall(past->context, monitor->config->name, recall_frame, results);
    if (results->entries.count)
        qsort(results->entries.items, results->entries.count, sizeof(LabEntry), compare_entries);
    forget_oldest(results);
    return results;
}

void result_log_destroy(ResultLog *results) {
    if (!results)
        return;
    for (size_t i = 0; i < results->entries.count; i++)
        entry_clear(results, &results->entries.items[i]);
    free(results->entries.items);
    free(results);
}

static bool wants_frame(const ResultLog *results, const LabEntry *entry, bool again) {
    return entry->standing <= LAB_HELD && (again || (!entry->fetching && !has_frame(results, entry)));
}

static void fetch(ResultLog *results, bool again) {
    size_t count = 0;
    for (size_t i = 0; i < results->entries.count; i++)
        count += wants_frame(results, &results->entries.items[i], again);
    if (!count)
        return;
    FrameJob *job = frame_job_create(results->monitor->index, &results->lags, count);
    job->at_sampling = true;
    job->purpose = again ? FETCH_AGAIN : FETCH_MISSING;
    for (size_t i = 0, listed = 0; i < results->entries.count; i++) {
        LabEntry *entry = &results->entries.items[i];
        if (wants_frame(results, entry, again)) {
            entry->fetching = true;
            job->times[listed] = entry->sampled;
            job->keys[listed++] = entry->id;
        }
    }
    results->jobs_out++;
    monitor_fetch(results->monitor, job);
}

void result_log_use_lags(ResultLog *results, const Lags *lags) {
    if (lags_equal(lags, &results->lags))
        return;
    results->lags = *lags;
    results->lags_hash = XXH3_64bits_withSeed(lags->edges, (lags->count + 1) * sizeof(double), (uint64_t)lags->step);
    results->revision++;
    for (size_t i = 0; i < results->entries.count; i++) {
        results->entries.items[i].fetching = false;
        judge(results, &results->entries.items[i]);
    }
    fetch(results, false);
}

bool result_log_fetch_again(ResultLog *results) {
    bool changed = false;
    for (size_t i = 0; i < results->entries.count; i++)
        changed |= judge(results, &results->entries.items[i]);
    fetch(results, true);
    return changed;
}

static LabEntry *insert(ResultLog *results, LabEntry entry) {
    PUSH(results->entries, entry);
    LabEntry *place = &results->entries.items[results->entries.count - 1];
    for (; place > results->entries.items && compare_entries(place - 1, &entry) > 0; place--)
        place[0] = place[-1];
    *place = entry;
    return place;
}

void result_log_enter(ResultLog *results, const LabResult *result) {
    LabEntry *entry = find_entry(results, result->id);
    if (entry && isnan(entry->observation.value)) {
        /* Only its record was left, and now the result is back. */
        entry_clear(results, entry);
        const LabEntry *end = results->entries.items + --results->entries.count;
        memmove(entry, entry + 1, (size_t)(end - entry) * sizeof *entry);
        entry = NULL;
    }
    if (!entry)
        entry = insert(results, entry_for(result));
    entry->standing = result->standing;
    judge(results, entry);
    if (entry->standing > LAB_HELD)
        keep_entry(results, entry, true);
    forget_oldest(results);
    fetch(results, false);
}

/* The history behind it is gone, so the old frame is the best there is; under other lags, its current values are. */
static void keep_old_frame(const ResultLog *results, LabEntry *entry) {
    const size_t width = feature_count(results->monitor->config, &results->lags);
    if (has_frame(results, entry))
        return;
    AUTO_FREE double *features = NEW(double, width);
    for (size_t i = 0; i < width; i++)
        features[i] = i < results->monitor->config->inputs.count ? entry->features[i] : (double)NAN;
    set_features(results, entry, features, width);
    entry->frame.lags = results->lags_hash;
    keep_entry(results, entry, true);
}

static void take_frame(ResultLog *results, LabEntry *entry, const Frame *frame) {
    const size_t width = feature_count(results->monitor->config, &results->lags);
    StoredFrame kept = {results->definition_hash,
                        results->lags_hash,
                        entry->observation.key,
                        frame->time,
                        frame->spacing,
                        frame->line,
                        {0}};
    snprintf(kept.product, sizeof kept.product, "%s", frame->product);
    if (has_frame(results, entry) && kept.time == entry->frame.time && kept.line == entry->frame.line &&
        text_equal(kept.product, entry->frame.product) &&
        XXH3_64bits(entry->features, width * sizeof(double)) == XXH3_64bits(frame->features, width * sizeof(double)))
        return;
    results->revision += entry->usable;
    entry->frame = kept;
    set_features(results, entry, frame->features, width);
    keep_entry(results, entry, true);
}

bool result_log_take_frames(ResultLog *results, const FrameJob *job) {
    results->jobs_out -= results->jobs_out > 0;
    if (!lags_equal(&job->lags, &results->lags))
        return false;
    const uint64_t revision = results->revision;
    const size_t inputs = results->monitor->config->inputs.count;
    bool changed = false;
    for (size_t i = 0; i < job->count; i++) {
        LabEntry *entry = find_entry(results, job->keys[i]);
        if (!entry)
            continue;
        if (has_current_values(results, entry) &&
            known_inputs(job->frames[i].features, inputs) < known_inputs(entry->features, inputs))
            keep_old_frame(results, entry);
        else
            take_frame(results, entry, &job->frames[i]);
        changed |= judge(results, entry);
    }
    /* Those of a job that failed are asked for again with the next result. */
    for (size_t i = 0; !results->jobs_out && i < results->entries.count; i++)
        results->entries.items[i].fetching = false;
    return job->purpose == FETCH_AGAIN && (changed || results->revision != revision);
}

Duration result_log_step(const ResultLog *results) {
    double times[RESULTS_FOR_THE_STEP], spacings[RESULTS_FOR_THE_STEP];
    size_t count = 0;
    for (size_t i = results->entries.count; count < RESULTS_FOR_THE_STEP && i-- > 0;) {
        const LabEntry *entry = &results->entries.items[i];
        if (entry->standing != LAB_ACCEPTED)
            continue;
        times[count] = (double)entry->sampled;
        spacings[count++] = has_current_values(results, entry) ? (double)entry->frame.spacing : NAN;
    }
    return lab_step(results->monitor->config, (Duration)fmax(quantile_of(spacings, count, 0.5), 0),
                    (Duration)fmax(median_gap_of(times, count), 0));
}

size_t result_log_usable(const ResultLog *results) {
    size_t count = 0;
    for (size_t i = 0; i < results->entries.count; i++)
        count += results->entries.items[i].usable;
    return count;
}
