#include "daemon/engine/lab/book.h"

#include <inttypes.h>
#include <xxhash.h>

#include "models/soft_sensor/columns.h"
#include "models/statistics.h"

#define RECORD_PREFIX "result "

/* The book holds this many results for each row of the training set, for the trainer to choose from. */
enum { ENTRIES_FOR_A_ROW = 5, RESULTS_FOR_THE_STEP = 200 };

double lab_key(const void *bytes, size_t size) {
    return (double)(XXH3_64bits(bytes, size) >> 11);
}

double lab_product_code(const char *product) {
    return *product ? text_code(product) : NO_PRODUCT;
}

static bool is_named_product(const LineConfig *line, const char *product) {
    for (size_t i = 0; i < line->products.count; i++)
        if (text_equal(line->products.items[i].name, product))
            return true;
    return false;
}

static const LineConfig *line_with_products(const Monitor *monitor) {
    const LineConfig *line = monitor->config->line == NONE ? NULL : &monitor->site->lines.items[monitor->config->line];
    return line && line->product != NONE ? line : NULL;
}

/* The lab holds the board in its hands, but it may call the product by another name than the line does. */
const char *lab_entry_product(const LabBook *book, const LabEntry *entry) {
    const LineConfig *line = line_with_products(book->monitor);
    return !line || !*entry->frame.product || is_named_product(line, entry->product) ? entry->product
                                                                                     : entry->frame.product;
}

static size_t known_inputs(const LabBook *book, const double *features) {
    size_t known = 0;
    for (size_t i = 0; i < book->monitor->config->inputs.count; i++)
        known += isnan(features[i]) ? 0 : 1;
    return known;
}

static bool has_current_values(const LabBook *book, const LabEntry *entry) {
    return entry->frame.definition == book->definition_hash &&
           entry->feature_count >= book->monitor->config->inputs.count;
}

static bool has_frame(const LabBook *book, const LabEntry *entry) {
    return has_current_values(book, entry) && entry->frame.lags == book->lags_hash &&
           entry->feature_count == feature_count(book->monitor->config, &book->lags);
}

static void judge(const LabBook *book, LabEntry *entry) {
    const Monitor *monitor = book->monitor;
    entry->usable = entry->standing == LAB_ACCEPTED && has_frame(book, entry) && entry->frame.time != NO_TIME &&
                    entry->frame.line == LINE_RUNNING && !monitor_excludes(monitor, entry->frame.time) &&
                    2 * known_inputs(book, entry->features) >= monitor->config->inputs.count;
    Verified *verified = &entry->verified;
    verified->time = duration_seconds(entry->frame.time);
    /* Without a product tag the live material has no product, so the results' own are of no use. */
    verified->product = line_with_products(monitor) ? lab_product_code(lab_entry_product(book, entry)) : NO_PRODUCT;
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
                            lab_product_code(result->product)};
    entry.verified = verified_result(result->value, lab_key(facts, sizeof facts), NAN,
                                     duration_seconds(result->reported), NO_PRODUCT);
    return entry;
}

static void keep_entry(const LabBook *book, const LabEntry *entry, bool wanted) {
    ShortText key;
    snprintf(key.text, sizeof key.text, RECORD_PREFIX "%" PRId64, entry->id);
    KeptFrame frame = entry->frame;
    frame.key = entry->verified.key;
    const size_t size = sizeof frame + entry->feature_count * sizeof(double);
    AUTO_FREE char *bytes = NEW(char, size);
    memcpy(bytes, &frame, sizeof frame);
    if (entry->feature_count)
        memcpy(bytes + sizeof frame, entry->features, size - sizeof frame);
    monitor_keep(book->monitor, key.text, bytes, wanted ? size : 0);
}

/* Entries are mostly asked for in their order, so the search goes on from the last one found. */
static LabEntry *find_entry(LabBook *book, int64_t id) {
    for (size_t tried = 0; tried < book->entries.count; tried++, book->cursor++) {
        if (book->cursor >= book->entries.count)
            book->cursor = 0;
        if (book->entries.items[book->cursor].id == id)
            return &book->entries.items[book->cursor];
    }
    return NULL;
}

/* A record whose result no longer stands is all that is left of one that was corrected or withdrawn. */
static void recall_frame(void *context, const Record *record) {
    LabBook *book = context;
    if (strncmp(record->key, RECORD_PREFIX, strlen(RECORD_PREFIX)) != 0 || record->size < sizeof(KeptFrame))
        return;
    const int64_t id = strtoll(record->key + strlen(RECORD_PREFIX), NULL, 10);
    KeptFrame frame;
    memcpy(&frame, record->bytes, sizeof frame);
    frame.product[PRODUCT_SIZE - 1] = '\0';
    LabEntry *entry = find_entry(book, id);
    if (!entry) {
        PUSH(book->entries, (LabEntry){.id = id,
                                       .reported = NO_TIME,
                                       .standing = LAB_WITHDRAWN,
                                       .verified = verified_result(NAN, frame.key, NAN, NAN, NO_PRODUCT)});
    } else if (frame.key == entry->verified.key) {
        entry->frame = frame;
        entry->feature_count = (record->size - sizeof frame) / sizeof(double);
        entry->features = memory_copy((const char *)record->bytes + sizeof frame, entry->feature_count, sizeof(double));
    }
}

static int compare_entries(const void *left, const void *right) {
    const LabEntry *a = left, *b = right;
    return a->reported != b->reported ? (a->reported > b->reported) - (a->reported < b->reported)
                                      : (a->id > b->id) - (a->id < b->id);
}

static size_t most_entries(const LabBook *book) {
    return ENTRIES_FOR_A_ROW * (size_t)book->monitor->config->retrain.max_rows;
}

/* Those that no longer stand are small, and rare, and must be remembered. */
static void forget_oldest(LabBook *book) {
    size_t excess = book->entries.count - MIN(book->entries.count, most_entries(book)), left = 0;
    for (size_t i = 0; excess && i < book->entries.count; i++)
        excess -= book->entries.items[i].standing != LAB_ACCEPTED;
    if (!excess)
        return;
    for (size_t i = 0; i < book->entries.count; i++) {
        LabEntry *entry = &book->entries.items[i];
        if (excess && entry->standing == LAB_ACCEPTED) {
            excess--;
            if (entry->features)
                keep_entry(book, entry, false);
            free(entry->features);
        } else {
            book->entries.items[left++] = *entry;
        }
    }
    book->entries.count = left;
}

LabBook *lab_book_create(const Monitor *monitor, const EnginePast *past) {
    LabBook *book = NEW(LabBook, 1);
    *book =
        (LabBook){.monitor = monitor, .definition_hash = XXH3_64bits(monitor->definition, strlen(monitor->definition))};
    for (size_t i = 0; past->results && i < past->results->count; i++)
        if (past->results->items[i].monitor == monitor->index)
            PUSH(book->entries, entry_for(&past->results->items[i]));
    if (past->recall)
        past->recall(past->context, monitor->config->name, recall_frame, book);
    if (book->entries.count)
        qsort(book->entries.items, book->entries.count, sizeof(LabEntry), compare_entries);
    forget_oldest(book);
    return book;
}

void lab_book_destroy(LabBook *book) {
    if (!book)
        return;
    for (size_t i = 0; i < book->entries.count; i++)
        free(book->entries.items[i].features);
    free(book->entries.items);
    free(book);
}

static bool wants_frame(const LabBook *book, const LabEntry *entry, bool again) {
    return entry->standing <= LAB_HELD && (again || (!entry->fetching && !has_frame(book, entry)));
}

static void fetch(LabBook *book, bool again) {
    size_t count = 0;
    for (size_t i = 0; i < book->entries.count; i++)
        count += wants_frame(book, &book->entries.items[i], again);
    if (!count)
        return;
    FrameJob *job = frame_job_create(book->monitor->index, &book->lags, count);
    job->at_sampling = true;
    for (size_t i = 0, listed = 0; i < book->entries.count; i++) {
        LabEntry *entry = &book->entries.items[i];
        if (wants_frame(book, entry, again)) {
            entry->fetching = true;
            job->times[listed] = entry->sampled;
            job->keys[listed++] = entry->id;
        }
    }
    book->jobs_out++;
    monitor_fetch(book->monitor, job);
}

void lab_book_use_lags(LabBook *book, const Lags *lags) {
    if (lab_lags_equal(lags, &book->lags))
        return;
    book->lags = *lags;
    book->lags_hash = XXH3_64bits_withSeed(lags->edges, (lags->count + 1) * sizeof(double), (uint64_t)lags->step);
    book->revision++;
    for (size_t i = 0; i < book->entries.count; i++) {
        book->entries.items[i].fetching = false;
        judge(book, &book->entries.items[i]);
    }
    fetch(book, false);
}

void lab_book_fetch_again(LabBook *book) {
    for (size_t i = 0; i < book->entries.count; i++)
        judge(book, &book->entries.items[i]);
    fetch(book, true);
}

static LabEntry *insert(LabBook *book, LabEntry entry) {
    PUSH(book->entries, entry);
    LabEntry *place = &book->entries.items[book->entries.count - 1];
    for (; place > book->entries.items && compare_entries(place - 1, &entry) > 0; place--)
        place[0] = place[-1];
    *place = entry;
    return place;
}

void lab_book_enter(LabBook *book, const LabResult *result) {
    LabEntry *entry = find_entry(book, result->id);
    if (entry && isnan(entry->verified.value)) {
        /* Only its record was left, and now the result is back. */
        const LabEntry *end = book->entries.items + --book->entries.count;
        memmove(entry, entry + 1, (size_t)(end - entry) * sizeof *entry);
        entry = NULL;
    }
    if (!entry)
        entry = insert(book, entry_for(result));
    entry->standing = result->standing;
    judge(book, entry);
    if (entry->standing > LAB_HELD)
        keep_entry(book, entry, true);
    forget_oldest(book);
    fetch(book, false);
}

/* The history behind it is gone, so the old frame is the best there is; under other lags, its current values are. */
static void outlive_history(const LabBook *book, LabEntry *entry) {
    const size_t width = feature_count(book->monitor->config, &book->lags);
    if (has_frame(book, entry))
        return;
    RESIZE(entry->features, width);
    for (size_t i = book->monitor->config->inputs.count; i < width; i++)
        entry->features[i] = NAN;
    entry->feature_count = width;
    entry->frame.lags = book->lags_hash;
    keep_entry(book, entry, true);
}

static void take_frame(LabBook *book, LabEntry *entry, const Frame *frame) {
    const size_t width = feature_count(book->monitor->config, &book->lags);
    KeptFrame kept = {
        book->definition_hash, book->lags_hash, entry->verified.key, frame->time, frame->spacing, frame->line, {0}};
    snprintf(kept.product, sizeof kept.product, "%s", frame->product);
    if (has_frame(book, entry) && kept.time == entry->frame.time && kept.line == entry->frame.line &&
        text_equal(kept.product, entry->frame.product) &&
        XXH3_64bits(entry->features, width * sizeof(double)) == XXH3_64bits(frame->features, width * sizeof(double)))
        return;
    book->revision += entry->usable;
    entry->frame = kept;
    free(entry->features);
    entry->features = COPY(frame->features, width);
    entry->feature_count = width;
    keep_entry(book, entry, true);
}

void lab_book_take_frames(LabBook *book, const FrameJob *job) {
    book->jobs_out -= book->jobs_out > 0;
    if (!lab_lags_equal(&job->lags, &book->lags))
        return;
    for (size_t i = 0; i < job->count; i++) {
        LabEntry *entry = find_entry(book, job->keys[i]);
        if (!entry)
            continue;
        if (has_current_values(book, entry) &&
            known_inputs(book, job->frames[i].features) < known_inputs(book, entry->features))
            outlive_history(book, entry);
        else
            take_frame(book, entry, &job->frames[i]);
        judge(book, entry);
    }
    /* Those of a job that failed are asked for again with the next result. */
    for (size_t i = 0; !book->jobs_out && i < book->entries.count; i++)
        book->entries.items[i].fetching = false;
}

Duration lab_book_step(const LabBook *book) {
    double times[RESULTS_FOR_THE_STEP], spacings[RESULTS_FOR_THE_STEP];
    size_t count = 0;
    for (size_t i = book->entries.count; count < RESULTS_FOR_THE_STEP && i-- > 0;) {
        const LabEntry *entry = &book->entries.items[i];
        if (entry->standing != LAB_ACCEPTED)
            continue;
        times[count] = (double)entry->sampled;
        spacings[count++] = has_current_values(book, entry) ? (double)entry->frame.spacing : NAN;
    }
    return lab_step(book->monitor->config, (Duration)fmax(quantile_of(spacings, count, 0.5), 0),
                    (Duration)fmax(median_gap_of(times, count), 0));
}

size_t lab_book_usable(const LabBook *book) {
    size_t count = 0;
    for (size_t i = 0; i < book->entries.count; i++)
        count += book->entries.items[i].usable;
    return count;
}

uint64_t lab_book_fingerprint(const LabBook *book) {
    uint64_t fingerprint = book->revision;
    for (size_t i = 0; i < book->entries.count; i++)
        fingerprint += book->entries.items[i].usable ? (uint64_t)book->entries.items[i].verified.key : 0;
    return fingerprint;
}
