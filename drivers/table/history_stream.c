#include "drivers/table/history_private.h"

#define MAX_REPEATED_ROWS 200000000

enum { RECENT_GAPS = 3 };

/* What is known of a bound series at the time being put together. */
typedef struct {
    Time since; /* of its last row */
    double value;
    Quality quality;
    char *text;
    bool is_text; /* it feeds a text tag, or a line's product */
    bool holding; /* its value may be repeated */
    bool in_batch;
} Current;

typedef struct {
    HistoryFiles *files;
    SampleSink *sink;
    void *context;
    Current *currents; /* one for each series */
    IndexList holders; /* the bound series that have a hold */
    size_t *members, member_count;
    Sample *samples;
    const char **texts;
    Time time, last_batch;
    Duration recent_gaps[RECENT_GAPS];
    size_t batches, conflicts;
    Time first_conflict;
} Stream;

static void stream_release(Stream *stream) {
    for (size_t i = 0; i < stream->files->series.count; i++)
        free(stream->currents[i].text);
    free(stream->currents);
    free(stream->holders.items);
    free(stream->members);
    free(stream->samples);
    free(stream->texts);
}

static bool is_category(const Config *config, size_t tag) {
    for (size_t i = 0; i < config->lines.count; i++)
        if (config->lines.items[i].product == tag)
            return true;
    return config->tags.items[tag].type == TYPE_TEXT;
}

static Stream stream_start(HistoryFiles *files, SampleSink *sink, void *context) {
    const size_t tags = files->config ? files->config->tags.count : 0;
    Stream stream = {.files = files,
                     .sink = sink,
                     .context = context,
                     .currents = NEW(Current, files->series.count),
                     .members = NEW(size_t, files->series.count),
                     .samples = NEW(Sample, tags),
                     .texts = NEW(const char *, tags),
                     .time = NO_TIME};
    for (size_t i = 0; i < files->series.count; i++) {
        Series *series = &files->series.items[i];
        series->shown =
            (HistorySeries){.name = series->shown.name, .kind = series->shown.kind, .tag = series->shown.tag};
        for (size_t k = 0; k < series->tags.count; k++)
            stream.currents[i].is_text |= is_category(files->config, series->tags.items[k]);
        if (series->tags.count && series->hold)
            PUSH(stream.holders, i);
    }
    files->counts.used = files->counts.repeated = files->counts.unmatched = 0;
    return stream;
}

static void join_batch(Stream *stream, size_t series) {
    if (!stream->currents[series].in_batch)
        stream->members[stream->member_count++] = series;
    stream->currents[series].in_batch = true;
}

/* An older part of a record may have been kept at a coarser spacing. Stray rows between outages are not, and their
 * gaps differ. */
static Duration spacing_now(Stream *stream, Time time) {
    stream->recent_gaps[stream->batches % RECENT_GAPS] = stream->batches ? time - stream->last_batch : 0;
    stream->batches++;
    stream->last_batch = time;
    Duration least = NEVER;
    for (size_t i = 0; i < RECENT_GAPS; i++)
        least = MIN(least, stream->recent_gaps[i]);
    size_t alike = 0;
    for (size_t i = 0; i < RECENT_GAPS; i++)
        alike += stream->recent_gaps[i] - least <= least / 8;
    return alike > 1 && least >= 3 * stream->files->spacing ? least : stream->files->spacing;
}

static void deliver(Stream *stream, Time time) {
    size_t count = 0;
    bool has_text = false;
    for (size_t i = 0; i < stream->member_count; i++) {
        Current *current = &stream->currents[stream->members[i]];
        const IndexList *tags = &stream->files->series.items[stream->members[i]].tags;
        current->in_batch = false;
        for (size_t k = 0; k < tags->count; k++, count++) {
            const Range valid = stream->files->config->tags.items[tags->items[k]].valid;
            const bool outside = valid.low < valid.high && (current->value < valid.low || current->value > valid.high);
            const Quality quality = outside ? QUALITY_OUT_OF_RANGE : current->quality;
            stream->samples[count] =
                (Sample){outside ? NAN : current->value, (uint32_t)tags->items[k], (uint8_t)quality};
            stream->texts[count] = quality == QUALITY_GOOD ? current->text : NULL;
            has_text |= stream->texts[count] != NULL;
        }
    }
    stream->member_count = 0;
    if (count)
        stream->sink(stream->context, &(SampleBatch){.time = time,
                                                     .spacing = spacing_now(stream, time),
                                                     .samples = stream->samples,
                                                     .count = count,
                                                     .texts = has_text ? stream->texts : NULL});
}

/* A slow cyclic series is repeated only among the rows of faster ones. Returns whether any value still holds. */
static bool repeat_held(Stream *stream, Time time) {
    const Duration spacing = stream->files->spacing;
    bool any = false;
    for (size_t i = 0; i < stream->holders.count; i++) {
        const size_t series = stream->holders.items[i];
        const Current *current = &stream->currents[series];
        const Duration hold = stream->files->series.items[series].hold, age = time - current->since;
        if (!current->holding || age >= hold || (hold != NEVER && time - stream->time >= spacing))
            continue;
        any = true;
        if (age * 2 >= spacing)
            join_batch(stream, series);
    }
    return any;
}

/* Delivers the batch of the current time, and the held values from then until `next`. */
static void advance(Stream *stream, Time next) {
    const Duration spacing = stream->files->spacing;
    const bool repeats = stream->holders.count > 0 && spacing > 0 && stream->time != NO_TIME;
    if (repeats && stream->time % spacing == 0)
        repeat_held(stream, stream->time);
    deliver(stream, stream->time);
    for (Time time = repeats ? time_floor(stream->time, spacing) + spacing : NEVER;
         time < next && next != NEVER && repeat_held(stream, time); time += spacing)
        deliver(stream, time);
    stream->time = next;
}

static Quality read_value(Stream *stream, Feed feed, const char *text, double *value) {
    HistorySeries *counts = &stream->files->series.items[feed.series].shown;
    const Cell cell = stream->currents[feed.series].is_text ? cell_read(text) : cell_read_measure(text);
    *value = style_value(feed.style, cell);
    if (cell.form == CELL_EMPTY) {
        counts->empty++;
        return QUALITY_MISSING;
    }
    if (stream->currents[feed.series].is_text && isnan(*value) && cell.form != CELL_NO_VALUE)
        *value = text_code(text);
    const bool is_code = is_missing_code(&stream->files->options, *value);
    ++*(isnan(*value) ? &counts->not_numbers : is_code ? &counts->missing_codes : &counts->good);
    return isnan(*value) || is_code ? QUALITY_INVALID : QUALITY_GOOD;
}

static void set_current(Stream *stream, size_t series, Quality quality, double value, const char *text) {
    Current *current = &stream->currents[series];
    current->since = stream->time;
    current->quality = quality;
    current->value = quality == QUALITY_GOOD ? value : NAN;
    current->holding = quality == QUALITY_GOOD;
    if (current->is_text && !text_equal(current->text, text)) {
        free(current->text);
        current->text = text_copy(text);
    }
    join_batch(stream, series);
}

/* Returns whether the series already had a row at this time. An empty cell does not replace that. */
static bool take_cell(Stream *stream, Feed feed, const char *text, EntryKind kind) {
    Series *series = &stream->files->series.items[feed.series];
    const Current *current = &stream->currents[feed.series];
    const bool again = current->in_batch;
    double value = NAN;
    const Quality quality = kind == ENTRY_VALUES ? read_value(stream, feed, text, &value) : QUALITY_INVALID;
    series->shown.bad_quality += kind != ENTRY_VALUES;
    if (quality == QUALITY_MISSING && (again || (series->hold == NEVER && !series->long_form)))
        return again;
    if (again && current->quality == QUALITY_GOOD && current->value != value && stream->conflicts++ == 0)
        stream->first_conflict = stream->time;
    set_current(stream, feed.series, quality, value, text);
    return again;
}

static void take_row(Stream *stream, const Entry *entry) {
    HistoryFiles *files = stream->files;
    const char *text = entry->cells;
    size_t bound = 0, repeated = 0;
    for (size_t i = 0; i < entry->count; i++) {
        text += i ? strlen(text) + 1 : 0;
        const Feed feed = files->feeds.items[entry->first_feed + i];
        if (files->series.items[feed.series].tags.count == 0)
            continue;
        bound++;
        repeated += take_cell(stream, feed, text, entry->kind);
    }
    ++*(bound == 0 ? &files->counts.unmatched : repeated == bound ? &files->counts.repeated : &files->counts.used);
}

static void end_holds(Stream *stream, EntryKind kind) {
    for (size_t i = 0; i < stream->holders.count; i++) {
        const size_t series = stream->holders.items[i];
        Current *current = &stream->currents[series];
        if (kind == ENTRY_SHUTDOWN && current->holding && !current->in_batch)
            set_current(stream, series, QUALITY_MISSING, NAN, "");
        current->holding = false;
    }
    stream->files->counts.used += kind == ENTRY_SHUTDOWN;
}

static Status check_repeats(const Stream *stream, Error *error) {
    const HistoryFiles *files = stream->files;
    const Duration length = files->span.last - files->span.first;
    for (size_t i = 0; i < stream->holders.count && files->spacing > 0; i++)
        if (files->series.items[stream->holders.items[i]].hold == NEVER && length / files->spacing > MAX_REPEATED_ROWS)
            return refuse(error, "values logged on change would be repeated every %s for %s: give a longer --spacing",
                          duration_text(files->spacing).text, duration_text(length).text);
    return OK;
}

static Status check_losses(const Stream *stream, Error *error) {
    for (size_t i = 0; i < stream->files->series.count; i++) {
        const Series *series = &stream->files->series.items[i];
        if (series->losses && series->tags.count && !stream->currents[i].is_text)
            return refuse(error, "%s", series->losses);
    }
    return OK;
}

/* "Glue." beside "glue" may be a slip, but p and P may be two tags, so their rows are not merged. */
static void note_misspelt(const HistoryFiles *files) {
    AUTO(NameIndex) bound = name_index_create();
    for (size_t i = 0; i < files->series.count; i++)
        if (files->series.items[i].tags.count)
            name_index_set(bound, files->series.items[i].key, i);
    for (size_t i = 0; i < files->series.count; i++) {
        const Series *series = &files->series.items[i];
        const size_t length = strlen(series->key);
        AUTO_FREE char *key =
            text_format("%.*s", (int)length - (length && series->key[length - 1] == '.'), series->key);
        const size_t like = series->long_form && !series->tags.count ? name_index_find(bound, key) : NONE;
        if (like != NONE)
            table_note(&files->options, "the rows of '%.80s' are left out: it is not taken for '%.80s'",
                       series->shown.name, files->series.items[like].shown.name);
    }
}

Status history_files_stream(HistoryFiles *files, SampleSink *sink, void *context, Error *error) {
    if (files->spacing == 0)
        TRY(history_find_rhythm(files, NEVER, error));
    __attribute__((cleanup(stream_release))) Stream stream = stream_start(files, sink, context);
    TRY(check_losses(&stream, error));
    TRY(check_repeats(&stream, error));
    note_misspelt(files);
    TRY(spool_rewind(files->spool, error));
    for (SpoolEntry next;;) {
        TRY(spool_next(files->spool, &next, error));
        if (next.time != stream.time)
            advance(&stream, next.time);
        const Entry *entry = next.bytes;
        if (!entry)
            break;
        if (entry->kind == ENTRY_SHUTDOWN || entry->kind == ENTRY_GAP)
            end_holds(&stream, entry->kind);
        else
            take_row(&stream, entry);
    }
    if (stream.conflicts)
        table_note(&files->options, "rows of one time disagree on %zu value%s, first at %s; the later row counts",
                   stream.conflicts, stream.conflicts == 1 ? "" : "s", time_local(stream.first_conflict).text);
    return OK;
}
