#include "daemon/cli/init/running.h"

#include <math.h>

#include "daemon/cli/init/headings.h"
#include "rows/names.h"

#define WORDS_FOR_STATE "run|running|runs|on|producing|production|state|status|stop|stopped|betrieb|läuft|praca"
#define WORDS_FOR_SPEED "speed|velocity|geschwindigkeit|vorschub|bandgeschwindigkeit|prędkość"
#define WORDS_FOR_LINE "line|press|is|in|linie|presse|anlage|linii"
#define IDLE_SHARE 0.05 /* of a flow's high values */
enum { MOST_STATES = 8, MOST_CANDIDATES = 400 };

/* A series that may show the stops: a state while it has one value, or a flow while it is above a threshold. */
typedef struct {
    size_t tag;
    bool is_state;
    double level;
    bool *idle; /* in each of the survey's rows */
    size_t idle_rows;
} Candidate;

typedef ARRAY(Candidate) Candidates;

static bool shows_a_stop(const Candidate *candidate, double value) {
    return !isnan(value) && (candidate->is_state ? value != candidate->level : value <= candidate->level);
}

static int compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *values, size_t count, double share) {
    AUTO_FREE double *known = NEW(double, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[kept++] = values[i];
    qsort(known, kept, sizeof *known, compare_numbers);
    return kept ? known[(size_t)(share * (double)(kept - 1))] : NAN;
}

/* Boards are cut while the line runs, but for the odd one just after it stopped. */
static bool runs_at_cuts(const Candidate *candidate, const Survey *survey) {
    const SeriesSurvey *series = &survey->series[candidate->tag];
    size_t stopped = 0;
    for (size_t i = 0; i < survey->cut_count; i++)
        stopped += shows_a_stop(candidate, series->at_cuts[i]) && shows_a_stop(candidate, series->after_cuts[i]);
    return stopped * 20 <= survey->cut_count;
}

/* A flow that stops has many values at nothing, and few just above or below. */
static bool has_gap(const double *rows, size_t count, double level) {
    size_t idle = 0, near = 0;
    for (size_t i = 0; i < count; i++) {
        idle += fabs(rows[i]) <= level;
        near += rows[i] < -level || (rows[i] > level && rows[i] <= 2 * level);
    }
    return level > 0 && near * 3 < idle;
}

static bool find_level(const Survey *survey, Candidate *candidate) {
    const SeriesSurvey *series = &survey->series[candidate->tag];
    candidate->is_state = true;
    candidate->level = survey->cut_count ? quantile(series->at_cuts, survey->cut_count, 0.5)
                                         : quantile(series->rows, survey->row_count, 0.5);
    if (series->codes && series->code_count <= MOST_STATES && !series->fractions && !isnan(candidate->level) &&
        runs_at_cuts(candidate, survey))
        return true;
    candidate->is_state = false;
    return number_parse(number_rounded(IDLE_SHARE * quantile(series->rows, survey->row_count, 0.9), 1).text,
                        &candidate->level) &&
           has_gap(series->rows, survey->row_count, candidate->level) && runs_at_cuts(candidate, survey);
}

static Candidates find_candidates(const Draft *draft, const Survey *survey) {
    Candidates candidates;
    ARENA_RESERVE(draft->arena, candidates, draft->tags.count);
    for (size_t tag = 0; tag < draft->tags.count; tag++) {
        Candidate candidate = {.tag = tag};
        if (draft->tags.items[tag].is_text || tag == draft->product || !find_level(survey, &candidate))
            continue;
        candidate.idle = arena_allocate(draft->arena, survey->row_count, sizeof(bool));
        for (size_t row = 0; row < survey->row_count; row++)
            candidate.idle_rows += candidate.idle[row] = shows_a_stop(&candidate, survey->series[tag].rows[row]);
        PUSH(candidates, candidate);
    }
    return candidates;
}

static size_t flows_stopping_with(const Candidate *candidate, const Candidates *all, size_t rows) {
    size_t agreeing = 0, tried = 0;
    for (const Candidate *other = all->items; other < all->items + all->count && tried < MOST_CANDIDATES; other++) {
        if (other == candidate || other->is_state || !candidate->idle_rows)
            continue;
        tried++;
        size_t both = 0;
        for (size_t row = 0; row < rows; row++)
            both += candidate->idle[row] & other->idle[row];
        agreeing += 10 * both >= 7 * (candidate->idle_rows + other->idle_rows - both);
    }
    return agreeing;
}

/* 0 if it will not do. A name that speaks of the line alone is enough; a fan's "running" needs flows that agree. */
static double merit(const Draft *draft, const Candidate *candidate, size_t agreeing) {
    const char *label = heading_label(draft->arena, draft->tags.items[candidate->tag].column).label;
    const bool hinted = heading_has(label, candidate->is_state ? WORDS_FOR_STATE : WORDS_FOR_SPEED);
    const bool named =
        hinted && !*heading_without(draft->arena, label, WORDS_FOR_STATE "|" WORDS_FOR_SPEED "|" WORDS_FOR_LINE);
    if (!named && agreeing + hinted < 2)
        return 0;
    /* A flow does not count itself, so a state is one ahead of it already. */
    return 1 + (double)agreeing + 1.5 * hinted + 0.25 * named;
}

static const char *formula(Draft *draft, const Survey *survey, const Candidate *chosen) {
    const char *name = draft->tags.items[chosen->tag].name;
    if (!is_plain_name(name) ||
        is_one_of(name, "abs|min|max|avg|sum|sqrt|exp|ln|log10|sin|cos|tan|asin|acos|atan|rint|sign"))
        name = draft_text(draft, "`%s`", name);
    if (chosen->is_state && chosen->level == 1 && survey->series[chosen->tag].code_count <= 2 &&
        survey_code(&survey->series[chosen->tag], 0) != NONE)
        return draft_text(draft, "%s > 0.5", name);
    return draft_text(draft, "%s %s %s", name, chosen->is_state ? "==" : ">", number_text(chosen->level).text);
}

void draft_find_running(Draft *draft, const Survey *survey) {
    const Candidates candidates = find_candidates(draft, survey);
    const Candidate *best = NULL;
    double most = 0;
    size_t best_agreeing = 0;
    for (const Candidate *candidate = candidates.items; candidate < candidates.items + candidates.count; candidate++) {
        const size_t agreeing = flows_stopping_with(candidate, &candidates, survey->row_count);
        const double found = merit(draft, candidate, agreeing);
        if (found > most)
            best = candidate, most = found, best_agreeing = agreeing;
    }
    if (!best) {
        draft_guess(draft, "running", "No tag shows stops, so the line is taken to run all the time");
        return;
    }
    draft->running = formula(draft, survey, best);
    if (best->is_state) {
        draft->tags.items[best->tag].unused = "the running rule";
        draft->tags.items[best->tag].steady = true;
    }
    draft_guess(draft, "running", "%s, which holds %.0f%% of the time; %zu other tag%s to zero when it does not",
                draft->running, 100 - 100.0 * (double)best->idle_rows / (double)survey->row_count, best_agreeing,
                best_agreeing == 1 ? " falls" : "s fall");
}
