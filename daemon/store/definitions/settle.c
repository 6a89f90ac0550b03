/* The open questions on what stored numbers mean, and their answers. */
#include "base/wall_clock.h"
#include "config/units.h"
#include "daemon/store/definitions/edit.h"
#include "daemon/store/lab.h"
#include "daemon/store/notes.h"
#include "daemon/store/sql.h"

typedef enum { ON_MONITOR, ON_TAG, ON_CODES, ON_LIMITS } Topic;

typedef struct {
    Topic topic;
    size_t series;
    const char *subject, *change;
    Time since;
    Linear implied;
    bool imports; /* they may be right, whatever the answer on the register */
} Question;

typedef ARRAY(Question) Questions;

static size_t monitor_current(const Catalog *catalog, size_t series) {
    while (catalog->monitors.items[series].heir != NONE)
        series = catalog->monitors.items[series].heir;
    return series;
}

/* A question on what has left the config waits for its return. */
static Questions open_questions(Catalog *catalog) {
    Questions questions = {0};
    for (size_t i = catalog->monitors.count; i-- > 0;) {
        const MonitorSeries *old = &catalog->monitors.items[i];
        const MonitorSeries *current = &catalog->monitors.items[monitor_current(catalog, i)];
        if (!old->asked || !current->in_use)
            continue;
        const MonitorSeries *heir = &catalog->monitors.items[old->heir];
        const Linear implied = units_conversion(old->units, heir->units);
        PUSH(questions, (Question){ON_MONITOR, i, current->name, monitor_change_text(catalog, i), heir->since,
                                   linear_is_same(implied) ? LINEAR_UNKNOWN : implied, false});
    }
    for (size_t i = catalog->tags.count; i-- > 0;) {
        const TagSeries *old = &catalog->tags.items[i], *current = &catalog->tags.items[tag_current(catalog, i)];
        if (old->asked && current->in_use)
            PUSH(questions, (Question){recoding_text(catalog, i) ? ON_CODES : ON_TAG, i, current->name,
                                       tag_change_text(catalog, i), catalog->tags.items[old->heir].since,
                                       tag_implied_conversion(catalog, i, ORIGIN_POLLED),
                                       linear_is_known(old->to_heir[ORIGIN_IMPORTED]) && old->imported});
    }
    const size_t on_numbers = questions.count;
    for (size_t i = 0; i < catalog->monitors.count; i++) {
        const MonitorSeries *series = &catalog->monitors.items[i];
        bool waits = false; /* for the answer on its results, which may settle this too */
        for (size_t k = 0; k < on_numbers; k++)
            waits |= questions.items[k].topic == ON_MONITOR && text_equal(questions.items[k].subject, series->name);
        if (series->in_use && !waits && monitor_doubts_limits(series))
            PUSH(questions,
                 (Question){ON_LIMITS, i, series->name,
                            catalog_text(catalog, "is in %s, but a limit still has the number that it had in %s",
                                         series->judged_units, series->limit_units),
                            series->since, units_conversion(series->limit_units, series->judged_units), false});
    }
    return questions;
}

static Status list_questions(Store *store, json_t *list, Error *error) {
    AUTO(Catalog) catalog = NULL;
    int64_t any = 0;
    TRY(SELECT_INTEGER(store, &any, error,
                       "SELECT 1 FROM tags WHERE asked UNION SELECT 1 FROM monitors"
                       " WHERE asked OR limit_units <> judged_units"));
    if (!any)
        return OK;
    TRY(catalog_load_whole(store, &catalog, error));
    const Questions questions = open_questions(catalog);
    for (size_t i = 0; i < questions.count; i++) {
        const Question *question = &questions.items[i];
        json_array_append_new(
            list, json_pack("{so so so so so sb sb sb}", "subject", json_from_text(question->subject), "since",
                            json_from_time(question->since), "change", json_from_text(question->change), "factor",
                            json_from_number(question->implied.gain), "offset",
                            json_from_number(question->implied.shift), "limits", question->topic == ON_LIMITS, "codes",
                            question->topic == ON_CODES, "imports", question->imports));
    }
    free(questions.items);
    return OK;
}

Status store_questions(Store *store, json_t **questions, Error *error) {
    AUTO(json_t) list = json_array();
    TRY(sql_begin_reading(store, error));
    TRY(store_end(store, list_questions(store, list, error), error));
    *questions = TAKE(list);
    return OK;
}

/* Newer questions were settled first, so the way to the current series is known. */
static Status settle_monitor(Catalog *catalog, size_t series, Linear conversion, Store *store, Error *error) {
    MonitorSeries *old = &catalog->monitors.items[series];
    MonitorSeries *current = &catalog->monitors.items[monitor_current(catalog, series)];
    old->to_heir = conversion;
    old->asked = false;
    for (size_t heir = old->heir; catalog->monitors.items[heir].heir != NONE; heir = catalog->monitors.items[heir].heir)
        conversion = linear_then(conversion, catalog->monitors.items[heir].to_heir);
    if (linear_is_same(conversion) && units_same(current->limit_units, old->units))
        current->limit_units = current->judged_units;
    current->revision += !linear_is_same(conversion);
    return linear_is_known(conversion) ? store_lab_move(store, old->name, current->name, conversion, error) : OK;
}

static const char *outcome_text(Catalog *catalog, const Question *question, Linear conversion) {
    if (!linear_is_known(conversion))
        return catalog_text(catalog, "stay set aside, as %s",
                            question->topic != ON_MONITOR ? tag_alias(catalog, question->series)
                                                          : catalog->monitors.items[question->series].name);
    if (linear_is_same(conversion))
        return "are right as they are";
    return catalog_text(catalog, "are multiplied by %s%s%s", number_rounded(conversion.gain, 6).text,
                        conversion.shift != 0 ? ", plus " : "",
                        conversion.shift != 0 ? number_rounded(conversion.shift, 6).text : "");
}

static Status settle_numbers(Catalog *catalog, const Question *question, const Settlement *settlement, Store *store,
                             const char **outcome, Error *error) {
    const bool implied = settlement->answer == ANSWER_CONVERT && !linear_is_known(settlement->conversion);
    const Linear by_answer[] = {LINEAR_SAME, implied ? question->implied : settlement->conversion, LINEAR_UNKNOWN};
    const Linear conversion = by_answer[settlement->answer];
    if (implied && !linear_is_known(conversion))
        return refuse(error, "%s %s, which implies no conversion: give one with --factor", question->subject,
                      question->change);
    if (question->imports && settlement->answer != ANSWER_KEEP && settlement->imports == IMPORTS_UNSAID)
        return refuse(error,
                      "%s has imported history as well. Add `--imported too` if that has the same fault as what "
                      "was polled, or `--imported keep` if it is right",
                      question->subject);
    *outcome = catalog_text(catalog, "its earlier numbers %s", outcome_text(catalog, question, conversion));
    if (question->topic == ON_MONITOR)
        return settle_monitor(catalog, question->series, conversion, store, error);
    const Linear of_imports = question->imports && settlement->imports == IMPORTS_KEPT ? LINEAR_SAME
                              : implied && !question->imports
                                  ? tag_implied_conversion(catalog, question->series, ORIGIN_IMPORTED)
                                  : conversion;
    const char *on_imports = outcome_text(catalog, question, of_imports);
    if (catalog->tags.items[question->series].imported &&
        !text_equal(on_imports, outcome_text(catalog, question, conversion)))
        *outcome = catalog_text(catalog, "%s, but the imported ones %s", *outcome, on_imports);
    tag_carry_over(catalog, question->series, conversion, of_imports);
    return OK;
}

static Status settle_limits(Catalog *catalog, const Question *question, Answer answer, Error *error) {
    MonitorSeries *series = &catalog->monitors.items[question->series];
    if (answer != ANSWER_KEEP)
        return refuse(error, "the limits of %s are in the config: write them in %s there, and reload", series->name,
                      series->judged_units);
    series->limit_units = series->judged_units;
    return OK;
}

static Status settle_codes(Catalog *catalog, const Question *question, const Settlement *settlement,
                           const char **outcome, Error *error) {
    if (linear_is_known(settlement->conversion))
        return refuse(error, "%s holds product codes, which take no --factor or --offset", question->subject);
    const Linear conversion = settlement->answer == ANSWER_DISCARD ? LINEAR_UNKNOWN : LINEAR_SAME;
    tag_carry_over(catalog, question->series, conversion, conversion);
    if (settlement->answer != ANSWER_CONVERT) {
        recoding_drop(catalog, question->series, settlement->now);
        *outcome = catalog_text(catalog, "its earlier numbers %s", outcome_text(catalog, question, conversion));
        return OK;
    }
    const Time from = settlement->from ? settlement->from : question->since;
    for (size_t i = 0; i < catalog->recodings.count; i++)
        if (catalog->recodings.items[i].series == question->series)
            catalog->recodings.items[i].time = from;
    *outcome = catalog_text(catalog, "what was made before %s keeps the product that it had", time_local(from).text);
    return OK;
}

static Status answer(Catalog *catalog, const Question *question, const Settlement *settlement, Store *store,
                     TextList *done, Error *error) {
    const char *outcome = "its limits are right as they are";
    if (settlement->from && (question->topic != ON_CODES || settlement->answer != ANSWER_CONVERT))
        return refuse(error, "--from goes with --clock, or with converting product codes");
    TRY(question->topic == ON_LIMITS  ? settle_limits(catalog, question, settlement->answer, error)
        : question->topic == ON_CODES ? settle_codes(catalog, question, settlement, &outcome, error)
                                      : settle_numbers(catalog, question, settlement, store, &outcome, error));
    const char *text = catalog_text(catalog, "%s: %s", question->change, outcome);
    PUSH(*done, text_format("%s %s", question->subject, text));
    return store_note_add(store,
                          &(Note){.time = settlement->now,
                                  .entered = settlement->now,
                                  .kind = NOTE_DEFINITION,
                                  .subject = question->subject,
                                  .text = text,
                                  .author = settlement->author},
                          NULL, error);
}

static Status settle(Store *store, const char *subject, const Settlement *settlement, TextList *done, Error *error) {
    AUTO(Catalog) catalog = NULL;
    TRY(catalog_load_whole(store, &catalog, error));
    const Questions questions = open_questions(catalog);
    AUTO_FREE Question *items = questions.items;
    size_t answered = 0;
    for (size_t i = 0; i < questions.count && !(subject && answered); i++) {
        const bool unanswerable = items[i].topic == ON_LIMITS && settlement->answer != ANSWER_KEEP && answered;
        if (unanswerable || (subject && !text_equal(subject, items[i].subject)))
            continue;
        TRY(answer(catalog, &items[i], settlement, store, done, error));
        answered++;
    }
    if (!answered)
        return refuse(error, "no question%s%s is open: 'millwatch settle' lists those that are", subject ? " on " : "",
                      subject ? subject : "");
    return catalog_save(catalog, store, error);
}

Status store_settle(Store *store, const char *subject, const Settlement *settlement, TextList *done, Error *error) {
    TRY(store_begin(store, error));
    return store_end(store, settle(store, subject, settlement, done, error), error);
}
