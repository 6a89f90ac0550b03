#include "daemon/cli/init/tags.h"

#include <math.h>

#include "config/size_limits.h"
#include "daemon/cli/init/headings.h"
#include "daemon/cli/init/products.h"
#include "daemon/cli/init/running.h"
#include "rows/names.h"

enum { MOST_TAGS = 5000, FEWEST_RESULTS = 15 };

/* A column whose heading is a plain name has the first right to it. */
static void name_tags(Draft *draft, const HistoryFiles *files) {
    AUTO(NameIndex) names = name_index_create();
    ARENA_RESERVE(draft->arena, draft->tags, history_files_series_count(files));
    for (size_t i = 0; i < draft->tags.capacity; i++) {
        const HistorySeries *series = history_files_series(files, i);
        DraftTag tag = {.column = arena_text(draft->arena, series->name), .is_text = series->kind == COLUMN_TEXT};
        tag.name = is_plain_name(tag.column) ? name_for(draft->arena, tag.column, names) : NULL;
        tag.ignored |= draft_ignores(draft, tag.column);
        PUSH(draft->tags, tag);
    }
    for (DraftTag *tag = draft->tags.items; tag < draft->tags.items + draft->tags.count; tag++) {
        const Label label = heading_label(draft->arena, tag->column);
        tag->name = tag->name ? tag->name : name_for(draft->arena, label.label, names);
        tag->units = label.units;
    }
}

static size_t find_number_tag(Draft *draft, const Survey *survey, const char *words, const char *role) {
    for (size_t i = 0; i < draft->tags.count; i++) {
        DraftTag *tag = &draft->tags.items[i];
        const SeriesSurvey *series = &survey->series[i];
        if (tag->unused || tag->units || series->fractions || series->rises + series->falls == 0 ||
            !heading_has(tag->column, words) ||
            heading_has(tag->column, "height|weight|count|size|temperature|temp|quantity|qty"))
            continue;
        tag->unused = draft_text(draft, "the %s's number", role);
        draft_guess(draft, role, "%s, by its name", tag->name);
        return i;
    }
    return NONE;
}

/* Air and water flow in m3/h too. */
static size_t find_volume(Draft *draft) {
    for (size_t i = 0; i < draft->tags.count; i++) {
        const DraftTag *tag = &draft->tags.items[i];
        if (tag->ignored || tag->is_text || !tag->units || !is_one_of(tag->units, "m3/h|m³/h") ||
            !heading_has(tag->column, "output|production|capacity|throughput|produktion|leistung|wydajność"))
            continue;
        draft_guess(draft, "volume", "%s, by its name and units", tag->name);
        return i;
    }
    return NONE;
}

/* A historian may file the lab's result under the time of the cut. As an input, it would make a replay look perfect. */
static bool copies_the_lab(const Draft *draft, const Survey *survey, const SeriesSurvey *series) {
    AUTO_FREE size_t *results = NEW(size_t, draft->properties.count), *same = NEW(size_t, draft->properties.count);
    for (size_t i = 0; i < survey->cut_count; i++) {
        const LabResult *cut = survey->cuts[i];
        results[cut->monitor]++;
        same[cut->monitor] += fabs(series->at_cuts[i] - cut->value) <= 0.001 * fabs(cut->value);
    }
    for (size_t i = 0; i < draft->properties.count; i++)
        if (same[i] >= 5 && same[i] * 2 > results[i])
            return true;
    return false;
}

static const char *why_no_input(const Draft *draft, const DraftTag *tag, const Survey *survey,
                                const SeriesSurvey *series) {
    if (tag->ignored)
        return "ignored";
    if (!series->good)
        return "empty";
    if (tag->is_text)
        return "text";
    if (series->rises + series->falls == 0)
        return "never changes";
    if (series->rises >= 30 && series->falls * 30 <= series->rises)
        return "a counter; its rate may serve";
    return copies_the_lab(draft, survey, series) ? "a copy of the lab's results" : NULL;
}

static Status choose_inputs(Draft *draft, const Survey *survey, Error *error) {
    AUTO_FREE const char **left_out = NEW(const char *, draft->tags.count);
    size_t inputs = 0, count = 0, tags = 0;
    for (size_t i = 0; i < draft->tags.count; i++) {
        DraftTag *tag = &draft->tags.items[i];
        if (!tag->unused && (tag->unused = why_no_input(draft, tag, survey, &survey->series[i]))) {
            left_out[count++] = draft_text(draft, "%s (%s)", tag->name, tag->unused);
            tag->ignored |= tag->is_text || !survey->series[i].good;
        }
        /* A set point or a mode stands still for hours, which is not a frozen sensor. */
        tag->steady |=
            (survey->series[i].rises + survey->series[i].falls) * 20 < survey->series[i].good && i != draft->product;
        inputs += !tag->unused;
        tags += !tag->ignored;
    }
    if (!inputs)
        return refuse(error, "the history has nothing to estimate from: %s",
                      count ? draft_list(draft, left_out, count) : "no measurement is in it");
    if (inputs > MAX_INPUTS)
        return refuse(error, "the history has %zu tags, past the limit of %d inputs: export those of one line", inputs,
                      MAX_INPUTS);
    draft_guess(draft, "tags", "%zu, with a row every %s; %zu of them are inputs", tags,
                duration_text(draft->spacing).text, inputs);
    if (count)
        draft_guess(draft, "tags", "No input: %s", draft_list(draft, left_out, count));
    return OK;
}

static void check_overlap(Draft *draft, const HistoryFiles *files) {
    const Time first = history_files_first(files), last = history_files_last(files);
    for (const DraftProperty *property = draft->properties.items;
         property < draft->properties.items + draft->properties.count; property++) {
        size_t within = 0;
        for (size_t i = 0; i < property->results.count; i++)
            within += property->results.items[i].sampled >= first && property->results.items[i].sampled <= last;
        if (within < FEWEST_RESULTS)
            draft_guess(draft, "to do",
                        "Only %zu results of %s were cut within the history, %s to %s, and a model needs %d", within,
                        property->name, time_local(first).text, time_local(last).text, FEWEST_RESULTS);
    }
}

Status draft_add_tags(Draft *draft, HistoryFiles *files, Error *error) {
    const size_t count = history_files_series_count(files);
    if (count > MOST_TAGS)
        return refuse(error, "the history has %zu tags, past the limit of %d: export those of one line", count,
                      MOST_TAGS);
    if (!count || !(draft->spacing = history_files_spacing(files, NEVER)))
        return refuse(error, "the history needs at least one tag and two rows");
    name_tags(draft, files);
    Survey survey;
    TRY(survey_history(draft, files, &survey, error));
    check_overlap(draft, files);
    draft->order = find_number_tag(draft, &survey, WORDS_FOR_ORDER, "order");
    draft->stack = find_number_tag(draft, &survey, WORDS_FOR_STACK, "stack");
    draft->volume = find_volume(draft);
    draft_find_products(draft, &survey);
    draft_find_running(draft, &survey);
    return choose_inputs(draft, &survey, error);
}
