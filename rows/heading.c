#include "rows/heading.h"

#include "base/json.h"
#include "rows/names.h"
#include "rows/profile.h"

enum { HEAD_ROWS = 240, HEAD_CELLS = 200000, MAX_UNIT_ROWS = 4, ROWS_OF_A_BODY = 4, SCORE_OF_A_CELL = 16 };

typedef ARRAY(Row) Head;

static void row_release(Row *row) {
    for (size_t i = 0; i < row->count; i++)
        free((void *)row->cells[i]);
    free((void *)row->cells);
}

static void head_release(Head *head) {
    for (size_t i = 0; i < head->count; i++)
        row_release(&head->items[i]);
    free(head->items);
}

void heading_release(Heading *heading) {
    row_release(&heading->header);
    free(heading->profiles);
}

static const char *cell_at(const Row *row, size_t column) {
    return column < row->count ? row->cells[column] : "";
}

static Row row_copy(const Row *row, size_t count) {
    const char **cells = NEW(const char *, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = text_copy(cell_at(row, i));
    return (Row){cells, count, row->line};
}

bool is_annotation(const Row *record) {
    return record->cells[0][0] == '#' && is_one_of(record->cells[0], "#group|#datatype|#default");
}

static Status head_read(Records *records, char delimiter, size_t from_line, Head *head, Error *error) {
    records_restart(records, delimiter);
    for (size_t cells = 0; head->count < HEAD_ROWS && cells < HEAD_CELLS;) {
        Row record;
        TRY(records_next(records, &record, error));
        if (!record.count)
            break;
        if (record.line >= from_line && !is_annotation(&record)) {
            PUSH(*head, row_copy(&record, record.count));
            cells += record.count;
        }
    }
    return OK;
}

/* The right delimiter splits most rows, and into cells that make sense. */
static double splitting_score(const Head *head) {
    double score = 0;
    for (size_t at = 0; at < MIN(head->count, HEAD_ROWS / 2); at++) {
        const Row *row = &head->items[at];
        size_t sensible = 0;
        for (size_t i = 0; i < row->count && row->count > 1; i++)
            sensible += !*row->cells[i] || looks_like_value(row->cells[i]);
        score += row->count > 1 ? 1 + 2 * (double)sensible / (double)row->count : 0;
    }
    return score;
}

static char find_delimiter(Records *records, size_t from_line) {
    char best = ',';
    double best_score = 0;
    for (const char *delimiter = "\t;,|"; *delimiter; delimiter++) {
        __attribute__((cleanup(head_release))) Head head = {0};
        Error ignored; /* a fault of the file shows again when it is read */
        head_read(records, *delimiter, from_line, &head, &ignored);
        const double score = splitting_score(&head);
        if (score > best_score) {
            best = *delimiter;
            best_score = score;
        }
    }
    return best;
}

typedef struct {
    size_t fitting;      /* cells that hold the kind of value that their column does */
    size_t names;        /* text over a column of values */
    size_t filled;       /* different cells that are not empty */
    size_t units;        /* cells such as "kg/h" */
    bool labels_a_value; /* as a title's "Line:" or "Rows,300" does */
    bool time_fits, time_named, time_misfits;
} Traits;

bool looks_like_unit(const char *text) {
    return text[0] == '[' || text[0] == '(' || (strlen(text) <= 8 && (strpbrk(text, "/%") || strstr(text, "°"))) ||
           is_one_of(text, "-|s|min|kg|mm|bar|kw|kwh|mpa|kpa|rpm|hz|degc|unit|units|utc");
}

/* The rows that are taken for data, against which the others are held. */
typedef struct {
    ColumnProfile *profiles;
    size_t width; /* a row of properties may be wider, but that does not make it a better header */
    const char *pattern;
} Body;

static Traits traits_of(const Row *row, const Body *body) {
    Traits traits = {0};
    AUTO(json_t) seen = json_object();
    size_t more_times = 0;
    for (size_t i = 0; i < row->count; i++) {
        WrittenTime time;
        const Looks looks = looks_of(row->cells[i], body->pattern, &time), usual = body->profiles[i].looks;
        more_times += usual > LOOKS_NUMBER && looks == LOOKS_TEXT && json_object_get(seen, row->cells[i]) &&
                      is_time_name(row->cells[i]);
        if (*row->cells[i] && i < body->width)
            json_object_set_new_nocheck(seen, row->cells[i], json_null());
        traits.units += *row->cells[i] && looks_like_unit(row->cells[i]);
        traits.labels_a_value |= looks >= LOOKS_NUMBER || (i == 0 && strchr(row->cells[i], ':'));
        if (usual < LOOKS_NUMBER)
            continue;
        const bool fits = looks >= LOOKS_NUMBER && (looks == LOOKS_NUMBER) == (usual == LOOKS_NUMBER);
        traits.fitting += fits;
        traits.names += looks == LOOKS_TEXT || text_equal(row->cells[i], "-");
        traits.time_fits |= usual > LOOKS_NUMBER && fits;
        traits.time_misfits |= usual > LOOKS_NUMBER && looks == LOOKS_TEXT;
        traits.time_named |= is_time_name(row->cells[i]);
    }
    traits.filled = json_object_size(seen) + more_times;
    return traits;
}

static bool is_data(Traits traits) {
    return traits.time_fits || (!traits.time_misfits && traits.fitting > traits.names);
}

/* The smaller signs only break ties. */
static size_t header_score(Traits traits, bool after_empty_line) {
    const bool only_names = traits.names > 0 && !traits.labels_a_value;
    return SCORE_OF_A_CELL * traits.filled + (traits.names ? 8U : 0U) + (traits.time_named ? 4U : 0U) +
           (only_names ? 2U + after_empty_line : 0U);
}

/* The header is the fullest row that is not data, and no row of data as full comes before it, but for the
 * values of a block of properties. */
static size_t find_header(const Head *head, const Body *body) {
    size_t best = NONE, best_score = 0, fullest_data = 0, timed_rows = 0;
    bool best_names_time = false;
    for (size_t i = 0; i < head->count && i < HEAD_ROWS / 2 && timed_rows < ROWS_OF_A_BODY; i++) {
        const Traits traits = traits_of(&head->items[i], body);
        if (is_data(traits)) {
            fullest_data = MAX(fullest_data, MAX(traits.filled, traits.fitting));
            timed_rows += best != NONE && traits.time_fits && traits.fitting > 1;
            continue;
        }
        const bool after_empty_line = i > 0 && head->items[i].line > head->items[i - 1].line + 1;
        const bool ends_properties = after_empty_line && traits.time_named && !best_names_time;
        const bool of_units = best != NONE && traits.units * 3 >= traits.filled;
        const size_t score = header_score(traits, after_empty_line && !(timed_rows && best_names_time));
        if (traits.filled + (best != NONE && ends_properties) > fullest_data &&
            score > best_score + (of_units ? 2 * SCORE_OF_A_CELL : 0)) {
            best = i;
            best_score = score;
            best_names_time = traits.time_named;
            timed_rows = 0;
        }
    }
    return best;
}

static size_t widest(const Row *rows, size_t count, bool filled_only) {
    size_t width = 0;
    for (const Row *row = rows; row < rows + count; row++)
        for (size_t i = width; i < row->count; i++)
            if (!filled_only || *row->cells[i])
                width = i + 1;
    return width;
}

static void rename_column(Heading *heading, size_t column, const char *name) {
    char *copy = text_copy(name);
    free((void *)heading->header.cells[column]);
    ((const char **)heading->header.cells)[column] = copy;
}

/* Series side by side often have their name above their time column, or in a row above "Time,Value,Time,Value". */
static void name_series(const Row *above, Heading *heading) {
    const Row *header = &heading->header;
    size_t pairs = 0, unnamed = 0, titled = 0, first = NONE;
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t i = 1; i < header->count; i++) {
            if (heading->profiles[i - 1].looks <= LOOKS_NUMBER || heading->profiles[i].looks > LOOKS_NUMBER)
                continue;
            const char *title = cell_at(above, *cell_at(above, i) ? i : i - 1);
            first = MIN(first, i);
            if (pass == 0) {
                pairs++;
                unnamed += !*header->cells[i] && *header->cells[i - 1] && !is_time_name(header->cells[i - 1]);
                titled += *title && text_equal(header->cells[i], header->cells[first]);
            } else if (pairs > 1 && (unnamed == pairs || titled == pairs)) {
                rename_column(heading, i, unnamed == pairs ? header->cells[i - 1] : title);
                if (unnamed == pairs)
                    rename_column(heading, i - 1, "time");
            }
        }
}

static void take_header(const Head *head, size_t at, const Body *data, bool is_workbook, Heading *heading) {
    const Row *header = &head->items[at];
    size_t body = at + 1;
    for (; body + 1 < head->count && body <= at + MAX_UNIT_ROWS; body++) {
        const Traits traits = traits_of(&head->items[body], data);
        if (traits.fitting > 0 || traits.names == 0)
            break;
    }
    heading->last_line = head->items[body - 1].line;
    /* A workbook's row ends at its last name, which may stand above the last series' times. */
    heading->header = row_copy(header, MIN(header->count + is_workbook, widest(header, head->count - at, true)));
    heading->profiles = profile_columns(head->items + body, head->count - body, heading->header.count, data->pattern);
    name_series(at ? header - 1 : &(Row){0}, heading);
    char *first = (char *)heading->header.cells[0];
    if (strncmp(first, "# ", 2) == 0)
        memmove(first, first + 2, strlen(first) - 1);
}

Status heading_find(Records *records, const char *path, const TableOptions *options, Heading *heading, Error *error) {
    __attribute__((cleanup(head_release))) Head head = {0};
    if (records_origin(records) != ORIGIN_TEXT)
        heading->delimiter = '\t';
    else
        heading->delimiter = options->delimiter ? options->delimiter : find_delimiter(records, options->header_line);
    TRY(head_read(records, heading->delimiter, options->header_line, &head, error));
    if (options->header_line && (head.count == 0 || head.items[0].line != options->header_line))
        return refuse(error, "%s:%zu: --header-line names a line that is empty", path, options->header_line);
    if (head.count == 0)
        return refuse(error, "%s: the file is empty", path);
    const size_t middle = (head.count + 1) / 2;
    AUTO_FREE ColumnProfile *profiles = profile_columns(head.items + middle, head.count - middle,
                                                        widest(head.items, head.count, false), options->time_format);
    const size_t width = widest(head.items + middle, head.count - middle, true);
    const Body body = {profiles, width > 1 ? width : NONE, options->time_format};
    const size_t at = options->header_line ? 0 : find_header(&head, &body);
    if (at == NONE)
        return refuse(error, "%s: no row of column names comes before the data: add one, or name it with --header-line",
                      path);
    take_header(&head, at, &body, records_origin(records) != ORIGIN_TEXT, heading);
    return OK;
}
