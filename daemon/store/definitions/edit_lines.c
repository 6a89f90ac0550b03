/* What an edit does to a monitor's line and its products. A product is known by its codes. */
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

static const char *product_with_code(const LineConfig *line, const char *code) {
    for (size_t i = 0; i < line->products.count; i++)
        for (size_t k = 0; k < line->products.items[i].codes.count; k++)
            if (text_equal(number_text(line->products.items[i].codes.items[k]).text, code))
                return line->products.items[i].name;
    return NULL;
}

static bool has_product(const LineConfig *line, const char *name) {
    for (size_t i = 0; i < line->products.count; i++)
        if (text_equal(line->products.items[i].name, name))
            return true;
    return false;
}

static void note_once(Edit *edit, const char *subject, const char *text) {
    for (size_t i = 0; i < edit->notes.count; i++)
        if (text_equal(edit->notes.items[i].subject, subject) && text_equal(edit->notes.items[i].text, text))
            return;
    edit_note(edit, subject, text);
}

static void follow_product(Edit *edit, const char *monitor, const LineConfig *line, const char *name, char *codes) {
    Catalog *catalog = edit->catalog;
    const bool stays = has_product(line, name);
    for (const char *code; (code = strsep(&codes, " ")) && *code;) {
        const char *owner = product_with_code(line, code);
        if (!stays && owner) {
            PUSH(edit->renamed_products, (ProductRename){monitor, catalog_text(catalog, "%s", name), owner});
            note_once(edit, line->name,
                      catalog_text(catalog, "calls product %s %s now: its lab results and alerts are carried over",
                                   name, owner));
            return;
        }
        if (stays && !text_equal(owner, name))
            note_once(edit, line->name,
                      catalog_text(catalog,
                                   "no longer lists code %s under product %s, so the history and the lab results of "
                                   "that code now count as %s. If they were of %s, list the old code there too",
                                   code, name, owner ? owner : "a product of their own", name));
    }
}

void edit_line(Edit *edit, MonitorSeries *series, const MonitorConfig *monitor) {
    const LineConfig *line = monitor->line == NONE ? NULL : &edit->config->lines.items[monitor->line];
    const char *products = products_text(edit->catalog, line);
    const bool moved = line && *series->line && !text_equal(series->line, line->name);
    const bool renamed = moved && config_find_line(edit->config, series->line) == NONE;
    if (renamed)
        edit_rename_place(edit, series->line, line->name);
    AUTO_FREE char *old =
        text_copy(line && moved == renamed && !text_equal(products, series->products) ? series->products : "");
    for (char *rest = old, *row; (row = strsep(&rest, "\n")) && strchr(row, '\t');) {
        char *codes = strsep(&row, "\t");
        follow_product(edit, series->name, line, row, codes);
    }
    series->line = line ? line->name : "";
    series->products = products;
}
