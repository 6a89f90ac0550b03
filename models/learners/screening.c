#include "models/learners/screening.h"

/* With more inputs than trials they go in groups. The walk ends at so many needed ones in a row. */
enum { MOST_TRIALS = 24, MOST_REFUSALS = 3, NETWORKS_IN_TRIAL = 3 };

/* The inputs that may go, the lowest grade first. The one with the highest always stays. */
static size_t rank_inputs(const TrainSettings *settings, const double *grades, const bool *reads, size_t inputs,
                          size_t *ranked) {
    size_t count = 0, pinned = 0;
    for (size_t input = 0; input < inputs; input++) {
        const bool stays = settings->pinned && settings->pinned[input];
        pinned += reads[input] && stays;
        if (!reads[input] || stays)
            continue;
        size_t place = count++;
        for (; place > 0 && grades[ranked[place - 1]] > grades[input] + 1e-9; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = input;
    }
    return pinned ? count : count - 1;
}

/* Tries each input in turn with the settings already tuned, and leaves in `reads` those whose loss would hurt. */
static Status find_cut(const Dataset *rows, const TrainSettings *settings, const double *grades, const Contender *full,
                       bool *reads, Error *error) {
    TrainSettings fixed = *settings;
    fixed.networks = MIN(fixed.networks, NETWORKS_IN_TRIAL);
    fixed.progress = NULL;
    TRY(train_set_tuning(&fixed, &full->tuning, error));
    View view = full->view;
    view.reads = reads;
    AUTO_FREE size_t *ranked = NEW(size_t, rows->inputs);
    const size_t count = rank_inputs(settings, grades, reads, rows->inputs, ranked);
    const size_t group = (count + MOST_TRIALS - 1) / MOST_TRIALS;
    AUTO(Contender) start = NULL;
    TRY(contender_search(rows, &fixed, &view, &start, error));
    double least = start->loss;
    for (size_t first = 0, refusals = 0; first < count && refusals < MOST_REFUSALS; first += group) {
        const size_t end = MIN(first + group, count);
        for (size_t i = first; i < end; i++)
            reads[ranked[i]] = false;
        AUTO(Contender) trial = NULL;
        Error not_converged;
        const bool gains = contender_search(rows, &fixed, &view, &trial, &not_converged) == OK && trial->loss < least;
        for (size_t i = first; i < end; i++)
            reads[ranked[i]] = !gains;
        least = gains ? trial->loss : least;
        refusals = gains ? 0 : refusals + 1;
        train_progress(settings, "screening", end, count);
    }
    return OK;
}

Status screen_inputs(const Dataset *rows, const TrainSettings *settings, const double *grades, Contender **contender,
                     Error *error) {
    Contender *full = *contender;
    AUTO_FREE bool *reads = COPY(full->reads, rows->inputs);
    TRY(find_cut(rows, settings, grades, full, reads, error));
    if (memcmp(reads, full->reads, rows->inputs) == 0)
        return OK;
    View view = full->view;
    view.reads = reads;
    AUTO(Contender) cut = NULL;
    TRY(contender_search(rows, settings, &view, &cut, error));
    if (clearly_lower(cut->losses, full->losses, rows->rows, 1)) {
        *contender = TAKE(cut);
        contender_destroy(full);
    }
    return OK;
}
