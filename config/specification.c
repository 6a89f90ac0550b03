/* A line's specification: one table of limits, product by property, written inline or read from a sheet. */
#include <ctype.h>
#include <math.h>

#include "config/loader.h"
#include "config/units.h"
#include "rows/cell.h"
#include "rows/names.h"
#include "rows/rows.h"

typedef enum { SIDE_UNSAID, SIDE_LOW, SIDE_HIGH } Side;

typedef struct {
    size_t monitor;
    Side side;
    ShortText units; /* as in the heading's brackets, or empty */
} Column;

typedef struct {
    Loader *loader;
    size_t line;
    IndexList monitors; /* of the line */
    char delimiter;
} Table;

static MonitorConfig *monitor_at(const Table *table, size_t place) {
    return &table->loader->config->monitors.items[table->monitors.items[place]];
}

static const char *short_name(const Table *table, size_t place) {
    return monitor_at(table, place)->short_name;
}

static size_t find_property(const Table *table, const char *name) {
    for (int exact = 1; exact >= 0; exact--)
        for (size_t i = 0; i < table->monitors.count; i++)
            if (exact ? text_equal(short_name(table, i), name) : column_names_match(short_name(table, i), name))
                return i;
    return NONE;
}

static void add_limits(const Table *table, size_t place, const Node *product, Range limits) {
    MonitorConfig *monitor = monitor_at(table, place);
    for (size_t i = 0; i < monitor->limits.products.count; i++)
        if (text_equal(monitor->limits.products.items[i].product, product->text))
            COMPLAIN(table->loader, product, "product '%.80s' has limits for '%.80s' already", product->text,
                     short_name(table, place));
    check_limits(table->loader, product, limits);
    PUSH(monitor->limits.products, (ProductLimits){arena_text(table->loader->config->memory, product->text), limits});
}

static void make_room(const Table *table, size_t place, size_t count) {
    LimitsConfig *limits = &monitor_at(table, place)->limits;
    const LimitsConfig own = *limits;
    limits->products.count = 0;
    ARENA_RESERVE(table->loader->config->memory, limits->products, own.products.count + count);
    for (size_t i = 0; i < own.products.count; i++)
        PUSH(limits->products, own.products.items[i]);
}

static void check_product_name(const Table *table, const Node *name) {
    if (read_name(table->loader, name, "the product's name", MAX_PRODUCT_BYTES))
        check_product(table->loader, name, &table->loader->config->lines.items[table->line]);
}

static void read_inline_row(const Table *table, const Node *product, const Node *row) {
    check_product_name(table, product);
    const size_t count = read_map(table->loader, row, "a product's specification", MAX_MONITORS);
    for (size_t i = 0; i < count; i++) {
        const size_t place = find_property(table, node_key(row, i)->text);
        if (place == NONE) {
            Alternatives known = {.written = node_key(row, i)->text};
            for (size_t k = 0; k < table->monitors.count; k++)
                alternatives_offer(&known, short_name(table, k));
            COMPLAIN(table->loader, node_key(row, i), "the line has no property '%.80s'; %s", known.written,
                     alternatives_text(&known, "properties"));
            continue;
        }
        Range limits = monitor_at(table, place)->limits.all;
        if (read_section(table->loader, node_value(row, i), "a property's limits", product_limit_keys, &limits))
            add_limits(table, place, product, limits);
    }
}

static void read_inline(const Table *table, const Node *node) {
    const size_t count = read_map(table->loader, node, "specification", MAX_PRODUCTS);
    for (size_t i = 0; i < table->monitors.count; i++)
        make_room(table, i, count);
    for (size_t i = 0; i < count; i++)
        read_inline_row(table, node_key(node, i), node_value(node, i));
}

static Side side_named(const char *word) {
    if (is_one_of(word, "min|min.|minimum|low|lower|lsl|≥|>=|>"))
        return SIDE_LOW;
    return is_one_of(word, "max|max.|maximum|high|upper|usl|≤|<=|<") ? SIDE_HIGH : SIDE_UNSAID;
}

/* "IB", "IB min", "max TS" or "IB (N/mm2) min". */
static Column read_heading(const Table *table, const char *heading) {
    if (find_property(table, heading) != NONE)
        return (Column){find_property(table, heading), SIDE_UNSAID, {""}};
    AUTO_FREE char *words = text_copy(heading), *name = NEW(char, strlen(heading) + 2);
    const ShortText units = heading_take_units(words);
    Side side = SIDE_UNSAID;
    char *rest = NULL, *end = name;
    for (const char *word = strtok_r(words, " _,\n", &rest); word; word = strtok_r(NULL, " _,\n", &rest))
        if (side == SIDE_UNSAID && side_named(word) != SIDE_UNSAID)
            side = side_named(word);
        else
            end = stpcpy(stpcpy(end, word), " ");
    return (Column){find_property(table, name), side, units};
}

static bool read_bound(const Table *table, size_t place, const char *text, size_t length, double *bound) {
    while (length && isspace((unsigned char)*text))
        text++, length--;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    AUTO_FREE char *number = strndup(text, length);
    const Cell cell = cell_read_measure(number);
    const bool grouped =
        cell.form == CELL_COMMA_OR_GROUP || (cell.form == CELL_POINT_OR_GROUP && table->delimiter == ';');
    if (!cell_is_number(cell) || grouped ||
        (cell.unit_at && units_differ(number + cell.unit_at, monitor_at(table, place)->units)))
        return false;
    *bound = cell.value;
    return true;
}

static bool read_limit_cell(const Table *table, size_t place, const char *text, Side side, Range *limits) {
    static const char *const signs[] = {">=", "≥", ">", "min.", "min", "<=", "≤", "<", "max.", "max"};
    if (!*text || is_one_of(text, "-|–|—|n/a|none"))
        return true;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const size_t length = strlen(signs[i]);
        const Side said = side_named(signs[i]);
        if (strncasecmp(text, signs[i], length) == 0)
            return (side == SIDE_UNSAID || side == said) &&
                   read_bound(table, place, text + length, strlen(text) - length,
                              said == SIDE_LOW ? &limits->low : &limits->high);
    }
    if (side != SIDE_UNSAID)
        return read_bound(table, place, text, strlen(text), side == SIDE_LOW ? &limits->low : &limits->high);
    for (const char *const *dash = NAMES("...", "..", "…", "–", " to ", "-"); *dash; dash++) {
        const char *middle = strstr(text + 1, *dash), *upper = middle ? middle + strlen(*dash) : NULL;
        if (middle)
            return read_bound(table, place, text, (size_t)(middle - text), &limits->low) &&
                   read_bound(table, place, upper, strlen(upper), &limits->high);
    }
    return false;
}

/* An empty cell leaves the product out, so that it counts as unguarded; a dash says that no limit is meant. */
static void read_sheet_row(const Table *table, const Column *columns, const Row *row, const Node *product) {
    check_product_name(table, product);
    for (size_t place = 0; place < table->monitors.count; place++) {
        Range limits = monitor_at(table, place)->limits.all;
        bool given = false;
        for (size_t i = 0; i < row->count; i++) {
            if (columns[i].monitor != place)
                continue;
            given |= row->cells[i][0] != '\0';
            if (!read_limit_cell(table, place, row->cells[i], columns[i].side, &limits))
                COMPLAIN(table->loader, product,
                         "'%.40s' is no clear limit for %.80s: write >= 0.35, <= 14 or 600..700, or a number under a "
                         "heading such as '%.80s min', in its units and with no thousands mark",
                         row->cells[i], short_name(table, place), short_name(table, place));
        }
        if (given)
            add_limits(table, place, product, limits);
    }
}

/* Other columns are passed over, so a misspelt heading would leave its property unguarded. */
static Status check_columns(const Table *table, const Rows *rows, const Column *columns, Error *error) {
    const Node *properties = node_get(table->loader->line_nodes[table->line], "properties");
    const Row *header = rows_header(rows);
    for (size_t place = 0; place < table->monitors.count; place++) {
        unsigned sides = 0;
        for (size_t i = 0; i < header->count; i++) {
            const unsigned side = columns[i].side == SIDE_UNSAID ? SIDE_LOW | SIDE_HIGH : columns[i].side;
            if (columns[i].monitor == place && (sides & side))
                return refuse(error, "%s: column '%.80s' gives a limit that another column gives too", rows_path(rows),
                              header->cells[i]);
            if (columns[i].monitor == place && units_differ(columns[i].units.text, monitor_at(table, place)->units))
                return refuse(error,
                              "%s: column '%.80s' is in other units than the property: write its limits in %.40s",
                              rows_path(rows), header->cells[i], monitor_at(table, place)->units);
            sides |= columns[i].monitor == place ? side : 0;
        }
        const char *name = short_name(table, place);
        if (!sides && node_get(properties, name) && !node_get(node_get(properties, name), "limits"))
            return refuse(error,
                          "%s has no column '%.80s', '%.80s min' or '%.80s max'; if the property is not in the "
                          "specification, give it limits: {}",
                          rows_path(rows), name, name, name);
    }
    return OK;
}

static Status read_sheet(Table *table, const char *path, Error *error) {
    AUTO(Rows) rows = NULL;
    TRY(rows_open(path, NULL, &rows, error));
    table->delimiter = rows_options(rows)->delimiter;
    const unsigned file = mistakes_add_file(table->loader->mistakes, path);
    const Row *header = rows_header(rows), *row = NULL;
    const size_t products = rows_find(rows, "product") == NONE ? 0 : rows_find(rows, "product");
    AUTO_FREE Column *columns = NEW(Column, header->count);
    for (size_t i = 0; i < header->count; i++)
        columns[i] = i == products ? (Column){.monitor = NONE} : read_heading(table, header->cells[i]);
    TRY(check_columns(table, rows, columns, error));
    size_t count = 0;
    do {
        TRY(rows_next(rows, &row, error));
        if (row && ++count > MAX_PRODUCTS)
            return refuse(error, "%s: past the limit of %d products", path, MAX_PRODUCTS);
    } while (row);
    for (size_t i = 0; i < table->monitors.count; i++)
        make_room(table, i, count);
    for (rows_rewind(rows); count; count--) {
        TRY(rows_next(rows, &row, error));
        if (!row)
            break;
        const Node product = {.place = place_at(file, row->line), .kind = NODE_TEXT, .text = row->cells[products]};
        read_sheet_row(table, columns, row, &product);
    }
    for (size_t i = 0; i < header->count; i++)
        if (columns[i].monitor != NONE && !monitor_at(table, columns[i].monitor)->limits.products.count)
            return refuse(error, "%s: column '%.80s' is empty; write a dash where no limit is meant", path,
                          header->cells[i]);
    return OK;
}

void read_specification(Loader *loader, size_t line) {
    const Node *node = node_get(loader->line_nodes[line], "specification");
    if (!node || node->kind == NODE_EMPTY)
        return;
    Table table = {.loader = loader, .line = line};
    for (size_t i = 0; i < loader->config->monitors.count; i++)
        if (loader->config->monitors.items[i].line == line)
            PUSH(table.monitors, i);
    char *path = node->kind == NODE_TEXT ? read_path(loader, node, "specification") : NULL;
    Error error;
    loader->config->lines.items[line].specification_file = path;
    if (!node_get(loader->line_nodes[line], "product"))
        COMPLAIN(loader, node, "a specification needs a line with product: {tag: ...}");
    else if (node->kind != NODE_TEXT)
        read_inline(&table, node);
    else if (path && read_sheet(&table, path, &error) != OK)
        COMPLAIN(loader, node, "%s", error.message);
    free(table.monitors.items);
}
