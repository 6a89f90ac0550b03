#include "daemon/engine/lab/fold.h"

/* While no new models are taken up, fresh results pile up. The sensor then holds from this many to twice as many. */
enum { FRESH_BATCH = 200 };

void lab_fold_clear(LabFold *fold) {
    soft_sensor_destroy(fold->sensor);
    lab_set_destroy(fold->set);
    free(fold->standing);
    free(fold->learnt.items);
    *fold = (LabFold){0};
}

void lab_fold_use(LabFold *fold, const MonitorConfig *config, const ModelSet *models) {
    lab_fold_clear(fold);
    fold->set = lab_set_open(config, models);
}

static void note_met(const LabFold *fold, LabBook *book) {
    const bool same_set = fold->standing != NULL;
    for (size_t place = 0; place < book->entries.count; place++) {
        LabEntry *entry = &book->entries.items[place];
        entry->met = (same_set && entry->met) || lab_set_find(fold->set, entry->verified.key);
    }
}

static void set_standing(const LabSet *set, const LabEntry *entry, bool *standing, bool stands) {
    const LabSetKey *found = lab_set_find(set, entry->verified.key);
    if (found && found->row != NONE)
        standing[found->row] = stands;
}

/* A row that matches no result came with the models, and stands. */
static bool *find_standing(const LabSet *set, const LabBook *book) {
    bool *standing = NEW(bool, set->rows->rows);
    memset(standing, true, set->rows->rows);
    bool any_fell = false;
    for (size_t i = 0; i < book->entries.count; i++)
        if (book->entries.items[i].standing != LAB_ACCEPTED) {
            set_standing(set, &book->entries.items[i], standing, false);
            any_fell = true;
        }
    /* A correction of the note alone leaves an entry with the same key. */
    for (size_t i = 0; any_fell && i < book->entries.count; i++)
        if (book->entries.items[i].standing == LAB_ACCEPTED)
            set_standing(set, &book->entries.items[i], standing, true);
    for (size_t row = 0; row < set->rows->rows; row++) {
        const double time = evidence_results(set->rows)[row].time;
        standing[row] &= isnan(time) || !monitor_excludes(book->monitor, duration_from_seconds(time));
    }
    return standing;
}

static void copy_said(Verified *to, const Verified *from) {
    to->fresh = from->fresh;
    to->estimate = from->estimate;
    to->moving = from->moving;
    to->deviation = from->deviation;
    memcpy(to->voices, from->voices, sizeof to->voices);
}

static void start_over(LabFold *fold, LabBook *book) {
    soft_sensor_destroy(fold->sensor);
    fold->sensor = lab_set_sensor(fold->set, fold->standing);
    fold->learnt.count = 0;
    for (size_t i = 0; i < book->entries.count; i++) {
        Verified *verified = &book->entries.items[i].verified;
        const LabSetKey *found = lab_set_find(fold->set, verified->key);
        verified_forget(verified);
        verified->fresh = 0;
        if (found && found->row != NONE && fold->standing[found->row])
            copy_said(verified, &evidence_results(fold->set->rows)[found->row]);
    }
}

static bool review_standing(LabFold *fold, const LabBook *book) {
    const size_t rows = fold->set->rows->rows;
    AUTO_FREE bool *earlier = fold->standing;
    fold->standing = find_standing(fold->set, book);
    fold->fallen = 0;
    for (size_t row = 0; row < rows; row++)
        fold->fallen += !fold->standing[row];
    return !earlier || memcmp(earlier, fold->standing, rows) != 0;
}

bool lab_fold_update(LabFold *fold, LabBook *book) {
    note_met(fold, book);
    if (!fold->set) {
        for (size_t i = 0; i < book->entries.count; i++)
            verified_forget(&book->entries.items[i].verified);
        return false;
    }
    const bool first_time = !fold->standing, changed = review_standing(fold, book);
    const bool legible = !fold->set->lags.count || lab_lags_equal(&fold->set->lags, &book->lags);
    if (!legible && !changed)
        return false;

    AUTO_FREE LabEntry **all_fresh = NEW(LabEntry *, book->entries.count);
    size_t count = 0;
    for (size_t i = 0; legible && i < book->entries.count; i++)
        if (lab_entry_is_fresh(&book->entries.items[i]))
            all_fresh[count++] = &book->entries.items[i];
    const size_t skipped = (MAX(count / FRESH_BATCH, 1) - 1) * FRESH_BATCH;
    LabEntry *const *fresh = all_fresh + skipped;
    count -= skipped;

    bool continues = !changed && fold->revision == book->revision && fold->learnt.count <= count;
    for (size_t i = 0; continues && i < fold->learnt.count; i++)
        continues = fold->learnt.items[i] == fresh[i]->verified.key;
    if (!continues)
        start_over(fold, book);
    fold->revision = book->revision;
    for (size_t i = fold->learnt.count; i < count; i++) {
        if (fold->sensor)
            soft_sensor_learn(fold->sensor, fresh[i]->features, &fresh[i]->verified);
        PUSH(fold->learnt, fresh[i]->verified.key);
    }
    return changed && !first_time;
}
