/* The open questions on what stored numbers mean, and their answers. */
#include "config/units.h"
#include "daemon/store/definitions/edit.h"
#include "daemon/store/lab.h"
#include "daemon/store/notes.h"
#include "daemon/store/sql.h"

typedef struct {
    bool of_tag;
    size_t series;
    const char *subject, *change;
    Time since;
    Linear implied;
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
        PUSH(questions, (Question){false, i, current->name, monitor_change_text(catalog, i), heir->since,
                                   linear_is_same(implied) ? LINEAR_UNKNOWN : implied});
    }
    for (size_t i = catalog->tags.count; i-- > 0;) {
        const TagSeries *old = &catalog->tags.items[i], *current = &catalog->tags.items[tag_current(catalog, i)];
        if (old->asked && current->in_use)
            PUSH(questions, (Question){true, i, current->name, tag_change_text(catalog, i),
                                       catalog->tags.items[old->heir].since,
                                       tag_implied_conversion(catalog, i, ORIGIN_POLLED)});
    }
    return questions;
}

static Status list_questions(Store *store, json_t *list, Error *error) {
    AUTO(Catalog) catalog = NULL;
    int64_t any = 0;
    TRY(SELECT_INTEGER(store, &any, error, "SELECT 1 FROM tags WHERE asked UNION SELECT 1 FROM monitors WHERE asked"));
    if (!any)
        return OK;
    TRY(catalog_load_whole(store, &catalog, error));
    const Questions questions = open_questions(catalog);
    for (size_t i = 0; i < questions.count; i++) {
        const Question *question = &questions.items[i];
        json_array_append_new(list, json_pack("{so so so so so}", "subject", json_from_text(question->subject), "since",
                                              json_from_time(question->since), "change",
                                              json_from_text(question->change), "factor",
                                              json_from_number(question->implied.gain), "offset",
                                              json_from_number(question->implied.shift)));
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

/* Imported numbers that were never in question stay as they are. */
static void settle_tag(Catalog *catalog, size_t series, Linear conversion, bool implied) {
    TagSeries *old = &catalog->tags.items[series];
    if (!linear_is_known(old->to_heir[ORIGIN_IMPORTED]))
        old->to_heir[ORIGIN_IMPORTED] = implied ? tag_implied_conversion(catalog, series, ORIGIN_IMPORTED) : conversion;
    old->to_heir[ORIGIN_POLLED] = conversion;
    old->asked = false;
    old->changed = true;
    for (size_t heir = old->heir; heir != NONE; heir = catalog->tags.items[heir].heir) {
        catalog->tags.items[heir].polled |= old->polled && linear_is_known(conversion);
        catalog->tags.items[heir].changed = true;
    }
}

/* Newer questions were settled first, so the way to the current series is known. */
static Status settle_monitor(Catalog *catalog, size_t series, Linear conversion, Store *store, Error *error) {
    MonitorSeries *old = &catalog->monitors.items[series];
    MonitorSeries *current = &catalog->monitors.items[monitor_current(catalog, series)];
    old->to_heir = conversion;
    old->asked = false;
    for (size_t heir = old->heir; catalog->monitors.items[heir].heir != NONE; heir = catalog->monitors.items[heir].heir)
        conversion = linear_then(conversion, catalog->monitors.items[heir].to_heir);
    current->revision += !linear_is_same(conversion);
    return linear_is_known(conversion) ? store_lab_move(store, old->name, current->name, conversion, error) : OK;
}

static const char *outcome_text(Catalog *catalog, const Question *question, Linear conversion) {
    if (!linear_is_known(conversion))
        return catalog_text(catalog, "its earlier numbers stay set aside, as %s",
                            question->of_tag ? tag_alias(catalog, question->series)
                                             : catalog->monitors.items[question->series].name);
    if (linear_is_same(conversion))
        return "its earlier numbers are right as they are";
    return catalog_text(catalog, "its earlier numbers are multiplied by %s%s%s", number_rounded(conversion.gain, 6).text,
                        conversion.shift != 0 ? ", plus " : "",
                        conversion.shift != 0 ? number_rounded(conversion.shift, 6).text : "");
}

static Status answer(Catalog *catalog, const Question *question, const Settlement *settlement, Store *store,
                     TextList *done, Error *error) {
    const bool implied = settlement->answer == ANSWER_CONVERT && !linear_is_known(settlement->conversion);
    const Linear by_answer[] = {LINEAR_SAME, implied ? question->implied : settlement->conversion, LINEAR_UNKNOWN};
    const Linear conversion = by_answer[settlement->answer];
    if (implied && !linear_is_known(conversion))
        return refuse(error, "%s %s, which implies no conversion: give one with --factor", question->subject,
                      question->change);
    if (question->of_tag)
        settle_tag(catalog, question->series, conversion, implied);
    else
        TRY(settle_monitor(catalog, question->series, conversion, store, error));
    const char *text = catalog_text(catalog, "%s: %s", question->change, outcome_text(catalog, question, conversion));
    PUSH(*done, text_format("%s %s", question->subject, text));
    return store_note_add(store,
                          &(Note){.time = settlement->now, .entered = settlement->now, .kind = NOTE_DEFINITION,
                                  .subject = question->subject, .text = text, .author = settlement->author},
                          NULL, error);
}

static Status settle(Store *store, const char *subject, const Settlement *settlement, TextList *done, Error *error) {
    AUTO(Catalog) catalog = NULL;
    TRY(catalog_load_whole(store, &catalog, error));
    const Questions questions = open_questions(catalog);
    AUTO_FREE Question *items = questions.items;
    size_t answered = 0;
    for (size_t i = 0; i < questions.count && !(subject && answered); i++) {
        if (subject && !text_equal(subject, items[i].subject))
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
