/* The policy of a monitor whose target the lab measures. The book joins results to frames, the fold keeps a soft sensor
 * up to date with them, and the rounds decide when to retrain. */
#include "daemon/engine/lab/answers.h"
#include "daemon/engine/lab/doubt.h"
#include "daemon/engine/lab/rounds.h"
#include "daemon/engine/watch/lab.h"

typedef struct {
    Monitor *monitor;
    LabBook *book;
    LabFold fold;
    LabRounds rounds;
    LabWatch *watch;
    size_t needed;
    bool frame_fits; /* the monitor's latest frame has its present lags */
    bool watching;   /* the watch is asking, and it has no use for an interval, which is most of the cost */
    bool restepping; /* the book has left the models' lags, for a training under new ones */

    bool rereading; /* the history changed, and this was the book before */
    uint64_t fingerprint;
} LabMonitor;

static bool models_fix_lags(const LabMonitor *lab) {
    return lab->fold.set && lab->fold.set->lags.count;
}

/* True if the book's step had to change. */
static bool adjust_step(LabMonitor *lab) {
    const Duration wanted = lab_book_step(lab->book);
    if (lab->book->lags.step && !lab_step_is_off(lab->book->lags.step, wanted))
        return false;
    const Lags lags = lab_lags(lab->monitor->config, wanted);
    lab_book_use_lags(lab->book, &lags);
    return true;
}

static void settle_lags(LabMonitor *lab) {
    if (models_fix_lags(lab) && !lab->restepping)
        lab_book_use_lags(lab->book, &lab->fold.set->lags);
    else if (!models_fix_lags(lab) && !lab->monitor->training)
        adjust_step(lab);
    const Lags *lags = models_fix_lags(lab) ? &lab->fold.set->lags : &lab->book->lags;
    lab->frame_fits &= lab_lags_equal(lags, &lab->monitor->lags);
    lab->monitor->lags = *lags;
}

static void show_results(const LabMonitor *lab) {
    WatchedResult results[WATCHED_RESULTS];
    size_t first = WATCHED_RESULTS;
    for (size_t i = lab->book->entries.count; first && i-- > 0;) {
        const LabEntry *entry = &lab->book->entries.items[i];
        const Verified *said = &entry->verified;
        if (entry->standing <= LAB_HELD)
            results[--first] = (WatchedResult){.id = entry->id,
                                               .sampled = entry->sampled,
                                               .reported = entry->reported,
                                               .value = entry->value,
                                               .estimate = said->estimate,
                                               .uncorrected = said->estimate - said->moving,
                                               .held = entry->standing == LAB_HELD,
                                               .product = lab_entry_product(lab->book, entry)};
    }
    lab_watch_results(lab->watch, results + first, WATCHED_RESULTS - first);
}

static void consider_training(LabMonitor *lab) {
    if (!lab_rounds_due(&lab->rounds, lab->book, &lab->fold, lab_watch_disagrees(lab->watch)))
        return;
    /* Rows that came with the models would lose their lags under another step. */
    const bool mostly_own = 2 * lab_book_usable(lab->book) > lab_training_rows(lab->book, &lab->fold);
    if (!lab->restepping && !lab->monitor->pinned && mostly_own && adjust_step(lab)) {
        lab->restepping = lab->rounds.owed = true;
        return;
    }
    lab_rounds_begin(&lab->rounds, lab->monitor, lab->book, &lab->fold);
}

/* Brings all else in line with the book and the models. */
static void catch_up(LabMonitor *lab) {
    settle_lags(lab);
    lab->rounds.owed |= lab_fold_update(&lab->fold, lab->book) && lab->fold.fallen;
    lab->needed = lab_results_needed(lab->book, &lab->fold);
    if (lab->book->jobs_out)
        return;
    if (lab->rereading && lab->fingerprint != lab_book_fingerprint(lab->book))
        lab->rounds.owed = true;
    lab->rereading = false;
    show_results(lab);
}

static void react(LabMonitor *lab) {
    catch_up(lab);
    consider_training(lab);
}

static void *create(Monitor *monitor, const json_t *saved, const EnginePast *past) {
    LabMonitor *lab = NEW(LabMonitor, 1);
    *lab = (LabMonitor){.monitor = monitor,
                        .book = lab_book_create(monitor, past),
                        .rounds = lab_rounds_start(json_object_get(saved, "rounds"), monitor->now),
                        .watch = lab_watch_create(monitor, json_object_get(saved, "watch"))};
    const PastModels *models = past->models ? &past->models[monitor->index] : &(PastModels){0};
    const Lags lags = lab_lags_from_json(json_object_get(saved, "lags"));
    if (lags.step) {
        const Lags present = lab_lags(monitor->config, lags.step);
        lab_book_use_lags(lab->book, &present);
    }
    if (!models->stored && !models->preloaded)
        catch_up(lab);
    return lab;
}

static void destroy(void *self) {
    LabMonitor *lab = self;
    lab_watch_destroy(lab->watch);
    lab_fold_clear(&lab->fold);
    lab_book_destroy(lab->book);
    free(lab);
}

static json_t *save(const void *self) {
    const LabMonitor *lab = self;
    return json_pack("{so so so}", "lags", lab_lags_to_json(&lab->book->lags), "rounds", lab_rounds_save(&lab->rounds),
                     "watch", lab_watch_save(lab->watch));
}

static void say_learning(const LabMonitor *lab, Estimate *estimate) {
    estimate->state = STATE_LEARNING;
    if (lab->needed && !lab->book->jobs_out)
        snprintf(estimate->reason, sizeof estimate->reason, "needs %zu more lab result%s before it can train",
                 lab->needed, lab->needed == 1 ? "" : "s");
    else if (lab->monitor->training || lab->book->jobs_out)
        strcpy(estimate->reason, lab->monitor->training ? "training its models" : "reading the lab results' history");
    else
        strcpy(estimate->reason, "has enough lab results, but no models in use: see `millwatch models`");
}

static void tick(void *self, const Frame *frame, Estimate *estimate) {
    LabMonitor *lab = self;
    lab->frame_fits = true;
    if (estimate->state != STATE_NO_DATA && estimate->state != STATE_STOPPED) {
        if (lab->fold.sensor)
            lab_answer_estimate(lab->fold.sensor, lab->monitor->config, frame, AT_A_TICK, estimate);
        else
            say_learning(lab, estimate);
    }
    if (lab->monitor->now >= lab->rounds.next_look)
        consider_training(lab);
    lab->watching = true;
    lab_watch_tick(lab->watch, frame, estimate);
    lab->watching = false;
}

static void frames(void *self, const FrameJob *job) {
    LabMonitor *lab = self;
    lab_book_take_frames(lab->book, job);
    react(lab);
}

static void activated(void *self) {
    LabMonitor *lab = self;
    lab_fold_use(&lab->fold, lab->monitor->config, lab->monitor->models);
    lab->restepping = false;
    catch_up(lab);
    lab_watch_experience(lab->watch, lab->fold.set ? lab_set_experience(lab->fold.set) : NULL);
    /* The models are void, so what earlier rounds saw has to be learnt again. */
    if (!lab->fold.set)
        lab->rounds.judged = 0;
    lab->rounds.next_look = NO_TIME;
}

static void reviewed(void *self, const Round *round) {
    LabMonitor *lab = self;
    lab_rounds_end(&lab->rounds, lab->monitor, round->verdict);
    lab->restepping = false;
    /* A result was withdrawn while the job was out. */
    lab->rounds.owed |= round->verdict == VERDICT_INSTALLED && lab->fold.fallen;
    if (round->verdict != VERDICT_INSTALLED)
        catch_up(lab);
    lab->rounds.next_look = NO_TIME;
}

static void history_changed(void *self) {
    LabMonitor *lab = self;
    if (!lab->rereading)
        lab->fingerprint = lab_book_fingerprint(lab->book);
    lab->rereading = true;
    lab_book_fetch_again(lab->book);
    react(lab);
}

static void lab_result(void *self, const LabResult *result) {
    LabMonitor *lab = self;
    lab_book_enter(lab->book, result);
    /* A new result changes nothing until its frame is here. */
    if (result->standing != LAB_ACCEPTED || !lab->book->jobs_out)
        catch_up(lab);
    /* Not at once: a correction comes as two entries. */
    lab->rounds.next_look = NO_TIME;
}

static char *doubt(const void *self, const LabResult *result) {
    const LabMonitor *lab = self;
    const LabSet *set = lab->fold.set;
    NumberList earlier = {0};
    for (size_t i = 0; i < lab->book->entries.count; i++) {
        const LabEntry *entry = &lab->book->entries.items[i];
        if (entry->standing == LAB_ACCEPTED && entry->id != result->replaces && !lab_set_find(set, entry->verified.key))
            PUSH(earlier, entry->value);
    }
    for (size_t row = 0; set && row < set->rows->rows; row++)
        if (lab->fold.standing[row])
            PUSH(earlier, evidence_results(set->rows)[row].value);
    const Estimate *now = &lab->monitor->estimate;
    char *text =
        lab_result_doubt(lab->monitor->config, result, earlier.items, earlier.count, (Range){now->low, now->high});
    free(earlier.items);
    return text;
}

static Status request(void *self, const json_t *asked, json_t *reply, Error *error) {
    LabMonitor *lab = self;
    const char *name = lab->monitor->config->name;
    if (!text_equal(json_get_text(asked, "command"), "retrain"))
        return refuse(error, "%s follows the lab, so it has no baseline", name);
    if (lab->needed && !lab->book->jobs_out)
        return refuse(error, "%s needs %zu more lab result%s before it can train", name, lab->needed,
                      lab->needed == 1 ? "" : "s");
    const bool busy = lab->monitor->training;
    lab->rounds.owed = true;
    lab->rounds.not_before = NO_TIME;
    consider_training(lab);
    json_object_set_new(reply, "message",
                        json_sprintf("%s %s; `millwatch models` will show the verdict", name,
                                     busy ? "retrains once the present round is over" : "is retraining"));
    return OK;
}

static void status(const void *self, json_t *object) {
    const LabMonitor *lab = self;
    const Monitor *monitor = lab->monitor;
    const bool answering = monitor->estimate.state != STATE_NO_DATA && !isnan(monitor->estimate.value);
    lab_answer_details(answering && lab->frame_fits ? lab->fold.sensor : NULL, monitor->config, &monitor->frame,
                       object);
    json_object_set_new(object, "results",
                        json_pack("{sI sI sI}", "usable", (json_int_t)lab_book_usable(lab->book), "needed",
                                  (json_int_t)lab->needed, "since_training", (json_int_t)lab->fold.learnt.count));
}

static void what_if(const void *self, const Frame *frame, Estimate *estimate) {
    const LabMonitor *lab = self;
    estimate->state = STATE_OK;
    estimate->reason[0] = '\0';
    estimate->value = estimate->low = estimate->high = estimate->bias = NAN;
    if (!lab->fold.sensor) {
        say_learning(lab, estimate);
        return;
    }
    if (!lab->frame_fits) {
        estimate->state = STATE_NO_DATA;
        strcpy(estimate->reason, "the models have just changed: ask again in a moment");
        return;
    }
    if (lab->watching) {
        estimate->value = lab_answer_value(lab->fold.sensor, frame);
        return;
    }
    lab_answer_estimate(lab->fold.sensor, lab->monitor->config, frame, FOR_A_QUESTION, estimate);
    const size_t stranger = lab_watch_unfamiliar(lab->watch, frame);
    if (stranger == NONE || estimate->state != STATE_OK)
        return;
    estimate->state = STATE_DEGRADED;
    snprintf(estimate->reason, sizeof estimate->reason, "%s is outside what the models have seen",
             lab->monitor->config->inputs.items[stranger].name);
}

const MonitorPolicy lab_policy = {
    .create = create,
    .destroy = destroy,
    .save = save,
    .tick = tick,
    .frames = frames,
    .activated = activated,
    .reviewed = reviewed,
    .history_changed = history_changed,
    .lab = lab_result,
    .doubt = doubt,
    .request = request,
    .status = status,
    .what_if = what_if,
    .train = lab_training_run,
    .prepare = lab_set_prepare,
    .lags_of = lab_set_lags,
    .explain = lab_answer_explain,
};
