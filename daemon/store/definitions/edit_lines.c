/* What an edit does to a monitor's line and its products. A product is known by its codes. */
#include <math.h>

#include "daemon/store/definitions/edit.h"

static const char *codes_text(Catalog *catalog, const ProductConfig *product) {
    const char *text = "";
    for (size_t i = 0; i < product->codes.count; i++)
        text = catalog_text(catalog, "%s%s%s", text, i ? " " : "", number_text(product->codes.items[i]).text);
    return text;
}

/* A row for each product: its codes, a tab and its name. */
static const char *products_text(Catalog *catalog, const LineConfig *line) {
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *rows = memory_check(open_memstream(&text, &size));
    for (size_t i = 0; line && i < line->products.count; i++)
        fprintf(rows, "%s\t%s\n", codes_text(catalog, &line->products.items[i]), line->products.items[i].name);
    fclose(rows);
    return arena_text(catalog->memory, text);
}

typedef struct {
    double code;
    const char *product;
} Listed;

typedef ARRAY(Listed) Listing;

static void listing_free(Listing *listing) {
    free(listing->items);
}

/* The codes that the monitor's line had. None if they are as now, or if the monitor has moved to another line. */
static Listing earlier_codes(Edit *edit, const MonitorSeries *series, const LineConfig *line) {
    Listing listing = {0};
    if (!line || (!text_equal(series->line, line->name) && config_find_line(edit->config, series->line) != NONE) ||
        text_equal(products_text(edit->catalog, line), series->products))
        return listing;
    char *rest = arena_text(edit->catalog->memory, series->products);
    for (char *row; (row = strsep(&rest, "\n")) && strchr(row, '\t');)
        for (char *codes = strsep(&row, "\t"), *code; (code = strsep(&codes, " ")) && *code;)
            PUSH(listing, (Listed){strtod(code, NULL), row});
    return listing;
}

static const char *product_with_code(const LineConfig *line, double code) {
    for (size_t i = 0; i < line->products.count; i++)
        for (size_t k = 0; k < line->products.items[i].codes.count; k++)
            if (line->products.items[i].codes.items[k] == code)
                return line->products.items[i].name;
    return NULL;
}

/* NaN if the line lists no such product. */
static double first_code(const LineConfig *line, const char *name) {
    for (size_t i = 0; i < line->products.count; i++)
        if (text_equal(line->products.items[i].name, name) && line->products.items[i].codes.count)
            return line->products.items[i].codes.items[0];
    return NAN;
}

static bool was_listed(const Listing *old, const char *name) {
    for (size_t i = 0; i < old->count; i++)
        if (text_equal(old->items[i].product, name))
            return true;
    return false;
}

static bool loses_code(const LineConfig *line, Listed old) {
    return !isnan(first_code(line, old.product)) && !text_equal(product_with_code(line, old.code), old.product);
}

static bool is_renumbered(const LineConfig *line, const Listing *old) {
    for (size_t i = 0; i < old->count; i++)
        if (loses_code(line, old->items[i]))
            return true;
    return false;
}

/* A product that is gone lives on in the one that has its code, unless a renumbering has only used that code again. */
static const char *new_name(const LineConfig *line, const Listing *old, Listed listed) {
    const char *owner = isnan(first_code(line, listed.product)) ? product_with_code(line, listed.code) : NULL;
    return owner && was_listed(old, owner) && is_renumbered(line, old) ? NULL : owner;
}

const char *recoding_text(Catalog *catalog, size_t series) {
    enum { MOST_SHOWN = 3 };
    const char *text = NULL;
    size_t count = 0;
    for (size_t i = 0; i < catalog->recodings.count; i++) {
        const Recoding *code = &catalog->recodings.items[i];
        if (code->series == series && !code->closed && count++ < MOST_SHOWN)
            text = catalog_text(catalog, "%s%s %s was %s and is %s", text ? text : "has other product codes",
                                text ? "," : ":", code->product, number_text(code->old).text,
                                isnan(code->new) ? "gone" : number_text(code->new).text);
    }
    return count > MOST_SHOWN ? catalog_text(catalog, "%s, and %zu more", text, count - MOST_SHOWN) : text;
}

void recoding_drop(Catalog *catalog, size_t series, Time now) {
    for (size_t i = 0; i < catalog->recodings.count; i++)
        if (catalog->recodings.items[i].series == series)
            catalog->recodings.items[i].closed = now;
}

/* Listing the old codes again answers the open question on them. Those that they replace are then struck off `old`. */
static void revert(Edit *edit, const LineConfig *line, Listing *old) {
    Catalog *catalog = edit->catalog;
    const Recoding *first = catalog->recodings.items, *end = first + catalog->recodings.count;
    size_t series = NONE;
    for (const Recoding *code = first; code < end; code++) {
        const TagSeries *asked = &catalog->tags.items[code->series];
        if (!asked->asked || asked->heir != edit->series[line->product])
            continue;
        if (!text_equal(product_with_code(line, code->old), code->product))
            return;
        series = code->series;
    }
    if (series == NONE)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < old->count; i++) {
        bool replaced = false;
        for (const Recoding *code = first; code < end; code++)
            replaced |= code->series == series && code->new == old->items[i].code;
        if (!replaced)
            old->items[kept++] = old->items[i];
    }
    old->count = kept;
    recoding_drop(catalog, series, edit->now);
    tag_carry_over(catalog, series, LINEAR_SAME, LINEAR_SAME);
    edit_note(edit, catalog->tags.items[series].name,
              "has its old product codes again, so its history is in use again");
}

/* Either the PLC's codes changed, or the config had them wrong. The history reads differently in each case. */
void edit_product_codes(Edit *edit, const MonitorSeries *series, const LineConfig *line, bool has_history) {
    __attribute__((cleanup(listing_free))) Listing old = earlier_codes(edit, series, line);
    if (!has_history || !old.count)
        return;
    revert(edit, line, &old);
    if (!is_renumbered(line, &old))
        return;
    for (const Listed *listed = old.items; listed < old.items + old.count; listed++) {
        const double code = first_code(line, listed->product);
        if (loses_code(line, *listed) ||
            (isnan(code) && product_with_code(line, listed->code) && !new_name(line, &old, *listed)))
            PUSH(edit->catalog->recodings, (Recoding){.series = edit->series[line->product],
                                                      .time = edit->now,
                                                      .old = listed->code,
                                                      .new = code,
                                                      .product = listed->product,
                                                      .entered = edit->now});
    }
    edit_ask_anew(edit, line->product);
}

static void note_once(Edit *edit, const char *subject, const char *text) {
    for (size_t i = 0; i < edit->notes.count; i++)
        if (text_equal(edit->notes.items[i].subject, subject) && text_equal(edit->notes.items[i].text, text))
            return;
    edit_note(edit, subject, text);
}

static void follow_products(Edit *edit, const MonitorSeries *series, const LineConfig *line) {
    Catalog *catalog = edit->catalog;
    __attribute__((cleanup(listing_free))) Listing old = earlier_codes(edit, series, line);
    const char *last_renamed = NULL;
    for (const Listed *listed = old.items; listed < old.items + old.count; listed++) {
        const char *name = listed->product == last_renamed ? NULL : new_name(line, &old, *listed);
        if (name) {
            last_renamed = listed->product;
            PUSH(edit->renamed_products, (ProductRename){series->name, listed->product, name});
            note_once(edit, line->name,
                      catalog_text(catalog, "calls product %s %s now: its lab results and alerts are carried over",
                                   listed->product, name));
        }
        /* A derived tag has no stored codes to convert. */
        if (edit->series[line->product] == NONE && loses_code(line, *listed))
            note_once(edit, line->name,
                      catalog_text(catalog,
                                   "no longer lists code %s under product %s, so the history that its formula gives "
                                   "that code is no longer of %s. If it should be, list the old code there too",
                                   number_text(listed->code).text, listed->product, listed->product));
    }
}

void edit_line(Edit *edit, MonitorSeries *series, const MonitorConfig *monitor) {
    const LineConfig *line = monitor->line == NONE ? NULL : &edit->config->lines.items[monitor->line];
    if (line && *series->line && config_find_line(edit->config, series->line) == NONE)
        edit_rename_place(edit, series->line, line->name);
    if (line && line->product != NONE)
        follow_products(edit, series, line);
    series->line = line ? line->name : "";
    series->products = products_text(edit->catalog, line);
}
