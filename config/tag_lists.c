/* Tags from tables: a column `name`, and a column for each key. */
#include <ctype.h>
#include <math.h>

#include "config/loader.h"
#include "rows/cell.h"
#include "rows/names.h"
#include "rows/rows.h"

/* Columns that are not simply a key's value. */
static const char *const special_columns[] = {"name",        "valid_low", "valid_high", "comment", "comments",
                                              "description", "note",      "notes",      "remark",  "remarks"};
enum { COLUMN_NAME, COLUMN_LOW, COLUMN_HIGH, COLUMN_COMMENT };

typedef struct {
    Loader *loader;
    const Node *defaults;
    unsigned file;
    char delimiter;
    const char **keys; /* for each column; NULL where it is not a key */
    size_t special[COUNT_OF(special_columns)];
} TagList;

static bool is_ignored(Loader *loader, const Node *ignore, const char *column) {
    size_t count;
    const Node *names = read_list(loader, ignore, "ignore", MAX_LIST_ITEMS, &count);
    for (size_t i = 0; i < count; i++)
        if (read_text(loader, &names[i], "ignore") && column_names_match(names[i].text, column))
            return true;
    return !column[0];
}

static void read_column(TagList *list, const Row *header, size_t column, NameIndex *seen) {
    const char *name = header->cells[column];
    AUTO_FREE char *lowered = column_key(name);
    const Place place = place_at(list->file, header->line);
    Alternatives known = {.written = name};
    const char *plain = arena_text(list->loader->scratch, lowered);
    if (name_index_find(seen, plain) != NONE)
        mistakes_add(list->loader->mistakes, place, "the column '%.80s' is repeated", name);
    name_index_set(seen, plain, column);
    for (size_t i = 0; i < COUNT_OF(special_columns); i++) {
        if (text_equal(special_columns[i], plain)) {
            list->special[i] = column;
            return;
        }
        if (i <= COLUMN_COMMENT)
            alternatives_offer(&known, special_columns[i]);
    }
    for (const Key *key = tag_keys; key->name; key++) {
        if (key->type == KEY_RANGE || key->type == KEY_SECTION)
            continue;
        if (text_equal(key->name, plain)) {
            list->keys[column] = key->name;
            return;
        }
        alternatives_offer(&known, key->name);
    }
    mistakes_add(list->loader->mistakes, place, "the column '%.80s' is unknown, and not under ignore; %s", name,
                 alternatives_text(&known, "columns"));
}

/* A number such as 0,1 or 100.0 is respelt. One such as 1,234 is ambiguous, so it stays, and is refused. */
static Node cell_node(const TagList *list, const Row *row, const char *cell, bool numeric) {
    const Cell number = numeric ? cell_read(cell) : (Cell){0};
    if (number.form == CELL_POINT_OR_GROUP && list->delimiter == ';')
        mistakes_add(list->loader->mistakes, place_at(list->file, row->line),
                     "between semicolons, the point in %.20s may mark thousands or decimals: write %.0f or %.4f", cell,
                     number.value * 1000, number.value);
    const bool respelt = number.form == CELL_COMMA || number.form == CELL_POINT;
    const char *text = arena_text(list->loader->scratch, respelt ? number_text(number.value).text : cell);
    return (Node){.place = place_at(list->file, row->line), .kind = text[0] ? NODE_TEXT : NODE_EMPTY, .text = text};
}

/* Several codes in one cell have spaces between them. */
static Node codes_node(const TagList *list, const Row *row, const char *cell) {
    AUTO_FREE char *words = text_copy(cell);
    Node *items = arena_allocate(list->loader->scratch, strlen(cell) / 2 + 1, sizeof(Node));
    Node codes = {.place = place_at(list->file, row->line), .kind = NODE_LIST, .items = items};
    char *rest = NULL;
    for (const char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        items[codes.count++] = cell_node(list, row, word, true);
    return codes;
}

static Node range_node(const TagList *list, const Row *row) {
    Node *ends = arena_allocate(list->loader->scratch, 2, sizeof(Node));
    for (size_t i = 0; i < 2; i++) {
        const size_t column = list->special[COLUMN_LOW + i];
        ends[i] = cell_node(list, row, column == NONE ? "" : row->cells[column], true);
    }
    return (Node){.place = ends[0].place, .kind = NODE_LIST, .count = 2, .items = ends};
}

static bool has_cell(const Row *row, size_t column) {
    return column != NONE && row->cells[column][0];
}

static bool takes_a_number(const char *key) {
    const KeyType type = keys_find(tag_keys, key)->type;
    return type == KEY_NUMBER || type == KEY_INTEGER || text_equal(key, "modicon");
}

static void declare_row(const TagList *list, const Row *row) {
    Arena *scratch = list->loader->scratch;
    const Place place = place_at(list->file, row->line);
    const bool ranged = has_cell(row, list->special[COLUMN_LOW]) || has_cell(row, list->special[COLUMN_HIGH]);
    size_t pairs = ranged;
    for (size_t i = 0; i < row->count; i++)
        pairs += list->keys[i] && has_cell(row, i);
    Node *map = arena_allocate(scratch, 1 + 2 * pairs, sizeof(Node)), *next = map + 1;
    *map = (Node){.place = place, .kind = NODE_MAP, .count = pairs & MAX_NODE_COUNT, .items = next};
    for (size_t i = 0; i < row->count; i++) {
        const char *key = list->keys[i];
        if (!key || !has_cell(row, i))
            continue;
        *next++ = (Node){.place = place, .kind = NODE_TEXT, .text = key};
        *next++ = text_equal(key, "invalid") ? codes_node(list, row, row->cells[i])
                                             : cell_node(list, row, row->cells[i], takes_a_number(key));
    }
    if (ranged) {
        next[0] = (Node){.place = place, .kind = NODE_TEXT, .text = "valid"};
        next[1] = range_node(list, row);
    }
    const Node name = cell_node(list, row, row->cells[list->special[COLUMN_NAME]], false);
    declare_tag(list->loader, &name, node_merge(map, list->defaults, scratch), NONE);
}

static Status check_row_size(Loader *loader, const Rows *rows, const Row *row, Error *error) {
    for (size_t i = 0; i < row->count; i++) {
        const size_t length = strlen(row->cells[i]);
        if (length > MAX_VALUE_BYTES)
            return refuse(error, "%s:%zu: a cell may have at most %d bytes", rows_path(rows), row->line,
                          MAX_VALUE_BYTES);
        loader->weight += length ? 1 + length / 32 : 0;
    }
    if (loader->weight > MAX_CONFIG_VALUES || loader->drafts.count == MAX_TAGS)
        return refuse(error, "%s:%zu: past the limit of %d tags or %d values", rows_path(rows), row->line, MAX_TAGS,
                      MAX_CONFIG_VALUES);
    return OK;
}

/* A tag may be called "total", so the row must also hold nothing but each column's sum or the number of rows. */
static bool is_total(const Rows *rows, const Row *row, const double *sums, size_t count) {
    if (!rows_is_summary(rows, row))
        return false;
    size_t filled = 0;
    bool capital = false;
    for (size_t i = 0; i < row->count; i++) {
        const double value = cell_read_measure(row->cells[i]).value;
        if (*row->cells[i] && filled++ == 0)
            capital = !islower((unsigned char)*row->cells[i]);
        else if (*row->cells[i] && value != (double)count && !(fabs(value - sums[i]) <= 0.005 * fabs(sums[i])))
            return false;
    }
    return count > 0 && (capital || (filled > 1 && count > 2));
}

static Status declare_file(Loader *loader, const char *path, const Node *node, Error *error) {
    const TableOptions options = {.encoding = read_text(loader, node_get(node, "encoding"), "encoding")};
    AUTO(Rows) rows = NULL;
    TRY(rows_open(path, &options, &rows, error));
    const Row *header = rows_header(rows), *row;
    AUTO_FREE const char **keys = NEW(const char *, header->count);
    TagList list = {loader,
                    node_get(node, "defaults"),
                    mistakes_add_file(loader->mistakes, path),
                    rows_options(rows)->delimiter,
                    keys,
                    {0}};
    for (size_t i = 0; i < COUNT_OF(special_columns); i++)
        list.special[i] = NONE;
    size_t name_column;
    TRY(rows_require(rows, "name", &name_column, error));
    AUTO(NameIndex) seen = name_index_create();
    for (size_t i = 0; i < header->count; i++)
        if (!is_ignored(loader, node_get(node, "ignore"), header->cells[i]))
            read_column(&list, header, i, seen);
    list.special[COLUMN_NAME] = name_column;
    AUTO_FREE double *sums = NEW(double, header->count);
    for (size_t count = 0;;) {
        TRY(rows_next(rows, &row, error));
        if (!row)
            return OK;
        TRY(check_row_size(loader, rows, row, error));
        if (is_total(rows, row, sums, count))
            continue;
        declare_row(&list, row);
        count++;
        for (size_t i = 0; i < row->count; i++) {
            const Cell cell = cell_read(row->cells[i]);
            sums[i] += cell_is_number(cell) ? cell.value : 0;
        }
    }
}

void declare_tag_lists(Loader *loader, const Node *lists) {
    size_t count;
    const Node *items = read_list(loader, lists, "tag_lists", MAX_TAG_LISTS, &count);
    ARENA_RESERVE(loader->config->memory, loader->config->tag_list_files, count);
    for (size_t i = 0; i < count; i++) {
        const Node *node = &items[i];
        if (node->kind != NODE_TEXT && !read_section(loader, node, "a tag list", tag_list_keys, loader->config))
            continue;
        if (!read_section(loader, node_get(node, "defaults"), "a tag", tag_keys, &(TagConfig){0}))
            continue;
        const Node *file = node->kind == NODE_TEXT ? node : require_key(loader, node, "file", "name the CSV file");
        const char *path = read_path(loader, file, "file");
        Error error;
        if (path)
            PUSH(loader->config->tag_list_files, arena_text(loader->config->memory, path));
        if (path && declare_file(loader, path, node, &error) != OK)
            COMPLAIN(loader, file, "%s", error.message);
    }
}
