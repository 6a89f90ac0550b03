#include "daemon/cli/init/survey.h"

#include <math.h>

#include "daemon/cli/init/headings.h"

#define PASSAGE (20 * MINUTE)
enum { MOST_ROWS = 4096, MOST_CUTS = 4096, MOST_VALUES = 8000000 };

typedef struct {
    double value, last_good;
    Time changed;
} Latest;

typedef struct {
    Draft *draft;
    Survey *survey;
    Latest *latest;
    size_t batches, stride, most_rows, cuts_passed;
    Time time;
} Pass;

size_t survey_code(const SeriesSurvey *series, double value) {
    for (size_t i = 0; series->codes && i < series->code_count; i++)
        if (series->codes[i].value == value)
            return i;
    return NONE;
}

static void take_sample(Pass *pass, const Sample *sample, const char *text, Time time) {
    SeriesSurvey *series = &pass->survey->series[sample->tag];
    Latest *latest = &pass->latest[sample->tag];
    latest->value = sample->value;
    series->good += sample->quality == QUALITY_GOOD;
    if (sample->quality != QUALITY_GOOD || sample->value == latest->last_good)
        return;
    series->rises += sample->value > latest->last_good;
    series->falls += sample->value < latest->last_good;
    series->fractions |= sample->value != rint(sample->value);
    latest->last_good = sample->value;
    latest->changed = time;
    if (!series->codes || survey_code(series, sample->value) != NONE)
        return;
    if (series->code_count == MOST_CODES)
        series->codes = NULL;
    else
        series->codes[series->code_count++] = (Code){sample->value, arena_text(pass->draft->arena, text)};
}

/* A cut in a gap of the history finds no values. */
static void pass_cuts(Pass *pass, Time until) {
    Survey *survey = pass->survey;
    for (; pass->cuts_passed < survey->cut_count && survey->cuts[pass->cuts_passed]->sampled < until;
         pass->cuts_passed++) {
        const Time cut = survey->cuts[pass->cuts_passed]->sampled;
        const bool in_gap = cut - pass->time > MAX(3 * pass->draft->spacing, PASSAGE);
        for (size_t i = 0; i < pass->draft->tags.count; i++) {
            survey->series[i].at_cuts[pass->cuts_passed] = in_gap ? NAN : pass->latest[i].value;
            survey->series[i].settled[pass->cuts_passed] = cut - pass->latest[i].changed >= PASSAGE;
        }
    }
}

/* When there is no more room, every second row goes, and rows are kept half as often. */
static void keep_row(Pass *pass) {
    Survey *survey = pass->survey;
    if (pass->batches++ % pass->stride)
        return;
    const bool full = survey->row_count + 1 == pass->most_rows;
    for (size_t i = 0; i < pass->draft->tags.count; i++) {
        double *rows = survey->series[i].rows;
        rows[survey->row_count] = pass->latest[i].value;
        for (size_t row = 0; full && 2 * row < pass->most_rows; row++)
            rows[row] = rows[2 * row];
    }
    survey->row_count = full ? (pass->most_rows + 1) / 2 : survey->row_count + 1;
    pass->stride *= full ? 2 : 1;
}

static void take_batch(void *context, const SampleBatch *batch) {
    Pass *pass = context;
    size_t cut = pass->cuts_passed;
    pass_cuts(pass, batch->time);
    pass->time = batch->time;
    for (size_t i = 0; i < batch->count; i++)
        take_sample(pass, &batch->samples[i], batch->texts ? batch->texts[i] : NULL, batch->time);
    for (; cut < pass->cuts_passed; cut++)
        for (size_t i = 0; i < pass->draft->tags.count; i++)
            pass->survey->series[i].after_cuts[cut] = pass->latest[i].value;
    keep_row(pass);
}

static int compare_cuts(const void *left, const void *right) {
    const LabResult *a = *(const LabResult *const *)left, *b = *(const LabResult *const *)right;
    return a->sampled != b->sampled ? (a->sampled > b->sampled) - (a->sampled < b->sampled)
                                    : (a->monitor > b->monitor) - (a->monitor < b->monitor);
}

static void choose_cuts(const Draft *draft, Time first, Time last, size_t most, Survey *survey) {
    ARRAY(const LabResult *) all = {0};
    for (size_t i = 0; i < draft->properties.count; i++)
        for (size_t k = 0; k < draft->properties.items[i].results.count; k++) {
            const LabResult *result = &draft->properties.items[i].results.items[k];
            if (result->sampled >= first && result->sampled <= last)
                PUSH(all, result);
        }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_cuts);
    survey->cut_count = MIN(all.count, most);
    survey->cuts = arena_allocate(draft->arena, survey->cut_count, sizeof *survey->cuts);
    for (size_t i = 0; i < survey->cut_count; i++)
        survey->cuts[i] = all.items[i * all.count / survey->cut_count];
    free(all.items);
}

/* A config with nothing but the draft's tags, for the history to feed. What may be the product is read as a product
 * is, so that "18mm" is a code and not the number 18. */
static Config *tags_alone(const Draft *draft) {
    Config *config = arena_allocate(draft->arena, 1, sizeof *config);
    ARENA_RESERVE(draft->arena, config->tags, draft->tags.count);
    for (const DraftTag *tag = draft->tags.items; tag < draft->tags.items + draft->tags.count; tag++)
        PUSH(config->tags,
             (TagConfig){.name = arena_text(draft->arena, tag->column),
                         .source = tag->ignored ? SOURCE_EXPRESSION : SOURCE_FILE,
                         .type =
                             tag->is_text || heading_has(tag->column, WORDS_FOR_PRODUCT) ? TYPE_TEXT : TYPE_FLOAT64});
    return config;
}

Status survey_history(Draft *draft, HistoryFiles *files, Survey *survey, Error *error) {
    Arena *arena = draft->arena;
    const size_t count = draft->tags.count;
    Pass pass = {draft,
                 survey,
                 arena_allocate(arena, count, sizeof(Latest)),
                 .stride = 1,
                 .most_rows = MIN(MOST_ROWS, MOST_VALUES / count),
                 .time = NO_TIME};
    *survey = (Survey){.series = arena_allocate(arena, count, sizeof(SeriesSurvey))};
    choose_cuts(draft, history_files_first(files), history_files_last(files), MIN(MOST_CUTS, pass.most_rows), survey);
    for (size_t i = 0; i < count; i++) {
        pass.latest[i] = (Latest){NAN, NAN, NO_TIME};
        survey->series[i] = (SeriesSurvey){.codes = arena_allocate(arena, MOST_CODES, sizeof(Code)),
                                           .rows = arena_allocate(arena, pass.most_rows, sizeof(double)),
                                           .at_cuts = arena_allocate(arena, survey->cut_count, sizeof(double)),
                                           .after_cuts = arena_allocate(arena, survey->cut_count, sizeof(double)),
                                           .settled = arena_allocate(arena, survey->cut_count, sizeof(bool))};
    }
    history_files_bind(files, tags_alone(draft));
    TRY(history_files_stream(files, take_batch, &pass, error));
    survey->cut_count = pass.cuts_passed;
    return OK;
}
