#include "rows/records.h"

#include <csv.h>

#include "rows/text_source.h"

typedef struct {
    size_t first_cell, count, line;
} Parsed;

struct Records {
    const char *path;
    TextSource *source;
    struct csv_parser parser;
    bool ended, span_lines;
    bool quoted;      /* the file has a quote so far, so a cell may hold a line break */
    bool hard_spaces; /* it has a no-break space so far */

    /* What came of the last piece of text. The last cells may belong to a record that is not complete yet. */
    ARRAY(char) text;
    ARRAY(size_t) starts;
    ARRAY(Parsed) parsed;
    size_t delivered;

    Parsed open;
    bool open_has_text, after_return;
    size_t breaks_in_cells;
    ARRAY(const char *) cells;
};

Status records_open(const char *path, const TableOptions *options, Records **records, Error *error) {
    TextSource *source = NULL;
    TRY(text_source_open(path, options, &source, error));
    *records = NEW(Records, 1);
    (*records)->path = path;
    (*records)->source = source;
    return OK;
}

void records_destroy(Records *records) {
    if (!records)
        return;
    text_source_destroy(records->source);
    csv_free(&records->parser);
    free(records->text.items);
    free(records->starts.items);
    free(records->parsed.items);
    free(records->cells.items);
    free(records);
}

Origin records_origin(const Records *records) {
    return text_source_origin(records->source);
}

void records_restart(Records *records, char delimiter) {
    text_source_rewind(records->source);
    csv_free(&records->parser);
    csv_init(&records->parser, CSV_REPALL_NL | CSV_STRICT_FINI);
    csv_set_delim(&records->parser, (unsigned char)delimiter);
    csv_set_blk_size(&records->parser, 65536);
    records->text.count = records->starts.count = records->parsed.count = 0;
    records->delivered = records->breaks_in_cells = 0;
    records->open = (Parsed){.line = 1};
    records->ended = records->open_has_text = records->after_return = records->span_lines = records->quoted = false;
}

bool records_lack_line_end(const Records *records) {
    return records->ended;
}

bool records_span_lines(const Records *records) {
    return records->span_lines;
}

/* The length of the space, visible or not, that the text starts or ends with. */
static size_t space_at_edge(const char *text, size_t length, bool at_end) {
    static const char *const spaces[] = {" ", "\t", "\r", "\n", "\x1a", "\u200b", "\u202f", "\u3000", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        const size_t size = strlen(spaces[i]);
        if (size <= length && memcmp(at_end ? text + length - size : text, spaces[i], size) == 0)
            return size;
    }
    return 0;
}

static void trim(const char **text, size_t *length) {
    for (size_t size; (size = space_at_edge(*text, *length, false)); *length -= size)
        *text += size;
    for (size_t size; (size = space_at_edge(*text, *length, true));)
        *length -= size;
    /* The apostrophe that keeps a spreadsheet from reading a formula. */
    if (*length > 1 && **text == '\'' && strchr("=+-@", (*text)[1])) {
        ++*text;
        --*length;
    }
}

/* Makes no-break spaces plain, and returns the new length. */
static size_t soften_spaces(char *text, size_t length) {
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        const bool hard = i + 1 < length && memcmp(text + i, "\u00a0", 2) == 0;
        text[kept++] = hard ? ' ' : text[i];
        i += hard;
    }
    return kept;
}

static bool is_plain(char letter) {
    return (signed char)letter > '\'';
}

static void add_cell(void *bytes, size_t length, void *context) {
    Records *records = context;
    const char *text = bytes;
    if (records->hard_spaces)
        length = soften_spaces(bytes, length);
    for (size_t i = 0; records->quoted && i < length; i++)
        records->breaks_in_cells += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    if (length && !(is_plain(text[0]) && is_plain(text[length - 1])))
        trim(&text, &length);
    RESERVE(records->text, length + 1);
    PUSH(records->starts, records->text.count);
    if (length)
        memcpy(records->text.items + records->text.count, text, length);
    records->text.count += length;
    records->text.items[records->text.count++] = '\0';
    records->open.count++;
    records->open_has_text |= length > 0;
}

static void end_record(int terminator, void *context) {
    Records *records = context;
    const bool ends_same_line = terminator == '\n' && records->after_return && records->open.count == 0;
    if (records->open_has_text)
        PUSH(records->parsed, records->open);
    records->open = (Parsed){records->starts.count, 0, records->open.line + records->breaks_in_cells + !ends_same_line};
    records->span_lines |= records->breaks_in_cells > 0;
    records->after_return = terminator == '\r';
    records->open_has_text = false;
    records->breaks_in_cells = 0;
}

static void keep_only_open_record(Records *records) {
    const size_t *starts = records->open.count ? records->starts.items + records->open.first_cell : NULL;
    const size_t dropped = starts ? starts[0] : records->text.count;
    records->text.count -= dropped;
    if (starts)
        memmove(records->text.items, records->text.items + dropped, records->text.count);
    for (size_t i = 0; i < records->open.count; i++)
        records->starts.items[i] = starts[i] - dropped;
    records->starts.count = records->open.count;
    records->open.first_cell = records->parsed.count = records->delivered = 0;
}

static Status parse_piece(Records *records, Error *error) {
    keep_only_open_record(records);
    if (records->text.count + records->parser.entry_pos > MAX_RECORD_BYTES)
        return refuse(error, "the row is longer than the limit of 1 MB: is a quote not closed?");
    const char *text = NULL;
    size_t size = 0;
    TRY(text_source_read(records->source, &text, &size, error));
    records->ended = size == 0;
    records->quoted |= memchr(text, '"', size) != NULL;
    records->hard_spaces |= memchr(text, "\u00a0"[1], size) != NULL;
    if (csv_parse(&records->parser, text, size, add_cell, end_record, records) != size)
        return fail(error, "%s", csv_strerror(csv_error(&records->parser)));
    if (records->ended && csv_fini(&records->parser, add_cell, end_record, records) != 0)
        return refuse(error, "a quote opens here and is never closed");
    return OK;
}

Status records_next(Records *records, Row *record, Error *error) {
    while (records->delivered == records->parsed.count) {
        if (records->ended) {
            *record = (Row){0};
            return OK;
        }
        const Status status = parse_piece(records, error);
        TRY(error_context(status, error, "%s:%zu", records->path, records->open.line));
    }
    const Parsed parsed = records->parsed.items[records->delivered++];
    if (parsed.count > MAX_COLUMNS)
        return refuse(error, "%s:%zu: more than the limit of %d columns", records->path, parsed.line, MAX_COLUMNS);
    records->cells.count = 0;
    for (size_t i = 0; i < parsed.count; i++)
        PUSH(records->cells, records->text.items + records->starts.items[parsed.first_cell + i]);
    *record = (Row){records->cells.items, parsed.count, parsed.line};
    return OK;
}
