#include <math.h>

#include "daemon/engine/signals/walk.h"
#include "daemon/store/board/parts.h"

/* A stack's board was made within this time of its number's being read. */
#define LABEL_REACH (3 * HOUR)

/* A time in which a tag kept one value. */
typedef struct {
    Time from, to;
    double code;
    char *text;
} Spell;

typedef struct {
    size_t tag;
    const char *only; /* keep just the last spell with this text */
    ARRAY(Spell) spells;
    double code;
    bool open;
} Spells;

static void spells_free(Spells *spells) {
    for (size_t i = 0; i < spells->spells.count; i++)
        free(spells->spells.items[i].text);
    free(spells->spells.items);
}

static void follow_label(void *context, const Signals *signals, const SampleBatch *batch, const SampleBatch *derived) {
    (void)derived;
    Spells *found = context;
    const Reading reading = signals_reading(signals, found->tag, batch->time);
    if (isnan(reading.value))
        return;
    if (reading.value != found->code) {
        const ShortText number = number_text(reading.value);
        const char *text = reading.text ? reading.text : number.text;
        found->open = !found->only || text_equal(text, found->only) || reading.value == text_code(found->only);
        if (found->open && found->only && found->spells.count)
            free(found->spells.items[--found->spells.count].text);
        if (found->open)
            PUSH(found->spells, (Spell){batch->time, batch->time, reading.value, text_copy(text)});
        found->code = reading.value;
    }
    if (found->open)
        found->spells.items[found->spells.count - 1].to = batch->time;
}

static Status read_spells(const Board *board, Time from, Time to, Spells *spells, Error *error) {
    AUTO_FREE bool *wanted = NEW(bool, board->config->tags.count);
    wanted[spells->tag] = true;
    return signals_walk(board->config, &board->archive, wanted, from, to, follow_label, spells, error);
}

/* From times at the label's station to those of the frames. */
static Status trace_times(const Board *board, LabelConfig label, Time *times, size_t count, Error *error) {
    MonitorConfig there = board->config->monitors.items[board->properties.items[0]];
    Config site = *board->config;
    there.sampled_at = label.at;
    site.monitors.items = &there;
    site.monitors.count = 1;
    return count ? trace_samples(&site, 0, &board->archive, times, count, error) : OK;
}

Status board_find_stack(const Board *board, const char *stack, Time *time, Error *error) {
    __attribute__((cleanup(spells_free))) Spells found = {.tag = board->line->stack.tag, .only = stack, .code = NAN};
    if (found.tag == NONE)
        return refuse(error, "%s has no stack numbers: name their tag with `stack: {tag: ...}`", board->name);
    const Time first = board->archive.first(board->archive.context, NULL);
    /* Most complaints are about recent board, so the search widens by steps. */
    for (Duration back = 4 * DAY; !found.spells.count && board->time - back / 8 > first - DAY; back *= 8) {
        found.code = NAN;
        TRY(read_spells(board, board->time - back, board->time, &found, error));
    }
    if (!found.spells.count)
        return refuse(error, "no stack '%s' of %s is on record up to %s", stack, board->name,
                      time_local(board->time).text);
    /* A stack that stood through a stop has its middle there, but its start is always board. */
    const Spell *spell = found.spells.items;
    Time middle = spell->from + MIN((spell->to - spell->from) / 2, 10 * MINUTE);
    TRY(trace_times(board, board->line->stack, &middle, 1, error));
    *time = middle == NO_TIME ? spell->from : middle;
    return OK;
}

Status board_label(const Board *board, LabelConfig label, json_t **text, Error *error) {
    __attribute__((cleanup(spells_free))) Spells found = {.tag = label.tag, .code = NAN};
    if (label.tag != NONE)
        TRY(read_spells(board, board->time - LABEL_REACH, board->time + LABEL_REACH, &found, error));
    AUTO_FREE Time *starts = NEW(Time, found.spells.count);
    for (size_t i = 0; i < found.spells.count; i++)
        starts[i] = found.spells.items[i].from;
    TRY(trace_times(board, label, starts, found.spells.count, error));
    const char *last = NULL;
    for (size_t i = 0; i < found.spells.count; i++)
        if (starts[i] == NO_TIME ? found.spells.items[i].from <= board->time : starts[i] <= board->time)
            last = found.spells.items[i].text;
    *text = json_from_text(last);
    return OK;
}
