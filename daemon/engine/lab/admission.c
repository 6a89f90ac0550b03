#include "daemon/engine/lab/admission.h"

#include <math.h>

#include "daemon/engine/lab/doubt.h"
#include "daemon/engine/lab/ledger.h"
#include "daemon/engine/lab/sample_product.h"
#include "daemon/engine/model_set.h"

/* Within this time, the same values with the same "-3h" or "now" are one result entered twice. */
#define REPEAT_WINDOW (2 * MINUTE)

#define MOVED_NOTE "moved with its sample"

/* With fewer results on record than this, the rows that follow in the sheet bear witness too. */
enum { FEW_WITNESSES = 20 };

/* Each row is compared with all the entries of its sample. */
enum { MAX_SAMPLE_ENTRIES = 2000 };

typedef struct {
    const Config *config;
    const LabResults *offered;
    OfferKind kind;
    Time now;
    Ledger ledger;
    size_t on_record; /* the ledger's first entries */
    LabAdmission out;
} Desk;

void admission_release(LabAdmission *admission) {
    free(admission->entries.items);
    free(admission->repeats.items);
}

static void desk_release(Desk *desk) {
    ledger_release(&desk->ledger);
    admission_release(&desk->out);
}

static LedgerEntry *entry_at(const Desk *desk, size_t place) {
    return &desk->ledger.entries.items[place];
}

static LabResult with_listed_product(const Desk *desk, LabResult result) {
    const char *listed = product_listed(desk->config, result.monitor, result.product);
    if (listed)
        snprintf(result.product, sizeof result.product, "%s", listed);
    return result;
}

static bool is_imported(const LabResult *result) {
    return text_equal(result->author, IMPORT_AUTHOR);
}

static bool close_numbers(double a, double b) {
    return fabs(a - b) <= 1e-12 * fabs(a) || (isnan(a) && isnan(b));
}

/* A mean alone is the same as the specimens that it is the mean of. */
static bool same_values(const LabResult *a, const LabResult *b) {
    bool same = close_numbers(a->value, b->value) && text_equal(a->unclear, b->unclear);
    if (a->specimen_count <= 1 || b->specimen_count <= 1)
        return same;
    same &= a->specimen_count == b->specimen_count;
    for (size_t i = 0; same && i < a->specimen_count; i++)
        same = close_numbers(a->specimens[i], b->specimens[i]);
    return same;
}

/* A result that was typed in as well may lack the sheet's product. */
static bool says_the_same(const LabResult *row, const LabResult *entry) {
    return row->monitor == entry->monitor && row->sampled == entry->sampled && same_values(row, entry) &&
           (text_equal(row->product, entry->product) || !row->product[0] ||
            (!entry->product[0] && !is_imported(entry)));
}

/* A site that starts from model files has the results that they were trained on. */
static size_t add_trained_results(const Config *config, size_t monitor, double *values, size_t count) {
    AUTO(ModelSet) files = NULL;
    Error told_at_the_start;
    if (model_set_preload(config, monitor, &files, &told_at_the_start) != OK)
        return count;
    AUTO(ModelSet) set = model_set_for_monitor(files, &config->monitors.items[monitor]);
    for (size_t row = set ? set->rows->count : 0; row-- > 0 && count < MOST_WITNESSES;)
        values[count++] = set->rows->observations[row].value;
    return count;
}

/* The latest accepted results, of the same product if there are enough. */
static size_t find_witnesses(const Desk *desk, const LabResult *result, const LabResult *next, double *values) {
    const IndexList *own = desk->ledger.of_monitor ? &desk->ledger.of_monitor[result->monitor] : &(IndexList){0};
    double alike[MOST_WITNESSES];
    size_t count = 0, alike_count = 0;
    for (size_t i = own->count; i-- > 0 && count < MOST_WITNESSES;) {
        const LabResult *entry = &entry_at(desk, own->items[i])->result;
        if (entry->standing != LAB_ACCEPTED || entry->id == result->replaces)
            continue;
        values[count++] = entry->value;
        if (result->product[0] && text_equal(entry->product, result->product))
            alike[alike_count++] = entry->value;
    }
    const LabResult *end = desk->offered->items + desk->offered->count;
    for (; next && next < end && count < FEW_WITNESSES; next++)
        if (next->monitor == result->monitor && !next->unclear[0])
            values[count++] = next->value;
    if (count < FEWEST_WITNESSES)
        return add_trained_results(desk->config, result->monitor, values, count);
    if (alike_count < FEWEST_WITNESSES)
        return count;
    memcpy(values, alike, alike_count * sizeof *values);
    return alike_count;
}

static void judge(const Desk *desk, LabResult *result, const LabResult *next) {
    double witnesses[MOST_WITNESSES];
    const size_t count = find_witnesses(desk, result, next, witnesses);
    AUTO_FREE char *doubt = lab_doubt(&desk->config->monitors.items[result->monitor], result, witnesses, count);
    result->standing = doubt ? LAB_HELD : LAB_ACCEPTED;
    snprintf(result->doubt, sizeof result->doubt, "%s", doubt ? doubt : "");
}

static void enter(Desk *desk, LabResult result) {
    result.id = -1 - (int64_t)(desk->ledger.entries.count - desk->on_record);
    ledger_add(&desk->ledger, &result);
    entry_at(desk, desk->ledger.entries.count - 1)->listed = true;
}

#define CARRY(field, from, to, result)                                                                                 \
    if (!text_equal((from)->field, (to)->field))                                                                       \
    memcpy((result)->field, (to)->field, sizeof(to)->field)

/* Changes `result` as a correction changed the sample. */
static void carry_change(const LabResult *from, const LabResult *to, LabResult *result) {
    result->sampled = from->sampled == to->sampled ? result->sampled : to->sampled;
    CARRY(product, from, to, result);
    CARRY(sample_id, from, to, result);
}

static bool same_place(const LabResult *a, const LabResult *b) {
    return a->sampled == b->sampled && text_equal(a->product, b->product) && text_equal(a->sample_id, b->sample_id);
}

/* The sample's other properties follow a correction of its time, product or id, unless the sheet says otherwise. */
static void move_sample(Desk *desk, LabResult before, LabResult after) {
    const IndexList *sample = ledger_sample(&desk->ledger, &before);
    for (size_t i = 0; i < sample->count; i++) {
        const LedgerEntry *other = entry_at(desk, sample->items[i]);
        LabResult moved = other->result;
        carry_change(&before, &after, &moved);
        if (moved.monitor == before.monitor || moved.standing > LAB_HELD || other->listed ||
            same_place(&moved, &other->result))
            continue;
        moved.replaces = moved.id;
        moved.reported = MAX(moved.reported, after.reported);
        if (moved.standing == LAB_HELD)
            judge(desk, &moved, NULL);
        memcpy(moved.author, after.author, sizeof moved.author);
        if (!moved.note[0])
            strcpy(moved.note, MOVED_NOTE);
        enter(desk, moved);
        desk->out.counts.moved++;
    }
}

static const LabResult *entry_with_id(const Desk *desk, int64_t id) {
    for (size_t i = desk->ledger.entries.count; i-- > 0;)
        if (entry_at(desk, i)->result.id == id)
            return &entry_at(desk, i)->result;
    return NULL;
}

static bool typed_twice(const LabResult *typed, const LabResult *entry) {
    const bool same_age = typed->reported - typed->sampled == entry->reported - entry->sampled &&
                          llabs(typed->sampled - entry->sampled) <= REPEAT_WINDOW;
    const bool other_product = typed->product[0] && entry->product[0] && !text_equal(typed->product, entry->product);
    if (typed->sample_id[0] && entry->sample_id[0])
        return lab_same_sample(typed, entry);
    return (typed->sampled == entry->sampled || same_age) && same_values(typed, entry) && !other_product;
}

static const LabResult *find_repeat(const Desk *desk, const LabResult *typed) {
    for (size_t i = desk->on_record; i-- > 0;) {
        const LabResult *entry = &entry_at(desk, i)->result;
        if (entry->monitor == typed->monitor && entry->standing <= LAB_HELD && typed_twice(typed, entry))
            return entry;
    }
    return NULL;
}

/* A later test of a board takes the board's time, and its product and id where it gives none. */
static void join_sample(Desk *desk, LabResult *typed) {
    const IndexList *sample = ledger_sample(&desk->ledger, typed);
    for (size_t i = 0; i < sample->count; i++) {
        const LabResult *other = &entry_at(desk, sample->items[i])->result;
        if (other->standing > LAB_HELD || other->monitor == typed->monitor)
            continue;
        typed->sampled = other->sampled;
        if (!typed->product[0])
            memcpy(typed->product, other->product, sizeof typed->product);
        if (!typed->sample_id[0])
            memcpy(typed->sample_id, other->sample_id, sizeof typed->sample_id);
    }
}

static Status admit_typed(Desk *desk, LabResult typed, Error *error) {
    const bool alone = desk->kind == OFFER_TYPED_ALONE;
    const LabResult *known = alone ? NULL : find_repeat(desk, &typed);
    if (known && !same_values(&typed, known))
        return refuse(error, "sample '%s' is on record as result %jd, with the value %s: correct that one instead",
                      known->sample_id, (intmax_t)known->id, number_rounded(known->value, 6).text);
    if (known) {
        PUSH(desk->out.repeats, *known);
        return OK;
    }
    if (!alone)
        join_sample(desk, &typed);
    judge(desk, &typed, NULL);
    enter(desk, typed);
    desk->out.counts.added++;
    return OK;
}

static Status admit_correction(Desk *desk, LabResult typed, Error *error) {
    const LabResult before = *entry_with_id(desk, typed.replaces);
    const IndexList *sample = ledger_sample(&desk->ledger, &typed);
    for (size_t i = 0; i < sample->count && typed.sample_id[0] && !lab_same_sample(&before, &typed); i++) {
        const LabResult *other = &entry_at(desk, sample->items[i])->result;
        if (other->monitor == typed.monitor && other->standing <= LAB_HELD && other->sample_id[0])
            return refuse(error, "sample '%s' has result %jd already: withdraw one of the two", other->sample_id,
                          (intmax_t)other->id);
    }
    judge(desk, &typed, NULL);
    /* Someone has vouched for these very numbers. */
    if (before.standing == LAB_ACCEPTED && same_values(&before, &typed)) {
        typed.standing = LAB_ACCEPTED;
        typed.doubt[0] = '\0';
    }
    enter(desk, typed);
    desk->out.counts.corrected++;
    if (desk->kind != OFFER_TYPED_ALONE)
        move_sample(desk, before, typed);
    return OK;
}

/* The place of the entry that says what the row says, a corrected one only if there is no other; or NONE. */
static size_t find_same(Desk *desk, const LabResult *row) {
    const IndexList *sample = ledger_sample(&desk->ledger, row);
    size_t found = NONE;
    for (size_t i = 0; i < sample->count; i++)
        if (says_the_same(row, &entry_at(desk, sample->items[i])->result) &&
            (found == NONE || entry_at(desk, found)->result.standing == LAB_CORRECTED))
            found = sample->items[i];
    return found;
}

/* The entry that was made from the row's place in the sheet, or else one of another property; NONE if one still stands.
 */
static size_t find_moved(Desk *desk, const LabResult *row) {
    const IndexList *sample = ledger_sample(&desk->ledger, row);
    size_t found[2] = {NONE, NONE};
    bool stands[2] = {false, false};
    for (size_t i = 0; i < sample->count; i++) {
        const LabResult *entry = &entry_at(desk, sample->items[i])->result;
        const size_t other = entry->monitor != row->monitor;
        if (entry->sampled != row->sampled || (row->product[0] && !text_equal(entry->product, row->product)))
            continue;
        found[other] = sample->items[i];
        stands[other] |= entry->standing != LAB_CORRECTED;
    }
    const size_t other = found[0] == NONE;
    return stands[other] ? NONE : found[other];
}

/* A sheet goes on giving a sample's old time after it was moved by hand, or by another sheet. */
static LabResult follow_moves(Desk *desk, LabResult row) {
    for (size_t place = find_moved(desk, &row); place != NONE && entry_at(desk, place)->successor != NONE;) {
        const LedgerEntry *entry = entry_at(desk, place);
        const LabResult *next = &entry_at(desk, entry->successor)->result;
        if (!is_imported(next) || text_equal(next->note, MOVED_NOTE) || next->monitor != row.monitor)
            carry_change(&entry->result, next, &row);
        place = entry->successor;
    }
    return row;
}

/* Two rows of a sheet with one id are a result and its correction, unless both their times and their values differ. */
static bool may_correct(const LabResult *row, const LedgerEntry *entry) {
    const LabResult *result = &entry->result;
    if (result->monitor != row->monitor || result->standing == LAB_CORRECTED)
        return false;
    if (!row->sample_id[0] || !result->sample_id[0])
        return !entry->listed;
    return !entry->listed || row->sampled == result->sampled || same_values(row, result);
}

static size_t find_corrected(Desk *desk, const LabResult *row) {
    const IndexList *sample = ledger_sample(&desk->ledger, row);
    size_t found = NONE;
    Duration nearest = NEVER;
    for (size_t i = 0; i < sample->count; i++) {
        const LedgerEntry *entry = entry_at(desk, sample->items[i]);
        const Duration distance =
            llabs(entry->result.sampled - row->sampled) + (entry->result.standing == LAB_WITHDRAWN ? DAY : 0);
        if (may_correct(row, entry) && distance < nearest) {
            found = sample->items[i];
            nearest = distance;
        }
    }
    return found;
}

/* The entry that says all the same under an id which the sheet no longer has there. */
static size_t find_renamed(Desk *desk, LabResult row) {
    row.sample_id[0] = '\0';
    const size_t place = find_same(desk, &row);
    const LedgerEntry *entry = place == NONE ? NULL : entry_at(desk, place);
    return entry && !entry->listed && entry->result.standing != LAB_CORRECTED ? place : NONE;
}

/* The id of a withdrawn entry, if the row would bring back that result or a sample with no other; else 0. */
static int64_t find_withdrawn(Desk *desk, const LabResult *row, size_t corrected) {
    if (corrected != NONE)
        return entry_at(desk, corrected)->result.standing == LAB_WITHDRAWN ? entry_at(desk, corrected)->result.id : 0;
    const IndexList *sample = ledger_sample(&desk->ledger, row);
    int64_t found = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const LabResult *entry = &entry_at(desk, sample->items[i])->result;
        if (entry->standing == LAB_ACCEPTED)
            return 0;
        found = entry->standing == LAB_WITHDRAWN && entry->monitor != row->monitor ? entry->id : found;
    }
    return found;
}

static void enter_row(Desk *desk, LabResult row, size_t corrected, const LabResult *next) {
    const int64_t withdrawn = find_withdrawn(desk, &row, corrected);
    row.reported = MIN(row.reported, desk->now);
    strcpy(row.author, IMPORT_AUTHOR);
    if (corrected != NONE) {
        row.replaces = entry_at(desk, corrected)->result.id;
        row.reported = MAX(row.reported, entry_at(desk, corrected)->result.reported);
    }
    judge(desk, &row, next);
    if (withdrawn) {
        row.standing = LAB_HELD;
        snprintf(row.doubt, sizeof row.doubt, "result %jd of this sample was withdrawn: does this one count?",
                 (intmax_t)withdrawn);
    }
    enter(desk, row);
    ++*(corrected == NONE ? &desk->out.counts.added : &desk->out.counts.corrected);
}

/* An old copy of a sheet must not undo a correction, but the sheet's own later word does. */
static bool changes_back(const Desk *desk, const LabResult *row, const LedgerEntry *current) {
    const bool later = row->reported > current->result.reported && row->reported <= desk->now;
    return is_imported(&current->result) && (later || (desk->kind == OFFER_RESAVED && !current->listed));
}

/* Release 0.1.0 took a row for a correction of any sample with its id from the last week. */
static bool was_lost_to_its_id(const Desk *desk, const LedgerEntry *entry) {
    const LabResult *next = entry->successor == NONE ? NULL : &entry_at(desk, entry->successor)->result;
    return next && is_imported(next) && !text_equal(next->note, MOVED_NOTE) &&
           llabs(next->sampled - entry->result.sampled) > SAMPLE_ID_REACH &&
           (desk->kind == OFFER_RESAVED || !same_values(next, &entry->result));
}

static void admit_row(Desk *desk, const LabResult *offered) {
    AdmissionCounts *counts = &desk->out.counts;
    const LabResult written = with_listed_product(desk, *offered), row = follow_moves(desk, written);
    size_t same = find_same(desk, &row);
    same = same == NONE ? find_same(desk, &written) : same;
    same = same != NONE && was_lost_to_its_id(desk, entry_at(desk, same)) ? NONE : same;
    size_t corrected = find_corrected(desk, &row);
    corrected = corrected == NONE && same == NONE ? find_renamed(desk, row) : corrected;
    const LabStanding standing = same == NONE ? LAB_ACCEPTED : entry_at(desk, same)->result.standing;
    if (same == NONE ||
        (standing == LAB_CORRECTED && corrected != NONE && changes_back(desk, &row, entry_at(desk, corrected))))
        enter_row(desk, row, corrected, offered + 1);
    else if (same >= desk->on_record)
        counts->repeated++;
    else
        ++*(standing <= LAB_HELD ? &counts->known : &counts->superseded);
}

/* A row also lists what was made of its entry by hand since. */
static void mark_listed(Desk *desk, const LabResult *offered) {
    const LabResult written = with_listed_product(desk, *offered), row = follow_moves(desk, written);
    size_t place = find_same(desk, &row);
    for (place = place == NONE ? find_same(desk, &written) : place; place != NONE;) {
        LedgerEntry *entry = entry_at(desk, place);
        entry->listed = true;
        place = entry->successor != NONE && !is_imported(&entry_at(desk, entry->successor)->result) ? entry->successor
                                                                                                    : NONE;
    }
}

static Status admit_sheet(Desk *desk, Error *error) {
    for (size_t i = 0; i < desk->offered->count && desk->on_record; i++)
        mark_listed(desk, &desk->offered->items[i]);
    for (size_t i = 0; i < desk->offered->count; i++) {
        if (desk->offered->items[i].sampled > desk->now)
            desk->out.counts.in_future++;
        else
            admit_row(desk, &desk->offered->items[i]);
        if (desk->ledger.found.count > MAX_SAMPLE_ENTRIES)
            return refuse(error,
                          "more than the limit of %d results are of the sample cut at %s: are those the right "
                          "columns for the time and the id?",
                          MAX_SAMPLE_ENTRIES, time_local(desk->offered->items[i].sampled).text);
    }
    for (size_t i = 0; i < desk->on_record; i++) {
        const LedgerEntry *entry = entry_at(desk, i);
        const LabResult *next = entry->successor == NONE ? NULL : &entry_at(desk, entry->successor)->result;
        if (next && next->id < 0 && !text_equal(next->note, MOVED_NOTE) && !same_place(&entry->result, next))
            move_sample(desk, entry->result, *next);
    }
    return OK;
}

Status lab_admit(const Config *config, const LabResults *record, const LabResults *offered, OfferKind kind, Time now,
                 LabAdmission *admission, Error *error) {
    __attribute__((cleanup(desk_release))) Desk desk = {config, offered, kind, now, .ledger = {.config = config}};
    for (const LabResult *entry = record->items; entry < record->items + record->count; entry++)
        if (entry->monitor != NONE && entry->standing != LAB_UNDONE) {
            const LabResult listed = with_listed_product(&desk, *entry);
            ledger_add(&desk.ledger, &listed);
        }
    desk.on_record = desk.ledger.entries.count;
    if (kind >= OFFER_SHEET)
        TRY(admit_sheet(&desk, error));
    for (size_t i = 0; kind < OFFER_SHEET && i < offered->count; i++) {
        const LabResult typed = with_listed_product(&desk, offered->items[i]);
        TRY(typed.replaces ? admit_correction(&desk, typed, error) : admit_typed(&desk, typed, error));
    }
    desk.out.entries = ledger_take_from(&desk.ledger, desk.on_record);
    *admission = desk.out;
    desk.out = (LabAdmission){0};
    return OK;
}
